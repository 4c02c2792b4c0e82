"""An observer's state as bytes: a NumPy archive of plain arrays, with a header in JSON."""

import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import replace
from operator import attrgetter
from typing import Any

import numpy as np

from gazeforage.constants import Watching
from gazeforage.guidance.eye import NEVER_MS, Eye
from gazeforage.model import Model
from gazeforage.perception.images import MAX_PIXELS
from gazeforage.perception.stored_formats import Entries, StoredFormat
from gazeforage.robot.frame_clock import FrameClock
from gazeforage.robot.live_run import LiveRun
from gazeforage.robot.live_search import LiveSearch
from gazeforage.worlds.boxes import MOST_BOXES, HeldBox
from gazeforage.worlds.live import LiveWorld
from gazeforage.worlds.pan_tilt import PanTiltWorld

MAX_BYTES = 2**29

Arrays = dict[str, np.ndarray]

# Each stored key with the world's attribute that it holds. Attributes may be renamed; keys not.
_KEY_FRAME = {
    "key_frame.time_s": "stream.frames.time_s",
    "key_frame.moved_s": "stream.frames.moved_s",
    "key_frame.image": "stream.frames.image",
    "key_frame.grey": "stream.frames.grey",
    "key_frame.motion": "stream.frames.motion",
    "key_frame.drift": "stream.frames.drift",
    "key_frame.unexplained": "stream.frames.unexplained",
    "key_frame.is_picture": "stream.frames.is_picture",
    "shot.began_s": "stream.frames.shot.began_s",
    "shot.habit": "stream.frames.shot.habit",
    "shot.onset": "stream.frames.shot.onset",
    "shot.followed": "stream.frames.shot.followed",
    "shot.surprise": "stream.frames.shot.surprise",
    "shot.pan": "stream.frames.shot.pan",
}
_FIXED = _KEY_FRAME | {"objects.table": "objects", "objects.places": "object_places"}
_TURNING = _KEY_FRAME | {
    "key_frame.pose": "key_pose",
    "key_frame.target": "key_target",
    "objects.table": "objects",
    "objects.rays": "object_rays",
    "panorama.maps": "panorama.maps",
    "panorama.seen": "panorama.seen",
    "panorama.offset": "offset",
    "head.target": "target",
    "head.exploring": "exploring",
    "head.arrived": "arrived",
    "head.nearest_deg": "nearest_deg",
    "head.progress_s": "progress_s",
    "head.pose": "pose",
    "head.worths": "worths",
}


def entries_of(run: LiveRun | None, clock: FrameClock) -> Entries:
    """The header's entries on what is under way."""
    if run is None:
        return {"size": (0, 0), "turning": False}
    boxes = [
        {name: np.asarray(value).tolist() for name, value in vars(box).items()}
        for box in run.world.boxes.held
    ]
    return {
        "size": run.size,
        "turning": run.turns,
        "running": [*clock.span_s, *run.command.tolist(), run.leave],
        "boxes": boxes,
        "poses": list(run.poses),
        "search": [run.search.began, run.search.judged, run.search.outcome],
    }


def blank_frame(header: Entries) -> tuple[np.ndarray, np.ndarray | None]:
    """A frame and a pose with which to open the run that `resume` overwrites."""
    width, height = header["size"]
    if width * height > MAX_PIXELS:
        raise ValueError("its header is damaged")
    return np.zeros((height, width, 3), np.uint8), np.zeros(3) if header["turning"] else None


def resume(run: LiveRun, header: Entries, arrays: Arrays) -> FrameClock:
    """Overwrite a run that was just opened, and return its clock."""
    _restore(run.world, run.eye, arrays)
    stream = run.world.stream
    stream.set_task(stream.model, stream.own)  # drops what it made of the blank frame
    first_s, last_s, *command, leave = _finite(header["running"], 5).tolist()
    run.command, run.leave = np.array(command), bool(leave)
    run.poses.extend(tuple(_finite(row, 4).tolist()) for row in header["poses"])
    run.world.boxes.held = [_box(**entries) for entries in header["boxes"][:MOST_BOXES]]
    began, judged, outcome = header.get("search", (0, 0, None))
    run.search = LiveSearch(run.search.seed, int(began), int(judged), outcome and str(outcome))
    if isinstance(run.world, PanTiltWorld):
        run.world.boxes.pose = run.world.pose
    return FrameClock((first_s, last_s), started=True)


def _box(label: str, attended: bool, owed: float | None, **numbers: Any) -> HeldBox:
    share, until_s, owed_or_0 = _finite([numbers["share"], numbers["until_s"], owed or 0], 3)
    middle, half, drift = (_finite(numbers[name], 2) for name in ("middle", "half", "drift"))
    owed, pose = None if owed is None else owed_or_0, _finite(numbers["pose"], 3)
    return HeldBox(str(label), share, until_s, middle, half, pose, owed, bool(attended), drift)


def _finite(stored: Any, count: int) -> np.ndarray:
    values = np.array(stored, float)
    if values.shape != (count,) or not np.isfinite(values).all():
        raise ValueError("its header is damaged")
    return values


def state_of(world: LiveWorld, eye: Eye) -> Arrays:
    arrays = {key: np.asarray(attrgetter(path)(world)) for key, path in _keys(world).items()}
    return arrays | {f"eye.{name}": values for name, values in eye.state().items()}


def _restore(world: LiveWorld, eye: Eye, arrays: Arrays) -> None:
    """Overwrite a world and an eye that were just opened, after checking each array."""
    # Later releases may add to the track, whose entries all begin at 0.
    spare = max(0, len(eye.state()["track"]) - len(arrays["eye.track"]))
    arrays = arrays | {"eye.track": np.pad(arrays["eye.track"], (0, spare))}
    for key, fresh in state_of(world, eye).items():
        stored = arrays[key]
        if (stored.shape, stored.dtype) != (fresh.shape, fresh.dtype) or not np.isfinite(
            stored
        ).all():
            raise ValueError(f"its {key} is damaged")
    eye.restore({name: arrays[f"eye.{name}"] for name in eye.state()})
    for key, path in _keys(world).items():
        owner, _, name = path.rpartition(".")
        value = arrays[key] if arrays[key].ndim else arrays[key].item()
        setattr(attrgetter(owner)(world) if owner else world, name, value)


def _keys(world: LiveWorld) -> Mapping[str, str]:
    return _TURNING if isinstance(world, PanTiltWorld) else _FIXED


def _with_own_keys(version_1: Entries) -> Entries:
    """Version 1 named its arrays after classes, and kept the fit to video beside the model."""
    # It took every scene for a moving one, and goes on so until it is given another task.
    watching = replace(Watching.from_dict(version_1["watching"]), still_after_s=1e9)
    model = Model.from_dict(version_1["model"]).with_watching(watching)
    old = version_1["arrays"]
    arrays = {name: old[name] for name in ("priority", "reachable") if name in old}
    if any(version_1["size"]):
        arrays["key_frame.time_s"] = arrays["key_frame.moved_s"] = old["Footage.key_time_s"]
        arrays |= {
            f"key_frame.{n}": old[f"Footage.{n}"] for n in ("image", "grey", "motion", "drift")
        }
        arrays |= _shot_arrays(old)
        observer = version_1["settings"]["observer"]
        arrays |= _turning_arrays(old, observer) if version_1["turning"] else _fixed_arrays(old)
    return version_1 | {"model": model.to_dict(), "arrays": arrays, "boxes": [], "poses": []}


def _shot_arrays(old: Arrays) -> Arrays:
    """Version 1 kept nothing of a shot but its motion."""
    nothing = np.zeros_like(old["Footage.motion"])
    return {
        "key_frame.unexplained": np.array(0.0),
        "key_frame.is_picture": np.array(False),
        "shot.began_s": old["Footage.key_time_s"],
        **{f"shot.{name}": nothing.copy() for name in ("habit", "onset", "followed")},
        "shot.surprise": np.array(0.0),
        "shot.pan": np.zeros(2),
    }


def _fixed_arrays(old: Arrays) -> Arrays:
    fixation = old["Audience.fixations"][0] + (0, 0, 0, 0, 0, 0, 1, 0)  # onset was action -1
    return {
        "eye.track": old["Audience.tracks"][0],
        "eye.traces": old["Audience.traces"][0],
        "eye.stream": old["Audience.streams"][0],
        "eye.fixation": fixation,
        "eye.clock_ms": np.array([fixation[4] + fixation[5], old["Audience.rested_ms"][0]]),
        "objects.table": old["FixedEye.objects"],
        "objects.places": old["Audience.marks"],
    }


def _turning_arrays(old: Arrays, observer: int) -> Arrays:
    eye = {key.removeprefix("TurningEye."): values for key, values in old.items()}
    end_ms, dwell_ms = 1000 * eye["ends_s"], eye["dwell_ms"]
    fixation = [observer, eye["fixation"], 0, 0, end_ms - dwell_ms, dwell_ms, eye["action"] + 1, 0]
    head = ("target", "exploring", "arrived", "nearest_deg", "progress_s")
    return {
        **{f"eye.{name}": eye[name] for name in ("track", "traces", "stream")},
        **{f"head.{name}": eye[name] for name in head},
        "eye.fixation": np.array(fixation, float),
        "eye.clock_ms": np.array([end_ms if eye["arrived"] else NEVER_MS, 1000 * eye["rested_s"]]),
        "key_frame.pose": eye["key_pose"],
        "key_frame.target": eye["anchor"],
        "objects.table": eye["objects"],
        "objects.rays": eye["object_rays"],
        "panorama.maps": old["Atlas.maps"],
        "panorama.seen": old["Atlas.seen"],
        "panorama.offset": eye["offset"],
        "head.pose": eye["key_pose"],
        "head.worths": np.zeros(2),
    }


STATE_FORMAT = StoredFormat(
    "gazeforage-observer", "an observer's state", "`Observer.save`", [_with_own_keys]
)


def pack(header: Mapping[str, Any], arrays: Arrays) -> bytes:
    text = json.dumps(STATE_FORMAT.stamp | dict(header))
    contents: dict = {"header": np.frombuffer(text.encode(), np.uint8), **arrays}
    np.savez(buffer := io.BytesIO(), **contents)
    return buffer.getvalue()


def unpack(state: bytes) -> tuple[Entries, Arrays]:
    """The header and the arrays, in the present version."""
    try:
        with zipfile.ZipFile(io.BytesIO(state)) as listing:
            fits = sum(entry.file_size for entry in listing.infolist()) <= MAX_BYTES
        with np.lib.npyio.NpzFile(io.BytesIO(state), allow_pickle=False) as archive:
            arrays = dict(archive) if fits else {}
        stored = json.loads(arrays.pop("header").tobytes()) | {"arrays": arrays}
    except (ValueError, KeyError, TypeError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error):
        stored = None
    header = STATE_FORMAT.upgraded(stored)
    return header, header.pop("arrays")
