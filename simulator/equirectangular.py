"""Pictures of the whole sphere, whose columns are longitudes and whose rows are latitudes."""

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

SPAN_DEG = np.array([360.0, -180.0])  # from the left to the right, and from the top to the bottom

Doubles = NDArray[np.float64]


def to_angles(pixels: ArrayLike, size: ArrayLike) -> Doubles:
    """(..., 2) pixels of a picture of that (width, height) as (longitude, latitude) in degrees.

    The middle of the picture is (0, 0). Longitude grows to the right, and latitude upwards.
    """
    return (np.divide(pixels, size) - 0.5) * SPAN_DEG


def to_pixels(angles: ArrayLike, size: ArrayLike) -> Doubles:
    """The inverse of `to_angles`."""
    return (np.divide(angles, SPAN_DEG) + 0.5) * size


def blurred(counts: Doubles, sigma_deg: float) -> Doubles:
    """A Gaussian blur along the parallels, across the seam, and then along the meridians."""
    rows, columns = counts.shape
    circles_deg = 360 * np.sin((np.arange(rows)[:, None] + 0.5) / rows * np.pi)
    waves = 2 * np.pi * np.arange(columns // 2 + 1) / circles_deg
    along = np.fft.irfft(np.fft.rfft(counts) * np.exp(-0.5 * (waves * sigma_deg) ** 2), columns)
    sigma = sigma_deg * rows / 180
    return cv2.GaussianBlur(along.clip(0), (1, 0), 0, None, sigma, cv2.BORDER_REFLECT)
