"""`gazeforage fit`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gazeforage.cli.options import (
    AsJson,
    DatasetFolder,
    ModelOutput,
)

if TYPE_CHECKING:
    from gazeforage.evaluation.fitting.adapt import Fit

READABLE = {
    "flight_alpha": "Levy exponent of flights (alpha)",
    "flight_scale_deg": "scale of flights, deg",
    "feed_scale_deg": "scale of local shifts, deg",
    "inhibition_radius_deg": "inhibition radius, deg",
    "inhibition_time_s": "inhibition time, s",
    "all.inhibition": "inhibition in flights to value",
    "fovea_radius_deg": "radius of returns, deg",
    "familiarity_time_s": "memory for returns, s",
    "object_time_s": "recovery of proto-objects, s",
    "acuity_half_deg": "eccentricity of half acuity, deg",
}


def check_output(output: Path, dataset: Path, *others: str) -> None:
    """Fail now, not after minutes of fitting."""
    from gazeforage.io.outputs import refuse_overwrite

    refuse_overwrite(output, [*others, *dataset.glob("*.csv"), *dataset.glob("images/**/*")])
    if output.is_dir():
        raise IsADirectoryError(f"{output} is a folder; give the name of a file")
    output.parent.mkdir(parents=True, exist_ok=True)


def fit(
    dataset: DatasetFolder,
    output: ModelOutput,
    model: Annotated[
        str, typer.Option(help="The model to start from: a name or a file.")
    ] = "human",
    viewing_time: Annotated[
        float | None,
        typer.Option(help="Seconds each image was shown; matches the number of fixations."),
    ] = None,
    hold: Annotated[
        list[str] | None, typer.Option(help="A parameter to leave as it is; may be repeated.")
    ] = None,
    match_statistics: Annotated[
        bool,
        typer.Option(
            "--match-statistics",
            help="Afterwards, give up a little likelihood so that simulated observers have your "
            "observers' amplitudes, turns and agreement.",
        ),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Adapt a model's walk, durations and observers to your eye-tracking data."""
    from rich.console import Console

    from gazeforage.evaluation.fitting import adapt
    from gazeforage.evaluation.fitting.free_running import LIKE_PEOPLE

    check_output(output, dataset, model)
    with Console(stderr=True).status("Reading") as status:
        result = adapt.fit(
            dataset,
            model,
            viewing_time=viewing_time,
            hold=hold or (),
            matching=LIKE_PEOPLE if match_statistics else None,
            name=output.stem,
            report=status.update,
        )
    result.model.save(output)
    typer.echo(json.dumps(result.to_dict(), indent=1) if as_json else _summary(result, output))


def _summary(result: "Fit", output: Path) -> str:
    walk, gain = result.model.walk, result.after - result.before
    error = f" +/- {1.96 * gain.sem():.3f}" if len(gain) > 1 else ""
    lines = [
        f"Fitted to {result.fixations:,} fixations on {result.images} images.",
        f"Held-out likelihood ({len(gain)} images), bits per fixation over uniform:",
        f"  before {result.before.mean():.3f}, after {result.after.mean():.3f}, "
        f"gain {gain.mean():.3f}{error}",
        "",
        f"{'parameter':<38}{'value':>8}   95% interval",
    ]
    for name, label in READABLE.items():
        if name in result.intervals:
            low, high = result.intervals[name]
            lines.append(f"{label:<38}{walk[name]:>8.2f}   {low:.2f} to {high:.2f}")
    durations = "fitted" if result.fitted_durations else "kept, as the data have none"
    lines += [
        "",
        f"Kinds of observer: {len(walk.observers)}. Durations: {durations}.",
        f"Wrote {output}; use it with --model {output}",
    ]
    return "\n".join(lines)
