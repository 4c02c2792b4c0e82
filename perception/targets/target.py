"""What a search looks for: a guess from the periphery, and a check in the fovea."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazeforage.perception import network
from gazeforage.perception.glance import glance
from gazeforage.perception.images import resize
from gazeforage.perception.targets.cue import Cue
from gazeforage.perception.targets.word import Word
from gazeforage.perception.text.boxes import Detections, box_mask, upright_corners
from gazeforage.perception.text.network_text import chance_of, text_guess
from gazeforage.perception.text_detection import text_detector

SURE_CHANCE = 0.5
SURE_OF_CAR = 0.25  # the network, which has seen few cars, is seldom surer of a plain one
NAMED = network.OUTPUTS[2:]
LARGEST_TEXT_PX, LARGEST_OBJECT_PX = 52.0, 96.0

Pixels = NDArray[np.uint8]
Chances = NDArray[np.float32]
# Both get an RGB image. A check returns `Detections`, or rows of left, top, right, bottom[, score].
ValueFunction = Callable[[Pixels], ArrayLike]
Check = Callable[[Pixels], Detections | ArrayLike]


class Sighting(NamedTuple):
    """The instances of a target in an image, and its chance over that image at low resolution."""

    instances: Detections
    chances: Chances


@dataclass(frozen=True)
class Target:
    """What to search for, given by a map of its probability, by a detector, or by both.

    Parameters
    ----------
    value
        The target's probability: a map of the whole image, or a function from RGB pixels to one.
        Without it, the boxes that `check` finds in a reduced copy of the image take its place.
    check
        A detector, from RGB pixels to scored boxes. A search runs it on the region around each
        fixation. Without it, the regions where `value` is above a half count as found.
    largest_px
        Regions are checked at full resolution, but a candidate whose shorter side is longer than
        this is first reduced to this size.
    least_score
        A box that scores lower only resembles the target: it draws the gaze, but is not a find.
        Without a `check`, it is the least value of an instance.

    Examples
    --------
    >>> target = Target(check=lambda image: [[10, 20, 50, 40, 0.9], [60, 0, 80, 20, 0.2]],
    ...                 least_score=0.5)
    >>> seen = target.sighting(np.zeros((60, 80, 3), np.uint8))
    >>> len(seen.instances), round(float(seen.chances[10, 70]), 1)
    (1, 0.2)
    """

    value: ValueFunction | ArrayLike | None = None
    check: Check | None = None
    largest_px: float = LARGEST_OBJECT_PX
    least_score: float = -np.inf

    def __post_init__(self) -> None:
        if self.value is None and self.check is None:
            raise ValueError("a target needs a value (a map or a function), a check, or both")
        if self.check is not None and not callable(self.check):
            raise ValueError(f"check must be a function of an RGB image, not {self.check!r}")
        if not self.largest_px >= 4:
            raise ValueError(f"largest_px must be 4 or more; got {self.largest_px!r}")

    def guess(self, glance: Pixels) -> Chances:
        """The probability of the target over the whole image, at any resolution."""
        if self.value is None:
            return self._painted(self._candidates(glance), glance.shape)
        chances = _checked_map(self.value(glance) if callable(self.value) else self.value)
        lean, own = (np.log(shape[0] / shape[1]) for shape in (glance.shape, chances.shape))
        if abs(lean) > 0.1 and abs(lean + own) < 0.05:
            raise ValueError("the value map is [x, y]; transpose it to [y, x]")
        return chances

    def boxes(self, pixels: Pixels, guessed: Chances | None = None) -> Detections:
        """The targets in a view. `guessed` is the part of the guess that covers the same view."""
        if self.check is not None:
            return self._instances(self._candidates(pixels))
        chances = _checked_map(self.value(pixels) if callable(self.value) else guessed)
        return _regions(cv2.resize(chances, pixels.shape[1::-1]))

    def sighting(self, image: Pixels) -> Sighting:
        """All that there is to see of the target in a whole image: one guess and one check."""
        view = glance(image)
        chances = np.zeros(view.shape[:2], np.float32)
        if self.value is not None:
            chances = resize(self.guess(view).clip(0, 1), *view.shape[1::-1])
        if self.check is None:
            if self.least_score > 0:
                chances = np.minimum(chances * np.float32(SURE_CHANCE / self.least_score), 1)
            return Sighting(_regions(chances).scaled(view.shape, image.shape), chances)
        boxes = self._candidates(image)
        painted = self._painted(boxes.scaled(image.shape, view.shape), view.shape)
        return Sighting(self._instances(boxes), np.maximum(painted, SURE_CHANCE * chances))

    def _candidates(self, pixels: Pixels) -> Detections:
        assert self.check is not None
        return _checked_boxes(self.check(pixels))

    def _instances(self, boxes: Detections) -> Detections:
        sure = boxes.scores >= self.least_score
        return Detections(boxes.corners[sure], boxes.scores[sure])

    def _painted(self, boxes: Detections, shape: tuple[int, ...]) -> Chances:
        """1 within the instances, and its score within any other box."""
        chances = box_mask(self._instances(boxes).corners, shape).astype(np.float32)
        for box in np.flatnonzero(boxes.scores < self.least_score):
            inside = box_mask(boxes.corners[box, None], shape)
            np.maximum(chances, min(boxes.scores[box], 1), out=chances, where=inside)
        return chances


TargetLike = Target | str | Word | Cue | ValueFunction | ArrayLike


def text_target(detector: str | Check = "network", classifiers: Path | None = None) -> Target:
    """Text, checked by a detector of ours (`network`, `swt`, `er`) or by a function."""
    check = text_detector(detector.lower(), classifiers) if isinstance(detector, str) else detector
    return Target(text_guess, check, LARGEST_TEXT_PX)


def as_target(target: TargetLike) -> Target:
    """The network finds the things `NAMED`, and an open-vocabulary detector any other name."""
    if isinstance(target, Word | Cue):
        return Target(check=target, least_score=SURE_CHANCE)
    if not isinstance(target, str):
        return target if isinstance(target, Target) else Target(target)
    if (name := target.strip().lower()) not in NAMED:
        return as_target(Word(target.strip()))
    if name == "text":
        return text_target()
    least = SURE_OF_CAR if name == "car" else SURE_CHANCE
    return Target(partial(_network_chance, name), least_score=least)


def _network_chance(output: str, pixels: Pixels) -> Chances:
    return chance_of(network.network_maps(pixels)[output])


def _checked_map(values: object) -> Chances:
    chances = np.asarray(values)
    if chances.ndim != 2 or not chances.size or chances.dtype.kind not in "biuf":
        raise ValueError(
            f"a value map is a 2-D array of numbers, [y, x], not {chances.dtype} of shape "
            f"{chances.shape}; give a function that returns boxes as Target(check=...)"
        )
    low, high = chances.min(), chances.max()
    if not (low >= -0.01 and high <= 1.01):  # resampling overshoots a little
        raise ValueError(
            f"a value map holds probabilities from 0 to 1, not {low:g} to {high:g}; rescale it"
        )
    return chances.astype(np.float32, copy=False)


def _checked_boxes(result: Detections | ArrayLike) -> Detections:
    if isinstance(result, Detections):
        return result
    rows = np.asarray(result, float)
    if not rows.size:
        return Detections.of()
    if rows.ndim != 2 or rows.shape[1] not in (4, 5) or not np.isfinite(rows).all():
        raise ValueError(
            "a check returns rows of (left, top, right, bottom) with an optional score, all "
            f"finite, or [] for none; this one gave an array of shape {rows.shape}"
        )
    if (rows[:, 2:4] < rows[:, :2]).any():
        raise ValueError(
            "a check's box ends before it starts; give right and bottom, not width and height"
        )
    scores = rows[:, 4] if rows.shape[1] == 5 else np.ones(len(rows))
    return Detections.of(upright_corners(rows[:, :4]), scores)


def _regions(chances: Chances) -> Detections:
    sure = chances > SURE_CHANCE
    _, labels, stats, _ = cv2.connectedComponentsWithStats(sure.view(np.uint8))
    start, extent, area = stats[1:, :2], stats[1:, 2:4], stats[1:, 4]
    scores = np.bincount(labels[sure], chances[sure])[1:] / area
    return Detections.of(upright_corners(np.hstack([start, start + extent])), scores)
