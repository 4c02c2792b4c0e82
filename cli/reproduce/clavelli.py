"""`gazeforage reproduce clavelli`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from gazeforage.cli.options import AsJson, Force, IncludeLearnt, Report, Seed
from gazeforage.cli.recording_options import FirstIs


def clavelli(
    dataset: Annotated[Path, typer.Argument(help="A data set's folder; see `gazeforage data`.")],
    model: Annotated[
        list[str] | None, typer.Option(help="The model to test. May be repeated. Default: paper.")
    ] = None,
    limit: Annotated[int | None, typer.Option(metavar="N", help="Use only N images.")] = None,
    observers: Annotated[int, typer.Option(help="How many of the observers to use.")] = 6,
    seed: Seed = 0,
    include_learnt: IncludeLearnt = False,
    first_is: FirstIs = None,
    as_json: AsJson = False,
    report: Report = None,
    force: Force = False,
) -> None:
    """Repeat the tests of saccade amplitudes by Clavelli et al."""
    from gazeforage.evaluation.comparison import REPORT
    from gazeforage.experiments.reproductions import clavelli as experiment
    from gazeforage.io.outputs import OutputGuard

    models = model or ["paper"]
    if report:
        OutputGuard([dataset, *models], force).check(report, REPORT)
    result = experiment.reproduce(dataset, models, limit, observers, seed, include_learnt, first_is)
    if report:
        result.save_report(report, force=force)
    if as_json:
        published = {"published_acceptance": experiment.PUBLISHED_ACCEPTANCE}
        typer.echo(json.dumps(result.to_dict() | published, indent=1))
    else:
        typer.echo(f"{result}\n\n{experiment.beside_the_paper(result)}")
