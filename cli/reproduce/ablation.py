"""`gazeforage reproduce ablation`."""

from pathlib import Path
from typing import Annotated

import typer

from gazeforage.cli.options import AsJson, IncludeLearnt
from gazeforage.cli.progress import ProgressBar, say


def ablation(
    train: Annotated[Path, typer.Argument(help="The data set to refit on.")],
    test: Annotated[Path, typer.Argument(help="The data set to measure on.")],
    model: Annotated[str, typer.Option(help="A model's name or file.")] = "human",
    include_learnt: IncludeLearnt = False,
    as_json: AsJson = False,
) -> None:
    """Measure what each part of a model adds.

    Each part is removed in turn, and the rest is refitted.
    """
    from gazeforage.evaluation.recordings.datasets import read_dataset
    from gazeforage.experiments.reproductions import ablation as experiment
    from gazeforage.model import load_model

    with ProgressBar() as bar:
        table, learnt = experiment.ablation(
            read_dataset(train), read_dataset(test), load_model(model), include_learnt, bar.status
        )
    if learnt:
        say(f"Left out: {len(learnt)} test images that the model was trained or fitted on.")
    typer.echo(
        table.to_json(orient="index", indent=1) if as_json else table.round(3).to_string(na_rep="")
    )
