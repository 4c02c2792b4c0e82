"""Folders of any size to tables of scanpaths: in parallel, in bounded memory, and resumably."""

import io
import json
import os
import shutil
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from itertools import groupby
from pathlib import Path
from typing import Any, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from gazeforage.batches.runner import Batch
from gazeforage.batches.scanpath_work import ScanpathWork, SimulationOutputs
from gazeforage.batches.spool import spool_folder
from gazeforage.batches.work import BatchOptions, BatchProgress, OutputFile
from gazeforage.io.inputs import InputFile, list_inputs
from gazeforage.io.map_files import ROLES, MapSource, given_maps
from gazeforage.io.outputs import Kind, PathLike
from gazeforage.io.tables import format_of
from gazeforage.model import Model, ModelLike, model_for
from gazeforage.perception.images import ImageSource
from gazeforage.perception.targets.target import TargetLike
from gazeforage.records import record_path
from gazeforage.samples import Tracker
from gazeforage.settings import Viewing, pixels_per_degree
from gazeforage.storage import RECORD, TABLE, writing_table
from gazeforage.visits import visit_graph

TABLE_KINDS: dict[str, Kind | str] = {
    "fixations": TABLE,
    "samples": "table of samples",
    "frame_gaze": "table of gaze",
}


class SimulationOptions(TypedDict, total=False):
    """The keywords of `simulate_to_file`, under the objects that they are gathered into."""

    ppd: float | None
    cue: ImageSource | None
    find: TargetLike | None
    saliency: MapSource | None
    value: MapSource | None
    priority: MapSource | None
    # Viewing
    observers: int | None
    duration: float | None
    fixations: int | None
    seed: int
    start: ArrayLike | None
    history: ArrayLike | None
    temperature: float
    typical: bool
    projection: str
    # SimulationOutputs
    samples: PathLike | None
    frame_gaze: PathLike | None
    graph: PathLike | None
    plot: PathLike | None
    plot_format: str
    animate: bool
    # Tracker
    rate_hz: float
    noise_deg: float | None
    blinks_per_minute: float
    # BatchOptions
    jobs: int | None
    scheduler: str | None
    restart: bool
    force: bool
    on_progress: Callable[[BatchProgress], None]
    on_problem: Callable[[str, str], None]
    fork: bool


@dataclass(frozen=True)
class SimulationSummary:
    """`problems` maps the name of each input that was skipped or cut short to the reason."""

    inputs: int
    scanpaths: int
    fixations: int
    problems: dict[str, str]
    files: list[Path]


def simulate_to_file(
    inputs: PathLike | Iterable[PathLike],
    output: PathLike,
    model: ModelLike | None = None,
    **options: Unpack[SimulationOptions],
) -> SimulationSummary:
    """Do what `gazeforage simulate` does. Bad inputs are skipped, and listed in the result.

    Calling it again after an interruption resumes.

    Parameters
    ----------
    inputs
        Images, videos, or folders of them.
    output
        The table of fixations: .csv, .parquet or .json. Its record is written beside it.
    model, ppd, cue, find, saliency, value, priority
        As in `simulate`.
    observers, duration, fixations, seed, start, history, temperature, typical, projection
        As in `simulate`.
    samples, rate_hz, noise_deg, blinks_per_minute
        A table for gaze samples, and the arguments of `Scanpaths.samples`.
    frame_gaze
        A table for the gaze in each frame of videos.
    graph
        A folder for each image's graph of visits.
    plot, plot_format, animate
        A folder for pictures; "png", "pdf" or "svg"; and whether to animate the loop too.
    jobs, scheduler
        The most processes (default: one for each core), and the address of a Dask cluster.
    restart
        Discard an unfinished run.
    force
        Replace files even if gazeforage did not write them. An input is never replaced.
    on_progress, on_problem
        Called with the counts of tasks (`done`, `resumed`, `total`), and with the name of a
        skipped input and the reason.
    fork
        Start the processes by forking, which is quicker, but safe only without other threads.

    Examples
    --------
    >>> import tempfile
    >>> from PIL import Image
    >>> import gazeforage as gf
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     Image.fromarray(gf.sample_image()).save(f"{folder}/street.png")
    ...     summary = gf.simulate_to_file(folder, f"{folder}/gaze.csv", fixations=9, ppd=24)
    >>> summary.scanpaths, summary.fixations
    (15, 150)
    """
    given = given_options(options)
    ppd = pixels_per_degree(given["ppd"], 1, 1) if "ppd" in given else None
    loaded = model_for(model, given.get("find"), given.get("cue"))
    work = ScanpathWork(ppd=ppd, **work_arguments(loaded, output, given))
    paths = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    return write_scanpaths(work, list_inputs(paths, ppd, exclude=work.map_paths), given, [model])


def given_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Those of `simulate_to_file`'s that are not None."""
    if unknown := options.keys() - SimulationOptions.__annotations__.keys():
        raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")
    return {name: value for name, value in options.items() if value is not None}


def work_arguments(model: Model, output: PathLike, given: Mapping[str, Any]) -> dict[str, Any]:
    """The options, gathered into the objects that a `ScanpathWork` takes."""
    return {
        "model": model,
        "viewing": Viewing.of(searches=model.searches, **_fields_of(Viewing, given)),
        "whole_videos": "duration" not in given,
        "maps": given_maps(**{role: given.get(role) for role in ROLES}),
        "outputs": SimulationOutputs(Path(output), **_fields_of(SimulationOutputs, given)),
        "tracker": Tracker(**_fields_of(Tracker, given)) if "samples" in given else None,
    }


def write_scanpaths(
    work: ScanpathWork, items: list[InputFile], given: Mapping[str, Any], also_read: list[Any]
) -> SimulationSummary:
    """Run the batch. Whatever is a path in `also_read` is kept from being replaced."""
    _refuse_idle_options(work, given, items)
    table = work.outputs.tables["fixations"]
    tables = [OutputFile(path, TABLE_KINDS[name]) for name, path in work.outputs.tables.items()]
    tables.append(OutputFile(record_path(table), RECORD))
    paths = [path for path in also_read if isinstance(path, str | os.PathLike)]
    batch = Batch(work, items, BatchOptions(**_fields_of(BatchOptions, given)), tables, paths)
    with batch.run(spool_folder(table)):
        files = _join_pieces(batch, work) if batch.done else []
        counts = sum((np.frombuffer(p, np.int64) for _, p in batch.pieces("counts")), np.zeros(2))
    scanpaths, fixations = map(int, counts)
    return SimulationSummary(batch.done, scanpaths, fixations, batch.skipped | batch.damaged, files)


def _fields_of(group: Any, given: Mapping[str, Any]) -> dict[str, Any]:
    return {field.name: given[field.name] for field in fields(group) if field.name in given}


def _refuse_idle_options(
    work: ScanpathWork, given: Mapping[str, Any], items: list[InputFile]
) -> None:
    if _fields_of(Tracker, given) and "samples" not in given:
        raise ValueError("a rate, noise or blinks are for gaze samples; add --samples FILE")
    drawing = given.keys() & {"plot_format", "animate"}
    if drawing and "plot" not in given:
        raise ValueError("--plot-format and --no-animate are for pictures; add --plot DIR")
    if "animate" in given and not work.draws_loop:
        raise ValueError(
            "the loop is not drawn with --typical, --like or --projection; leave out --[no-]animate"
        )
    if "frame_gaze" in given and not any(item.is_video for item in items):
        raise ValueError("per-frame gaze is for videos, and no input is one; use --samples")
    for_images = drawing | {name for name in ("graph", "typical") if given.get(name)}
    if for_images and all(item.is_video for item in items):
        option = "--" + min(for_images).replace("_", "-")
        raise ValueError(f"{option} is for still images, and no input is one; leave it out")


def _join_pieces(batch: Batch, work: ScanpathWork) -> list[Path]:
    """Returns the tables' paths. That of the fixations is stored last."""
    paths = work.outputs.tables
    drafts = {name: batch.scratch / name for name in paths if next(batch.pieces(name), None)}
    for name, draft in drafts.items():
        format_of(paths[name]).join((piece for _, piece in batch.pieces(name)), draft)
    if work.outputs.graph:
        _write_graphs(batch, work)
    for name in drafts.keys() - {"fixations"}:
        batch.store(OutputFile(paths[name], TABLE_KINDS[name]), drafts[name])
    images = ((task.input.name, json.loads(piece)) for task, piece in batch.pieces("about"))
    table, settings = paths["fixations"], work.record_settings()
    settings["skipped"] = sorted(batch.skipped)
    with writing_table(table, batch.guard, settings, images, work.model) as scratch:
        shutil.move(drafts["fixations"], scratch)
    return [*(paths[name] for name in drafts), record_path(table)]


def _write_graphs(batch: Batch, work: ScanpathWork) -> None:
    import networkx as nx

    for stem, pieces in groupby(batch.pieces("visits"), lambda piece: piece[0].stem):
        tally: Any = sum(np.frombuffer(piece) for _, piece in pieces)
        nx.write_graphml(visit_graph(tally), buffer := io.BytesIO())
        batch.store(work.outputs.graph_file(stem), buffer.getvalue())
