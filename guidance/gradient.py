"""The slopes of the likelihood, when each scanpath's kind of observer is known."""

from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from gazeforage.guidance import walk
from gazeforage.guidance.density import REGIMES, TERM_COUNT
from gazeforage.guidance.grid import Grid
from gazeforage.guidance.likelihood import Doubles, Trials, choices_by_class, forward, replay_shifts
from gazeforage.guidance.memory import CLASS_CONTEXTS, CLASSES, CONTEXTS, TRACES, Floats, set_class
from gazeforage.guidance.parameters import (
    SCOPES,
    SHAPES,
    TRACE_SHAPES,
    YIELD_COUNT,
    WalkParameters,
    locate,
)
from gazeforage.guidance.replay import ReplayedShifts, Variants

LOG_STEP = 0.01  # for the slopes of the shapes of kernels and traces
# (scopes, regimes): which regimes a scope's weights act in.
_MEMBERS = np.array([np.isin(range(len(REGIMES)), scope) for scope in SCOPES.values()], np.float32)


def log_likelihood_slopes(
    parameters: WalkParameters,
    images: Sequence[Trials],
    kinds: NDArray[np.int64],
    names: Sequence[str],
) -> tuple[float, NDArray[np.float32]]:
    """The shifts' log likelihood, and their parts in its gradient: (scanpaths, fixations, names).

    `kinds` has an entry for each scanpath of each image in turn. A shape's slope is with respect
    to its logarithm. Shifts that are not scored have slopes of 0.
    """
    shapes = [name for name in names if name in SHAPES and name != YIELD_COUNT]
    shapes.sort(key=lambda name: name not in TRACE_SHAPES)
    steps = np.array([LOG_STEP if _can_grow(parameters, name) else -LOG_STEP for name in shapes])
    replayed, scored = _replay_all(parameters, images, kinds, dict(zip(shapes, steps, strict=True)))
    log_chances, belief, moves = forward(replayed)
    posterior = _posterior(belief, moves)[scored]
    regimes = posterior.sum(1).reshape(-1, len(REGIMES), 1).astype(np.float32)
    by_regime = regimes * replayed.slopes[scored]
    choices, by_count = _choice_slopes(parameters, replayed, scored, posterior)
    by_scope = _MEMBERS @ np.concatenate([by_regime[..., :TERM_COUNT], choices.sum(1)], 2)
    by_shape = dict(zip(shapes, (by_regime[..., TERM_COUNT:].sum(1) / steps).T, strict=True))
    by_shape[YIELD_COUNT] = by_count
    context, scopes = replayed.context[scored].T.astype(np.float32, "C"), list(SCOPES)
    by_scope = np.ascontiguousarray(by_scope.transpose(1, 2, 0))
    columns = np.empty((len(names), len(posterior)), np.float32)
    for column, name in zip(columns, names, strict=True):
        if name in SHAPES:
            column[:] = by_shape[name]
            continue
        scope, row, known = locate(name)
        if CONTEXTS[known] in CLASS_CONTEXTS:
            by_class = choices[..., row - TERM_COUNT] @ _MEMBERS[scopes.index(scope)]
            column[:] = by_class @ _class_contexts()[:, known]
        else:
            np.multiply(by_scope[scopes.index(scope), row], context[known], column)
    slopes = np.zeros((*scored.shape, len(names)), np.float32)
    slopes[scored] = columns.T
    return float(log_chances.sum()), slopes


def _choice_slopes(
    parameters: WalkParameters,
    replayed: ReplayedShifts,
    scored: NDArray[np.bool_],
    posterior: Doubles,
) -> tuple[NDArray[np.float32], Doubles]:
    """The slopes of both log odds, as (shifts, classes, regimes, 2), and that of `YIELD_COUNT`."""
    to_feed, chance = replayed.to_feed[scored], replayed.to_value[scored]
    joint = choices_by_class(replayed.classes[scored], to_feed, chance)
    joint *= (posterior / joint.sum(1))[:, None]
    regimes, actions = joint[:, :, 0] + joint[:, :, 1], joint[..., 0] + joint[..., 1]
    # The Beta's mean is its prior mean, moved by the counts until this share of it is left.
    prior = replayed.prior_to_value[scored]
    counts = parameters[YIELD_COUNT] * np.nonzero(scored)[1][:, None, None]
    left = walk.BETA_CONCENTRATION / (walk.BETA_CONCENTRATION + counts)
    by_chance = (regimes[..., 1] / chance - regimes[..., 0] / (1 - chance)) * left
    choices = np.zeros((len(posterior), CLASSES, len(REGIMES), 2), np.float32)
    choices[:, :, ::2, 0] = actions[..., 0] * (1 - to_feed) - actions[..., 1] * to_feed
    choices[:, :, ::2, 1] = by_chance * prior * (1 - prior)
    return choices, (by_chance * (chance - prior)).sum((1, 2))


@cache
def _class_contexts() -> Doubles:
    contexts = np.zeros((CLASSES, len(CONTEXTS)))
    for number, context in enumerate(contexts):
        set_class(context, number)
    return contexts


def _can_grow(parameters: WalkParameters, shape: str) -> bool:
    return parameters[shape] * np.exp(LOG_STEP) < SHAPES[shape].highest


def _replay_all(
    parameters: WalkParameters,
    images: Sequence[Trials],
    kinds: NDArray[np.int64],
    log_steps: dict[str, float],
) -> tuple[ReplayedShifts, NDArray[np.bool_]]:
    """All images' scanpaths as one set of arrays, and which of their shifts are scored."""
    shapes = WalkParameters({name: parameters[name] for name in SHAPES})
    nudged = [shapes.updated({n: shapes[n] * np.exp(s)}) for n, s in log_steps.items()]
    with_traces = len(log_steps.keys() & TRACE_SHAPES)

    @lru_cache(maxsize=3)
    def tables(reach: int, cell_deg: float) -> tuple[Floats, Floats]:
        grid = Grid(reach, reach, reach, reach, cell_deg)
        prepared = [walk.prepare(variant, grid) for variant in nudged]
        return np.stack([p.tables for p in prepared]), np.stack([p.kept for p in prepared])

    ends = np.cumsum([len(trials.views) for trials in images])
    scored = np.zeros((ends[-1], max(trials.views.shape[1] for trials in images)), bool)
    replayed, variants = ReplayedShifts.empty(scored.shape, len(nudged)), None
    for trials, end in zip(images, ends, strict=True):
        grid, rows = trials.landscape.grid, slice(end - len(trials.views), end)
        if nudged:
            traces = grid.layers(with_traces, TRACES)
            variants = Variants(*tables(walk.table_reach(grid), grid.cell_deg), traces)
        scored[rows, : trials.views.shape[1]] = trials.scored
        part = ReplayedShifts._make(array[rows] for array in replayed)
        replay_shifts(parameters, trials, kinds[rows], variants, part)
    return replayed, scored


def _posterior(belief: Doubles, moves: Doubles) -> Doubles:
    """(scanpaths, fixations, last action, action, landscape), given the whole scanpath."""
    future, posterior = np.ones((len(moves), 2)), np.empty_like(moves)
    for step in reversed(range(moves.shape[1])):
        weighed = moves[:, step] * future[:, None, :, None]
        posterior[:, step] = belief[:, step, :, None, None] * weighed
        future = weighed.sum((2, 3))
    return posterior
