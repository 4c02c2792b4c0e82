"""The one runner of every command that takes a folder: guarded, parallel and resumable."""

import errno
import json
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Self

from gazeforage.batches.spool import Spool, open_spool
from gazeforage.batches.work import (
    BatchOptions,
    BatchProgress,
    BatchTask,
    BatchWork,
    OutputFile,
    TaskResult,
    run_tasks,
)
from gazeforage.io.inputs import InputFile, dataset_tables
from gazeforage.io.outputs import Kind, OutputGuard, PathLike, is_result, refuse_same_name
from gazeforage.version import VERSION

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Batch:
    """`work` on `inputs`. Making one checks every output, so that no mistake shows only at the end.

    `tables` are the files that join all the tasks' pieces, and `also_read` any further inputs,
    such as a model. After a run, `skipped` and `damaged` give the reasons by the inputs' names.
    """

    def __init__(
        self,
        work: BatchWork,
        inputs: Sequence[InputFile],
        options: BatchOptions,
        tables: Sequence[OutputFile] = (),
        also_read: Iterable[PathLike | None] = (),
    ) -> None:
        self.work, self.options = work, options
        self.inputs = _less_earlier_results(inputs, work.folders())
        self.skipped: dict[str, str] = {}
        self.damaged: dict[str, str] = {}
        read, outputs = [*also_read, *dataset_tables(i.file for i in self.inputs)], list(tables)
        for task in work.tasks(self.inputs):
            if task.observers.start == 1:
                read += map(str, task.files_read)
                outputs += work.files(task)
        self.guard = OutputGuard(read, options.force)
        refuse_same_name(output.path for output in (*outputs, *work.folders()))
        for output in outputs:
            self.guard.check(*output)
        for folder in [t.path.parent for t in tables] + [f.path for f in work.folders()]:
            if folder.is_file():
                raise NotADirectoryError(f"{folder} is a file; give the name of a folder")
            folder.mkdir(parents=True, exist_ok=True)

    @property
    def done(self) -> int:
        """The number of inputs that gave results."""
        return len(self.inputs) - len(self.skipped)

    @contextmanager
    def run(self, spool_folder: Path) -> Iterator[Self]:
        """Do the tasks that an earlier run has not done. The block then joins their `pieces`."""
        settings = {"version": VERSION, **self.work.settings()}
        with open_spool(spool_folder, settings, self.options.restart) as self._spool:
            self.scratch = spool_folder
            self._do_missing_tasks(self._spool)
            self.damaged = {task.input.name: why.decode() for task, why in self.pieces("damage")}
            yield self

    def pieces(self, name: str) -> Iterator[tuple[BatchTask, bytes]]:
        """In the order of the tasks, less those of skipped inputs."""
        for task in self.work.tasks(self.inputs):
            if task.input.name in self.skipped:
                continue
            if (key := task.key()) not in self._spool:
                raise OSError(f"{task.input.file} changed meanwhile; run the same command again")
            for piece in self._spool.get_all(key, name):
                yield task, piece

    def store(self, output: OutputFile, content: bytes | Path) -> None:
        """Write a file, or move its draft there."""
        with self.guard.writing(*output) as scratch:
            if isinstance(content, bytes):
                scratch.write_bytes(content)
            else:
                shutil.move(content, scratch)

    def _do_missing_tasks(self, spool: Spool) -> None:
        def is_done(task: BatchTask) -> bool:
            files = spool.get(task.key(), "files")
            return files is not None and all(Path(file).exists() for file in json.loads(files))

        done = [is_done(task) for task in self.work.tasks(self.inputs)]
        waiting = (
            task
            for task, was_done in zip(self.work.tasks(self.inputs), done, strict=True)
            if not was_done and task.input.name not in self.skipped
        )
        resumed, perform = sum(done), partial(_perform, self.work, self.scratch, VERSION)
        self.options.on_progress(BatchProgress(resumed, resumed, len(done)))
        with closing(run_tasks(self.work, perform, waiting, self.options)) as results:
            for count, (task, result) in enumerate(results, resumed + 1):
                try:
                    if isinstance(result, Exception):
                        raise result
                    self._keep(task.key(), result, spool)
                except (ValueError, OSError) as error:
                    self._skip(task.input, error)
                self.options.on_progress(BatchProgress(count, resumed, len(done)))
        spool.commit()

    def _keep(self, key: str, result: TaskResult, spool: Spool) -> None:
        for output, content in result.files:
            self.store(output, content)
        files = json.dumps([str(output.path) for output, _ in result.files])
        notes = {"files": files.encode(), "damage": (result.damage or "").encode(errors="replace")}
        spool.put(key, result.pieces | notes)

    def _skip(self, item: InputFile, error: Exception) -> None:
        if isinstance(error, OSError) and error.errno in NO_ROOM:
            raise error
        if item.name not in self.skipped:
            self.skipped[item.name] = str(error).removeprefix(item.file + " ")
            self.options.on_problem(item.name, self.skipped[item.name])


def _perform(work: BatchWork, scratch: Path, version: str, task: BatchTask) -> TaskResult:
    if version != VERSION:
        raise ValueError(f"its worker has gazeforage {VERSION}; install {version} there")
    task.input.require_file()
    return work.perform(task, scratch)


def _less_earlier_results(
    inputs: Sequence[InputFile], folders: list[OutputFile]
) -> Sequence[InputFile]:
    """The pictures of an earlier run, in a folder inside the input, are no inputs."""

    @cache
    def kinds_in(parent: Path) -> list[Kind | str]:
        return [
            kind for folder, kind in folders if parent.resolve().is_relative_to(folder.resolve())
        ]

    def is_earlier(item: InputFile) -> bool:
        return item.from_folder and any(is_result(item.file, k) for k in kinds_in(item.path.parent))

    return (folders and [item for item in inputs if not is_earlier(item)]) or inputs
