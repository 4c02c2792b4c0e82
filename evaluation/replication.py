"""Simulating a recorded experiment: each trial with its image, observer, start and length."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from gazeforage.evaluation.recordings.datasets import Dataset
from gazeforage.evaluation.recordings.formats.recording import FIXATION_COLUMNS
from gazeforage.io.tables import to_frame
from gazeforage.model import ModelLike, load_model
from gazeforage.perception.video import is_video
from gazeforage.schedules import Schedule
from gazeforage.settings import Viewing, whole_number
from gazeforage.trials import simulate_trials

MAX_REPEATS = 10_000


class StimulusTrials(NamedTuple):
    """The trials on one image. Row n of `labels` is the `schedule`'s scanpath number n + 1.

    `labels` has the data set's `trials` columns but `image`, and `repeat` if there are several.
    """

    name: str
    path: Path
    size: tuple[int, int]
    ppd: float
    schedule: Schedule
    labels: pd.DataFrame


def scheduled_trials(human: Dataset, repeats: int = 1) -> Iterator[StimulusTrials]:
    """Each image's trials, `repeats` times over.

    A trial starts at its fixation at onset, or else in the middle. It lasts for its viewing time
    where that is known. Otherwise it has as many fixations as were recorded or, on a video, lasts
    to the end.
    """
    if whole_number("repeats", repeats, 1) > MAX_REPEATS:
        raise ValueError(f"repeats must be at most {MAX_REPEATS:,}; use several seeds")
    rows = human.fixations.assign(person=pd.factorize(human.people(), sort=True)[0] + 1)
    rows = rows.assign(later=rows["index"] > 0)
    rows.loc[rows["later"], ["x", "y"]] = np.nan
    recorded = rows.groupby(["image", "observer"], sort=False).agg(
        person=("person", "first"), count=("later", "sum"), x=("x", "first"), y=("y", "first")
    )
    for name, places in human.trials.groupby("image", sort=False).indices.items():
        width, height, ppd = human.images.loc[name, ["width", "height", "pixels_per_degree"]]
        path, each = human.image_path(str(name)), np.tile(places, repeats)
        trials, labels = recorded.iloc[each], human.trials.iloc[each].drop(columns="image")
        repeat = np.repeat(np.arange(1, repeats + 1), len(places))
        duration_ms = _viewing_times(labels, str(name))
        counted = np.isinf(duration_ms) & (not is_video(path))
        starts = trials[["x", "y"]].fillna({"x": width / 2, "y": height / 2}).to_numpy(float)
        schedule = Schedule(
            np.arange(1, len(each) + 1),
            trials["person"].to_numpy(np.int64),
            repeat,
            np.where(counted, trials["count"], np.inf),
            duration_ms,
            starts.clip(0, np.array([width, height]) - 1e-3),
        )
        if repeats > 1:  # (image, observer) must still name one scanpath
            observer = labels["observer"].astype(str) + [f" (repeat {n})" for n in repeat]
            labels = labels.assign(observer=observer, repeat=repeat)
        size = (int(width), int(height))
        yield StimulusTrials(str(name), path, size, ppd, schedule, labels.reset_index(drop=True))


def _viewing_times(trials: pd.DataFrame, image: str) -> np.ndarray:
    """Each trial's in ms, or infinity."""
    given = trials.get("viewing_time_ms", pd.Series(np.nan, trials.index))
    times = pd.to_numeric(given, errors="coerce").to_numpy(float, na_value=np.nan)
    if (wrong := given.notna().to_numpy() & ~((times >= 20) & (times < 1e8))).any():
        observer = trials["observer"][wrong].iloc[0]
        raise ValueError(
            f"the viewing_time_ms of {observer} on {image} is {given[wrong].iloc[0]}; give "
            "milliseconds, or leave it empty"
        )
    return np.nan_to_num(times, nan=np.inf)


def simulate_like(
    human: Dataset,
    model: ModelLike = "human",
    seed: int = 0,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Dataset:
    """A simulated scanpath for each recorded trial, under its observer and its conditions."""
    model, viewing, tables = load_model(model), Viewing(seed=seed), []
    for name, path, size, ppd, schedule, labels in scheduled_trials(human):
        part = simulate_trials(path, model, ppd, schedule, viewing)
        if (part.width, part.height) != size:
            raise ValueError(f"{path} is not {size[0]}x{size[1]}, as {human.name} says; mend that")
        observer = labels["observer"].to_numpy()[part.rows["observer"] - 1]
        tables.append(to_frame([part.columns()]).assign(image=name, observer=observer))
        on_progress(len(tables), human.trials["image"].nunique())
    fixations = pd.concat(tables, ignore_index=True)[FIXATION_COLUMNS]
    simulated = Dataset(fixations, human.images, model.name, trials=human.trials)
    return replace(simulated, image_files=human.image_files)
