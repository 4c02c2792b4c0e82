"""A stream of frames as the walk needs it: key frames, cuts, and how the picture has moved since.

Only key frames are perceived. Which frames they are depends on the stream alone, so that no
observer's scanpath depends on who else is watching.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from gazeforage.perception.images import resize
from gazeforage.perception.motion import flow as optical
from gazeforage.perception.motion.spacetime import motion_saliency

KEY_INTERVAL_S = 0.099
# Perception sees no more of a frame than this, so that no step takes long whatever the lens.
MOST_PIXELS = 544 * 306
# Sensor noise, flicker and a camera's shake stay below this; a person who talks passes it.
REAL_MOTION = 0.22

Doubles = NDArray[np.float64]
# Takes a map of the key frame, and what to show where it has nothing, to the present view.
Warp = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Change(NamedTuple):
    """What a frame brought."""

    drift: optical.Flow  # of things, from the key frame as it was to this frame
    cut: bool = False
    renewed: bool = False  # whether this frame is now the key frame
    came_from: optical.Flow | None = None  # from the new key frame back to the old one


class KeyFrames:
    """`image`, `grey` and `motion` are the key frame's. `drift` leads from it to the last frame.

    `size` is the stream's own (width, height), even if its frames come reduced.
    """

    def __init__(self, frame: NDArray[np.uint8], size: tuple[int, int]) -> None:
        scale = min(1, math.sqrt(MOST_PIXELS / math.prod(size)))
        self._size = [max(1, round(side * scale)) for side in size]
        grey = optical.working_grey(frame)
        self.motion = motion_saliency([grey, grey])
        self.drift = optical.figure_flow(optical.dense_flow(grey, grey), grey)
        self.moved_s = -1e18  # when something last moved against its ground
        self.restart(frame, 0.0, grey)

    def is_due(self, time_s: float) -> bool:
        return time_s - self.time_s >= KEY_INTERVAL_S

    def advance(
        self, frame: NDArray[np.uint8], time_s: float, fades_s: float, turn: Warp | None = None
    ) -> Change:
        """Take the next frame. Motion fades in `fades_s`; `turn` is the camera's known rotation."""
        grey = optical.working_grey(frame)
        before = turn(self.grey, grey) if turn else self.grey
        flow = optical.dense_flow(before, grey)
        self.drift = drift = optical.figure_flow(flow, before)
        if optical.is_cut(before, grey, flow):
            self.restart(frame, time_s, grey)
            return Change(drift, cut=True, renewed=True)
        if not self.is_due(time_s):
            return Change(drift)
        # The fading motion stays on the things that made it, and leaves no trail behind them.
        size, came_from = self.motion.shape[::-1], None
        if turn:
            earlier = cv2.resize(turn(self.motion, np.zeros(grey.shape, np.float32)), size)
        else:
            came_from = optical.dense_flow(grey, before, rough=True)
            shrink = np.divide(size, grey.shape[::-1]).astype(np.float32)
            earlier = optical.pulled(self.motion, cv2.resize(came_from, size) * shrink)
        kept = math.exp((self.time_s - time_s) / fades_s)
        latest = motion_saliency([optical.steadied(before, grey, flow), grey])
        self.restart(frame, time_s, grey)
        self.motion = kept * earlier + (1 - kept) * latest
        self.motion[self.motion < 1e-6] = 0  # subnormal numbers are slow
        if self.motion.max() > REAL_MOTION:
            self.moved_s = time_s
        return Change(drift, renewed=True, came_from=came_from)

    def restart(
        self, frame: NDArray[np.uint8], time_s: float, grey: optical.Grey | None = None
    ) -> None:
        """Make this the key frame, with nothing known of motion."""
        small = resize(frame, *self._size)
        self.image = small.copy() if small is frame else small  # the caller may reuse its buffer
        self.grey = optical.working_grey(frame) if grey is None else grey
        self.time_s = time_s
        self.motion, self.drift = np.zeros_like(self.motion), np.zeros_like(self.drift)

    def moved(self, places: Doubles, drift: optical.Flow | None = None) -> Doubles:
        """Where (n, 2) places of the key frame are now, both as fractions of the frame."""
        drift = self.drift if drift is None else drift
        return places + optical.flow_at(drift, places) / self.grey.shape[::-1]
