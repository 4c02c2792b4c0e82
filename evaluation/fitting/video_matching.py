"""Adjust a walk on video so that, running alone, it has people's pace, amplitudes and agreement.

The method is that of `matching`, with each clip's own statistics. The simulated observers make one
shift on each key frame in turn.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import cycle, groupby

import numpy as np
from numpy.typing import NDArray

from gazeforage.evaluation.fitting.durations import MEAN
from gazeforage.evaluation.fitting.free_parameters import FreeParameters, Vector, spatial_names
from gazeforage.evaluation.fitting.nearest_walk import Simulation, nearest_walk
from gazeforage.evaluation.fitting.recorded import Recorded, in_threads
from gazeforage.guidance.batch import plan_scanpaths, sample_scanpaths
from gazeforage.guidance.fixations import Fixations, positions
from gazeforage.guidance.gradient import log_likelihood_slopes
from gazeforage.guidance.likelihood import Trials
from gazeforage.guidance.memory import EARLIER_DURATIONS
from gazeforage.guidance.parameters import SHAPES, WalkParameters
from gazeforage.guidance.streams import stream_key
from gazeforage.guidance.walk import observer_kinds

QUARTILES = (0.25, 0.5, 0.75)
WEIGHTS = np.array([15.0, 50.0, 10.0, 60.0])  # of the shares below those, and of the agreement
AGREEMENT_DEG = 1.4
SHIFTS = 10_000  # of one simulation
HISTORY = 10  # earlier fixations that bear on a shift
MEMORY = 1  # earlier shifts in its slope; more would add little but noise
PACE_ROUNDS = 3


class ClipTarget:
    """One clip's `frames`, and the statistics that people have there."""

    def __init__(self, frames: Sequence[Recorded], amplitudes: Vector, observers: int) -> None:
        self.frames, self.observers = frames, range(1, observers + 1)
        self.grid = frames[0].trials.landscape.grid
        self.landings = [
            self._in_degrees(frame.trials.points[:, 1:][frame.trials.scored[:, :-1]])
            for frame in frames
        ]
        agreements = [
            _nearness(points[:, None] - points)[others].mean()
            for points, frame in zip(self.landings, frames, strict=True)
            if (others := frame.people[:, None] != frame.people).any()
        ]
        self.marks = np.quantile(amplitudes, QUARTILES)
        shares = (amplitudes[:, None] < self.marks).mean(0)
        self.wanted = np.append(shares, np.mean(agreements) if agreements else 0)
        self.weights = WEIGHTS * [1, 1, 1, bool(agreements)]  # a single observer has none

    def sampled(self, walk: WalkParameters, seed: int) -> Fixations:
        """(observers, frames + 1): the fixation at onset, and then one chosen on each frame."""
        landscapes = [frame.trials.landscape for frame in self.frames]
        plan = plan_scanpaths(walk, landscapes[0], seed, self.observers, len(landscapes))
        key, in_turn = stream_key(seed, self.frames[0].image.encode()), cycle(landscapes)
        rows = sample_scanpaths(walk, landscapes[0], plan, key, lambda _: next(in_turn))
        return rows.reshape(len(self.observers), -1)

    def simulate(self, walk: WalkParameters, seed: int, names: Sequence[str]) -> Simulation:
        rows = self.sampled(walk, seed)
        pixels = positions(rows.ravel()).reshape(*rows.shape, 2)
        paths, shifts = np.dstack([pixels, rows["duration_ms"]]), []
        for number, frame in enumerate(self.frames):
            recent = paths[:, max(0, number - HISTORY) : number + 2]
            trials = Trials.of(list(recent), frame.trials.landscape, None)
            shifts.append(replace(trials, scored=trials.scored & ~np.roll(trials.scored, -1, 1)))
        kinds = np.tile(observer_kinds(walk, seed, self.observers), len(shifts))
        scores = log_likelihood_slopes(walk, shifts, kinds, names)[1].sum(1)
        points = self._in_degrees(self.grid.to_cells(pixels))
        near = [
            _nearness(p[:, None] - q).mean(1)
            for p, q in zip(points.T[1:], self.landings, strict=True)
        ]
        values = np.dstack([np.abs(np.diff(points))[..., None] < self.marks, np.transpose(near)])
        return Simulation.of(
            values, scores.reshape(len(shifts), len(rows), -1).swapaxes(0, 1), MEMORY
        )

    def _in_degrees(self, cells: Vector) -> NDArray[np.complex128]:
        return np.asarray(cells @ [1, 1j] * self.grid.cell_deg, complex)


def match_on_frames(
    walk: WalkParameters, recordings: Sequence[Recorded], amplitudes: Mapping[str, Vector]
) -> WalkParameters:
    """The nearest walk with all clips' statistics, and then with their mean duration.

    Each clip's `amplitudes` are as recorded. On the frames, the flow's errors lengthen them.
    """
    clips = groupby(recordings, lambda recorded: recorded.image)
    observers = int(np.clip(SHIFTS // len(recordings), 2, 32))
    targets = [ClipTarget(list(frames), amplitudes[clip], observers) for clip, frames in clips]
    names = [name for name in spatial_names(walk) if name not in SHAPES]

    def simulate(tried: WalkParameters, seed: int) -> Simulation:
        parts = in_threads(lambda target: target.simulate(tried, seed, names), targets)
        totals, counts, slopes, information, shifts = zip(*parts, strict=True)
        by_clip = map(np.concatenate, (totals, counts, slopes))
        return Simulation._make([*by_clip, sum(information), sum(shifts)])

    wanted, weights = np.hstack([(target.wanted, target.weights) for target in targets])
    free, weights = FreeParameters(walk, names), np.diag(weights / len(targets))
    return _with_pace(nearest_walk(free, simulate, wanted, weights), targets)


def _with_pace(walk: WalkParameters, targets: Sequence[ClipTarget]) -> WalkParameters:
    """The walk whose mean time from one fixation to the next is its `interval_s`."""
    # Longer fixations lengthen the next ones, and so do part of the stretching themselves.
    own_share = 1 - sum(walk[f"{MEAN}@{context}"] for context in EARLIER_DURATIONS)
    for seed in range(0 if MEAN in walk.fixed else PACE_ROUNDS):
        paths = [target.sampled(walk, seed) for target in targets]
        intervals = np.concatenate([np.diff(rows["onset_ms"]).mean(1) for rows in paths])
        durations = np.concatenate([rows["duration_ms"][:, :-1].mean(1) for rows in paths])
        # In a clip of a given length, a quick observer makes more of the fixations.
        interval_ms, duration_ms = np.average([intervals, durations], 1, 1 / intervals)
        stretch = 1 + (1000 * walk["interval_s"] - interval_ms) / duration_ms
        walk = walk.updated({MEAN: walk[MEAN] + own_share * float(np.log(max(stretch, 0.1)))})
    return walk


def _nearness(offsets_deg: NDArray[np.complex128]) -> Vector:
    """From 1 for two landings on the same spot, towards 0."""
    return np.exp(-0.5 * (np.abs(offsets_deg) / AGREEMENT_DEG) ** 2)
