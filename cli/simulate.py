"""`gazeforage simulate`."""

from pathlib import Path
from typing import Annotated

import typer

from gazeforage.cli.batch import batch_display, counted
from gazeforage.cli.options import Force, Jobs, ModelName, Ppd, Restart, Seed

MAP_HELP = "as .npy or grey images: one file, or a folder with the images' names."


def simulate(
    context: typer.Context,
    inputs: Annotated[
        list[Path], typer.Argument(metavar="INPUT...", help="Images, videos or folders of them.")
    ],
    output: Annotated[
        Path,
        typer.Option("-o", "--output", metavar="FILE", help="The table: .csv, .parquet or .json."),
    ],
    model: ModelName = "human",
    observers: Annotated[int, typer.Option(metavar="N", help="Scanpaths for each input.")] = 15,
    duration: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="Viewing time. Default: 3, or a whole video."),
    ] = None,
    fixations: Annotated[
        int | None, typer.Option(metavar="K", help="Instead, K fixations after the one at onset.")
    ] = None,
    ppd: Ppd = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Draw scanpaths, heat maps, the loop and video overlays."),
    ] = None,
    plot_format: Annotated[
        str | None, typer.Option(metavar="png|pdf|svg", help="With --plot. Default: png.")
    ] = None,
    animate: Annotated[
        bool | None, typer.Option(help="With --plot, animate the loop too. Default: yes.")
    ] = None,
    samples: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write gaze samples, as a tracker would.")
    ] = None,
    rate_hz: Annotated[
        float | None, typer.Option("--rate", metavar="HZ", help="The samples' rate. Default: 500.")
    ] = None,
    noise_deg: Annotated[
        float | None,
        typer.Option(
            "--noise",
            metavar="DEG",
            help="White noise (SD) on the samples. Default: a real tracker's.",
        ),
    ] = None,
    blinks_per_minute: Annotated[
        float | None,
        typer.Option("--blinks", metavar="N", help="Blinks a minute in the samples. Default: 10."),
    ] = None,
    frame_gaze: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the gaze in each frame of videos.")
    ] = None,
    graph: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write graphs of proto-object visits, as GraphML."),
    ] = None,
    value: Annotated[
        Path | None, typer.Option(metavar="MAPS", help=f"Your own value maps, {MAP_HELP}")
    ] = None,
    saliency: Annotated[
        Path | None, typer.Option(metavar="MAPS", help="Your own saliency maps, likewise.")
    ] = None,
    priority: Annotated[
        Path | None, typer.Option(metavar="MAPS", help="Maps to multiply by; their zeros forbid.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    restart: Restart = False,
    force: Force = False,
) -> None:
    """Simulate scanpaths on images and videos.

    Bad inputs are named and skipped, and the exit status is then 1. After an interruption, the
    same command resumes.
    """
    with batch_display() as display:
        from gazeforage.batches.to_file import simulate_to_file

        summary = simulate_to_file(**context.params, **display.options)
    written = (
        f"Wrote {counted(summary.scanpaths, 'scanpath')} ({summary.fixations:,} fixations) on "
        f"{counted(summary.inputs, 'input')} to {output}"
    )
    display.finish(written if summary.files else "Nothing was written", summary.problems)
