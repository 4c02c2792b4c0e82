"""From the joined recordings of a study, in their images' pixels, to the fields of a `Dataset`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gazeforage.evaluation.recordings.formats.recording import (
    FIXATION_COLUMNS,
    IMAGE_COLUMNS,
    SCANPATH,
    ReadOptions,
    Recording,
)
from gazeforage.evaluation.recordings.frames import wrong_frame
from gazeforage.evaluation.recordings.geometry import MissingSettingError
from gazeforage.evaluation.recordings.onset import number_from_onset, onset_evidence

# Options that only some files can use, and why another cannot.
_NO_EFFECT = {
    "image": "names its stimuli itself",
    "observer": "names its observers itself",
    "eye": "does not tell the eyes apart",
    "time_unit": "has no times in that unit",
    "onset": "has no messages",
    "offset": "has no messages",
}


def assemble(
    recording: Recording,
    options: ReadOptions,
    files: Mapping[str, Path],
    screen: tuple[float, float] | None = None,
) -> dict[str, Any]:
    """Sort the scanpaths, check their frame, and find the fixations at onset.

    A user's answer that overrules the data becomes a column of the trials, so that it is stored
    with them and nobody is asked twice.
    """
    _refuse_unused(recording, options)
    trials = _label_observers(recording.trials).sort_values(SCANPATH)
    place = trials.index.get_indexer(recording.rows["trial"])
    order = np.argsort(place, kind="stable")
    place = place[order]
    columns = {name: trials[name].array.take(place) for name in SCANPATH}
    columns |= {name: recording.rows[name].to_numpy()[order] for name in FIXATION_COLUMNS[2:]}
    fixations = pd.DataFrame(columns, copy=False)
    images = _image_table(trials, recording.source)
    values = recording.values.reindex(trials.index).dropna(axis=1, how="all")

    if not (recording.simulated or "trust_positions" in values):
        sizes = (
            np.array([screen] * len(trials))
            if screen
            else trials[IMAGE_COLUMNS[:2]].to_numpy(float)
        )
        if problem := wrong_frame(fixations, sizes[place], files):
            if not options.trust_positions:
                raise MissingSettingError(
                    f"{recording.source}: {problem}. To see them, run `gazeforage convert` with "
                    "--plot FOLDER and --trust-positions, which accepts them as they are"
                )
            values["trust_positions"] = 1
            recording.notes.append(f"Taken on trust, although {problem}.")
    if options.first_is or not (recording.simulated or recording.numbered or "first_is" in values):
        values = values.drop(columns="first_is", errors="ignore")
        fixations, note = number_from_onset(fixations, images, options.first_is, recording.source)
        recording.notes += filter(None, [note])
        if options.first_is == "after" and onset_evidence(fixations, images):
            values["first_is"] = options.first_is
    return {
        "fixations": fixations,
        "images": images,
        "trials": trials[SCANPATH].join(values),
        "image_files": {name: files[name] for name in images.index if name in files},
        "screen": screen,
        "dropped": recording.dropped,
        "account": recording.account,
        "notes": tuple(recording.notes),
        "methods": tuple(recording.methods),
    }


def _refuse_unused(recording: Recording, options: ReadOptions) -> None:
    for name, reason in _NO_EFFECT.items():
        if getattr(options, name) and name not in recording.used:
            option = name.replace("_", "-")
            raise ValueError(f"{recording.source} {reason}; leave out --{option}")
    for role, name in options.columns.items():
        if f"column {role}" not in recording.used:
            raise ValueError(
                f"{recording.source} has no column {name} for {role}; leave out --column {role}"
            )


def _label_observers(trials: pd.DataFrame) -> pd.DataFrame:
    """Make (image, observer) name one scanpath, by marking repeated viewings."""
    viewing = trials.groupby(SCANPATH, sort=False).cumcount() + 1
    observer = trials["observer"].astype(str)
    if (viewing > 1).any():
        observer = observer.where(viewing == 1, observer + " (viewing " + viewing.astype(str) + ")")
    elif pd.Series(observer.unique()).str.fullmatch(r"0|[1-9][0-9]{0,14}").all():
        observer = observer.astype(np.int64)
    return trials.assign(image=trials["image"].astype(str), observer=observer)


def _image_table(trials: pd.DataFrame, source: str) -> pd.DataFrame:
    by_image = trials.groupby("image")[IMAGE_COLUMNS]
    spread = by_image.max() / by_image.min()
    # Trackers state a slightly different resolution for every session.
    if (differs := spread > np.array([1, 1, 1.1])).any(axis=None):
        image, column = differs.stack().idxmax()
        raise ValueError(
            f"{source}: the {column} of {image} differs between rows or files; compare those "
            "sessions separately, or give one --ppd"
        )
    return by_image.median()
