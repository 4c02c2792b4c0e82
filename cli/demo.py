"""`gazeforage demo`."""

from pathlib import Path
from typing import Annotated

import typer

from gazeforage.cli.options import Force, ModelName, Seed


def demo(
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="DIR", help="The folder to write.")
    ] = Path("gazeforage-demo"),
    model: ModelName = "human",
    seed: Seed = 0,
    force: Force = False,
) -> None:
    """Simulate observers on a sample picture, and plot the result."""
    from gazeforage.demo import run_demo

    typer.echo("Simulating 15 observers (the first run also compiles the model) ...", err=True)
    for path, meaning in run_demo(output, model, seed, force=force).items():
        typer.echo(f"{path!s:<{len(str(output)) + 27}} {meaning}")
    typer.echo("Next, your own images: gazeforage simulate PHOTOS -o out.csv --plot figs")
