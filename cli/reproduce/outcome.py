"""Printing an experiment's table and saving its figure."""

import json
from pathlib import Path
from typing import Any

import typer

from gazeforage.cli.progress import say


def check_figure(output: Path, dataset: Path | None) -> None:
    from gazeforage.io.outputs import refuse_overwrite

    if output.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise ValueError(f"{output} is no figure's name; end it with .png, .pdf or .svg")
    refuse_overwrite(output, dataset.glob("*/**/*") if dataset else ())


def finish(outcome: Any, output: Path, as_json: bool) -> None:
    typer.echo(json.dumps(outcome.to_dict(), indent=1) if as_json else outcome)
    outcome.save_figure(output)
    say(f"Wrote {output}")
