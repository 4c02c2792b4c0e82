"""`gazeforage reproduce schwarz`."""

from pathlib import Path
from typing import Annotated

import typer

from gazeforage.cli.extras import needing
from gazeforage.cli.options import Classifiers, EyeTrackingSets, Force, Seed
from gazeforage.cli.progress import tracked
from gazeforage.io.outputs import OutputGuard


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
        typer.Option(help="network, swt or er. May be repeated. Default: all three."),
    ] = None,
    classifiers: Classifiers = None,
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Use only N images of each set.")
    ] = None,
    cache: Annotated[
        Path | None, typer.Option(help="A folder that keeps the features for the next run.")
    ] = None,
    seed: Seed = 0,
    force: Force = False,
) -> None:
    """Repeat the experiments of Schwarz's thesis on text saliency."""
    with needing("experiments"):
        from gazeforage.experiments.reproductions.schwarz import experiment, report

    guard = OutputGuard([*datasets, text_set], force)
    if output:
        output.mkdir(parents=True, exist_ok=True)
        for name, kind in report.FILES.items():
            guard.check(output / name, kind)
    results = experiment.reproduce(
        datasets, text_set, detector, classifiers, limit, cache, seed, tracked
    )
    typer.echo(report.markdown(results))
    if output:
        report.save(results, output, guard)
        typer.echo(f"Wrote {output}")
