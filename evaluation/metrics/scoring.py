"""One row of a comparison: a set of scanpaths scored against the human ones."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gazeforage.evaluation import map_metrics, similarity
from gazeforage.evaluation.metrics import ks
from gazeforage.evaluation.metrics.measures import (
    MEASURES,
    Measured,
    ScanpathArrays,
    mean,
    return_rates,
    sample,
    tail,
)

REPLICATES = 500
PAIRS_PER_IMAGE = 120
SIMILARITY_FIXATIONS = 100
MAP_CELL_DEG, MAP_MAX_CELLS, MAP_SIGMA_DEG = 0.5, 128, 1.0
MAP_UNIFORM_SHARE = 0.05  # keeps the logarithms of KL and information gain off empty cells
MAP_SCORES = ("auc", "auc_judd", "auc_shuffled", "nss", "cc", "sim", "kl", "emd_deg",
              "information_gain", "hit_rate_top_10")  # fmt: skip


@dataclass(frozen=True)
class Reference:
    """The human scanpaths and each image's size in degrees (NaN if unknown).

    Unless `paired`, other sets have images of their own, and only pooled statistics exist.
    """

    paths: ScanpathArrays
    sizes_deg: np.ndarray
    paired: bool
    seed: int

    def random(self, purpose: int) -> np.random.Generator:
        """Each statistic has its own stream, so that a row does not depend on the other rows."""
        return np.random.default_rng([self.seed, purpose])


def blind_paths(
    everyone: ScanpathArrays, sizes_deg: np.ndarray, reference: Reference
) -> ScanpathArrays:
    """For each human scanpath, one that was recorded on another image, stretched to fit.

    `everyone` numbers its images as the reference does, and may have more, of `sizes_deg`. With
    a single image there is nothing to borrow, and points are drawn evenly over it.
    """
    human, rng = reference.paths, reference.random(0)
    order = np.argsort(everyone.image, kind="stable")
    low, high = (np.searchsorted(everyone.image[order], human.image, s) for s in ("left", "right"))
    others = len(everyone) - (high - low)
    if not others.all():
        corners = np.array([[0, 0], sizes_deg[0]])
        if np.isnan(corners).any():
            corners = np.quantile(human.points_deg, [0, 1], axis=0)
        points = rng.uniform(corners[0], corners[1], human.points_deg.shape)
        return replace(human, points_deg=points, duration_ms=rng.permutation(human.duration_ms))
    drawn = rng.integers(others)
    borrowed = everyone.take(order[drawn + (drawn >= low) * (high - low)])
    stretch = np.nan_to_num(sizes_deg[human.image] / sizes_deg[borrowed.image], nan=1.0)
    points = borrowed.points_deg * stretch[borrowed.owner]
    return replace(borrowed, points_deg=points, image=human.image)


def score(
    candidates: ScanpathArrays, reference: Reference, same_people: bool = False
) -> dict[str, Any]:
    """Every statistic of `candidates`. Given the reference's own paths, it sets people against
    other people. With `same_people`, no pair has one person on both sides."""
    human, among_themselves = reference.paths, candidates is reference.paths
    count = len(reference.sizes_deg)
    groups = (
        []
        if not reference.paired
        else list(zip(candidates.by_image(count), human.by_image(count), strict=True))
    )
    pairs = _pairs(groups, candidates, reference, same_people or among_themselves)
    halves = _halves(groups, reference, among_themselves)
    rng = reference.random(1)
    whole = halves if among_themselves else [(rng.permutation(a)[: len(b)], b) for a, b in groups]

    result: dict[str, Any] = {}
    for name in MEASURES:
        ours, theirs = sample(candidates, name), sample(human, name)
        pooled = (
            _between_halves(theirs, reference)
            if among_themselves
            else _pooled(candidates, ours, theirs, reference, circular=name == "direction")
        )
        by_image = [
            _regrouped(values, len(paths), [pair[side] for pair in whole])
            for side, (paths, values) in enumerate(((candidates, ours), (human, theirs)))
        ]
        images = np.repeat(np.arange(len(whole)), 2).reshape(-1, 2)
        result[name] = pooled | {
            "count": len(ours.values),
            "mean": mean(ours.values),
            "per_scanpath": _acceptance(ks.group_p_values(ours, theirs, pairs)),
            "per_image": _acceptance(ks.group_p_values(by_image[0], by_image[1], images)),
        }
    sizes = reference.sizes_deg[human.image[pairs[:, 1]]]
    alike = similarity.score_pairs(candidates, human, pairs, sizes, SIMILARITY_FIXATIONS)
    return result | {
        "returns": return_rates(candidates),
        "tail": tail(sample(candidates, "amplitude").values),
        "similarity": _means(similarity.SCORES, alike),
        "maps": _means(MAP_SCORES, _map_scores(candidates, halves, reference)),
    }


Groups = list[tuple[np.ndarray, np.ndarray]]  # for each image, scanpaths of either side


def _pairs(
    groups: Groups, candidates: ScanpathArrays, reference: Reference, distinct: bool
) -> np.ndarray:
    rng, parts = reference.random(2), [np.empty((0, 2), int)]
    for ours, theirs in groups:
        total = len(ours) * len(theirs)
        drawn = rng.choice(total, min(total, 2 * PAIRS_PER_IMAGE), replace=False)
        first, second = ours[drawn // len(theirs)], theirs[drawn % len(theirs)]
        allowed = (candidates.person[first] != reference.paths.person[second]) | (not distinct)
        parts.append(np.c_[first, second][allowed][:PAIRS_PER_IMAGE])
    return np.concatenate(parts)


def _halves(groups: Groups, reference: Reference, among_themselves: bool) -> Groups:
    """Half of each image's observers, and as many candidates as the other half has scanpaths."""
    split, choose, result = reference.random(3), reference.random(4), []
    for ours, theirs in groups:
        person = reference.paths.person[theirs]
        people = split.permutation(np.unique(person))
        held = np.isin(person, people[: len(people) // 2])
        chosen = theirs[held] if among_themselves else choose.permutation(ours)[: held.sum() or 1]
        result.append((chosen, theirs[~held]))
    return result


def _regrouped(values: Measured, scanpaths: int, groups: list[np.ndarray]) -> Measured:
    group = np.full(scanpaths, -1)
    for number, members in enumerate(groups):
        group[members] = number
    owner = group[values.owner]
    return Measured(values.values[owner >= 0], owner[owner >= 0])


def _pooled(
    candidates: ScanpathArrays,
    ours: Measured,
    theirs: Measured,
    reference: Reference,
    circular: bool,
) -> dict[str, Any]:
    gap = ks.largest_gap(ours.values, theirs.values)
    sides = ((candidates, ours), (reference.paths, theirs))
    errors = ks.bootstrap_errors(sides, reference.paired, REPLICATES, reference.random(5))
    result = {"ks_distance": gap.distance, "at": gap.location}
    interval, p_value = [np.nan, np.nan], np.nan
    if errors.size:
        margin = float(np.quantile(errors, 1 - ks.ALPHA))
        interval = [max(gap.distance - margin, 0.0), min(gap.distance + margin, 1.0)]
        p_value = float((1 + (errors >= gap.distance).sum()) / (1 + errors.size))
    extra = {"kuiper": gap.kuiper} if circular else {}
    return result | extra | {"interval": interval, "p_value": p_value}


def _between_halves(values: Measured, reference: Reference) -> dict[str, Any]:
    distances = ks.split_distances(reference.paths, values, REPLICATES, reference.random(6))
    shares = [ks.ALPHA / 2, 0.5, 1 - ks.ALPHA / 2]
    low, median, high = np.quantile(distances, shares).tolist() if distances.size else [np.nan] * 3
    return {"ks_distance": median, "interval": [low, high]}


def _acceptance(p_values: np.ndarray) -> dict[str, float]:
    undefined = np.isnan(p_values)
    return {
        "accepted": mean(p_values[~undefined] > ks.ALPHA),
        "tests": int((~undefined).sum()),
        "undefined": int(undefined.sum()),
    }


def _means(names: tuple[str, ...], scores: np.ndarray) -> dict[str, dict[str, float]]:
    return {
        name: {
            "mean": mean(column),
            "count": int(np.isfinite(column).sum()),
            "undefined": int(np.isnan(column).sum()),
        }
        for name, column in zip(names, scores.T, strict=True)
    }


def _map_scores(candidates: ScanpathArrays, halves: Groups, reference: Reference) -> np.ndarray:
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
        cell = max(MAP_CELL_DEG, size.max() / MAP_MAX_CELLS)
        grid = np.maximum(np.round(size / cell), 1)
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
