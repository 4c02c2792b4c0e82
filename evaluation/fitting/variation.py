"""Fit how trials differ in their number of fixations, and in the time that those take."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gazeforage.evaluation.endings import seem_cut
from gazeforage.evaluation.fitting.durations import FEWEST_DURATIONS
from gazeforage.evaluation.fitting.free_parameters import Vector
from gazeforage.evaluation.fitting.recorded import Recorded
from gazeforage.guidance.batch import plan_scanpaths, sample_scanpaths
from gazeforage.guidance.fixations import Fixations
from gazeforage.guidance.parameters import WalkParameters
from gazeforage.guidance.timing import saccades_ms

PAUSE, PAUSE_SPREAD, OWN_PAUSE = "pause_ms", "pause_spread", "all.pause"
PERSISTENCE = "all.duration@recent_duration"
LEAST_OWN_PAUSE = 0.1  # as a share of the mean pause
# What `_varied` moves: the variance of a pause over its squared mean, and the persistence.
HIGHEST, NUDGES = np.array([8.0, 0.6]), np.array([1.0, 0.2])
ROUNDS = 2


def with_variation(
    walk: WalkParameters,
    recordings: Sequence[Recorded],
    sample: Sequence[Recorded],
    kinds: Mapping[str, int],
    matching: bool,
) -> WalkParameters:
    """The walk with the pauses of these people, by their `kinds`, if it names a spread for them.

    When `matching`, its durations also persist through a trial as theirs do, which the regression
    falls short of. All recordings have viewing times, and simulations run on the `sample` of them.
    """
    free = walk.values.keys() - set(walk.fixed)
    if PAUSE_SPREAD not in free:
        return walk
    walk = _with_own_pauses(walk, recordings, kinds)
    real = [recorded.trials.views >= 0 for recorded in recordings]
    indices = np.concatenate([np.nonzero(each)[1] for each in real])
    durations = np.concatenate([r.durations_ms[e] for r, e in zip(recordings, real, strict=True)])
    wanted, cut = _variation(indices, durations, recordings), seem_cut(indices, durations)
    viewing_ms = np.concatenate([recorded.viewing_ms for recorded in sample])

    def gaps(point: Vector) -> Vector:
        rows = simulated_trials(_varied(walk, point), sample)
        left_ms = viewing_ms[np.cumsum(rows["index"] == 0) - 1] - rows["onset_ms"]
        ours = np.minimum(rows["duration_ms"], left_ms if cut else np.inf)
        return np.nan_to_num(wanted - _variation(rows["index"], ours, sample))

    point = np.array([np.expm1(walk[PAUSE_SPREAD] ** 2), walk[PERSISTENCE]]).clip(0, HIGHEST)
    count = 2 if matching and PERSISTENCE in free else 1
    point, nudges = point[:count], np.diag(NUDGES[:count])
    for _ in range(ROUNDS):
        now = gaps(point)
        slopes = np.array([now - gaps(point + nudge) for nudge in nudges])
        step = np.linalg.solve(slopes @ slopes.T + 1e-5 * np.eye(count), slopes @ now)
        point = np.clip(point + step @ nudges, 0, HIGHEST[:count])
    return _varied(walk, point)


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


def _varied(walk: WalkParameters, point: Vector) -> WalkParameters:
    values = [np.sqrt(np.log1p(point[0])), *point[1:]]
    return walk.updated(dict(zip((PAUSE_SPREAD, PERSISTENCE), map(float, values), strict=False)))


def _variation(
    indices: NDArray[np.int64], durations_ms: Vector, recordings: Sequence[Recorded]
) -> Vector:
    """The log SDs of the trials' shares of time in fixations and of their rates of fixations, each
    over its mean; and the correlation of successive log durations."""
    known, starts = (indices > 0) & (durations_ms > 0), np.flatnonzero(indices == 0)
    pairs = np.flatnonzero(known[:-1] & known[1:])
    logs = np.log([durations_ms[pairs], durations_ms[pairs + 1]])
    totals = np.add.reduceat([np.where(known, durations_ms, 0), np.ones(len(known))], starts, 1)
    rates = totals / np.concatenate([recorded.viewing_ms for recorded in recordings])
    varies = len(pairs) > 1 and logs.std(1).all()
    correlation = np.corrcoef(logs)[0, 1] if varies else np.nan
    return np.append(np.log(rates.std(1) / rates.mean(1) + 0.01), correlation)


def _dwell_ms(recordings: Sequence[Recorded]) -> Vector:
    """Each scanpath's time in the fixations after the one at onset."""
    return np.concatenate([np.nansum(r.durations_ms[:, 1:], axis=1) for r in recordings])
