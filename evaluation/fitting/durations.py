"""Fit how long fixations last, and the time that passes between them."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq

from gazeforage.evaluation.fitting.recorded import Recorded
from gazeforage.evaluation.fitting.shifts import is_spatial
from gazeforage.guidance.batch import plan_scanpaths, sample_scanpaths
from gazeforage.guidance.likelihood import replay_shifts
from gazeforage.guidance.parameters import SHAPES, WalkParameters, locate
from gazeforage.guidance.timing import saccade_ms

MEAN, AT_ONSET = "all.duration", "all.duration@first"
QUANTILES = 201
FEWEST_DURATIONS = 30
RIDGE = 10.0
ONSET_LATENCY_MS = 230.0  # assumed when the fixation at onset was not recorded
CALIBRATION_IMAGES = 60


def has_durations(recordings: Sequence[Recorded]) -> bool:
    return sum(int((r.durations_ms > 0).sum()) for r in recordings) >= FEWEST_DURATIONS


def fit_durations(
    walk: WalkParameters,
    recordings: Sequence[Recorded],
    kinds_of: Callable[[Recorded], NDArray[np.int64]],
) -> WalkParameters:
    """Regress the log duration on the context and the observer; keep the residuals' quantiles."""
    names = [name for name in walk.values if name not in SHAPES and not is_spatial(name)]
    names = [MEAN, AT_ONSET, *(name for name in names if name not in (MEAN, AT_ONSET))]
    columns, blocks, durations = [locate(name).context for name in names], [], []
    for recorded in recordings:
        trials, kinds = recorded.trials, kinds_of(recorded)
        replayed, _ = replay_shifts(
            walk, replace(trials, scored=np.zeros_like(trials.scored)), kinds
        )
        real = trials.views >= 0
        owner = kinds[np.nonzero(real)[0], None] == np.arange(len(walk.observers))
        blocks.append(np.hstack([replayed.context[real][:, columns], owner]))
        durations.append(recorded.durations_ms[real])
    design, duration = np.concatenate(blocks), np.concatenate(durations)
    known, at_onset = duration > 0, design[:, 1] > 0
    rows, target = design[known], np.log(duration[known])
    ridge = np.diag([0.0] + [RIDGE] * (design.shape[1] - 1))
    weights = np.linalg.solve(rows.T @ rows + ridge, rows.T @ target)
    residuals = target - rows @ weights
    if not known[at_onset].any():
        weights[1] += np.log(ONSET_LATENCY_MS) - (design[at_onset] @ weights).mean()
    offsets = weights[len(names) :].tolist()
    return replace(
        walk.updated(dict(zip(names, weights.tolist(), strict=False))),
        observers=tuple({**o, MEAN: w} for o, w in zip(walk.observers, offsets, strict=True)),
        duration_quantiles=tuple(
            np.quantile(residuals, np.linspace(5e-4, 1 - 5e-4, QUANTILES)).tolist()
        ),
    )


def fit_pause(
    walk: WalkParameters, recordings: Sequence[Recorded], viewing_s: float | None
) -> WalkParameters:
    """The time between fixations beyond the saccade: from the viewing time, so that as many
    fixations fit into it as were recorded, or else from the onsets. Then depletion's interval.
    """
    gaps, flights = np.concatenate([_gaps(recorded) for recorded in recordings], axis=1)
    pause, longest = walk["pause_ms"], SHAPES["pause_ms"].highest
    if viewing_s is not None:
        sample = recordings[:: max(1, len(recordings) // CALIBRATION_IMAGES)]
        wanted = np.concatenate([(r.trials.views[:, 1:] >= 0).sum(1) for r in recordings]).mean()

        def surplus(pause_ms: float) -> float:
            return _fixations_in(walk.updated({"pause_ms": pause_ms}), sample, viewing_s) - wanted

        if surplus(longest) > 0:
            raise ValueError(f"the data hold too few fixations for {viewing_s:g} s of viewing")
        pause = brentq(surplus, 0, longest, xtol=0.5) if surplus(0) > 0 else 0.0
    elif np.isfinite(gaps).sum() >= FEWEST_DURATIONS:
        pause = np.clip(np.nanmedian(gaps - flights), 0, longest)
    durations = np.concatenate([r.durations_ms[r.durations_ms > 0] for r in recordings])
    interval = np.clip(
        (durations.mean() + flights.mean() + pause) / 1000, *SHAPES["interval_s"][1:]
    )
    return walk.updated({"pause_ms": float(pause), "interval_s": float(interval)})


def _gaps(recorded: Recorded) -> NDArray[np.float64]:
    """The recorded time between fixations, and the main sequence's, for each scored shift."""
    trials = recorded.trials
    scored = trials.scored[:, :-1]
    gaps = np.diff(recorded.onsets_ms) - recorded.durations_ms[:, :-1]
    lengths = trials.shift_lengths_deg()
    return np.array([gaps[scored], [saccade_ms(length) for length in lengths[scored]]])


def _fixations_in(walk: WalkParameters, recordings: Sequence[Recorded], seconds: float) -> float:
    observers = range(1, len(walk.observers) + 1)
    rows = 0
    for key, landscape in enumerate(recorded.trials.landscape for recorded in recordings):
        plan = plan_scanpaths(walk, landscape, 0, observers, duration_ms=1000 * seconds)
        rows += len(sample_scanpaths(walk, landscape, plan, np.uint64(key)))
    return rows / len(recordings) / len(observers) - 1
