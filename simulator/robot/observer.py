"""The loop one frame at a time, for a live camera or a robot."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Literal

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazeforage.camera.intrinsics import Camera
from gazeforage.camera.joints import Limits, checked_pose
from gazeforage.constants import WatchingLike
from gazeforage.guidance.priority import Weights
from gazeforage.io.outputs import OutputGuard, PathLike, own_format
from gazeforage.maps import MapLike, OwnMaps, checked_map
from gazeforage.model import Model, ModelLike, load_model, model_for
from gazeforage.perception.images import ImageSource, read_image
from gazeforage.perception.stored_formats import loading
from gazeforage.perception.targets.target import TargetLike
from gazeforage.robot import saved_state
from gazeforage.robot.debug_picture import debug_picture
from gazeforage.robot.detection import Detection, checked_detections
from gazeforage.robot.frame_clock import FrameClock
from gazeforage.robot.gaze import Gaze
from gazeforage.robot.live_run import Frame, LiveRun, restricted, warm_up
from gazeforage.robot.log_file import LogWriter
from gazeforage.robot.rig import Rig
from gazeforage.settings import whole_number
from gazeforage.task import Task
from gazeforage.worlds.live import ObserverMaps

Doubles = NDArray[np.float64]
_SETTINGS = ("ppd", "seed", "color", "observer", "exploration", "memory_s", "time_lapse")
_NO_FUNCTIONS = "a function cannot be saved or logged; give `step` the maps that it returns"


class Observer:
    """A simulated observer for a live camera: give it frames, and it says where to look.

    Parameters
    ----------
    model
        A name, a file or a `Model`: by default "human" or, with a target, "search".
    ppd, camera
        The scale: pixels per degree, or a `Camera`, with which targets come as rays and angles
        too. With neither, a frame's longer side spans 33 degrees.
    seed, observer
        The same seed and observer number give the same gaze.
    limits
        The ranges and speeds of the head's joints.
    color
        The order of the frames' channels: "rgb", or OpenCV's "bgr".
    cue, find
        What to search for, as for `Scene`. Once found, it holds the gaze for as long as it stays.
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
        model: ModelLike | None = None,
        ppd: float | None = None,
        seed: int = 0,
        *,
        camera: Camera | None = None,
        limits: Limits | None = None,
        color: Literal["rgb", "bgr"] = "rgb",
        observer: int = 1,
        cue: ImageSource | None = None,
        find: TargetLike | None = None,
        saliency: MapLike | None = None,
        value: MapLike | None = None,
        watching: WatchingLike = None,
        exploration: float = 1.0,
        memory_s: float = 60.0,
        time_lapse: bool = False,
    ) -> None:
        self._rig = rig = Rig.checked(camera, limits, ppd, exploration, memory_s)
        self.camera, self.limits, self.ppd = rig.camera, rig.limits, rig.ppd
        self.exploration, self.memory_s = rig.exploration, rig.memory_s
        if str(color).lower() not in ("rgb", "bgr"):
            raise ValueError(f"color must be 'rgb' or 'bgr' (OpenCV's order); got {color!r}")
        self.color, self.time_lapse = color.lower(), bool(time_lapse)
        self.observer = whole_number("observer", observer, 1)
        self._standing: dict[str, Weights] = {}
        self._log: LogWriter | None = None
        self.reset(seed)
        self.set_task(model, watching, cue=cue, find=find, saliency=saliency, value=value)

    def reset(self, seed: int | None = None) -> None:
        """Forget all that was seen. The task, the priority and the mask stay."""
        if seed is not None:
            self.seed = whole_number("seed", seed, 0)
        self._run: LiveRun | None = None
        self._last: tuple[NDArray[np.uint8], Gaze] | None = None
        self._clock = FrameClock()
        self._note("reset", seed=self.seed)

    def step(
        self,
        frame: ImageSource,
        time: float | None = None,
        pose: ArrayLike | None = None,
        *,
        detections: Iterable[Detection] | None = None,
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
        detections
            What your detector has found since the last step. Each `Detection` is kept for its
            lifetime, and gets its share of the looks.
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
        self._refuse_functions(own)
        clock = self._clock.advanced(time, self.time_lapse)
        first_s, time_s = clock.span_s
        found = [] if detections is None else checked_detections(detections, size, time_s)
        given = Frame(image, first_s, clock.elapsed_s, angles, weights, found)
        if run := self._run:
            run.check(given)
        interval_s = clock.elapsed_s - self._clock.elapsed_s if run else None
        run = run or self._open(image, angles, own)
        if own is not self._own:
            run.world.stream.set_task(self.model, own)
        gaze = run.step(given, interval_s)
        before, self._clock, self._own, self._last = self._own, clock, own, (image, gaze)
        if self._log:
            maps = {n: m for n, m in own._asdict().items() if m is not getattr(before, n)}
            self._note("step", time=time_s, **given.arguments(), **maps, gaze=asdict(gaze))
        return gaze

    def interrupt(self) -> None:
        """End the present fixation, so that the next step chooses a target."""
        if self._run:
            self._run.leave = True
        self._note("interrupt")

    def forget_detections(self, label: str | None = None) -> None:
        """Drop the boxes with this label, or all of them, before their lifetimes end."""
        label = None if label is None else str(label)
        if self._run:
            self._run.world.boxes.forget(label)
        self._note("forget_detections", label=label)

    def set_task(
        self,
        model: ModelLike | None = None,
        watching: WatchingLike = None,
        *,
        cue: ImageSource | None = None,
        find: TargetLike | None = None,
        saliency: MapLike | None = None,
        value: MapLike | None = None,
    ) -> None:
        """Change the model, the search target and your own maps, from the next step on."""
        model = model_for(model, find, cue).with_watching(watching)
        own = OwnMaps().updated(model, None, saliency=saliency, value=value)
        self._refuse_functions(own)
        task = model.task.stored() if self._log and model.task else {}
        self.model, self._own = model, own
        warm_up(model.for_warming_up())
        if self._run:
            self._run.set_task(model, own)
        if self._log:
            self._note("set_task", model=model.to_dict(), **own._asdict(), **task)

    def set_model(self, model: ModelLike) -> None:
        """Change the model. Your own maps stay, and so does the target if the model searches."""
        if (model := load_model(model)).searches and not model.task:
            model = replace(model, task=self.model.task)
        self.set_task(model, saliency=self._own.saliency, value=self._own.value)

    def set_priority(self, priority: ArrayLike | None) -> None:
        """Weigh later choices by a map, until you give None. No target lies where it is 0.

        The map covers the frame or, if steps have a pose, all directions: pan from -180 at the left
        to 180, and tilt from 90 at the top to -90. Any resolution will do.
        """
        self._set_standing("priority", priority)
        self._note("set_priority", priority=self._standing.get("priority"))

    def set_reachable(self, mask: ArrayLike | None) -> None:
        """Allow targets only where the mask is true. It is laid out as for `set_priority`."""
        self._set_standing("reachable", mask)
        self._note("set_reachable", mask=self._standing.get("reachable"))

    def maps(self) -> ObserverMaps:
        """Value, depletion, memory and the density of the next target, as arrays.

        They are those of a saccade made now. Asking for them changes no later gaze.

        Examples
        --------
        >>> import gazeforage as gf
        >>> eye = Observer(ppd=24)
        >>> gaze = eye.step(gf.sample_image(), time=0)
        >>> maps = eye.maps()
        >>> maps.value.shape, maps.extent, round(float(maps.next_gaze.sum()), 3)
        ((71, 95), (0, 800, 600, 0), 1.0)
        """
        if not self._run:
            raise ValueError("there are no maps before the first frame; call step() first")
        eye = self._run.eye.copy()
        eye.end_at(1000 * self._clock.elapsed_s)
        return self._run.world.forecast(eye)

    def picture(self, width: int = 960) -> NDArray[np.uint8]:
        """The last frame with its target, its boxes and the reason for the look, beside `maps`.

        It is `width` pixels wide, and has the order of colours that the frames have.
        """
        if not (self._run and self._last):
            raise ValueError("there is no frame to draw; call step() first")
        picture = debug_picture(*self._last, self.maps(), self._run.world.boxes, width)
        return cv2.cvtColor(picture, cv2.COLOR_RGB2BGR) if self.color == "bgr" else picture

    def start_log(self, path: PathLike, *, force: bool = False) -> ExitStack:
        """Write the state, and from now on every frame, pose, call and decision, for `replay`.

        The log ends with `stop_log`, or with the `with` block that this call opens. No existing
        file is replaced without `force`.
        """
        state = np.frombuffer(self.state(), np.uint8)[None]
        log = LogWriter(path, force)
        self.stop_log()
        self._log = log
        self._note("start", state=state)
        (stack := ExitStack()).callback(self.stop_log)
        return stack

    def stop_log(self) -> None:
        """Close the log, if there is one."""
        log, self._log = self._log, None
        if log:
            log.close()

    def state(self) -> bytes:
        """All that `from_state` needs to go on exactly as this observer would."""
        if any(map(callable, self._own)):
            raise ValueError(_NO_FUNCTIONS)
        run = self._run
        header: dict[str, Any] = {
            "model": self.model.to_dict(),
            "camera": self.camera and asdict(self.camera),
            "limits": self.camera and asdict(self.limits),
            "settings": {name: getattr(self, name) for name in _SETTINGS},
            **saved_state.entries_of(run, self._clock),
        }
        own = {role: np.asarray(m) for role, m in self._own._asdict().items() if m is not None}
        arrays = saved_state.state_of(run.world, run.eye) if run else {}
        for name, entry in (self.model.task.stored() if self.model.task else {}).items():
            (header if isinstance(entry, str) else arrays)[name] = entry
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
            model = Model.from_dict(header["model"], "its model")
            observer = cls(
                replace(model, task=Task.restored(header | arrays)),
                camera=header["camera"] and Camera(**header["camera"]),
                limits=header["limits"] and Limits(**header["limits"]),
                saliency=arrays.get("saliency"),
                value=arrays.get("value"),
                **header["settings"],
            )
            observer.set_priority(arrays.get("priority"))
            observer.set_reachable(arrays.get("reachable"))
            if any(header["size"]):
                run = observer._open(*saved_state.blank_frame(header), observer._own)
                observer._clock = saved_state.resume(run, header, arrays)
            return observer

    def _open(self, image: NDArray[np.uint8], pose: Doubles | None, own: OwnMaps) -> LiveRun:
        world = self._rig.open_world(image, pose, self.model, own)
        world.standing = restricted(world.in_range, **self._standing)
        self._run = LiveRun(world, self.seed, self.observer, self._rig)
        return self._run

    def _set_standing(self, name: str, values: ArrayLike | None) -> None:
        maps = {other: kept for other, kept in self._standing.items() if other != name}
        if values is not None:
            maps[name] = checked_map(name, values)
            if not maps[name].any():
                raise ValueError(f"{name} is zero everywhere: there is nowhere to look")
        if self._run:
            self._run.world.standing = restricted(self._run.world.in_range, **maps)
        self._standing = maps

    def _refuse_functions(self, own: OwnMaps) -> None:
        if self._log and any(map(callable, own)):
            raise ValueError(_NO_FUNCTIONS)

    def _note(self, call: str, **arguments: Any) -> None:
        """Add a call that has succeeded to the log."""
        if log := self._log:
            self._log = None  # and so it stays if the write fails
            log.write({"call": call, **arguments})
            self._log = log
