"""`gazeforage simulate`."""

from pathlib import Path
from typing import Annotated

import typer

from gazeforage.cli.batch import batch_display, counted
from gazeforage.cli.options import MODELS, Force, Jobs, Ppd, Restart, Seed
from gazeforage.cli.progress import say
from gazeforage.cli.recording_options import FirstIs


def simulate(
    context: typer.Context,
    output: Annotated[
        Path,
        typer.Option(
            "-o",
            "--output",
            metavar="FILE",
            help="The table of fixations to write: .csv, .parquet or .json.",
        ),
    ],
    inputs: Annotated[
        list[Path] | None,
        typer.Argument(metavar="INPUT", help="Images, videos or folders of them."),
    ] = None,
    like: Annotated[
        Path | None,
        typer.Option(
            metavar="DATASET",
            help="Instead of INPUT, simulate each recorded trial of this data set.",
        ),
    ] = None,
    repeats: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="With --like, the number of scanpaths for each trial. Default: 1."
        ),
    ] = None,
    first_is: FirstIs = None,
    model: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|FILE", help=f"{MODELS} Default: human or, with a target, search."
        ),
    ] = None,
    cue: Annotated[
        Path | None, typer.Option(metavar="IMAGE", help="Search for the thing in this picture.")
    ] = None,
    find: Annotated[
        str | None,
        typer.Option(
            metavar="WORD",
            help="Search for a face, person, car or text. Any other name needs the extra `find`. "
            "It can also be the file of a map that marks the target.",
        ),
    ] = None,
    detector: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|FOLDER",
            help="With --find, the open-vocabulary detector. Default: google/owlvit-base-patch32.",
        ),
    ] = None,
    observers: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            help="The number of scanpaths for each input. Default: 15, or 1 with --typical.",
        ),
    ] = None,
    duration: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS",
            help="The viewing time. Default: 3, or until a video or a search ends.",
        ),
    ] = None,
    fixations: Annotated[
        int | None,
        typer.Option(
            metavar="K", help="Instead of a viewing time, make K fixations after the one at onset."
        ),
    ] = None,
    start: Annotated[
        str | None,
        typer.Option(
            metavar="X,Y",
            help="Where the eye is at stimulus onset, in pixels. Default: the middle.",
        ),
    ] = None,
    temperature: Annotated[
        float,
        typer.Option(
            metavar="T",
            help="Below 1, observers vary less than people do, and above 1 they vary more.",
        ),
    ] = 1.0,
    typical: Annotated[
        bool,
        typer.Option(
            "--typical",
            help="Give the most typical of 150 scanpaths. It predicts people better than a "
            "random one, but lacks their variety.",
        ),
    ] = False,
    projection: Annotated[
        str | None,
        typer.Option(
            metavar="flat|equirectangular",
            help="Give equirectangular for 360-degree pictures. The table then also has "
            "longitude and latitude.",
        ),
    ] = None,
    ppd: Ppd = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    plot: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Draw scanpaths, heat maps, the model's stages and video overlays."
        ),
    ] = None,
    plot_format: Annotated[
        str | None, typer.Option(metavar="png|pdf|svg", help="With --plot. Default: png.")
    ] = None,
    animate: Annotated[
        bool | None,
        typer.Option(help="With --plot, also animate the model's stages. Default: yes."),
    ] = None,
    samples: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write gaze samples, as a tracker would.")
    ] = None,
    rate_hz: Annotated[
        float | None, typer.Option("--rate", metavar="HZ", help="The sampling rate. Default: 500.")
    ] = None,
    noise_deg: Annotated[
        float | None,
        typer.Option(
            "--noise",
            metavar="DEG",
            help="The SD of white noise on the samples. Default: noise like a real tracker's.",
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
        typer.Option(
            metavar="DIR",
            help="Write graphs of the transitions between fixated regions, as GraphML.",
        ),
    ] = None,
    value: Annotated[
        Path | None,
        typer.Option(
            metavar="MAPS",
            help="Your own maps of what is worth looking at, as .npy files or grey images. Give "
            "one file, or a folder with a file of the same name for each image.",
        ),
    ] = None,
    saliency: Annotated[
        Path | None, typer.Option(metavar="MAPS", help="Your own saliency maps, as for --value.")
    ] = None,
    priority: Annotated[
        Path | None,
        typer.Option(
            metavar="MAPS",
            help="Maps, as for --value, that multiply the probability of landing on each place. "
            "The gaze never lands where they are 0.",
        ),
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    restart: Restart = False,
    force: Force = False,
) -> None:
    """Simulate scanpaths on images and videos.

    An input that cannot be read is skipped with a message, and the exit status is then 1. After
    an interruption, run the same command again to resume.
    """
    if bool(inputs) == bool(like):
        raise ValueError("give images, videos or folders, or else --like DATASET, but not both")
    if not like and (repeats is not None or first_is):
        raise ValueError("--repeats and --first-is are for --like DATASET; use --observers")
    own = ("inputs", "like", "repeats", "first_is", "detector")
    options = {name: value for name, value in context.params.items() if name not in own}
    options["start"] = None if start is None else _point(start)
    if detector:
        from gazeforage.perception.targets.word import Word

        if not find:
            raise ValueError("--detector finds things by name; add --find WORD")
        options["find"] = Word(find, detector)
    with batch_display() as display:
        options |= display.options
        if like:
            from gazeforage.evaluation.recordings.datasets import read_dataset
            from gazeforage.evaluation.replication import simulate_like_to_file

            dataset = read_dataset(like, first_is=first_is)
            for note in dataset.notes:
                say(note)
            options["repeats"] = 1 if repeats is None else repeats
            summary = simulate_like_to_file(dataset, **options)
        else:
            from gazeforage.batches.to_file import simulate_to_file

            summary = simulate_to_file(inputs or (), **options)
    written = (
        f"Wrote {counted(summary.scanpaths, 'scanpath')} ({summary.fixations:,} fixations) on "
        f"{counted(summary.inputs, 'input')} to {output}"
    )
    display.finish(written if summary.files else "Nothing was written", summary.problems)


def _point(text: str) -> tuple[float, float]:
    try:
        x, y = map(float, text.strip("() ").split(","))
    except ValueError:
        raise ValueError(f"--start is X,Y in pixels, such as 120,80; got {text!r}") from None
    return x, y
