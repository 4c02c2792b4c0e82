"""`gazeforage train text-walk`."""

from pathlib import Path
from typing import Annotated

import typer

from gazeforage.cli.options import Force, Ppd, Seed
from gazeforage.io.outputs import OutputGuard


def text_walk(
    datasets: Annotated[list[Path], typer.Argument(help="Folders with images/ and boxes.csv.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The .model file to write.")],
    ppd: Ppd = None,
    generations: Annotated[
        int, typer.Option(min=1, help="How many rounds the optimiser runs.")
    ] = 40,
    seed: Seed = 0,
    force: Force = False,
) -> None:
    """Fit the text model to reach many words in few fixations."""
    from gazeforage.experiments.training.text_walk import read_trials, train_text_walk
    from gazeforage.model import MODEL_FILE

    if output.suffix.lower() != ".model":
        raise ValueError(f"{output}: give a file whose name ends in .model")
    OutputGuard(datasets, force).check(output, MODEL_FILE)
    model = train_text_walk(read_trials(datasets, ppd), generations, seed, typer.echo)
    model.save(output, force=force)
    typer.echo(f"Wrote {output}")
