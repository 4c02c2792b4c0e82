"""`gazeforage compare`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from gazeforage.cli import recording_options as option
from gazeforage.cli.options import (
    AsJson,
    Report,
)


def compare(
    context: typer.Context,
    simulated: Annotated[
        list[Path],
        typer.Argument(metavar="SIMULATED...", help="Tables of scanpaths, a column each."),
    ],
    human: Annotated[
        Path, typer.Argument(metavar="HUMAN", help="A recording, a folder of them, or a data set.")
    ],
    as_json: AsJson = False,
    report: Report = None,
    figures: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Save the figures.")
    ] = None,
    figure_format: Annotated[str, typer.Option(metavar="svg|pdf|png")] = "svg",
    baseline: Annotated[
        list[str] | None,
        typer.Option(metavar="MODEL", help="Also simulate this model. May be repeated."),
    ] = None,
    first_fixation: Annotated[
        str,
        typer.Option(
            metavar="auto|keep|drop",
            help="auto drops the fixation at onset (index 0); drop, each scanpath's earliest.",
        ),
    ] = "auto",
    first: Annotated[
        int | None, typer.Option(metavar="N", help="Use only the first N fixations after that.")
    ] = None,
    unpaired: Annotated[
        bool, typer.Option("--unpaired", help="The sets have different images; pool them.")
    ] = False,
    seed: Annotated[int, typer.Option(help="For the bootstrap and the baselines.")] = 0,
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
) -> None:
    """Compare scanpaths with human ones. The options from --ppd on describe HUMAN."""
    from gazeforage.evaluation import comparison

    geometry, options = option.reading_settings(context.params)
    result = comparison.compare(
        simulated,
        human,
        geometry=geometry,
        options=options,
        images=images,
        baselines=baseline or (),
        first_fixation=first_fixation,
        first=first,
        unpaired=unpaired,
        seed=seed,
    )
    if figures:
        result.save_figures(figures, figure_format)
    if report:
        result.save_report(report)
    typer.echo(json.dumps(result.to_dict(), indent=1) if as_json else result)
