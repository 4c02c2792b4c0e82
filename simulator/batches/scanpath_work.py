"""Simulating as a batch's work: some observers on one input, which any worker can do."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gazeforage.batches.work import BatchTask, BatchWork, OutputFile, TaskResult, new_draft
from gazeforage.image_scanpaths import ImageScanpaths
from gazeforage.io.map_files import MapSource, describe_maps, load_map, maps_for, refuse_turned
from gazeforage.io.tables import Block, format_of
from gazeforage.model import Model
from gazeforage.perception.images import ImageSource
from gazeforage.records import record_settings
from gazeforage.samples import FrameGaze, Tracker
from gazeforage.scene import Scene
from gazeforage.settings import MOST_FIXATIONS_PER_SECOND, Viewing
from gazeforage.sphere_scene import SphereScene
from gazeforage.variety import CANDIDATES
from gazeforage.visits import tally_visits

if TYPE_CHECKING:
    from gazeforage.video.simulation import VideoScanpaths

# A task takes a second or so, which bounds its memory and what an interruption loses.
FIXATIONS_PER_TASK, FOVEATED_FIXATIONS_PER_TASK, SAMPLES_PER_TASK = 50_000, 1000, 300_000
PERCEIVING_S, DRAWING_S = 0.03, 2.0
MAX_ROWS_PER_SCANPATH, MAX_SAMPLES_PER_VIDEO = 2_000_000, 50_000_000
PLOT_FORMATS = ("png", "pdf", "svg")
PICTURE, GRAPH = "picture", "graph of visits"


@dataclass(frozen=True)
class SimulationOutputs:
    """Where the results go: three tables, and folders for graphs and pictures."""

    output: Path | None = None
    samples: Path | None = None
    frame_gaze: Path | None = None
    graph: Path | None = None
    plot: Path | None = None
    plot_format: str = "png"
    animate: bool = True

    def __post_init__(self) -> None:
        if self.plot_format not in PLOT_FORMATS:
            formats = ", ".join(PLOT_FORMATS)
            raise ValueError(f"pictures are saved as {formats}, not {self.plot_format!r}")
        for name in ("output", "samples", "frame_gaze", "graph", "plot"):
            if (path := getattr(self, name)) is not None:
                object.__setattr__(self, name, Path(path).absolute())
        for name, path in self.tables.items():
            format_of(path)
            if name != "fixations" and path.suffix.lower() == ".json":
                raise ValueError(f"{path}: JSON is for fixations only; use .csv or .parquet")

    @property
    def tables(self) -> dict[str, Path]:
        named = {"fixations": self.output, "samples": self.samples, "frame_gaze": self.frame_gaze}
        return {name: path for name, path in named.items() if path}

    def picture(self, stem: str, ending: str) -> OutputFile:
        assert self.plot
        return OutputFile(self.plot / (stem + ending), PICTURE)

    def graph_file(self, stem: str) -> OutputFile:
        assert self.graph
        return OutputFile(self.graph / f"{stem}.graphml", GRAPH)


class SimulatedInput(NamedTuple):
    part: ImageScanpaths
    about: dict[str, Any]  # the input's entry in the record
    scene: Scene | SphereScene | None = None
    video: "VideoScanpaths | None" = None


@dataclass(frozen=True)
class ScanpathWork(BatchWork):
    """`whole_videos` lets a video run past the viewing's default duration, to its end."""

    model: Model
    viewing: Viewing
    whole_videos: bool
    ppd: float | None = None
    maps: Mapping[str, MapSource] = field(default_factory=dict)
    outputs: SimulationOutputs = field(default_factory=SimulationOutputs)
    tracker: Tracker | None = None

    def __post_init__(self) -> None:
        if self.viewing.spherical and self.ppd is not None:
            raise ValueError("an equirectangular picture has its own scale; leave out --ppd")
        if self.viewing.spherical and (self.tracker or self.outputs.graph):
            raise ValueError("gaze samples and graphs of visits are for flat pictures")
        if self.viewing.spherical and self.model.searches:
            raise ValueError("search is for flat pictures; on a sphere, use a turning Observer")

    @property
    def map_paths(self) -> list[Path]:
        sources = [*self.maps.values(), self.model.task and self.model.task.path]
        return [source.absolute() for source in sources if isinstance(source, Path)]

    @property
    def draws_loop(self) -> bool:
        """The loop's figure steps through a sample from its start, and can show no other."""
        return not (self.viewing.history or self.viewing.typical or self.viewing.spherical)

    def record_settings(self) -> dict[str, Any]:
        return record_settings(self.model, self.viewing) | {
            "ppd": self.ppd,
            "whole_videos": self.whole_videos,
            "maps": describe_maps(self.maps),
            "tracker": self.tracker and asdict(self.tracker),
        }

    def settings(self) -> dict[str, Any]:
        return self.record_settings() | asdict(self.outputs)

    def task_seconds(self, task: BatchTask) -> float:
        walking_s = len(task.observers) * self._seconds_per_observer
        return PERCEIVING_S + walking_s + DRAWING_S * bool(self.outputs.plot)

    def folders(self) -> list[OutputFile]:
        kinds = ((self.outputs.plot, PICTURE), (self.outputs.graph, GRAPH))
        return [OutputFile(folder, kind) for folder, kind in kinds if folder]

    def files(self, task: BatchTask) -> list[OutputFile]:
        outputs = self.outputs
        if task.input.is_video:
            return [outputs.picture(task.stem, ".gaze.mp4")] if outputs.plot else []
        names = ["scanpaths", "heatmap", *["loop"] * self.draws_loop]
        endings = [f".{name}.{outputs.plot_format}" for name in names]
        endings += [".loop.gif"] * (self.draws_loop and outputs.animate)
        pictures = [outputs.picture(task.stem, ending) for ending in endings if outputs.plot]
        return [*pictures, outputs.graph_file(task.stem)] if outputs.graph else pictures

    def split(self, task: BatchTask) -> Iterator[BatchTask]:
        return self.in_parts(task, self.viewing.observers, self._seconds_per_observer)

    def in_parts(self, task: BatchTask, scanpaths: int, seconds_each: float) -> Iterator[BatchTask]:
        """Only what goes to a file is split by observers; the observers of a video share it."""
        everyone = range(1, scanpaths + 1)
        task = task._replace(maps=maps_for(self.maps, task.input.name, task.stem))
        step = len(everyone)
        if self.outputs.output and not task.input.is_video:
            step = max(1, int(1 / seconds_each))
        for first in range(0, len(everyone), step):
            yield task._replace(observers=everyone[first : first + step])

    def warm_up(self) -> None:
        scene = Scene(np.zeros((48, 64, 3), np.uint8), self.model.for_warming_up(), 24)
        block = scene.sample_observers(Viewing(fixations=1), range(1, 2)).columns()
        for path in self.outputs.tables.values():
            format_of(path).encode(block)

    def perform(self, task: BatchTask, scratch: Path) -> TaskResult:
        outputs, overlay = self.outputs, None
        if outputs.plot and task.input.is_video:
            overlay = new_draft(scratch, ".mp4")
        part, about, scene, video = self.simulate(task, overlay, keep_damaged=True)
        result = TaskResult(damage=about.get("damage"))
        for table, path in outputs.tables.items():
            for number, block in enumerate(self._blocks(table, part, video)):
                name = f"{table} {number}" if number else table
                result.pieces[name] = format_of(path).encode(block)
        result.pieces["counts"] = np.array(
            [len(task.observers), len(part.rows)], np.int64
        ).tobytes()
        if task.observers.start == 1:
            result.pieces["about"] = json.dumps(about).encode()
        if overlay:
            result.files.append((self.files(task)[0], overlay))
        if scene and outputs.graph:
            result.pieces["visits"] = tally_visits(part.columns()).tobytes()
        if scene and outputs.plot and task.observers.start == 1:
            from gazeforage.pictures.plot_files import render_loop, render_pictures

            pictures = render_pictures(scene.image, part, outputs.plot_format)
            if self.draws_loop and isinstance(scene, Scene):
                viewing = self.viewing
                pictures |= render_loop(scene, part, viewing, outputs.plot_format, outputs.animate)
            result.files += [(outputs.picture(task.stem, end), p) for end, p in pictures.items()]
        return result

    def open_scene(
        self, image: ImageSource, name: str, ppd: float | None, maps: Mapping[str, MapSource]
    ) -> Scene | SphereScene:
        arrays: dict[str, Any] = {role: load_map(source) for role, source in maps.items()}
        scene = (
            SphereScene(image, self.model, name=name, **arrays)
            if self.viewing.spherical
            else Scene(image, self.model, ppd, name=name, **arrays)
        )
        for role, source in maps.items():
            if (
                isinstance(source, Path) and source != self.maps[role]
            ):  # it was made for this very image
                refuse_turned(source, np.shape(arrays[role]), (scene.height, scene.width))
        return scene

    def simulate(
        self, task: BatchTask, overlay: Path | None = None, keep_damaged: bool = False
    ) -> SimulatedInput:
        item, viewing = task.input, self.viewing
        if not item.is_video:
            scene = self.open_scene(item.path, item.name, item.ppd, task.maps)
            part = scene.sample_observers(viewing, task.observers)
            return SimulatedInput(part, part.geometry, scene)
        from gazeforage.video.simulation import simulate_video

        if viewing.typical or viewing.history or viewing.spherical:
            raise ValueError(
                "typical scanpaths, histories and projections are for still images, not for videos"
            )
        maps: dict[str, Any] = {role: load_map(source) for role, source in task.maps.items()}
        video = simulate_video(
            item.path,
            self.model,
            observers=viewing.observers,
            duration=None if self.whole_videos else viewing.duration,
            fixations=viewing.fixations,
            ppd=item.ppd,
            seed=viewing.seed,
            start=viewing.start,
            temperature=viewing.temperature,
            name=item.name,
            overlay=overlay,
            keep_damaged=keep_damaged,
            **maps,
        )
        about = video.scanpaths.geometry | {"frames": len(video.times_ms)}
        about |= {"damage": video.damage} if video.damage else {}
        return SimulatedInput(video.scanpaths, about, None, video)

    def _blocks(
        self, table: str, part: ImageScanpaths, video: "VideoScanpaths | None"
    ) -> Iterator[Block]:
        if table == "fixations":
            yield part.table()
        elif table == "frame_gaze" and video:
            gaze = {name: values.to_numpy() for name, values in video.gaze_frame().items()}
            yield gaze | {"image": part.name}
        elif table == "samples" and self.tracker and not video:
            yield part.samples(self.tracker)
        elif table == "samples" and self.tracker and video:
            seconds, observers = video.times_ms[-1] / 1000, part.columns()["observer"]
            if seconds * self.tracker.rate_hz * self.viewing.observers > MAX_SAMPLES_PER_VIDEO:
                raise ValueError(
                    f"it would have more than {MAX_SAMPLES_PER_VIDEO:,} samples; ask for fewer "
                    "observers, a lower --rate or a shorter --duration"
                )
            frames = FrameGaze(video.times_ms, video.gaze)
            for number in np.unique(observers):
                own = replace(part, rows=part.rows[observers == number])
                yield own.samples(self.tracker, frames)

    @property
    def _seconds_per_observer(self) -> float:
        return self.seconds_per_scanpath(self.viewing.fixations or 0, self.viewing.duration or 0)

    def seconds_per_scanpath(self, count: int, duration_s: float) -> float:
        """Of computing, roughly. It refuses a scanpath that is too long for one task."""
        seconds = max(duration_s, 2 * count / MOST_FIXATIONS_PER_SECOND)
        fixations = 1 + max(count, duration_s * MOST_FIXATIONS_PER_SECOND)
        samples = seconds * self.tracker.rate_hz if self.tracker else 0
        if self.outputs.output and max(fixations - 1, samples) > MAX_ROWS_PER_SCANPATH:
            raise ValueError(
                f"one scanpath would have more than {MAX_ROWS_PER_SCANPATH:,} fixations or "
                "samples; ask for shorter ones"
            )
        is_slow = self.model.foveates or self.viewing.spherical  # a landscape for each fixation
        most = FOVEATED_FIXATIONS_PER_TASK if is_slow else FIXATIONS_PER_TASK
        drawn = fixations * (CANDIDATES if self.viewing.typical else 1)
        return max(drawn / most, (samples + 1) / SAMPLES_PER_TASK)
