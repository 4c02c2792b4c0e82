"""One piece of a simulation, which any worker can do: some observers on one input."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gazeforage.image_scanpaths import ImageScanpaths
from gazeforage.io.inputs import InputFile, output_stems
from gazeforage.io.map_files import MapSource, load_map, maps_for
from gazeforage.io.tables import Block, format_of
from gazeforage.model import Model
from gazeforage.perception.images import ImageSource
from gazeforage.samples import Tracker
from gazeforage.scene import Scene
from gazeforage.settings import MOST_FIXATIONS_PER_SECOND, Viewing
from gazeforage.version import VERSION
from gazeforage.visits import tally_visits

# A task takes a second or so, which bounds its memory and what an interruption loses.
FIXATIONS_PER_TASK, FOVEATED_FIXATIONS_PER_TASK, SAMPLES_PER_TASK = 50_000, 1000, 300_000
MAX_ROWS_PER_SCANPATH = 2_000_000
OVERLAY_SUFFIX = ".gaze.mp4"


@dataclass(frozen=True)
class Job:
    """What all the tasks of a simulation share."""

    model: Model
    viewing: Viewing
    whole_videos: bool
    maps: Mapping[str, MapSource] = field(default_factory=dict)
    tables: Mapping[str, Path] = field(default_factory=dict)  # fixations, samples, frame_gaze
    tracker: Tracker | None = None
    graph: Path | None = None
    plot: Path | None = None
    plot_format: str = "png"
    animate: bool = False
    version: str = VERSION

    def __getstate__(self) -> dict[str, Any]:
        # As JSON the model is small, and a cluster's worker prepares it only once.
        return self.__dict__ | {"model": json.dumps(self.model.to_dict())}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, model=_parse_model(state["model"]))

    @property
    def map_paths(self) -> list[Path]:
        return [source for source in self.maps.values() if isinstance(source, Path)]

    def observers_per_task(self) -> int:
        viewing = self.viewing
        seconds = viewing.duration or 2 * (viewing.fixations or 0) / MOST_FIXATIONS_PER_SECOND
        fixations = 1 + (viewing.fixations or seconds * MOST_FIXATIONS_PER_SECOND)
        samples = seconds * self.tracker.rate_hz if self.tracker else 0
        if max(fixations - 1, samples) > MAX_ROWS_PER_SCANPATH:
            raise ValueError(
                f"one scanpath would have more than {MAX_ROWS_PER_SCANPATH:,} fixations or "
                "samples; ask for shorter ones"
            )
        most = FOVEATED_FIXATIONS_PER_TASK if self.model.foveates else FIXATIONS_PER_TASK
        return max(1, int(min(most / fixations, SAMPLES_PER_TASK / (samples + 1))))


@lru_cache(maxsize=4)
def _parse_model(text: str) -> Model:
    return Model.from_dict(json.loads(text))


class Task(NamedTuple):
    input: InputFile
    stem: str
    observers: range
    maps: Mapping[str, MapSource]
    key: str  # differs if the result might, so that a file that has changed is done again


def _stamp(file: Path) -> tuple[int, int] | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def plan_tasks(job: Job, inputs: Sequence[InputFile], split: bool = True) -> Iterator[Task]:
    """The tasks in the order of the table. It does not depend on the number of workers."""
    end = job.viewing.observers + 1
    per_task = job.observers_per_task() if split else end
    for item, stem in zip(inputs, output_stems([item.name for item in inputs]), strict=True):
        maps, step = maps_for(job.maps, item.name, stem), end if item.is_video else per_task
        stamps = [_stamp(file) for file in (item.path, *maps.values()) if isinstance(file, Path)]
        for first in range(1, end, step):
            key = json.dumps([item.name, first, stem, item.ppd, stamps])
            yield Task(item, stem, range(first, min(first + step, end)), maps, key)


def open_scene(
    job: Job, image: ImageSource, name: str, ppd: float | None, maps: Mapping[str, MapSource]
) -> Scene:
    return Scene(image, job.model, ppd, name=name, **{r: load_map(m) for r, m in maps.items()})


class Outcome(NamedTuple):
    part: ImageScanpaths
    about: dict[str, object]  # the input's entry in the record
    scene: Scene | None = None
    frame_gaze: Block | None = None


def simulate_task(job: Job, task: Task, keep_damaged: bool = False) -> Outcome:
    item, viewing = task.input, job.viewing
    if item.path.exists() and not item.path.is_file():
        raise OSError("it is not a file, or is a folder that cannot be listed")
    if not item.is_video:
        scene = open_scene(job, item.path, item.name, item.ppd, task.maps)
        part = scene.sample_observers(viewing, task.observers)
        return Outcome(part, part.geometry, scene)
    from gazeforage.video.simulation import simulate_video

    if task.maps:
        raise ValueError("your own maps apply to still images only; simulate videos apart")
    video = simulate_video(
        item.path,
        job.model,
        observers=viewing.observers,
        duration=None if job.whole_videos else viewing.duration,
        fixations=viewing.fixations,
        ppd=item.ppd,
        seed=viewing.seed,
        name=item.name,
        overlay=job.plot and job.plot / (task.stem + OVERLAY_SUFFIX),
        keep_damaged=keep_damaged,
    )
    about = video.scanpaths.geometry | {"frames": len(video.times_ms)}
    about |= {"damage": video.damage} if video.damage else {}
    gaze = None
    if "frame_gaze" in job.tables:
        gaze = {name: values.to_numpy() for name, values in video.gaze_frame().items()}
        gaze |= {"image": item.name}
    return Outcome(video.scanpaths, about, None, gaze)


def warm_up(job: Job) -> None:
    """Load, or compile once, the code that every task will need."""
    scene = Scene(np.zeros((48, 64, 3), np.uint8), job.model, 24)
    block = scene.sample_observers(Viewing(fixations=1), range(1, 2)).columns()
    for path in job.tables.values():
        format_of(path).encode(block)


def encode_task(job: Job, task: Task) -> dict[str, bytes]:
    """Simulate, and return by name each piece of a table. Pictures are named by their suffix."""
    if job.version != VERSION:
        raise ValueError(f"its worker has gazeforage {VERSION}; install {job.version} there")
    part, about, scene, frame_gaze = simulate_task(job, task, keep_damaged=True)
    blocks = {"fixations": part.columns(), "frame_gaze": frame_gaze}
    if scene and job.tracker:
        blocks["samples"] = part.samples(job.tracker)
    pieces = {
        name: format_of(job.tables[name]).encode(block) for name, block in blocks.items() if block
    }
    pieces["about"] = json.dumps([about, len(part.rows)]).encode()
    if scene and job.graph:
        pieces["visits"] = tally_visits(part.columns()).tobytes()
    if scene and job.plot and task.observers.start == 1:
        from gazeforage.pictures.plot_files import render_pictures

        pieces |= render_pictures(scene, part, job.viewing.seed, job.plot_format, job.animate)
    return pieces
