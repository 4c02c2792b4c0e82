"""`gazeforage replay`."""

from pathlib import Path
from typing import Annotated

import typer

from gazeforage.cli.options import Force
from gazeforage.cli.progress import ProgressBar, say


def replay(
    log: Annotated[Path, typer.Argument(help="A log that Observer.start_log wrote.")],
    model: Annotated[
        str | None,
        typer.Option(metavar="NAME|FILE", help="Replay under this model. Default: the log's own."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="FILE.csv", help="Write each step's decisions."),
    ] = None,
    video: Annotated[
        Path | None, typer.Option(metavar="FILE.mp4", help="Write each step's debug picture.")
    ] = None,
    force: Force = False,
) -> None:
    """Replay a live camera's log, and check that the gaze repeats."""
    from gazeforage.robot.replay_files import ReplayOutputs, replay_to_files

    with ProgressBar("Replaying") as bar:
        summary = replay_to_files(log, model, ReplayOutputs(output, video, force), bar.count)
    for note in summary.notes:
        say(note)
    typer.echo(summary)
