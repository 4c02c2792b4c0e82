"""Proto-objects: the hills of a map, each with an ellipse and a value."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazeforage.guidance.compiled import compiled
from gazeforage.guidance.grid import Grid

MAX_OBJECTS = 24
LOWEST_SHARE_OF_PEAK = 0.2


class ProtoObject(NamedTuple):
    """An ellipse in pixels; `value` is the region's share of the whole map."""

    label: int
    x: float
    y: float
    semi_major: float
    semi_minor: float
    angle_deg: float  # of the major axis, from +x towards +y
    value: float


@compiled
def label_hills(height: NDArray[np.float32]) -> NDArray[np.float32]:
    """Number the hills from 1, by falling mass; 0 is the ground between them.

    A cell belongs to the peak that steepest ascent reaches, if it is above the map's mean and
    not far below that peak. Unlike a threshold, this parts two faces that touch.
    """
    rows, columns = height.shape
    flat = height.reshape(-1)
    ground = 0.0
    for cell in range(len(flat)):
        ground += flat[cell] * 1.001 / len(flat)
    uphill = np.empty(len(flat), np.int64)
    for y in range(rows):
        for x in range(columns):
            best = y * columns + x
            if flat[best] > ground:
                for v in range(max(y - 1, 0), min(y + 2, rows)):
                    for u in range(max(x - 1, 0), min(x + 2, columns)):
                        # Ties go to the later cell, so that a plateau is one hill.
                        if height[v, u] >= flat[best] and (
                            height[v, u] > flat[best] or v * columns + u > best
                        ):
                            best = v * columns + u
            uphill[y * columns + x] = best
    mass = np.zeros(len(flat))
    for cell in range(len(flat)):
        while uphill[uphill[cell]] != uphill[cell]:
            uphill[cell] = uphill[uphill[cell]]
        if flat[cell] > max(ground, LOWEST_SHARE_OF_PEAK * flat[uphill[cell]]):
            mass[uphill[cell]] += flat[cell]
    rank = np.zeros(len(flat), np.float32)
    for label in range(1, MAX_OBJECTS + 1):
        peak = 0
        for cell in range(len(flat)):
            if mass[cell] > mass[peak]:
                peak = cell
        if mass[peak] > 0:
            rank[peak], mass[peak] = label, 0
    labels = np.zeros(len(flat), np.float32)
    for cell in range(len(flat)):
        if flat[cell] > max(ground, LOWEST_SHARE_OF_PEAK * flat[uphill[cell]]):
            labels[cell] = rank[uphill[cell]]
    return labels.reshape(rows, columns)


def describe_objects(
    labels: NDArray[np.float32], height: NDArray[np.float32], grid: Grid
) -> list[ProtoObject]:
    """The ellipse with each region's second moments."""
    rows, columns = np.nonzero(labels)
    owner = labels[rows, columns].astype(int) - 1
    x, y = ((np.column_stack([columns, rows]) + 0.5) * grid.cell_px).T
    area = np.bincount(owner)
    mean_x, mean_y = (np.bincount(owner, v) / area for v in (x, y))
    x, y = x - mean_x[owner], y - mean_y[owner]
    xx, yy, xy = (np.bincount(owner, v) / area for v in (x * x, y * y, x * y))
    xx, yy = xx + grid.cell_px[0] ** 2 / 12, yy + grid.cell_px[1] ** 2 / 12
    middle, gap = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
    fields = (
        mean_x,
        mean_y,
        2 * np.sqrt(middle + gap),
        2 * np.sqrt(middle - gap),
        np.degrees(np.arctan2(2 * xy, xx - yy) / 2),
        np.bincount(owner, height[rows, columns]) / height.sum(),
    )
    return [ProtoObject(i, *row) for i, row in enumerate(np.column_stack(fields).tolist(), 1)]
