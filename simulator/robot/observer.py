"""The loop one frame at a time, for a live camera or a robot."""

from dataclasses import asdict, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazeforage import loop
from gazeforage.camera.intrinsics import Camera
from gazeforage.camera.joints import Limits, checked_pose, pan_and_tilt, rotation
from gazeforage.constants import WatchingLike
from gazeforage.guidance.eye import Eye
from gazeforage.guidance.grid import Grid
from gazeforage.guidance.priority import Priority, Weights
from gazeforage.io.outputs import OutputGuard, PathLike, own_format
from gazeforage.maps import MapLike, OwnMaps, checked_map
from gazeforage.model import Model, ModelLike, load_model
from gazeforage.perception.images import MAX_PIXELS, ImageSource, read_image
from gazeforage.perception.stored_formats import loading
from gazeforage.robot import saved_state
from gazeforage.robot.frame_clock import LONGEST_RUN_S, FrameClock
from gazeforage.robot.gaze import Gaze
from gazeforage.settings import pixels_per_degree, whole_number
from gazeforage.worlds.fixed_camera import FixedCameraWorld
from gazeforage.worlds.frame_maps import Stream
from gazeforage.worlds.live import LiveWorld
from gazeforage.worlds.pan_tilt import Mount, PanTiltWorld

Doubles = NDArray[np.float64]
_SETTINGS = ("ppd", "seed", "color", "observer", "exploration", "memory_s", "time_lapse")


class Observer:
    """Give it frames with their times, and it says where to look.

    Parameters
    ----------
    model
        A name, a file or a `Model`.
    ppd, camera
        The scale: pixels per degree, or a `Camera`, with which targets come as rays and angles
        too. With neither, a frame's longer side spans 33 degrees.
    seed, observer
        The same two give the same gaze.
    limits
        The ranges and speeds of the head's joints.
    color
        The order of the frames' channels: "rgb", or OpenCV's "bgr".
    saliency, value
        Your own maps of a frame instead of the model's, as for `Scene`.
    watching
        A fit to video, or its file, instead of the model's own.
    exploration, memory_s
        For a camera that turns: a factor on the pull of unseen directions, and the seconds in
        which a seen one comes to count as unseen. With 0 s, only the present view is known.
    time_lapse
        Accept recorded frames that are all several seconds apart. Otherwise such times are
        refused, since they are usually milliseconds.

    Examples
    --------
    >>> import gazeforage as gf
    >>> eye, frame = Observer(ppd=24), gf.sample_image()
    >>> gazes = [eye.step(frame, time=number / 10) for number in range(20)]
    >>> (gazes[0].x, gazes[0].y), gazes[-1].fixation > 2
    ((400.0, 300.0), True)
    """

    model: Model
    _own: OwnMaps

    def __init__(
        self,
        model: ModelLike = "human",
        ppd: float | None = None,
        seed: int = 0,
        *,
        camera: Camera | None = None,
        limits: Limits | None = None,
        color: Literal["rgb", "bgr"] = "rgb",
        observer: int = 1,
        saliency: MapLike | None = None,
        value: MapLike | None = None,
        watching: WatchingLike = None,
        exploration: float = 1.0,
        memory_s: float = 60.0,
        time_lapse: bool = False,
    ) -> None:
        if not isinstance(camera, Camera | None) or not isinstance(limits, Limits | None):
            raise TypeError("camera is a gazeforage.Camera, and limits a gazeforage.Limits")
        if camera and ppd is not None:
            raise ValueError("give ppd or a camera, not both: a camera has its own scale")
        if limits and not camera:
            raise ValueError("limits are angles, and need a camera; try Camera.from_fov")
        if str(color).lower() not in ("rgb", "bgr"):
            raise ValueError(f"color must be 'rgb' or 'bgr' (OpenCV's order); got {color!r}")
        if not (0 <= exploration <= 1e6 and 0 <= memory_s <= LONGEST_RUN_S):
            raise ValueError("exploration and memory_s must be finite, and 0 or more")
        self.camera, self.limits, self.color = camera, limits or Limits(), color.lower()
        self.ppd = None if ppd is None else pixels_per_degree(ppd, 1, 1)
        self.observer, self.time_lapse = whole_number("observer", observer, 1), bool(time_lapse)
        self.exploration, self.memory_s = float(exploration), float(memory_s)
        self._standing: dict[str, Weights] = {}
        self.reset(seed)
        self.set_task(model, watching, saliency=saliency, value=value)

    def reset(self, seed: int | None = None) -> None:
        """Forget all that was seen. The task, the priority and the mask stay."""
        if seed is not None:
            self.seed = whole_number("seed", seed, 0)
        self._running: tuple[LiveWorld, Eye] | None = None
        self._clock = FrameClock()
        self._size, self._command, self._leave = (0, 0), np.zeros(2), False

    def step(
        self,
        frame: ImageSource,
        time: float | None = None,
        pose: ArrayLike | None = None,
        *,
        priority: ArrayLike | None = None,
        saliency: ArrayLike | None = None,
        value: ArrayLike | None = None,
    ) -> Gaze:
        """Take a frame, and say where to look. A call with a bad argument changes nothing.

        Parameters
        ----------
        frame
            An array, a Pillow image or a file. All frames have one size.
        time
            When it was taken, in seconds on any clock; by default, now.
        pose
            The (pan, tilt) or (pan, tilt, roll) in degrees that the camera had then. Give it at
            every step, or at none.
        priority
            A map of this frame that weighs the choice of a target at this step alone.
        saliency, value
            Your own maps of this frame. Each replaces the model's until you give another.
        """
        image = read_image(frame)
        if self.color == "bgr":
            image = cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
        size, angles = image.shape[1::-1], None if pose is None else checked_pose(pose)
        weights = None if priority is None else checked_map("priority", priority, size)
        own = self._own.updated(self.model, size, saliency=saliency, value=value)
        clock = self._clock.advanced(time, self.time_lapse)
        self._check(size, angles)
        opening = self._running is None
        world, eye = self._running or self._open(image, angles, own)
        if own is not self._own:
            world.stream.set_task(self.model, own)
        index, now_s = eye.fixation.index, clock.elapsed_s
        world.steer(angles, weights)
        if self._leave:
            eye.end_at(1000 * now_s)
        cut = not opening and world.advance(image, now_s, [eye]).cut
        world.enforce_priority([eye], now_s)
        loop.run_until(eye, world, now_s)
        fixation = eye.fixation
        gaze = Gaze(
            action=fixation.action,
            dwell_ms=fixation.duration_ms,
            remaining_ms=min(fixation.duration_ms, eye.end_ms - 1000 * now_s),
            fixation=fixation.index,
            shifted=fixation.index > index,
            cut=cut,
            **world.aim(eye)._asdict(),
        )
        gaze = self._with_angles(gaze, angles, now_s - self._clock.elapsed_s)
        self._clock, self._own, self._leave = clock, own, False
        return gaze

    def set_task(
        self,
        model: ModelLike,
        watching: WatchingLike = None,
        *,
        saliency: MapLike | None = None,
        value: MapLike | None = None,
    ) -> None:
        """Go on with another model, or other maps of your own. The next step chooses a target."""
        model = load_model(model).with_watching(watching)
        self._own = OwnMaps().updated(model, None, saliency=saliency, value=value)
        self.model = model
        _warm_up(model)
        if self._running:
            world = self._running[0]
            world.stream.set_task(model, self._own)
            world.forget_values()
            self._leave = True

    def set_priority(self, priority: ArrayLike | None) -> None:
        """Weigh every later choice by a map, whose zeros forbid; None lifts it.

        It covers the frame or, if steps have a pose, all directions: pan from -180 at the left to
        180, and tilt from 90 at the top to -90. Any resolution will do.
        """
        self._set_standing("priority", priority)

    def set_reachable(self, mask: ArrayLike | None) -> None:
        """Keep all targets to where the mask is true. It is laid out like the priority."""
        self._set_standing("reachable", mask)

    def state(self) -> bytes:
        """All that `from_state` needs to go on exactly as this observer would."""
        if any(map(callable, self._own)):
            raise ValueError("a function cannot be saved; give `step` the maps that it returns")
        header = {
            "model": self.model.to_dict(),
            "camera": self.camera and asdict(self.camera),
            "limits": self.camera and asdict(self.limits),
            "settings": {name: getattr(self, name) for name in _SETTINGS},
            "size": self._size,
            "turning": self._turns,
            "running": [*self._clock.span_s, *self._command.tolist(), self._leave],
        }
        own = {role: np.asarray(m) for role, m in self._own._asdict().items() if m is not None}
        arrays = saved_state.state_of(*self._running) if self._running else {}
        return saved_state.pack(header, arrays | self._standing | own)

    @classmethod
    def from_state(cls, state: bytes) -> "Observer":
        """The observer whose `state` this is."""
        return cls._restored(state, "the state")

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write `state` to a file. Without `force`, only another observer's state is replaced."""
        kind = own_format(saved_state.STATE_FORMAT.name)
        with OutputGuard(force=force).writing(path, kind) as scratch:
            scratch.write_bytes(self.state())

    @classmethod
    def load(cls, path: PathLike) -> "Observer":
        """The observer that `save` wrote, in this release or an earlier one."""
        with Path(path).open("rb") as file:
            return cls._restored(file.read(saved_state.MAX_BYTES), str(path))

    def __reduce__(self) -> tuple[Any, ...]:
        """Copies, and observers sent to other processes, go through the state too."""
        return self.from_state, (self.state(),)

    @classmethod
    def _restored(cls, state: bytes, name: str) -> "Observer":
        with loading(name):
            header, arrays = saved_state.unpack(state)
            observer = cls(
                Model.from_dict(header["model"], "its model"),
                camera=header["camera"] and Camera(**header["camera"]),
                limits=header["limits"] and Limits(**header["limits"]),
                saliency=arrays.get("saliency"),
                value=arrays.get("value"),
                **header["settings"],
            )
            observer.set_priority(arrays.get("priority"))
            observer.set_reachable(arrays.get("reachable"))
            if any(header["size"]):
                observer._resume(header, arrays)
            return observer

    def _resume(self, header: dict[str, Any], arrays: saved_state.Arrays) -> None:
        (width, height), pose = header["size"], np.zeros(3) if header["turning"] else None
        running = np.array(header["running"], float)
        if width * height > MAX_PIXELS or not np.isfinite(running).all():
            raise ValueError("its header is damaged")
        self._check((width, height), pose)
        world, eye = self._open(np.zeros((height, width, 3), np.uint8), pose, self._own)
        saved_state.restore(world, eye, arrays)
        world.stream.set_task(self.model, self._own)  # drops what it made of the blank frame
        first_s, last_s, pan, tilt, leave = running.tolist()
        self._clock = FrameClock((first_s, last_s), started=True)
        self._command, self._leave = np.array([pan, tilt]), bool(leave)

    @property
    def _turns(self) -> bool:
        return self._running is not None and isinstance(self._running[0], PanTiltWorld)

    def _check(self, size: tuple[int, ...], pose: Doubles | None) -> None:
        if pose is not None and not self.camera:
            raise ValueError("a pose needs a camera: Observer(camera=Camera.from_fov(...))")
        if self.camera and size != (self.camera.width, self.camera.height):
            raise ValueError(
                f"the frame is {size[0]}x{size[1]} and the camera {self.camera.width}x"
                f"{self.camera.height}; for scaled frames, use camera.resized{size}"
            )
        if self._running and size != self._size:
            raise ValueError(
                f"the frame is {size[0]}x{size[1]} and earlier ones {self._size[0]}x"
                f"{self._size[1]}; call reset() before a change of size"
            )
        if self._running and (pose is not None) != self._turns:
            raise ValueError("give a pose at every step or at none; call reset() to change over")

    def _open(
        self, image: NDArray[np.uint8], pose: Doubles | None, own: OwnMaps
    ) -> tuple[LiveWorld, Eye]:
        (height, width), camera = image.shape[:2], self.camera
        ppd = pixels_per_degree(camera.pixels_per_degree if camera else self.ppd, width, height)
        stream = Stream(image, self.model, own, Grid.over(width, height, ppd), ppd)
        world: LiveWorld
        if camera and pose is not None:
            mount = Mount(camera, self.limits, self.exploration, self.memory_s)
            world = PanTiltWorld(stream, pose, mount)
        else:
            world = FixedCameraWorld(stream, camera, self.limits)
        world.standing = _restricted(world.in_range, **self._standing)
        self._running, self._size = (
            (world, world.open_eye(self.seed, self.observer)),
            (width, height),
        )
        start = np.zeros(2) if pose is None else pose[:2]
        self._command = self.limits.nearest(start, start)
        return self._running

    def _with_angles(self, gaze: Gaze, pose: Doubles | None, seconds: float) -> Gaze:
        if not self.camera:
            return gaze
        ray = np.array(gaze.ray) if gaze.ray else self.camera.rays((gaze.x, gaze.y))
        angles = pan_and_tilt(ray if pose is None else rotation(*pose) @ ray)
        goal = self.limits.nearest(angles, self._command)
        self._command = self.limits.towards(self._command, goal, seconds)
        (pan, tilt), (goal_pan, goal_tilt) = self._command.tolist(), goal.tolist()
        return replace(
            gaze,
            ray=tuple(ray.tolist()),
            pan_deg=pan,
            tilt_deg=tilt,
            target_pan_deg=goal_pan,
            target_tilt_deg=goal_tilt,
        )

    def _set_standing(self, name: str, values: ArrayLike | None) -> None:
        maps = {other: kept for other, kept in self._standing.items() if other != name}
        if values is not None:
            maps[name] = checked_map(name, values)
            if not maps[name].any():
                raise ValueError(f"{name} is zero everywhere: there is nowhere to look")
        if self._running:
            world = self._running[0]
            world.standing = _restricted(world.in_range, **maps)
        self._standing = maps


def _restricted(
    in_range: Priority, priority: Weights | None = None, reachable: Weights | None = None
) -> Priority:
    standing = in_range if reachable is None else in_range.within(reachable)
    standing = standing if priority is None else standing.times(priority)
    if not standing.weights.any():
        raise ValueError(
            "the limits, the mask of what can be reached and the priority together leave nowhere "
            "to look; allow a region of at least a few degrees"
        )
    return replace(standing, weights=standing.weights / standing.weights.max())


@lru_cache(maxsize=8)
def _warm_up(model: Model) -> None:
    """Load the network and the compiled code now, so that no step has to."""
    frame, grid = np.zeros((96, 96, 3), np.uint8), Grid.over(96, 96, 14.0)
    world = FixedCameraWorld(Stream(frame, model, OwnMaps(), grid, 14.0), None, Limits())
    loop.fixate(world.open_eye(0, 1), world)
