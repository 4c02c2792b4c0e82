"""What a search gives: its looks, and the boxes that they confirmed."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from gazeforage.perception.targets.target import Pixels

CROP_MARGIN = 0.15
FINDING_COLUMNS = (
    *(f"{axis}{corner}" for corner in "1234" for axis in "xy"),
    *("score", "fixation", "fixation_x", "fixation_y"),
)
LOOK_COLUMNS = ("fixation", "x", "y", "action", "left", "top", "right", "bottom", "pixels", "ms")


@dataclass(frozen=True)
class Look:
    """A fixation, from 1 on, and the `window` that it examined: left, top, right, bottom.

    `pixels` (given to the check) and `seconds` (spent) count from the start of the search.
    """

    index: int
    x: float
    y: float
    action: str
    window: tuple[int, int, int, int]
    pixels: int
    seconds: float

    @property
    def row(self) -> tuple[float | str, ...]:
        """The values of `LOOK_COLUMNS`."""
        place = (round(self.x, 1), round(self.y, 1), self.action, *self.window)
        return (self.index, *place, self.pixels, round(self.seconds * 1000, 1))


@dataclass(frozen=True, eq=False)
class Finding:
    """A box as (4, 2) `corners` in pixels, clockwise from top left, and the look that found it."""

    corners: np.ndarray
    score: float
    fixation: Look
    _image: Pixels = field(repr=False)

    @property
    def bounds(self) -> tuple[float, ...]:
        """Left, top, right and bottom of the upright box round it."""
        return (*self.corners.min(axis=0).tolist(), *self.corners.max(axis=0).tolist())

    @property
    def row(self) -> tuple[float | str, ...]:
        """The values of `FINDING_COLUMNS`."""
        corners = self.corners.astype(float).round(1).ravel().tolist()
        return (*corners, round(self.score, 3), *self.fixation.row[:3])

    def crop(self, margin: float = CROP_MARGIN) -> Pixels:
        """Its pixels at full resolution, upright, with a margin as a share of its shorter side."""
        if not 0 <= margin <= 10:
            raise ValueError(f"margin is a share of the box's height, from 0 to 10; got {margin!r}")
        top_left, top_right, bottom_right, bottom_left = self.corners.astype(float)
        along = top_right - top_left + bottom_right - bottom_left
        along /= np.hypot(*along) or 1
        axes = np.array([along, [-along[1], along[0]]])
        level = self.corners @ axes.T
        pad = margin * np.ptp(level, axis=0).min()
        low, high = np.floor(level.min(axis=0) - pad), np.ceil(level.max(axis=0) + pad)
        # OpenCV warps only images under 32,768 pixels a side, so cut the neighbourhood out first.
        first, last = np.reshape(self.bounds, (2, 2)) + (2 * pad + 4) * np.array([[-1], [1]])
        (left, top), (right, bottom) = first.clip(0).astype(int), last.astype(int)
        # It also counts from the middle of the first pixel.
        origin = (low + 0.5) @ axes - 0.5 - (left, top)
        return cv2.warpAffine(
            self._image[top:bottom, left:right],
            np.column_stack([axes.T, origin]),
            np.maximum(high - low, 1).astype(int).tolist(),
            flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
