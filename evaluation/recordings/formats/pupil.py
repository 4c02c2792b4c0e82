"""What Pupil Labs' exports need beyond their layouts."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from gazeforage.evaluation.recordings.formats.layouts import NEON, PUPIL_CORE
from gazeforage.evaluation.recordings.formats.recording import ReadOptions, Recording
from gazeforage.io.delimited import read_table

LONGEST_PIECE_MS = 220.0  # Pupil Player's default
MAX_SEAM_MS = 20.0  # between two pieces; no saccade fits into it
MAX_SHIFT = 0.04  # of the camera's image: about three degrees


def complete_pupil(recording: Recording, path: Path, options: ReadOptions) -> None:
    if recording.format == PUPIL_CORE:
        _join_pieces(recording)
    if recording.format.startswith("Pupil") and (name := re.search("_on_surface_(.+)", path.stem)):
        recording.trials["image"], recording.on_screen = "" if options.image else name[1], False
    if recording.format.endswith("reference image") and not options.image:
        for file in path.parent.glob("reference_image.*"):
            recording.trials["image"], recording.names_are_paths = str(file.absolute()), True
    if recording.format.startswith(NEON):
        _name_wearers(recording, path)


def _join_pieces(recording: Recording) -> None:
    """Pupil Player ends a fixation at a longest duration, and begins the next at once."""
    rows = recording.rows.sort_values(["trial", "onset_ms"])
    if "duration_ms" not in rows:
        return
    end = rows["onset_ms"] + rows["duration_ms"]
    longest = max(rows["duration_ms"].max(), LONGEST_PIECE_MS)
    continues = (
        (rows["duration_ms"].shift() > 0.85 * longest)
        & (rows["onset_ms"] - end.shift() < MAX_SEAM_MS)
        & (np.hypot(rows["x"].diff(), rows["y"].diff()) < MAX_SHIFT)
        & (rows["trial"].diff() == 0)
    )
    whole = (~continues).cumsum()
    weight = rows["duration_ms"].clip(lower=1).fillna(1)
    share = weight / weight.groupby(whole).transform("sum")
    joined = {
        axis: (rows[axis] * share).groupby(whole).transform("sum", min_count=1) for axis in "xy"
    }
    rows = rows.assign(**joined, duration_ms=end.groupby(whole).transform("max") - rows["onset_ms"])
    recording.rows = rows[~continues]
    recording.account.count("further pieces of a fixation", continues.sum())


def _name_wearers(recording: Recording, path: Path) -> None:
    """Observers by the export's sections.csv; without it, a lone recording is named by its file."""
    ids = recording.trials["observer"]
    for sections in (path.with_name("sections.csv"), path.parent.parent / "sections.csv"):
        if sections.is_file():
            table = read_table(sections, ["recording_id", "wearer_name"])
            if "recording_id" in table and "wearer_name" in table:
                wearers = dict(
                    zip(table.text("recording_id"), table.text("wearer_name"), strict=True)
                )
                recording.trials["observer"] = ids.map(wearers).replace("", pd.NA).fillna(ids)
                recording.account.files.append(str(sections))
                return
    if len(set(recording.by_row(ids))) == 1:
        recording.trials["observer"] = ""
