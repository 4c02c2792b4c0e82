"""`gazeforage score`."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from gazeforage.cli.options import (
    AsJson,
    DatasetFolder,
)

if TYPE_CHECKING:
    pass


def score(
    dataset: DatasetFolder,
    model: Annotated[
        list[str] | None,
        typer.Option(help="A name or a file; repeat it to score several. Default: human."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Score models' likelihood on a data set, in bits per fixation over uniform."""
    from gazeforage.evaluation.fitting.recorded import score_dataset
    from gazeforage.evaluation.recordings.datasets import read_dataset
    from gazeforage.model import load_model

    models = {name: load_model(name) for name in model or ["human"]}
    data = read_dataset(dataset)
    scores = {name: score_dataset(data, loaded) for name, loaded in models.items()}
    if as_json:
        rows = {
            n: {"bits_per_fixation": s.mean(), "by_image": s.to_dict()} for n, s in scores.items()
        }
        typer.echo(json.dumps(rows, indent=1))
        return
    for name, bits in scores.items():
        error = f" +/- {1.96 * bits.sem():.3f}" if len(bits) > 1 else ""
        typer.echo(f"{name}: {bits.mean():.3f}{error} bits per fixation, {len(bits)} images")
