"""The network as a text detector: words from its text map, at a few scales."""

import cv2
import numpy as np
from numpy.typing import NDArray

from gazeforage.perception.glance import skim
from gazeforage.perception.network import STRIDE, TEXT_MARGIN, network_maps
from gazeforage.perception.text.box_distances import distances_to_boxes
from gazeforage.perception.text.boxes import (
    Detections,
    box_areas,
    box_heights,
    enclosing_box,
    shared_areas,
)

# A word ends where the map falls below a half, or into a valley: that parts lines that touch.
EDGE_CHANCE, VALLEY_SHARE, VALLEY_CELLS = 0.5, 0.8, 9
LOWEST_SCORE = 0.9
# An image is read at up to the longer of these sides, then reduced until it is under the shorter.
SIDES_PX, REDUCTION = (480, 1280), 4
TALL_PX = 20  # in a reduced view; shorter letters were legible in the one before
TALL_TRUST = 0.6  # in a guess, so that the finer view outlines what both see
JOIN_GAP, JOIN_HEIGHT = 0.25, 1.35  # the most gap and the most joint height, in heights
LEVEL_AREA = 1.15  # a box is left upright unless that makes it this much larger


def chance_of(logits: NDArray[np.float32]) -> NDArray[np.float32]:
    return (1 + np.tanh(logits / np.float32(2))) / np.float32(2)


def text_chance(image: NDArray[np.uint8]) -> NDArray[np.float32]:
    """The probability of text in an RGB image, at a quarter of its resolution."""
    return chance_of(network_maps(image)["text"])


def text_guess(image: NDArray[np.uint8]) -> NDArray[np.float32]:
    """`text_chance`, with the letters that are too tall for the network at this scale."""
    chance, reduced = text_chance(image), text_chance(skim(image, 1 / REDUCTION))
    tall = cv2.morphologyEx(reduced, cv2.MORPH_OPEN, np.ones((TALL_PX // STRIDE,) * 2, np.uint8))
    return np.maximum(chance, cv2.resize(TALL_TRUST * tall, chance.shape[::-1]))


def words_in(chance: NDArray[np.float32], shape: tuple[int, ...]) -> Detections:
    """A box for each ridge in the text map of an image of `shape`; its score is the peak."""
    fine = cv2.resize(chance, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    # Cubic interpolation overshoots, so scores come from the map as it is.
    plain = cv2.resize(chance, None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)
    crest = cv2.dilate(fine, np.ones((VALLEY_CELLS, VALLEY_CELLS), np.uint8))
    ridges = (fine > np.maximum(VALLEY_SHARE * crest, EDGE_CHANCE)).view(np.uint8)
    corners, scores = [], []
    for contour in cv2.findContours(ridges, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(contour)
        inside = np.zeros((height, width), np.uint8)
        cv2.fillPoly(inside, [contour], 1, offset=(-left, -top))
        peak = cv2.minMaxLoc(plain[top : top + height, left : left + width], inside)[1]
        if peak < LOWEST_SCORE:
            continue
        (x, y), sides, angle = cv2.minAreaRect(contour)
        if width * height <= LEVEL_AREA * (sides[0] + 1) * (sides[1] + 1):
            sides, angle = (width - 1, height - 1), 0
            x, y = left + sides[0] / 2, top + sides[1] / 2
        # A contour joins the middles of its cells, and the ridge is half a cell short of the edge.
        grown = 2 + (min(sides) + 1) * 2 * TEXT_MARGIN / (1 - 2 * TEXT_MARGIN)
        rectangle = ((x + 0.5, y + 0.5), (sides[0] + grown, sides[1] + grown), angle)
        corners.append(enclosing_box(cv2.boxPoints(rectangle)))
        scores.append(peak)
    return _rejoined(Detections.of(corners, scores)).scaled(fine.shape, shape)


def _rejoined(pieces: Detections) -> Detections:
    """Join boxes that all but touch end to end: the map can dip at a thin letter such as T."""
    if len(pieces) < 2:
        return pieces
    corners, scores = pieces.corners.copy(), pieces.scores.copy()
    heights, owner = box_heights(corners), np.arange(len(pieces))
    gaps = distances_to_boxes(corners.reshape(-1, 2), corners).reshape(len(owner), 4, -1).min(1)
    near = np.minimum(gaps, gaps.T) <= JOIN_GAP * np.minimum.outer(heights, heights)
    for pair in np.argwhere(np.triu(near, 1)):
        first, second = parts = owner[pair]
        joined = enclosing_box(corners[parts].reshape(-1, 2))
        if first != second and box_heights(joined[None])[0] <= JOIN_HEIGHT * heights[pair].min():
            corners[first], scores[first] = joined, scores[parts].max()
            owner[owner == second] = first
    kept = np.unique(owner)
    return Detections(corners[kept], scores[kept])


def detect_text(image: NDArray[np.uint8]) -> Detections:
    """The words, or lines, of a whole image."""
    view = skim(image, min(SIDES_PX[1] / max(image.shape[:2]), 1))
    words = words_in(text_chance(view), image.shape)
    while max(view.shape[:2]) >= SIDES_PX[0]:
        view = skim(view, 1 / REDUCTION)
        larger = words_in(text_chance(view), image.shape)
        reduction = max(image.shape[:2]) / max(view.shape[:2])
        words = _with_tall(words, larger, TALL_PX * reduction)
    return words


def _with_tall(words: Detections, larger: Detections, least_px: float) -> Detections:
    """Add the tall boxes that `words` mostly missed, in place of the pieces that it found."""
    shared = shared_areas(larger.corners, words.corners)
    missed = shared.sum(axis=1) < 0.5 * box_areas(larger.corners)
    added = missed & (box_heights(larger.corners) >= least_px)
    kept = shared[added].sum(axis=0) < 0.5 * box_areas(words.corners)
    return Detections.of(
        np.concatenate([words.corners[kept], larger.corners[added]]),
        np.concatenate([words.scores[kept], larger.scores[added]]),
    )
