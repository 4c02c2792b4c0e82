"""`gazeforage convert`: a tracker's export to a table of fixations or a data set."""

from pathlib import Path
from typing import Annotated

import typer

from gazeforage.cli import recording_options as option


def convert(
    context: typer.Context,
    recordings: Annotated[
        list[Path], typer.Argument(metavar="RECORDING...", help="Files or folders of recordings.")
    ],
    output: Annotated[
        Path,
        typer.Option(
            "-o", "--output", help="A .csv, .parquet, .json or .hdf5 file, or a data set's folder."
        ),
    ],
    format: Annotated[
        str | None,
        typer.Option(
            help="csv, parquet, coco, pysaliency, multimatch or dataset, if not by suffix."
        ),
    ] = None,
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
) -> None:
    """Turn eye-tracking recordings into a table of fixations, or a data set."""
    from gazeforage.evaluation.recordings.reading import files_read, read_recordings
    from gazeforage.evaluation.recordings.writing import output_format, write_dataset
    from gazeforage.io.outputs import refuse_overwrite

    geometry, options = option.reading_settings(context.params)
    format = output_format(output, format)
    refuse_overwrite(output, files_read(recordings, options))
    dataset = read_recordings(recordings, geometry, options, images=images)
    write_dataset(dataset, output, format)
    typer.echo(f"{output}: {dataset.describe()}")
    for reason, count in dataset.dropped.items():
        typer.echo(f"Left out: {count:,} fixations {reason}.")
    for note in dataset.notes:
        typer.echo(note)
    if dataset.screen:
        typer.echo(
            "Positions are in the screen's pixels; --images and --placement give the images'."
        )
