"""pysaliency's HDF5 files of scanpaths (FixationTrains and ScanpathFixations)."""

import json
import re
from pathlib import Path
from types import ModuleType
from typing import Any
from urllib.parse import quote, unquote

import numpy as np
import pandas as pd

from gazeforage.evaluation.recordings.formats.recording import (
    FIXATION_COLUMNS,
    SCANPATH_NUMBER,
    NoRecordingError,
    short_names,
)

MAX_CELLS = 200_000_000
# What pysaliency has no place for, by scanpath: names and geometry. It ignores this group.
_OWN_GROUP, _OWN_VERSION = "gazeforage", 1


def stimuli_file(path: Path) -> Path:
    """Where a file's stimuli are listed: those of fixations_train.hdf5 in stimuli_train.hdf5."""
    own = path.with_name(re.sub("fixations|scanpaths", "stimuli", path.name))
    return own if own != path and own.is_file() else path.with_name("stimuli.hdf5")


def read_pysaliency(path: Path) -> pd.DataFrame:
    """Images are named by this file, or else by its `stimuli_file`, or else by number."""
    h5py = _h5py()
    try:
        with h5py.File(path) as file:
            if "Stimuli" in str(file.attrs.get("type")):
                raise NoRecordingError(
                    f"{path} lists stimuli; give the file of fixations beside it"
                )
            frame, numbers = _scanpaths(file)
        if "image" not in frame and stimuli_file(path).is_file():
            with h5py.File(stimuli_file(path)) as file:
                if "filenames" in file:
                    paths = _values(file["filenames"])
                    names = np.array(list(map(short_names(paths).get, paths)))
                    sizes = np.array([shape[:2] for shape in _values(file["shapes"])])[numbers]
                    frame = frame.assign(
                        image=names[numbers], height=sizes[:, 0], width=sizes[:, 1]
                    )
    except NoRecordingError:
        raise
    except (OSError, KeyError, TypeError, IndexError, ValueError, RuntimeError) as error:
        raise ValueError(
            f"{path} is not a readable pysaliency file of scanpaths ({error}); save it again with "
            "FixationTrains.to_hdf5"
        ) from None
    return frame if "image" in frame else frame.assign(image=numbers)


def _scanpaths(file: Any) -> tuple[pd.DataFrame, np.ndarray]:
    if "scanpaths" in file:
        group, attributes = file["scanpaths"], "fixation_attributes"
        names = ("xs", "ys", "n", "scanpath_attributes/subject", "fixation_attributes/ts")
    else:
        group, attributes = file, "scanpath_fixation_attributes"
        names = ("train_xs", "train_ys", "train_ns", "train_subjects", "train_ts")
    x, y, numbers, subjects, onset_s = (_values(group[name]) for name in names)
    trial, place = np.nonzero(~np.isnan(x))
    columns = {"observer": subjects[trial], SCANPATH_NUMBER: trial, "index": place + 1}
    columns |= {"x": x[trial, place], "y": y[trial, place]}
    # Data sets without times hold 0, 1, 2, ... in their place.
    if (onset_s[trial, place] != place).any():
        columns["onset_s"] = onset_s[trial, place]
    for name, column in (("durations", "duration_s"), ("fixation_numbers", "index")):
        if f"{attributes}/{name}" in group:
            columns[column] = _values(group[attributes][name])[trial, place]
    if _OWN_GROUP in file:
        if file[_OWN_GROUP].attrs["version"] != _OWN_VERSION:
            raise ValueError("it was written by another version of gazeforage")
        columns |= {unquote(name): _values(data)[trial] for name, data in file[_OWN_GROUP].items()}
    return pd.DataFrame(columns), numbers[trial].astype(int)


def _values(data: Any) -> np.ndarray:
    if not isinstance(data, _h5py().Dataset) or (data.size or 0) > MAX_CELLS:
        raise ValueError(f"an array is damaged, or has more than {MAX_CELLS:,} values")
    return data.asstr()[...] if _h5py().check_string_dtype(data.dtype) else data[...]


def write_pysaliency(frame: pd.DataFrame, path: Path) -> None:
    """Write FixationTrains 1.2, in which `n` is an image's place among the sorted names."""
    h5py = _h5py()
    scanpaths = frame.groupby(["image", "observer"], sort=False)
    trial, place = scanpaths.ngroup().to_numpy(), scanpaths.cumcount().to_numpy()
    firsts = frame[place == 0]

    def padded(values: pd.Series) -> np.ndarray:
        rows = np.full((len(firsts), place.max() + 1), np.nan)
        rows[trial, place] = values
        return rows

    onset_s = frame["onset_ms"] / 1000 if frame["onset_ms"].notna().all() else pd.Series(place)
    with h5py.File(path, "w") as file:
        file.attrs.update(type="FixationTrains", version="1.2", __attributes__="[]")
        mapping = {"durations": "duration", "fixation_numbers": "fixation_number"}
        file.attrs["scanpath_attribute_mapping"] = json.dumps(mapping)
        file["train_xs"], file["train_ys"] = padded(frame["x"]), padded(frame["y"])
        file["train_ts"] = padded(onset_s)
        file["train_ns"] = pd.factorize(firsts["image"], sort=True)[0]
        file["train_subjects"] = pd.factorize(firsts["observer"], sort=True)[0]
        file.create_group("scanpath_attributes").attrs["__attributes__"] = "[]"
        per_fixation = file.create_group("scanpath_fixation_attributes")
        per_fixation.attrs["__attributes__"] = json.dumps(list(mapping))
        per_fixation["durations"] = padded(frame["duration_ms"] / 1000)
        per_fixation["fixation_numbers"] = padded(frame["index"])
        own = file.create_group(_OWN_GROUP, track_order=True)
        own.attrs["version"] = _OWN_VERSION
        for name, values in firsts.drop(columns=FIXATION_COLUMNS[2:]).items():
            numeric = pd.api.types.is_numeric_dtype(values)
            column = (
                values.to_numpy() if numeric else values.fillna("").astype(str).to_numpy(object)
            )
            own[quote(str(name), safe="")] = column


def _h5py() -> ModuleType:
    try:
        import h5py
    except ImportError:
        raise ImportError("HDF5 files need h5py: pip install h5py") from None
    return h5py
