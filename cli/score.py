"""`gazeforage score`."""

import json
from typing import Annotated

import typer

from gazeforage.cli.options import MODELS, AsJson, DatasetFolder, IncludeLearnt
from gazeforage.cli.progress import ProgressBar, say
from gazeforage.cli.recording_options import FirstIs


def score(
    dataset: DatasetFolder,
    model: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME|FILE",
            help=f"{MODELS} May be repeated. Default: human or, with targets, search.",
        ),
    ] = None,
    include_learnt: IncludeLearnt = False,
    first_is: FirstIs = None,
    as_json: AsJson = False,
) -> None:
    """Score how well models predict a data set's fixations.

    The score is the log likelihood in bits per fixation, relative to a uniform density.
    """
    from gazeforage.evaluation.fitting.scores import score as score_models

    with ProgressBar("Images") as bar:
        names = dict.fromkeys(model).keys() if model else None
        scores = score_models(
            dataset, names, include_learnt=include_learnt, first_is=first_is, on_progress=bar.update
        )
    for note in scores.notes:
        say(note)
    if as_json:
        typer.echo(json.dumps(scores.to_dict(), indent=1))
        return
    for name, bits in scores.means.items():
        typer.echo(f"{name}: {bits} bits per fixation, {len(scores.by_image)} images")
    for name, bits in scores.duration_means.items():
        typer.echo(f"{name}: {bits} bits per duration")
    for (first, second), bits in scores.differences.items():
        typer.echo(f"{first} less {second}: {bits}")
    if scores.learnt:
        typer.echo(
            f"Left out: {len(scores.learnt)} images that a model was trained or fitted on "
            "(--include-learnt uses them)."
        )
