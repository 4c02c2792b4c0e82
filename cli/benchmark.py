"""`gazeforage benchmark`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from gazeforage.experiments.benchmark.runner import Measurement

ROW = "{:<43}{:>9}{:>11}{:>9}{:>8}  {}"


def benchmark(
    full: Annotated[
        bool, typer.Option("--full", help="Every command, and the large inputs: eight minutes.")
    ] = False,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="Only the cases with this in their name. Repeatable."),
    ] = None,
    image: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Make the inputs from this photograph.")
    ] = None,
    dataset: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Also time `fit` on this data set.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")] = False,
) -> None:
    """Time the commands and the Python calls.

    Each row has CPU time, peak memory and its targets. Commands are marked with $.
    """
    from gazeforage.experiments.benchmark.runner import choose_cases, run_benchmark

    cases, results = choose_cases(full, only or (), fit=bool(dataset)), []
    typer.echo(ROW.format("", "CPU", "yardsticks", "wall", "peak MB", "targets"), err=as_json)
    for result in run_benchmark(cases, image, dataset):
        results.append(result)
        typer.echo(_row(result), err=as_json)
    if sticks := sorted(r.figures["yardstick_s"] for r in results if r.figures):
        verdicts = [met for result in results for met in result.verdicts() if met is not None]
        typer.echo(
            f"\n{sum(verdicts)} of {len(verdicts)} targets met. A yardstick, timed beside each "
            f"case, took {_time(sticks[len(sticks) // 2])}:\nOpenCV decodes an 800x600 JPEG, takes "
            "its spectral residual and blurs it.",
            err=as_json,
        )
    if as_json:
        typer.echo(json.dumps([result.to_dict() for result in results], indent=1))
    raise typer.Exit(any(result.error for result in results))


def _row(result: "Measurement") -> str:
    from gazeforage.experiments.benchmark.cases import UNITS

    if result.error:
        return f"{result.case.name:<43}failed: {result.error}"
    figures, notes = result.figures, []
    for target, met in zip(result.case.targets, result.verdicts(), strict=True):
        bound = f"{'>=' if target.is_minimum else '<='} {target.bound:,g} {UNITS[target.figure]}"
        if met is None:
            notes.append(f"{bound}: nothing to compare with")
        else:
            notes.append(f"{_number(figures[target.figure])} {bound}: {'ok' if met else 'MISSED'}")
    return ROW.format(
        result.case.name,
        _time(figures["cpu_s"]),
        _number(figures["yardsticks"]),
        _time(figures["wall_s"]) if "wall_s" in figures else "",
        f"{figures['peak_mb']:.0f}",
        "; ".join(notes),
    ).rstrip()


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _time(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "us")
    return f"{_number(seconds * scale)} {unit}"
