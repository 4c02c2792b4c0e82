"""How far points are from boxes."""

import math

import numpy as np

from gazeforage.code_cache import cached_jit


def distances_to_boxes(points: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """From each point (n, 2) to each convex box (m, 4, 2), as (n, m); 0 inside."""
    return _distances(np.array(points, float, order="C"), np.array(corners, float, order="C"))


@cached_jit()
def _distances(points: np.ndarray, corners: np.ndarray) -> np.ndarray:
    distances = np.empty((len(points), len(corners)))
    for i, j in np.ndindex(distances.shape):
        nearest, sides = math.inf, 0
        for k in range(4):
            x, y = points[i, 0] - corners[j, k, 0], points[i, 1] - corners[j, k, 1]
            dx = corners[j, k - 1, 0] - corners[j, k, 0]
            dy = corners[j, k - 1, 1] - corners[j, k, 1]
            along = min(max((x * dx + y * dy) / max(dx * dx + dy * dy, 1e-9), 0), 1)
            nearest = min(nearest, math.hypot(x - along * dx, y - along * dy))
            sides += (dx * y > dy * x) - (dx * y < dy * x)
        distances[i, j] = 0 if abs(sides) == 4 else nearest
    return distances
