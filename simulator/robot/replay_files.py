"""What `gazeforage replay` makes of a log: a summary, a table of decisions and a video."""

import warnings
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import cv2
import pandas as pd

from gazeforage.io.csv_writer import write_csv
from gazeforage.io.outputs import OutputGuard, refuse_same_name
from gazeforage.perception.video import VideoWriter
from gazeforage.robot.replay import replay

TABLE, VIDEO = "table of decisions", "video of an observer"


class ReplayOutputs(NamedTuple):
    table: Path | None = None
    video: Path | None = None
    force: bool = False


@dataclass
class ReplaySummary:
    """Steps are numbered from 1. `notes` tell of damage to the log."""

    steps: int = 0
    shifts: int = 0
    logged_shifts: int = 0
    first_difference: int | None = None
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        counts = f"Replayed {self.steps:,} steps with {self.shifts:,} shifts"
        if self.first_difference is None:
            return f"{counts}. Every decision is as logged."
        return (
            f"{counts}; the log has {self.logged_shifts:,}. The decisions first differ at step "
            f"{self.first_difference:,}."
        )


def replay_to_files(
    log: Path, model: str | None, outputs: ReplayOutputs, on_status: Callable[[str], None]
) -> ReplaySummary:
    refuse_same_name([outputs.table, outputs.video])
    if outputs.table and outputs.table.suffix.lower() != ".csv":
        raise ValueError(f"the table of decisions is CSV; end {outputs.table} in .csv")
    guard, summary, rows = OutputGuard([log, model], outputs.force), ReplaySummary(), []
    with ExitStack() as stack:
        caught = stack.enter_context(warnings.catch_warnings(record=True, action="always"))
        table = outputs.table and stack.enter_context(guard.writing(outputs.table, TABLE))
        scratch = outputs.video and stack.enter_context(guard.writing(outputs.video, VIDEO))
        video = scratch and stack.enter_context(VideoWriter(scratch))
        size, video_s, last_s = None, 0.0, None
        for step in replay(log, model):
            summary.steps += 1
            summary.shifts += step.gaze.shifted
            summary.logged_shifts += step.logged.shifted
            if step.gaze != step.logged and not summary.first_difference:
                summary.first_difference = summary.steps
            if table:
                rows.append(step.to_row())
            if video:  # a reset may start the clock again, or bring frames of another size
                picture = step.observer.picture()
                size = size or picture.shape[1::-1]
                video_s += 0 if last_s is None else min(max(step.time - last_s, 0.001), 1)
                video.write(cv2.resize(picture, size), video_s)
            last_s = step.time
            on_status(f"step {summary.steps:,}")
        if not summary.steps:
            raise ValueError(f"{log} holds no whole step")
        if table:
            write_csv(pd.DataFrame(rows), table)
    summary.notes = [str(warning.message) for warning in caught]
    return summary
