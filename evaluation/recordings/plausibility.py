"""What cannot be a fixation, or one person's scanpath, never passes for one."""

import numpy as np
import pandas as pd

from gazeforage.evaluation.medians import known_median
from gazeforage.evaluation.recordings.account import listed
from gazeforage.evaluation.recordings.formats.recording import PLAIN_TABLE, Recording
from gazeforage.evaluation.recordings.formats.times import FIXATION_MS
from gazeforage.evaluation.recordings.geometry import MissingSettingError

POSSIBLE_MS = (1.0, 60_000.0)  # for a single fixation
SACCADE_MS = 70.0  # most saccades are shorter, and most fixations longer
LOST_CODES = (-32768, -9999, 9999, 32767, 99999)
MIN_ROWS = 20
LONGEST_USUAL_SCANPATH = 50  # fixations: about 15 seconds


def mark_lost(recording: Recording, origin: str) -> None:
    """Empty the positions that stand for a lost eye: (0, 0), (-1, -1) and the like."""
    x, y = recording.rows["x"], recording.rows["y"]
    lost = (x == y) & (x <= 0) & (x % 1 == 0)
    if origin == "centre":  # where (0, 0) is the place of the cross
        lost &= (x == 0) & recording.samples
    lost |= x.isin(LOST_CODES) | y.isin(LOST_CODES)
    if lost.any() and not recording.simulated:
        recording.rows = recording.rows.assign(x=x.mask(lost), y=y.mask(lost))


def check_fixations(recording: Recording, *, alone: bool) -> None:
    """Leave out impossible fixations, or refuse rows that are something else altogether.

    The rows are numbered. A file that is not `alone` is taken to hold one observer.
    """
    if recording.simulated:
        return
    _check_durations(recording)
    if recording.format == PLAIN_TABLE:
        _refuse_saccades(recording)
        _refuse_samples(recording)
        if recording.unread is not None:
            _refuse_several_in_a_row(recording, recording.unread, alone)


def _check_durations(recording: Recording) -> None:
    duration = recording.rows["duration_ms"].where(lambda ms: ms > 0)
    codes, observers = pd.factorize(recording.trials["observer"])
    observer = recording.by_row(pd.Series(codes, recording.trials.index))
    typical = duration.groupby(observer).agg(["median", "count"]).query("count >= 3")["median"]
    odd = typical[(typical < FIXATION_MS[0]) | (typical > FIXATION_MS[1])]
    if len(odd):
        problem = (
            f"the fixations of {listed(list(observers[odd.index]))} last about {odd.iloc[0]:g} ms"
        )
        if len(odd) == len(observers):
            raise ValueError(f"{recording.source}: {problem}; check their unit (--time-unit)")
        recording.notes.append(f"In {{file}}, {problem}; they are left out. Check their unit.")
        recording.leave_out(np.isin(observer, odd.index), "of observers with impossible durations")
    duration = recording.rows["duration_ms"]
    impossible = ((duration > 0) & (duration < POSSIBLE_MS[0])) | (duration > POSSIBLE_MS[1])
    recording.leave_out(impossible, "shorter than 1 ms or longer than a minute")


def _refuse_saccades(recording: Recording) -> None:
    short = recording.rows["duration_ms"].dropna().to_numpy() < SACCADE_MS
    if len(short) >= MIN_ROWS and short.mean() > 0.75:
        problem = "most rows are"
    elif len(short) >= MIN_ROWS / 2.5 and np.diff(short).mean() > 0.85:
        problem = "every second row is"
    else:
        return
    raise ValueError(
        f"{recording.source}: {problem} shorter than {SACCADE_MS:g} ms, like a saccade or a "
        "sample. Name a column that says fixation or saccade with --column event=NAME, give the "
        "unit with --time-unit, or export the fixations alone"
    )


def _refuse_samples(recording: Recording) -> None:
    rows = recording.rows
    if len(rows) < MIN_ROWS or known_median(rows["duration_ms"].diff().abs()) > 0:
        return
    step = np.hypot(rows["x"].diff(), rows["y"].diff())[rows["trial"].diff() == 0]
    if len(step) >= MIN_ROWS and step.median() < 0.03 * np.hypot(rows["x"].std(), rows["y"].std()):
        raise ValueError(
            f"{recording.source}: most rows lie where the one before does, so they are raw samples "
            "and no fixations; name the column of their times with --column onset=NAME, and give "
            "--detector adaptive"
        )


def _refuse_several_in_a_row(recording: Recording, unread: pd.DataFrame, alone: bool) -> None:
    """For a table that lacks a column for the observer or the image."""
    rows = recording.rows
    length, timed = rows.groupby("trial").size().median(), rows["onset_ms"].notna().any()
    if timed and length <= LONGEST_USUAL_SCANPATH:
        return
    remedy = "If it holds one person's viewing of each image, say so with --observer NAME"
    begins = rows["trial"].diff() != 0
    for name, column in unread.loc[rows.index].astype(str).items():
        runs = (begins | (column != column.shift())).sum()
        distinct = column.groupby(rows["trial"]).nunique().sum()
        if runs == distinct and 2 * begins.sum() <= runs <= len(rows) / 3:
            raise MissingSettingError(
                f"{recording.source}: the column {name} parts each scanpath into several; say what "
                f"it is: --column observer={name}, image={name} or trial={name}. {remedy}"
            )
    if alone and not timed and length > LONGEST_USUAL_SCANPATH:
        raise MissingSettingError(
            f"{recording.source}: its scanpaths have about {length:.0f} fixations, and may be "
            "several in a row; name the column that tells them apart: --column observer=NAME, "
            f"image=NAME or trial=NAME. {remedy}"
        )
