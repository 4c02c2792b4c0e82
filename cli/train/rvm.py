"""`gazeforage train rvm`."""

from pathlib import Path
from typing import Annotated

import typer

from gazeforage.cli.extras import needing
from gazeforage.cli.options import Checks, Force, Seed, WeightsOutput


def rvm(
    datasets: Annotated[
        list[Path], typer.Argument(help="Folders with images/, and boxes.csv or masks in text/.")
    ],
    output: WeightsOutput,
    check: Checks = None,
    seed: Seed = 0,
    force: Force = False,
) -> None:
    """Fit the classifier that gives the model paper its text map."""
    with needing("experiments"):
        from gazeforage.experiments.training.rvm import patch_auc, train_rvm
    from gazeforage.experiments.training.weights import weights_writer

    with weights_writer(output, "rvm", datasets, force) as write:
        write(train_rvm(datasets, seed, typer.echo))
    typer.echo(f"Wrote {output}")
    for folder in check or []:
        typer.echo(f"{folder}: patch AUC {patch_auc(folder, output):.3f}")
