"""95% intervals from redrawing images and observers, with the same draws for every set."""

import math
from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np
from scipy import sparse, special

REPLICATES = 500
ALPHA = 0.05
MIN_SCANPATHS = 5


@dataclass(frozen=True)
class Estimate:
    """A score and its 95% interval, with its value in each bootstrap sample.

    `units` counts the images or the observers that were redrawn, whichever are fewer.
    """

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    replicates: np.ndarray = field(default_factory=lambda: np.empty(0), repr=False)
    units: int = 0

    @classmethod
    def around(cls, value: float, replicates: np.ndarray, units: int) -> "Estimate":
        """Student's interval, with the replicates' spread as the standard error."""
        defined = replicates[np.isfinite(replicates)]
        if units < 2 or len(defined) < REPLICATES / 2 or math.isnan(value):
            return cls(float(value))
        error = float(defined.std()) * math.sqrt(units / (units - 1))
        margin = error * float(special.stdtrit(units - 1, 1 - ALPHA / 2))
        return cls(float(value), float(value - margin), float(value + margin), replicates, units)

    def within(self, lowest: float, highest: float) -> "Estimate":
        low, high = np.clip([self.low, self.high], lowest, highest).tolist()
        return replace(self, low=low, high=high)

    def __sub__(self, other: "Estimate") -> "Estimate":
        """The paired difference: what moves both scores alike does not widen its interval."""
        if not (self.units and other.units):
            return Estimate(self.value - other.value)
        units = min(self.units, other.units)
        return Estimate.around(self.value - other.value, self.replicates - other.replicates, units)


@dataclass(frozen=True)
class Draws:
    """How often each bootstrap sample holds each item: a scanpath, a pair of them or an image.

    Each of `factors` is the number of every item's image or observer, and the counts from `redraw`.
    """

    factors: tuple[tuple[np.ndarray, np.ndarray], ...]

    @property
    def units(self) -> int:
        counts = [len(np.unique(numbers)) for numbers, _ in self.factors]
        return min((count for count in counts if count > 1), default=0)

    def __len__(self) -> int:
        return len(self.factors[0][0])

    def take(self, chosen: np.ndarray) -> "Draws":
        return Draws(tuple((numbers[chosen], counts) for numbers, counts in self.factors))

    def weights(self, block: slice = slice(None)) -> np.ndarray:
        """(items, REPLICATES)."""
        return reduce(np.multiply, (counts[numbers[block]] for numbers, counts in self.factors))

    def sums(self, values: np.ndarray | sparse.csc_array) -> np.ndarray:
        """(rows, REPLICATES): each sample's sums of `values`, which has a column for each item."""
        totals = np.zeros((values.shape[0], REPLICATES))
        for start in range(0, len(self), 4096):
            block = slice(start, start + 4096)
            totals += values[:, block].astype(np.float32) @ self.weights(block)
        return totals

    def means(self, values: np.ndarray, weights: np.ndarray | float = 1.0) -> list[Estimate]:
        """The weighted mean of each column of `values`, which has a row for each item."""
        counts = ~np.isnan(values) * weights
        sums = np.nan_to_num(values) * counts
        points, units = ratio(sums.sum(axis=0), counts.sum(axis=0)), self.units
        replicates = ratio(*np.split(self.sums(np.c_[sums, counts].T), 2))
        enough = (counts > 0).sum(axis=0) >= MIN_SCANPATHS
        return [
            Estimate.around(*one) for one in zip(points, replicates, units * enough, strict=True)
        ]


def redraw(count: int, rng: np.random.Generator) -> np.ndarray:
    """(count, REPLICATES): how often each of `count` units is drawn with replacement."""
    return rng.multinomial(count, np.full(count, 1 / count), REPLICATES).T.astype(np.float32, "C")


def random_halves(count: int, splits: int, rng: np.random.Generator) -> np.ndarray:
    """(count, splits): 1 for a random half of `count` observers, and 0 for the others."""
    return rng.permuted(np.tile(np.arange(count)[:, None] % 2.0, splits), axis=0)


def central_range(values: np.ndarray) -> Estimate:
    """The median and central 95% of a score over `random_halves`."""
    defined = values[~np.isnan(values)]
    shares = [0.5, ALPHA / 2, 1 - ALPHA / 2]
    return Estimate(*np.quantile(defined, shares).tolist()) if defined.size else Estimate()


def as_share(share: Estimate, count: int) -> Estimate:
    """A share of `count` outcomes. Its interval is at least Wilson's, which holds at 100% too."""
    if math.isnan(share.low):
        return share
    low, high = _wilson(share.value, count)
    return replace(share, low=min(share.low, low), high=max(share.high, high)).within(0, 1)


def share_of_images(passed: np.ndarray, draws: Draws) -> Estimate:
    """The mean of 0, 1 or NaN for each image, with Wilson's interval."""
    (share,) = draws.means(passed[:, None])
    low, high = _wilson(share.value, int(np.isfinite(passed).sum()))
    return replace(share, low=low, high=high).within(0, 1)


def _wilson(share: float, count: int) -> tuple[float, float]:
    z = float(special.ndtri(1 - ALPHA / 2))
    middle = (count * share + z**2 / 2) / (count + z**2)
    margin = z * math.sqrt(count * share * (1 - share) + z**2 / 4) / (count + z**2)
    return middle - margin, middle + margin


def ratio(sums: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return sums / np.where(counts > 0, counts, np.nan)
