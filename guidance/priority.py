"""Maps that multiply the walk's density, and whose zeros forbid however thin they are."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from gazeforage.guidance.grid import Grid

Weights = NDArray[np.float32]
Doubles = NDArray[np.float64]
_EDGE = 1e-9  # a point on a pixel's edge belongs to the pixel after it


@dataclass(frozen=True)
class Priority:
    """The `weights` of cells whose edges are fractions of the maps' width and height; x may wrap.

    `masks` are the allowed pixels of each map that has zeros. Points are (x, y) in cells.
    """

    weights: Weights
    x_edges: Doubles
    y_edges: Doubles
    masks: tuple[NDArray[np.bool_], ...] = ()

    @classmethod
    def even(cls, grid: Grid) -> "Priority":
        """Every cell alike, for maps that cover the grid."""
        x_edges, y_edges = (np.linspace(0, 1, count + 1) for count in (grid.columns, grid.rows))
        return cls(np.ones((grid.rows, grid.columns), np.float32), x_edges, y_edges)

    def times(self, values: Weights) -> "Priority":
        """Each cell weighed by a map's mean there."""
        allowed = values > 0
        means = np.maximum(self._means(values), 1e-12)  # differences of sums lose tiny values
        if allowed.all():
            return replace(self, weights=self.weights * means.astype(np.float32))
        means[self._means(allowed.view(np.uint8)) == 0] = 0
        weights = self.weights * means.astype(np.float32)
        return replace(self, weights=weights, masks=(*self.masks, allowed))

    def within(self, mask: Weights) -> "Priority":
        """Only the cells that lie wholly where the mask is true."""
        return replace(self, weights=self.weights * (self._means((mask > 0).view(np.uint8)) == 1))

    def allows_cells(self, points: Doubles) -> NDArray[np.bool_]:
        """Which of (n, 2) points on the grid lie in a cell that has any weight."""
        column, row = points.astype(int).T
        return self.weights[row, column] > 0

    def allows(self, points: Doubles) -> NDArray[np.bool_]:
        """Which of (n, 2) points on the grid lie on no zero."""
        allowed = self.allows_cells(points)
        for mask in self.masks:
            allowed &= self._at(mask, points)
        return allowed

    def off_zeros(self, point: Doubles) -> Doubles:
        """For a point on a zero, one drawn evenly from the allowed part of its cell."""
        cuts = [self._cuts(int(point[axis]), axis) for axis in (0, 1)]
        corners, sides = (
            np.stack(np.meshgrid(*axes), -1).reshape(-1, 2)
            for axes in ([cut[:-1] for cut in cuts], [np.diff(cut) for cut in cuts])
        )
        areas = sides.prod(axis=1)
        for mask in self.masks:  # where two maps leave nothing, the earlier one counts
            if (left := areas * self._at(mask, corners + sides / 2)).any():
                areas = left
        rng = np.random.default_rng(np.ascontiguousarray(point).view(np.uint64))
        part = rng.choice(len(areas), p=areas / areas.sum())
        return corners[part] + sides[part] * rng.uniform(0.02, 0.98, 2)

    def _means(self, plane: np.ndarray) -> Doubles:
        """The mean of the pixels that each cell touches."""
        x_edges = self.x_edges
        if x_edges[0] < 0 or x_edges[-1] > 1:
            plane, x_edges = np.hstack([plane, plane]), (x_edges - np.floor(x_edges[0])) / 2
        (top, bottom), (left, right) = map(_touched, (self.y_edges, x_edges), plane.shape)
        sums = cv2.integral(plane)
        strips = sums[bottom] - sums[top]
        return (strips[:, right] - strips[:, left]) / np.outer(bottom - top, right - left)

    def _to_pixels(self, cells: Doubles, mask: np.ndarray, axis: int) -> Doubles:
        edges = (self.x_edges, self.y_edges)[axis]
        return np.interp(cells, np.arange(len(edges)), edges) * mask.shape[1 - axis]

    def _at(self, mask: NDArray[np.bool_], points: Doubles) -> NDArray[np.bool_]:
        x, y = (
            np.floor(self._to_pixels(points[:, a], mask, a) + _EDGE).astype(int) for a in (0, 1)
        )
        return mask[y.clip(0, len(mask) - 1), x % mask.shape[1]]

    def _cuts(self, cell: int, axis: int) -> Doubles:
        """The edges of a cell along an axis, and those of the masks' pixels between them."""
        cuts = [ends := np.array([cell, cell + 1.0])]
        for mask in self.masks:
            first, last = self._to_pixels(ends, mask, axis)
            inner = np.arange(np.floor(first + _EDGE) + 1, last - _EDGE)
            cuts.append(cell + (inner - first) / (last - first))
        return np.unique(np.concatenate(cuts))


def _touched(edges: Doubles, size: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    first = np.floor(edges[:-1] * size + _EDGE).astype(int).clip(0, size - 1)
    return first, np.ceil(edges[1:] * size - _EDGE).astype(int).clip(first + 1, size)


def kept_off_zeros(points: Doubles, priority: Priority | None, grid: Grid) -> Doubles:
    """(n, 2) landing points in pixels, with those that lie on a zero moved within their cell."""
    if priority is None or not priority.masks:
        return points
    cells, points = grid.to_cells(points), points.copy()
    for stray in np.flatnonzero(~priority.allows(cells)):
        points[stray] = grid.to_pixels(priority.off_zeros(cells[stray]))
    return points


def log_density_off_zeros(chances: Doubles, priority: Priority | None, grid: Grid) -> Doubles:
    """Each cell's probability shared among its pixels, as `kept_off_zeros` shares its landings."""
    if priority is None or not priority.masks:
        return grid.spread_over_pixels(chances, log=True)
    allowed = np.ones((grid.height, grid.width))
    for mask in priority.masks:
        allowed *= cv2.resize(mask.astype(float), allowed.shape[::-1], interpolation=cv2.INTER_AREA)
    shares = cv2.resize(allowed, (grid.columns, grid.rows), interpolation=cv2.INTER_AREA)
    density = grid.spread_over_pixels(chances / np.maximum(shares, 1e-6)) * allowed
    with np.errstate(divide="ignore"):
        return np.log(density / density.sum())
