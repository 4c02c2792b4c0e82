"""`gazeforage simulate`."""

import os
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gazeforage.cli.options import (
    ModelName,
    Seed,
)

if TYPE_CHECKING:
    from gazeforage.batches.batch import Progress

MAP_HELP = "as .npy or grey images: one file, or a folder with the images' names."


def simulate(
    inputs: Annotated[
        list[Path], typer.Argument(metavar="INPUT...", help="Images, videos or folders of them.")
    ],
    output: Annotated[
        Path,
        typer.Option("-o", "--output", metavar="FILE", help="The table: .csv, .parquet or .json."),
    ],
    model: ModelName = "human",
    observers: Annotated[int, typer.Option(metavar="N", help="Scanpaths for each input.")] = 15,
    duration: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="Viewing time. Default: 3, or a whole video."),
    ] = None,
    fixations: Annotated[
        int | None, typer.Option(metavar="K", help="Instead, K fixations after the one at onset.")
    ] = None,
    ppd: Annotated[
        float | None,
        typer.Option(
            metavar="X",
            help="Pixels per degree. Default: a data set's own, or 33 degrees on the longer side.",
        ),
    ] = None,
    seed: Seed = 0,
    jobs: Annotated[
        int | None, typer.Option(metavar="J", help="Processes. Default: one for each core.")
    ] = None,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Draw scanpaths, heat maps, the loop and video overlays."),
    ] = None,
    plot_format: Annotated[str, typer.Option(metavar="png|pdf|svg")] = "png",
    animate: Annotated[bool, typer.Option(help="With --plot, animate the loop too.")] = True,
    samples: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write gaze samples, as a tracker would.")
    ] = None,
    rate: Annotated[float, typer.Option(metavar="HZ", help="The samples' rate.")] = 500,
    noise: Annotated[
        float | None,
        typer.Option(
            metavar="DEG", help="White noise (SD) on the samples. Default: a real tracker's."
        ),
    ] = None,
    blinks: Annotated[
        float,
        typer.Option(metavar="N", help="Blinks a minute in the samples. With 0, none is lost."),
    ] = 10,
    frame_gaze: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the gaze in each frame of videos.")
    ] = None,
    graph: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write graphs of proto-object visits, as GraphML."),
    ] = None,
    value: Annotated[
        Path | None, typer.Option(metavar="MAPS", help=f"Your own value maps, {MAP_HELP}")
    ] = None,
    saliency: Annotated[
        Path | None, typer.Option(metavar="MAPS", help="Your own saliency maps, likewise.")
    ] = None,
    priority: Annotated[
        Path | None, typer.Option(metavar="MAPS", help="Maps to multiply by; their zeros forbid.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    restart: Annotated[
        bool, typer.Option("--restart", help="Discard an unfinished run, instead of resuming it.")
    ] = False,
) -> None:
    """Simulate scanpaths on images and videos.

    Bad inputs are named and skipped, and the exit status is then 1. After an interruption, the
    same command resumes.
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle threads are slow to start
    from gazeforage.batches.batch import simulate_to_file

    meter = _Meter()
    try:
        summary = simulate_to_file(
            inputs,
            output,
            model,
            observers=observers,
            duration=duration,
            fixations=fixations,
            ppd=ppd,
            seed=seed,
            saliency=saliency,
            value=value,
            priority=priority,
            samples=samples,
            rate_hz=rate,
            noise_deg=noise,
            blinks_per_minute=blinks,
            frame_gaze=frame_gaze,
            graph=graph,
            plot=plot,
            plot_format=plot_format,
            animate=animate,
            jobs=jobs,
            scheduler=scheduler,
            restart=restart,
            on_progress=meter.show,
            on_problem=meter.skip,
        )
    except KeyboardInterrupt:
        meter.say("Interrupted; run the same command again to resume.")
        raise typer.Exit(130) from None
    finally:
        meter.clear()
    for name, reason in summary.problems.items():
        if name not in meter.skipped:
            meter.say(f"gazeforage: {name} was cut short: {reason}")
    if summary.files:
        typer.echo(
            f"Wrote {summary.scanpaths:,} scanpaths ({summary.fixations:,} fixations) on "
            f"{summary.inputs:,} input{'s' * (summary.inputs != 1)} to {output}"
        )
    if meter.skipped:
        written = "" if summary.files else "; nothing was written"
        meter.say(f"gazeforage: {len(meter.skipped):,} skipped{written}")
    raise typer.Exit(bool(summary.problems))


class _Meter:
    """One line that changes on a terminal, and a line now and then in a log."""

    def __init__(self) -> None:
        self.skipped: set[str] = set()
        self._live = sys.stderr.isatty()
        self._started = self._shown = time.monotonic()

    def show(self, progress: "Progress") -> None:
        now, fresh = time.monotonic(), progress.done - progress.resumed
        if not fresh and progress.resumed:
            self.say(f"Resuming: {progress.resumed:,} of {progress.total:,} parts are done.")
        if not fresh or progress.total == 1 or now - self._shown < (0.1 if self._live else 5):
            return
        self._shown, share = now, progress.done / progress.total
        left = round((now - self._started) / fresh * (progress.total - progress.done))
        text = (
            f"{progress.done:,}/{progress.total:,} ({share:.0%}), {left // 60}:{left % 60:02} left"
        )
        if self._live:
            self.clear()
            typer.echo(f"[{'#' * int(30 * share):<30}] {text}", err=True, nl=False)
        else:
            self.say(text)

    def skip(self, name: str, reason: str) -> None:
        self.skipped.add(name)
        self.say(f"gazeforage: skipped {name}: {reason}")

    def say(self, text: str) -> None:
        self.clear()
        typer.echo(text, err=True)

    def clear(self) -> None:
        if self._live:
            typer.echo(f"\r{'':79}\r", err=True, nl=False)
