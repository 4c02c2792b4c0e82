"""A user's priorities and masks, as weights of the walk's cells."""

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

MAX_MAP_PIXELS = 8192 * 4096
Weights = NDArray[np.float32]


def checked_map(name: str, values: ArrayLike) -> Weights:
    """A copy of a 2-D map that is finite and not negative, with a greatest value of 1 or 0."""
    array = np.asarray(values)
    if array.ndim != 2 or not 0 < array.size <= MAX_MAP_PIXELS or array.dtype.kind not in "biuf":
        raise ValueError(
            f"{name} must be a 2-D array of numbers, [y, x], of up to 8192x4096; got {array.shape}"
        )
    if not 0 <= array.min() <= (top := float(array.max())) < np.inf:
        raise ValueError(f"{name} must be finite and not negative; take exp() of a log density")
    return np.divide(array, top or 1, out=np.empty(array.shape, np.float32), casting="unsafe")


def cell_weights(
    values: Weights, x_edges: NDArray[np.float64], y_edges: NDArray[np.float64], strict: bool
) -> Weights:
    """The map's mean in cells whose edges are fractions of its width and height; x may wrap.

    A cell that touches a zero weighs nothing. If that leaves no cell and not `strict`, it does.
    """
    if x_edges[0] < 0 or x_edges[-1] > 1:
        values, x_edges = np.hstack([values, values]), (x_edges - np.floor(x_edges[0])) / 2
    spans = []
    for edges, size in ((y_edges, values.shape[0]), (x_edges, values.shape[1])):
        first = np.floor(edges[:-1] * size + 1e-9).astype(int).clip(0, size - 1)
        spans.append((first, np.ceil(edges[1:] * size - 1e-9).astype(int).clip(first + 1, size)))
    (top, bottom), (left, right) = spans

    def totals(plane: np.ndarray) -> np.ndarray:
        sums = cv2.integral(plane)
        strips = sums[bottom] - sums[top]
        return strips[:, right] - strips[:, left]

    area, allowed = np.outer(bottom - top, right - left), totals((values > 0).view(np.uint8))
    whole = allowed == area
    means = np.maximum(totals(values) / area, 1e-12)  # differences of sums lose tiny values
    return (means * (whole if strict or whole.any() else allowed > 0)).astype(np.float32)


def standing_weights(
    priority: Weights | None,
    reachable: Weights | None,
    x_edges: NDArray[np.float64],
    y_edges: NDArray[np.float64],
    base: Weights,
) -> Weights:
    """`base` times the priority, where the mask allows."""
    weights = base
    if reachable is not None:
        weights = weights * (cell_weights(reachable, x_edges, y_edges, strict=True) > 0)
    if priority is not None:
        weights = weights * cell_weights(priority, x_edges, y_edges, strict=False)
    if not weights.any():
        raise ValueError(
            "the limits, the mask of what can be reached and the priority together leave nowhere "
            "to look; allow a region of at least a few degrees"
        )
    return weights / weights.max()
