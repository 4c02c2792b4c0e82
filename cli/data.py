"""`gazeforage data`: public eye-tracking data sets."""

from pathlib import Path
from typing import Annotated

import typer

from gazeforage.cli.options import Force
from gazeforage.cli.progress import ProgressBar


def data(
    name: Annotated[
        str | None, typer.Argument(help="osie or mit1003. Without a name, the sets are listed.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", help="The folder to write. Default: the set's name."),
    ] = None,
    copy: Annotated[
        Path | None,
        typer.Option(
            "--from", metavar="FOLDER", help="Import this local copy instead of downloading."
        ),
    ] = None,
    mirror: Annotated[
        str | None,
        typer.Option(
            metavar="URL", help="Download from this address, which holds eye/ and stimuli/."
        ),
    ] = None,
    force: Force = False,
) -> None:
    """Fetch a public eye-tracking data set, or import a local copy."""
    from gazeforage.experiments import downloads

    if name is None:
        if output or copy or mirror:
            raise ValueError(f"name a data set: {' or '.join(downloads.PUBLIC_SETS)}")
        for known, source in downloads.PUBLIC_SETS.items():
            typer.echo(f"{known:8} {source.credit}")
        return
    source, folder = downloads.public_set(name), output or Path(name.lower())
    if copy and mirror:
        raise ValueError("give either --from or --mirror")
    if copy:
        dataset = downloads.import_copy(source, copy, folder, force=force)
    else:
        with ProgressBar("Downloading") as bar:
            dataset = downloads.fetch(source, folder, mirror, force=force, on_progress=bar.update)
    typer.echo(f"{folder}: {dataset.describe()}\n{source.credit}")
