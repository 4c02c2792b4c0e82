"""The likelihood of scanpaths. Actions, landscapes and the kind of observer are hidden."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gazeforage.guidance import walk
from gazeforage.guidance.density import BASIC_TERMS, TERMS
from gazeforage.guidance.landscape import Landscape, View
from gazeforage.guidance.memory import FEED, FLY
from gazeforage.guidance.parameters import DURATION, WalkParameters
from gazeforage.guidance.replay import ReplayedShifts, Variants, replay

_OTHER_TERMS = [term for term in TERMS if term not in BASIC_TERMS]
_NO_VARIANTS = Variants(*(np.zeros((0,) * axes, np.float32) for axes in (4, 2, 4)))
Doubles = NDArray[np.float64]


@dataclass(frozen=True)
class Trials:
    """Scanpaths on one landscape, as arrays of (scanpaths, fixations) padded at the end."""

    landscape: Landscape
    saliencies: NDArray[np.float32]
    points: Doubles  # in cells
    views: NDArray[np.int64]  # which of `saliencies` each fixation saw; -1 is padding
    scored: NDArray[np.bool_]  # whether the shift away from each fixation counts

    @classmethod
    def of(cls, scanpaths: Sequence[Doubles], landscape: Landscape, view: View | None) -> "Trials":
        """`scanpaths` are (n, 2) arrays of pixels, from the fixation at onset on."""
        lengths = np.array([len(path) for path in scanpaths])[:, None]
        steps = np.arange(lengths.max())
        pixels, real = np.concatenate(scanpaths), steps < lengths
        points, views = np.zeros((*real.shape, 2)), np.where(real, 0, -1)
        points[real] = landscape.grid.to_cells(pixels)
        saliencies = landscape.saliency[None]
        if view:
            distinct, which = np.unique(pixels, axis=0, return_inverse=True)
            views[real] = which.ravel()  # NumPy 2.0.0 gives it a second axis
            saliencies = np.stack([view(gaze).saliency for gaze in distinct])
        return cls(landscape, saliencies, points, views, steps < lengths - 1)

    def shift_lengths_deg(self) -> Doubles:
        """(scanpaths, fixations - 1), padding included."""
        return np.linalg.norm(np.diff(self.points, axis=1), axis=2) * self.landscape.grid.cell_deg

    def take(self, which: NDArray[np.int64 | np.bool_]) -> "Trials":
        """Some of the scanpaths, by their numbers or by a mask."""
        return replace(
            self, points=self.points[which], views=self.views[which], scored=self.scored[which]
        )


def replay_shifts(
    parameters: WalkParameters,
    trials: Trials,
    kinds: NDArray[np.int64],
    variants: Variants | None = None,
    replayed: ReplayedShifts | None = None,
) -> tuple[ReplayedShifts, walk.EyeArrays]:
    """Replay each scanpath as one kind of observer, into new arrays or into `replayed`."""
    grid, replayed = trials.landscape.grid, replayed or ReplayedShifts.empty(trials.views.shape)
    prepared, eye = walk.prepare(parameters, grid), walk.eye_arrays(grid)
    eye.stream[0] = hash(float(trials.points.sum())) % 2**63
    replay(
        prepared,
        eye,
        trials.saliencies,
        trials.landscape.value,
        trials.points,
        trials.views,
        trials.scored,
        kinds,
        variants or _NO_VARIANTS,
        replayed,
        None if parameters.uses(*_OTHER_TERMS) else True,
    )
    return replayed, eye


def _transitions(replayed: ReplayedShifts) -> Doubles:
    """(scanpaths, fixations, last action, action, landscape)."""
    action = np.stack([replayed.to_feed, 1 - replayed.to_feed], -1)
    landscape = np.stack([1 - replayed.to_value, replayed.to_value], -1)
    return action[..., None] * landscape[:, :, None]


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
    count = len(parameters.observers)
    scanpaths, kinds = np.indices((len(trials.views), count)).reshape(2, -1)
    return replay_shifts(parameters, trials.take(scanpaths), kinds)


def _with_distinct_kinds(parameters: WalkParameters) -> WalkParameters:
    """Kinds that differ only in their durations look at the same places, so one stands for all."""
    spatial = parameters.weights[:, :, :DURATION]
    if len(spatial) > 1 and (spatial == spatial[0]).all():
        return replace(parameters, observers=parameters.observers[:1])
    return parameters


def bits_over_uniform(parameters: WalkParameters, trials: Trials) -> Doubles:
    """What each scored shift of unknown observers gains over a uniform density."""
    parameters = _with_distinct_kinds(parameters)
    steps = forward(_as_every_kind(parameters, trials)[0])[0]
    so_far = steps.reshape(len(trials.views), len(parameters.observers), -1).cumsum(2)
    log_chance = np.diff(np.logaddexp.reduce(so_far, 1), prepend=np.log(so_far.shape[1]))
    grid = trials.landscape.grid
    return (log_chance[trials.scored] + np.log(grid.rows * grid.columns)) / np.log(2)


def next_cell_chances(parameters: WalkParameters, history: Trials) -> Doubles:
    """(rows, columns): where the gaze goes after the one scanpath in `history`."""
    parameters = _with_distinct_kinds(parameters)
    replayed, eye = _as_every_kind(parameters, history)
    steps, belief, _ = forward(replayed)
    evidence = steps.sum(1)
    kinds = np.exp(evidence - np.logaddexp.reduce(evidence))
    regimes = np.einsum("k,ka,kabl->kbl", kinds, belief[:, -1], _transitions(replayed)[:, -1])
    grid, value = history.landscape.grid, history.landscape.value
    prepared, saliency = walk.prepare(parameters, grid), history.saliencies[history.views[0, -1]]
    chances = np.zeros(eye.mass.shape)
    for (kind, regime), share in np.ndenumerate(regimes.reshape(len(kinds), -1)):
        walk.weigh_regime(prepared, kind, regime, eye, saliency, value)
        chances += share / eye.rows_up_to[-1] * eye.mass
    return chances[:, : grid.columns]


def draw_hidden(
    parameters: WalkParameters, history: Trials, shares: Doubles
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Kinds of observer, and the action that led to each fixation, given one scanpath.

    `shares` is (draws, fixations + 1) of uniform numbers. The actions are sampled backwards.
    """
    steps, belief, moves = forward(_as_every_kind(parameters, history)[0])
    evidence = steps.sum(1)
    up_to = np.exp(evidence - evidence.max()).cumsum()
    kinds = np.searchsorted(up_to, shares[:, -1] * up_to[-1])
    actions = np.empty((len(shares), steps.shape[1]), np.int64)
    odds = belief[kinds, -1]
    for step in reversed(range(steps.shape[1])):
        actions[:, step] = shares[:, step] * odds.sum(1) >= odds[:, FEED]
        odds = belief[kinds, step - 1] * moves[kinds, step - 1, :, actions[:, step]].sum(-1)
    return kinds, actions
