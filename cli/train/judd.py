"""`gazeforage train judd`."""

from typing import Annotated

import typer

from gazeforage.cli.extras import needing
from gazeforage.cli.options import Checks, Classifiers, EyeTrackingSets, Force, Seed, WeightsOutput
from gazeforage.cli.progress import tracked


def judd(
    datasets: EyeTrackingSets,
    output: WeightsOutput,
    detector: Annotated[
        str, typer.Option(help="The text detector: network, swt or er.")
    ] = "network",
    text_form: Annotated[
        str,
        typer.Option(
            help="The form of the text feature: boxes, kasar, mser, blurred or blurred-mser."
        ),
    ] = "blurred",
    check: Checks = None,
    classifiers: Classifiers = None,
    seed: Seed = 0,
    force: Force = False,
) -> None:
    """Fit the Judd map's weights to eye-tracking data.

    Use them with `saliency --model`.
    """
    with needing("experiments"):
        from gazeforage.experiments.training.judd import mean_auc, train_judd
    from gazeforage.experiments.training.weights import weights_writer

    with weights_writer(output, "judd", datasets, force) as write:
        model = train_judd(datasets, detector, text_form, classifiers, seed, tracked)
        write(model.to_arrays())
    typer.echo(f"Wrote {output}")
    for folder in check or []:
        own, centre = mean_auc(model, folder, classifiers)
        typer.echo(f"{folder}: AUC {own:.3f}; the centre alone {centre:.3f}")
