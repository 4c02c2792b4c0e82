"""What has happened in a shot so far: where the camera goes, what it follows, and what is new."""

import math
from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

from gazeforage.perception.motion.flow import Flow

# Sensor noise, flicker and a camera's shake stay below this; a person who talks passes it.
REAL_MOTION = 0.22
HABIT_S = 3.0  # time constant with which motion in a place becomes usual
HABIT_REACH = np.ones((5, 5), np.uint8)
SETTLING_S = 0.25  # until then nothing is known of what is usual, so nothing is new
QUIET = 5e-8  # the mean square of the usual motion in a scene that is quite still
SLOW_PAN = 0.03  # frame widths a second

Plane = NDArray[np.float32]


class Shot:
    """Maps from 0 to 1 at the size of the motion saliency, and the camera's smoothed velocity.

    `habit` is the motion that each place has had over the last seconds. `onset` is motion well
    beyond that, and `surprise` is its energy over that of the whole frame's habit when it came.
    `followed` is high where the camera keeps a moving thing in place. `pan` is how fast the
    camera turns to the right and down, in units of `SLOW_PAN`.
    """

    def __init__(self, shape: tuple[int, ...], began_s: float) -> None:
        self.began_s, self.pan, self.surprise = began_s, np.zeros(2), 0.0
        self.habit, self.onset, self.followed = np.zeros((3, *shape), np.float32)

    def carry(self, moved: Callable[[Plane], Plane], kept: float) -> None:
        """Move what belongs to things along with them, and let it fade to the share `kept`."""
        self.onset, self.followed = (faded(moved(m), kept) for m in (self.onset, self.followed))
        self.pan, self.surprise = kept * self.pan, kept**2 * self.surprise

    def add_motion(self, motion: Plane, time_s: float, seconds: float) -> None:
        """Take the motion saliency of the `seconds` up to `time_s`."""
        if (age_s := time_s - self.began_s) > SETTLING_S:
            new = motion - cv2.dilate(self.habit, HABIT_REACH) - REAL_MOTION
            # A new onset puts older ones aside, so that a thing in motion leaves no trail.
            aside = np.clip(new.max() / (self.onset.max() + 1e-6), 0, 1)
            self.onset = np.maximum(self.onset * (1 - aside), new)
            energy, usual = (float(np.square(m).mean()) for m in (self.onset, self.habit))
            self.surprise = max(self.surprise, energy / (usual + QUIET)) if energy else 0.0
        share = max(1 - math.exp(-seconds / HABIT_S), seconds / max(age_s, seconds))
        self.habit = faded(self.habit, 1 - share) + share * motion

    def add_camera(self, of_camera: Flow, on_screen: Flow, seconds: float, share: float) -> None:
        """Take the flow that the camera alone made in those `seconds`, and the whole flow."""
        unit = SLOW_PAN * of_camera.shape[1] * seconds
        ground, seen = (np.hypot(*cv2.split(flow)) / unit for flow in (of_camera, on_screen))
        self.followed += share * np.maximum(ground - seen, 0) / (ground + 1)
        self.pan -= share * np.array(cv2.mean(of_camera)[:2]) / unit


def faded(plane: Plane, kept: float) -> Plane:
    """That share of a map, without the subnormal numbers that would slow all later sums."""
    return cv2.threshold(plane * np.float32(kept), 1e-6, 0, cv2.THRESH_TOZERO)[1]
