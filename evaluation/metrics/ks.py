"""Two-sample Kolmogorov-Smirnov tests: many small ones, and one large one on clustered data."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from gazeforage.code_cache import cached_jit
from gazeforage.evaluation.metrics.measures import Measured, ScanpathArrays

ALPHA = 0.05
MAX_EXACT_CELLS = 250_000
BINS = 1000
MIN_SCANPATHS = 5
_BLOCK = 50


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


def bootstrap_errors(
    sides: tuple[tuple[ScanpathArrays, Measured], tuple[ScanpathArrays, Measured]],
    paired: bool,
    replicates: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """How far the difference of two ECDFs moves, at most, when images and observers are redrawn.

    D is never further from its true value than that difference is from its own, so a quantile of
    these errors gives an interval for D that holds at D = 0 too. `paired` sides share their images.
    """
    if min(len(np.unique(side.owner)) for _, side in sides) < MIN_SCANPATHS:
        return np.empty(0)
    edges = _edges(np.concatenate([side.values for _, side in sides]))
    counts = [_binned(side, len(paths), edges) for paths, side in sides]
    first, second = (_ecdfs(table, np.ones((table.shape[1], 1))) for table in counts)
    errors = []
    for block in _blocks(replicates):
        drawn, curves = None, []
        for (paths, _), table in zip(sides, counts, strict=True):
            if drawn is None or not paired:
                last = max(side.image.max() for side, _ in sides) if paired else paths.image.max()
                drawn = _redraw(last + 1, block, rng)
            people = _redraw(paths.person.max() + 1, block, rng)
            curves.append(_ecdfs(table, drawn[paths.image] * people[paths.person]))
        errors.append(abs(curves[0] - curves[1] - (first - second)).max(axis=0))
    return _defined(errors)


def split_distances(
    paths: ScanpathArrays, side: Measured, splits: int, rng: np.random.Generator
) -> np.ndarray:
    """D between one half of the observers and the other, for random ways to halve them."""
    people = paths.person.max() + 1
    if people < 2 or not side.values.size:
        return np.empty(0)
    table = _binned(side, len(paths), _edges(side.values))
    distances = []
    for block in _blocks(splits):
        halves = rng.permuted(np.tile(np.arange(people)[:, None] % 2, block), axis=0)
        weights = halves.astype(float)[paths.person]
        distances.append(abs(_ecdfs(table, weights) - _ecdfs(table, 1 - weights)).max(axis=0))
    return _defined(distances)


def _blocks(count: int) -> Iterator[int]:
    return (min(_BLOCK, count - done) for done in range(0, count, _BLOCK))


def _edges(values: np.ndarray) -> np.ndarray:
    ordered = np.sort(values)
    return np.unique(ordered[np.linspace(0, len(ordered) - 1, BINS + 1).astype(int)])


def _binned(side: Measured, scanpaths: int, edges: np.ndarray) -> sparse.csc_array:
    cells = (np.searchsorted(edges, side.values), side.owner)
    return sparse.csc_array((np.ones(len(side.values)), cells), (len(edges), scanpaths))


def _ecdfs(table: sparse.csc_array, weights: np.ndarray) -> np.ndarray:
    totals = np.cumsum(table @ weights, axis=0)
    return totals / np.where(totals[-1] > 0, totals[-1], np.nan)


def _redraw(count: int, block: int, rng: np.random.Generator) -> np.ndarray:
    """How often each of `count` units is drawn with replacement, in `block` columns."""
    draws = rng.integers(count, size=(count, block)) * block + np.arange(block)
    return np.bincount(draws.ravel(), minlength=count * block).reshape(count, block).astype(float)


def _defined(parts: list[np.ndarray]) -> np.ndarray:
    values = np.concatenate(parts)
    return values[~np.isnan(values)]
