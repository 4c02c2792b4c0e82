"""`gazeforage train gist`."""

import typer

from gazeforage.cli.extras import needing
from gazeforage.cli.options import Checks, EyeTrackingSets, Force, WeightsOutput


def gist(
    datasets: EyeTrackingSets,
    output: WeightsOutput,
    check: Checks = None,
    force: Force = False,
) -> None:
    """Fit the prior over locations that a scene's gist gives."""
    with needing("experiments"):
        from gazeforage.experiments.training.gist import prior_bits, train_gist
    from gazeforage.experiments.training.weights import weights_writer

    with weights_writer(output, "gist", datasets, force) as write:
        write(model := train_gist(datasets))
    typer.echo(f"Wrote {output}")
    for folder in check or []:
        seeing, blind = prior_bits(folder, model)
        typer.echo(f"{folder}: {seeing:.3f} bits a fixation over uniform; {blind:.3f} without gist")
