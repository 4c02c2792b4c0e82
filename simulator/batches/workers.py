"""Running tasks here, on local processes or on a Dask cluster, a bounded number at a time."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import chain, islice
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

import cv2
from threadpoolctl import ThreadpoolController

from gazeforage.settings import whole_number

Task = TypeVar("Task")
Result = TypeVar("Result")
ATTEMPTS = 2
SCHEDULER_TIMEOUT_S = 10
DIED = "its worker died again and again, perhaps for lack of memory; try fewer jobs"


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> ThreadpoolController:
    """Finding them takes a tenth of an image's time, so look again only after an import."""
    return ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    """Tasks run side by side, so threads inside one would only compete."""
    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with _thread_pools(len(sys.modules)).limit(limits=1):
            yield
    finally:
        cv2.setNumThreads(before)


def run_tasks(
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    jobs: int | None = 1,
    scheduler: str | None = None,
    warm_up: Callable[[], object] = lambda: None,
) -> Generator[tuple[Task, Result | Exception], None, None]:
    """Yield each task with its result or its error, as they finish. `jobs=None` is every core.

    `warm_up` runs once before local workers start, so that they inherit what it has loaded.
    """
    if jobs is not None:
        jobs = whole_number("jobs", jobs, 1)
    if scheduler:
        yield from _on_dask(function, iter(tasks), scheduler)
        return
    waiting = iter(tasks)
    first = list(islice(waiting, 2))
    waiting = chain(first, waiting)
    with one_thread():
        if jobs == 1 or len(first) < 2:
            yield from ((task, _attempt(function, task)) for task in waiting)
        else:
            from joblib import cpu_count  # knows of containers' quotas

            warm_up()
            yield from _on_processes(function, waiting, jobs or cpu_count())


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


def _serve(function: Callable[[Any], Any], connection: Connection) -> None:
    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()
    with one_thread(), suppress(EOFError, ConnectionError):
        while True:
            connection.send(_attempt(function, connection.recv()))


def _on_processes(
    function: Callable[[Task], Result], tasks: Iterator[Task], jobs: int
) -> Iterator[tuple[Task, Result | Exception]]:
    """A pipe for each worker tells which task killed it, which the standard pools cannot."""
    context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    processes: dict[Any, Any] = {}
    busy: dict[Any, tuple[Task, int]] = {}

    def assign(task: Task, attempt: int, connection: Any = None) -> None:
        if connection is None:
            connection, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(function, theirs), daemon=True)
            process.start()
            theirs.close()
            processes[connection] = process
        busy[connection] = task, attempt
        with suppress(ConnectionError):  # a dead worker shows when its answer is read
            connection.send(task)

    def dismiss(connection: Any) -> None:
        process = processes.pop(connection)
        process.kill()
        process.join()
        connection.close()

    try:
        for task in islice(tasks, jobs):
            assign(task, 1)
        while busy:
            connection: Any = wait(list(busy))[0]
            task, attempt = busy.pop(connection)
            try:
                result = connection.recv()
            except (EOFError, OSError):
                dismiss(connection)
                if attempt < ATTEMPTS:
                    assign(task, attempt + 1)
                    continue
                result, connection = OSError(DIED), None
            for following in islice(tasks, 1):
                assign(following, 1, connection)
            yield task, result
    finally:
        for connection in list(processes):
            dismiss(connection)


def _attempt_remotely(function: Callable[[Task], Result], task: Task) -> Result | Exception:
    cv2.setNumThreads(1)  # Dask itself limits the other libraries
    return _attempt(function, task)


def _on_dask(
    function: Callable[[Task], Result], tasks: Iterator[Task], address: str
) -> Iterator[tuple[Task, Result | Exception]]:
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError:
        raise ImportError("a scheduler needs Dask: pip install 'dask[distributed]'") from None

    with Client(address, timeout=SCHEDULER_TIMEOUT_S, set_as_default=False) as client:
        running: dict[Any, Task] = {}
        finished = as_completed(loop=client.loop)

        def refill() -> None:
            # Asked each time, since workers come and go.
            room = 2 * max(1, sum(client.nthreads().values())) - len(running)
            for task in islice(tasks, max(0, room)):
                future = client.submit(_attempt_remotely, function, task, pure=False)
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
