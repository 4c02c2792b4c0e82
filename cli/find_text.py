"""`gazeforage find-text`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from gazeforage.cli.options import (
    Classifiers,
    Detector,
    Ppd,
    Seed,
)


def find_text(
    inputs: Annotated[list[Path], typer.Argument(help="Images, videos or folders.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The .csv of boxes. [default: print each as found]"),
    ] = None,
    fixations: Annotated[
        int | None, typer.Option(help="The most looks at an image. [default: 10, unless --seconds]")
    ] = None,
    seconds: Annotated[
        float | None, typer.Option(help="The most time for an image, decoding aside.")
    ] = None,
    crops: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write each box, level, for an OCR engine.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write a picture of each search.")
    ] = None,
    looks: Annotated[Path | None, typer.Option(help="Write a .csv of every fixation.")] = None,
    detector: Detector = "network",
    classifiers: Classifiers = None,
    glance: Annotated[
        float, typer.Option(metavar="MEGAPIXELS", help="Raise it for fine print in large images.")
    ] = 0.25,
    every: Annotated[
        float, typer.Option(metavar="SECONDS", help="Between a video's searched frames; 0 is all.")
    ] = 1.0,
    model: Annotated[str, typer.Option(help="The model, or file, that gives the walk.")] = "text",
    ppd: Ppd = None,
    seed: Seed = 0,
    jobs: Annotated[int, typer.Option(min=1, help="Processes, when there is an --output.")] = 1,
) -> None:
    """Find text by looking closely at a few places."""
    from gazeforage.io.inputs import list_inputs
    from gazeforage.model import load_model
    from gazeforage.perception.targets import text_target
    from gazeforage.search.batch import Outputs, SearchBatch
    from gazeforage.search.searching import Search, checked_budget
    from gazeforage.settings import pixels_per_degree

    checked_budget(fixations, seconds, glance)
    pixels_per_degree(ppd, 1, 1)
    start = partial(
        Search,
        target=text_target(detector, classifiers),
        fixations=fixations,
        seconds=seconds,
        glance_megapixels=glance,
        model=load_model(model),
        seed=seed,
    )
    files = list_inputs(inputs, ppd, exclude=filter(None, (crops, plot)))
    output = None if output == Path("-") else output
    batch = SearchBatch(files, start, Outputs(output, looks, crops, plot), every)
    boxes, failures = batch.run(
        lambda problem: typer.echo(f"gazeforage: {problem}", err=True),
        partial(typer.echo, nl=False),
        jobs,
    )
    if output:
        typer.echo(f"Wrote {output}: {boxes} box(es) from {len(files) - failures} input(s)")
    if failures:
        raise ValueError(f"{failures} of {len(files)} inputs failed")
