"""Two-sample Kolmogorov-Smirnov tests: many small ones, and one large one on clustered data."""

from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from gazeforage.code_cache import cached_jit
from gazeforage.evaluation.metrics.bootstrap import (
    ALPHA,
    MIN_SCANPATHS,
    REPLICATES,
    Draws,
    Estimate,
    central_range,
    random_halves,
    ratio,
)
from gazeforage.evaluation.metrics.measures import Measured

MAX_EXACT_CELLS = 250_000
BINS = 1000


class LargestGap(NamedTuple):
    """The largest gap between two ECDFs, where it lies, and Kuiper's sum of both extremes."""

    distance: float
    location: float
    kuiper: float


def largest_gap(first: np.ndarray, second: np.ndarray) -> LargestGap:
    if not first.size or not second.size:
        return LargestGap(np.nan, np.nan, np.nan)
    first, second = np.sort(first), np.sort(second)
    points = np.concatenate([first, second])
    gaps = np.searchsorted(first, points, "right") / first.size
    gaps -= np.searchsorted(second, points, "right") / second.size
    at = np.argmax(abs(gaps))
    return LargestGap(float(abs(gaps[at])), float(points[at]), float(np.ptp(gaps)))


def group_p_values(first: Measured, second: Measured, pairs: np.ndarray) -> np.ndarray:
    """The p-value for each (owner in `first`, owner in `second`); NaN where one has no values."""
    sides = []
    for side, wanted in zip((first, second), pairs.T, strict=True):
        order = np.lexsort([side.values, side.owner])
        bounds = np.searchsorted(side.owner[order], np.arange(wanted.max(initial=0) + 2))
        sides += [side.values[order], bounds[wanted], bounds[wanted + 1]]
    n, m, gap = _scaled_gaps(*sides).T
    result = np.full(len(pairs), np.nan)
    exact = (n * m > 0) & (n * m <= MAX_EXACT_CELLS)
    # Thousands of short scanpaths share a few hundred different tests.
    keys = np.ravel_multi_index((n[exact], m[exact], gap[exact]), (MAX_EXACT_CELLS + 1,) * 3)
    distinct, inverse = np.unique(keys, return_inverse=True)
    tests = zip(*np.unravel_index(distinct, (MAX_EXACT_CELLS + 1,) * 3), strict=True)
    result[exact] = np.array([_exact_p(*test) for test in tests], float)[inverse]
    large = n * m > MAX_EXACT_CELLS
    result[large] = asymptotic_p(gap[large] / (n * m)[large], n[large], m[large])
    return result


def asymptotic_p(
    distance: np.ndarray | float, n: np.ndarray | int, m: np.ndarray | int
) -> np.ndarray:
    """Kolmogorov's limit with Stephens's correction."""
    root = np.sqrt(n * m / (n + m))
    return special.kolmogorov((root + 0.12 + 0.11 / root) * distance)


@cached_jit()
def _scaled_gaps(
    first: np.ndarray,
    first_starts: np.ndarray,
    first_stops: np.ndarray,
    second: np.ndarray,
    second_starts: np.ndarray,
    second_stops: np.ndarray,
) -> np.ndarray:
    """n, m and the whole number n * m * D for each pair of sorted runs."""
    result = np.zeros((len(first_starts), 3), np.int64)
    for pair in range(len(first_starts)):
        a = first[first_starts[pair] : first_stops[pair]]
        b = second[second_starts[pair] : second_stops[pair]]
        n, m, i, j, gap = len(a), len(b), 0, 0, 0
        while i < n and j < m:
            value = min(a[i], b[j])
            while i < n and a[i] == value:
                i += 1
            while j < m and b[j] == value:
                j += 1
            gap = max(gap, abs(i * m - j * n))
        result[pair, 0], result[pair, 1], result[pair, 2] = n, m, gap
    return result


@cached_jit()
def _exact_p(n: int, m: int, gap: int) -> float:
    """The share of all orders of n and m values whose scaled gap reaches `gap` (Hodges 1958)."""
    reached = np.zeros(m + 1)
    for i in range(n + 1):
        for j in range(m + 1):
            if abs(i * m - j * n) >= gap:
                reached[j] = 1.0
            elif i + j:
                reached[j] = (i * reached[j] + j * reached[j - 1]) / (i + j)
    return reached[m]


def pooled_test(
    first: Measured, first_draws: Draws, second: Measured, second_draws: Draws
) -> tuple[Estimate, float]:
    """D with its interval, and its p-value, for values that cluster by image and by observer.

    D is never further from its true value than the difference of the two ECDFs is from its own.
    So a quantile of how far that difference moves gives an interval that holds at D = 0 too.
    """
    distance = largest_gap(first.values, second.values).distance
    if min(len(np.unique(side.owner)) for side in (first, second)) < MIN_SCANPATHS:
        return Estimate(distance), np.nan
    edges = quantile_edges(np.concatenate([first.values, second.values]), BINS)
    ours, theirs = binned(first, len(first_draws), edges), binned(second, len(second_draws), edges)
    observed = ecdfs(ours.sum(axis=1)) - ecdfs(theirs.sum(axis=1))
    redrawn = ecdfs(first_draws.sums(ours)) - ecdfs(second_draws.sums(theirs))
    errors = abs(redrawn - observed[:, None]).max(axis=0)
    errors = errors[~np.isnan(errors)]
    margin = float(np.quantile(errors, 1 - ALPHA))
    low, high = max(distance - margin, 0.0), min(distance + margin, 1.0)
    units = min(first_draws.units, second_draws.units)
    p_value = float((1 + (errors >= distance).sum()) / (1 + errors.size))
    return Estimate(distance, low, high, abs(redrawn).max(axis=0), units), p_value


def between_halves(side: Measured, person: np.ndarray, rng: np.random.Generator) -> Estimate:
    """The median and central 95% of D between random halves of the scanpaths' `person`."""
    if not person.max() or not side.values.size:
        return Estimate()
    by_person = Measured(side.values, person[side.owner])
    table = binned(by_person, person.max() + 1, quantile_edges(side.values, BINS))
    halves = random_halves(person.max() + 1, REPLICATES, rng)
    return central_range(abs(ecdfs(table @ halves) - ecdfs(table @ (1 - halves))).max(axis=0))


def quantile_edges(values: np.ndarray, bins: int) -> np.ndarray:
    """The upper edges of bins that hold about equally many of the values."""
    ordered = np.sort(values)
    return np.unique(ordered[np.linspace(0, len(ordered) - 1, bins + 1).astype(int)])


def binned(side: Measured, owners: int, edges: np.ndarray) -> sparse.csc_array:
    """(bins, owners): each owner's histogram."""
    cells = (np.searchsorted(edges, side.values), side.owner)
    return sparse.csc_array((np.ones(len(side.values)), cells), (len(edges), owners))


def ecdfs(histograms: np.ndarray) -> np.ndarray:
    """The cumulative shares down each column."""
    totals = np.cumsum(histograms, axis=0)
    return ratio(totals, totals[-1])
