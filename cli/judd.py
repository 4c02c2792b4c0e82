"""`gazeforage saliency`, `gazeforage train judd` and `gazeforage reproduce schwarz`."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from gazeforage.cli.train_perception import Checks, EyeTrackingSets, Output

Item = TypeVar("Item")
Classifiers = Annotated[
    Path | None,
    typer.Option(help="A folder with the er detector's two classifiers. [default: download them]"),
]
Seed = Annotated[int, typer.Option(min=0)]


def _progress(items: Sequence[Item]) -> Iterable[Item]:
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return track(items, "Images", console=console, transient=True, disable=not console.is_terminal)


def saliency(
    inputs: Annotated[list[Path], typer.Argument(help="Images, or folders of them.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The folder for each image's .npy and .png.")
    ],
    model: Annotated[
        str,
        typer.Option(help="judd, a .npz from `train judd`, or a scanpath model such as human."),
    ] = "judd",
    ppd: Annotated[
        float | None, typer.Option(help="Pixels per degree, for a scanpath model.")
    ] = None,
    features: Annotated[
        bool, typer.Option("--features", help="Also write the Judd map's 34 features.")
    ] = False,
    classifiers: Classifiers = None,
) -> None:
    """Write a map of where people look for each image, at the image's size."""
    from gazeforage.saliency import MapBatch

    batch = MapBatch(inputs, output, model, ppd, features, classifiers)
    skipped = 0
    for job in _progress(batch.jobs):
        if problem := batch.write(*job):
            typer.echo(f"gazeforage: skipped: {problem}", err=True)
            skipped += 1
    typer.echo(f"Wrote {len(batch.jobs) - skipped} of {len(batch.jobs)} maps to {output}")
    if skipped:
        raise typer.Exit(1)


def train(
    datasets: EyeTrackingSets,
    output: Output,
    detector: Annotated[str, typer.Option(help="network, swt or er.")] = "network",
    text_form: Annotated[
        str, typer.Option(help="boxes, kasar, mser, blurred or blurred-mser.")
    ] = "blurred",
    check: Checks = None,
    classifiers: Classifiers = None,
    seed: Seed = 0,
) -> None:
    """Fit the Judd map's weights to eye-tracking data; use them with `saliency --model`."""
    from gazeforage.experiments.train_judd import mean_auc, train_judd
    from gazeforage.experiments.weights import weights_writer

    with weights_writer(output, "judd") as write:
        model = train_judd(datasets, detector, text_form, classifiers, seed, _progress)
        write(model.to_arrays())
    typer.echo(f"Wrote {output}")
    for folder in check or []:
        own, centre = mean_auc(model, folder, classifiers)
        typer.echo(f"{folder}: AUC {own:.3f}; the centre alone {centre:.3f}")


def schwarz(
    datasets: EyeTrackingSets,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A folder for the figures, tables and JSON."),
    ] = None,
    text_set: Annotated[
        Path | None,
        typer.Option(help="A folder with images/ and boxes.csv, for the table of detectors."),
    ] = None,
    detector: Annotated[
        list[str] | None,
        typer.Option(help="network, swt or er; may be repeated. [default: all three]"),
    ] = None,
    classifiers: Classifiers = None,
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Use only N images of each set.")
    ] = None,
    cache: Annotated[
        Path | None, typer.Option(help="A folder that keeps the features for the next run.")
    ] = None,
    seed: Seed = 0,
) -> None:
    """The thesis's experiments on text saliency, with its figures beside ours."""
    from gazeforage.experiments.schwarz import experiment, report

    if output:
        output.mkdir(parents=True, exist_ok=True)
    results = experiment.reproduce(
        datasets, text_set, detector, classifiers, limit, cache, seed, _progress
    )
    typer.echo(report.markdown(results))
    if output:
        report.save(results, output)
        typer.echo(f"Wrote {output}")
