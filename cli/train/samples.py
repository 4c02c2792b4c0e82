"""`gazeforage train samples`."""

from pathlib import Path
from typing import Annotated

import typer

from gazeforage.cli.options import Force


def samples(
    recordings: Annotated[
        list[Path], typer.Argument(help="CSV files with time_ms, x, y, label_mn and label_ra.")
    ],
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FILE.json", help="The file to write.")
    ],
    ppd: Annotated[float, typer.Option(metavar="X", help="The recordings' pixels per degree.")],
    force: Force = False,
) -> None:
    """Fit the gaze samples to labelled recordings.

    This sets the shape of saccades, the drift, the noise and the blinks.
    """
    from gazeforage.experiments.samples.labelled import read_labelled
    from gazeforage.experiments.training.samples import train_samples
    from gazeforage.io.outputs import OutputGuard, own_format
    from gazeforage.samples.constants import FORMAT

    with OutputGuard(recordings, force).writing(output, own_format(FORMAT)) as scratch:
        constants = train_samples([read_labelled(path, ppd) for path in recordings])
        scratch.write_text(constants.to_json(), encoding="utf-8", newline="")
    typer.echo(f"Wrote {output}")
