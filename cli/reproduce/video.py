"""`gazeforage reproduce video`."""

from pathlib import Path

from gazeforage.cli.options import (
    AsJson,
    Clips,
    FigureFile,
    ModelName,
    Ppd,
)
from gazeforage.cli.progress import say
from gazeforage.cli.reproduce.outcome import check_figure, finish


def video(
    clips: Clips,
    ppd: Ppd = None,
    output: FigureFile = Path("video.png"),
    model: ModelName = "human",
    seed: int = 0,
    as_json: AsJson = False,
) -> None:
    """Score simulated gaze against people's, moment by moment, on clips held out of the fit."""
    from gazeforage.experiments.reproductions import video as experiment

    check_figure(output, None)
    finish(experiment.reproduce(clips, ppd, model, seed, say), output, as_json)
