"""Running an observer's log again."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazeforage.guidance.proto_objects import ProtoObject
from gazeforage.io.outputs import PathLike
from gazeforage.maps import OwnMaps
from gazeforage.model import Model, ModelLike, load_model
from gazeforage.perception.stored_formats import Entries, loading
from gazeforage.robot.detection import Detection
from gazeforage.robot.gaze import Gaze
from gazeforage.robot.log_file import read_records
from gazeforage.robot.observer import Observer
from gazeforage.task import Task

# The methods that a log may call, beside `step`.
_CALLS = ("reset", "interrupt", "forget_detections", "set_task", "set_priority", "set_reachable")


class ReplayedStep(NamedTuple):
    """One step of a log. `observer` is the one that replays it, as it is just after that step."""

    time: float
    frame: NDArray[np.uint8]  # RGB
    pose: tuple[float, ...] | None
    logged: Gaze
    gaze: Gaze
    observer: Observer

    def to_row(self) -> Entries:
        """The time, the pose and both decisions, as a row of a table."""
        pose = zip(("head_pan_deg", "head_tilt_deg"), self.pose or (None, None), strict=False)
        row = {"time_s": self.time, **dict(pose)}
        for prefix, gaze in (("", self.gaze), ("logged_", self.logged)):
            fields = asdict(gaze).items()
            row |= {prefix + n: value for n, value in fields if n not in ("proto_objects", "ray")}
        return row


def replay(path: PathLike, model: ModelLike | None = None) -> Iterator[ReplayedStep]:
    """Give an observer the frames, poses and calls of a log again, one step at a time.

    Parameters
    ----------
    path
        What `Observer.start_log` wrote. One that a crash cut off is read up to its last whole
        step, with a warning.
    model
        A name, a file or a `Model` that takes the place of every model in the log. A logged head
        cannot follow another model, so that is asked for a target whenever the logged one chose.

    Yields
    ------
    ReplayedStep
        With `time` in seconds, the RGB `frame`, the `pose` in degrees, the `logged` gaze, the
        `gaze` now, and the `observer`, whose `maps` and `picture` explain it.

    Examples
    --------
    >>> import gazeforage as gf
    >>> eye = Observer(ppd=24)
    >>> with eye.start_log("run.log"):
    ...     gazes = [eye.step(gf.sample_image(), number / 4) for number in range(5)]
    >>> [step.gaze for step in replay("run.log")] == gazes
    True
    >>> [step.gaze for step in replay("run.log", "text")] == gazes
    False
    """
    # By way of its entries, as the log's models have come, so that equal ones are known as such.
    other = None if model is None else Model.from_dict(load_model(model).to_dict())
    records = read_records(path)
    first = next(records, None)
    with loading(path):
        if first is None:
            raise ValueError("it was cut off before its first record")
        observer = Observer.from_state(first["state"].tobytes())
        # The frames are logged as RGB, and their times have been checked against the wall clock.
        observer.color, observer.time_lapse = "rgb", True
        if differs := _differs(other, observer.model):
            observer.set_model(other or observer.model)
    for record in records:
        with loading(path):
            call, step = record.pop("call"), None
            if call == "step":
                step = _step(observer, record, differs)
            elif call not in _CALLS:
                raise ValueError(f"it holds the unknown call {call!r}")
            else:
                if call == "set_task":
                    logged = Model.from_dict(record["model"], "its model")
                    chosen, differs = other or logged, _differs(other, logged)
                    task = Task.restored(record) if chosen.searches else None
                    record = {role: record[role] for role in OwnMaps._fields}
                    record["model"] = replace(chosen, task=task)
                getattr(observer, call)(**record)
        if step:
            yield step


def _differs(other: Model | None, logged: Model) -> bool:
    return other is not None and other.fingerprint != logged.fingerprint


def _step(observer: Observer, record: Entries, differs: bool) -> ReplayedStep:
    fields, pose = record.pop("gaze"), record["pose"] and tuple(record["pose"])
    fields["proto_objects"] = tuple(ProtoObject(*row) for row in fields["proto_objects"])
    logged = Gaze(**fields | {"ray": fields["ray"] and tuple(fields["ray"])})
    if differs and pose and logged.shifted:
        observer.interrupt()
    record["detections"] = [Detection(**entries) for entries in record["detections"]]
    gaze = observer.step(**record)
    return ReplayedStep(record["time"], record["frame"], pose, logged, gaze, observer)
