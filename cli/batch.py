"""What the commands that take a folder share: their process, their messages and their status."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NoReturn

import typer

from gazeforage.cli.progress import ProgressBar, say

if TYPE_CHECKING:
    from gazeforage.batches.work import BatchProgress


class BatchDisplay:
    """Shows a batch's progress and its skipped inputs. Pass its `options` to the batch."""

    def __init__(self, bar: ProgressBar | None, fork: bool) -> None:
        self._bar, self._skipped = bar, set[str]()
        self.options: dict[str, Any] = {
            "on_progress": self._progress,
            "on_problem": self._skip,
            "fork": fork,
        }

    def finish(self, written: str | None, problems: Mapping[str, str]) -> NoReturn:
        """Say what was written, and exit with 1 if an input was skipped or cut short."""
        for name, reason in problems.items():
            if name not in self._skipped:
                say(f"gazeforage: {name} was cut short: {reason}")
        if written:
            typer.echo(written)
        if self._skipped:
            say(f"gazeforage: {len(self._skipped):,} skipped")
        raise typer.Exit(bool(problems))

    def _progress(self, progress: "BatchProgress") -> None:
        if progress.done == progress.resumed > 0:
            say(f"Resuming: {progress.resumed:,} of {progress.total:,} parts are done.")
        if self._bar:
            self._bar.update(progress.done, progress.total)

    def _skip(self, name: str, reason: str) -> None:
        self._skipped.add(name)
        say(f"gazeforage: skipped {name}: {reason}")


@contextmanager
def batch_display(printing: bool = False) -> Iterator[BatchDisplay]:
    """Enter it before NumPy is imported: the process then keeps to one thread, and can fork.

    A command that is `printing` its results has no bar, and nothing to resume.
    """
    from gazeforage.batches.workers import ONE_THREAD

    if ours := "numpy" not in sys.modules:
        os.environ.update(ONE_THREAD)
    try:
        with ProgressBar() as bar:
            yield BatchDisplay(None if printing else bar, ours and sys.platform == "linux")
    except KeyboardInterrupt:
        say("Interrupted." if printing else "Interrupted; run the same command again to resume.")
        raise typer.Exit(130) from None


def counted(number: int, noun: str, plural: str = "s") -> str:
    return f"{number:,} {noun}{plural * (number != 1)}"
