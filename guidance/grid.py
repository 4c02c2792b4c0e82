"""The cells on which the walk's density is defined."""

import math
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

CELL_DEG = 0.35
MAX_CELLS = 30_000
MAX_SIDE_CELLS = 400
LANES = 16


@dataclass(frozen=True)
class Grid:
    """Cells that tile an image exactly. They are `CELL_DEG` wide, or more in very wide scenes."""

    width: int
    height: int
    columns: int
    rows: int
    cell_deg: float

    @classmethod
    def over(cls, width: int, height: int, ppd: float) -> "Grid":
        across, down = width / ppd / CELL_DEG, height / ppd / CELL_DEG
        coarser = max(1, math.sqrt(across * down / MAX_CELLS), max(across, down) / MAX_SIDE_CELLS)
        columns, rows = (max(1, round(side / coarser)) for side in (across, down))
        return cls(width, height, columns, rows, CELL_DEG * coarser)

    @property
    def pitch(self) -> int:
        """The stored length of a row: whole vector registers."""
        return -(-self.columns // LANES) * LANES

    @property
    def cell_px(self) -> NDArray[np.float64]:
        return np.array([self.width / self.columns, self.height / self.rows])

    def layers(self, *count: int) -> NDArray[np.float32]:
        """Zeros of shape (*count, rows, pitch), with each row on a cache line of its own."""
        size = math.prod(count) * self.rows * self.pitch
        spare = np.zeros(size + LANES, np.float32)
        start = -spare.ctypes.data // spare.itemsize % LANES
        return spare[start : start + size].reshape(*count, self.rows, self.pitch)

    def to_cells(self, pixels: ArrayLike) -> NDArray[np.float64]:
        """(x, y) in pixels to (x, y) in cells. Points off the image go to its nearest edge."""
        return self.inside(np.asarray(pixels, float) / self.cell_px)

    def inside(self, cells: ArrayLike) -> NDArray[np.float64]:
        """(x, y) in cells, with points off the grid moved to its nearest edge."""
        return np.minimum(np.maximum(cells, 0.0), (self.columns - 1e-6, self.rows - 1e-6))

    def to_pixels(self, cells: ArrayLike) -> NDArray[np.float64]:
        """Rounded down to a thousandth of a pixel: short in a table, and never off the image."""
        return np.floor(np.asarray(cells) * self.cell_px * 1000) / 1000

    def resample(self, values: NDArray[np.floating]) -> NDArray[np.float32]:
        """A map of the whole image, at any resolution, as (rows, columns)."""
        values = values.astype(np.float32, copy=False)
        # Averaging areas is slow, and needed only where interpolation would skip values.
        if max(values.shape[0] / self.rows, values.shape[1] / self.columns) > 1.5:
            no_larger = (min(values.shape[1], self.columns), min(values.shape[0], self.rows))
            values = cv2.resize(values, no_larger, interpolation=cv2.INTER_AREA)
        return cv2.resize(values, (self.columns, self.rows))

    def spread_over_pixels(
        self, mass: NDArray[np.floating], log: bool = False
    ) -> NDArray[np.float64]:
        """Share each cell's probability among the pixels by the area that they have in common."""
        (down, rows), (across, columns) = (
            _overlap(self.height, self.rows),
            _overlap(self.width, self.columns),
        )
        distinct = down @ mass @ across.T
        with np.errstate(divide="ignore"):
            distinct = np.log(distinct) if log else distinct
        return distinct.repeat(columns, axis=1).repeat(rows, axis=0)


@lru_cache(maxsize=4)
def _overlap(pixels: int, cells: int) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """The share of each cell in each run of pixels that have the same, and the runs' lengths."""
    covered = np.clip(np.arange(pixels + 1)[:, None] * cells - np.arange(cells) * pixels, 0, pixels)
    shares = np.diff(covered, axis=0)
    starts = np.flatnonzero(np.append(True, np.diff(shares, axis=0).any(axis=1)))
    return shares[starts] / pixels, np.diff(starts, append=pixels)
