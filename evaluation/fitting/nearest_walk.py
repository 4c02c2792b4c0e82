"""The method of simulated moments, held close to a fitted walk."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gazeforage.evaluation.fitting.free_parameters import FreeParameters, Vector, damped_step
from gazeforage.guidance.parameters import WalkParameters

ROUNDS, AVERAGED_ROUNDS = 8, 4  # the mean of the last ones has less of the simulations' noise
STEP = 0.7


class Simulation(NamedTuple):
    """Sums over simulated shifts. `totals` and `counts` have an entry for each statistic."""

    totals: Vector
    counts: Vector
    slopes: Vector  # (statistics, parameters): of the totals
    information: np.ndarray
    shifts: Vector

    @classmethod
    def of(cls, values: np.ndarray, scores: np.ndarray, memory: int) -> "Simulation":
        """From each shift's statistics, NaN where it has none, and its slopes of the likelihood.

        Both are (scanpaths, shifts, ...). A statistic's slope is its covariance with those of the
        likelihood, at its own shift and the `memory` before it, so one simulation gives them all.
        """
        so_far = scores.cumsum(1)
        so_far[:, memory + 1 :] = so_far[:, memory + 1 :] - so_far[:, : -memory - 1]
        values, so_far, scores = (a.reshape(-1, a.shape[2]) for a in (values, so_far, scores))
        totals, counts = np.nansum(values, 0, float), np.isfinite(values).sum(0)
        centred = np.nan_to_num(values - totals / counts.clip(1)).astype(np.float32)
        return cls(totals, counts, centred.T @ so_far, scores.T @ scores, scores.any(1).sum())


def nearest_walk(
    free: FreeParameters,
    simulate: Callable[[WalkParameters, int], Simulation],
    wanted: Vector,
    weights: np.ndarray,
    rounds: int = ROUNDS,
) -> WalkParameters:
    """Least squares on the statistics' means, against the divergence from the walk at the start.

    The gaps cost `gaps @ weights @ gaps` nats a shift. `simulate` takes a seed.
    """
    point, points = free.origin, []
    for seed in range(rounds):
        ours = simulate(free.walk_at(point), seed)
        counts = ours.counts.clip(1)
        slopes, gaps = ours.slopes / counts[:, None], wanted - ours.totals / counts
        stiffness = (ours.information + np.diag(free.prior_sd**-2)) / ours.shifts
        pull = 2 * slopes.T @ weights
        gradient = pull @ gaps - stiffness @ (point - free.origin)
        damping = free.prior_sd**-2 / ours.shifts
        step = damped_step(stiffness + pull @ slopes, STEP * gradient, damping, free.longest_step)
        points.append(point := np.clip(point + step, *free.bounds))
    return free.walk_at(np.mean(points[-AVERAGED_ROUNDS:], axis=0))
