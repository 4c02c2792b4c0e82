"""Whether `fit` recovers known parameters, and whether its intervals and tests keep their word.

Each study draws new true parameters, lets observers who scatter about them view real images, and
fits two groups between which there is no true difference.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gazeforage.evaluation.fitting.durations import MEAN
from gazeforage.evaluation.fitting.free_parameters import FreeParameters, Vector, spatial_names
from gazeforage.evaluation.fitting.groups import SIGNIFICANCE
from gazeforage.evaluation.fitting.options import FitOptions
from gazeforage.evaluation.fitting.procedure import fit_recordings
from gazeforage.evaluation.fitting.recorded import Recorded, by_image, lay_out_all
from gazeforage.evaluation.recordings.datasets import Dataset
from gazeforage.guidance.batch import plan_scanpaths, sample_scanpaths
from gazeforage.guidance.fixations import Fixations, positions
from gazeforage.guidance.likelihood import Trials
from gazeforage.guidance.parameters import WalkParameters
from gazeforage.model import load_model

VIEWING_MS = 3000.0
# A study's true value lies evenly within so much of the model's: for a shape, in its logarithm.
RANGE, RANGES = (
    0.4,
    {"all.inhibition": 0.8, "all.edge@early": 4.0, "all.to_feed": 0.8, "all.value": 0.2, MEAN: 0.2},
)
OBSERVER_SPREAD = 0.3  # the observers' standard deviation, as a share of that
GROUPS = np.array(["a", "b"])


@dataclass(frozen=True)
class StudyDesign:
    """How many studies there are, and how large each is."""

    studies: int = 100
    observers: int = 20
    images: int = 50
    seed: int = 0


def run_studies(dataset: Dataset, design: StudyDesign) -> Iterator[pd.DataFrame]:
    """Each study's table, with a row for each parameter of `levy`. Of the data set, only the
    images are used."""
    model, images = load_model("levy"), by_image(dataset)[: design.images]
    if len(images) < design.images:
        raise ValueError(f"{dataset.name} has {len(images)} images, not {design.images}")
    scenes = list(lay_out_all(dataset, model, images))
    walk = replace(model.walk, observers=({},))
    free = FreeParameters(walk, [*spatial_names(walk), MEAN])
    ranges = np.array([RANGES.get(name, RANGE) for name in free.names])
    for study in range(design.studies):
        rng = np.random.default_rng([design.seed, study])
        truth = np.clip(free.origin + rng.uniform(-ranges, ranges), *free.bounds)
        points = rng.normal(truth, OBSERVER_SPREAD * ranges, (design.observers, len(truth)))
        recordings = _simulate(scenes, [free.walk_at(point) for point in points], rng)
        fit = fit_recordings(recordings, model, FitOptions(by="group"), lambda step: None)
        assert fit.groups is not None
        true = pd.Series(free.values_at(truth), free.names)
        table = pd.DataFrame(
            {
                "true": true,
                "fitted": fit.groups.estimates.groupby("parameter")["value"].mean(),
                "covered": _covered(fit.groups.estimates, true),
                "covered_pooled": _covered(fit.estimates.reset_index(), true),
                "rejected": fit.groups.differences.set_index("parameter")["p"] < SIGNIFICANCE,
                "any_finding": len(fit.groups.findings) > 0,
                **_of_observers(fit.groups.observers, free, points),
            }
        )
        yield table.loc[free.names].rename_axis("parameter")


def recovery_table(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """For each parameter, and over all: correlations, coverage and false positives."""
    studies = pd.concat(tables)
    groups = studies.groupby("parameter", sort=False)
    table = groups[
        ["observer_r", "covered", "covered_pooled", "covered_observers", "rejected"]
    ].mean()
    correlations = [rows["true"].corr(rows["fitted"]) for _, rows in groups]
    table.insert(0, "study_r", correlations)
    table.loc["all parameters"] = table.iloc[:, 2:].mean()
    table.loc["any, after Holm's adjustment", "rejected"] = studies["any_finding"].mean()
    return table


def _simulate(
    scenes: Sequence[Recorded], walks: Sequence[WalkParameters], rng: np.random.Generator
) -> list[Recorded]:
    keys = rng.integers(2**63, size=len(scenes), dtype=np.uint64)
    paths: list[list[Fixations]] = [[] for _ in scenes]
    for observer, walk in enumerate(walks, 1):  # outermost, as each has kernels of its own
        for scene, key, of_scene in zip(scenes, keys, paths, strict=True):
            landscape = scene.trials.landscape
            plan = plan_scanpaths(walk, landscape, 0, [observer], duration_ms=VIEWING_MS)
            of_scene.append(sample_scanpaths(walk, landscape, plan, key))
    people, recordings = np.arange(len(walks)), []
    for scene, of_scene in zip(scenes, paths, strict=True):
        trials = Trials.of([positions(path) for path in of_scene], scene.trials.landscape, None)
        onsets, durations = np.full((2, *trials.views.shape), np.nan)
        rows = np.concatenate(of_scene)
        onsets[trials.views >= 0], durations[trials.views >= 0] = (
            rows["onset_ms"],
            rows["duration_ms"],
        )
        recordings.append(
            replace(
                scene,
                trials=trials,
                people=people.astype(str),
                onsets_ms=onsets,
                durations_ms=durations,
                levels=GROUPS[people % len(GROUPS)],
                viewing_ms=np.full(len(people), np.nan),
            )
        )
    return recordings


def _covered(estimates: pd.DataFrame, true: pd.Series) -> pd.Series:
    inside = estimates["parameter"].map(true).between(estimates["low"], estimates["high"])
    return inside.groupby(estimates["parameter"]).mean()


def _of_observers(
    fitted: pd.DataFrame, free: FreeParameters, points: Vector
) -> dict[str, pd.Series]:
    true = pd.DataFrame(free.values_at(points), columns=free.names)
    value, low, high = (
        fitted.pivot_table(column, "observer", "parameter").rename(int).reindex_like(true)
        for column in ("value", "low", "high")
    )
    covered = (low <= true) & (true <= high)
    return {"observer_r": value.corrwith(true), "covered_observers": covered.mean()}
