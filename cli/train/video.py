"""`gazeforage train video`."""

from pathlib import Path
from typing import Annotated

import typer

from gazeforage.cli.options import Clips, Force, ModelName, Ppd
from gazeforage.cli.progress import say
from gazeforage.io.outputs import OutputGuard, own_format


def video(
    clips: Clips,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE.json")],
    ppd: Ppd = None,
    model: ModelName = "human",
    force: Force = False,
) -> None:
    """Fit how a model watches video: the weight of motion, its shifts and its durations."""
    from gazeforage.constants import WATCHING_FORMAT
    from gazeforage.experiments.reproductions import video as experiment
    from gazeforage.perception.video import is_video

    guard = OutputGuard([model, clips, *filter(is_video, clips.rglob("*"))], force)
    guard.check(output, own_format(WATCHING_FORMAT.name))
    experiment.train(clips, ppd, model, say).save(output, force=force)
    typer.echo(f"Wrote {output}")
