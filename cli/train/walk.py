"""`gazeforage train walk`."""

from typing import Annotated

import typer

from gazeforage.cli.fit import check_output
from gazeforage.cli.options import (
    DatasetFolder,
    ModelOutput,
)


def walk(
    name: Annotated[str, typer.Argument(help="human or paper.")],
    dataset: DatasetFolder,
    output: ModelOutput,
    viewing_time: Annotated[float, typer.Option(help="Seconds each image was shown.")] = 3.0,
) -> None:
    """Fit a shipped model's walk from the beginning."""
    from rich.console import Console

    from gazeforage.experiments.training.walk import train_walk

    check_output(output, dataset)
    with Console(stderr=True).status("Reading") as status:
        train_walk(name, dataset, viewing_time, status.update).save(output)
    typer.echo(f"Wrote {output}")
