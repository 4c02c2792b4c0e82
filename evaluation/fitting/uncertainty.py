"""Standard errors of estimates from trials that share their observers and their images."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

Vector = NDArray[np.float64]
FEWEST_DEGREES = 0.5  # below this, one observer or image makes up the estimate alone


class StandardErrors(NamedTuple):
    """Of several estimates, each with the degrees of freedom of its t distribution."""

    errors: Vector
    degrees: Vector

    @property
    def margins(self) -> Vector:
        """Half the width of each 95% interval."""
        return stdtrit(self.degrees, 0.975) * self.errors

    def p_values(self, estimates: Vector) -> Vector:
        """Two-sided, against zero."""
        return 2 * stdtr(self.degrees, -np.abs(estimates / self.errors))


def clustered_errors(
    influence: Vector, people: NDArray, images: NDArray, model_variance: Vector
) -> StandardErrors:
    """A sandwich estimate, clustered by observer and by image, and never below the model's own.

    `influence` is (trials, estimates): how far each trial moves each estimate. `people` and
    `images` label the trials.
    """
    trials = pd.DataFrame(influence - influence.mean(0))
    (by_person, person_degrees), (by_image, image_degrees) = (
        _cluster_variance(trials, labels) for labels in (people, images)
    )
    shared_by_images = np.maximum(by_image - (trials**2).sum().to_numpy(), 0)
    variance = np.maximum(by_person, model_variance) + shared_by_images
    return StandardErrors(np.sqrt(variance), np.minimum(person_degrees, image_degrees))


def holm(p_values: Vector) -> Vector:
    """Holm's adjustment: the chance of any false finding among all these tests stays at level."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def _cluster_variance(trials: pd.DataFrame, labels: NDArray) -> tuple[Vector, Vector]:
    """Clusters count by their share of an estimate, so that a small group has few degrees."""
    sums, shares = (table.groupby(labels).sum().to_numpy() for table in (trials, trials**2))
    shares = shares / (shares.sum(0) + 1e-300)
    degrees = 1 / ((shares**2).sum(0) + 1e-300) - 1
    degrees = np.where(degrees < FEWEST_DEGREES, len(trials), np.minimum(degrees, len(trials)))
    return (sums**2).sum(0) * (1 + 1 / degrees), degrees
