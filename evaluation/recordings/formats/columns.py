"""Reading a table of fixations or samples according to its `Layout`."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from gazeforage.evaluation.recordings.formats.layouts import LAYOUTS, PLAIN, Layout
from gazeforage.evaluation.recordings.formats.recording import (
    IMAGE_COLUMNS,
    TRIAL,
    VIEWING_TIME,
    ReadOptions,
    Recording,
    name_images,
)
from gazeforage.evaluation.recordings.geometry import Geometry
from gazeforage.io.delimited import Table, column_key, parse_table

ROLES = ("image", "observer", "trial", "index", "x", "y", "onset", "duration", "end")
MS_PER_UNIT = {"s": 1000.0, "sec": 1000.0, "ms": 1.0, "us": 0.001, "μs": 0.001}
STIMULUS_FILE = r"(?i)([^\s/\\:]+\.(?:jpe?g|png|bmp|tiff?|gif|webp|avi|mp4|wmv|mov))\b"
# Each range spans less than a factor of 1000, so at most one unit fits.
SAMPLE_STEP_MS = (0.45, 101.0)
FIXATION_STEP_MS = (15.0, 10_000.0)
MIN_DROPOUT_MS = 40.0
MAX_INDEX, MAX_POSITION, MAX_TIME = 10**9, 1e9, 1e17


def known_columns(options: ReadOptions) -> set[str]:
    names = {key for layout in LAYOUTS for role in layout.columns for key in layout.keys(role)}
    return names | {column_key(name) for name in options.columns.values()}


def read_delimited(text: str, path: Path, options: ReadOptions) -> Recording:
    # SMI lists events of several kinds, each with its own number of cells, under one another.
    ragged = "table header for fixations" in text[:10_000].lower()
    try:
        table = parse_table(text, path, known_columns(options), ragged=ragged, others=True)
    except ValueError as error:
        if "no header" in str(error):
            raise ValueError(f"{error}; name them: --column x=NAME --column y=NAME") from None
        raise
    return read_columns(table, options)


def read_frame(frame: pd.DataFrame, name: str, options: ReadOptions) -> Recording:
    """Read a DataFrame by the same rules as a file; messages count its rows from 1."""
    cells = frame.rename(columns=lambda column: column_key(str(column)))
    if twice := set(cells.columns[cells.columns.duplicated()]) & known_columns(options):
        raise ValueError(f"{name}: two columns are named {twice.pop()}; rename one")
    cells = cells.loc[:, ~cells.columns.duplicated()].set_axis(pd.RangeIndex(1, len(cells) + 1))
    return read_columns(Table(name, cells, tuple(map(str, frame.columns))), options)


def read_columns(table: Table, options: ReadOptions) -> Recording:
    layout, roles = _choose_layout(table, options)
    stated = _title_fields(table.title, layout)
    notes = []
    if "observer" not in roles and "observer" not in stated:
        notes.append(f"{table.path} has no observer column and is read as one observer.")
    rows = _trials(table, roles, layout, stated, options)
    table, rows = _choose_rows(table, rows, roles, layout, options)
    if rows.empty:
        raise ValueError(f"{table.path} holds no fixations or samples")

    seen = table.rows(~rows["blink"].to_numpy())
    for axis, values in zip("xy", _positions(seen, roles, options), strict=True):
        rows[axis] = pd.Series(values, seen.cells.index)
    if "index" in roles and layout is PLAIN and not rows["blink"].any():
        rows["index"] = _indices(table, roles["index"])
    for name in IMAGE_COLUMNS:
        if name in roles:
            rows[name] = positive_numbers(table, roles[name])
    samples = _add_times(rows, table, roles, layout, options)
    if options.detector and not samples:
        raise ValueError(f"{table.path} holds fixations, not raw samples; leave out --detector")
    if not {"index", "onset_ms"} & set(rows):
        notes.append(f"{table.path} has neither index nor onset; its rows are taken in order.")
    if layout.chronological and "onset_ms" in rows:
        rows["trial"] = _split_trials(rows, by_time=samples or "trial" not in roles)
        if len(rows) > 20 and rows["trial"].nunique() > 0.4 * len(rows) and "trial" not in roles:
            raise ValueError(
                f"{table.path}: the rows are not in the order of time, and no column tells the "
                "trials apart; export it unsorted, or give --column trial=NAME"
            )
    if "onset_ms" in rows and (samples or not layout.trial_clock):
        rows["onset_ms"] -= rows.groupby(TRIAL)["onset_ms"].transform("min")
    rows["trial"] = rows.groupby(TRIAL).ngroup()
    others = [key for key in table.cells if key and key not in roles.values()]
    trials = _constant_columns(table, others if layout is PLAIN else [], rows["trial"])
    if not samples:
        rows = _events(rows, table, roles)

    return Recording(
        name_images(rows, options),
        "table of samples" if samples and layout is PLAIN else layout.name,
        samples=samples,
        first_index=0 if samples else layout.first_index,
        on_screen=layout.on_screen or "screen_width" in roles,
        fractions=layout.fractions,
        origin=layout.origin,
        simulated="action" in roles and "pixels_per_degree" in roles,
        geometry=_stated_geometry(table, roles, stated),
        notes=notes,
        trials=trials,
    )


def _constant_columns(table: Table, columns: list[str], trial: pd.Series) -> pd.DataFrame:
    """Those of `columns` that have one value in each trial, by trial."""
    counts = table.cells[columns].astype(str).groupby(trial).nunique(dropna=False)
    firsts = ~trial.duplicated().to_numpy()
    values = trial_values(table.rows(firsts), counts.columns[counts.max() == 1])
    return values.set_axis(trial[firsts])


def trial_values(table: Table, columns: pd.Index) -> pd.DataFrame:
    """Columns under their own names, as numbers where they hold nothing else."""
    names = {column_key(name): name for name in table.header}
    values = pd.DataFrame(index=table.cells.index)
    for key in columns:
        text = table.text(key).mask(table.cells[key].isna(), "")
        try:
            numbers = pd.Series(table.numbers(key), text.index)
            column = numbers.astype(int) if (numbers % 1 == 0).all() else numbers
        except ValueError:
            column = text.mask(text == "")
        values[key if key == VIEWING_TIME else names[key]] = column
    return values.dropna(axis=1, how="all")


def positive_numbers(table: Table, column: str) -> np.ndarray:
    values = table.numbers(column)
    table.refuse(values <= 0, column, "must be positive")
    return values


def _bounded(table: Table, column: str, limit: float) -> np.ndarray:
    values = table.numbers(column)
    table.refuse(abs(values) > limit, column, "is out of range; mend or empty the cell")
    return values


def _choose_layout(table: Table, options: ReadOptions) -> tuple[Layout, dict[str, str]]:
    if unknown := set(options.columns) - set(ROLES):
        raise ValueError(f"{unknown.pop()!r} is not a column's role; use {', '.join(ROLES)}")
    given = {role: column_key(name) for role, name in options.columns.items()}
    table.require(*given.values())
    marked = ""
    for layout in LAYOUTS:
        found = {
            role: next((key for key in layout.keys(role) if key in table), "")
            for role in layout.columns
        }
        roles = {role: key for role, key in found.items() if key and key not in given.values()}
        if layout is PLAIN:
            if marked:
                raise ValueError(
                    f"{table.path} ({marked}) has no raw samples; leave out --detector"
                )
            if not {"x", "y"} <= set(roles | given):
                break
            return layout, roles | given
        if all(found[role] for role in layout.needs):
            if layout.samples or not options.detector:
                return layout, roles | given
            marked = layout.name
    raise ValueError(
        f"{table.path} has no known columns of x and y among {', '.join(table.header[:40])}; "
        "name them: --column x=NAME --column y=NAME"
    )


def _title_fields(title: str, layout: Layout) -> dict[str, tuple[str, ...]]:
    found = {name: re.search(pattern, title, re.I | re.M) for name, pattern in layout.title.items()}
    return {
        name: tuple(group.strip(' \t,;"') for group in match.groups())
        for name, match in found.items()
        if match
    }


def _stated_geometry(
    table: Table, roles: Mapping[str, str], stated: Mapping[str, tuple[str, ...]]
) -> Geometry:
    def lengths(name: str, divisor: float) -> tuple | None:
        values = tuple(float(text[:9]) / divisor for text in stated.get(name, ()))
        return values if values and all(values) else None

    distance = lengths("distance_mm", 10)
    geometry = Geometry(
        None, lengths("screen_px", 1), lengths("screen_mm", 10), distance[0] if distance else None
    )
    if "screen_width" in roles and "screen_height" in roles:
        sizes = np.c_[*(positive_numbers(table, roles[f"screen_{s}"]) for s in IMAGE_COLUMNS[:2])]
        sizes = pd.DataFrame(sizes).dropna().drop_duplicates().to_numpy().tolist()
        if len(sizes) > 1:
            raise ValueError(f"{table.path} mixes screens of several sizes; split it by screen")
        if sizes:
            return replace(geometry, screen_px=tuple(sizes[0]))
    return geometry


def _labels(table: Table, column: str) -> pd.Series:
    """Names, with numbers that a spreadsheet or a float column turned into 3.0 restored to 3."""
    codes, names = pd.factorize(table.cells[column], use_na_sentinel=False)
    text = replace(table, cells=pd.DataFrame({column: names})).text(column).mask(pd.isna(names), "")
    return (
        text.str.replace(r"^(\d+)[.,]0+$", r"\1", regex=True)
        .take(codes)
        .set_axis(table.cells.index)
    )


def _trials(
    table: Table,
    roles: Mapping[str, str],
    layout: Layout,
    stated: Mapping[str, tuple[str, ...]],
    options: ReadOptions,
) -> pd.DataFrame:
    """The image, observer and trial of every row."""
    rows = pd.DataFrame({"image": "", "observer": "", "trial": 0}, index=table.cells.index)
    for role in ("image", "observer"):
        if role in roles:
            rows[role] = _labels(table, roles[role])
            if layout is PLAIN:
                table.refuse((rows[role] == "").to_numpy(), roles[role], "is empty; fill it in")
        elif role in stated:
            rows[role] = stated[role][0]
    if "message" in roles and "image" not in roles:
        text = table.text(roles["message"])
        shown = text[text.str.contains("essage:|ESSAGE:")].str.extract(STIMULUS_FILE)[0].dropna()
        if len(shown):
            rows["image"] = shown.reindex(rows.index).ffill().fillna("")
    if "trial" in roles:
        labels = _labels(table, roles["trial"])
        # Padding sorts trial 10 after trial 9.
        rows["trial"] = pd.factorize(labels.str.zfill(12), sort=True)[0]
    return rows


def _choose_rows(
    table: Table, rows: pd.DataFrame, roles: Mapping[str, str], layout: Layout, options: ReadOptions
) -> tuple[Table, pd.DataFrame]:
    """Keep one eye's fixations, samples and blinks."""
    keep = np.ones(len(rows), bool)
    blink = np.zeros(len(rows), bool)
    eyes = pd.Series("", rows.index)
    if "event" in roles:
        kind = _labels(table, roles["event"]).str.lower()
        wanted = kind.str.match("smp$" if layout.samples else r"fix(ation)?\b").to_numpy(bool)
        timed = "duration" in roles or "end" in roles
        if layout is not PLAIN or (timed and wanted.any()):
            blink = kind.str.match("blink|eyesnotfound|unclassified").to_numpy(bool)
            keep = keep & (wanted | (blink & ("onset" in roles)))
            eyes = kind.str.replace(r"^.* ([lr])$|^.*$", r"\1", regex=True)
    if "eye" in roles:
        eyes = _labels(table, roles["eye"]).str.lower().str[:1].fillna("")
    if "valid" in roles:
        keep = keep & (table.numbers(roles["valid"]) != 0)
    if eyes[keep].nunique() > 1 or (options.eye and (eyes != "").any()):
        keep = keep & choose_eye(eyes, rows, keep & ~blink, options, str(table.path))
    return table.rows(keep), rows.assign(blink=blink)[keep]


def choose_eye(
    eyes: pd.Series, rows: pd.DataFrame, usable: np.ndarray, options: ReadOptions, source: str
) -> np.ndarray:
    """Which rows are of the eye that was asked for, or else of a trial's better-tracked eye."""
    if options.eye:
        chosen = (eyes == options.eye[0]).to_numpy(bool)
        if not chosen.any():
            raise ValueError(f"{source} has no data of the {options.eye} eye")
        return chosen
    trial = rows.groupby(TRIAL, sort=False).ngroup().to_numpy()
    codes, names = pd.factorize(eyes, sort=True)
    counts = np.zeros((trial.max(initial=0) + 1, len(names)))
    np.add.at(counts, (trial, codes), usable)
    return codes == counts.argmax(axis=1)[trial]


def _positions(table: Table, roles: Mapping[str, str], options: ReadOptions) -> np.ndarray:
    eyes = [
        np.array([_bounded(table, roles[side + axis], MAX_POSITION) for axis in "xy"])
        for side in ("", "right_")
        if side + "x" in roles and side + "y" in roles
    ]
    if options.eye:
        return eyes[-1 if options.eye == "right" else 0]
    return max(eyes, key=lambda xy: np.count_nonzero(np.nan_to_num(xy)))


def _indices(table: Table, column: str) -> np.ndarray:
    values = table.numbers(column)
    whole = (values >= 0) & (values <= MAX_INDEX) & (values == np.round(values))
    table.refuse(~whole, column, "is not a whole number from 0 up")
    return values.astype(np.int64)


def _add_times(
    rows: pd.DataFrame, table: Table, roles: Mapping[str, str], layout: Layout, options: ReadOptions
) -> bool:
    """Add onset_ms and duration_ms to `rows`, and tell whether they are raw samples."""

    def stated_unit(role: str) -> float | None:
        suffix = roles[role].rpartition("_")[2]
        return MS_PER_UNIT.get(suffix) or MS_PER_UNIT.get(
            layout.units.get(role) or options.time_unit or ""
        )

    def unit(role: str, typical: float, limits: tuple[float, float]) -> float:
        fitting = [f for f in (1.0, 1000.0, 0.001) if limits[0] <= typical * f <= limits[1]]
        if not (stated_unit(role) or fitting or np.isnan(typical)):
            raise ValueError(
                f"{table.path}: the unit of {roles[role]} is unclear; give --time-unit"
            )
        return stated_unit(role) or [*fitting, 1.0][0]

    if "duration" in roles:
        duration = _bounded(table, roles["duration"], MAX_TIME)
        table.refuse(duration < 0, roles["duration"], "is negative")
        typical = pd.Series(duration).where(duration > 0).median()
        rows["duration_ms"] = duration * unit("duration", typical, FIXATION_STEP_MS)
    if "onset" not in roles:
        return False
    onset = _bounded(table, roles["onset"], MAX_TIME)
    if "index" not in rows and not np.isnan(onset).all():
        table.refuse(np.isnan(onset), roles["onset"], "is empty, so the row has no place in time")
    trial = rows.groupby(TRIAL, sort=False).ngroup().to_numpy()
    order = np.lexsort([onset, trial])
    steps = pd.Series(np.diff(onset[order])[np.diff(trial[order]) == 0])
    steps = steps[steps > 0]
    step = steps.median()
    samples = layout.samples
    if layout is PLAIN and "duration" not in roles and "end" not in roles and len(steps) >= 10:
        # Samples come at a steady, quick pace; fixations do not.
        factors = [stated_unit("onset")] if stated_unit("onset") else MS_PER_UNIT.values()
        quick = any(SAMPLE_STEP_MS[0] <= step * (f or 1) <= SAMPLE_STEP_MS[1] for f in factors)
        steady = (steps - step).abs().median() <= 0.15 * step
        samples = quick and bool(steady or stated_unit("onset") or options.detector)
    per_sample = samples or "event_id" in roles
    factor = unit("onset", step, SAMPLE_STEP_MS if per_sample else FIXATION_STEP_MS)
    rows["onset_ms"] = onset * factor
    if "end" in roles and "duration" not in roles:
        duration = (
            _bounded(table, roles["end"], MAX_TIME) * (stated_unit("end") or factor)
            - onset * factor
        )
        table.refuse(duration < 0, roles["end"], "lies before the onset")
        rows["duration_ms"] = duration
    return samples


def _split_trials(rows: pd.DataFrame, by_time: bool) -> pd.Series:
    begins = (rows[TRIAL] != rows[TRIAL].shift()).any(axis=1)
    if by_time:
        begins |= rows["onset_ms"].mask(rows["blink"]).ffill().diff() < 0
    elif rows.groupby(["observer", "trial"])["image"].nunique().max() == 1:
        return rows["trial"]  # the file numbers its trials, so its rows may come in any order
    return begins.cumsum()


def _events(rows: pd.DataFrame, table: Table, roles: Mapping[str, str]) -> pd.DataFrame:
    """One row for each fixation, and a mark for each blink or longer loss of the eye."""
    if "after_blink" in roles and "onset_ms" in rows:
        after = _labels(table, roles["after_blink"]).str.lower().isin(["true", "1"])
        marks = rows[after].assign(blink=True, onset_ms=rows["onset_ms"][after] - 0.5)
        return pd.concat([rows, marks])
    if "event_id" in roles and "onset_ms" in rows:
        if "event" in roles and "duration_ms" in rows:
            rows = rows[~(rows["blink"] & (rows["duration_ms"] < MIN_DROPOUT_MS))]
        rows = rows.assign(event_id=_labels(table, roles["event_id"]))
        keys = [*TRIAL, "event_id"]
        fixations = rows[~rows["blink"]]
        onset = fixations.groupby(keys)["onset_ms"].transform("min")
        # Gazepoint updates a fixation's position and duration with every sample.
        last = fixations.assign(onset_ms=onset).drop_duplicates(keys, keep="last")
        return pd.concat([last, rows[rows["blink"]]])
    return rows
