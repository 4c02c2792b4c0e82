"""`gazeforage fit`."""

import json
from contextlib import ExitStack
from typing import Annotated

import typer

from gazeforage.cli.options import MODELS, AsJson, DatasetFolder, Force, ModelOutput
from gazeforage.cli.progress import ProgressBar
from gazeforage.cli.recording_options import FirstIs


def fit(
    dataset: DatasetFolder,
    output: ModelOutput,
    model: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|FILE",
            help=f"The model to start from. {MODELS} Default: human, or search if the data set has "
            "targets, or levy with --by.",
        ),
    ] = None,
    by: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN",
            help="Fit and compare the groups or conditions in this column, or with `observer` each "
            "observer. Tables, a figure and their models go to the folder OUTPUT-by-COLUMN.",
        ),
    ] = None,
    folds: Annotated[
        int | None,
        typer.Option(
            metavar="K",
            help="Cross-validate over K parts of the images. Default: hold out a sixth.",
        ),
    ] = None,
    viewing_time: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS",
            help="How long each image was shown. The model then makes as many fixations in that "
            "time as your observers. Default: each trial's viewing_time_ms.",
        ),
    ] = None,
    hold: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A parameter to leave as it is. May be repeated."),
    ] = None,
    match_statistics: Annotated[
        bool,
        typer.Option(
            "--match-statistics",
            help="Then adjust the model until it has your observers' saccade amplitudes, turns and "
            "agreement with each other. This costs a little likelihood.",
        ),
    ] = False,
    first_is: FirstIs = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Fit a model to your recordings, or compare groups."""
    from gazeforage.evaluation.fitting.procedure import fit as fit_model
    from gazeforage.evaluation.fitting.results import file_stem
    from gazeforage.evaluation.fitting.summary import summarise
    from gazeforage.io.outputs import OutputGuard
    from gazeforage.model import MODEL_FILE

    guard = OutputGuard([dataset, model], force)
    guard.check(output, MODEL_FILE)
    folder = output.with_name(f"{output.stem}-by-{file_stem(by or '')}")
    with ExitStack() as outputs, ProgressBar() as bar:
        if by is not None:  # entered first, so that a refusal comes before the work
            scratch = outputs.enter_context(guard.writing_folder(folder, "fit by groups"))
        result = fit_model(
            dataset,
            model,
            by=by,
            folds=folds,
            viewing_time=viewing_time,
            hold=hold or (),
            match_statistics=match_statistics,
            first_is=first_is,
            name=output.stem,
            on_status=bar.status,
        )
        result.model.save(output, force=force)
        if by is not None:
            result.write_groups(scratch)
    if as_json:
        typer.echo(json.dumps(result.to_dict(), indent=1))
        return
    typer.echo(summarise(result))
    typer.echo(f"Wrote {output}; use it with --model {output}")
    if by is not None:
        typer.echo(f"Wrote the tables, the figure and a model for each {by} to {folder}")
