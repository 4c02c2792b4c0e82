"""Simulating a recorded experiment: each trial with its image, observer, start and length."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Unpack

import numpy as np
import pandas as pd

from gazeforage.batches.to_file import (
    SimulationOptions,
    SimulationSummary,
    given_options,
    work_arguments,
    write_scanpaths,
)
from gazeforage.batches.trial_work import TrialWork
from gazeforage.evaluation.endings import ending_of
from gazeforage.evaluation.recordings.datasets import Dataset, read_dataset
from gazeforage.evaluation.recordings.formats.recording import FIXATION_COLUMNS
from gazeforage.evaluation.recordings.targets import saccades_allowed
from gazeforage.image_scanpaths import Labels
from gazeforage.io.delimited import column_key
from gazeforage.io.map_files import ROLES
from gazeforage.io.outputs import PathLike
from gazeforage.io.tables import to_frame
from gazeforage.model import Model, ModelLike, load_model, model_for
from gazeforage.perception.video import is_video
from gazeforage.schedules import Schedule
from gazeforage.settings import Viewing, whole_number
from gazeforage.trials import StimulusTrials

MAX_REPEATS = 10_000
GIVEN_BY_TRIALS = ("observers", "duration", "fixations", "start", "history", "ppd", "projection")
OWN_COLUMNS = {
    *(*FIXATION_COLUMNS, "action", "proto_object", "width", "height", "pixels_per_degree"),
    *("time_ms", "fixation", "event", "name", "subject", "t", "length"),  # of samples, and of JSON
    *("outcome", "found"),  # how a person's search ended is not how ours does
} - {"observer"}


def scheduled_trials(human: Dataset, model: Model, repeats: int = 1) -> Iterator[StimulusTrials]:
    """Each image's trials, `repeats` times over.

    A trial starts at its fixation at onset, or else in the middle. It lasts for its viewing time
    where that is known. Otherwise it has as many fixations as were recorded, and is as much
    slower or quicker than the others as it was; or, on a video, it lasts to the end. A model that
    searches gets the trial's target, its `saccades_allowed` if any, and the longest viewing time
    of all trials.
    """
    if whole_number("repeats", repeats, 1) > MAX_REPEATS:
        raise ValueError(f"repeats must be at most {MAX_REPEATS:,}; use several seeds")
    rows = human.fixations.assign(person=pd.factorize(human.people(), sort=True)[0] + 1)
    rows = rows.assign(later=rows["index"] > 0)
    rows.loc[rows["later"], ["x", "y"]] = np.nan
    durations_ms = rows["duration_ms"].where(rows["later"] & (rows["duration_ms"] > 0))
    rows = rows.assign(slowness=durations_ms / durations_ms.mean())
    rows = rows.assign(end_ms=rows["onset_ms"] + rows["duration_ms"])
    recorded = rows.groupby(["image", "observer"], sort=False).agg(
        person=("person", "first"),
        count=("later", "sum"),
        x=("x", "first"),
        y=("y", "first"),
        slowness=("slowness", "mean"),
        end_ms=("end_ms", "max"),
    )
    times_ms = _viewing_times(human.trials)
    overruns_ms = recorded["end_ms"].to_numpy() - times_ms
    ending = ending_of(overruns_ms, rows["index"].to_numpy(), durations_ms.to_numpy(float))
    if model.searches:  # a recorded search's length would tell when it was successful
        times_ms, ending = np.full_like(times_ms, times_ms.max(initial=0)), "cut"
    for name, places in human.trials.groupby("image", sort=False).indices.items():
        width, height, ppd = human.images.loc[name, ["width", "height", "pixels_per_degree"]]
        path, each = human.image_path(str(name)), np.tile(places, repeats)
        trials, labels = recorded.iloc[each], human.trials.iloc[each].drop(columns="image")
        repeat = np.repeat(np.arange(1, repeats + 1), len(places))
        counted = np.isinf(times_ms[each]) & (not is_video(path))
        counts = np.where(counted, trials["count"], np.inf)
        if model.searches:
            counts = saccades_allowed(labels)
        start_x, start_y = human.starts([str(name)])[0]
        starts = trials[["x", "y"]].fillna({"x": start_x, "y": start_y}).to_numpy(float)
        schedule = Schedule(
            np.arange(1, len(each) + 1),
            trials["person"].to_numpy(np.int64),
            repeat,
            counts,
            times_ms[each],
            starts.clip(0, np.array([width, height]) - 1e-3),
            np.where(counted & (not model.searches), trials["slowness"], np.nan),
        )
        if repeats > 1:  # (image, observer) must still name one scanpath
            observer = labels["observer"].astype(str) + [f" (repeat {n})" for n in repeat]
            labels = labels.assign(observer=observer, repeat=repeat)
        size = (int(width), int(height))
        target = human.target_of(str(name)) if model.searches and not model.task else {}
        yield StimulusTrials(str(name), path, size, ppd, schedule, _labels(labels), target, ending)


def _labels(trials: pd.DataFrame) -> Labels:
    """Plain arrays, under names that none of the table's own columns has."""
    labels = {}
    for name, values in trials.items():
        if name == "observer" or values.dtype.kind not in "iuf":
            array = values.astype(str).to_numpy(object, copy=True)
            array[values.isna().to_numpy()] = None
        else:
            array = values.to_numpy(None if isinstance(values.dtype, np.dtype) else float)
        labels[f"trial_{name}" if column_key(str(name)) in OWN_COLUMNS else str(name)] = array
    return labels


def _viewing_times(trials: pd.DataFrame) -> np.ndarray:
    """Each trial's in ms, or infinity."""
    given = trials.get("viewing_time_ms", pd.Series(np.nan, trials.index))
    times = pd.to_numeric(given, errors="coerce").to_numpy(float, na_value=np.nan)
    if (wrong := given.notna().to_numpy() & ~((times >= 20) & (times < 1e8))).any():
        image, observer = trials.loc[wrong, ["image", "observer"]].iloc[0]
        raise ValueError(
            f"the viewing_time_ms of {observer} on {image} is {given[wrong].iloc[0]}; give "
            "milliseconds, or leave it empty"
        )
    return np.nan_to_num(times, nan=np.inf)


def simulate_like(
    dataset: Dataset | PathLike,
    model: ModelLike | None = None,
    seed: int = 0,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
    *,
    repeats: int = 1,
    temperature: float = 1.0,
    typical: bool = False,
) -> Dataset:
    """Simulate a scanpath for each recorded trial, with that trial's observer and conditions.

    Parameters
    ----------
    dataset
        A data set's folder, or a `Dataset`. Each trial gives its start, and its viewing time or
        its number of fixations.
    model, seed, temperature, typical
        As in `simulate`. The default model is "search" if the data set has targets.
    on_progress
        Called with the number of images that are done, and of all.
    repeats
        Scanpaths for each trial. With several, observers are named like "anna (repeat 2)".

    Returns
    -------
    Dataset
        In pixels and ms, ready for `compare`.

    Examples
    --------
    >>> from pathlib import Path
    >>> from PIL import Image
    >>> import gazeforage as gf
    >>> Path("study/images").mkdir(parents=True)
    >>> Image.fromarray(gf.sample_image()).save("study/images/a.png")
    >>> sizes = "image,width,height,pixels_per_degree\\na.png,800,600,24"
    >>> _ = Path("study/images.csv").write_text(sizes)
    >>> rows = "image,observer,index,x,y\\na.png,anna,0,90,80\\na.png,anna,1,400,300"
    >>> _ = Path("study/fixations.csv").write_text(rows)
    >>> gf.simulate_like("study").fixations.loc[0, ["observer", "x", "y"]].tolist()
    ['anna', ...90.0..., ...80.0...]
    """
    human = dataset if isinstance(dataset, Dataset) else read_dataset(dataset)
    viewing = Viewing(seed=seed, temperature=temperature, typical=typical)
    loaded = load_model(model or human.usual_model)
    work = TrialWork(loaded, viewing, True, trials=_trials_by_name(human, loaded, repeats))
    tables = []
    for task in work.tasks(work.inputs()):
        tables.append(work.simulate(task).part.table())
        on_progress(len(tables), len(work.trials))
    table = to_frame(tables)
    labels = ["image", *next(iter(work.trials.values())).labels]
    trials = table[labels + ["outcome"] * loaded.searches].drop_duplicates(["image", "observer"])
    simulated = Dataset(table[FIXATION_COLUMNS], human.images, work.model.name, trials=trials)
    return replace(simulated, image_files=human.image_files, targets=human.targets)


def simulate_like_to_file(
    dataset: Dataset | PathLike,
    output: PathLike,
    model: ModelLike | None = None,
    *,
    repeats: int = 1,
    **options: Unpack[SimulationOptions],
) -> SimulationSummary:
    """Do what `gazeforage simulate --like` does: `simulate_like` as a batch that writes a table.

    It takes the options of `simulate_to_file`, except those that the trials settle.
    """
    given = given_options(options)
    if fixed := [name for name in GIVEN_BY_TRIALS if name in given]:
        raise ValueError(f"with --like, the data set's trials decide that; leave out --{fixed[0]}")
    human = dataset if isinstance(dataset, Dataset) else read_dataset(dataset)
    if given.keys() & {"find", "cue"}:
        loaded = model_for(model, given.get("find"), given.get("cue"))
    else:
        loaded = load_model(model or human.usual_model)
    trials = _trials_by_name(human, loaded, repeats)
    work = TrialWork(**work_arguments(loaded, output, given), trials=trials)
    unmet = given.keys() & {"plot", "samples", "frame_gaze", *ROLES}
    if unmet and any(item.is_video for item in work.inputs()):
        raise ValueError(f"--like on videos has no --{min(unmet).replace('_', '-')}; leave it out")
    return write_scanpaths(work, work.inputs(), given, [model, human.folder])


def _trials_by_name(human: Dataset, model: Model, repeats: int) -> dict[str, StimulusTrials]:
    if human.fixations.empty:
        raise ValueError(f"{human.name} has no trials to simulate")
    return {trials.name: trials for trials in scheduled_trials(human, model, repeats)}
