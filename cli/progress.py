"""Telling the user how far a command has come: the one display of every command."""

import sys
import time
from collections.abc import Iterator, Sequence
from typing import Self, TypeVar

import typer

Item = TypeVar("Item")
TERMINAL_EVERY_S, LOG_EVERY_S = 0.1, 5.0
BAR_WIDTH, LINE_WIDTH = 20, 79


def say(text: str) -> None:
    """A line on standard error, in place of a bar that is there."""
    _draw("")
    typer.echo(text, err=True)


def _draw(text: str) -> None:
    if sys.stderr.isatty():
        typer.echo(f"\r{text[:LINE_WIDTH]:{LINE_WIDTH}}\r", err=True, nl=False)


class ProgressBar:
    """One line that changes on a terminal, and a line now and then in a log. Use it in `with`."""

    def __init__(self, label: str = "") -> None:
        self._label = label
        self._shown = time.monotonic()
        self._first: tuple[float, int] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        _draw("")

    def update(self, done: int, total: int) -> None:
        """The time left is judged from what was done since the first call."""
        now = time.monotonic()
        began, done_then = self._first = self._first or (now, done)
        if not (done_then < done < total and self._take_turn(now)):
            return
        share = done / total
        minutes, seconds = divmod(round((now - began) / (done - done_then) * (total - done)), 60)
        text = f"{self._label} {done:,}/{total:,} ({share:.0%}), {minutes}:{seconds:02} left"
        if sys.stderr.isatty():
            _draw(f"[{'#' * int(BAR_WIDTH * share):{BAR_WIDTH}}] {text.strip()}")
        else:
            say(text.strip())

    def status(self, text: str) -> None:
        """Name the present step of work that cannot be counted."""
        (_draw if sys.stderr.isatty() else say)(text)

    def count(self, text: str) -> None:
        """Like `status`, for steps that are too many to show each one."""
        if self._take_turn(time.monotonic()):
            self.status(text)

    def _take_turn(self, now: float) -> bool:
        due = now - self._shown >= (TERMINAL_EVERY_S if sys.stderr.isatty() else LOG_EVERY_S)
        self._shown = now if due else self._shown
        return due


def tracked(items: Sequence[Item], label: str = "Images") -> Iterator[Item]:
    """The items, with a bar that moves as they are taken."""
    with ProgressBar(label) as bar:
        for done, item in enumerate(items):
            bar.update(done, len(items))
            yield item
