"""An observer's world and eye, from its first frame on."""

from collections import deque
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazeforage import loop
from gazeforage.camera.joints import Limits, pan_and_tilt, rotation
from gazeforage.guidance.grid import Grid
from gazeforage.guidance.priority import Priority, Weights
from gazeforage.maps import OwnMaps
from gazeforage.model import Model
from gazeforage.robot.detection import Detection
from gazeforage.robot.gaze import Gaze
from gazeforage.robot.live_search import LiveSearch
from gazeforage.robot.rig import Rig
from gazeforage.worlds.boxes import HeldBox
from gazeforage.worlds.fixed_camera import FixedCameraWorld
from gazeforage.worlds.frame_maps import Stream
from gazeforage.worlds.live import LiveWorld
from gazeforage.worlds.pan_tilt import PanTiltWorld

REMEMBERED_POSES = 256  # for a detector that lags

Doubles = NDArray[np.float64]


class Frame(NamedTuple):
    """The arguments of a step, checked. `time_s` counts from `start_s` on the user's clock."""

    image: NDArray[np.uint8]
    start_s: float
    time_s: float
    pose: Doubles | None
    priority: Weights | None
    detections: list[Detection]

    def arguments(self) -> dict[str, Any]:
        """Those of `Observer.step` but the time, as arrays or fit for JSON."""
        return {
            "frame": self.image,
            "pose": None if self.pose is None else self.pose.tolist(),
            "priority": self.priority,
            "detections": [vars(detection) for detection in self.detections],
        }


class LiveRun:
    """`command` is the last pose sent to the head, and `leave` ends the fixation at the next step.

    `poses` has the time, pan, tilt and roll of the last frames.
    """

    def __init__(self, world: LiveWorld, seed: int, observer: int, rig: Rig) -> None:
        self.world, self.eye = world, world.open_eye(seed, observer)
        self.rig, self.search = rig, LiveSearch(seed)
        self.size = (world.stream.grid.width, world.stream.grid.height)
        self.turns, self.leave = isinstance(world, PanTiltWorld), False
        start = world.boxes.pose[:2]
        self.command = rig.limits.nearest(start, start)
        self.poses = deque[tuple[float, ...]](maxlen=REMEMBERED_POSES)

    def check(self, frame: Frame) -> None:
        """Raise if the frame does not fit with the earlier ones."""
        if (size := frame.image.shape[1::-1]) != self.size:
            self.rig.check_size(*size)
            raise ValueError(
                f"the frame is {size[0]}x{size[1]} and earlier ones {self.size[0]}x"
                f"{self.size[1]}; call reset() before a change of size"
            )
        if (frame.pose is not None) != self.turns:
            raise ValueError("give a pose at every step or at none; call reset() to change over")
        for detection in frame.detections if len(self.poses) == REMEMBERED_POSES else ():
            if _time_of(detection, frame) < self.poses[0][0]:
                raise ValueError(
                    f"seen_at is {detection.seen_at}, more than {REMEMBERED_POSES} frames ago, "
                    "and the head's pose then is no longer known; drop that detection"
                )

    def set_task(self, model: Model, own: OwnMaps) -> None:
        index = self.eye.fixation.index
        self.search, self.leave = LiveSearch(self.search.seed, index, index), True
        self.world.stream.set_task(model, own)
        self.world.forget_values()

    def step(self, frame: Frame, interval_s: float | None) -> Gaze:
        """`interval_s` is the time since the frame before, or None at the first."""
        world, eye, index = self.world, self.eye, self.eye.fixation.index
        world.steer(frame.pose, frame.priority)
        if frame.pose is not None:
            self.poses.append((frame.time_s, *frame.pose.tolist()))
        if self.leave:
            eye.end_at(1000 * frame.time_s)
        cut = interval_s is not None and world.advance(frame.image, frame.time_s, [eye]).cut
        if frame.detections:
            world.take_boxes([self._held(found, frame) for found in frame.detections], eye)
        world.boxes.expire(frame.time_s)
        if not self.leave:
            self.search.hold(world, eye, frame.time_s)
        world.enforce_priority([eye], frame.time_s)
        loop.run_until(eye, world, frame.time_s)
        self.search.note(world, eye)
        fixation, box, self.leave = eye.fixation, world.boxes.attended, False
        gaze = Gaze(
            action=fixation.action,
            dwell_ms=fixation.duration_ms,
            remaining_ms=min(fixation.duration_ms, eye.end_ms - 1000 * frame.time_s),
            fixation=fixation.index,
            shifted=fixation.index > index,
            cut=cut,
            detection=box.label if box else None,
            outcome=self.search.outcome,
            **world.aim(eye)._asdict(),
        )
        return self._with_angles(gaze, frame.pose, interval_s or 0)

    def _held(self, detection: Detection, frame: Frame) -> HeldBox:
        first, last = np.reshape(detection.box, (2, 2)).clip(0, self.size)
        time_s, pose = _time_of(detection, frame), self.world.boxes.pose
        if self.turns and time_s < frame.time_s:
            pose = np.array(min(self.poses, key=lambda then: abs(then[0] - time_s))[1:])
        until_s = time_s + detection.lifetime_s
        return HeldBox(
            detection.label, detection.share, until_s, (first + last) / 2, (last - first) / 2, pose
        )

    def _with_angles(self, gaze: Gaze, pose: Doubles | None, seconds: float) -> Gaze:
        camera, limits = self.rig.camera, self.rig.limits
        if not camera:
            return gaze
        ray = np.array(gaze.ray) if gaze.ray else camera.rays((gaze.x, gaze.y))
        angles = pan_and_tilt(ray if pose is None else rotation(*pose) @ ray)
        goal = limits.nearest(angles, self.command)
        self.command = limits.towards(self.command, goal, seconds)
        (pan, tilt), (goal_pan, goal_tilt) = self.command.tolist(), goal.tolist()
        return replace(
            gaze,
            ray=tuple(ray.tolist()),
            pan_deg=pan,
            tilt_deg=tilt,
            target_pan_deg=goal_pan,
            target_tilt_deg=goal_tilt,
        )


def _time_of(detection: Detection, frame: Frame) -> float:
    return frame.time_s if detection.seen_at is None else detection.seen_at - frame.start_s


def restricted(
    in_range: Priority, priority: Weights | None = None, reachable: Weights | None = None
) -> Priority:
    """The cells in a head's range, times the user's standing maps."""
    standing = in_range if reachable is None else in_range.within(reachable)
    standing = standing if priority is None else standing.times(priority)
    if not standing.weights.any():
        raise ValueError(
            "the limits, the mask of what can be reached and the priority together leave nowhere "
            "to look; allow a region of at least a few degrees"
        )
    return replace(standing, weights=standing.weights / standing.weights.max())


@lru_cache(maxsize=8)
def warm_up(model: Model) -> None:
    """Load the network and the compiled code now, so that no step has to."""
    frame, grid = np.zeros((96, 96, 3), np.uint8), Grid.over(96, 96, 14.0)
    world = FixedCameraWorld(Stream(frame, model, OwnMaps(), grid, 14.0), None, Limits())
    loop.fixate(world.open_eye(0, 1), world)
