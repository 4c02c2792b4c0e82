"""Telling the user how far a command has come."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

import typer

Item = TypeVar("Item")


def say(text: str) -> None:
    typer.echo(text, err=True)


def tracked(items: Sequence[Item]) -> Iterable[Item]:
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return track(items, "Images", console=console, transient=True, disable=not console.is_terminal)
