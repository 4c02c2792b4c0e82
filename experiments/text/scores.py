"""Scoring text detectors, by a rule under which a line may stand for its words.

A word is found when one detection covers half of it. A detection is right when half of it lies
on legible words. One that is not right, but lies half on text once illegible boxes are counted,
is left out.
"""

import time
from collections.abc import Iterable
from dataclasses import astuple, dataclass

import numpy as np

from gazeforage.experiments.text.boxes import TextImage
from gazeforage.perception.images import read_image
from gazeforage.perception.text.boxes import box_areas, box_mask, shared_areas
from gazeforage.perception.text_detection import TextDetector

RASTER_SIDE = 128


@dataclass(frozen=True)
class TextScore:
    """Counts, which add up over images."""

    words: int = 0
    found: int = 0
    detections: int = 0
    right: int = 0
    cpu_seconds: float = 0.0

    def __add__(self, other: "TextScore") -> "TextScore":
        return TextScore(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    @property
    def precision(self) -> float:
        return self.right / max(self.detections, 1)

    @property
    def recall(self) -> float:
        return self.found / max(self.words, 1)

    @property
    def f(self) -> float:
        return 2 * self.precision * self.recall / (self.precision + self.recall or 1)


def words_found(corners: np.ndarray, words: np.ndarray) -> np.ndarray:
    """Whether each word is half covered by one of the detections `corners`."""
    covered = shared_areas(words, corners).max(axis=1, initial=0)
    return (covered > 0) & (covered >= 0.5 * box_areas(words))


def share_on_text(corners: np.ndarray, text: np.ndarray) -> np.ndarray:
    """The share of each detection that lies on the union of the boxes `text`."""
    shared = shared_areas(corners, text)
    shares = shared.sum(axis=1) / np.maximum(box_areas(corners), 1e-9)
    for index in np.flatnonzero((shared > 0).sum(axis=1) > 1):
        touched = text[shared[index] > 0]
        if np.triu(shared_areas(touched, touched), 1).any():  # a sum would count overlaps twice
            origin, scale = corners[index].min(axis=0), RASTER_SIDE / np.ptp(corners[index], axis=0)
            own, covered = (
                box_mask((boxes - origin) * scale, (RASTER_SIDE, RASTER_SIDE))
                for boxes in (corners[index, None], touched)
            )
            shares[index] = covered[own].mean()
    return shares


def score_boxes(corners: np.ndarray, truth: TextImage) -> TextScore:
    """Score one image's detections, (n, 4, 2)."""
    right = share_on_text(corners, truth.words) >= 0.5
    excused = share_on_text(corners, np.concatenate([truth.words, truth.illegible])) >= 0.5
    found = words_found(corners, truth.words)
    return TextScore(len(found), int(found.sum()), int((right | ~excused).sum()), int(right.sum()))


def score_detector(detector: TextDetector, images: Iterable[TextImage]) -> TextScore:
    """Run a detector over a data set from `read_text_set`."""
    total = TextScore()
    for truth in images:
        pixels = read_image(truth.path)
        start = time.process_time()
        corners = detector(pixels).corners
        total += TextScore(cpu_seconds=time.process_time() - start) + score_boxes(corners, truth)
    return total
