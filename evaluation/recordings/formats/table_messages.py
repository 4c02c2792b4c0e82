"""The messages among the rows of a table."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from gazeforage.evaluation.recordings.formats import cells
from gazeforage.evaluation.recordings.formats.cells import BLINK, FIXATION, MESSAGE
from gazeforage.evaluation.recordings.formats.layouts import Layout
from gazeforage.evaluation.recordings.formats.messages import FILE_NAME, ONSET, OPENER, Message
from gazeforage.evaluation.recordings.formats.recording import ReadOptions, Recording
from gazeforage.evaluation.recordings.formats.times import Times, is_clock, read_clock
from gazeforage.io.delimited import Table


def read_messages(
    table: Table,
    kinds: pd.Series,
    named: np.ndarray,
    recording: Recording,
    layout: Layout,
    roles: Mapping[str, str],
    times: Times,
) -> dict[int, list[Message]]:
    """The messages of each trial so far, between a START and an END."""
    clock = roles.get("message_time") or roles.get("onset")
    if "message" not in roles or not clock or "onset_ms" not in recording.rows:
        return {}
    text = cells.labels(table, roles["message"])
    logged = kinds == MESSAGE
    if not logged.any() and not layout.ragged and not (layout.samples and "event" in roles):
        # The message stands beside a sample, or beside every sample until the next one.
        logged = (
            ~text.isin(["", "."]) & (text.cat.codes.diff() != 0) & kinds.isin([FIXATION, BLINK])
        )
    if not logged.any():
        return {}
    trial = recording.rows["trial"].reindex(table.cells.index).groupby(named)
    when = pd.Series(np.nan, table.cells.index)
    timed = table if is_clock(table, clock) else table.rows(logged.to_numpy())
    when.loc[timed.cells.index] = read_clock(timed, clock) * times.ms_per_unit
    # Where the clock restarts, a message that is earlier than the row above it is the next trial's.
    before = recording.rows["onset_ms"].reindex(table.cells.index).ffill()
    leads = (when < before) & bool(logged.iloc[0])
    owner = trial.ffill().mask(leads, trial.bfill()).fillna(trial.bfill()).fillna(trial.ffill())
    found = pd.DataFrame({"trial": owner, "time": when, "text": text})[logged].dropna()
    rows = recording.rows
    ends = rows["onset_ms"] + np.nan_to_num(np.asarray(rows.get("duration_ms", 0.0), float))
    first, last = rows.groupby("trial")["onset_ms"].min(), ends.groupby(rows["trial"]).max()
    log: dict[int, list[Message]] = {int(number): [] for number in first.index}
    for number, time, message in found.itertuples(index=False):
        log[int(number)].append(Message(time, message[:1000]))
    return {
        number: [
            Message(min([first[number], *(time for time, _ in messages)]), "START"),
            *messages,
            Message(max([last[number] + 0.001, *(time for time, _ in messages)]), "END"),
        ]
        for number, messages in log.items()
    }


def marks_trials(
    log: Mapping[int, list[Message]], roles: Mapping[str, str], options: ReadOptions
) -> bool:
    """Whether the messages, or the user, say how to cut the table."""
    logged = {"image", "observer"} & set(options.columns) - set(roles)
    if options.onset or options.offset or logged:
        return bool(log)
    return "image" not in roles and any(
        OPENER.match(text) or ONSET.match(text) or re.match(FILE_NAME, text, re.I)
        for messages in log.values()
        for _, text in messages[1:-1]
    )
