"""`gazeforage saliency`."""

from pathlib import Path
from typing import Annotated

import typer

from gazeforage.cli.options import (
    Classifiers,
)
from gazeforage.cli.progress import tracked


def saliency(
    inputs: Annotated[list[Path], typer.Argument(help="Images, or folders of them.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The folder for each image's .npy and .png.")
    ],
    model: Annotated[
        str,
        typer.Option(help="judd, a .npz from `train judd`, or a scanpath model such as human."),
    ] = "judd",
    ppd: Annotated[
        float | None, typer.Option(help="Pixels per degree, for a scanpath model.")
    ] = None,
    features: Annotated[
        bool, typer.Option("--features", help="Also write the Judd map's 34 features.")
    ] = False,
    classifiers: Classifiers = None,
) -> None:
    """Write a map of where people look for each image, at the image's size."""
    from gazeforage.saliency import MapBatch

    batch = MapBatch(inputs, output, model, ppd, features, classifiers)
    skipped = 0
    for job in tracked(batch.jobs):
        if problem := batch.write(*job):
            typer.echo(f"gazeforage: skipped: {problem}", err=True)
            skipped += 1
    typer.echo(f"Wrote {len(batch.jobs) - skipped} of {len(batch.jobs)} maps to {output}")
    if skipped:
        raise typer.Exit(1)
