"""`gazeforage train network`, `gazeforage train walk` and `gazeforage reproduce ablation`."""

from pathlib import Path
from typing import Annotated

import typer

from gazeforage.cli.compare import AsJson
from gazeforage.cli.fit import DatasetFolder, ModelOutput, check_output


def network(
    name: Annotated[str, typer.Argument(help="value or gaze.")],
    data: Annotated[
        Path,
        typer.Argument(
            help="Holds osie, mit1003, icdar2003, icdar2015 and msra_td500, each with train/."
        ),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The .onnx file to write.")],
    work: Annotated[Path, typer.Option(help="A folder for checkpoints; about 8 GB.")],
) -> None:
    """Train one of the two networks. Run it again to resume."""
    try:
        from gazeforage.experiments.value_network.student import train_network
    except ImportError as error:
        raise ImportError(f'{error}; in the source folder run: pip install ".[train]"') from error

    train_network(name, data, work, output, typer.echo)
    typer.echo(f"Wrote {output}")


def walk(
    name: Annotated[str, typer.Argument(help="human or paper.")],
    dataset: DatasetFolder,
    output: ModelOutput,
    viewing_time: Annotated[float, typer.Option(help="Seconds each image was shown.")] = 3.0,
) -> None:
    """Fit a shipped model's walk from the beginning."""
    from rich.console import Console

    from gazeforage.experiments.fitting.shipped import train_walk

    check_output(output, dataset)
    with Console(stderr=True).status("Reading") as status:
        train_walk(name, dataset, viewing_time, status.update).save(output)
    typer.echo(f"Wrote {output}")


def ablation(
    train: Annotated[Path, typer.Argument(help="The data set to refit on.")],
    test: Annotated[Path, typer.Argument(help="The data set to measure on.")],
    model: Annotated[str, typer.Option(help="A name or a file.")] = "human",
    as_json: AsJson = False,
) -> None:
    """What each part of the loop adds, in bits per fixation and in the comparison's statistics."""
    from rich.console import Console

    from gazeforage.experiments import ablation as experiment

    with Console(stderr=True).status("Reading") as status:
        table = experiment.ablation(train, test, model, status.update)
    typer.echo(
        table.to_json(orient="index", indent=1) if as_json else table.round(3).to_string(na_rep="")
    )
