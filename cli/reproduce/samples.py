"""`gazeforage reproduce samples`."""

from pathlib import Path
from typing import Annotated

import typer

from gazeforage.cli.extras import needing
from gazeforage.cli.options import AsJson, FigureFile, Force, Seed
from gazeforage.cli.progress import say
from gazeforage.cli.reproduce.figure_file import check_figure, print_and_save
from gazeforage.io.outputs import OutputGuard


def samples(
    recordings: Annotated[
        Path, typer.Argument(help="A folder of CSV files with time_ms, x, y, label_mn, label_ra.")
    ],
    ppd: Annotated[float, typer.Option(metavar="X", help="The recordings' pixels per degree.")],
    constants: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Constants that `train samples` wrote. Default: the shipped ones."
        ),
    ] = None,
    output: FigureFile = Path("samples.png"),
    seed: Seed = 0,
    as_json: AsJson = False,
    force: Force = False,
) -> None:
    """Test whether simulated gaze samples can replace real ones.

    Event classifiers are trained on them, and scored against experts' labels of recordings.
    """
    with needing("experiments"):
        from gazeforage.experiments.reproductions.samples import reproduce
    from gazeforage.samples.constants import SHIPPED, read_constants

    check_figure(output, guard := OutputGuard([constants], force))
    fitted = read_constants(constants or SHIPPED)
    print_and_save(reproduce(recordings, ppd, fitted, seed, say), output, guard, as_json)
