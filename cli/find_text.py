"""`gazeforage find-text`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from gazeforage.cli.batch import batch_display, counted
from gazeforage.cli.options import Classifiers, Detector, Force, Jobs, Ppd, Restart, Seed


def find_text(
    inputs: Annotated[list[Path], typer.Argument(help="Images, videos or folders.")],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="The .csv of boxes to write. Default: print each as it is found."
        ),
    ] = None,
    fixations: Annotated[
        int | None,
        typer.Option(
            help="The most fixations on one image. Default: 10, or no limit with --seconds."
        ),
    ] = None,
    seconds: Annotated[
        float | None, typer.Option(help="The time limit for one image, not counting its decoding.")
    ] = None,
    crops: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Write each box as an upright picture, for an OCR engine."
        ),
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write a picture of each search.")
    ] = None,
    looks: Annotated[Path | None, typer.Option(help="Write a .csv of every fixation.")] = None,
    detector: Detector = "network",
    classifiers: Classifiers = None,
    glance: Annotated[
        float,
        typer.Option(
            metavar="MEGAPIXELS",
            help="The resolution of the first look at the whole image. Raise it to find fine "
            "print in large images.",
        ),
    ] = 0.25,
    every: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS",
            help="The time between the frames of a video that are searched. With 0, all are. "
            "Default: 1.",
        ),
    ] = None,
    model: Annotated[
        str, typer.Option(help="The model, or model file, that chooses the fixations.")
    ] = "text",
    ppd: Ppd = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    restart: Restart = False,
    force: Force = False,
) -> None:
    """Find text by examining only a few places in detail.

    With --output it uses every core, and the same command resumes after an interruption.
    """
    output = None if output == Path("-") else output
    with batch_display(printing=not output) as display:
        from gazeforage.batches.work import BatchOptions
        from gazeforage.search.batch import TextSearchWork, find_text_in_files

        work = TextSearchWork(
            output=output,
            looks=looks,
            crops=crops,
            plot=plot,
            fixations=fixations,
            seconds=seconds,
            detector=detector,
            classifiers=classifiers,
            glance=glance,
            every=every,
            model=model,
            ppd=ppd,
            seed=seed,
            on_rows=None if output else partial(typer.echo, nl=False),
        )
        options = BatchOptions(jobs, restart=restart, force=force, **display.options)
        batch, boxes = find_text_in_files(inputs, work, options)
    written = f"Wrote {output}: {counted(boxes, 'box', 'es')} from {counted(batch.done, 'input')}"
    display.finish(written if output and batch.done else None, batch.skipped | batch.damaged)
