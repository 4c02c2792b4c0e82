"""`gazeforage convert`: a tracker's export to a table of fixations or a data set."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from gazeforage.cli import recording_options as option
from gazeforage.cli.options import Force
from gazeforage.cli.progress import ProgressBar

PLOTS = "folder of plots"


def convert(
    context: typer.Context,
    recordings: Annotated[
        list[Path], typer.Argument(metavar="RECORDING", help="Files or folders of recordings.")
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "-o", "--output", help="A .csv, .parquet, .json or .hdf5 file, or a data set's folder."
        ),
    ] = None,
    format: Annotated[
        str | None,
        typer.Option(
            help="csv, parquet, coco, pysaliency, multimatch or dataset. Default: from the "
            "output's suffix."
        ),
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Draw the recordings on their stimuli.")
    ] = None,
    ppd: option.Ppd = None,
    screen_px: option.ScreenPx = None,
    screen_cm: option.ScreenCm = None,
    distance_cm: option.DistanceCm = None,
    placement: option.Placement = None,
    images: option.Images = None,
    image: option.Image = None,
    observer: option.Observer = None,
    onset: option.Onset = None,
    offset: option.Offset = None,
    column: option.Column = None,
    eye: option.Eye = None,
    detector: option.Detector = None,
    origin: option.Origin = None,
    fractions: option.Fractions = False,
    percent: option.Percent = False,
    time_unit: option.TimeUnit = None,
    first_is: option.FirstIs = None,
    trust_positions: option.TrustPositions = False,
    force: Force = False,
) -> None:
    """Turn a tracker's files into a table of fixations or a data set."""
    from gazeforage.evaluation.recordings.account import counted
    from gazeforage.evaluation.recordings.reading import files_read, read_recordings
    from gazeforage.evaluation.recordings.writing import check_output, write_dataset
    from gazeforage.io.outputs import OutputGuard, refuse_same_name

    if not (output or plot):
        raise ValueError("give -o with a file or folder to write, or --plot FOLDER")
    if format and not output:
        raise ValueError("--format needs -o")
    geometry, options = option.reading_settings(context.params)
    refuse_same_name([output, plot])
    guard = OutputGuard([*files_read(recordings), *recordings], force)
    if output:
        check_output(output, format, guard)
    if plot:
        guard.check_folder(plot, PLOTS)
    # Plots alone store nothing, and are there to show a wrong frame.
    options = options if output else replace(options, trust_positions=True)
    dataset = read_recordings(recordings, geometry, options, images=images)

    if output:
        write_dataset(dataset, output, format, force=force)
    typer.echo(f"{output or plot}: {dataset.describe()}")
    account = dataset.account
    typer.echo(f"Read {counted(account.rows, 'row')} of {counted(len(account.files), 'file')}.")
    for reason, count in dataset.dropped.items():
        typer.echo(f"Left out: {counted(count, 'fixation')} {reason}.")
    if other := [f"{count:,} {what}" for what, count in account.other_rows.items()]:
        typer.echo(f"Other rows: {', '.join(other)}.")
    if kept := list(dataset.trials)[2:]:
        typer.echo(f"Kept for each trial: {', '.join(kept)}.")
    for note in dataset.notes:
        typer.echo(note)
    if dataset.screen:
        typer.echo(
            "Positions are in the screen's pixels; --images and --placement give the images'."
        )
    if plot:
        from gazeforage.evaluation.recordings.plots import plot_recordings

        guard = OutputGuard(dataset.image_files.values(), force)
        with guard.writing_folder(plot, PLOTS) as scratch, ProgressBar("Plots") as bar:
            plot_recordings(dataset, scratch, bar.update)
        typer.echo(f"{plot}: a plot for each image.")
