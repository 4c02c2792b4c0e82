"""The likelihood of scanpaths and of their durations.

Actions, landscapes and the kind of observer are hidden, and so is any duration that is not known.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazeforage.guidance import walk
from gazeforage.guidance.landscape import Landscape, View
from gazeforage.guidance.memory import FEED, FLY
from gazeforage.guidance.parameters import WalkParameters
from gazeforage.guidance.replay import PathArrays, ReplayedShifts, Variants, replay

_NO_VARIANTS = Variants(*(np.zeros((0,) * axes, np.float32) for axes in (4, 2, 4)))
Doubles = NDArray[np.float64]


@dataclass(frozen=True)
class Trials:
    """Scanpaths on one landscape, as arrays of (scanpaths, fixations) padded at the end."""

    landscape: Landscape
    saliencies: NDArray[np.float32]
    points: Doubles  # in cells
    durations_ms: Doubles  # 0 where unknown
    views: NDArray[np.int64]  # which of `saliencies` each fixation saw; -1 is padding
    scored: NDArray[np.bool_]  # whether the shift away from each fixation counts

    @classmethod
    def of(cls, scanpaths: Sequence[Doubles], landscape: Landscape, view: View | None) -> "Trials":
        """`scanpaths` have rows of x and y in pixels, and perhaps ms, from the onset on."""
        lengths = np.array([len(path) for path in scanpaths])[:, None]
        steps = np.arange(lengths.max())
        pixels, real = np.concatenate([path[:, :2] for path in scanpaths]), steps < lengths
        points, views = np.zeros((*real.shape, 2)), np.where(real, 0, -1)
        points[real] = landscape.grid.to_cells(pixels)
        durations_ms = np.zeros(real.shape)
        for row, path in zip(durations_ms, scanpaths, strict=True):
            row[: len(path)] = np.fmax(path[:, 2], 0) if path.shape[1] > 2 else 0
        saliencies = landscape.saliency[None]
        if view:
            distinct, which = np.unique(pixels, axis=0, return_inverse=True)
            views[real] = which.ravel()  # NumPy 2.0.0 gives it a second axis
            saliencies = np.stack([view(gaze).saliency for gaze in distinct])
        return cls(landscape, saliencies, points, durations_ms, views, steps < lengths - 1)

    def shift_lengths_deg(self) -> Doubles:
        """(scanpaths, fixations - 1), padding included."""
        return np.linalg.norm(np.diff(self.points, axis=1), axis=2) * self.landscape.grid.cell_deg

    def take(self, which: NDArray[np.int64 | np.bool_] | tuple[slice, slice]) -> "Trials":
        """Some scanpaths, by their numbers or a mask; or slices of them and their fixations."""
        arrays = ("points", "durations_ms", "views", "scored")
        return replace(self, **{name: getattr(self, name)[which] for name in arrays})

    def unscored(self) -> "Trials":
        """The same scanpaths, whose shifts move the eye but are not weighed."""
        return replace(self, scored=np.zeros_like(self.scored))


def replay_shifts(
    parameters: WalkParameters,
    trials: Trials,
    kinds: NDArray[np.int64],
    variants: Variants | None = None,
    replayed: ReplayedShifts | None = None,
) -> tuple[ReplayedShifts, walk.EyeArrays]:
    """Replay each scanpath as one kind of observer or, if `kinds` has rows, as each in its row.

    The result goes into new arrays, or into `replayed`.
    """
    grid, size = trials.landscape.grid, (kinds.size, trials.views.shape[1])
    replayed = replayed or ReplayedShifts.empty(size)
    prepared, eye = walk.prepare(parameters, grid), walk.eye_arrays(grid)
    eye.stream[0] = hash(float(trials.points.sum())) % 2**63
    arrays = trials.points, trials.durations_ms, trials.views, trials.scored
    paths = PathArrays._make(map(np.ascontiguousarray, (*arrays, kinds.reshape(len(kinds), -1))))
    replay(
        prepared,
        eye,
        trials.saliencies,
        trials.landscape.value,
        parameters.term_set,
        paths,
        variants or _NO_VARIANTS,
        replayed,
    )
    return replayed, eye


def choices_by_class(classes: Doubles, to_feed: Doubles, to_value: Doubles) -> Doubles:
    """(..., class, last action, action, landscape): the others' chance, given the last action."""
    action = np.stack([to_feed, 1 - to_feed], -1) * classes[..., None, None]
    landscape = np.stack([1 - to_value, to_value], -1)
    return action[..., None] * landscape[..., None, :, :]


def _transitions(replayed: ReplayedShifts) -> Doubles:
    """(scanpaths, fixations, last action, action, landscape)."""
    return choices_by_class(replayed.classes, replayed.to_feed, replayed.to_value).sum(2)


def forward(replayed: ReplayedShifts) -> tuple[Doubles, Doubles, Doubles]:
    """Each shift's log chance given those before, the belief in the last action, and the
    transitions times the evidence, scaled so that they carry one belief to the next."""
    top = replayed.log_chance.max(-1)
    evidence = np.exp(replayed.log_chance - top[..., None]).reshape(*top.shape, 1, 2, 2)
    moves = _transitions(replayed) * evidence
    belief, totals = np.zeros((len(top), top.shape[1] + 1, 2)), np.empty_like(top)
    belief[:, 0, FLY] = 1
    for step in range(top.shape[1]):
        joint = np.einsum("pa,pabl->pb", belief[:, step], moves[:, step])
        totals[:, step] = joint.sum(1)
        belief[:, step + 1] = joint / totals[:, step, None]
    return top + np.log(totals), belief[:, :-1], moves / totals[..., None, None, None]


def _as_every_kind(
    parameters: WalkParameters, trials: Trials
) -> tuple[ReplayedShifts, walk.EyeArrays]:
    kinds = np.tile(np.arange(len(parameters.observers)), (len(trials.views), 1))
    return replay_shifts(parameters, trials, kinds)


class Bits(NamedTuple):
    """As (scanpaths, fixations), what the shift away from each fixation gains over a uniform
    density, and what its duration gains over one that is uniform in its logarithm."""

    shifts: Doubles
    durations: Doubles


def bits_in_turn(parameters: WalkParameters, trials: Trials) -> Bits:
    """Each duration and each shift of unknown observers, given all that came before it."""
    replayed, _ = _as_every_kind(parameters, trials)
    in_turn = np.stack([replayed.duration_gain, forward(replayed)[0]], -1)
    so_far = in_turn.reshape(len(trials.views), len(parameters.observers), -1).cumsum(2)
    nats = np.diff(np.logaddexp.reduce(so_far, 1), prepend=np.log(so_far.shape[1]))
    grid = trials.landscape.grid
    shifts = nats[:, 1::2] + np.log(grid.rows * grid.columns)
    return Bits(shifts / np.log(2), nats[:, ::2] / np.log(2))


def bits_over_uniform(parameters: WalkParameters, trials: Trials) -> Doubles:
    """What each scored shift of unknown observers gains over a uniform density."""
    return bits_in_turn(parameters, trials).shifts[trials.scored]


def _kind_chances(replayed: ReplayedShifts, steps: Doubles) -> Doubles:
    evidence = (steps + replayed.duration_gain).sum(1)
    return np.exp(evidence - np.logaddexp.reduce(evidence))


def next_cell_chances(parameters: WalkParameters, history: Trials) -> Doubles:
    """(rows, columns): where the gaze goes after the one scanpath in `history`."""
    replayed, eye = _as_every_kind(parameters, history)
    steps, belief, _ = forward(replayed)
    kinds = _kind_chances(replayed, steps)
    regimes = np.einsum("k,ka,kabl->kbl", kinds, belief[:, -1], _transitions(replayed)[:, -1])
    grid, value = history.landscape.grid, history.landscape.value
    prepared, saliency = walk.prepare(parameters, grid), history.saliencies[history.views[0, -1]]
    chances = np.zeros(eye.mass.shape)
    for regime, shares in enumerate(regimes.reshape(len(kinds), -1).T):
        for kind, share in enumerate(np.bincount(parameters.first_alike[regime], shares)):
            if share:
                walk.weigh_regime(prepared, kind, regime, eye, saliency, value, parameters.term_set)
                chances += share / eye.rows_up_to[-1] * eye.mass
    return chances[:, : grid.columns]


def draw_hidden(
    parameters: WalkParameters, history: Trials, shares: Doubles
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Kinds of observer, and the action that led to each fixation, given one scanpath.

    `shares` is (draws, fixations + 1) of uniform numbers. The actions are sampled backwards.
    """
    replayed, _ = _as_every_kind(parameters, history)
    steps, belief, moves = forward(replayed)
    up_to = _kind_chances(replayed, steps).cumsum()
    kinds = np.searchsorted(up_to, shares[:, -1] * up_to[-1])
    actions = np.empty((len(shares), steps.shape[1]), np.int64)
    odds = belief[kinds, -1]
    for step in reversed(range(steps.shape[1])):
        actions[:, step] = shares[:, step] * odds.sum(1) >= odds[:, FEED]
        odds = belief[kinds, step - 1] * moves[kinds, step - 1, :, actions[:, step]].sum(-1)
    return kinds, actions
