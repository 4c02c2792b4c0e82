"""`gazeforage train video`."""

from pathlib import Path
from typing import Annotated

import typer

from gazeforage.cli.options import (
    Clips,
    ModelName,
    Ppd,
)
from gazeforage.cli.progress import say


def video(
    clips: Clips,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE.json")],
    ppd: Ppd = None,
    model: ModelName = "human",
) -> None:
    """Fit how a model watches video: the weight of motion, its shifts and its durations."""
    from gazeforage.experiments.reproductions import video as experiment
    from gazeforage.io.outputs import refuse_overwrite

    refuse_overwrite(output, [model, *clips.rglob("*")])
    experiment.train(clips, ppd, model, say).save(output)
    typer.echo(f"Wrote {output}")
