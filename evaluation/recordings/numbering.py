"""Putting fixations in order, with a gap in the index wherever no saccade joins two of them."""

import numpy as np
import pandas as pd

from gazeforage.evaluation.recordings.formats.recording import PLAIN_TABLE, SCANPATH, Recording

# The largest saccades on a screen take about 100 ms. In a longer pause something went unrecorded.
MAX_PAUSE_MS = 150.0


def number_fixations(recording: Recording) -> None:
    """Sort the rows and give them an `index`. Blinks leave only their gaps."""
    absent = {"onset_ms": np.nan, "duration_ms": np.nan, "blink": False, "gap": False}
    rows = recording.rows
    rows = rows.assign(**{name: value for name, value in absent.items() if name not in rows})
    order = rows["index"] if "index" in rows else rows["onset_ms"].groupby(rows["trial"]).ffill()
    rows = rows.iloc[np.lexsort([order.to_numpy(float), rows["trial"].to_numpy()])]
    blink = rows["blink"].to_numpy(bool)
    recording.rows = rows.assign(gap=rows["gap"] | np.r_[False, blink][:-1])
    recording.leave_out(blink, "blinks")
    _leave_out_early(recording)

    rows = recording.rows
    trial = rows["trial"].to_numpy()
    first = np.diff(trial, prepend=-1) != 0
    onset, duration = rows["onset_ms"].to_numpy(float), rows["duration_ms"].to_numpy(float)
    pause = onset - np.roll(onset + duration, 1)
    broken = rows["gap"].to_numpy(bool) | ((pause > MAX_PAUSE_MS) & (not recording.simulated))
    if "index" in rows:
        given = rows["index"].to_numpy(np.int64)
        steps = np.diff(given, prepend=0)
        _refuse_mixed(recording, ~first & (steps == 0), "has the same index as")
        steps[first] = recording.first_index if _runs_on(recording, first) else given[first]
    else:
        steps = np.where(first, recording.first_index, 1)
        inside = ~first & ((pause < -np.roll(duration, 1) / 2) | (onset == np.roll(onset, 1)))
        # Trackers keep trials apart; in a plain table, two may be mixed for want of a column.
        if recording.format == PLAIN_TABLE and inside.sum() > 0.1 * len(rows):
            _refuse_mixed(recording, inside, "begins during")
    steps = steps + (broken & ~first & (steps == 1))
    index = pd.Series(steps).groupby(trial).cumsum().to_numpy()
    recording.rows = rows[["trial", "x", "y", "onset_ms", "duration_ms"]].assign(index=index)


def _leave_out_early(recording: Recording) -> None:
    """Leave out the fixations that ended before time 0, in trials that go on after it."""
    rows = recording.rows
    early = rows["onset_ms"] + rows["duration_ms"] <= 0
    early &= rows["onset_ms"] < 0
    if early.any():
        by_trial = early.groupby(rows["trial"])
        early &= ~by_trial.transform("all")
        if "index" in rows:
            earlier = early.groupby(rows["trial"]).transform("sum")
            recording.rows = rows.assign(index=rows["index"] - earlier)
        recording.leave_out(early, "before their stimulus")


def _runs_on(recording: Recording, first: np.ndarray) -> bool:
    """Whether the file counts an observer's fixations through all trials."""
    index = recording.rows["index"]
    if first.sum() < 2 or index[first].median() <= 2:
        return False
    observer = recording.by_row(recording.trials["observer"])
    return not pd.DataFrame({"observer": observer, "index": index}).duplicated().any()


def _refuse_mixed(recording: Recording, clash: np.ndarray, relation: str) -> None:
    if clash.any():
        row, lines = int(np.argmax(clash)), recording.rows.index
        trial = recording.trials.loc[recording.rows["trial"].iloc[row]]
        whose = ", ".join(f"{role} {trial[role]}" for role in SCANPATH if trial[role])
        raise ValueError(
            f"{recording.source}, line {lines[row]}: this fixation {relation} that of line "
            f"{lines[row - 1]} ({whose}); remove the "
            "duplicate, or name the column that tells them apart: --column observer=NAME, "
            "image=NAME, trial=NAME or eye=NAME"
        )
