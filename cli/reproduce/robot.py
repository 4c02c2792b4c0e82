"""`gazeforage reproduce robot`."""

from pathlib import Path
from typing import Annotated

import typer

from gazeforage.cli.options import AsJson, FigureFile, Force, ModelName
from gazeforage.cli.progress import ProgressBar
from gazeforage.cli.reproduce.figure_file import check_figure, print_and_save
from gazeforage.io.outputs import OutputGuard


def robot(
    dataset: Annotated[
        Path | None,
        typer.Argument(help="Photographs with boxes.csv. Default: made-up 360-degree streets."),
    ] = None,
    output: FigureFile = Path("robot.png"),
    model: ModelName = "text",
    policy: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FILE.py:NAME",
            help="Run your own policy too: NAME(head, rules, seed) in a file or a module.",
        ),
    ] = None,
    scenes: Annotated[int, typer.Option(metavar="N")] = 50,
    limit: Annotated[float, typer.Option(metavar="SECONDS", help="For one search.")] = 40.0,
    seed: int = 0,
    as_json: AsJson = False,
    force: Force = False,
) -> None:
    """Time a simulated pan-tilt head that looks for text, against raster and random scanning."""
    from gazeforage.experiments.reproductions import robot as experiment

    code = [reference.rpartition(":")[0] for reference in policy or ()]
    guard = OutputGuard(
        [dataset, model, *code, *(dataset.glob("text/*") if dataset else ())], force
    )
    check_figure(output, guard)
    own = experiment.load_policies(policy or ())
    with ProgressBar("Scenes") as bar:
        times = experiment.reproduce(dataset, model, scenes, seed, limit, bar.update, policies=own)
    print_and_save(times, output, guard, as_json)
