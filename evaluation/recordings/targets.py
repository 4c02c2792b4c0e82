"""What people searched for on each image: a data set's targets.csv, or columns of the trials."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from gazeforage.evaluation.recordings.formats.recording import Recording
from gazeforage.io.csv_writer import write_csv
from gazeforage.io.delimited import read_table
from gazeforage.io.image_table import HEADINGS
from gazeforage.io.names import match_names

FILE = "targets.csv"
BOX, START = ["left", "top", "right", "bottom"], ["start_x", "start_y"]
COLUMNS = ["cue", "name", *BOX, *START]
# A table of fixations gives a target in these columns.
IN_TRIALS = {f"target_{column}": column for column in ("name", *BOX)}
SACCADES_ALLOWED = "saccades_allowed"  # of a trial
_IMAGE_HEADINGS = [heading for heading in HEADINGS["image"] if heading != "name"]


def no_targets() -> pd.DataFrame:
    return pd.DataFrame(columns=COLUMNS, index=pd.Index([], name="image"))


def read_targets(folder: Path, images: pd.Index) -> pd.DataFrame:
    """The folder's targets by image. A cue is its file's path; what is not given is missing."""
    if not (folder / FILE).is_file():
        return no_targets()
    table = read_table(folder / FILE, [*_IMAGE_HEADINGS, *COLUMNS])
    heading = next((name for name in _IMAGE_HEADINGS if name in table), "image")
    table = replace(table, cells=table.cells.rename(columns={heading: "image"}))
    table.require("image", *BOX * any(side in table for side in BOX))
    names = table.text("image")
    matches = match_names(names.unique(), images)
    names = names.map(lambda name: matches.get(name, name))
    table.refuse(names.duplicated().to_numpy(), "image", "is listed twice; give it one target")
    targets = pd.DataFrame(np.nan, pd.Index(names, name="image"), COLUMNS)
    for column in filter(table.__contains__, COLUMNS):
        if column in ("cue", "name"):
            targets[column] = [text or None for text in table.text(column)]
        else:
            targets[column] = table.numbers(column)
    for start, end in (("left", "right"), ("top", "bottom")):
        wrong = ~(targets[start] < targets[end]) & targets[BOX].notna().any(axis=1)
        table.refuse(wrong.to_numpy(), end, f"must lie past {start}; a box is {', '.join(BOX)}")
    targets["cue"] = [
        folder.absolute() / cue.replace("\\", "/") if isinstance(cue, str) else None
        for cue in targets["cue"]
    ]
    if not (listed := targets.index.isin(images)).any():
        raise ValueError(f"{folder / FILE} names none of the images in images.csv")
    return targets[listed]


def take_targets(recording: Recording, files: dict[str, Path]) -> pd.DataFrame:
    """Move the columns `IN_TRIALS` out of the trials' values, into a table by image.

    An image that was searched for several things becomes one for each, such as "cup/1.jpg", and
    `files` gets those names too. Without files it stays one, and its trials keep their columns.
    """
    given = recording.values.filter(list(IN_TRIALS)).reindex(recording.trials.index)
    if given.isna().all(axis=None):
        return no_targets()
    targets, images = given.rename(columns=IN_TRIALS), recording.trials["image"].astype(str)
    targets = targets.reindex(columns=COLUMNS).astype(dict.fromkeys(BOX, float))
    shared = targets["name"].groupby(images).transform("nunique") > 1
    if shared.any() and not files:
        return targets[~shared].dropna(how="all").groupby(images).first()
    if shared.any():
        renamed = images.mask(shared, targets["name"].astype(str) + "/" + images)
        files |= {new: files[old] for new, old in zip(renamed, images, strict=True)}
        recording.trials, images = recording.trials.assign(image=renamed), renamed
        recording.notes.append(
            f"An image with several targets is named after each, as {renamed[shared].iloc[0]} is."
        )
    recording.values = recording.values.drop(columns=given.columns)
    return targets.dropna(how="all").groupby(images).first()


def write_targets(targets: pd.DataFrame, folder: Path) -> None:
    """Write targets.csv into a data set's folder, with a copy of each cue in cues/."""
    copies: dict[Path, str] = {}
    for cue in targets["cue"].dropna().unique():
        taken = f"cues/{cue.name}".casefold() in map(str.casefold, copies.values())
        copies[cue] = f"cues/{len(copies)}/{cue.name}" if taken else f"cues/{cue.name}"
        (folder / copies[cue]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(cue, folder / copies[cue])
    table = targets.assign(cue=targets["cue"].map(copies))
    write_csv(table.round(4).reset_index(names="image"), folder / FILE)


def saccades_allowed(trials: pd.DataFrame) -> np.ndarray:
    """Each trial's limit, or infinity."""
    given = trials.get(SACCADES_ALLOWED, pd.Series(np.nan, trials.index))
    limits = pd.to_numeric(given, errors="coerce").to_numpy(float, na_value=np.nan)
    if (wrong := given.notna().to_numpy() & ~(limits >= 1)).any():
        raise ValueError(
            f"the {SACCADES_ALLOWED} of observer {trials['observer'][wrong].iloc[0]} is "
            f"{given[wrong].iloc[0]}; give a number from 1 up, or leave it empty"
        )
    return np.nan_to_num(np.floor(limits), nan=np.inf)
