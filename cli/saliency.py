"""`gazeforage saliency`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from gazeforage.cli.batch import batch_display
from gazeforage.cli.options import Classifiers, Force, Jobs, Restart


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
    size: Annotated[
        str | None,
        typer.Option(
            metavar="WxH", help="Every map's size, such as 224x224. Default: its image's."
        ),
    ] = None,
    features: Annotated[
        bool, typer.Option("--features", help="Also write the Judd map's 34 features.")
    ] = False,
    classifiers: Classifiers = None,
    jobs: Jobs = None,
    restart: Restart = False,
    force: Force = False,
) -> None:
    """Write a map of where people look for each image."""
    sides = None if size is None else _sides(size)
    with batch_display() as display:
        from gazeforage.batches.work import BatchOptions
        from gazeforage.saliency import write_saliency_maps

        options = BatchOptions(jobs, restart=restart, force=force, **display.options)
        batch = write_saliency_maps(
            inputs, output, model, ppd, features, classifiers, sides, options
        )
    display.finish(f"Wrote {batch.done:,} of {len(batch.inputs):,} maps to {output}", batch.skipped)


def _sides(size: str) -> tuple[int, int]:
    if not (sides := re.fullmatch(r"\s*(\d+)\s*[xX,*\N{MULTIPLICATION SIGN}]\s*(\d+)\s*", size)):
        raise ValueError(f"--size takes a width and a height, such as 224x224, not {size!r}")
    return int(sides[1]), int(sides[2])
