"""Searching files: tables of boxes and looks, crops and pictures."""

import tempfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from gazeforage.batches.runner import Batch
from gazeforage.batches.spool import spool_folder
from gazeforage.batches.work import (
    BatchOptions,
    BatchTask,
    BatchWork,
    OutputFile,
    TaskResult,
    new_draft,
)
from gazeforage.io.csv_writer import csv_bytes
from gazeforage.io.inputs import list_inputs
from gazeforage.io.outputs import Kind
from gazeforage.io.tables import FORMATS
from gazeforage.model import Model, load_model
from gazeforage.perception.images import ImageSource
from gazeforage.perception.targets.target import Target, text_target
from gazeforage.search.findings import FINDING_COLUMNS, LOOK_COLUMNS
from gazeforage.search.searching import Search, checked_budget
from gazeforage.settings import pixels_per_degree

Row = tuple[float | str | None, ...]
CROP_MARK = "gazeforage crop"


def _is_our_crop(path: Path) -> bool:
    try:
        with Image.open(path, formats=["PNG"]) as crop:
            mark = crop.info.get(CROP_MARK)
            return mark is not None and mark == str(zlib.crc32(crop.tobytes()))
    except (OSError, ValueError, Image.DecompressionBombError):
        return False


# A crop carries its own checksum, so that its folder holds nothing else to trip an OCR engine.
CROP, PICTURE = Kind("crop", _is_our_crop), "picture"


@dataclass(frozen=True)
class TextSearchWork(BatchWork):
    """The options of `gazeforage find-text`. Without an `output`, `on_rows` gets the CSV."""

    output: Path | None
    looks: Path | None
    crops: Path | None
    plot: Path | None
    fixations: int | None
    seconds: float | None
    detector: str
    classifiers: Path | None
    glance: float
    every: float | None
    model: str
    ppd: float | None
    seed: int
    on_rows: Callable[[bytes], None] | None = None
    timed: bool = False  # whether the tables have a column for a video's time

    def __post_init__(self) -> None:
        checked_budget(self.fixations, self.seconds, self.glance)
        pixels_per_degree(self.ppd, 1, 1)
        if self.every is not None and not self.every >= 0:
            raise ValueError(f"frames are 0 or more seconds apart; got {self.every}")
        if self.classifiers and self.detector.lower() != "er":
            raise ValueError("--classifiers is for --detector er; leave it out")
        _ = self._target, self._model  # so that a wrong name shows before any work
        for path in filter(None, (self.output, self.looks)):
            if path.suffix.lower() != ".csv":
                raise ValueError(
                    f"{path}: tables are written as CSV; give a name that ends in .csv"
                )

    @cached_property
    def _target(self) -> Target:
        return text_target(self.detector, self.classifiers)

    @cached_property
    def _model(self) -> Model:
        return load_model(self.model)

    def settings(self) -> dict[str, Any]:
        return asdict(replace(self, on_rows=None)) | {"model": self._model.fingerprint}

    def folders(self) -> list[OutputFile]:
        kinds = ((self.crops, CROP), (self.plot, PICTURE))
        return [OutputFile(folder, kind) for folder, kind in kinds if folder]

    def files(self, task: BatchTask) -> list[OutputFile]:
        return [] if task.input.is_video else self._pictures(task.stem)

    def warm_up(self) -> None:
        Search(np.zeros((48, 64, 3), np.uint8), self._target, fixations=1, model=self._model).run()

    def perform(self, task: BatchTask, scratch: Path) -> TaskResult:
        result, boxes, looks = TaskResult(), list[Row](), list[Row]()

        def keep(output: OutputFile, picture: Image.Image, **options: Any) -> None:
            picture.save(draft := new_draft(scratch, output.path.suffix), **options)
            result.files.append((output, draft))

        for time_s, stem, image in self._images(task, result):
            search, key = self._search(image, task), (task.input.name, *[time_s] * self.timed)
            for number, finding in enumerate(search, 1):
                row = (*key, *finding.row)
                if self.crops:
                    crop, name = Image.fromarray(finding.crop()), f"{stem}.{number:03}.png"
                    (mark := PngInfo()).add_text(CROP_MARK, str(zlib.crc32(crop.tobytes())))
                    keep(OutputFile(self.crops / name, CROP), crop, compress_level=1, pnginfo=mark)
                    row = (*row, name)
                boxes.append(row)
                if self.on_rows:
                    self.on_rows(self.table("boxes", [row], header=False))
            if self.looks:
                looks += [(*key, *look.row) for look in search.looks]
            for output in self._pictures(stem):
                keep(output, search.picture(), quality=90)
        result.pieces = {"boxes": self.table("boxes", boxes), "looks": self.table("looks", looks)}
        result.pieces["count"] = b"%d" % len(boxes)
        return result

    def table(self, name: str, rows: list[Row], header: bool = True) -> bytes:
        """Rows of the "boxes" or of the "looks", as CSV."""
        own = LOOK_COLUMNS if name == "looks" else (*FINDING_COLUMNS, *["crop"] * bool(self.crops))
        names = enumerate(["image", *["time_s"] * self.timed, *own])
        return csv_bytes({name: [row[at] for row in rows] for at, name in names}, header=header)

    def _pictures(self, stem: str) -> list[OutputFile]:
        return [OutputFile(self.plot / f"{stem}.search.jpg", PICTURE)] if self.plot else []

    def _search(self, image: ImageSource, task: BatchTask) -> Search:
        return Search(
            image,
            self._target,
            fixations=self.fixations,
            seconds=self.seconds,
            glance_megapixels=self.glance,
            model=self._model,
            ppd=task.input.ppd,
            seed=self.seed,
        )

    def _images(
        self, task: BatchTask, result: TaskResult
    ) -> Iterator[tuple[float | None, str, ImageSource]]:
        """The image, or a video's frames that are due, with their times and their files' stems."""
        if not task.input.is_video:
            yield None, task.stem, task.input.path
            return
        from gazeforage.perception.video import VideoReader

        video, due_s = VideoReader(task.input.path), 0.0
        every_s = 1.0 if self.every is None else self.every
        for time_s, image in video.frames():
            if time_s >= due_s - 1e-6:
                due_s = max(due_s + every_s, time_s + every_s / 2)
                yield round(time_s, 3), f"{task.stem}/{time_s:09.3f}", image
        result.damage = video.damage


def find_text_in_files(
    paths: Sequence[Path], work: TextSearchWork, options: BatchOptions
) -> tuple[Batch, int]:
    """Returns the finished batch and the number of boxes."""
    inputs = list_inputs(paths, work.ppd)
    work = replace(work, timed=any(item.is_video for item in inputs))
    if work.every is not None and not work.timed:
        raise ValueError("--every is for videos, and no input is one; leave it out")
    if not work.output:
        if (options.jobs or 1) > 1 or options.restart:
            raise ValueError("rows are printed as one process finds them; add -o FILE for a batch")
        options = replace(options, jobs=1)
    named = {"boxes": work.output, "looks": work.looks}
    tables = {name: OutputFile(path, f"table of {name}") for name, path in named.items() if path}
    batch = Batch(work, inputs, options, list(tables.values()), [work.model])
    if work.on_rows:
        work.on_rows(work.table("boxes", []))
    with (
        tempfile.TemporaryDirectory() as unsaved,
        batch.run(spool_folder(work.output) if work.output else Path(unsaved, "spool")),
    ):
        for name, table in tables.items() if batch.done else ():
            FORMATS[".csv"].join((piece for _, piece in batch.pieces(name)), batch.scratch / name)
            batch.store(table, batch.scratch / name)
        return batch, sum(int(piece) for _, piece in batch.pieces("count"))
