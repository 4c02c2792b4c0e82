"""Adjust a walk on video so that, running alone, it has people's pace, amplitudes and agreement.

The likelihood sees the walk only after people's histories, and hedges against the maps' errors.
Left to itself such a walk strays, and its observers scatter more than people do, who all watch
the same events. A few weights are therefore fitted to statistics of simulations on key frames.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import hadamard
from scipy.special import expit

from gazeforage.evaluation.fitting.durations import MEAN
from gazeforage.evaluation.fitting.recorded import Recorded, in_threads
from gazeforage.guidance.batch import plan_scanpaths, sample_scanpaths
from gazeforage.guidance.fixations import positions
from gazeforage.guidance.grid import Grid
from gazeforage.guidance.parameters import WalkParameters

KNOBS = (
    *(f"all.{term}" for term in ("value", "value_nearby", "value_surround", "face", "text")),
    *("all.centre", "all.centre@reach", "all.value@reach", "all.length@reach", "all.length@dwell"),
    *("all.to_feed", "all.to_feed@face", "feed.length", "fly.length", "fly.same_object"),
)
QUARTILES, QUARTILE_WEIGHTS = (0.25, 0.5, 0.75), np.array([1.0, 8.0, 1.0])
AGREEMENT_DEG, AGREEMENT_WEIGHTS = 1.4, np.array([10.0, 1.0])  # with people, and with each other
FRAMES, OBSERVERS, FIXATIONS, WARM_UP = 300, 3, 20, 6  # of one simulation
NUDGE, PULL_TO_START = 0.3, 0.8

Vector = NDArray[np.float64]


class FrameShifts(NamedTuple):
    """Shifts on one frame: where each began and landed, as x + iy in degrees, and who made it."""

    origins: NDArray[np.complex128]
    landings: NDArray[np.complex128]
    observers: np.ndarray

    @classmethod
    def recorded(cls, recorded: Recorded) -> "FrameShifts":
        trials = recorded.trials
        points = _in_degrees(trials.points, trials.landscape.grid)
        scored = trials.scored[:, :-1]
        return cls(points[:, :-1][scored], points[:, 1:][scored], recorded.people)


class ClipTarget:
    """People's amplitudes on one clip, and their agreement on the `sample` of its frames."""

    def __init__(self, recordings: Sequence[Recorded], count: int) -> None:
        places = np.linspace(0, len(recordings) - 1, count).astype(int)
        self.sample = [recordings[place] for place in places]
        self.people = [FrameShifts.recorded(recorded) for recorded in self.sample]
        amplitudes = _amplitudes([FrameShifts.recorded(recorded) for recorded in recordings])
        self.marks = np.quantile(amplitudes, QUARTILES) + 0.01
        self.shares, self.agreement = self._below(amplitudes), _agreement(self.people, self.people)

    def misfit(self, walk: WalkParameters) -> Vector:
        """Gaps in the shares of shifts below people's quartiles, and in agreement."""
        ours = [shifts for shifts, _ in _simulated(walk, self.sample)]
        agreement = np.array([_agreement(ours, self.people), _agreement(ours, ours)])
        gaps = (
            QUARTILE_WEIGHTS * (self._below(_amplitudes(ours)) - self.shares),
            AGREEMENT_WEIGHTS * (agreement - self.agreement),
        )
        return np.nan_to_num(np.concatenate(gaps))  # a single observer has no agreement

    def _below(self, amplitudes: Vector) -> Vector:
        return expit(8 * (1 - amplitudes[:, None] / self.marks)).mean(0)


def match_on_frames(walk: WalkParameters, recordings: Sequence[Recorded]) -> WalkParameters:
    """One damped Gauss-Newton step on the knobs for all clips' misfits; then the mean duration.

    Further steps would chase the simulations' noise.
    """
    clips = [list(frames) for _, frames in groupby(recordings, lambda recorded: recorded.image)]
    targets = [ClipTarget(frames, -(-FRAMES // len(clips))) for frames in clips]
    knobs = [name for name in KNOBS if name not in walk.fixed]

    def moved(steps: Vector) -> WalkParameters:
        return walk.updated({n: walk[n] + s for n, s in zip(knobs, steps.tolist(), strict=True)})

    def misfit(steps: Vector) -> Vector:
        tried = moved(steps)
        gaps = in_threads(lambda target: target.misfit(tried), targets)
        return np.concatenate([*gaps, PULL_TO_START * steps])

    # Nudging all knobs at once, in orthogonal patterns, averages the simulations' noise away.
    nudges = NUDGE * hadamard(len(KNOBS) + 1)[:, 1 : len(knobs) + 1]
    gaps = np.array([misfit(nudge) for nudge in nudges])
    slopes = np.linalg.lstsq(nudges, gaps)[0].T
    steps = np.linalg.lstsq(slopes, -gaps.mean(0))[0]
    return _with_pace(moved(steps), [recorded for target in targets for recorded in target.sample])


def _with_pace(walk: WalkParameters, recordings: Sequence[Recorded]) -> WalkParameters:
    """The walk whose mean time from one fixation to the next is its `interval_s`."""
    if MEAN in walk.fixed:
        return walk
    times = np.concatenate([times for _, times in _simulated(walk, recordings)])
    interval_ms, duration_ms = times.mean(0)
    stretch = 1 + (1000 * walk["interval_s"] - interval_ms) / duration_ms
    return walk.updated({MEAN: walk[MEAN] + float(np.log(max(stretch, 0.1)))})


def _simulated(
    walk: WalkParameters, recordings: Sequence[Recorded]
) -> Iterator[tuple[FrameShifts, Vector]]:
    """On each frame, the shifts after the first few, and the interval and duration before each."""
    for key, landscape in enumerate(recorded.trials.landscape for recorded in recordings):
        observers = range(key * OBSERVERS + 1, (key + 1) * OBSERVERS + 1)
        plan = plan_scanpaths(walk, landscape, 0, observers, FIXATIONS)
        rows = sample_scanpaths(walk, landscape, plan, np.uint64(key))
        points = _in_degrees(landscape.grid.to_cells(positions(rows)), landscape.grid)
        late = np.flatnonzero(rows["index"] > WARM_UP)
        times = rows["onset_ms"][late] - rows["onset_ms"][late - 1], rows["duration_ms"][late - 1]
        labels = np.char.add("simulated ", rows["observer"][late].astype(str))
        yield FrameShifts(points[late - 1], points[late], labels), np.column_stack(times)


def _in_degrees(cells: Vector, grid: Grid) -> NDArray[np.complex128]:
    return np.asarray(cells @ [1, 1j] * grid.cell_deg, complex)


def _amplitudes(frames: Sequence[FrameShifts]) -> Vector:
    return np.concatenate([np.abs(shifts.landings - shifts.origins) for shifts in frames])


def _agreement(ours: Sequence[FrameShifts], theirs: Sequence[FrameShifts]) -> float:
    """How near different observers land on the same frame, from 0 to 1; NaN without any pair."""
    means = []
    for one, other in zip(ours, theirs, strict=True):
        apart = np.abs(one.landings[:, None] - other.landings)
        if len(apart := apart[one.observers[:, None] != other.observers]):
            means.append(np.exp(-0.5 * (apart / AGREEMENT_DEG) ** 2).mean())
    return float(np.mean(means)) if means else np.nan
