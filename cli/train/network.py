"""`gazeforage train network`."""

from pathlib import Path
from typing import Annotated

import typer

from gazeforage.cli.extras import needing
from gazeforage.cli.options import Force
from gazeforage.io.outputs import OutputGuard


def network(
    data: Annotated[
        Path,
        typer.Argument(
            help="Holds train/ of osie, mit1003, figrim, icdar2003, icdar2015 and msra_td500."
        ),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The .onnx file to write.")],
    work: Annotated[Path, typer.Option(help="A folder for checkpoints; about 6 GB.")],
    steps: Annotated[int, typer.Option(min=1, help="Updates, of 8 crops each.")] = 10_000,
    force: Force = False,
) -> None:
    """Train the network. Run it again to resume."""
    with needing("train"):
        from gazeforage.experiments.training.network.student import train_network

    train_network(data, work, output, steps, typer.echo, OutputGuard(force=force))
    typer.echo(f"Wrote {output}")
