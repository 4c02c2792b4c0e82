"""The figure that an experiment writes beside its printed table."""

import json
from pathlib import Path
from typing import Any

import typer

from gazeforage.cli.progress import say
from gazeforage.io.outputs import OutputGuard


def check_figure(output: Path, guard: OutputGuard) -> None:
    if output.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise ValueError(f"{output} is no figure's name; end it with .png, .pdf or .svg")
    guard.check(output, "figure")


def print_and_save(result: Any, output: Path, guard: OutputGuard, as_json: bool) -> None:
    typer.echo(json.dumps(result.to_dict(), indent=1) if as_json else result)
    with guard.writing(output, "figure") as scratch:
        result.figure().savefig(scratch, dpi=150)
    say(f"Wrote {output}")
