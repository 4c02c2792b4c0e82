"""`gazeforage train walk`."""

from typing import Annotated

import typer

from gazeforage.cli.options import DatasetFolder, Force, ModelOutput
from gazeforage.cli.progress import ProgressBar


def walk(
    name: Annotated[str, typer.Argument(help="The name of the shipped model to fit.")],
    dataset: DatasetFolder,
    output: ModelOutput,
    viewing_time: Annotated[
        float, typer.Option(help="How many seconds each image was shown.")
    ] = 3.0,
    force: Force = False,
) -> None:
    """Fit a shipped model's walk from the beginning."""
    from gazeforage.experiments.training.walk import train_walk
    from gazeforage.io.outputs import OutputGuard
    from gazeforage.model import MODEL_FILE

    OutputGuard([dataset], force).check(output, MODEL_FILE)
    with ProgressBar() as bar:
        train_walk(name, dataset, viewing_time, bar.status).save(output, force=force)
    typer.echo(f"Wrote {output}")
