"""`gazeforage train network`."""

from pathlib import Path
from typing import Annotated

import typer

from gazeforage.cli.extras import needing
from gazeforage.cli.options import Force
from gazeforage.io.outputs import OutputGuard


def network(
    name: Annotated[str, typer.Argument(help="value or gaze.")],
    data: Annotated[
        Path,
        typer.Argument(
            help="Holds osie, mit1003, icdar2003, icdar2015 and msra_td500, each with train/."
        ),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The .onnx file to write.")],
    work: Annotated[Path, typer.Option(help="A folder for checkpoints; about 8 GB.")],
    force: Force = False,
) -> None:
    """Train one of the two networks. Run it again to resume."""
    with needing("train"):
        from gazeforage.experiments.training.network.student import train_network

    train_network(name, data, work, output, typer.echo, OutputGuard(force=force))
    typer.echo(f"Wrote {output}")
