"""`gazeforage reproduce recovery`."""

from typing import Annotated

import typer

from gazeforage.cli.options import AsJson, DatasetFolder, Seed
from gazeforage.cli.progress import tracked


def recovery(
    dataset: DatasetFolder,
    studies: Annotated[int, typer.Option(min=3, help="How many studies to simulate.")] = 100,
    observers: Annotated[
        int, typer.Option(min=4, help="How many observers each study has, in two groups.")
    ] = 20,
    images: Annotated[int, typer.Option(min=2, help="How many images each study uses.")] = 50,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Check that `fit` recovers known parameters of levy."""
    from gazeforage.evaluation.recordings.datasets import read_dataset
    from gazeforage.experiments.reproductions.recovery import (
        StudyDesign,
        recovery_table,
        run_studies,
    )

    design = StudyDesign(studies, observers, images, seed)
    tables = run_studies(read_dataset(dataset), design)
    table = recovery_table([next(tables) for _ in tracked(range(studies), "Studies")])
    typer.echo(
        table.to_json(orient="index", indent=1) if as_json else table.round(3).to_string(na_rep="")
    )
