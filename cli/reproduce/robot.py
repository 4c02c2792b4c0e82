"""`gazeforage reproduce robot`."""

from pathlib import Path
from typing import Annotated

import typer

from gazeforage.cli.options import AsJson, FigureFile, Force, ModelName, Seed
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
            help="Also run your own way of turning the head, as NAME(head, rules, seed).",
        ),
    ] = None,
    scenes: Annotated[int, typer.Option(metavar="N", help="How many scenes to search.")] = 50,
    limit: Annotated[
        float, typer.Option(metavar="SECONDS", help="The time limit for one search.")
    ] = 40.0,
    seed: Seed = 0,
    as_json: AsJson = False,
    force: Force = False,
) -> None:
    """Time a simulated pan-tilt head that looks for text.

    It is compared with a raster scan and with random turns.
    """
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
