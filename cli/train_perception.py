"""`gazeforage train gist` and `gazeforage train rvm`."""

from pathlib import Path
from typing import Annotated

import typer

Output = Annotated[Path, typer.Option("--output", "-o", help="The .npz file of weights to write.")]
Checks = Annotated[
    list[Path] | None, typer.Option("--check", help="A data set to score on; may be repeated.")
]
EyeTrackingSets = Annotated[
    list[Path], typer.Argument(help="Folders with images/, images.csv and fixations.csv.")
]


def gist(datasets: EyeTrackingSets, output: Output, check: Checks = None) -> None:
    """Fit the prior over locations that a scene's gist gives."""
    from gazeforage.experiments.train_gist import prior_bits, train_gist
    from gazeforage.experiments.weights import weights_writer

    with weights_writer(output, "gist") as write:
        write(model := train_gist(datasets))
    typer.echo(f"Wrote {output}")
    for folder in check or []:
        seeing, blind = prior_bits(folder, model)
        typer.echo(f"{folder}: {seeing:.3f} bits a fixation over uniform; {blind:.3f} without gist")


def rvm(
    datasets: Annotated[
        list[Path], typer.Argument(help="Folders with images/, and boxes.csv or masks in text/.")
    ],
    output: Output,
    check: Checks = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Fit the Relevance Vector Machine that gives the probability of text."""
    from gazeforage.experiments.train_rvm import patch_auc, train_rvm
    from gazeforage.experiments.weights import weights_writer

    with weights_writer(output, "rvm") as write:
        write(train_rvm(datasets, seed, typer.echo))
    typer.echo(f"Wrote {output}")
    for folder in check or []:
        typer.echo(f"{folder}: patch AUC {patch_auc(folder, output):.3f}")
