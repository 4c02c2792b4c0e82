"""Fit how trials differ in their number of fixations, and in the time that those take."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gazeforage.evaluation.fitting.durations import FEWEST_DURATIONS
from gazeforage.evaluation.fitting.recorded import Recorded
from gazeforage.guidance.batch import plan_scanpaths, sample_scanpaths
from gazeforage.guidance.fixations import Fixations
from gazeforage.guidance.parameters import WalkParameters
from gazeforage.guidance.timing import saccades_ms

PAUSE, PAUSE_SPREAD, OWN_PAUSE = "pause_ms", "pause_spread", "all.pause"
PERSISTENCE = "all.duration@recent_duration"
MOST_PAUSE_SPREAD, LEAST_OWN_PAUSE = 1.5, 0.1  # the latter as a share of the mean pause
PERSISTENCE_STEP, MOST_PERSISTENCE = 0.2, 0.6


def with_variation(
    walk: WalkParameters,
    recordings: Sequence[Recorded],
    sample: Sequence[Recorded],
    kinds: Mapping[str, int],
    matching: bool,
) -> WalkParameters:
    """The walk with the pauses of these people, by their `kinds`, if it names a spread for them.

    When `matching`, its durations also persist through a trial as theirs do. All recordings have
    viewing times, and simulations run on the `sample` of them.
    """
    free = walk.values.keys() - set(walk.fixed)
    if PAUSE_SPREAD not in free:
        return walk
    walk = _with_spread(_with_own_pauses(walk, recordings, kinds), recordings, sample)
    if matching and PERSISTENCE in free:
        walk = _with_spread(_with_persistence(walk, recordings, sample), recordings, sample)
    return walk


def simulated_trials(walk: WalkParameters, recordings: Sequence[Recorded]) -> Fixations:
    """A scanpath for each recorded one, with its viewing time."""
    parts, dealt = [], 0
    for key, recorded in enumerate(recordings):
        landscape, observers = recorded.trials.landscape, dealt + np.arange(len(recorded.people))
        plan = plan_scanpaths(walk, landscape, 0, observers + 1, duration_ms=recorded.viewing_ms)
        parts.append(sample_scanpaths(walk, landscape, plan, np.uint64(key)))
        dealt += len(observers)
    return np.concatenate(parts)


def _with_own_pauses(
    walk: WalkParameters, recordings: Sequence[Recorded], kinds: Mapping[str, int]
) -> WalkParameters:
    """People who spend less of the time in fixations, as by blinking, get longer pauses."""
    owners = np.array(
        [kinds.get(p, len(kinds)) for recorded in recordings for p in recorded.people]
    )
    shifts = np.concatenate([(r.trials.views >= 0).sum(1) - 1 for r in recordings])
    flights = [
        (saccades_ms(r.trials.shift_lengths_deg()) * r.trials.scored[:, :-1]) for r in recordings
    ]
    idle_ms = _dwell_ms(recordings) + np.concatenate([ms.sum(1) for ms in flights])
    idle_ms = np.concatenate([recorded.viewing_ms for recorded in recordings]) - idle_ms
    # The rest of the idle time passes before the first shift and after the last one.
    paused_ms = idle_ms - idle_ms.mean() + walk[PAUSE] * shifts.mean()
    paused_ms, shifts = (np.bincount(owners, v, len(walk.observers)) for v in (paused_ms, shifts))
    factors = (paused_ms / max(walk[PAUSE], 1) + FEWEST_DURATIONS) / (shifts + FEWEST_DURATIONS)
    offsets = np.log(factors.clip(LEAST_OWN_PAUSE)).tolist()
    pairs = zip(walk.observers, offsets, strict=False)
    return replace(walk, observers=tuple({**own, OWN_PAUSE: offset} for own, offset in pairs))


def _with_spread(
    walk: WalkParameters, recordings: Sequence[Recorded], sample: Sequence[Recorded]
) -> WalkParameters:
    """Pauses that vary enough to give the recorded variance in the share of time in fixations."""
    rows = simulated_trials(walk.updated({PAUSE_SPREAD: 0.0}), sample)
    starts = np.flatnonzero(rows["index"] == 0)
    ours = np.add.reduceat(rows["duration_ms"] * (rows["index"] > 0), starts)
    our_ms, their_ms = (np.concatenate([r.viewing_ms for r in rs]) for rs in (sample, recordings))
    missing = np.var(_dwell_ms(recordings) / their_ms) - np.var(ours / our_ms)
    missing *= our_ms.mean() ** 2
    # Only part of a longer pause comes out of the fixations; the rest spares other pauses.
    share = rows["duration_ms"].sum() / our_ms.sum()
    factors = np.exp([own[OWN_PAUSE] for own in walk.observers])
    unit = (len(rows) / len(starts) - 1) * np.mean((share * walk[PAUSE] * factors) ** 2)
    spread = np.sqrt(np.log1p(max(missing, 0) / max(unit, 1)))
    return walk.updated({PAUSE_SPREAD: min(float(spread), MOST_PAUSE_SPREAD)})


def _with_persistence(
    walk: WalkParameters, recordings: Sequence[Recorded], sample: Sequence[Recorded]
) -> WalkParameters:
    """One secant step towards the recorded `_persistence`, which the regression falls short of."""
    real = [(recorded.trials.views >= 0) for recorded in recordings]
    indices = np.concatenate([np.nonzero(each)[1] for each in real])
    durations = np.concatenate([r.durations_ms[e] for r, e in zip(recordings, real, strict=True)])
    wanted = _persistence(indices, durations, recordings)

    def simulated(step: float) -> NDArray[np.float64]:
        rows = simulated_trials(walk.updated({PERSISTENCE: walk[PERSISTENCE] + step}), sample)
        return _persistence(rows["index"], rows["duration_ms"], sample)

    now = simulated(0)
    slopes = (simulated(PERSISTENCE_STEP) - now) / PERSISTENCE_STEP
    step = np.nan_to_num(slopes @ (wanted - now) / (slopes @ slopes + 1e-3))
    return walk.updated(
        {PERSISTENCE: float(np.clip(walk[PERSISTENCE] + step, 0, MOST_PERSISTENCE))}
    )


def _persistence(
    indices: NDArray[np.int64], durations_ms: NDArray[np.float64], recordings: Sequence[Recorded]
) -> NDArray[np.float64]:
    """The correlation of successive log durations, and the log SD of the trials' fixation rates."""
    known = (indices > 0) & (durations_ms > 0)
    pairs = np.flatnonzero(known[:-1] & known[1:])
    correlation = np.corrcoef(np.log([durations_ms[pairs], durations_ms[pairs + 1]]))[0, 1]
    counts = np.diff(np.flatnonzero(indices == 0), append=len(indices))
    rates = counts / np.concatenate([recorded.viewing_ms for recorded in recordings])
    return np.array([correlation, np.log(rates.std() / rates.mean() + 0.01)])


def _dwell_ms(recordings: Sequence[Recorded]) -> NDArray[np.float64]:
    """Each scanpath's time in the fixations after the one at onset."""
    return np.concatenate([np.nansum(r.durations_ms[:, 1:], axis=1) for r in recordings])
