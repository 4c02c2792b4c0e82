"""Folders of any size to tables on disk: in parallel, in bounded memory, and resumably."""

import errno
import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from gazeforage.batches.spool import Spool, open_spool
from gazeforage.batches.tasks import OVERLAY_SUFFIX, Job, Task, encode_task, plan_tasks, warm_up
from gazeforage.batches.workers import run_tasks
from gazeforage.io.inputs import InputFile, list_inputs, output_stems
from gazeforage.io.map_files import MapSource, given_maps
from gazeforage.io.outputs import PathLike, refuse_overwrite, replacing
from gazeforage.io.tables import format_of
from gazeforage.model import ModelLike, load_model
from gazeforage.records import record_path, record_settings, write_record
from gazeforage.samples import DEFAULT_BLINKS_PER_MINUTE, DEFAULT_RATE_HZ, Tracker
from gazeforage.settings import DEFAULT_OBSERVERS, Viewing, pixels_per_degree, whole_number
from gazeforage.visits import visit_graph

PLOT_FORMATS = ("png", "pdf", "svg")
OUR_PICTURES = (".scanpaths.png", ".heatmap.png", ".loop.png", ".loop.gif", OVERLAY_SUFFIX)
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@dataclass(frozen=True)
class Progress:
    """Counts of tasks. `resumed` of those `done` come from an earlier run."""

    done: int
    resumed: int
    total: int


@dataclass(frozen=True)
class Summary:
    """`problems` maps the name of each input that was skipped or cut short to the reason."""

    inputs: int
    scanpaths: int
    fixations: int
    problems: dict[str, str]
    files: list[Path]


def simulate_to_file(
    inputs: PathLike | Iterable[PathLike],
    output: PathLike,
    model: ModelLike = "human",
    *,
    observers: int = DEFAULT_OBSERVERS,
    duration: float | None = None,
    fixations: int | None = None,
    ppd: float | None = None,
    seed: int = 0,
    saliency: MapSource | None = None,
    value: MapSource | None = None,
    priority: MapSource | None = None,
    samples: PathLike | None = None,
    rate_hz: float = DEFAULT_RATE_HZ,
    noise_deg: float | None = None,
    blinks_per_minute: float = DEFAULT_BLINKS_PER_MINUTE,
    frame_gaze: PathLike | None = None,
    graph: PathLike | None = None,
    plot: PathLike | None = None,
    plot_format: str = "png",
    animate: bool = True,
    jobs: int | None = None,
    scheduler: str | None = None,
    restart: bool = False,
    on_progress: Callable[[Progress], None] = lambda progress: None,
    on_problem: Callable[[str, str], None] = lambda name, reason: None,
) -> Summary:
    """What `gazeforage simulate` does. Bad inputs are skipped, and listed in the result.

    Calling it again after an interruption resumes, unless `restart`.
    """
    if plot_format not in PLOT_FORMATS:
        raise ValueError(f"pictures are saved as {', '.join(PLOT_FORMATS)}, not {plot_format!r}")
    named = {"fixations": output, "samples": samples, "frame_gaze": frame_gaze}
    job = Job(
        load_model(model),
        Viewing(observers, duration, fixations, seed),
        duration is None,
        given_maps(saliency=saliency, value=value, priority=priority),
        {name: Path(path).absolute() for name, path in named.items() if path is not None},
        None if samples is None else Tracker(rate_hz, noise_deg, blinks_per_minute),
        None if graph is None else Path(graph).absolute(),
        None if plot is None else Path(plot).absolute(),
        plot_format,
        animate,
    )
    ppd = None if ppd is None else pixels_per_degree(ppd, 1, 1)
    jobs = None if jobs is None else whole_number("jobs", jobs, 1)
    paths = [Path(p) for p in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)]
    items = _less_our_pictures(list_inputs(paths, ppd, exclude=job.map_paths), paths, job.plot)
    _check_outputs(job, items, [model] if isinstance(model, str | os.PathLike) else [])
    job.observers_per_task()  # refuses what is too long before anything is written

    settings = record_settings(job.model, job.viewing) | _options(job, ppd)
    places = {**job.tables, "graph": job.graph, "plot": job.plot}
    claim = settings | {f"{name} output": path and str(path) for name, path in places.items()}
    claim |= {"plot_format": plot_format, "animate": animate}
    with open_spool(job.tables["fixations"], claim, restart) as spool:
        problems = _run(job, items, spool, jobs, scheduler, on_progress, on_problem)
        return _assemble(job, items, spool, settings, problems)


def _options(job: Job, ppd: float | None) -> dict[str, Any]:
    def described(source: MapSource) -> str:
        if isinstance(source, Path):
            return str(source)
        return "array " + hashlib.sha256(np.asarray(source, float).tobytes()).hexdigest()[:16]

    return {
        "ppd": ppd,
        "whole_videos": job.whole_videos,
        "maps": {role: described(source) for role, source in job.maps.items()},
        "tracker": job.tracker and asdict(job.tracker),
    }


def _less_our_pictures(
    items: list[InputFile], paths: list[Path], plot: Path | None
) -> list[InputFile]:
    """Pictures from an earlier run, in a folder inside the input, are not inputs."""
    if plot is None:
        return items
    folders = [path.resolve() for path in paths if path.is_dir()]
    if plot.resolve() in folders:
        raise ValueError(f"{plot} is an input; give the pictures a folder of their own")
    if not any(plot.resolve().is_relative_to(folder) for folder in folders):
        return items
    return [
        item
        for item in items
        if not (item.name.endswith(OUR_PICTURES) and plot.resolve() in item.path.resolve().parents)
    ]


def _check_outputs(job: Job, items: list[InputFile], models: list[PathLike]) -> None:
    tables = [*job.tables.values(), record_path(job.tables["fixations"])]
    if len({path.resolve() for path in tables}) < len(tables):
        raise ValueError("two outputs have the same name; give each its own")
    for name, path in job.tables.items():
        format_of(path)
        if name != "fixations" and path.suffix.lower() == ".json":
            raise ValueError(f"{path}: JSON is for fixations only; use .csv or .parquet")
        path.parent.mkdir(parents=True, exist_ok=True)
    for folder in filter(None, (job.plot, job.graph)):
        folder.mkdir(parents=True, exist_ok=True)
    for path in filter(Path.exists, tables):
        refuse_overwrite(path, [*models, *job.map_paths])
        refuse_overwrite(path, (item.file for item in items))
        real = path.resolve()
        if real.name in ("images.csv", "fixations.csv") and (real.parent / "images.csv").exists():
            raise ValueError(f"{path} belongs to a data set; choose another name for the output")
    if job.plot and (alike := [item.file for item in items if item.name.endswith(OUR_PICTURES)]):
        for stem in output_stems([item.name for item in items]):
            for suffix in OUR_PICTURES:
                refuse_overwrite(job.plot / (stem + suffix), alike)
    if "frame_gaze" in job.tables and not any(item.is_video for item in items):
        raise ValueError("per-frame gaze is for videos, and no input is one; use --samples")
    if (job.tracker or job.graph) and all(item.is_video for item in items):
        raise ValueError("samples and graphs are for images, and no input is one; use --frame-gaze")


def _run(
    job: Job,
    items: list[InputFile],
    spool: Spool,
    jobs: int | None,
    scheduler: str | None,
    on_progress: Callable[[Progress], None],
    on_problem: Callable[[str, str], None],
) -> dict[str, str]:
    """Do the tasks that the spool lacks. Returns why each failed input failed."""
    total = resumed = 0
    for task in plan_tasks(job, items):
        total, resumed = total + 1, resumed + (task.key in spool)
    failures: dict[str, str] = {}
    waiting = (
        task
        for task in plan_tasks(job, items)
        if task.input.name not in failures and task.key not in spool
    )
    on_progress(Progress(resumed, resumed, total))
    results = run_tasks(partial(encode_task, job), waiting, jobs, scheduler, partial(warm_up, job))
    with closing(results):
        for done, (task, result) in enumerate(results, resumed + 1):
            if isinstance(result, OSError) and result.errno in NO_ROOM:
                raise result
            if not isinstance(result, Exception):
                _keep(job, task, result, spool)
            elif task.input.name not in failures:
                failures[task.input.name] = str(result).removeprefix(task.input.file + " ")
                on_problem(task.input.name, failures[task.input.name])
            on_progress(Progress(done, resumed, total))
    spool.commit()
    return failures


def _keep(job: Job, task: Task, pieces: dict[str, bytes], spool: Spool) -> None:
    for suffix in [name for name in pieces if name.startswith(".")]:
        assert job.plot
        with replacing(job.plot / (task.stem + suffix)) as scratch:
            scratch.write_bytes(pieces.pop(suffix))
    spool.put(task.key, pieces)


def _assemble(
    job: Job,
    items: list[InputFile],
    spool: Spool,
    settings: dict[str, Any],
    failures: dict[str, str],
) -> Summary:
    """Join the pieces in order. The fixations' table is the last file to take its name."""
    if len(failures) == len(items):
        return Summary(0, 0, 0, failures, [])

    def pieces(name: str) -> Iterator[tuple[Task, bytes]]:
        for task in plan_tasks(job, items):
            if task.input.name in failures:
                continue
            if task.key not in spool:
                raise OSError(f"{task.input.file} changed meanwhile; run the same command again")
            if piece := spool.get(task.key, name):
                yield task, piece

    problems, fixations = dict(failures), 0

    def entries() -> Iterator[tuple[str, Any]]:
        nonlocal fixations
        for task, piece in pieces("about"):
            about, count = json.loads(piece)
            fixations += count
            if "damage" in about:
                problems[task.input.name] = about["damage"]
            if task.observers.start == 1:
                yield task.input.name, about

    output = job.tables["fixations"]
    drafts = {record_path(output): spool.folder / "record"}
    skipped = {"skipped": sorted(failures)}
    write_record(drafts[record_path(output)], settings | skipped, entries(), job.model)
    for name, path in reversed(list(job.tables.items())):
        if next(pieces(name), None):
            drafts[path] = spool.folder / name
            format_of(path).join((piece for _, piece in pieces(name)), drafts[path])
    if job.graph:
        _write_graphs(pieces("visits"), job.viewing.observers, job.graph)
    with ExitStack() as stack:
        for path, draft in reversed(drafts.items()):
            shutil.move(draft, stack.enter_context(replacing(path)))
        output.unlink(missing_ok=True)  # an earlier table must not pass for the new record's
    done = len(items) - len(failures)
    return Summary(done, done * job.viewing.observers, fixations, problems, [*reversed(drafts)])


def _write_graphs(tallies: Iterable[tuple[Task, bytes]], observers: int, folder: Path) -> None:
    import networkx as nx

    total: Any = 0
    for task, piece in tallies:
        total = total + np.frombuffer(piece)
        if task.observers.stop > observers:
            with replacing(folder / f"{task.stem}.graphml") as scratch:
                nx.write_graphml(visit_graph(total), scratch)
            total = 0
