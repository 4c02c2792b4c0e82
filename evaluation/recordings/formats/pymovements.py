"""pymovements' `Gaze` and `Events`, and Polars frames, read without importing either library."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gazeforage.evaluation.recordings.formats.cells import FIXATION, event_kind
from gazeforage.evaluation.recordings.formats.recording import (
    ReadOptions,
    Recording,
    fixation_centres,
)
from gazeforage.evaluation.recordings.formats.tables import read_frame
from gazeforage.evaluation.recordings.geometry import Geometry, MissingSettingError

NAME = "the pymovements data"
_COMPONENTS = {2: [""], 4: ["left_", "right_"], 6: ["left_", "right_", ""]}


def is_pymovements(source: object) -> bool:
    libraries = {kind.__module__.partition(".")[0] for kind in type(source).__mro__}
    return bool(libraries & {"pymovements", "polars"})


def read_pymovements(source: Any, options: ReadOptions) -> Recording:
    """A `Gaze`'s own fixations if it has any and no detector is asked for, or else its samples."""
    if not hasattr(source, "samples"):
        return read_frame(_events(getattr(source, "frame", source)), NAME, options)
    samples = _flat(source.samples, "pixel").rename(columns={"time": "time_ms"})
    if not {"x", "left_x"} & set(samples):
        raise ValueError(f"{NAME} have no pixel column; call deg2pix() first")
    trial_columns = list(source.trial_columns or [])
    events = _events(source.events.frame)
    marked = any(event_kind(name.lower()) == FIXATION for name in events["event"].unique())
    marked &= not options.detector
    frame = _placed(events, samples, trial_columns) if marked else samples
    if trial_columns and "trial" not in frame:
        frame["trial"] = frame.groupby(trial_columns, sort=False, dropna=False).ngroup() + 1
    recording = read_frame(frame, NAME, options)
    screen = source.experiment.screen if source.experiment else None
    if screen is None:
        return recording
    if screen.origin not in (None, "upper left") and not options.origin:
        raise MissingSettingError(f"{NAME} have the origin {screen.origin!r}; give origin=")
    pixels, size = (screen.width_px, screen.height_px), (screen.width_cm, screen.height_cm)
    geometry = Geometry(
        None, pixels if all(pixels) else None, size if all(size) else None, screen.distance_cm
    )
    return replace(recording, geometry=geometry, on_screen=True, first_index=0)


def _events(frame: Any) -> pd.DataFrame:
    flat = _flat(frame, "location" if "location" in frame.columns else "pixel")
    if not {"name", "onset", "offset"} <= set(flat):
        return flat
    flat = flat.drop(columns="offset") if "duration" in flat else flat
    names = {"name": "event", "onset": "onset_ms", "duration": "duration_ms", "offset": "end_ms"}
    return flat.rename(columns=names)


def _flat(frame: Any, positions: str) -> pd.DataFrame:
    """A Polars frame in pandas, with x and y for its column of positions, and times in ms."""
    flat = frame.drop([name for name, kind in frame.schema.items() if kind.is_nested()]).to_pandas()
    for name in flat.select_dtypes("timedelta"):
        flat[name] = flat[name] / pd.Timedelta(1, "ms")
    if positions in frame.columns and len(frame):
        lists = frame[positions].list
        for place, side in enumerate(_COMPONENTS.get(lists.len().max(), [])):
            for step, axis in enumerate("xy"):
                flat[side + axis] = lists.get(2 * place + step, null_on_oob=True).to_numpy()
    return flat


def _placed(events: pd.DataFrame, samples: pd.DataFrame, trial_columns: list[str]) -> pd.DataFrame:
    """Events at the median pixel of their eye; their own location may be in degrees."""
    events = events.drop(columns=events.filter(regex="^(left_|right_)?[xy]$").columns)
    eyes = events["eye"] if "eye" in events else pd.Series("", events.index)
    shared = [name for name in trial_columns if name in events]
    trials = samples.groupby(shared, dropna=False).indices if shared else {}
    parts = []
    for (eye, *trial), rows in events.groupby([eyes.fillna(""), *shared], dropna=False):
        side = next(side for side in (f"{eye}_", "", "left_") if side + "x" in samples)
        own = trials.get(trial[0] if len(trial) == 1 else tuple(trial), np.arange(len(samples)))
        gaze = samples.iloc[own][["time_ms", side + "x", side + "y"]]
        parts.append(fixation_centres(rows, gaze.set_axis(["onset_ms", "x", "y"], axis=1)))
    return pd.concat(parts).sort_index()
