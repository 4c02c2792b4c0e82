"""Pixel values of any type as 8 bits, with white where the camera or the program put it."""

import numpy as np

CAMERA_DEPTHS = (8, 10, 12, 14, 16)
# The brightest value of a floating-point file tells whether white is 1 or a camera's count.
DARKEST_FRACTION, DARKEST_COUNT = 1 / 255, 16


def to_bytes(pixels: np.ndarray, name: str) -> np.ndarray:
    """uint8 from uint16, bool, floats from 0 to 1, or whole numbers from 0 to 255."""
    kind = pixels.dtype.kind
    if pixels.dtype == np.uint8:
        return pixels
    if kind == "b":
        return np.where(pixels, np.uint8(255), np.uint8(0))
    if kind == "u" and pixels.itemsize == 2:
        if pixels.ndim == 3 and pixels.shape[2] in (2, 4):  # opacity has a range of its own
            return np.dstack([_high_bits(pixels[..., :-1]), _high_bits(pixels[..., -1])])
        return _high_bits(pixels)
    if kind not in "iuf":
        raise ValueError(f"{name} has dtype {pixels.dtype}; give uint8, uint16, bool or floats")
    low, high = pixels.min(), pixels.max()
    if kind == "f" and low >= -0.01 and high <= 1.01:  # resampling overshoots a little
        return np.rint(pixels.clip(0, 1) * np.float32(255)).astype(np.uint8)
    if low >= 0 and high <= 255 and np.array_equal(pixels, whole := pixels.astype(np.uint8)):
        return whole
    raise ValueError(
        f"{name} has values from {low:g} to {high:g}; give floats from 0 to 1 or whole numbers"
        " from 0 to 255"
    )


def restore_counts(pixels: np.ndarray, name: str) -> np.ndarray:
    """A camera's counts as uint16, where a program saved them as floats or 32-bit integers."""
    if pixels.dtype.kind in "bu" and pixels.itemsize <= 2:
        return pixels
    low, high = pixels.min(), pixels.max()
    if 0 < high < DARKEST_FRACTION:
        raise ValueError(f"{name} would be black (no value is over {high:g}); scale it to 0 to 1")
    if low > -0.5 and DARKEST_COUNT <= high <= 65535:
        return np.rint(pixels).astype(np.uint16)
    return pixels


def _high_bits(pixels: np.ndarray) -> np.ndarray:
    """Cameras store 10, 12 or 14 bits unscaled in 16, and their files seldom say so."""
    brightest = int(pixels.max())
    depth = next(depth for depth in CAMERA_DEPTHS if brightest < 2**depth)
    if depth < 16 and not (pixels % 257).any():  # a dark picture, widened from 8 bits
        depth = 16
    return (pixels >> (depth - 8)).astype(np.uint8)
