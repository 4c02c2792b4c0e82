"""Scanpaths for the recorded trials on one stimulus, be it an image or a video."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from gazeforage.guidance.batch import plan_scanpaths, sample_scanpaths
from gazeforage.guidance.fixations import Fixations
from gazeforage.guidance.streams import stream_key
from gazeforage.image_scanpaths import ImageScanpaths, Labels
from gazeforage.io.outputs import PathLike
from gazeforage.model import Model
from gazeforage.perception.video import is_video
from gazeforage.scene import Scene
from gazeforage.schedules import Schedule
from gazeforage.settings import Viewing
from gazeforage.stopping import LIMIT

# What recordings make of the fixation that is under way when the viewing time ends.
Ending = Literal["cut", "whole", "dropped"]
PILOT_OBSERVERS, PILOT_FIXATIONS = 45, 10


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
    ending: Ending = "cut"


def simulate_trials(
    stimulus: Scene | PathLike, model: Model, trials: StimulusTrials, viewing: Viewing
) -> ImageScanpaths:
    """A scanpath for each row of the trials' schedule, under its number.

    Of the `viewing`, only the seed, the temperature and `typical` count.
    """
    schedule = trials.schedule
    if not isinstance(stimulus, Scene) and is_video(stimulus):
        return _within_limits(_on_video(stimulus, model, trials.ppd, schedule, viewing), trials)
    scene = stimulus if isinstance(stimulus, Scene) else Scene(stimulus, model, trials.ppd)
    part = scene.sample_schedule(schedule, viewing)
    if not viewing.typical:  # a prediction must not learn from the durations that it is scored on
        _set_slowness(part.rows, schedule, scene)
    return _within_limits(part, trials)


def _set_slowness(rows: Fixations, schedule: Schedule, scene: Scene) -> None:
    """Stretch each scanpath's durations by one factor, to the mean that the schedule asks for.

    Many fixations in a trial must have been short ones. The usual duration stays the model's own.
    """
    if schedule.slowness is None or np.isnan(schedule.slowness).all():
        return
    walk, observers = scene.model.walk, range(1, PILOT_OBSERVERS + 1)
    plan = plan_scanpaths(walk, scene.landscape, 0, observers, PILOT_FIXATIONS)
    pilot = sample_scanpaths(walk, scene.landscape, plan, stream_key(0, scene.digest))
    wanted_ms = schedule.slowness * pilot["duration_ms"][pilot["index"] > 0].mean()
    trial, later = rows["observer"] - schedule.numbers[0], rows["index"] > 0
    counts, totals_ms = (np.bincount(trial, v * later) for v in (1, rows["duration_ms"]))
    factors = np.nan_to_num(wanted_ms * counts / totals_ms.clip(1), nan=1)
    added_ms = later * (factors[trial] - 1) * rows["duration_ms"]
    earlier_ms = np.cumsum(added_ms) - added_ms
    rows["onset_ms"] += earlier_ms - earlier_ms[~later][trial]
    rows["duration_ms"] += added_ms


def _within_limits(part: ImageScanpaths, trials: StimulusTrials) -> ImageScanpaths:
    """Each scanpath up to its own trial's end. On a video, all have run for as long as any."""
    rows, schedule = part.rows, trials.schedule
    trial = rows["observer"] - schedule.numbers[0]
    left_ms = schedule.duration_ms[trial] - rows["onset_ms"]
    kept = (left_ms >= 1) & (rows["index"] <= schedule.fixations[trial])
    if trials.ending == "dropped":
        kept &= (rows["duration_ms"] <= left_ms) | (rows["index"] == 0)
    if trials.ending != "whole":
        rows["duration_ms"] = np.minimum(rows["duration_ms"], left_ms)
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
