"""A stream of frames as the walk needs it: key frames, and how the picture has moved since.

Only key frames are perceived, and only when an eye asks. Which frames they are depends on the
stream alone, so that no observer's scanpath depends on who else is watching.
"""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from gazeforage.guidance.grid import Grid
from gazeforage.perception.motion import flow as optical
from gazeforage.perception.motion.spacetime import motion_saliency
from gazeforage.video.sight import shrunk

KEY_INTERVAL_S = 0.099
MOTION_FADES_S = 0.5


class Footage:
    """`image`, `grey` and `motion` are the key frame's. `drift` leads from it to the last frame."""

    STATE = ("key_time_s", "image", "grey", "motion", "drift")

    def __init__(self, frame: NDArray[np.uint8], time_s: float, grid: Grid) -> None:
        self.grid, self.key_time_s = grid, time_s
        self.image = shrunk(frame, grid)
        self.grey = optical.working_grey(frame)
        self.motion = motion_saliency([self.grey, self.grey])
        self.drift = optical.figure_flow(optical.dense_flow(self.grey, self.grey), self.grey)

    def is_due(self, time_s: float) -> bool:
        return time_s - self.key_time_s >= KEY_INTERVAL_S

    def follow(self, before: optical.Grey, grey: optical.Grey) -> optical.Flow:
        """Measure the drift of `before`, the key frame, to a later one; return the plain flow."""
        flow = optical.dense_flow(before, grey)
        self.drift = optical.figure_flow(flow, before)
        return flow

    def moved(self, places: NDArray[np.float64]) -> NDArray[np.float64]:
        """Where (n, 2) places of the key frame are now, both as fractions of the frame."""
        return places + optical.flow_at(self.drift, places) / self.grey.shape[::-1]

    def carry_motion(self, came_from: optical.Flow) -> None:
        """Keep the fading motion on the things that made it, and not in a trail behind them."""
        size = self.motion.shape[::-1]
        shrink = np.divide(size, came_from.shape[1::-1]).astype(np.float32)
        self.motion = optical.pulled(self.motion, cv2.resize(came_from, size) * shrink)

    def renew(
        self,
        frame: NDArray[np.uint8],
        grey: optical.Grey,
        time_s: float,
        steadied: optical.Grey | None,
    ) -> None:
        """Make this the key frame. `steadied` is the last one from here; None after a cut."""
        if steadied is None:
            self.motion = np.zeros_like(self.motion)
        else:
            kept = math.exp((self.key_time_s - time_s) / MOTION_FADES_S)
            self.motion = kept * self.motion + (1 - kept) * motion_saliency([steadied, grey])
            self.motion[self.motion < 1e-6] = 0  # subnormal numbers are slow
        self.image, self.grey, self.key_time_s = shrunk(frame, self.grid), grey, time_s
        self.drift = np.zeros_like(self.drift)
