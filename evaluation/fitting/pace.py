"""Fit how quickly fixations follow each other: the mean interval, and the pause within it."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq

from gazeforage.evaluation.fitting.durations import FEWEST_DURATIONS, MEAN, has_durations
from gazeforage.evaluation.fitting.recorded import Recorded
from gazeforage.evaluation.fitting.variation import PAUSE, simulated_trials, with_variation
from gazeforage.guidance.parameters import SHAPES, WalkParameters
from gazeforage.guidance.timing import saccades_ms

INTERVAL = "interval_s"
CALIBRATION_SCANPATHS, MATCHING_SCANPATHS = 1500, 8000
# Seconds from one fixation to the next that eyes can have. Others show a wrong viewing time.
PLAUSIBLE_INTERVALS_S = (0.08, 2.0)
LOG_DURATIONS = (np.log(20), np.log(3000))


def pace_parameter(recordings: Sequence[Recorded]) -> str:
    """What viewing times set: the pause or, where no durations were recorded, their mean."""
    return PAUSE if has_durations(recordings) else MEAN


def viewing_time_fault(recordings: Sequence[Recorded]) -> str | None:
    """Why the trials' viewing times cannot be the time that their fixations took, if so."""
    interval_s = _viewed_interval_s(recordings)
    durations = np.concatenate([r.durations_ms[r.durations_ms > 0] for r in recordings])
    shortest, longest = PLAUSIBLE_INTERVALS_S
    if interval_s > longest:
        return f"the data hold too few fixations for it, one in {interval_s:.1f} s"
    if interval_s < (0.8 * durations.mean() / 1000 if len(durations) else shortest):
        return f"the data hold too many fixations for it, one in {1000 * interval_s:.0f} ms"
    return None


def with_interval(walk: WalkParameters, recordings: Sequence[Recorded]) -> WalkParameters:
    """The walk with the recordings' mean time from one fixation to the next.

    Depletion fades by that time at each fixation, so it is set before the fading is fitted.
    """
    interval_s = _viewed_interval_s(recordings)
    if np.isnan(interval_s) and has_durations(recordings):
        durations = np.concatenate([r.durations_ms[r.durations_ms > 0] for r in recordings])
        gaps, flights = _gaps(recordings)
        interval_s = (durations.mean() + flights.mean() + _pause(walk, gaps - flights)) / 1000
    if np.isnan(interval_s) or INTERVAL in walk.fixed:
        return walk
    return walk.updated({INTERVAL: float(np.clip(interval_s, *SHAPES[INTERVAL][1:]))})


def with_pace(
    walk: WalkParameters, recordings: Sequence[Recorded], kinds: Mapping[str, int], matching: bool
) -> WalkParameters:
    """The walk that makes as many fixations in the viewing times as were recorded. Without
    viewing times, the one with the recorded pause between a saccade's end and the next fixation.

    With viewing times, it also varies from trial to trial as they did: see `with_variation`.
    """
    name, timed = pace_parameter(recordings), _timed(recordings)
    if name in walk.fixed or (name == MEAN and not timed):
        return walk
    if not timed:
        return walk.updated({PAUSE: _pause(walk, np.subtract(*_gaps(recordings)))})
    scanpaths = sum(len(recorded.people) for recorded in timed)
    sample = timed[:: 1 + scanpaths // (MATCHING_SCANPATHS if matching else CALIBRATION_SCANPATHS)]
    walk = _at_pace(walk, name, sample, _viewed_interval_s(timed))
    varied = walk if name == MEAN else with_variation(walk, timed, sample, kinds, matching)
    return walk if varied is walk else _at_pace(varied, name, sample, _viewed_interval_s(timed))


def _at_pace(
    walk: WalkParameters, name: str, sample: Sequence[Recorded], wanted_s: float
) -> WalkParameters:
    viewing_ms = np.concatenate([recorded.viewing_ms for recorded in sample])

    def slowness(value: float) -> float:
        rows = simulated_trials(walk.updated({name: value}), sample)
        return _interval_s(viewing_ms, len(rows)) - wanted_s

    low, high = SHAPES[PAUSE][1:] if name == PAUSE else LOG_DURATIONS
    if slowness(low) >= 0:
        return walk.updated({name: float(low)})
    # The interval grows with either almost in a straight line, so few simulations find it.
    high = min(high, 1000 * wanted_s if name == PAUSE else np.log(2000 * wanted_s))
    return walk.updated({name: float(brentq(slowness, low, high, xtol=(high - low) / 1000))})


def _timed(recordings: Sequence[Recorded]) -> list[Recorded]:
    return [r.only(r.viewing_ms > 0) for r in recordings if (r.viewing_ms > 0).any()]


def _interval_s(viewing_ms: NDArray[np.float64], fixations: int) -> float:
    """Of a trial's `fixations`, the one at onset among them, the last is cut off halfway."""
    return viewing_ms.sum() / 1000 / (fixations - len(viewing_ms) / 2)


def _viewed_interval_s(recordings: Sequence[Recorded]) -> float:
    """NaN without viewing times."""
    if not (timed := _timed(recordings)):
        return np.nan
    fixations = sum(int((recorded.trials.views >= 0).sum()) for recorded in timed)
    return _interval_s(np.concatenate([recorded.viewing_ms for recorded in timed]), fixations)


def _pause(walk: WalkParameters, recorded_ms: NDArray[np.float64]) -> float:
    if np.isfinite(recorded_ms).sum() < FEWEST_DURATIONS:
        return walk[PAUSE]
    return float(np.clip(np.nanmedian(recorded_ms), *SHAPES[PAUSE][1:]))


def _gaps(recordings: Sequence[Recorded]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The recorded time between fixations, and the main sequence's, for each scored shift."""
    gaps, lengths = [], []
    for recorded in recordings:
        scored = recorded.trials.scored[:, :-1]
        gaps.append((np.diff(recorded.onsets_ms) - recorded.durations_ms[:, :-1])[scored])
        lengths.append(recorded.trials.shift_lengths_deg()[scored])
    return np.concatenate(gaps), saccades_ms(np.concatenate(lengths))
