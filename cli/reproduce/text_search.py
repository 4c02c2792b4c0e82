"""`gazeforage reproduce text-search`."""

from pathlib import Path
from typing import Annotated

import typer

from gazeforage.cli.options import Classifiers, Detector, Force, Ppd, Seed
from gazeforage.cli.progress import ProgressBar
from gazeforage.io.outputs import OutputGuard


def text_search(
    dataset: Annotated[Path, typer.Argument(help="A folder with images/ and boxes.csv.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="DIR", help="Write text-search.csv and .png here."),
    ] = None,
    ppd: Ppd = None,
    fixations: Annotated[
        int, typer.Option(min=1, max=1000, help="The most fixations on one image.")
    ] = 10,
    model: Annotated[
        list[str] | None,
        typer.Option(
            help="A model to compare. May be repeated. Default: paper, human and judd-wta."
        ),
    ] = None,
    detector: Detector = "network",
    classifiers: Classifiers = None,
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Use only N images.")
    ] = None,
    seed: Seed = 0,
    force: Force = False,
) -> None:
    """Compare how many words each model finds, and at what cost."""
    from gazeforage.experiments.reproductions import text_search as experiment
    from gazeforage.experiments.reproductions.text_search_figure import curves_figure
    from gazeforage.io.csv_writer import write_csv
    from gazeforage.perception.targets.target import text_target

    guard = OutputGuard([dataset, *(model or ())], force)
    if output:
        output.mkdir(parents=True, exist_ok=True)
        guard.check(table := output / "text-search.csv", "table of scores")
        guard.check(figure := output / "text-search.png", "figure")
    ways, target = (
        experiment.strategies(model or experiment.MODELS),
        text_target(detector, classifiers),
    )
    with ProgressBar("Images") as bar:
        curves = experiment.reproduce(
            dataset, target, ways, fixations, ppd, limit, seed, bar.update
        )
    last = curves[curves["budget"].isin((0, fixations))].drop(columns="budget")
    typer.echo(f"With a budget of {fixations} fixations:\n")
    typer.echo(last.round({"looks": 1, "cpu_ms": 1}).round(3).to_string(index=False, na_rep="-"))
    typer.echo(
        "\nlooked_at: legible words with a fixation within 1 degree; found: those half covered by"
        "\na box; pixel_share: pixels given to the detector, over the image's (guiding maps aside)."
    )
    if output:
        with guard.writing(table, "table of scores") as scratch:
            write_csv(curves.round(4), scratch)
        with guard.writing(figure, "figure") as scratch:
            curves_figure(curves).savefig(scratch, dpi=130)
        typer.echo(f"Wrote text-search.csv and text-search.png in {output}")
