"""The shapes of regions of interest."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

Size = tuple[float, float]


@dataclass(frozen=True)
class Polygon:
    """Corners in pixels, or in fractions of the image if none is beyond 1.

    `canvas` is the size of the picture that it was drawn on, where its file says so.
    """

    corners: np.ndarray
    canvas: Size | None = None

    def __post_init__(self) -> None:
        corners = self.corners
        if corners.ndim != 2 or corners.shape[1] != 2 or not np.isfinite(corners).all():
            raise ValueError("its corners are not pairs of x and y")
        if len(corners) < 3 or not np.ptp(corners, axis=0).all():
            raise ValueError("it has no area; a box needs two corners apart, and a polygon three")

    def in_pixels(self, size: Size) -> np.ndarray:
        if abs(self.corners).max() > 1:
            return self.corners / _zoom(self.canvas or size, size)
        if np.isnan(size).any():
            raise ValueError("it is in fractions of an image of unknown size; give --images FOLDER")
        return self.corners * size

    def contains(self, points: np.ndarray, size: Size) -> np.ndarray:
        """By counting crossings. A box holds its left and top edges, so that boxes can tile."""
        corners, (x, y), inside = self.in_pixels(size), points.T, np.zeros(len(points), bool)
        for (x0, y0), (x1, y1) in zip(corners, np.roll(corners, 1, axis=0), strict=True):
            if y0 != y1:
                inside ^= ((y0 <= y) != (y1 <= y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
        return inside


@dataclass(frozen=True)
class Mask:
    """Pixels packed eight to a byte, since a study may have thousands of masks."""

    bits: np.ndarray
    canvas: Size

    @classmethod
    def of(cls, inside: np.ndarray) -> "Mask":
        return cls(np.packbits(inside, axis=1), (inside.shape[1], inside.shape[0]))

    def contains(self, points: np.ndarray, size: Size) -> np.ndarray:
        pixels = np.floor(points * _zoom(self.canvas, size)).astype(int)
        on_mask = ((pixels >= 0) & (pixels < self.canvas)).all(axis=1)
        x, y = pixels.T * on_mask
        return on_mask & (self.bits[y, x // 8] >> (7 - x % 8) & 1 == 1)


class Region(NamedTuple):
    """A shape on one `image`, or on all if that is None. Shapes with one name are one region."""

    name: str
    image: str | None
    shape: Polygon | Mask
    source: str  # the file and the place in it, for messages


def box(left: float, top: float, right: float, bottom: float) -> np.ndarray:
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)], float)


def ellipse(x: float, y: float, across: float, down: float, angle: float = 0.0) -> np.ndarray:
    """Corners from the centre, the two radii and the rotation in radians."""
    around = np.linspace(0, 2 * np.pi, 72, endpoint=False)
    outline = (across * np.cos(around) + 1j * down * np.sin(around)) * np.exp(1j * angle)
    return np.c_[x + outline.real, y + outline.imag]


def _zoom(canvas: ArrayLike, size: Size) -> np.ndarray:
    across, down = zoom = np.nan_to_num(np.divide(canvas, size), nan=1.0)
    if abs(across / down - 1) > 0.02:
        raise ValueError(
            f"it is for a picture of {across * size[0]:g}x{down * size[1]:g}, but the image is "
            f"{size[0]:g}x{size[1]:g}; draw it on the image as it was shown"
        )
    return zoom
