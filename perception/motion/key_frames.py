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
from gazeforage.perception.motion.shot import REAL_MOTION, Plane, Shot, faded
from gazeforage.perception.motion.spacetime import motion_saliency

KEY_INTERVAL_S = 0.099
# Perception sees no more of a frame than this, so that no step takes long whatever the lens.
MOST_PIXELS = 544 * 306
UNCHANGED_LEVELS, UNCHANGED_BLOCK = 8, 8  # no block of an unchanged picture differs by more
UNEXPLAINED_AT_FIRST = 0.25  # stands in for the frame before, which a shot's first one lacks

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

    While a shot `is_picture`, nothing in it has changed, and `image` stays its first frame.
    `size` is the stream's own (width, height), even if its frames come reduced.
    """

    is_picture: bool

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
        flow = optical.dense_flow(before, grey, rough=not self.is_due(time_s))
        self.drift = drift = optical.figure_flow(flow, before)
        unexplained = optical.unexplained_share(before, grey, flow)
        if optical.is_cut(unexplained, self.unexplained):
            self.restart(frame, time_s, grey)
            return Change(drift, cut=True, renewed=True)
        if not self.is_due(time_s):
            return Change(drift)
        came_from = None if turn else optical.dense_flow(grey, before, rough=True)
        shape, seconds = self.motion.shape, time_s - self.time_s
        back = optical.resized_flow(-flow if came_from is None else came_from, shape)

        def moved(plane: Plane) -> Plane:
            """Fading motion stays on the things that made it, and leaves no trail behind them."""
            if turn:
                return cv2.resize(turn(plane, np.zeros(grey.shape, np.float32)), shape[::-1])
            return optical.pulled(plane, back)

        camera, kept = optical.camera_shift(flow), math.exp(-seconds / fades_s)
        latest = motion_saliency([optical.steadied(before, grey, camera), grey])
        self.motion = faded(moved(self.motion), kept) + (1 - kept) * latest
        self.shot.carry(moved, kept)
        self.shot.add_motion(latest, time_s, seconds)
        of_camera = optical.resized_flow(optical.camera_flow(camera, grey.shape), shape)
        self.shot.add_camera(of_camera, back, seconds, 1 - kept)
        if self.motion.max() > REAL_MOTION:
            self.moved_s = time_s
        image = self._reduced(frame)
        self.is_picture = self.is_picture and _is_unchanged(self.image, image)
        self._renew(self.image if self.is_picture else image, grey, time_s, unexplained)
        return Change(drift, renewed=True, came_from=came_from)

    def restart(
        self, frame: NDArray[np.uint8], time_s: float, grey: optical.Grey | None = None
    ) -> None:
        """Make this the key frame, and the first of a shot."""
        self.motion, self.shot = np.zeros_like(self.motion), Shot(self.motion.shape, time_s)
        self.is_picture = True
        grey = optical.working_grey(frame) if grey is None else grey
        self._renew(self._reduced(frame), grey, time_s, UNEXPLAINED_AT_FIRST)

    def _renew(
        self, image: NDArray[np.uint8], grey: optical.Grey, time_s: float, unexplained: float
    ) -> None:
        self.image, self.grey, self.time_s, self.unexplained = image, grey, time_s, unexplained
        self.drift = np.zeros_like(self.drift)

    def _reduced(self, frame: NDArray[np.uint8]) -> NDArray[np.uint8]:
        small = resize(frame, *self._size)
        return small.copy() if small is frame else small  # the caller may reuse its buffer

    def moved(self, places: Doubles, drift: optical.Flow | None = None) -> Doubles:
        """Where (n, 2) places of the key frame are now, both as fractions of the frame."""
        drift = self.drift if drift is None else drift
        return places + optical.flow_at(drift, places) / self.grey.shape[::-1]


def _is_unchanged(first: NDArray[np.uint8], now: NDArray[np.uint8]) -> bool:
    blocks = [-(-side // UNCHANGED_BLOCK) for side in first.shape[1::-1]]
    difference = cv2.absdiff(resize(first, *blocks), resize(now, *blocks))
    return bool(difference.max() <= UNCHANGED_LEVELS)
