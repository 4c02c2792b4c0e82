"""Searching files: tables of boxes and looks, crops and pictures."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from PIL import Image

from gazeforage.batches.workers import run_tasks
from gazeforage.io.csv_writer import csv_bytes
from gazeforage.io.inputs import InputFile, output_stems
from gazeforage.io.outputs import replacing
from gazeforage.perception.images import ImageSource
from gazeforage.perception.video import VideoReader
from gazeforage.search.findings import FINDING_COLUMNS, LOOK_COLUMNS
from gazeforage.search.searching import Search

Row = tuple[float | str | None, ...]


class Outputs(NamedTuple):
    """Two tables and two folders, each optional."""

    boxes: Path | None = None
    looks: Path | None = None
    crops: Path | None = None
    pictures: Path | None = None


@dataclass
class Result:
    boxes: list[Row] = field(default_factory=list)
    looks: list[Row] = field(default_factory=list)
    problem: str | None = None


@dataclass(frozen=True)
class SearchBatch:
    """`start` makes the `Search` of an image, given `ppd`. A video's frames are `every_s` apart."""

    inputs: Sequence[InputFile]
    start: Callable[..., Search]
    outputs: Outputs
    every_s: float = 1.0
    _input_files: set[str] = field(default_factory=set, init=False)

    def __post_init__(self) -> None:
        if not self.every_s >= 0:
            raise ValueError(f"frames are 0 or more seconds apart; got {self.every_s}")
        self._input_files.update(os.path.realpath(source.file) for source in self.inputs)
        tables = [path for path in self.outputs[:2] if path]
        for path in tables:
            _check_table(self._unless_input(path))
        if len({path.resolve() for path in tables}) < len(tables):
            raise ValueError(f"{tables[0]} is named for both the boxes and the looks; rename one")

    def run(
        self, report: Callable[[str], None], stream: Callable[[bytes], None], jobs: int | None = 1
    ) -> tuple[int, int]:
        """Return the counts of boxes and of inputs that failed; `report` hears why they did.

        Without a file for the boxes, `stream` gets each row as it is found.
        """
        timed = any(source.is_video for source in self.inputs)
        key = ["image", *["time_s"] * timed]
        columns = [*key, *FINDING_COLUMNS, *["crop"] * bool(self.outputs.crops)]
        tasks = list(zip(self.inputs, output_stems([i.name for i in self.inputs]), strict=True))
        with ExitStack() as stack:
            # Whatever cannot be written shows now, and not after the work.
            tables = [path and stack.enter_context(replacing(path)) for path in self.outputs[:2]]
            for scratch in filter(None, tables):
                scratch.touch()
            for folder in filter(None, self.outputs[2:]):
                folder.mkdir(parents=True, exist_ok=True)
            if self.outputs.boxes is None:
                stream(_csv([], columns))
                work = _Work(self, timed, lambda row: stream(_csv([row], columns, header=False)))
                jobs = 1
            else:
                work = _Work(self, timed)
            results, failures = {}, 0
            for (source, _), result in run_tasks(work, tasks, jobs):
                problem = str(result) if isinstance(result, Exception) else result.problem
                if problem:
                    report(problem if source.path.name in problem else f"{source.name}: {problem}")
                    failures += 1
                if isinstance(result, Result):
                    results[source.name] = result
            if not results:
                raise ValueError("no input could be searched")
            ordered = [results[name] for name in sorted(results)]
            boxes = [row for result in ordered for row in result.boxes]
            looks = [row for result in ordered for row in result.looks]
            for path, rows, names in zip(
                tables, (boxes, looks), (columns, [*key, *LOOK_COLUMNS]), strict=True
            ):
                if path:
                    path.write_bytes(_csv(rows, names))
        return len(boxes), failures

    def save(self, picture: Image.Image, path: Path) -> None:
        with replacing(self._unless_input(path)) as scratch:
            picture.save(scratch, quality=90, compress_level=1)

    def _unless_input(self, path: Path) -> Path:
        if os.path.realpath(path) in self._input_files:
            raise ValueError(f"{path} is an input; choose another name or folder for the output")
        return path


@dataclass(frozen=True)
class _Work:
    batch: SearchBatch
    timed: bool
    on_box: Callable[[Row], None] | None = None

    def __call__(self, task: tuple[InputFile, str]) -> Result:
        (source, stem), result = task, Result()
        if not source.is_video:
            self._search(source.path, source, None, stem, result)
            return result
        video = VideoReader(source.path)
        for time_s, image in _sampled(video, self.batch.every_s):
            self._search(image, source, round(time_s, 3), f"{stem}/{time_s:09.3f}", result)
        result.problem = video.damage
        return result

    def _search(
        self, image: ImageSource, source: InputFile, time_s: float | None, stem: str, result: Result
    ) -> None:
        search, outputs = self.batch.start(image, ppd=source.ppd), self.batch.outputs
        key: Row = (source.name, *[time_s] * self.timed)
        for number, finding in enumerate(search, 1):
            row = (*key, *finding.row)
            if outputs.crops:
                name = f"{stem}.{number:03}.png"
                self.batch.save(Image.fromarray(finding.crop()), outputs.crops / name)
                row = (*row, name)
            result.boxes.append(row)
            if self.on_box:
                self.on_box(row)
        if outputs.looks:
            result.looks += [(*key, *look.row) for look in search.looks]
        if outputs.pictures:
            self.batch.save(search.picture(), outputs.pictures / f"{stem}.search.jpg")


def _sampled(video: VideoReader, every_s: float) -> Iterator[tuple[float, ImageSource]]:
    due_s = 0.0
    for time_s, image in video.frames():
        if time_s >= due_s - 1e-6:
            due_s = max(due_s + every_s, time_s + every_s / 2)
            yield time_s, image


def _csv(rows: list[Row], columns: list[str], header: bool = True) -> bytes:
    return csv_bytes(pd.DataFrame(rows, columns=columns), header=header)


def _check_table(path: Path) -> None:
    if path.suffix.lower() != ".csv":
        raise ValueError(f"{path}: tables are written as CSV; give a name that ends in .csv")
    if path.is_file():
        with path.open("rb") as file:
            if b"legible" in file.readline(4096).lower():
                raise ValueError(f"{path} holds a data set's labels; choose another name")
