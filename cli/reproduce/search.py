"""`gazeforage reproduce search` and `named-search`."""

from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from gazeforage.cli.extras import needing
from gazeforage.cli.options import AsJson, FigureFile, Force
from gazeforage.cli.progress import ProgressBar
from gazeforage.cli.reproduce.figure_file import check_figure, print_and_save
from gazeforage.io.outputs import OutputGuard


def search(
    datasets: Annotated[
        list[Path],
        typer.Argument(metavar="DATASET", help="Data sets of searches, with targets.csv."),
    ],
    output: FigureFile = Path("search.png"),
    folds: Annotated[int, typer.Option(metavar="K", help="The number of folds.")] = 3,
    as_json: AsJson = False,
    force: Force = False,
) -> None:
    """Cross-validate the search model against people.

    It is run both with and without foveation.
    """
    from gazeforage.evaluation.recordings.datasets import read_dataset
    from gazeforage.experiments.search.rooms import cross_validate

    check_figure(output, guard := OutputGuard(datasets, force))
    with ProgressBar() as bar:
        result = cross_validate([read_dataset(folder) for folder in datasets], folds, bar.status)
    print_and_save(result, output, guard, as_json)


def named_search(
    folders: Annotated[
        list[Path], typer.Argument(metavar="FOLDER", help="Folders of photographs.")
    ],
    photographs: Annotated[
        int,
        typer.Option(
            min=1, metavar="N", help="Use the first N that show exactly one clear target."
        ),
    ] = 100,
    as_json: AsJson = False,
) -> None:
    """Count how often a named target is fixated within 6 saccades."""
    from gazeforage.experiments.search.named import shares_fixated
    from gazeforage.io.inputs import list_inputs

    with needing("train"):
        from gazeforage.experiments.search.instances import clear_instances
    inputs = [item for folder in folders for item in list_inputs([folder], None)]
    instances = islice(clear_instances(i.path for i in inputs if not i.is_video), photographs)
    with ProgressBar("Photographs") as bar:
        table = shares_fixated(instances, lambda done: bar.update(done, photographs))
    typer.echo(table.to_json(orient="index", indent=1) if as_json else table.round(2).to_string())
