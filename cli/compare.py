"""`gazeforage compare`."""

import json
from functools import cache
from pathlib import Path
from typing import Annotated

import typer

from gazeforage.cli import recording_options as option
from gazeforage.cli.options import MODELS, AsJson, Force, IncludeLearnt, Report
from gazeforage.cli.progress import ProgressBar


def compare(
    context: typer.Context,
    simulated: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="SIMULATED", help="Tables of simulated scanpaths.", show_default=False
        ),
    ] = None,
    *,
    human: Annotated[
        Path, typer.Argument(metavar="HUMAN", help="A recording, a folder of them, or a data set.")
    ],
    baseline: Annotated[
        list[str] | None,
        typer.Option(
            metavar="MODEL",
            help=f"Also simulate this model on HUMAN's trials. {MODELS} May be repeated.",
        ),
    ] = None,
    by: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN",
            help="Score each group or condition in this column, and test their differences.",
        ),
    ] = None,
    regions: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE|FOLDER",
            help="Regions of interest, as boxes, polygons or masks. May be repeated.",
        ),
    ] = None,
    as_json: AsJson = False,
    report: Report = None,
    tables: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Save tidy tables as CSV.")
    ] = None,
    figures: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Save the figures.")
    ] = None,
    figure_format: Annotated[
        str | None, typer.Option(metavar="svg|pdf|png", help="With --figures. Default: svg.")
    ] = None,
    force: Force = False,
    likelihood: Annotated[
        bool | None,
        typer.Option(
            "--likelihood/--no-likelihood",
            help="Compute the models' likelihood. Default: only with --baseline or several tables.",
            show_default=False,
        ),
    ] = None,
    include_learnt: IncludeLearnt = False,
    first_fixation: Annotated[
        str,
        typer.Option(
            metavar="auto|keep|drop",
            help="auto leaves out the fixation at onset (index 0), keep keeps it, and drop leaves "
            "out each scanpath's earliest fixation whatever its index.",
        ),
    ] = "auto",
    first: Annotated[
        int | None,
        typer.Option(metavar="N", help="Use only the first N of the remaining fixations."),
    ] = None,
    unpaired: Annotated[
        bool,
        typer.Option(
            "--unpaired", help="Allow sets with different images, and give only pooled statistics."
        ),
    ] = False,
    seed: Annotated[
        int, typer.Option(help="The seed of the bootstrap, the tests and the baselines.")
    ] = 0,
    ppd: option.Ppd = None,
    screen_px: option.ScreenPx = None,
    screen_cm: option.ScreenCm = None,
    distance_cm: option.DistanceCm = None,
    placement: option.Placement = None,
    images: option.Images = None,
    image: option.Image = None,
    column: option.Column = None,
    eye: option.Eye = None,
    detector: option.Detector = None,
    origin: option.Origin = None,
    fractions: option.Fractions = False,
    time_unit: option.TimeUnit = None,
    first_is: option.FirstIs = None,
    onset: option.Onset = None,
    offset: option.Offset = None,
    observer: option.Observer = None,
    percent: option.Percent = False,
    trust_positions: option.TrustPositions = False,
) -> None:
    """Compare simulated scanpaths with recorded ones.

    The options from --ppd onwards say how to read HUMAN, as in `convert`.
    """
    from gazeforage.evaluation import comparison
    from gazeforage.io.outputs import OutputGuard, refuse_same_name

    if figure_format and not figures:
        raise ValueError("--figure-format is for the files of --figures FOLDER; give that too")
    figure_format = comparison.figure_format(figure_format or "svg")
    for folder in (tables, figures):
        refuse_same_name([report, folder])
        if folder and folder.is_file():
            raise FileExistsError(f"{folder} is a file; give the name of a folder")
    if report:
        inputs = [human, *(simulated or ()), *(regions or ())]
        OutputGuard(inputs, force).check(report, comparison.REPORT)
    geometry, options = option.reading_settings(context.params)
    bar_of = cache(ProgressBar)
    with ProgressBar():  # clears the line at the end
        result = comparison.compare(
            simulated or [],
            human,
            baselines=baseline or (),
            by=by,
            regions=regions or None,
            likelihood=likelihood,
            include_learnt=include_learnt,
            first_fixation=first_fixation,
            first=first,
            unpaired=unpaired,
            seed=seed,
            geometry=geometry,
            options=options,
            images=images,
            on_progress=lambda step, done, total: bar_of(step).update(done, total),
        )
    # Printed first, so that a file that cannot be written does not lose the result.
    typer.echo(json.dumps(result.to_dict(), indent=1) if as_json else result)
    if tables:
        result.save_tables(tables, force=force)
    if figures:
        result.save_figures(figures, figure_format, force=force)
    if report:
        result.save_report(report, force=force)
