"""Reading the rows of a table of fixations or samples according to its `Layout`."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from gazeforage.evaluation.recordings.account import Account
from gazeforage.evaluation.recordings.formats import cells
from gazeforage.evaluation.recordings.formats.cells import BLINK, FIXATION, MESSAGE
from gazeforage.evaluation.recordings.formats.layouts import PLAIN, Layout
from gazeforage.evaluation.recordings.formats.recording import (
    IMAGE_COLUMNS,
    PLACE_COLUMNS,
    SCANPATH_NUMBER,
    NoRecordingError,
    ReadOptions,
    Recording,
)
from gazeforage.evaluation.recordings.formats.screens import cut_by_messages
from gazeforage.evaluation.recordings.formats.table_messages import marks_trials, read_messages
from gazeforage.evaluation.recordings.formats.times import read_times
from gazeforage.evaluation.recordings.geometry import Geometry, MissingSettingError
from gazeforage.io.delimited import Table

MIN_DROPOUT_MS = 40.0
MIN_CONFIDENCE = 0.6  # as in Pupil Player
MAX_INDEX, MAX_POSITION = 10**9, 1e9
_KINDS = [FIXATION, BLINK, MESSAGE, "saccades", cells.OTHER_EVENT, "rows without position or time"]

Roles = Mapping[str, str]


def read_columns(table: Table, layout: Layout, roles: Roles, options: ReadOptions) -> Recording:
    others = [
        key
        for key in table.cells
        if key not in roles.values() and not re.fullmatch(f"{layout.own_columns}|unnamed_0", key)
    ]
    if layout is PLAIN and "event" not in roles:
        candidates = [*others, *filter(None, [roles.get("message")])]
        if column := cells.find_event_column(table, candidates):
            roles = {**roles, "event": column}
    kinds = _kinds(table, layout, roles)
    account = Account(rows=len(table.cells) + table.skipped)
    account.count("headers, totals and other text", table.skipped)
    for kind, count in kinds.value_counts().drop([FIXATION, BLINK]).items():
        account.count(str(kind), count)
    if not (kinds == FIXATION).any():
        what = ", ".join(kinds.unique()).replace(BLINK, "blinks or unclassified rows") or "a header"
        raise NoRecordingError(f"{table.path} holds no fixations or samples, only {what}")

    whole, gaze = table, kinds.isin([FIXATION, BLINK]).to_numpy()
    table, stated = whole.rows(gaze), _title_fields(table.title, layout)
    named, trials = _named_trials(whole, roles, stated)
    rows = pd.DataFrame({"trial": named[gaze], "blink": kinds[gaze] == BLINK})
    times = read_times(table, roles, named[gaze], layout, options)
    rows = rows.assign(**times.columns)
    if layout is PLAIN and "index" in roles and times.per_sample:
        roles = {**roles, "event_id": roles["index"]}
    elif "event" in roles and kinds.isin([BLINK, "saccades"]).any():
        # The index may count events of every kind.
        roles = {role: key for role, key in roles.items() if role != "index"}
    samples = times.per_sample and not ("event_id" in roles and "duration_ms" in rows)
    if options.detector and not times.per_sample:
        raise NoRecordingError(f"{table.path} holds fixations, not samples; leave out --detector")

    recording = Recording(
        str(table.path),
        "table of samples" if samples and layout is PLAIN else layout.name,
        rows,
        trials,
        account,
        samples=samples or bool(options.detector),
        first_index=0 if times.per_sample else layout.first_index,
        on_screen=layout.on_screen or "screen_width" in roles,
        fractions=layout.fractions,
        origin=layout.origin,
        simulated="action" in roles and "pixels_per_degree" in roles,
        geometry=_stated_geometry(table, roles, stated),
        used={f"column {role}" for role in options.columns if role in roles},
    )
    recording.used |= {"time_unit"} if times.used_option else set()
    _add_order(recording, table, layout, roles)
    _add_positions(recording, table, roles, options)
    log = read_messages(whole, kinds, named, recording, layout, roles, times)
    if "eye" in roles or layout.ragged:
        _choose_eye(recording, table, roles, options)
        table = table.rows(table.cells.index.isin(recording.rows.index))
    _add_trial_columns(recording, table, roles, others)
    if not recording.samples:
        _one_row_each(recording, table, layout, roles)
    if marks_trials(log, roles, options):
        cut_by_messages(recording, log, options)
    elif "onset_ms" in rows and (times.per_sample or times.absolute or not layout.trial_clock):
        rows = recording.rows
        start = rows.groupby("trial")["onset_ms"].transform("min")
        recording.rows = rows.assign(onset_ms=(rows["onset_ms"] - start).round(3))
    return recording


def _kinds(table: Table, layout: Layout, roles: Roles) -> pd.Series:
    """Which of `_KINDS` each row is. A sample counts as a fixation here."""

    def blank(*names: str) -> np.ndarray:
        empty = (cells.is_empty(table, roles[name]) for name in names if name in roles)
        return np.logical_and.reduce([np.ones(len(table.cells), bool), *empty])

    codes = np.zeros(len(table.cells), np.int8)
    timed = "duration" in roles or "end" in roles
    if "event" in roles:
        codes = cells.meanings(table, roles["event"], lambda t: _KINDS.index(cells.event_kind(t)))
        # Samples that someone has labelled are all still samples.
        if layout.samples or (
            "onset" in roles and not timed and (codes == 0).sum() > 2 * _runs(codes)
        ):
            codes = np.where(codes == _KINDS.index(MESSAGE), codes, 0)
    elif "is_fixation" in roles and timed:
        codes[~cells.is_true(table, roles["is_fixation"])] = _KINDS.index(cells.OTHER_EVENT)
    unplaced = (codes == 0) & blank("x", "y", "right_x")
    if "message" in roles:
        codes[unplaced & ~blank("message") & ~blank("onset")] = _KINDS.index(MESSAGE)
    if "onset" in roles and unplaced.any():
        # Logs have lines of text, such as a calibration's report, in the column of the times.
        text = table.rows(unplaced).text(roles["onset"])
        untimed = unplaced.copy()
        untimed[unplaced] = ~text.str.match(r"[-+]?\.?\d", na=False).to_numpy(bool)
        codes[untimed & blank("index")] = len(_KINDS) - 1
    elif "onset" not in roles:
        codes[unplaced & blank("index", "duration", "image", "observer")] = len(_KINDS) - 1
    return pd.Series(pd.Categorical.from_codes(codes, _KINDS), table.cells.index)


def _runs(codes: np.ndarray) -> int:
    return 1 + int(np.count_nonzero(np.diff(codes))) if np.any(codes) else len(codes)


def _title_fields(title: str, layout: Layout) -> dict[str, tuple[str, ...]]:
    found = {name: re.search(pattern, title, re.I | re.M) for name, pattern in layout.title.items()}
    return {
        name: tuple(group.strip(' \t,;"') for group in match.groups())
        for name, match in found.items()
        if match
    }


def _stated_geometry(table: Table, roles: Roles, stated: Mapping[str, tuple[str, ...]]) -> Geometry:
    def lengths(name: str, divisor: float = 1) -> tuple | None:
        values = pd.to_numeric([text[:9] for text in stated.get(name, ())], errors="coerce")
        return tuple((values / divisor).tolist()) if len(values) and (values > 0).all() else None

    distance = lengths("distance_mm", 10) or lengths("distance_cm") or (None,)
    size = lengths("screen_mm", 10) or lengths("screen_cm")
    geometry = Geometry(None, lengths("screen_px"), size, distance[0])
    if "screen_width" in roles and "screen_height" in roles:
        sides = {side: _positive(table, roles[f"screen_{side}"]) for side in ("width", "height")}
        sizes = pd.DataFrame(sides).dropna().drop_duplicates().to_numpy().tolist()
        if len(sizes) > 1:
            raise ValueError(f"{table.path} mixes screens of several sizes; split it by screen")
        if sizes:
            return replace(geometry, screen_px=tuple(sizes[0]))
    return geometry


def _positive(table: Table, column: str) -> np.ndarray:
    values = cells.bounded(table, column, MAX_POSITION)
    table.refuse(values <= 0, column, "must be positive")
    return values


def _named_trials(
    table: Table, roles: Roles, stated: Mapping[str, tuple[str, ...]]
) -> tuple[np.ndarray, pd.DataFrame]:
    """A number for each row's trial, image and observer, and the labels that each stands for."""
    names = pd.DataFrame(
        {
            role: cells.labels(table, roles[role])
            for role in ("trial", "image", "observer")
            if role in roles
        },
        table.cells.index,
    )
    if names.columns.empty:
        numbers, trials = np.zeros(len(names), int), pd.DataFrame(index=[0])
    else:
        if "trial" in names:  # padding sorts trial 10 after trial 9
            order = sorted(names["trial"].cat.categories, key=lambda label: label.zfill(12))
            names["trial"] = names["trial"].cat.reorder_categories(order)
        numbers = names.groupby(list(names), observed=True).ngroup().to_numpy()
        firsts = np.unique(numbers, return_index=True)[1]
        trials = names.iloc[firsts].astype(str).reset_index(drop=True)
    absent = {
        role: stated.get(role, [""])[0] for role in ("image", "observer") if role not in roles
    }
    return numbers, trials.assign(**absent)


def _add_order(recording: Recording, table: Table, layout: Layout, roles: Roles) -> None:
    """Add the rows' indices, and split the trials that only the order of the rows tells apart."""
    rows, trials = recording.rows, recording.trials
    if layout is PLAIN:
        for role in {"image", "observer"} & set(roles) if not recording.samples else ():
            table.refuse(recording.by_row(trials[role] == ""), roles[role], "is empty; fill it in")
        if "index" in roles and "event_id" not in roles:
            index = table.numbers(roles["index"])
            whole = (index >= 0) & (index <= MAX_INDEX) & (index == np.round(index))
            table.refuse(~whole, roles["index"], "is not a whole number from 0 up")
            rows["index"] = index.astype(np.int64)
    if "onset_ms" not in rows or rows["onset_ms"].isna().all():
        recording.rows = rows.drop(columns="onset_ms", errors="ignore")
        if "index" not in rows:
            recording.notes.append("{file}: neither index nor onset, so rows are taken in order.")
        return
    if "index" not in rows:
        problem = "is empty, so the row has no place in time"
        table.refuse(rows["onset_ms"].isna().to_numpy(), roles["onset"], problem)
    if not (layout.chronological or (layout is PLAIN and recording.samples)):
        return
    begins = rows["trial"].diff() != 0
    restarts = rows["onset_ms"].mask(rows["blink"]).ffill().diff() < 0
    if layout is PLAIN:
        # Samples may come in any order, but a clock that seldom runs back marks new trials.
        restarts &= rows["onset_ms"].diff() < -100
        if "eye" in roles:  # one eye's samples may follow the other's
            restarts &= cells.labels(table, roles["eye"]).cat.codes.diff() == 0
        if not 0 < (restarts & ~begins).sum() < len(rows) / 10 or begins.mean() > 0.1:
            return
    if recording.samples or "trial" not in roles:
        begins |= restarts
    elif not trials.duplicated(["observer", "trial"]).any():
        return  # the file numbers its trials, so its rows may come in any order
    if len(rows) > 20 and begins.mean() > 0.4 and "trial" not in roles:
        raise MissingSettingError(
            f"{table.path}: the rows are not in the order of time, and no column tells the "
            "trials apart; export it unsorted, or give --column trial=NAME"
        )
    recording.trials = trials.loc[rows["trial"][begins]].reset_index(drop=True)
    rows["trial"] = begins.cumsum() - 1


def _add_positions(recording: Recording, table: Table, roles: Roles, options: ReadOptions) -> None:
    """Add x and y, which are NaN where the file says that the eye was lost."""
    rows = recording.rows
    seen = ~rows["blink"].to_numpy()
    table, trial = table.rows(seen), rows["trial"].to_numpy()[seen]

    def position(side: str) -> np.ndarray:
        xy = np.array([cells.bounded(table, roles[side + axis], MAX_POSITION) for axis in "xy"])
        placed = (np.nan_to_num(xy) > 0).any(axis=0)
        eyes = [side] if side else ["left_", "right_"]
        columns = [roles[eye + "valid"] for eye in eyes if eye + "valid" in roles]
        for group in (columns, [roles["valid"]] if "valid" in roles else []):
            if group:
                xy[:, cells.is_invalid(table, group, placed)] = np.nan
        return xy

    sides = [side for side in ("left_", "right_") if {side + "x", side + "y"} <= set(roles)]
    if options.eye and sides:
        if f"{options.eye}_" not in sides:
            raise NoRecordingError(f"{table.path} has no data of the {options.eye} eye")
        recording.used.add("eye")
        xy = position(f"{options.eye}_")
    elif len(sides) == 2 and roles["x"] == roles["left_x"]:
        left, right = map(position, sides)
        tracked = [np.bincount(trial, (xy > 0).any(axis=0)) for xy in (left, right)]
        xy = np.where((tracked[1] > tracked[0])[trial], right, left)
    else:
        xy = position("")
    if "confidence" in roles:
        xy[:, table.numbers(roles["confidence"]) < MIN_CONFIDENCE] = np.nan
    if "lost" in roles and recording.samples:
        xy[:, cells.is_true(table, roles["lost"])] = np.nan
    for axis, values in zip("xy", xy, strict=True):
        rows[axis] = pd.Series(values, table.cells.index)


def _add_trial_columns(recording: Recording, table: Table, roles: Roles, others: list[str]) -> None:
    trial = recording.rows["trial"]
    for name in (*IMAGE_COLUMNS, *PLACE_COLUMNS):
        if name in roles:
            read = _positive if name in IMAGE_COLUMNS else Table.numbers
            values = pd.Series(read(table, roles[name]), trial.index).groupby(trial)
            if name in IMAGE_COLUMNS and (values.max() > 1.1 * values.min()).any():
                raise ValueError(f"{table.path}: the {name} differs between the rows of one trial")
            recording.trials[name] = values.first()
    if "place_x" in roles:
        recording.trials["centred"] = 0.0
    others = [key for key in others if key != roles.get("event")]
    if recording.format == PLAIN.name and "message" in roles and "event" not in roles:
        others.append(roles["message"])
    if roles.get("trial", SCANPATH_NUMBER) != SCANPATH_NUMBER:
        others.insert(0, roles["trial"])
    fixations = trial.mask(recording.rows["blink"], -1)
    recording.values = cells.constant_columns(table, others, fixations)
    if "observer" not in roles or not {"image", "trial"} & set(roles):
        recording.unread = table.cells[others]


def _choose_eye(recording: Recording, table: Table, roles: Roles, options: ReadOptions) -> None:
    if "eye" in roles:
        names = {"0": "l", "1": "r", "od": "r", "os": "l"}
        eyes = cells.meanings(table, roles["eye"], lambda text: names.get(text, text[:1]))
    else:  # SMI's "Fixation L"
        eyes = cells.meanings(table, roles["event"], lambda text: text.partition(" ")[2][:1])
    recording.keep_one_eye(np.where(np.isin(eyes, list("lrb")), eyes, ""), options.eye)


def _one_row_each(recording: Recording, table: Table, layout: Layout, roles: Roles) -> None:
    """Leave one row for each fixation, and one for each blink or longer loss of the eye."""
    rows = recording.rows
    if "after_blink" in roles:
        rows["gap"] = pd.Series(cells.is_true(table, roles["after_blink"]), table.cells.index)
    if "event_id" not in roles or "onset_ms" not in rows:
        return
    ids = cells.labels(table, roles["event_id"]).loc[rows.index]
    if "valid" in roles or layout is PLAIN:
        outside = ((rows["x"].isna() | (ids == "")) & ~rows["blink"]).to_numpy()
        recording.account.count("samples outside fixations", outside.sum())
        rows, ids = rows[~outside], ids[~outside]
    if "event" in roles and "duration_ms" in rows:
        brief = (rows["blink"] & (rows["duration_ms"] < MIN_DROPOUT_MS)).to_numpy()
        recording.account.count("brief losses of the eye", brief.sum())
        rows, ids = rows[~brief], ids[~brief]
    events = rows.groupby([rows["trial"], rows["blink"], ids], observed=True, sort=False)
    merged = {"onset_ms": events["onset_ms"].transform("min")}
    if not layout.running:
        merged |= {axis: events[axis].transform("mean") for axis in "xy"}
    last = (events.cumcount(ascending=False) == 0).to_numpy()
    recording.account.count("further rows of a fixation or blink", (~last).sum())
    recording.rows = rows.assign(**merged)[last]
