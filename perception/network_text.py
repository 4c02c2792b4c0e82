"""The value network as a text detector: words from its text map, at a few scales."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from gazeforage.perception.boxes import Detections, enclosing_box
from gazeforage.perception.images import resize
from gazeforage.perception.network import STRIDE, TEXT_MARGIN, network_maps

EDGE_CHANCE = 0.4  # where a word's outline is drawn
LOWEST_SCORE = 0.65
# The longer sides at which a whole image is read, unless it is smaller.
LONGER_SIDES = (1280, 640, 320)
GLANCE_PIXELS = 300_000
# A glance sees the image again this much smaller, for letters too tall for the network.
GLANCE_REDUCTION = 3


def text_chance(image: NDArray[np.uint8]) -> NDArray[np.float32]:
    """The probability of text in an RGB image, at a quarter of its resolution."""
    return 0.5 + 0.5 * np.tanh(network_maps(image)["text"] / 2)


def skim(image: NDArray[np.uint8], scale: float) -> NDArray[np.uint8]:
    """Resample to whole cells of the network, in a time that depends on the result's size only."""
    width, height = (max(1, round(n * scale / STRIDE)) * STRIDE for n in image.shape[1::-1])
    if scale < 1 / 4:
        image = cv2.resize(image, (2 * width, 2 * height))  # 16 samples for each final pixel
    return resize(image, width, height)


def text_glance(image: NDArray[np.uint8], pixels: float = GLANCE_PIXELS) -> NDArray[np.float32]:
    """A coarse guess at the probability of text, from about `pixels` of an image of any size."""
    small = skim(image, min(math.sqrt(pixels / math.prod(image.shape[:2])), 1))
    chance = text_chance(small)
    tall = text_chance(skim(small, 1 / GLANCE_REDUCTION))
    return np.maximum(chance, cv2.resize(tall, chance.shape[::-1]))


def words_in(chance: NDArray[np.float32], shape: tuple[int, ...]) -> Detections:
    """A box for each region of the text map of an image of `shape`; its score is their mean."""
    fine = cv2.resize(chance, None, fx=2, fy=2)
    contours, _ = cv2.findContours(
        (fine > EDGE_CHANCE).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    corners, scores = [], []
    for contour in contours:
        left, top, width, height = cv2.boundingRect(contour)
        inside = np.zeros((height, width), np.uint8)
        cv2.fillPoly(inside, [contour], 1, offset=(-left, -top))
        scores.append(cv2.mean(fine[top : top + height, left : left + width], inside)[0])
        (x, y), sides, angle = cv2.minAreaRect(contour)
        grown = 1 + (min(sides) + 1) * 2 * TEXT_MARGIN / (1 - 2 * TEXT_MARGIN)
        rectangle = ((x + 0.5, y + 0.5), (sides[0] + grown, sides[1] + grown), angle)
        corners.append(enclosing_box(cv2.boxPoints(rectangle)))
    return Detections.of(corners, scores).scaled(fine.shape, shape)


def detect_text(image: NDArray[np.uint8]) -> Detections:
    """The words of a whole image."""
    height, width = image.shape[:2]
    scales = sorted({min(side / max(height, width), 1) for side in LONGER_SIDES})
    maps = [text_chance(skim(image, scale)) for scale in scales]
    chance = np.max([cv2.resize(level, maps[-1].shape[::-1]) for level in maps], axis=0)
    words = words_in(chance, image.shape)
    sure = words.scores >= LOWEST_SCORE
    return Detections(words.corners[sure], words.scores[sure])
