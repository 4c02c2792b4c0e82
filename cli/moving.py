"""`gazeforage reproduce robot`, `reproduce video` and `train video`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from gazeforage.cli.compare import AsJson

Clips = Annotated[
    Path, typer.Argument(help="A folder of videos with a fixations.csv that has onsets.")
]
Ppd = Annotated[float | None, typer.Option(metavar="X", help="Pixels per degree of the videos.")]
ModelName = Annotated[str, typer.Option(metavar="NAME|FILE")]
FigureFile = Annotated[
    Path, typer.Option("-o", "--output", metavar="FILE", help="The figure: .png, .pdf or .svg.")
]


def robot(
    dataset: Annotated[
        Path | None,
        typer.Argument(help="Photographs with boxes.csv. Default: made-up 360-degree streets."),
    ] = None,
    output: FigureFile = Path("robot.png"),
    model: ModelName = "text",
    scenes: Annotated[int, typer.Option(metavar="N")] = 50,
    limit: Annotated[float, typer.Option(metavar="SECONDS", help="For one search.")] = 40.0,
    seed: int = 0,
    as_json: AsJson = False,
) -> None:
    """Time a simulated pan-tilt head that looks for text, against raster and random scanning."""
    from rich.console import Console
    from rich.progress import Progress

    from gazeforage.experiments import robot as experiment

    _check_figure(output, dataset)
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("Searching", total=scenes)
        outcome = experiment.reproduce(
            dataset, model, scenes, seed, limit, lambda: progress.advance(task)
        )
    _finish(outcome, output, as_json)


def video(
    clips: Clips,
    ppd: Ppd = None,
    output: FigureFile = Path("video.png"),
    model: ModelName = "human",
    seed: int = 0,
    as_json: AsJson = False,
) -> None:
    """Score simulated gaze against people's, moment by moment, on clips held out of the fit."""
    from gazeforage.experiments import video as experiment

    _check_figure(output, None)
    _finish(experiment.reproduce(clips, ppd, model, seed, _say), output, as_json)


def train_video(
    clips: Clips,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE.json")],
    ppd: Ppd = None,
    model: ModelName = "human",
) -> None:
    """Fit how a model watches video: the weight of motion, its shifts and its durations."""
    from gazeforage.experiments import video as experiment
    from gazeforage.files import refuse_overwrite

    refuse_overwrite(output, [model, *clips.rglob("*")])
    experiment.train(clips, ppd, model, _say).save(output)
    typer.echo(f"Wrote {output}")


def _check_figure(output: Path, dataset: Path | None) -> None:
    from gazeforage.files import refuse_overwrite

    if output.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise ValueError(f"{output} is no figure's name; end it with .png, .pdf or .svg")
    refuse_overwrite(output, dataset.glob("*/**/*") if dataset else ())


def _finish(outcome: Any, output: Path, as_json: bool) -> None:
    typer.echo(json.dumps(outcome.to_dict(), indent=1) if as_json else outcome)
    outcome.save_figure(output)
    _say(f"Wrote {output}")


def _say(text: str) -> None:
    typer.echo(text, err=True)
