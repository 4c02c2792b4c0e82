"""Scanpaths for the recorded trials on one stimulus, be it an image or a video."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gazeforage.image_scanpaths import ImageScanpaths, Labels
from gazeforage.io.outputs import PathLike
from gazeforage.model import Model
from gazeforage.perception.video import is_video
from gazeforage.scene import Scene
from gazeforage.schedules import Schedule
from gazeforage.settings import Viewing
from gazeforage.stopping import LIMIT


class StimulusTrials(NamedTuple):
    """The trials on one image or video, and the `labels` that their scanpaths get.

    `target` has the keyword `cue` or `find`, if the model is to take its task from the trials.
    """

    name: str
    path: Path
    size: tuple[int, int]
    ppd: float
    schedule: Schedule
    labels: Labels
    target: dict[str, Any]


def simulate_trials(
    stimulus: Scene | PathLike, model: Model, ppd: float, schedule: Schedule, viewing: Viewing
) -> ImageScanpaths:
    """A scanpath for each row of the schedule, under its number.

    Of the `viewing`, only the seed, the temperature and `typical` count. A fixation that is under
    way when the viewing time ends is cut there, as a recorded one is.
    """
    if isinstance(stimulus, Scene):
        part = stimulus.sample_schedule(schedule, viewing)
    elif is_video(stimulus):
        part = _on_video(stimulus, model, ppd, schedule, viewing)
    else:
        part = Scene(stimulus, model, ppd).sample_schedule(schedule, viewing)
    return _within_limits(part, schedule)


def _within_limits(part: ImageScanpaths, schedule: Schedule) -> ImageScanpaths:
    """Each scanpath up to its own trial's end. On a video, all have run for as long as any."""
    rows, trial = part.rows, part.rows["observer"] - schedule.numbers[0]
    left_ms = schedule.duration_ms[trial] - rows["onset_ms"]
    rows["duration_ms"] = np.minimum(rows["duration_ms"], left_ms)
    kept = (rows["duration_ms"] >= 1) & (rows["index"] <= schedule.fixations[trial])
    cut_short = dict.fromkeys(rows["observer"][~kept].tolist(), LIMIT)
    return replace(part, rows=rows[kept], outcomes=part.outcomes and {**part.outcomes, **cut_short})


def _on_video(
    path: PathLike, model: Model, ppd: float, schedule: Schedule, viewing: Viewing
) -> ImageScanpaths:
    from gazeforage.video.simulation import simulate_video

    if viewing.typical:
        raise ValueError(f"{path} is a video, and typical scanpaths are for still images only")
    longest_s = schedule.duration_ms.max() / 1000
    return simulate_video(
        path,
        model,
        observers=len(schedule.numbers),
        duration=longest_s if np.isfinite(longest_s) else None,
        ppd=ppd,
        seed=viewing.seed,
        start=schedule.starts,
        temperature=viewing.temperature,
    ).scanpaths
