"""Memory that moves with the scene."""

from typing import NamedTuple

import cv2
import numpy as np

from gazeforage.guidance.grid import Grid
from gazeforage.guidance.memory import Floats

NEGLIGIBLE_CELLS = 0.03


class TraceDrift(NamedTuple):
    """For each cell, the column and the row at which its content was before."""

    columns: Floats
    rows: Floats

    def moved(self, trace: Floats) -> Floats:
        return cv2.remap(trace, self.columns, self.rows, cv2.INTER_LINEAR)


def trace_drift(came_from: Floats, grid: Grid) -> TraceDrift | None:
    """None if the picture has hardly moved.

    `came_from` is (height, width, 2): from each place to where it was, in its own pixels.
    """
    size = np.array([grid.columns, grid.rows])
    offsets = cv2.resize(came_from, tuple(size), interpolation=cv2.INTER_AREA)
    offsets *= (size / came_from.shape[1::-1]).astype(np.float32)
    if np.abs(offsets).max() < NEGLIGIBLE_CELLS:
        return None
    rows, columns = np.indices((grid.rows, grid.columns), np.float32)
    return TraceDrift(columns + offsets[..., 0], rows + offsets[..., 1])
