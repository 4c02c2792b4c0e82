"""The image as the eye has it: sharp at the gaze and ever more blurred away from it."""

import math

import cv2
import numpy as np

from gazeforage.code_cache import cached_jit
from gazeforage.perception.images import fit_longer_side

LEVELS = 4
LONGER_SIDE = 512


def foa_radius(width: float, height: float) -> float:
    """The radius of the focus of attention, in the units of `width` and `height`."""
    return min(width, height) / 8


def pyramid(image: np.ndarray) -> list[np.ndarray]:
    """A Gaussian pyramid of an RGB image, finest level first, whatever the image's resolution."""
    levels = [fit_longer_side(image, LONGER_SIDE)]
    while len(levels) < LEVELS:
        levels.append(cv2.pyrDown(levels[-1]))
    return levels


def foveate(pyramid: list[np.ndarray], gaze: tuple[float, float]) -> np.ndarray:
    """Blend the levels by distance from `gaze`, given as fractions (x, y) of width and height.

    The focus of attention is sharp; each further radius takes the view one level coarser.
    Returns uint8 RGB at the size of the finest level.
    """
    height, width = pyramid[0].shape[:2]
    x, y = float(gaze[0]) * width - 0.5, float(gaze[1]) * height - 0.5
    if not math.isfinite(x + y):
        raise ValueError(f"gaze must be two finite fractions of the image, not {gaze}")
    radius = foa_radius(width, height)
    view = pyramid[-1]
    for level in reversed(range(len(pyramid) - 1)):
        sharp, step = pyramid[level], 2**level
        view = cv2.pyrUp(view, dstsize=sharp.shape[1::-1])
        _blend_disc(view, sharp, x / step, y / step, (level + 2) * radius / step, radius / step)
    return view


@cached_jit(fastmath=True)
def _blend_disc(
    view: np.ndarray, sharp: np.ndarray, x: float, y: float, reach: float, ramp: float
) -> None:
    """Put `sharp` into `view` within `reach` of (x, y), fading out over the last `ramp` pixels."""
    for row in range(max(0, int(y - reach)), min(view.shape[0], int(y + reach) + 1)):
        for column in range(max(0, int(x - reach)), min(view.shape[1], int(x + reach) + 1)):
            distance = math.sqrt((column - x) ** 2 + (row - y) ** 2)
            weight = int(256 * min(1.0, (reach - distance) / ramp))
            if weight > 0:
                for channel in range(3):
                    mixed = weight * sharp[row, column, channel]
                    mixed += (256 - weight) * view[row, column, channel]
                    view[row, column, channel] = (mixed + 128) >> 8
