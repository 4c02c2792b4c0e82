"""The loop one frame at a time, for a live camera or a robot."""

import math
from dataclasses import asdict, replace
from functools import lru_cache
from numbers import Real
from pathlib import Path
from time import monotonic
from typing import Any, Literal

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazeforage.guidance import memory
from gazeforage.guidance.grid import Grid
from gazeforage.io.outputs import PathLike, replacing
from gazeforage.model import Model, ModelLike, load_model
from gazeforage.perception.images import MAX_PIXELS, ImageSource, read_image
from gazeforage.robot import snapshot
from gazeforage.robot.atlas import target_ranges
from gazeforage.robot.camera import Camera
from gazeforage.robot.fixed_eye import FixedEye
from gazeforage.robot.gaze import Gaze
from gazeforage.robot.joints import Limits, checked_pose, pan_and_tilt, rotation
from gazeforage.robot.steering import Weights, checked_map
from gazeforage.robot.turning_eye import Mount, TurningEye
from gazeforage.settings import pixels_per_degree, whole_number
from gazeforage.video.audience import Audience
from gazeforage.video.watching import Watching, WatchingLike, watching_for

LONGEST_RUN_S = 1e9
Doubles = NDArray[np.float64]


class Observer:
    """Give it frames with their times, and it says where to look.

    `ppd` or a `camera` gives the scale. With a camera, targets come as rays and angles too, and
    keep to `limits`. `color` is the order of the frames' channels. `observer` picks one of the
    seed's observers. The last two are for a camera that turns: `exploration` scales the pull of
    unseen directions, and `memory_s` is how soon a seen one counts as unseen again (with 0,
    nothing outside the present view is remembered).
    """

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
        watching: WatchingLike = None,
        exploration: float = 1.0,
        memory_s: float = 60.0,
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
        self.model, self.camera, self.limits = load_model(model), camera, limits or Limits()
        self.watching, self.color = watching_for(self.model, watching), color.lower()
        self.ppd = None if ppd is None else pixels_per_degree(ppd, 1, 1)
        self._scale = camera.pixels_per_degree if camera else self.ppd
        self.seed, self.observer = (
            whole_number("seed", seed, 0),
            whole_number("observer", observer, 1),
        )
        self.exploration, self.memory_s = float(exploration), float(memory_s)
        self._maps: dict[str, Weights] = {}
        self.reset()
        _warm_up(self.model)

    def reset(self, seed: int | None = None) -> None:
        """Forget all that was seen. The task, the priority and the mask stay."""
        if seed is not None:
            self.seed = whole_number("seed", seed, 0)
        self._eye: FixedEye | TurningEye | None = None
        self._size, self._command, self._leave = (0, 0), np.zeros(2), False
        self._first_s = self._last_s = 0.0
        self._wall_s: float | None = None

    def step(
        self,
        frame: ImageSource,
        time: float | None = None,
        pose: ArrayLike | None = None,
        *,
        priority: ArrayLike | None = None,
    ) -> Gaze:
        """Take a frame, and say where to look. A call that raises changes nothing.

        `time` is when it was taken, in seconds on any clock; by default, now. `pose` is the
        (pan, tilt[, roll]) in degrees that the camera had then: give it at every step, or at none.
        `priority` covers this frame, and weighs the choice of a target at this step.
        """
        image, wall_s = read_image(frame), monotonic()
        if self.color == "bgr":
            image = cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
        angles = None if pose is None else checked_pose(pose)
        weights = None if priority is None else checked_map("priority", priority)
        now_s = self._last_s + wall_s - (self._wall_s or wall_s) if time is None else time
        self._check(image.shape[1::-1], now_s, angles)
        eye, fresh, now_s = self._eye, self._eye is None, float(now_s)
        if eye is None:
            eye = self._open(image, angles)
            self._first_s = self._last_s = now_s
        shown, clock_s = None if fresh else image, now_s - self._first_s
        if isinstance(eye, TurningEye):
            assert angles is not None
            gaze = eye.step(shown, clock_s, angles, weights, self._leave)
        else:
            gaze = eye.step(shown, clock_s, weights, self._leave)
        gaze = self._with_angles(gaze, angles, now_s - self._last_s)
        self._last_s, self._wall_s, self._leave = now_s, wall_s, False
        return gaze

    def set_task(self, model: ModelLike, watching: WatchingLike = None) -> None:
        """Go on with another model. The next step chooses a target for it."""
        model = load_model(model)
        self.model, self.watching = model, watching_for(model, watching)
        _warm_up(model)
        if self._eye:
            self._eye.change_model(model, self.watching)
            self._leave = True

    def set_priority(self, priority: ArrayLike | None) -> None:
        """Weigh every later choice by a map, whose zeros forbid; None lifts it.

        It covers the frame or, if steps have a pose, all directions: pan from -180 at the left to
        180, and tilt from 90 at the top to -90. Any resolution will do.
        """
        self._set_map("priority", priority)

    def set_reachable(self, mask: ArrayLike | None) -> None:
        """Keep all targets to where the mask is true. It is laid out like the priority."""
        self._set_map("reachable", mask)

    def state(self) -> bytes:
        """All that `from_state` needs to go on exactly as this observer would."""
        header = {
            "model": self.model.to_dict(),
            "watching": self.watching.to_dict(),
            "camera": self.camera and asdict(self.camera),
            "limits": self.camera and asdict(self.limits),
            "settings": {
                name: getattr(self, name)
                for name in ("ppd", "seed", "color", "observer", "exploration", "memory_s")
            },
            "size": self._size,
            "turning": isinstance(self._eye, TurningEye),
            "running": [self._first_s, self._last_s, *self._command.tolist(), self._leave],
        }
        arrays = snapshot.state_of(self._eye.parts) if self._eye else {}
        return snapshot.pack(header, arrays | self._maps)

    @classmethod
    def from_state(cls, state: bytes) -> "Observer":
        return cls._restored(state, "the state")

    def save(self, path: PathLike) -> None:
        with replacing(path) as scratch:
            scratch.write_bytes(self.state())

    @classmethod
    def load(cls, path: PathLike) -> "Observer":
        with Path(path).open("rb") as file:
            return cls._restored(file.read(snapshot.MAX_BYTES), str(path))

    def __reduce__(self) -> tuple[Any, ...]:
        """Copies, and observers sent to other processes, go through the state too."""
        return self.from_state, (self.state(),)

    @classmethod
    def _restored(cls, state: bytes, name: str) -> "Observer":
        try:
            header, arrays = snapshot.unpack(state)
            observer = cls(
                Model.from_dict(header["model"]),
                camera=header["camera"] and Camera(**header["camera"]),
                limits=header["limits"] and Limits(**header["limits"]),
                watching=Watching.from_dict(header["watching"]),
                **header["settings"],
            )
            observer.set_priority(arrays.get("priority"))
            observer.set_reachable(arrays.get("reachable"))
            if any(header["size"]):
                observer._resume(header, arrays)
            return observer
        except (KeyError, TypeError) as error:
            raise ValueError(f"cannot load {name}: it is damaged ({error})") from None
        except ValueError as error:
            raise ValueError(f"cannot load {name}: {error}") from None

    def _resume(self, header: dict[str, Any], arrays: snapshot.Arrays) -> None:
        (width, height), pose = header["size"], np.zeros(3) if header["turning"] else None
        running = np.array(header["running"], float)
        if width * height > MAX_PIXELS or not np.isfinite(running).all():
            raise ValueError("its header is damaged")
        self._check((width, height), 0.0, pose)
        eye = self._open(np.zeros((height, width, 3), np.uint8), pose)
        eye.change_model(self.model, self.watching)  # drops what it made of the blank frame
        snapshot.put_back(eye.parts, arrays)
        entries = [memory.X, memory.Y, memory.LAST_X, memory.LAST_Y, memory.ACTION]
        bounds = (*(eye.grid.columns, eye.grid.rows) * 2, len(memory.ACTIONS))
        if not ((eye.track[entries] >= 0) & (eye.track[entries] < bounds)).all():
            raise ValueError("its track is damaged")
        self._first_s, self._last_s, pan, tilt, leave = running.tolist()
        self._command, self._leave = np.array([pan, tilt]), bool(leave)

    def _check(self, size: tuple[int, ...], time_s: float, pose: Doubles | None) -> None:
        if not isinstance(time_s, Real) or not math.isfinite(time_s):
            raise ValueError(f"time must be a number of seconds; got {time_s!r}")
        if pose is not None and not self.camera:
            raise ValueError("a pose needs a camera: Observer(camera=Camera.from_fov(...))")
        if self.camera and size != (self.camera.width, self.camera.height):
            raise ValueError(
                f"the frame is {size[0]}x{size[1]} and the camera {self.camera.width}x"
                f"{self.camera.height}; for scaled frames, use camera.resized{size}"
            )
        if not self._eye:
            return
        if size != self._size:
            raise ValueError(
                f"the frame is {size[0]}x{size[1]} and earlier ones {self._size[0]}x"
                f"{self._size[1]}; call reset() before a change of size"
            )
        if not self._last_s <= time_s <= self._first_s + LONGEST_RUN_S:
            raise ValueError(
                f"time went from {self._last_s} to {time_s}; give seconds that do not run "
                "backwards, or call reset() when the clock starts again"
            )
        if (pose is not None) != isinstance(self._eye, TurningEye):
            raise ValueError("give a pose at every step or at none; call reset() to change over")

    def _open(self, image: NDArray[np.uint8], pose: Doubles | None) -> FixedEye | TurningEye:
        (height, width), camera = image.shape[:2], self.camera
        eye: FixedEye | TurningEye
        if camera and pose is not None:
            mount = Mount(camera, self.limits, self.exploration, self.memory_s)
            eye = TurningEye(
                image, pose, self.model, self.watching, mount, self.seed, self.observer
            )
        else:
            ppd = pixels_per_degree(self._scale, width, height)
            grid, numbers = Grid.over(width, height, ppd), [self.observer]
            audience = Audience(image, self.model, self.watching, grid, ppd, self.seed, numbers)
            eye = FixedEye(audience, self._in_range(grid))
        eye.restrict(self._maps.get("priority"), self._maps.get("reachable"))
        start = np.zeros(2) if pose is None else pose[:2]
        self._eye, self._size = eye, (width, height)
        self._command = self.limits.nearest(start, start)
        return eye

    def _in_range(self, grid: Grid) -> Weights:
        if not self.camera:
            return np.ones((grid.rows, grid.columns), np.float32)
        angles = pan_and_tilt(self.camera.lattice(grid.columns, grid.rows))
        least, most = target_ranges(self.camera, self.limits)
        return ((least <= angles) & (angles <= most)).all(axis=-1).astype(np.float32)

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

    def _set_map(self, name: str, values: ArrayLike | None) -> None:
        maps = {other: kept for other, kept in self._maps.items() if other != name}
        if values is not None:
            maps[name] = checked_map(name, values)
            if not maps[name].any():
                raise ValueError(f"{name} is zero everywhere: there is nowhere to look")
        if self._eye:
            self._eye.restrict(maps.get("priority"), maps.get("reachable"))
        self._maps = maps


@lru_cache(maxsize=8)
def _warm_up(model: Model) -> None:
    """Load the network and the compiled code now, so that no step has to."""
    frame = np.zeros((96, 96, 3), np.uint8)
    Audience(frame, model, Watching(), Grid.over(96, 96, 14.0), 14.0, 0, [1]).shift(0)
