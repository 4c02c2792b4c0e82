"""Memory that moves with the scene."""

import cv2
import numpy as np
from numpy.typing import NDArray

from gazeforage.guidance.grid import Grid
from gazeforage.guidance.memory import Floats

NEGLIGIBLE_CELLS = 0.03


def carry_traces(traces: Floats, came_from: NDArray[np.float32], grid: Grid) -> None:
    """Move (..., rows, pitch) traces in place. What enters the picture is undepleted.

    `came_from` is (height, width, 2): from each place to where it was, in its own pixels.
    """
    size = np.array([grid.columns, grid.rows])
    offsets = cv2.resize(came_from, tuple(size), interpolation=cv2.INTER_AREA)
    offsets *= (size / came_from.shape[1::-1]).astype(np.float32)
    if np.abs(offsets).max() < NEGLIGIBLE_CELLS:
        return
    rows, columns = np.indices((grid.rows, grid.columns), np.float32)
    x, y = columns + offsets[..., 0], rows + offsets[..., 1]
    for trace in traces.reshape(-1, grid.rows, grid.pitch)[..., : grid.columns]:
        trace[:] = cv2.remap(trace, x, y, cv2.INTER_LINEAR)
