"""How scanpaths visit regions: shares, dwell, first fixations, revisits and transitions."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gazeforage.evaluation.metrics.bootstrap import Draws, Estimate, as_share, ratio
from gazeforage.evaluation.metrics.measures import ScanpathArrays
from gazeforage.evaluation.recordings.datasets import Dataset
from gazeforage.evaluation.regions.reading import ELSEWHERE, ImageRegions, StudyRegions

REGION_MEASURES = (
    "fixation_share",
    "dwell_ms",
    "fixated",
    "first_fixation_ms",
    "fixations_before",
    "revisits",
)
AREA_SAMPLES = 64  # along each side


@dataclass(frozen=True)
class RegionVisits:
    """One set's visits.

    `trials` has a row for each `scanpath` (its number) and `region` on its image, with the
    `REGION_MEASURES` and the region's `area_share`. `transitions` has the `count` of saccades
    from each `source` to each `target`, and their `share` of those from that source.
    """

    trials: pd.DataFrame
    transitions: pd.DataFrame
    means: dict[tuple[str, str], Estimate]  # by region and measure


def has_onsets(dataset: Dataset) -> bool:
    return bool(dataset.fixations["onset_ms"].notna().mean() > 0.9)


def visit_regions(
    dataset: Dataset, paths: ScanpathArrays, regions: StudyRegions, draws: Draws, onsets: bool
) -> RegionVisits:
    """`paths` are the data set's. Without `onsets`, time is the sum of the earlier durations."""
    fixations = dataset.fixations
    points = fixations[["x", "y"]].to_numpy(float)
    earlier_ms = fixations["duration_ms"].groupby(paths.owner).shift(fill_value=0)
    summed_ms = earlier_ms.groupby(paths.owner).cumsum().where(fixations["duration_ms"].notna())
    times_ms = (fixations["onset_ms"].clip(lower=0) if onsets else summed_ms).to_numpy(float)
    place = np.full(len(points), None, object)
    parts = []
    for image, scanpaths in dataset.trials.groupby("image", sort=False).indices.items():
        if here := regions.by_image.get(str(image)):
            rows, names = paths.rows(scanpaths), np.array(list(here.shapes), object)
            inside, areas = here.contain(points[rows]), _area_shares(here)
            # Where regions overlap, a saccade goes to the smallest.
            smallest = names[np.where(inside, np.nan_to_num(areas), 2).argmin(axis=1)]
            place[rows] = np.where(inside.any(axis=1), smallest, ELSEWHERE)
            columns = _measures(paths.take(scanpaths), inside, times_ms[rows])
            keys = {"scanpath": scanpaths[:, None], "region": names, "area_share": areas}
            shape = (len(scanpaths), len(names))
            parts.append(
                {k: np.broadcast_to(v, shape).ravel() for k, v in (keys | columns).items()}
            )
    if not parts:
        return RegionVisits(pd.DataFrame(columns=["scanpath", "region"]), _transitions([], []), {})
    trials = pd.DataFrame({key: np.concatenate([part[key] for part in parts]) for key in parts[0]})
    saccades = np.flatnonzero(paths.joined & pd.notna(place))
    transitions = _transitions(place[saccades - 1], place[saccades])
    return RegionVisits(trials, transitions, _means(trials, draws))


def _area_shares(regions: ImageRegions) -> np.ndarray:
    if np.isnan(regions.size).any():
        return np.full(len(regions.shapes), np.nan)
    steps = (np.arange(AREA_SAMPLES) + 0.5) / AREA_SAMPLES
    grid = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    return regions.contain(grid * regions.size).mean(axis=0)


def _measures(
    paths: ScanpathArrays, inside: np.ndarray, times_ms: np.ndarray
) -> dict[str, np.ndarray]:
    """Each of `REGION_MEASURES` as (scanpaths, regions)."""
    counts, starts = paths.sums(inside.astype(float)), paths.starts[:-1]
    fixated = counts > 0
    first = np.minimum.reduceat(np.where(inside, paths.place[:, None], len(inside)), starts)
    enters = inside & ~(np.roll(inside, 1, axis=0) & (paths.place > 0)[:, None])
    timed = paths.sums(np.isfinite(paths.duration_ms).astype(float))[:, None] > 0
    dwell_ms = paths.sums(inside * np.nan_to_num(paths.duration_ms)[:, None])
    return {
        "fixation_share": ratio(counts, np.diff(paths.starts)[:, None]),
        "dwell_ms": np.where(timed, dwell_ms, np.nan),
        "fixated": fixated.astype(float),
        "first_fixation_ms": np.where(fixated, times_ms[starts[:, None] + first * fixated], np.nan),
        "fixations_before": np.where(fixated, first, np.nan),
        "revisits": paths.sums(enters.astype(float)) - fixated,
    }


def _transitions(sources: ArrayLike, targets: ArrayLike) -> pd.DataFrame:
    moves = pd.DataFrame({"source": sources, "target": targets}, dtype=object)
    counts = moves.groupby(["source", "target"]).size().reset_index(name="count")
    return counts.assign(share=counts["count"] / counts.groupby("source")["count"].transform("sum"))


def _means(trials: pd.DataFrame, draws: Draws) -> dict[tuple[str, str], Estimate]:
    means = {}
    for region, rows in trials.groupby("region", sort=False):
        values = rows[list(REGION_MEASURES)].to_numpy(float)
        estimates = draws.take(rows["scanpath"].to_numpy()).means(values)
        for measure, estimate in zip(REGION_MEASURES, estimates, strict=True):
            estimate = as_share(estimate, len(rows)) if measure == "fixated" else estimate
            highest = 1 if measure == "fixation_share" else np.inf
            means[str(region), measure] = estimate.within(0, highest)
    return means
