"""What a command does to each of its inputs, and how that is shared among processes."""

import json
import multiprocessing
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from gazeforage.batches import workers
from gazeforage.io.inputs import InputFile, output_stems
from gazeforage.io.outputs import Kind
from gazeforage.settings import whole_number

Result = TypeVar("Result")

# New interpreters take seconds to start, so less work than this is done in the calling process.
WORTH_WORKERS_S = 3.0
IMAGE_BYTES_PER_S, VIDEO_BYTES_PER_S = 2e7, 1e5


class BatchProgress(NamedTuple):
    """Counts of tasks. `resumed` of those `done` come from an earlier run."""

    done: int
    resumed: int
    total: int


@dataclass(frozen=True)
class BatchOptions:
    """How a batch is run. None of these changes its results.

    `jobs` is the most processes (None: one for each core), and `scheduler` a Dask cluster's
    address. `fork` starts them at no cost, and is safe only in a process without threads.
    """

    jobs: int | None = None
    scheduler: str | None = None
    restart: bool = False
    force: bool = False
    on_progress: Callable[[BatchProgress], None] = lambda progress: None
    on_problem: Callable[[str, str], None] = lambda name, reason: None
    fork: bool = False

    def __post_init__(self) -> None:
        if self.jobs is not None:
            whole_number("jobs", self.jobs, 1)


class BatchTask(NamedTuple):
    """One input, or some observers on it. `stem` begins the names of its files."""

    input: InputFile
    stem: str
    observers: range = range(1, 2)
    maps: Mapping[str, Any] = {}
    trials: Any = None  # the recorded ones that its scanpaths stand for

    @property
    def files_read(self) -> list[Path]:
        return [file for file in (self.input.path, *self.maps.values()) if isinstance(file, Path)]

    def key(self) -> str:
        """Differs if the result might, so that a file that has changed is done again."""
        stamps = [_size_and_time(file) for file in self.files_read]
        return json.dumps([self.input.name, self.observers[0], self.stem, self.input.ppd, stamps])


class OutputFile(NamedTuple):
    path: Path
    kind: Kind | str


@dataclass
class TaskResult:
    """Pieces of tables by name, and files as their content or as a draft in the scratch folder.

    A long piece goes on in "name 1", "name 2" and so on.
    `damage` says why only a part of the input could be read.
    """

    pieces: dict[str, bytes] = field(default_factory=dict)
    files: list[tuple[OutputFile, bytes | Path]] = field(default_factory=list)
    damage: str | None = None


class BatchWork(ABC):
    """A command's work. It is sent to every worker, so it holds no list of the inputs."""

    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """All that the results depend on. A run resumes only with the same."""

    @abstractmethod
    def perform(self, task: BatchTask, scratch: Path) -> TaskResult:
        """Do one task, in any process."""

    def task_seconds(self, task: BatchTask) -> float:
        """How long it takes, roughly, and decoding aside."""
        return 0.1

    def folders(self) -> list[OutputFile]:
        """The folders that it writes into, with the kind of their pictures."""
        return []

    def files(self, task: BatchTask) -> list[OutputFile]:
        """The files that a task will lead to, as far as they are known beforehand."""
        return []

    def split(self, task: BatchTask) -> Iterator[BatchTask]:
        """The tasks for one input."""
        yield task

    def warm_up(self) -> None:  # noqa: B027
        """Load, or compile, the code that forked workers will inherit."""

    def tasks(self, inputs: Sequence[InputFile]) -> Iterator[BatchTask]:
        """In the order of the tables, whatever the number of workers."""
        for item, stem in zip(inputs, output_stems([item.name for item in inputs]), strict=True):
            yield from self.split(BatchTask(item, stem))


def new_draft(scratch: Path, suffix: str) -> Path:
    return scratch / (uuid.uuid4().hex + suffix)


def run_tasks(
    work: BatchWork,
    function: Callable[[BatchTask], Result],
    tasks: Iterable[BatchTask],
    options: BatchOptions,
) -> workers.Results[BatchTask, Result]:
    """Yield each task with its result or its error, wherever it is best done."""
    if options.scheduler:
        return workers.run_on_dask(function, tasks, options.scheduler, options.jobs)
    # A daemon, such as the worker of a PyTorch DataLoader, may have no children.
    if options.jobs == 1 or multiprocessing.current_process().daemon:
        return workers.run_here(function, tasks)
    waiting = iter(tasks)
    first = list(islice(waiting, 1000))
    seconds = sum(work.task_seconds(task) + _decoding_seconds(task.input) for task in first)
    if len(first) < 2 or (seconds < WORTH_WORKERS_S and not options.fork):
        return workers.run_here(function, chain(first, waiting))
    from joblib import cpu_count  # knows of containers' quotas

    if options.fork:
        work.warm_up()
    jobs = min(options.jobs or cpu_count(), len(first))
    return workers.run_on_processes(function, chain(first, waiting), jobs, options.fork)


def _decoding_seconds(item: InputFile) -> float:
    size, _ = _size_and_time(item.path)
    return size / (VIDEO_BYTES_PER_S if item.is_video else IMAGE_BYTES_PER_S)


def _size_and_time(file: Path) -> tuple[int, int]:
    try:
        status = file.stat()
    except OSError:
        return 0, 0
    return status.st_size, status.st_mtime_ns
