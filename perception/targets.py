"""What a search looks for: a guess from the periphery, and a check in the fovea."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazeforage.perception import network
from gazeforage.perception.text.boxes import Detections, box_mask, upright_corners
from gazeforage.perception.text.network_text import chance_of, text_guess
from gazeforage.perception.text_detection import text_detector

SURE_CHANCE = 0.5
NAMED = network.OUTPUTS[2:]
LARGEST_TEXT_PX, LARGEST_OBJECT_PX = 52.0, 96.0

Pixels = NDArray[np.uint8]
Chances = NDArray[np.float32]
# Both get an RGB image. A check returns `Detections`, or rows of left, top, right, bottom[, score].
ValueFunction = Callable[[Pixels], ArrayLike]
Check = Callable[[Pixels], Detections | ArrayLike]


@dataclass(frozen=True)
class Target:
    """`value` is the probability of the target: a map of the whole image, or a function of pixels.

    Without a `check`, the regions where the value is above a half count as found. Without a
    `value`, the check's boxes in the glance are the guess. The fovea works at full resolution,
    except that it reduces a candidate whose shorter side is over `largest_px` to that size.
    """

    value: ValueFunction | ArrayLike | None = None
    check: Check | None = None
    largest_px: float = LARGEST_OBJECT_PX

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
            return box_mask(self.boxes(glance).corners, glance.shape).astype(np.float32)
        chances = _checked_map(self.value(glance) if callable(self.value) else self.value)
        lean, own = (np.log(shape[0] / shape[1]) for shape in (glance.shape, chances.shape))
        if abs(lean) > 0.1 and abs(lean + own) < 0.05:
            raise ValueError("the value map is [x, y]; transpose it to [y, x]")
        return chances

    def boxes(self, pixels: Pixels, guessed: Chances | None = None) -> Detections:
        """The targets in a view. `guessed` is the part of the guess that covers the same view."""
        if self.check is not None:
            return _checked_boxes(self.check(pixels))
        chances = _checked_map(self.value(pixels) if callable(self.value) else guessed)
        return _regions(cv2.resize(chances, pixels.shape[1::-1]))


TargetLike = Target | str | ValueFunction | ArrayLike


def text_target(detector: str | Check = "network", classifiers: Path | None = None) -> Target:
    """Text, checked by a detector of ours (`network`, `swt`, `er`) or by a function."""
    check = text_detector(detector.lower(), classifiers) if isinstance(detector, str) else detector
    return Target(text_guess, check, LARGEST_TEXT_PX)


def as_target(target: TargetLike) -> Target:
    if not isinstance(target, str):
        return target if isinstance(target, Target) else Target(target)
    if (name := target.lower()) not in NAMED:
        raise ValueError(
            f"no target {target!r}; give one of {', '.join(NAMED)}, a map, a function or a Target"
        )
    return text_target() if name == "text" else Target(partial(_network_chance, name))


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
