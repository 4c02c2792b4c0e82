"""Running tasks here, on local processes or on a Dask cluster, a bounded number at a time."""

import multiprocessing
import os
import pickle
import shutil
import signal
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, wait
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")
Results = Generator[tuple[Task, Result | Exception], None, None]

# Tasks run side by side, so threads inside one would only compete.
ONE_THREAD = dict.fromkeys(
    (
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "MKL_NUM_THREADS",
        "VECLIB_MAXIMUM_THREADS",
        "OPENCV_FOR_THREADS_NUM",
    ),
    "1",
)
SCHEDULER_TIMEOUT_S, PARENT_CHECK_S = 10, 0.5
DIED = "its worker died again and again, perhaps for lack of memory; try fewer jobs"


def run_here(function: Callable[[Task], Result], tasks: Iterable[Task]) -> Results[Task, Result]:
    """Yield each task with its result or its error."""
    for task in tasks:
        yield task, _attempt(function, task)


def run_on_processes(
    function: Callable[[Task], Result], tasks: Iterable[Task], jobs: int, fork: bool = False
) -> Results[Task, Result]:
    """Like `run_here`, in the order of finishing. Workers are new interpreters, unless `fork`."""
    waiting = iter(tasks)
    with tempfile.TemporaryDirectory(prefix="gazeforage-") as folder:
        Path(folder, "function").write_bytes(pickle.dumps(function))
        while suspects := (yield from _until_a_death(folder, waiting, jobs, fork)):
            # One at a time, it shows which task kills its worker, and each has all the memory.
            alone = iter(suspects)
            while killers := (yield from _until_a_death(folder, alone, 1, fork)):
                yield killers[0], OSError(DIED)


def _until_a_death(
    folder: str, tasks: Iterator[Task], jobs: int, fork: bool
) -> Generator[tuple[Task, Any], None, list[Task]]:
    """Run tasks until none is left or a worker dies. Returns those that were then under way."""
    from joblib.externals.loky import ProcessPoolExecutor

    context = multiprocessing.get_context("fork") if fork else None
    executor = ProcessPoolExecutor(
        jobs, context=context, initializer=_begin, initargs=(os.getpid(), folder), env=ONE_THREAD
    )
    running: dict[Any, Task] = {}
    room = 2 * jobs - 1  # a few wait in line, so that no worker waits for us
    try:
        while True:
            for task in islice(tasks, room - len(running)):
                try:
                    running[executor.submit(_attempt_in_worker, folder, task)] = task
                except BrokenExecutor:
                    return [*running.values(), task]
            if not running:
                return []
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                if isinstance(future.exception(), BrokenExecutor):
                    return list(running.values())
                result = pickle.loads((file := Path(future.result())).read_bytes())
                file.unlink()
                yield running.pop(future), result
    finally:
        executor.shutdown(kill_workers=True)


def _begin(parent_id: int, folder: str) -> None:
    """A worker leaves Ctrl-C to its parent, and does not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    import psutil

    def follow_parent() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(parent_id)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(PARENT_CHECK_S)
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()


@cache
def _function(folder: str) -> Any:
    return pickle.loads(Path(folder, "function").read_bytes())


def _attempt_in_worker(folder: str, task: object) -> str:
    # A worker that died halfway through a long answer would block the pool's pipe for ever.
    file = Path(folder, uuid.uuid4().hex)
    file.write_bytes(pickle.dumps(_attempt(_function(folder), task)))
    return str(file)


def _attempt(function: Callable[[Task], Result], task: Task) -> Result | Exception:
    try:
        return function(task)
    except Exception as error:  # decoders raise all sorts, and one file must not end a batch
        if isinstance(error, ValueError | OSError) and type(error).__module__ == "builtins":
            return error
        # A library's own class may not survive the way back from a worker.
        plain: Exception = ValueError(f"{type(error).__name__}: {error}".strip())
        if isinstance(error, OSError) and error.errno:
            plain = OSError(error.errno, error.strerror)
        plain.__cause__ = error
        return plain


def run_on_dask(
    function: Callable[[Task], Result], tasks: Iterable[Task], address: str, jobs: int | None
) -> Results[Task, Result]:
    """Like `run_here`, in the order of finishing, with at most `jobs` tasks at a time."""
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError:
        raise ImportError("a scheduler needs Dask: pip install 'dask[distributed]'") from None

    with Client(address, timeout=SCHEDULER_TIMEOUT_S, set_as_default=False) as client:
        running: dict[Any, Task] = {}
        waiting, finished = iter(tasks), as_completed(loop=client.loop)

        def refill() -> None:
            # Asked each time, since workers come and go.
            room = jobs or 2 * max(1, sum(client.nthreads().values()))
            for task in islice(waiting, max(0, room - len(running))):
                future = client.submit(_attempt, function, task, pure=False)
                running[future] = task
                finished.add(future)

        refill()
        for future in finished:
            try:
                result = future.result()
            except KilledWorker:
                result = OSError(DIED)
            except Exception as error:
                raise OSError(f"the cluster at {address} failed: {error!r}") from None
            yield running.pop(future), result
            refill()
