"""Fit how long fixations last."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gazeforage.evaluation.fitting.free_parameters import is_spatial
from gazeforage.evaluation.fitting.recorded import Recorded
from gazeforage.guidance.likelihood import replay_shifts
from gazeforage.guidance.memory import CONTEXTS
from gazeforage.guidance.parameters import SHAPES, WalkParameters, locate

MEAN, AT_ONSET = "all.duration", "all.duration@first"
QUANTILES = 201
FEWEST_DURATIONS = 30
RIDGE = 10.0
ONSET_LATENCY_MS = 230.0  # assumed when the fixation at onset was not recorded


def has_durations(recordings: Sequence[Recorded]) -> bool:
    return sum(int((r.durations_ms > 0).sum()) for r in recordings) >= FEWEST_DURATIONS


def fit_durations(
    walk: WalkParameters,
    recordings: Sequence[Recorded],
    kinds_of: Callable[[Recorded], NDArray[np.int64]],
) -> WalkParameters:
    """Regress the log duration on the context and the observer; keep the residuals' quantiles."""
    named = [name for name in walk.values if name not in SHAPES and not is_spatial(name)]
    names = [MEAN, *(name for name in named if name != MEAN and name not in walk.fixed)]
    columns, blocks, durations = [locate(name).context for name in names], [], []
    held = np.zeros(len(CONTEXTS))
    for name in set(named) - set(names):
        held[locate(name).context] += walk[name]
    for recorded in recordings:
        trials, kinds = recorded.trials, kinds_of(recorded)
        replayed, _ = replay_shifts(
            walk, replace(trials, scored=np.zeros_like(trials.scored)), kinds
        )
        real = trials.views >= 0
        owner = kinds[np.nonzero(real)[0], None] == np.arange(len(walk.observers))
        blocks.append(np.hstack([replayed.context[real][:, columns], owner]))
        durations.append(recorded.durations_ms[real] * np.exp(-replayed.context[real] @ held))
    design, duration = np.concatenate(blocks), np.concatenate(durations)
    known = duration > 0
    rows, target = design[known], np.log(duration[known])
    ridge = np.diag([0.0] + [RIDGE] * (design.shape[1] - 1))
    weights = np.linalg.solve(rows.T @ rows + ridge, rows.T @ target)
    residuals = target - rows @ weights
    if AT_ONSET in names:
        at_onset = design[:, (onset := names.index(AT_ONSET))] > 0
        if not known[at_onset].any():
            weights[onset] += np.log(ONSET_LATENCY_MS) - (design[at_onset] @ weights).mean()
    if MEAN in walk.fixed:
        weights[0] = walk[MEAN]
    offsets = weights[len(names) :].tolist()
    return replace(
        walk.updated(dict(zip(names, weights.tolist(), strict=False))),
        observers=tuple({**o, MEAN: w} for o, w in zip(walk.observers, offsets, strict=True)),
        duration_quantiles=tuple(
            np.quantile(residuals, np.linspace(5e-4, 1 - 5e-4, QUANTILES)).tolist()
        ),
    )
