"""Scanpaths as maps of where they fixate, scored against people's."""

import numpy as np

from gazeforage.evaluation import map_metrics
from gazeforage.evaluation.metrics.measures import ScanpathArrays
from gazeforage.evaluation.metrics.reference import ByImage, HumanReference

MAP_CELL_DEG, MAP_MAX_CELLS, MAP_SIGMA_DEG = 0.5, 128, 1.0
MAP_UNIFORM_SHARE = 0.05  # keeps the logarithms of KL and information gain off empty cells
MAP_SCORES = ("auc", "auc_judd", "auc_shuffled", "nss", "cc", "sim", "kl", "emd_deg",
              "information_gain", "hit_rate_top_10")  # fmt: skip


def score_maps(
    candidates: ScanpathArrays, halves: ByImage, reference: HumanReference
) -> np.ndarray:
    """The candidates' fixation density as a prediction of the held-out observers' fixations."""
    human, rng = reference.paths, reference.random(7)
    image_of_row = human.image[human.owner]
    shares = human.points_deg / reference.sizes_deg[image_of_row]
    sized = np.flatnonzero(~np.isnan(shares[:, 0]))
    scores = np.full((len(halves), len(MAP_SCORES)), np.nan)
    for image, (ours, theirs) in enumerate(halves):
        size = reference.sizes_deg[image]
        if np.isnan(size).any() or not len(ours):
            continue
        cell, grid = _grid(size)
        others = rng.choice(sized, 500)
        guess, seen, elsewhere = (
            np.clip(points * grid, 0, grid - 1e-6)
            for points in (
                candidates.points_deg[candidates.rows(ours)] / size,
                shares[human.rows(theirs)],
                shares[others[image_of_row[others] != image]],
            )
        )
        shape = (int(grid[1]), int(grid[0]))
        model, truth = (
            map_metrics.fixation_density(points, shape, MAP_SIGMA_DEG / cell)
            for points in (guess, seen)
        )
        floored = (1 - MAP_UNIFORM_SHARE) * model + MAP_UNIFORM_SHARE / model.size
        scores[image] = (
            map_metrics.auc(model, seen),
            map_metrics.auc_judd(model, seen),
            map_metrics.auc_shuffled(model, seen, elsewhere),
            map_metrics.nss(model, seen),
            map_metrics.cc(model, truth),
            map_metrics.sim(model, truth),
            map_metrics.kl(floored, truth),
            map_metrics.emd(model, truth, cells=12) * cell,
            map_metrics.information_gain(floored, seen),
            map_metrics.hit_rate(model, seen, 10),
        )
    return scores


def map_correlations(paths: ScanpathArrays, chosen: np.ndarray, size_deg: np.ndarray) -> np.ndarray:
    """The correlation between the maps of every two of the `chosen` scanpaths, on one image."""
    if np.isnan(size_deg).any():
        return np.full((len(chosen), len(chosen)), np.nan)
    cell, grid = _grid(size_deg)
    shape, maps = (int(grid[1]), int(grid[0])), []
    for start, stop in zip(paths.starts[chosen], paths.starts[chosen + 1], strict=True):
        points = np.clip(paths.points_deg[start:stop] / size_deg * grid, 0, grid - 1e-6)
        maps.append(map_metrics.fixation_density(points, shape, MAP_SIGMA_DEG / cell).ravel())
    with np.errstate(invalid="ignore", divide="ignore"):  # a map of one cell is flat
        return np.atleast_2d(np.corrcoef(maps))


def _grid(size_deg: np.ndarray) -> tuple[float, np.ndarray]:
    """The side of a cell in degrees, and the columns and rows."""
    cell = max(MAP_CELL_DEG, size_deg.max() / MAP_MAX_CELLS)
    return cell, np.maximum(np.round(size_deg / cell), 1)
