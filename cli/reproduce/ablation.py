"""`gazeforage reproduce ablation`."""

from pathlib import Path
from typing import Annotated

import typer

from gazeforage.cli.options import (
    AsJson,
)


def ablation(
    train: Annotated[Path, typer.Argument(help="The data set to refit on.")],
    test: Annotated[Path, typer.Argument(help="The data set to measure on.")],
    model: Annotated[str, typer.Option(help="A name or a file.")] = "human",
    as_json: AsJson = False,
) -> None:
    """What each part of the loop adds, in bits per fixation and in the comparison's statistics."""
    from rich.console import Console

    from gazeforage.experiments.reproductions import ablation as experiment

    with Console(stderr=True).status("Reading") as status:
        table = experiment.ablation(train, test, model, status.update)
    typer.echo(
        table.to_json(orient="index", indent=1) if as_json else table.round(3).to_string(na_rep="")
    )
