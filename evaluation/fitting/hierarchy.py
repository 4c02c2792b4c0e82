"""Partial pooling: an observer's parameters are those of their level, plus Gaussian offsets.

A level is a group of observers, or a condition that each of them went through. About any point,
each trial's log likelihood is taken as quadratic, which makes this a linear mixed model.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import block_diag

from gazeforage.evaluation.fitting.free_parameters import Vector
from gazeforage.evaluation.fitting.uncertainty import StandardErrors, clustered_errors

SPREAD_ROUNDS = 40

Integers = NDArray[np.int64]


@dataclass(frozen=True)
class QuadraticTrials:
    """Each trial's log likelihood of parameters x: `linear` @ x - x @ `information` @ x / 2."""

    people: Integers
    levels: Integers
    images: Integers
    linear: Vector  # (trials, parameters)
    information: Vector  # (trials, parameters, parameters)

    def only(self, kept: NDArray[np.bool_]) -> "QuadraticTrials":
        """The same trials, of which the others say nothing."""
        information = self.information * kept[:, None, None]
        return replace(self, linear=self.linear * kept[:, None], information=information)


class Prior(NamedTuple):
    """Of each level's mean."""

    mean: Vector
    sd: Vector


class MixedModel:
    """The most probable `means` (levels, parameters) and `offsets` (people, parameters), when
    observers have the standard deviations `spread` about their level's mean."""

    def __init__(self, trials: QuadraticTrials, prior: Prior, spread: Vector) -> None:
        self.trials, self.prior = trials, prior
        cells = (trials.people.max() + 1, trials.levels.max() + 1)
        self._linear = np.zeros((*cells, len(spread)))
        self._information = np.zeros((*cells, len(spread), len(spread)))
        np.add.at(self._linear, (trials.people, trials.levels), trials.linear)
        np.add.at(self._information, (trials.people, trials.levels), trials.information)
        self._solve(spread)

    def estimate_spread(self) -> None:
        """Restricted maximum likelihood, by expectation maximisation.

        The likelihood is multiplied by each spread. That keeps one that the data hardly bound
        away from zero, where every observer would be given the mean with no uncertainty.
        """
        for _ in range(SPREAD_ROUNDS):
            squares = (self.offsets**2 + self.offset_variances()).sum(0)
            spread = np.sqrt(squares / max(len(self.offsets) - 1, 1))
            self._solve(np.minimum(spread, self.prior.sd / 2))

    def offset_variances(self, with_means: Vector | float = 0.0) -> Vector:
        """Of each offset or, given the (levels x parameters, parameters) weights of a mean, of
        their sum: (people, parameters)."""
        weights = with_means - self._absorbed
        through_means = (self.covariance @ weights * weights).sum(1)
        return np.diagonal(self._offset_covariance, axis1=1, axis2=2) + through_means

    def errors(self, contrasts: Vector) -> StandardErrors:
        """Of `contrasts` @ means, for (contrasts, levels), in the order of that array's values."""
        trials, count = self.trials, self.means.shape[1]
        weights = np.kron(contrasts.T, np.eye(count))
        reach = self.covariance @ weights
        # Each trial's gradient at its level's mean, less what its observer's offsets take up.
        slopes = trials.linear - np.einsum(
            "tjk,tk->tj", trials.information, self.means[trials.levels]
        )
        direct, taken_up = reach.reshape(len(self.means), count, -1), self._absorbed.mT @ reach
        influence = np.empty((len(slopes), weights.shape[1]))
        for trial, (person, level) in enumerate(zip(trials.people, trials.levels, strict=True)):
            influence[trial] = slopes[trial] @ (direct[level] - taken_up[person])
        return clustered_errors(influence, trials.people, trials.images, (weights * reach).sum(0))

    def _solve(self, spread: Vector) -> None:
        people, levels, count = self._linear.shape
        stacked, own = self._information.reshape(people, -1, count), self._linear.sum(1)
        self.spread = spread
        self._offset_covariance = np.linalg.inv(self._information.sum(1) + np.diag(spread**-2))
        # How far a person's offsets fall when a mean rises: (people, levels x parameters, same).
        self._absorbed = stacked @ self._offset_covariance
        precision = np.tile(self.prior.sd**-2, levels)
        information = block_diag(*self._information.sum(0)) + np.diag(precision)
        information -= np.tensordot(self._absorbed, stacked, ([0, 2], [0, 2]))
        linear = self._linear.sum(0).ravel() + precision * np.tile(self.prior.mean, levels)
        self.covariance = np.linalg.inv(information)
        means = self.covariance @ (linear - np.einsum("pmk,pk->m", self._absorbed, own))
        self.means = means.reshape(levels, count)
        self.offsets = np.einsum("pjk,pk->pj", self._offset_covariance, own - means @ stacked)
