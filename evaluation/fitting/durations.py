"""Fit how long fixations last."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazeforage.evaluation.fitting.free_parameters import Vector
from gazeforage.evaluation.fitting.recorded import Recorded
from gazeforage.guidance.likelihood import replay_shifts
from gazeforage.guidance.memory import CONTEXTS
from gazeforage.guidance.parameters import DURATION, SHAPES, SPREAD, WalkParameters, locate

MEAN, AT_ONSET, OWN_SPREAD = "all.duration", "all.duration@first", "all.spread"
QUANTILES = 201
FEWEST_DURATIONS = 30
RIDGE, SPREAD_RIDGE = 10.0, 50.0
ROUNDS = 3  # of the mean and the spread in turn
ONSET_LATENCY_MS = 230.0  # assumed when the fixation at onset was not recorded


def has_durations(recordings: Sequence[Recorded]) -> bool:
    return sum(int((r.durations_ms > 0).sum()) for r in recordings) >= FEWEST_DURATIONS


class Regression(NamedTuple):
    """A row of the walk on each fixation: the part that is `held`, and a column of the `design`
    for each of its free `names`, and then for each kind of observer."""

    names: list[str]
    design: Vector
    held: Vector

    @classmethod
    def of(cls, walk: WalkParameters, row: int, contexts: Vector, kinds: Vector) -> "Regression":
        named = [name for name in walk.values if name not in SHAPES and locate(name).row == row]
        names = [name for name in named if name not in walk.fixed and name != MEAN]
        names = [MEAN, *names] if row == DURATION else names
        held = np.zeros(len(CONTEXTS))
        for name in set(named) - set(names):
            held[locate(name).context] += walk[name]
        design = np.hstack([contexts[:, [locate(name).context for name in names]], kinds])
        return cls(names, design, contexts @ held)


def fit_durations(
    walk: WalkParameters,
    recordings: Sequence[Recorded],
    kinds_of: Callable[[Recorded], NDArray[np.int64]],
) -> WalkParameters:
    """Regress the log duration on the context and the observer; keep the residuals' quantiles.

    If the walk has weights for their spread, the size of the residuals is regressed as well.
    """
    contexts, kinds, duration = _fixations(walk, recordings, kinds_of)
    known, at_onset = duration > 0, contexts[:, locate(AT_ONSET).context] > 0
    mean, spread = (
        Regression.of(walk, row, contexts[known], kinds[known]) for row in (DURATION, SPREAD)
    )
    target = np.log(duration[known]) - mean.held
    spread_weights, scale = np.zeros(spread.design.shape[1]), np.exp(spread.held)
    weights, residuals = _regressed(mean.design, target, scale)
    for _ in range(ROUNDS if spread.names else 0):
        spread_weights += _spread_step(spread.design, spread_weights, residuals)
        scale = np.exp(spread.held + spread.design @ spread_weights)
        weights, residuals = _regressed(mean.design, target, scale)
    if AT_ONSET in mean.names and not known[at_onset].any():
        onset = Regression.of(walk, DURATION, contexts[at_onset], kinds[at_onset])
        weights[mean.names.index(AT_ONSET)] += np.log(ONSET_LATENCY_MS) - np.mean(
            onset.design @ weights
        )
    if MEAN in walk.fixed:
        weights[0] = walk[MEAN]
    walk = _with_weights(walk, mean.names, MEAN, weights)
    if spread.names:
        walk = _with_weights(walk, spread.names, OWN_SPREAD, spread_weights)
    quantiles = np.quantile(residuals, np.linspace(5e-4, 1 - 5e-4, QUANTILES))
    return replace(walk, duration_quantiles=tuple(quantiles.tolist()))


def _fixations(
    walk: WalkParameters,
    recordings: Sequence[Recorded],
    kinds_of: Callable[[Recorded], NDArray[np.int64]],
) -> list[Vector]:
    """Each fixation's context, whether it is of each kind of observer, and its duration."""
    parts = []
    for recorded in recordings:
        trials, kinds = recorded.trials, kinds_of(recorded)
        real = trials.views >= 0
        contexts = replay_shifts(walk, trials.unscored(), kinds)[0].context[real]
        owner = kinds[np.nonzero(real)[0], None] == np.arange(len(walk.observers))
        parts.append((contexts, owner, recorded.durations_ms[real]))
    return [np.concatenate(column) for column in zip(*parts, strict=True)]


def _regressed(design: Vector, target: Vector, scale: Vector) -> tuple[Vector, Vector]:
    """The weights, of which all but the first are shrunk, and the residuals over their scale."""
    weighed, ridge = design.T / scale**2, np.diag([0.0] + [RIDGE] * (design.shape[1] - 1))
    weights = np.linalg.solve(weighed @ design + ridge, weighed @ target).astype(float)
    return weights, (target - design @ weights) / scale


def _spread_step(design: Vector, weights: Vector, residuals: Vector) -> Vector:
    """A scoring step on the residuals' absolute size, which outliers sway less than its square."""
    excess = np.abs(residuals) / (np.abs(residuals).mean() + 1e-12) - 1
    information = design.T @ design + SPREAD_RIDGE * np.eye(len(weights))
    return np.linalg.solve(information, design.T @ excess - SPREAD_RIDGE * weights)


def _with_weights(
    walk: WalkParameters, names: list[str], trait: str, weights: Vector
) -> WalkParameters:
    """The weights of `names`, and after them each kind of observer's offset to the `trait`."""
    offsets = weights[len(names) :].tolist()
    return replace(
        walk.updated(dict(zip(names, weights.tolist(), strict=False))),
        observers=tuple({**o, trait: w} for o, w in zip(walk.observers, offsets, strict=True)),
    )
