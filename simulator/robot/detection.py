"""A box from a user's detector, as `Observer.step` takes it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from gazeforage.robot.frame_clock import LONGEST_RUN_S

MOST_DETECTIONS = 300


@dataclass(frozen=True)
class Detection:
    """Something that a detector found, and how much of the gaze it should get.

    Parameters
    ----------
    box
        (left, top, right, bottom) in the frame's pixels.
    label
        What it is. A later detection with this label takes the place of the nearest such box in
        view, and `Gaze.detection` gives the label back.
    share
        The share of looks that land in the box, from 0 (none) to 1 (all). Shares that add up to
        more than 1 are scaled down together.
    lifetime_s
        For how many seconds the box is kept if it is not reported again, in view or not.
    seen_at
        For a detector that lags: the time of the frame in which it found the box. The lifetime
        counts from then, and a head's turn since then is allowed for. By default, this step's.

    Examples
    --------
    >>> import gazeforage as gf
    >>> eye, frame = gf.Observer(ppd=24), gf.sample_image()
    >>> door = Detection((40, 380, 120, 560), "door", share=1)
    >>> gazes = [eye.step(frame, number / 5, detections=[door]) for number in range(10)]
    >>> gazes[-1].detection, 40 < gazes[-1].x < 120
    ('door', True)
    """

    box: tuple[float, float, float, float]
    label: str = "detection"
    share: float = 0.5
    lifetime_s: float = 2.0
    seen_at: float | None = None

    def __post_init__(self) -> None:
        try:
            left, top, right, bottom = box = tuple(map(float, self.box))
        except (TypeError, ValueError):
            raise ValueError(
                f"a box is four numbers, (left, top, right, bottom) in pixels; got {self.box!r}"
            ) from None
        if not (-1e6 < left <= right < 1e6 and -1e6 < top <= bottom < 1e6):
            raise ValueError(
                f"a box is (left, top, right, bottom) in pixels; got {box}. For one given as "
                "(x, y, width, height), use (x, y, x + width, y + height)"
            )
        if not _is_between(self.share, 0, 1):
            raise ValueError(f"share is a share of looks, from 0 to 1; got {self.share!r}")
        if not _is_between(self.lifetime_s, 0, math.inf):
            raise ValueError(f"lifetime_s is in seconds, 0 or more; got {self.lifetime_s!r}")
        if self.seen_at is not None and not _is_between(self.seen_at, -1e300, 1e300):
            raise ValueError(f"seen_at is the time of a frame in seconds; got {self.seen_at!r}")
        checked: dict[str, Any] = {
            "box": box,
            "label": str(self.label),
            "share": float(self.share),
            "lifetime_s": min(float(self.lifetime_s), LONGEST_RUN_S),
            "seen_at": None if self.seen_at is None else float(self.seen_at),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)


def checked_detections(
    detections: Iterable[Detection] | Detection, size: tuple[int, ...], time_s: float
) -> list[Detection]:
    """Those of a frame of that (width, height), which was taken at `time_s`."""
    found = [detections] if isinstance(detections, Detection) else list(detections)
    if len(found) > MOST_DETECTIONS:
        raise ValueError(f"a step takes up to {MOST_DETECTIONS:,} detections; give the best ones")
    for detection in found:
        if not isinstance(detection, Detection):
            raise TypeError(
                "give each detection as gazeforage.Detection((left, top, right, bottom), label, "
                f"share); got {detection!r}"
            )
        left, top, right, bottom = box = detection.box
        if max(box) <= 1.5 < min(size) and np.any(np.mod(box, 1)):
            raise ValueError(f"the box {box} looks like fractions of the frame; give pixels")
        if left > size[0] or top > size[1] or min(right, bottom) < 0:
            raise ValueError(
                f"the box {box} is off the {size[0]}x{size[1]} frame; if the detector ran at "
                "another size, scale its boxes"
            )
        if detection.seen_at is not None and not 0 <= time_s - detection.seen_at <= 3600:
            raise ValueError(
                f"seen_at is {detection.seen_at} and this frame's time {time_s}; give the `time` "
                "of the earlier step whose frame the detector saw"
            )
    return found


def _is_between(value: Any, least: float, most: float) -> bool:
    return isinstance(value, Real) and least <= float(value) <= most
