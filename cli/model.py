"""`gazeforage model`."""

import json
import textwrap
from typing import Annotated

import typer

from gazeforage.cli.options import MODELS, AsJson

WIDTH = 100


def model(
    name: Annotated[str, typer.Argument(metavar="NAME|FILE", help=MODELS)],
    constants: Annotated[
        bool,
        typer.Option("--constants", help="Also list the constants for video, robots and search."),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """List a model's parameters with their meanings."""
    from gazeforage.model import load_model
    from gazeforage.model_listing import list_parameters

    loaded = load_model(name)
    parameters = list_parameters(loaded, constants)
    if as_json:
        rows = {row.key: row._asdict() for row in parameters}
        about = {
            "name": loaded.name,
            "interval_s": loaded.walk["interval_s"],
            "network": loaded.network,
        }
        typer.echo(json.dumps(about | {"parameters": rows}, indent=1))
        return
    typer.echo(f"{loaded.name}: {loaded.description}")
    for role, sources in loaded.sources.items():
        typer.echo(f"  {role} map: {' times '.join(sources) or 'flat'}")
    typer.echo(f"  depletion fades by {loaded.walk['interval_s']:.3g} s a fixation  [interval_s]")
    typer.echo(f"  observer types: {len(loaded.walk.observers)}")
    typer.echo(
        f"  images that the walk was fitted on: {len(loaded.learnt_images) or 'none listed'}"
    )
    if loaded.network:
        which = "an earlier one" if loaded.is_of_other_network else "the one that ships"
        typer.echo(f"  network that it was fitted on: {loaded.network}, {which}")
    typer.echo(f"\n{len(parameters)} parameters:")
    for row in parameters:
        typer.echo(f"\n{row.heading}\n{textwrap.indent(textwrap.fill(row.effect, WIDTH), '    ')}")
