"""The likelihood of scanpaths. Actions, landscapes and the kind of observer are hidden."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from gazeforage.guidance import walk
from gazeforage.guidance.density import REGIMES, TERM_COUNT
from gazeforage.guidance.grid import Grid
from gazeforage.guidance.landscape import Landscape, View
from gazeforage.guidance.memory import CONTEXTS, FEED, FLY, TRACES
from gazeforage.guidance.parameters import SCOPES, SHAPES, WalkParameters, locate
from gazeforage.guidance.replay import ReplayedShifts, Variants, replay

LOG_STEP = 0.01  # for the slopes of shape parameters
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
            distinct, views[real] = np.unique(pixels, axis=0, return_inverse=True)
            saliencies = np.stack([view(gaze).saliency for gaze in distinct])
        return cls(landscape, saliencies, points, views, steps < lengths - 1)

    def shift_lengths_deg(self) -> Doubles:
        """(scanpaths, fixations - 1), padding included."""
        return np.linalg.norm(np.diff(self.points, axis=1), axis=2) * self.landscape.grid.cell_deg

    def repeated(self, times: int) -> "Trials":
        each = np.repeat(np.arange(len(self.points)), times)
        return replace(
            self, points=self.points[each], views=self.views[each], scored=self.scored[each]
        )


@lru_cache(maxsize=4)
def _nudged(parameters: WalkParameters, shapes: tuple[str, ...]) -> list[WalkParameters]:
    """A copy for each shape, moved by `LOG_STEP`."""
    return [
        parameters.updated(
            {name: parameters[name] * np.exp(_direction(parameters, name) * LOG_STEP)}
        )
        for name in shapes
    ]


def _direction(parameters: WalkParameters, shape: str) -> int:
    return 1 if parameters[shape] * np.exp(LOG_STEP) < SHAPES[shape].highest else -1


@lru_cache(maxsize=4)
def _variant_tables(
    parameters: WalkParameters, shapes: tuple[str, ...], reach: int, cell_deg: float
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    grid = Grid(reach, reach, reach, reach, cell_deg)
    prepared = [walk.prepare(nudged, grid) for nudged in _nudged(parameters, shapes)]
    if not prepared:
        return np.zeros((0, 1, 1, 1), np.float32), np.zeros((0, TRACES), np.float32)
    return np.stack([r.tables for r in prepared]), np.stack([r.kept for r in prepared])


def replay_shifts(
    parameters: WalkParameters,
    trials: Trials,
    kinds: NDArray[np.int64],
    shapes: tuple[str, ...] | None = None,
) -> tuple[ReplayedShifts, walk.EyeArrays]:
    """Replay each scanpath as one kind of observer; with `shapes`, note the slopes too."""
    grid, size, count = trials.landscape.grid, trials.views.shape, len(shapes or ())
    prepared, eye = walk.prepare(parameters, grid), walk.eye_arrays(grid)
    eye.stream[0] = hash(float(trials.points.sum())) % 2**63
    tables = _variant_tables(parameters, shapes or (), prepared.tables.shape[1] // 2, grid.cell_deg)
    slopes = np.zeros(
        (*((0, 0) if shapes is None else size), len(REGIMES), TERM_COUNT + count), "f4"
    )
    replayed = ReplayedShifts(
        np.zeros((*size, len(CONTEXTS))),
        np.zeros((*size, len(REGIMES))),
        np.full((*size, 2), 0.5),
        np.full((*size, 2), 0.5),
        slopes,
    )
    replay(
        prepared,
        eye,
        trials.saliencies,
        trials.landscape.value,
        trials.points,
        trials.views,
        trials.scored,
        kinds,
        Variants(*tables, grid.layers(count, TRACES)),
        replayed,
    )
    return replayed, eye


def _transitions(replayed: ReplayedShifts) -> Doubles:
    """(scanpaths, fixations, last action, action, landscape)."""
    action = np.stack([replayed.to_feed, 1 - replayed.to_feed], -1)
    landscape = np.stack([1 - replayed.to_value, replayed.to_value], -1)
    return action[..., None] * landscape[:, :, None]


def _forward(replayed: ReplayedShifts) -> tuple[Doubles, Doubles, Doubles]:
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
    return replay_shifts(
        parameters, trials.repeated(count), np.tile(np.arange(count), len(trials.views))
    )


def bits_over_uniform(parameters: WalkParameters, trials: Trials) -> Doubles:
    """What each scored shift of unknown observers gains over a uniform density."""
    steps = _forward(_as_every_kind(parameters, trials)[0])[0]
    so_far = steps.reshape(len(trials.views), len(parameters.observers), -1).cumsum(2)
    log_chance = np.diff(np.logaddexp.reduce(so_far, 1), prepend=np.log(so_far.shape[1]))
    grid = trials.landscape.grid
    return (log_chance[trials.scored] + np.log(grid.rows * grid.columns)) / np.log(2)


def next_cell_chances(parameters: WalkParameters, history: Trials) -> Doubles:
    """(rows, columns): where the gaze goes after the one scanpath in `history`."""
    replayed, eye = _as_every_kind(parameters, history)
    steps, belief, _ = _forward(replayed)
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
    steps, belief, moves = _forward(_as_every_kind(parameters, history)[0])
    evidence = steps.sum(1)
    up_to = np.exp(evidence - evidence.max()).cumsum()
    kinds = np.searchsorted(up_to, shares[:, -1] * up_to[-1])
    actions = np.empty((len(shares), steps.shape[1]), np.int64)
    odds = belief[kinds, -1]
    for step in reversed(range(steps.shape[1])):
        actions[:, step] = shares[:, step] * odds.sum(1) >= odds[:, FEED]
        odds = belief[kinds, step - 1] * moves[kinds, step - 1, :, actions[:, step]].sum(-1)
    return kinds, actions


def known_log_chances(
    parameters: WalkParameters, trials: Trials, kinds: NDArray[np.int64], names: Sequence[str] = ()
) -> tuple[float, NDArray[np.float32]]:
    """The log likelihood when each scanpath's kind of observer is known, and each scored shift's
    part in its gradient: (shifts, names). A shape's slope is with respect to its logarithm.
    """
    shapes = tuple(name for name in names if name in SHAPES)
    replayed, _ = replay_shifts(parameters, trials, kinds, shapes if names else None)
    steps, belief, moves = _forward(replayed)
    scored = trials.scored
    if not names:
        return float(steps.sum()), np.zeros((scored.sum(), 0), np.float32)
    future, posterior = np.ones((len(steps), 2)), np.empty_like(moves)
    for step in reversed(range(steps.shape[1])):
        weighed = moves[:, step] * future[:, None, :, None]
        posterior[:, step] = belief[:, step, :, None, None] * weighed
        future = weighed.sum((2, 3))
    posterior = posterior[scored]
    regimes, actions = posterior.sum(1), posterior.sum(3)
    by_regime = regimes.reshape(-1, len(REGIMES), 1) * replayed.slopes[scored]
    choices = np.zeros((len(posterior), len(REGIMES), 2))
    choices[:, ::2, 0] = actions[..., 0] - actions.sum(2) * replayed.to_feed[scored]
    choices[:, ::2, 1] = regimes[..., 1] - regimes.sum(2) * replayed.to_value[scored]
    rows = np.concatenate([by_regime[..., :TERM_COUNT], choices], 2)
    by_scope = np.stack([rows[:, members].sum(1) for members in SCOPES.values()], 1)
    scope, row, context = _places(tuple(name for name in names if name not in SHAPES))
    scores = np.empty((len(posterior), len(names)), np.float32)
    is_shape = np.isin(names, shapes)
    scores[:, ~is_shape] = by_scope[:, scope, row] * replayed.context[scored][:, context]
    directions = np.array([_direction(parameters, name) for name in shapes])
    scores[:, is_shape] = by_regime[..., TERM_COUNT:].sum(1) * directions / LOG_STEP
    return float(steps.sum()), scores


@lru_cache(maxsize=4)
def _places(names: tuple[str, ...]) -> NDArray[np.int64]:
    places = [(list(SCOPES).index(p.scope), p.row, p.context) for p in map(locate, names)]
    return np.array(places, np.int64).reshape(-1, 3).T
