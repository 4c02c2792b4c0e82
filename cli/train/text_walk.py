"""`gazeforage train text-walk`."""

from pathlib import Path
from typing import Annotated

import typer

from gazeforage.cli.options import (
    Ppd,
    Seed,
)


def text_walk(
    datasets: Annotated[list[Path], typer.Argument(help="Folders with images/ and boxes.csv.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The .model file to write.")],
    ppd: Ppd = None,
    generations: Annotated[int, typer.Option(min=1)] = 40,
    seed: Seed = 0,
) -> None:
    """Fit the text model's walk to reach many words in few fixations."""
    from gazeforage.experiments.training.text_walk import read_trials, train_text_walk

    if output.suffix.lower() != ".model" or output.is_dir():
        raise ValueError(f"{output}: give a file whose name ends in .model")
    train_text_walk(read_trials(datasets, ppd), generations, seed, typer.echo).save(output)
    typer.echo(f"Wrote {output}")
