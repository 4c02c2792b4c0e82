"""How alike two scanpaths are.

A scanpath is an `(n, 2)` array of x and y, or `(n, 3)` with durations in ms. `size` is the
image's (width, height) in the same unit as x and y. A score that a pair does not define is NaN.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gazeforage.code_cache import cached_jit
from gazeforage.evaluation.metrics.measures import ScanpathArrays

MAX_SYMBOLS = 5000
SCANMATCH_BINS, SCANMATCH_THRESHOLD, SCANMATCH_BIN_MS = (16, 12), 3.5, 50.0
STRING_EDIT_BINS = (5, 5)


class MultiMatch(NamedTuple):
    vector: float
    direction: float
    length: float
    position: float
    duration: float


SCORES = (
    "scanmatch",
    "scanmatch_duration",
    *(f"multimatch_{name}" for name in MultiMatch._fields),
    "string_edit",
    "dtw_deg",
    "time_delay_embedding",
)


def scanmatch(
    first: ArrayLike,
    second: ArrayLike,
    size: tuple[float, float],
    bins: tuple[int, int] = SCANMATCH_BINS,
    threshold: float = SCANMATCH_THRESHOLD,
    gap: float = 0.0,
    bin_ms: float = 0.0,
) -> float:
    """Cristino et al. 2010; 1 for equal paths. With `bin_ms`, long fixations repeat."""
    if not threshold > 0:
        raise ValueError(f"threshold must be positive, not {threshold}")
    a, b = (_cells(_path(p), *_size(size), *bins, float(bin_ms)) for p in (first, second))
    return _align(a, b, float(threshold), float(gap))


def multimatch(first: ArrayLike, second: ArrayLike, size: tuple[float, float]) -> MultiMatch:
    """Jarodzka et al. 2010, without simplification; each path needs three fixations."""
    a, b = (_saccades(p, np.ones(len(p), np.bool_)) for p in map(_path, (first, second)))
    return MultiMatch(*_multimatch(a, b, math.hypot(*_size(size))).tolist())


def string_edit(
    first: ArrayLike,
    second: ArrayLike,
    size: tuple[float, float],
    bins: tuple[int, int] = STRING_EDIT_BINS,
) -> float:
    """Levenshtein's distance between the sequences of grid cells."""
    return _edits(*(_cells(_path(p), *_size(size), *bins, 0.0) for p in (first, second)))


def dtw(first: ArrayLike, second: ArrayLike) -> float:
    """The least sum of distances between matched fixations, by dynamic time warping."""
    return _dtw(_distances(_path(first), _path(second)))


def time_delay_embedding(model: ArrayLike, human: ArrayLike, size: tuple[float, float]) -> float:
    """Scaled time-delay embedding (Wang et al. 2011, Zanca et al. 2018); 1 for equal paths."""
    return _embedding(_distances(_path(model), _path(human)), max(_size(size)))


def score_pairs(
    first: ScanpathArrays,
    second: ScanpathArrays,
    pairs: np.ndarray,
    sizes: np.ndarray,
    longest: int,
) -> np.ndarray:
    """The `SCORES` of many pairs, on their first `longest` fixations. `sizes` is by pair."""
    arrays = [
        array
        for paths, chosen in zip((first, second), pairs.T, strict=True)
        for array in (
            np.c_[paths.points_deg, paths.duration_ms].copy(),
            paths.joined.copy(),
            paths.starts[chosen],
            np.minimum(paths.starts[chosen + 1], paths.starts[chosen] + longest),
        )
    ]
    return _score_pairs(*arrays, np.ascontiguousarray(sizes))


def _path(path: ArrayLike) -> np.ndarray:
    rows = np.array(path, float, order="C")
    if not rows.size:
        return np.empty((0, 3))
    if rows.ndim != 2 or rows.shape[1] not in (2, 3) or not np.isfinite(rows[:, :2]).all():
        raise ValueError(f"a scanpath is a finite (n, 2) or (n, 3) array; got shape {rows.shape}")
    if len(rows) > MAX_SYMBOLS:
        raise ValueError(f"a scanpath of {len(rows)} fixations is past the limit of {MAX_SYMBOLS}")
    return rows if rows.shape[1] == 3 else np.column_stack([rows, np.full(len(rows), np.nan)])


def _size(size: tuple[float, float]) -> tuple[float, float]:
    if len(size) != 2 or not (size[0] > 0 and size[1] > 0):
        raise ValueError(f"size must be a positive (width, height), not {size}")
    return float(size[0]), float(size[1])


@cached_jit()
def _score_pairs(
    first: np.ndarray,
    first_joined: np.ndarray,
    first_starts: np.ndarray,
    first_stops: np.ndarray,
    second: np.ndarray,
    second_joined: np.ndarray,
    second_starts: np.ndarray,
    second_stops: np.ndarray,
    sizes: np.ndarray,
) -> np.ndarray:
    scores = np.full((len(sizes), 10), np.nan)
    for k in range(len(sizes)):
        a_rows, b_rows = (
            slice(first_starts[k], first_stops[k]),
            slice(second_starts[k], second_stops[k]),
        )
        a, b, width, height = first[a_rows], second[b_rows], sizes[k, 0], sizes[k, 1]
        distances = _distances(a, b)
        scores[k, 8] = _dtw(distances)
        if not width > 0:
            continue
        for column, bin_ms in enumerate((0.0, SCANMATCH_BIN_MS)):
            a_cells = _cells(a, width, height, SCANMATCH_BINS[0], SCANMATCH_BINS[1], bin_ms)
            b_cells = _cells(b, width, height, SCANMATCH_BINS[0], SCANMATCH_BINS[1], bin_ms)
            scores[k, column] = _align(a_cells, b_cells, SCANMATCH_THRESHOLD, 0.0)
        a_saccades = _saccades(a, first_joined[a_rows])
        b_saccades = _saccades(b, second_joined[b_rows])
        for part, score in enumerate(
            _multimatch(a_saccades, b_saccades, math.hypot(width, height))
        ):
            scores[k, 2 + part] = score
        scores[k, 7] = _edits(
            _cells(a, width, height, STRING_EDIT_BINS[0], STRING_EDIT_BINS[1], 0.0),
            _cells(b, width, height, STRING_EDIT_BINS[0], STRING_EDIT_BINS[1], 0.0),
        )
        scores[k, 9] = _embedding(distances, max(width, height))
    return scores


@cached_jit()
def _cells(
    path: np.ndarray, width: float, height: float, columns: int, rows: int, bin_ms: float
) -> np.ndarray:
    """The column, row and number of repeats of each fixation; none if durations are lacking."""
    cells = np.empty((len(path), 3))
    total = 0.0
    for i in range(len(path)):
        # The nudge keeps a point on a cell's edge in the same cell in pixels and in degrees.
        cells[i, 0] = min(max(np.floor(path[i, 0] / width * columns + 1e-9), 0), columns - 1)
        cells[i, 1] = min(max(np.floor(path[i, 1] / height * rows + 1e-9), 0), rows - 1)
        cells[i, 2] = np.rint(abs(path[i, 2]) / bin_ms) if bin_ms > 0 else 1.0
        total += cells[i, 2]
    return cells[: len(path) if total <= MAX_SYMBOLS else 0]


@cached_jit()
def _align(a: np.ndarray, b: np.ndarray, threshold: float, gap: float) -> float:
    """Needleman-Wunsch, where two cells score `threshold` less the distance between them."""
    n, m = int(a[:, 2].sum()), int(b[:, 2].sum())
    if n == 0 or m == 0:
        return np.nan
    best, gains = np.empty(m + 1), np.empty(m)
    for j in range(m + 1):
        best[j] = gap * j
    for i in range(len(a)):
        filled = 0
        for j in range(len(b)):
            gain = threshold - math.sqrt((a[i, 0] - b[j, 0]) ** 2 + (a[i, 1] - b[j, 1]) ** 2)
            for _ in range(int(b[j, 2])):
                gains[filled] = gain
                filled += 1
        for _ in range(int(a[i, 2])):
            diagonal, left = best[0], best[0] + gap
            best[0] = left
            for j in range(m):
                left = max(max(diagonal + gains[j], best[j + 1] + gap), left + gap)
                diagonal, best[j + 1] = best[j + 1], left
    return best[m] / (threshold * max(n, m))


@cached_jit()
def _edits(a: np.ndarray, b: np.ndarray) -> float:
    if len(a) == 0 or len(b) == 0:
        return np.nan
    cost = np.arange(len(b) + 1)
    for i in range(len(a)):
        diagonal, cost[0] = cost[0], i + 1
        for j in range(len(b)):
            swap = diagonal + (a[i, 0] != b[j, 0] or a[i, 1] != b[j, 1])
            diagonal, cost[j + 1] = cost[j + 1], min(swap, cost[j] + 1, cost[j + 1] + 1)
    return float(cost[-1])


@cached_jit()
def _distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    result = np.empty((len(a), len(b)))
    for i in range(len(a)):
        for j in range(len(b)):
            result[i, j] = math.sqrt((a[i, 0] - b[j, 0]) ** 2 + (a[i, 1] - b[j, 1]) ** 2)
    return result


@cached_jit()
def _warp(costs: np.ndarray) -> np.ndarray:
    """The cheapest way to each cell by steps right, down or both, behind a border of infinity."""
    n, m = costs.shape
    total = np.full((n + 1, m + 1), np.inf)
    total[0, 0] = 0.0
    for i in range(n):
        for j in range(m):
            total[i + 1, j + 1] = costs[i, j] + min(total[i, j], total[i, j + 1], total[i + 1, j])
    return total


@cached_jit()
def _dtw(distances: np.ndarray) -> float:
    return _warp(distances)[-1, -1] if distances.size else np.nan


@cached_jit()
def _embedding(distances: np.ndarray, scale: float) -> float:
    """The mean over k of exp(-d), where d is the mean distance of the model's runs of k
    fixations from their nearest human run."""
    n, m = distances.shape
    sums = np.zeros((n, m))
    total = 0.0
    for k in range(min(n, m)):
        nearest_sum = 0.0
        for i in range(n - k):
            nearest = np.inf
            for j in range(m - k):
                sums[i, j] += distances[i + k, j + k]
                nearest = min(nearest, sums[i, j])
            nearest_sum += nearest
        total += math.exp(-nearest_sum / ((n - k) * (k + 1) * scale))
    return total / min(n, m) if distances.size else np.nan


@cached_jit()
def _saccades(path: np.ndarray, joined: np.ndarray) -> np.ndarray:
    """Rows of dx, dy, and the x, y and duration of the fixation that the saccade leaves."""
    result = np.empty((len(path), 5))
    count = 0
    for i in range(1, len(path)):
        if joined[i]:
            for axis in range(2):
                result[count, axis] = path[i, axis] - path[i - 1, axis]
            for column in range(3):
                result[count, 2 + column] = path[i - 1, column]
            count += 1
    return result[:count]


@cached_jit()
def _multimatch(a: np.ndarray, b: np.ndarray, diagonal: float) -> np.ndarray:
    scores = np.full(5, np.nan)
    if len(a) < 2 or len(b) < 2:
        return scores
    costs = _distances(a, b)
    total = _warp(costs)
    differences = np.empty((5, len(a) + len(b)))
    i, j, steps = len(a) - 1, len(b) - 1, 0
    while i >= 0:
        u, v = a[i], b[j]
        angle = abs(math.atan2(u[1], u[0]) - math.atan2(v[1], v[0]))
        longer = max(u[4], v[4])
        differences[0, steps] = costs[i, j] / (2 * diagonal)
        differences[1, steps] = min(angle, 2 * math.pi - angle) / math.pi
        differences[2, steps] = abs(math.hypot(u[0], u[1]) - math.hypot(v[0], v[1])) / diagonal
        differences[3, steps] = math.hypot(u[2] - v[2], u[3] - v[3]) / diagonal
        differences[4, steps] = abs(u[4] - v[4]) / longer if longer > 0 else np.nan
        steps += 1
        both, up, left = total[i, j], total[i, j + 1], total[i + 1, j]
        i, j = i - (min(both, up) <= left), j - (both <= up or left < up)
    for part in range(5):
        scores[part] = 1 - _median(differences[part, :steps])
    return scores


@cached_jit()
def _median(values: np.ndarray) -> float:
    """Sorts in place by insertion: quick for a few values, and far quicker to compile."""
    for i in range(len(values)):
        value, j = values[i], i
        if math.isnan(value):
            return np.nan
        while j and values[j - 1] > value:
            values[j] = values[j - 1]
            j -= 1
        values[j] = value
    return (values[(len(values) - 1) // 2] + values[len(values) // 2]) / 2
