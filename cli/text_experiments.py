"""`gazeforage train text-walk` and `gazeforage reproduce text-search`."""

from pathlib import Path
from typing import Annotated

import typer

from gazeforage.cli.find_text import Classifiers, Detector, Ppd


def text_walk(
    datasets: Annotated[list[Path], typer.Argument(help="Folders with images/ and boxes.csv.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The .model file to write.")],
    ppd: Ppd = None,
    generations: Annotated[int, typer.Option(min=1)] = 40,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Fit the text model's walk to reach many words in few fixations."""
    from gazeforage.experiments.train_text_walk import read_trials, train_text_walk

    if output.suffix.lower() != ".model" or output.is_dir():
        raise ValueError(f"{output}: give a file whose name ends in .model")
    train_text_walk(read_trials(datasets, ppd), generations, seed, typer.echo).save(output)
    typer.echo(f"Wrote {output}")


def text_search(
    dataset: Annotated[Path, typer.Argument(help="A folder with images/ and boxes.csv.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="DIR", help="Write text-search.csv and .png here."),
    ] = None,
    ppd: Ppd = None,
    fixations: Annotated[int, typer.Option(min=1, max=1000, help="The largest budget.")] = 10,
    model: Annotated[
        list[str] | None,
        typer.Option(help="A model to compare; may be repeated. [default: paper, human, judd-wta]"),
    ] = None,
    detector: Detector = "network",
    classifiers: Classifiers = None,
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="At most N images.")] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Words found against fixations, pixels and time, for the text model and its rivals."""
    from gazeforage.experiments import text_search as experiment
    from gazeforage.experiments.text_search_figure import curves_figure
    from gazeforage.files import replacing
    from gazeforage.search.targets import text_target
    from gazeforage.tables.delimited import write_csv

    if output:
        output.mkdir(parents=True, exist_ok=True)
    ways, target = (
        experiment.strategies(model or experiment.MODELS),
        text_target(detector, classifiers),
    )
    curves = experiment.reproduce(dataset, target, ways, fixations, ppd, limit, seed)
    last = curves[curves["budget"].isin((0, fixations))].drop(columns="budget")
    typer.echo(f"With a budget of {fixations} fixations:\n")
    typer.echo(last.round({"looks": 1, "cpu_ms": 1}).round(3).to_string(index=False, na_rep="-"))
    typer.echo(
        "\nlooked_at: legible words with a fixation within 1 degree; found: those half covered by"
        "\na box; pixel_share: pixels given to the detector, over the image's (guiding maps aside)."
    )
    if output:
        write_csv(curves.round(4), output / "text-search.csv")
        with replacing(output / "text-search.png") as scratch:
            curves_figure(curves).savefig(scratch, dpi=130)
        typer.echo(f"Wrote text-search.csv and text-search.png in {output}")
