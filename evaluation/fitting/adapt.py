"""Adapt a model to a data set, and say how much that gained."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from gazeforage.evaluation.fitting.durations import MEAN, fit_durations, fit_pause, has_durations
from gazeforage.evaluation.fitting.free_running import Matching, match_statistics
from gazeforage.evaluation.fitting.recorded import (
    Recorded,
    by_image,
    count_shifts,
    lay_out_all,
)
from gazeforage.evaluation.fitting.scores import bits_by_trial, mean_bits
from gazeforage.evaluation.fitting.shifts import ShiftFit
from gazeforage.evaluation.holdout import images_among, is_held_out, learnt_by_maps
from gazeforage.evaluation.recordings.datasets import Dataset, read_dataset
from gazeforage.guidance.parameters import RECOVERY_SHAPES, WalkParameters
from gazeforage.io.outputs import PathLike
from gazeforage.model import Model, ModelLike, load_model

# Larger sets are thinned to this many fixations. A foveated model keeps a map for each one.
MOST_FIXATIONS, MOST_FOVEATED_FIXATIONS = 150_000, 10_000
MOST_IMAGES = 1500
FEWEST_FIXATIONS = 50
FEWEST_TO_CORRECT = 8000
MOST_KINDS = 40
ROUNDS = 12


@dataclass(frozen=True)
class Fit:
    """The fitted model, 95% intervals of its parameters, and bits per fixation over uniform on
    each held-out image, from before and from a fit to the other images."""

    model: Model
    intervals: dict[str, tuple[float, float]]
    before: pd.Series
    after: pd.Series
    images: int
    fixations: int
    fitted_durations: bool

    def to_dict(self) -> dict[str, Any]:
        return {
            "images": self.images,
            "fixations": self.fixations,
            "fitted_durations": self.fitted_durations,
            "held_out": {
                "images": len(self.before),
                "bits_before": self.before.mean(),
                "bits_after": self.after.mean(),
            },
            "parameters": {
                name: {"value": self.model.walk[name], "interval": list(interval)}
                for name, interval in self.intervals.items()
            },
        }


def fit(
    dataset: Dataset | PathLike,
    model: ModelLike = "human",
    *,
    viewing_time: float | None = None,
    hold: Collection[str] = (),
    matching: Matching | None = None,
    name: str | None = None,
    rounds: int = ROUNDS,
    report: Callable[[str], None] = lambda _: None,
) -> Fit:
    """Fit the parameters that `model` names, starting from its values; those in `hold` stay.

    With `viewing_time`, in seconds, the model makes as many fixations in that time as the data.
    `matching` trades some likelihood for free-running statistics (see `free_running`).
    """
    if viewing_time is not None and not 0 < viewing_time <= 3600:
        raise ValueError(f"the viewing time is in seconds, from 0 to 3600; got {viewing_time}")
    data = dataset if isinstance(dataset, Dataset) else read_dataset(dataset)
    start = load_model(model)
    if unknown := set(hold) - set(start.walk.values):
        raise ValueError(f"cannot hold {min(unknown)}: {start.name} has no such parameter")
    images = _thinned(by_image(data), start)
    report(f"Perceiving {len(images)} images")
    with threadpool_limits(1):
        recordings = list(lay_out_all(data, start, images))
        fitted = fit_recordings(
            recordings,
            start,
            viewing_time,
            hold,
            matching,
            rounds,
            report,
            images_among(data, learnt_by_maps(start)),
        )
    description = f"{start.name}, fitted to {data.name}"
    named = replace(fitted.model, name=name or f"{start.name}-fitted", description=description)
    return replace(fitted, model=named)


def fit_recordings(
    recordings: Sequence[Recorded],
    start: Model,
    viewing_time: float | None,
    hold: Collection[str],
    matching: Matching | None,
    rounds: int,
    report: Callable[[str], None],
    known: set[str],
) -> Fit:
    shifts = count_shifts(recordings)
    if len(recordings) < 2 or shifts < FEWEST_FIXATIONS:
        raise ValueError(
            f"fitting needs 2 images and {FEWEST_FIXATIONS} fixations; this set has "
            f"{len(recordings)} and {shifts}"
        )
    held = {r.image for r in recordings if is_held_out(r.image)}
    if not 0 < len(held) <= len(recordings) / 2:
        held = {r.image for r in recordings[::6]}
    held_out, others = (
        [r for r in recordings if (r.image in held) == flag] for flag in (True, False)
    )
    fitter = ShiftFit(start.walk, _kinds(recordings), hold)
    # Half of the images take the fit most of the way, in half of the time.
    rough = fitter.maximise(
        fitter.prior_mean, others[::2], rounds, lambda: report("Fitting roughly")
    )
    trial = fitter.maximise(rough.point, others, rounds // 3, lambda: report("Fitting"))
    report(f"Scoring {len(held_out)} held-out images")
    before = mean_bits(bits_by_trial(start.walk, held_out))
    after = mean_bits(bits_by_trial(_without_average(fitter.parameters(trial.point)), held_out))
    best = fitter.maximise(
        trial.point, recordings, rounds // 3, lambda: report("Fitting to all images")
    )
    # The networks' maps are sharper and truer on the images that they have learnt than on new ones.
    learnt = [r for r in others if r.image in known]
    biased = len(learnt) > len(others) / 2 and count_shifts(held_out) >= FEWEST_TO_CORRECT
    if biased:
        report("Correcting on images that the networks have not seen")
        best = fitter.corrected(best, held_out)
    walk, intervals = fitter.parameters(best.point), fitter.intervals(best)
    if timed := has_durations(recordings):
        walk = _without_average(fit_durations(walk, recordings, fitter.kinds_of))
    else:
        walk = _with_durations_of(start.walk, _without_average(walk))
    if matching:
        report("Matching statistics")
        walk = match_statistics(walk, held_out if biased else recordings, matching)
    if timed:
        walk = fit_pause(walk, recordings, viewing_time)
        walk, intervals = _on_new_clock(walk, intervals, start.walk["interval_s"])
    return Fit(replace(start, walk=walk), intervals, before, after, len(recordings), shifts, timed)


def refit_shifts(
    start: WalkParameters, recordings: Sequence[Recorded], hold: Collection[str]
) -> WalkParameters:
    """Only where the gaze goes, on all of `recordings`."""
    fitter = ShiftFit(start, _kinds(recordings), hold)
    best = fitter.maximise(fitter.prior_mean, recordings, ROUNDS, lambda: None)
    return _with_durations_of(start, _without_average(fitter.parameters(best.point)))


def _kinds(recordings: Sequence[Recorded]) -> dict[str, int]:
    people = Counter(person for recorded in recordings for person in recorded.people.tolist())
    return {person: kind for kind, (person, _) in enumerate(people.most_common(MOST_KINDS))}


def _thinned(
    images: list[tuple[str, pd.DataFrame]], model: Model
) -> list[tuple[str, pd.DataFrame]]:
    """Whole scanpaths at random, so that time and memory have a bound."""
    rng = np.random.default_rng(0)
    images = [images[i] for i in sorted(rng.permutation(len(images))[:MOST_IMAGES])]
    most = MOST_FOVEATED_FIXATIONS if model.foveates else MOST_FIXATIONS
    share = most / max(most, sum(len(rows) for _, rows in images))
    kept = []
    for name, rows in images:
        observers = rows["observer"].unique()
        rows = rows[rows["observer"].isin(observers[rng.random(len(observers)) < share])]
        if len(rows):
            kept.append((name, rows))
    return kept


def _without_average(walk: WalkParameters) -> WalkParameters:
    return replace(walk, observers=walk.observers[:-1])


def _with_durations_of(start: WalkParameters, walk: WalkParameters) -> WalkParameters:
    offsets = np.resize([o.get(MEAN, 0.0) for o in start.observers], len(walk.observers))
    offsets = (offsets - offsets.mean()).tolist()
    return replace(
        walk, observers=tuple({**o, MEAN: w} for o, w in zip(walk.observers, offsets, strict=True))
    )


def _on_new_clock(
    walk: WalkParameters, intervals: dict[str, tuple[float, float]], old_interval_s: float
) -> tuple[WalkParameters, dict[str, tuple[float, float]]]:
    """Recovery was fitted per fixation: state it in these observers' seconds."""
    ratio, intervals = walk["interval_s"] / old_interval_s, dict(intervals)
    for name, (_, lowest, highest) in RECOVERY_SHAPES.items():
        walk = walk.updated({name: float(np.clip(walk[name] * ratio, lowest, highest))})
        if name in intervals:
            intervals[name] = (intervals[name][0] * ratio, intervals[name][1] * ratio)
    return walk, intervals
