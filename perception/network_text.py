"""The value network as a text detector: words from its text map, at a few scales."""

import cv2
import numpy as np
from numpy.typing import NDArray

from gazeforage.perception.boxes import Detections, enclosing_box
from gazeforage.perception.glance import skim
from gazeforage.perception.network import TEXT_MARGIN, network_maps

EDGE_CHANCE = 0.4  # where a word's outline is drawn
LOWEST_SCORE = 0.65
# The longer sides at which a whole image is read, unless it is smaller.
LONGER_SIDES = (1280, 640, 320)
TALL_REDUCTION = 3


def text_chance(image: NDArray[np.uint8]) -> NDArray[np.float32]:
    """The probability of text in an RGB image, at a quarter of its resolution."""
    return 0.5 + 0.5 * np.tanh(network_maps(image)["text"] / 2)


def text_guess(image: NDArray[np.uint8]) -> NDArray[np.float32]:
    """`text_chance`, with the letters that are too tall for the network at this scale."""
    chance = text_chance(image)
    tall = text_chance(skim(image, 1 / TALL_REDUCTION))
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
