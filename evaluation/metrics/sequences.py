"""Compiled ways to align two scanpaths, each an array with rows of x, y and duration in ms."""

import math

import numpy as np

from gazeforage.code_cache import cached_jit

MAX_SYMBOLS = 5000


@cached_jit()
def grid_cells(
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
def align_cells(a: np.ndarray, b: np.ndarray, threshold: float, gap: float) -> float:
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
def edit_distance(a: np.ndarray, b: np.ndarray) -> float:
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
def distances_between(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    result = np.empty((len(a), len(b)))
    for i in range(len(a)):
        for j in range(len(b)):
            result[i, j] = math.sqrt((a[i, 0] - b[j, 0]) ** 2 + (a[i, 1] - b[j, 1]) ** 2)
    return result


@cached_jit()
def warping_costs(costs: np.ndarray) -> np.ndarray:
    """The cheapest way to each cell by steps right, down or both, behind a border of infinity."""
    n, m = costs.shape
    total = np.full((n + 1, m + 1), np.inf)
    total[0, 0] = 0.0
    for i in range(n):
        for j in range(m):
            total[i + 1, j + 1] = costs[i, j] + min(total[i, j], total[i, j + 1], total[i + 1, j])
    return total


@cached_jit()
def warping_distance(distances: np.ndarray) -> float:
    return warping_costs(distances)[-1, -1] if distances.size else np.nan


@cached_jit()
def embedding_similarity(distances: np.ndarray, scale: float) -> float:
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
def common_subsequence(a: np.ndarray, b: np.ndarray) -> float:
    """The longest run of labels that both hold in the same order, as a share of the longer."""
    if len(a) == 0 or len(b) == 0:
        return np.nan
    best = np.zeros(len(b) + 1)
    for i in range(len(a)):
        diagonal = 0.0
        for j in range(len(b)):
            matched = diagonal + (a[i] == b[j])
            diagonal, best[j + 1] = best[j + 1], max(matched, best[j], best[j + 1])
    return best[-1] / max(len(a), len(b))
