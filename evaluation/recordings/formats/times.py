"""A table's times in milliseconds, and whether its rows are fixations or raw samples."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from gazeforage.evaluation.medians import known_median
from gazeforage.evaluation.recordings.formats.cells import bounded, is_empty
from gazeforage.evaluation.recordings.formats.layouts import PLAIN, Layout
from gazeforage.evaluation.recordings.formats.recording import ReadOptions
from gazeforage.io.delimited import Table

MS_PER_UNIT = {"ms": 1.0, "s": 1000.0, "us": 1e-3, "ns": 1e-6, "sec": 1000.0, "μs": 1e-3}
# Each range spans less than a factor of 1000, so at most one unit fits.
SAMPLE_STEP_MS = (0.45, 101.0)
FIXATION_MS = (15.0, 10_000.0)
QUICKER_THAN_FIXATIONS_MS = 60.0
MAX_TIME, MS_PER_DAY = 1e19, 86_400_000
_TIME_OF_DAY = r"(\d{1,2}):(\d\d):(\d\d)(?:[.,:](\d+))?"


@dataclass
class Times:
    """Onsets and durations in ms, as far as a table has them."""

    columns: dict[str, np.ndarray] = field(default_factory=dict)
    per_sample: bool = False  # there is a row for each sample
    ms_per_unit: float = 1.0  # of the onsets
    absolute: bool = False  # onsets count from a date
    used_option: bool = False


def read_times(
    table: Table, roles: Mapping[str, str], trial: np.ndarray, layout: Layout, options: ReadOptions
) -> Times:
    """The times of rows that belong to the trials numbered in `trial`."""
    times = Times(per_sample=layout.samples)

    def units(role: str) -> list[float]:
        """The unit that the column's name or format states, and then the user's."""
        if is_clock(table, roles[role]):
            return [1.0]
        stated = MS_PER_UNIT.get(roles[role].rpartition("_")[2] if "_" in roles[role] else "")
        stated = stated or MS_PER_UNIT.get(layout.units.get(role, ""))
        return [unit for unit in (stated, MS_PER_UNIT.get(options.time_unit or "")) if unit]

    def unit(role: str, typical: float, limits: tuple[float, float]) -> float:
        known = units(role)
        fitting = [
            f for f in known or MS_PER_UNIT.values() if limits[0] <= typical * f <= limits[1]
        ]
        # Sparse rows explain long steps, but nothing explains steps that are too short.
        excused = np.isnan(typical) or (
            known and role == "onset" and typical * known[0] > limits[1]
        )
        if not (fitting or excused):
            what = f"steps of {typical:g}" if role == "onset" else f"values around {typical:g}"
            raise ValueError(
                f"{table.path}: {roles[role]} has {what}, which "
                + ("its stated unit makes" if known else "every unit makes")
                + " impossible for gaze; check the column, and give its unit with --time-unit"
            )
        chosen = [*fitting, *known, 1.0][0]
        times.used_option |= chosen == MS_PER_UNIT.get(options.time_unit or "")
        return chosen

    lasting = np.nan
    if "duration" in roles:
        duration = read_clock(table, roles["duration"])
        table.refuse(duration < 0, roles["duration"], "is negative")
        lasting = known_median(duration[duration > 0])
    if "onset" in roles:
        onset = read_clock(table, roles["onset"])
        steps = _steps(onset, trial, sort=not layout.chronological)
        step = known_median(steps)
        if "end" in roles and "duration" not in roles:
            lasting = known_median(read_clock(table, roles["end"]) - onset)
        if layout is PLAIN:
            times.per_sample = _are_samples(steps, lasting, units("onset"), options)
        repeats = "event_id" in roles and table.cells[roles["event_id"]].nunique() < len(onset) / 2
        limits = SAMPLE_STEP_MS if times.per_sample or repeats else FIXATION_MS
        if "event_id" in roles and units("onset"):
            limits = (SAMPLE_STEP_MS[0], FIXATION_MS[1])
        times.ms_per_unit = unit("onset", step, limits)
        times.columns["onset_ms"] = onset * times.ms_per_unit
        times.absolute = (
            is_clock(table, roles["onset"]) or known_median(onset) * times.ms_per_unit > 1e11
        )
        if times.per_sample and not lasting > 2 * step:
            return times
    if "duration" in roles:
        times.columns["duration_ms"] = duration * unit("duration", lasting, FIXATION_MS)
    elif "end" in roles and "onset" in roles:
        same = units("end")[:1] in ([], units("onset")[:1])
        end = read_clock(table, roles["end"]) * (times.ms_per_unit if same else units("end")[0])
        times.columns["duration_ms"] = end - times.columns["onset_ms"]
        table.refuse(times.columns["duration_ms"] < 0, roles["end"], "lies before the onset")
    return times


def _steps(onset: np.ndarray, trial: np.ndarray, sort: bool) -> np.ndarray:
    """The times from one row of a trial to the next, in the file's order unless that is mixed."""
    order = np.argsort(trial, kind="stable")
    inside = np.diff(trial[order]) == 0
    steps = np.diff(onset[order])[inside]
    if sort and np.count_nonzero(steps < 0) > 0.35 * len(steps):
        steps = np.diff(onset[np.lexsort([onset, trial])])[inside]
    return steps[steps > 0]


def _are_samples(
    steps: np.ndarray, lasting: float, units: list[float], options: ReadOptions
) -> bool:
    """Samples come at a quick pace, which is mostly steady too; fixations do not."""
    if len(steps) < 10:
        return False
    step = known_median(steps)
    steady = known_median(abs(steps - step)) <= 0.15 * step
    if not np.isnan(lasting):
        # Either each sample states its own length, or that of the fixation that it is part of.
        if units:
            return bool(steady and SAMPLE_STEP_MS[0] < step * units[-1] < 35 and lasting > 0.9)
        return bool(steady and (2 <= step < 35 or step < 0.035 or (step == 1 and lasting > 5)))
    if steady or units or options.detector:
        in_ms = step * np.array(units or list(MS_PER_UNIT.values()))
        return bool(((in_ms >= SAMPLE_STEP_MS[0]) & (in_ms <= SAMPLE_STEP_MS[1])).any())
    # A webcam's uneven steps, in ms or in seconds. Those between may be fixations in seconds.
    return 2 < step < QUICKER_THAN_FIXATIONS_MS or step * 1000 < QUICKER_THAN_FIXATIONS_MS


def is_clock(table: Table, column: str) -> bool:
    cells = table.cells[column]
    if pd.api.types.is_numeric_dtype(cells):
        return False
    return cells.dtype.kind in "mM" or cells[:20].astype(str).str.contains(r"\d:\d\d:\d\d").any()


def read_clock(table: Table, column: str) -> np.ndarray:
    """A column of numbers as it is, or one of dates or times of day in ms."""
    if not is_clock(table, column):
        return bounded(table, column, MAX_TIME)
    cells, millisecond = table.cells[column], pd.Timedelta(1, "ms")
    if cells.dtype.kind == "m":
        return (cells / millisecond).to_numpy(float, na_value=np.nan)
    text, empty = cells.astype(str), is_empty(table, column)
    dates = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")
    if dates[~empty].notna().all():
        return ((dates - pd.Timestamp(0, tz="UTC")) / millisecond).to_numpy(float, na_value=np.nan)
    # Other dates are ambiguous, and needless: midnight shows as a step back in the time of day.
    parts = text.str.extract(_TIME_OF_DAY)
    table.refuse(parts[0].isna().to_numpy() & ~empty, column, "is not a time like 13:05:09.250")
    parts[3] = "0." + parts[3].fillna("0")
    ms = pd.Series(parts.astype(float).to_numpy() @ [3_600_000, 60_000, 1000, 1000])
    return (ms + MS_PER_DAY * (ms.ffill().diff() < -MS_PER_DAY * 0.9).cumsum()).to_numpy()
