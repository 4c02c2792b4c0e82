"""Reduced views of an image, in a time that depends on their size and not on the image's."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from gazeforage.perception.images import resize
from gazeforage.perception.network import STRIDE

GLANCE_PIXELS = 250_000


def skim(image: NDArray[np.uint8], scale: float) -> NDArray[np.uint8]:
    """Resample by about `scale`, to whole cells of the network."""
    width, height = (max(1, round(n * scale / STRIDE)) * STRIDE for n in image.shape[1::-1])
    if scale > 1 / 2:
        return cv2.resize(image, (width, height))
    if scale < 1 / 4:
        image = cv2.resize(image, (2 * width, 2 * height))  # 16 samples for each final pixel
    return resize(image, width, height)


def glance(image: NDArray[np.uint8], pixels: float = GLANCE_PIXELS) -> NDArray[np.uint8]:
    """The whole image in about that many pixels, or in its own if they are fewer."""
    return skim(image, min(math.sqrt(pixels / math.prod(image.shape[:2])), 1))
