"""The places that people fixate on an image, found by mean shift for the sequence score."""

import numpy as np

from gazeforage.code_cache import cached_jit

BANDWIDTH_FACTORS = (0.2, 0.5, 0.8, 1.0, 1.2, 1.5, 1.8)
NEIGHBOUR_SHARE = 0.3
MOST_POINTS = 400


def cluster_centres(points: np.ndarray, joined: np.ndarray) -> np.ndarray:
    """The clustering in which most saccades change cluster, for the fewest clusters.

    `joined` says which of the (n, 2) `points` a saccade leads to from the one before.
    """
    some = np.ascontiguousarray(points[:: -(-len(points) // MOST_POINTS)])
    neighbour = max(int(len(some) * NEIGHBOUR_SHARE), 1) - 1
    reach = np.sqrt(np.partition(_squared_distances(some, some), neighbour)[:, neighbour]).mean()

    def interaction_rate(centres: np.ndarray) -> float:
        labels = nearest_centre(points, centres)
        between = (labels != np.roll(labels, 1))[joined]
        return (2 * between.sum() - len(between)) / len(centres)

    reach = max(reach, 1e-6)  # where most points coincide
    return max((mean_shift(some, reach * f) for f in BANDWIDTH_FACTORS), key=interaction_rate)


def nearest_centre(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return _squared_distances(points, centres).argmin(axis=1)


def mean_shift(points: np.ndarray, bandwidth: float) -> np.ndarray:
    """The centres that scikit-learn's `MeanShift` finds, which takes a thousand times longer."""
    modes = _modes(points, bandwidth)
    modes = modes[np.lexsort(modes.T[[1, 0, 2]])[::-1], :2]
    return modes[_apart(modes, bandwidth)]


def _squared_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (a[:, :1] - b[:, 0]) ** 2 + (a[:, 1:2] - b[:, 1]) ** 2


@cached_jit(fastmath=True)
def _modes(points: np.ndarray, bandwidth: float) -> np.ndarray:
    """Where each point's climb ends, and how many points lie within `bandwidth` of that."""
    xs, ys, modes = points[:, 0].copy(), points[:, 1].copy(), np.empty((len(points), 3))
    for seed in range(len(points)):
        x, y = xs[seed], ys[seed]
        for _ in range(300):
            across = down = count = 0.0
            for i in range(len(xs)):
                inside = 1.0 if (xs[i] - x) ** 2 + (ys[i] - y) ** 2 <= bandwidth**2 else 0.0
                across, down, count = across + inside * xs[i], down + inside * ys[i], count + inside
            moved = (across / count - x) ** 2 + (down / count - y) ** 2
            x, y = across / count, down / count
            if moved <= (1e-3 * bandwidth) ** 2:
                break
        modes[seed, 0], modes[seed, 1], modes[seed, 2] = x, y, count
    return modes


@cached_jit()
def _apart(modes: np.ndarray, bandwidth: float) -> np.ndarray:
    """Which modes have no earlier one, that is kept, within `bandwidth`."""
    kept = np.ones(len(modes), np.bool_)
    for i in range(len(modes)):
        for j in range(i + 1, len(modes) if kept[i] else 0):
            if (modes[i, 0] - modes[j, 0]) ** 2 + (modes[i, 1] - modes[j, 1]) ** 2 <= bandwidth**2:
                kept[j] = False
    return kept
