"""`gazeforage reproduce schwarz`."""

from pathlib import Path
from typing import Annotated

import typer

from gazeforage.cli.options import (
    Classifiers,
    EyeTrackingSets,
    Seed,
)
from gazeforage.cli.progress import tracked


def schwarz(
    datasets: EyeTrackingSets,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A folder for the figures, tables and JSON."),
    ] = None,
    text_set: Annotated[
        Path | None,
        typer.Option(help="A folder with images/ and boxes.csv, for the table of detectors."),
    ] = None,
    detector: Annotated[
        list[str] | None,
        typer.Option(help="network, swt or er; may be repeated. [default: all three]"),
    ] = None,
    classifiers: Classifiers = None,
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Use only N images of each set.")
    ] = None,
    cache: Annotated[
        Path | None, typer.Option(help="A folder that keeps the features for the next run.")
    ] = None,
    seed: Seed = 0,
) -> None:
    """The thesis's experiments on text saliency, with its figures beside ours."""
    from gazeforage.experiments.reproductions.schwarz import experiment, report

    if output:
        output.mkdir(parents=True, exist_ok=True)
    results = experiment.reproduce(
        datasets, text_set, detector, classifiers, limit, cache, seed, tracked
    )
    typer.echo(report.markdown(results))
    if output:
        report.save(results, output)
        typer.echo(f"Wrote {output}")
