"""When a search ends: the one rule for a batch of scanpaths and for an eye in the loop."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazeforage.guidance.fixations import Fixations, positions

# How a search has ended. One that was still going on had reached the limit of its viewing.
OUTCOMES = LIMIT, FOUND, GAVE_UP = ("limit", "found", "gave_up")
MARGIN_DEG = 16 / 35.5  # a fixation this near to a target's box has found it
_GOLDEN = (5**0.5 - 1) / 2
_RAREST = 0.02  # the share of observers with the least patience, and with the most


def within(points: ArrayLike, bounds: ArrayLike) -> NDArray[np.bool_]:
    """Whether each (x, y) lies in any of the rows of (left, top, right, bottom)."""
    places, boxes = np.reshape(points, (-1, 1, 2)), np.reshape(bounds, (-1, 4))
    inside: np.ndarray = (boxes[:, :2] <= places) & (places <= boxes[:, 2:])
    return np.any(np.all(inside, axis=2), axis=1)


@dataclass(frozen=True)
class Stopping:
    """A search ends on one of the `targets`, or when the observer's patience has run out.

    `targets` are rows of (left, top, right, bottom) in pixels, with their margin. The median
    observer makes `saccades`, and the logarithm of that has a logistic law of scale `spread`.
    """

    targets: NDArray[np.float64]
    saccades: float
    spread: float

    def patience(self, seed: int, observers: ArrayLike) -> NDArray[np.float64]:
        """The saccades after which each observer gives up. Its rank holds for all images."""
        rank = (np.random.default_rng(seed).random() + _GOLDEN * np.asarray(observers)) % 1
        rank = rank.clip(_RAREST, 1 - _RAREST)
        return np.ceil(self.saccades * (rank / (1 - rank)) ** self.spread)

    def outcomes(self, points: ArrayLike, saccades: ArrayLike, patience: ArrayLike) -> np.ndarray:
        """The outcome if the search ended at each fixation, given the saccades that led there.

        The fixation at onset began before there was anything to see, and finds nothing.
        """
        made = np.asarray(saccades)
        found = within(points, self.targets) & (made > 0)
        return np.where(found, FOUND, np.where(made >= patience, GAVE_UP, LIMIT))

    def cut(self, rows: Fixations, given: int) -> Fixations:
        """Each scanpath up to its first find after the fixation with the index `given`."""
        found = self.outcomes(positions(rows), rows["index"] - given, np.inf) == FOUND
        earlier = np.cumsum(found) - found
        return rows[earlier == np.maximum.accumulate(earlier * (rows["index"] == 0))]
