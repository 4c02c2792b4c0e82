"""Each case in a process of its own, so that its peak memory is its own.

A child's peak starts from its parent's, so nothing heavy is imported here.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

from gazeforage.experiments.benchmark.cases import CASES, FIT, Case

MEMORY_POLL_S = 0.25
COMMAND = ("-c", "from gazeforage.cli.main import main; main()")
CALL = ("-m", "gazeforage.experiments.benchmark.calls")


@dataclass(frozen=True)
class Measurement:
    case: Case
    figures: dict[str, float] = field(default_factory=dict)
    error: str = ""

    def verdicts(self) -> list[bool | None]:
        """For each target, whether it is met; None if a peer that it needs is not installed."""
        values = (self.figures.get(target.figure) for target in self.case.targets)
        pairs = zip(self.case.targets, values, strict=True)
        return [None if value is None else target.met(value) for target, value in pairs]

    def to_dict(self) -> dict[str, Any]:
        pairs = zip(self.case.targets, self.verdicts(), strict=True)
        targets = [target._asdict() | {"met": met} for target, met in pairs]
        return {"case": self.case.name, **self.figures, "targets": targets, "error": self.error}


def choose_cases(full: bool = False, only: Sequence[str] = (), fit: bool = False) -> list[Case]:
    """The quick or the full set, or the cases with one of `only` in their name.

    `fit` adds the fit of a whole data set.
    """
    chosen = [
        case
        for case in CASES
        if (any(text in case.name for text in only) if only else full or not case.full_only)
    ]
    if not chosen:
        raise ValueError(f"no case has {only[0]!r} in its name; try simulate, compare or step")
    names = {case.name for case in chosen} | ({f"$ {FIT}"} if fit else set())
    for case in reversed(CASES):
        if case.name in names:
            names.add(case.against)
    return [case for case in CASES if case.name in names]


def run_benchmark(
    cases: Sequence[Case], picture: Path | None = None, dataset: Path | None = None
) -> Iterator[Measurement]:
    """`picture` is the source of all inputs, and `dataset` replaces the large one to fit."""
    if not hasattr(os, "wait4"):
        raise OSError("the benchmark needs Linux or macOS")
    if dataset and not (dataset / "images.csv").is_file():
        raise ValueError(f"{dataset} has no images.csv; give the folder of a data set")
    own = [str(path.resolve(strict=True)) if path else "" for path in (picture, dataset)]
    earlier: dict[str, dict[str, float]] = {}
    with tempfile.TemporaryDirectory(prefix="gazeforage-benchmark-") as folder:
        for case in cases:
            try:
                figures = earlier[case.name] = _measure(case, folder, own)
            except ChildProcessError as error:
                yield Measurement(case, error=str(error))
                continue
            if other := earlier.get(case.against):
                figures["growth"] = figures["yardsticks"] / other["yardsticks"]
                if "wall_s" in other:
                    figures["speed_up"] = other["wall_s"] / figures["wall_s"]
            yield Measurement(case, figures)


def _measure(case: Case, folder: str, own: list[str]) -> dict[str, float]:
    printed, usage = _run([*CALL, case.name, folder, *own])
    figures = json.loads(printed.splitlines()[-1])
    if case.command:
        arguments = [*COMMAND, *figures.pop("arguments")]
        runs = [_run(arguments, case.cold)[1] for _ in range(case.runs)]
        figures |= min(runs, key=lambda run: run["wall_s"])
    else:
        figures["peak_mb"] = usage["peak_mb"]
    for prefix in ("", "p99_"):
        if f"{prefix}cpu_s" in figures:
            figures[f"{prefix}yardsticks"] = figures[f"{prefix}cpu_s"] / figures["yardstick_s"]
    return figures


def _run(arguments: list[str], cold: bool = False) -> tuple[str, dict[str, float]]:
    """Run Python in an empty folder. Memory is the sum over its processes, shared pages and all."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as log:
        env = os.environ | ({"NUMBA_CACHE_DIR": folder} if cold else {})
        started, finished, sums = time.perf_counter(), threading.Event(), [0]
        child = subprocess.Popen(
            [sys.executable, *arguments], cwd=folder, env=env, stdout=log, stderr=log
        )

        def watch_memory() -> None:
            while not finished.wait(MEMORY_POLL_S):
                with suppress(psutil.Error):
                    parent = psutil.Process(child.pid)
                    family = [parent, *parent.children(recursive=True)]
                    sums.append(sum(process.memory_info().rss for process in family))

        threading.Thread(target=watch_memory, daemon=True).start()
        _, status, usage = os.wait4(child.pid, 0)
        wall_s, child.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
        finished.set()
        log.seek(0)
        printed = log.read().strip()
    if child.returncode:
        raise ChildProcessError(printed.rpartition("\n")[2] or f"status {child.returncode}")
    peak = max(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024), *sums)
    cpu_s = usage.ru_utime + usage.ru_stime
    return printed, {"cpu_s": cpu_s, "wall_s": wall_s, "peak_mb": peak / 1e6}
