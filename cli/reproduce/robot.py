"""`gazeforage reproduce robot`."""

from pathlib import Path
from typing import Annotated

import typer

from gazeforage.cli.options import (
    AsJson,
    FigureFile,
    ModelName,
)
from gazeforage.cli.reproduce.outcome import check_figure, finish


def robot(
    dataset: Annotated[
        Path | None,
        typer.Argument(help="Photographs with boxes.csv. Default: made-up 360-degree streets."),
    ] = None,
    output: FigureFile = Path("robot.png"),
    model: ModelName = "text",
    scenes: Annotated[int, typer.Option(metavar="N")] = 50,
    limit: Annotated[float, typer.Option(metavar="SECONDS", help="For one search.")] = 40.0,
    seed: int = 0,
    as_json: AsJson = False,
) -> None:
    """Time a simulated pan-tilt head that looks for text, against raster and random scanning."""
    from rich.console import Console
    from rich.progress import Progress

    from gazeforage.experiments.reproductions import robot as experiment

    check_figure(output, dataset)
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("Searching", total=scenes)
        outcome = experiment.reproduce(
            dataset, model, scenes, seed, limit, lambda: progress.advance(task)
        )
    finish(outcome, output, as_json)
