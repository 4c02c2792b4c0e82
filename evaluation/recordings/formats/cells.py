"""What the cells of a table's column mean: labels, kinds of event, validity, values of a trial."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from gazeforage.evaluation.medians import known_median
from gazeforage.evaluation.recordings.formats.layouts import PLAIN
from gazeforage.evaluation.recordings.formats.recording import (
    FIXATION_COLUMNS,
    IMAGE_COLUMNS,
    VIEWING_TIME,
)
from gazeforage.io.delimited import MISSING, Table, column_key

FIXATION, MESSAGE, BLINK = "fixations", "messages", "blinks"
EVENT_WORDS = {
    FIXATION: r"e?fix(a|ations?)?([ _.](l|r|b|left|right|eyelink|ivt|idt))?|visual intake|f",
    "saccades": r"(e|micro)?sac+(ades?)?([ _.]\w+)?|s",
    BLINK: r"e?blinks?([ _.]\w+)?|eyes ?not ?found|unclassified|b",
    MESSAGE: r"msg|message|user ?event",
}
OTHER_EVENT = "rows of other events"
EVENT_COLUMNS = {"event", "event_type", "type", "label", "category", "kind", "class", "name"}
# A trial's value under one of these names would be taken for a fixation's when it is read again.
_TAKEN_NAMES = {*FIXATION_COLUMNS, *IMAGE_COLUMNS, "screen_width", "screen_height"}.union(
    *map(PLAIN.keys, ("end", "eye", "valid", "lost", "is_fixation", "action"))
)
_VIEWING_TIME = r"(viewing|presentation)_(time|duration)(_ms|_s|_sec)?"


def labels(table: Table, column: str) -> pd.Series:
    """Names, with numbers that a spreadsheet or a float column turned into 3.0 restored to 3."""
    codes, names = pd.factorize(table.cells[column], use_na_sentinel=False)
    names = np.asarray(names, object)
    text = replace(table, cells=pd.DataFrame({column: names})).text(column).mask(pd.isna(names), "")
    merged, distinct = pd.factorize(text.str.replace(r"^(\d+)[.,]0+$", r"\1", regex=True))
    return pd.Series(pd.Categorical.from_codes(merged[codes], distinct), table.cells.index)


def meanings(table: Table, column: str, meaning: Callable[[str], object]) -> np.ndarray:
    """What `meaning` makes of each cell in lower case. It is asked once for each distinct one."""
    names = labels(table, column).cat
    return np.array([meaning(name.lower()) for name in names.categories])[names.codes]


def is_empty(table: Table, column: str) -> np.ndarray:
    cells = table.cells[column]
    spellings = [form for word in MISSING for form in (word, word.upper(), word.title())]
    if pd.api.types.is_numeric_dtype(cells):
        return cells.isna().to_numpy()
    return (cells.isna() | cells.isin([*spellings, "NaN"])).to_numpy(bool)


def is_true(table: Table, column: str) -> np.ndarray:
    return meanings(table, column, lambda text: text not in ("0", "false", "no", *MISSING))


def event_kind(text: str) -> str:
    kinds = (kind for kind, words in EVENT_WORDS.items() if re.fullmatch(words, text.rstrip(".")))
    return next(kinds, OTHER_EVENT)


def find_event_column(table: Table, columns: Iterable[str]) -> str | None:
    """The column whose values show that rows are of several kinds, or are all saccades."""
    for column in columns:
        if pd.api.types.is_numeric_dtype(table.cells[column]):
            continue
        names = [str(name).lower() for name in table.cells[column].drop_duplicates()[:50]]
        # Single letters mean events only under a heading that says so.
        kinds = {event_kind(name) for name in names if len(name) > 1 or column in EVENT_COLUMNS}
        if kinds == {"saccades"} or (FIXATION in kinds and kinds & {"saccades", BLINK, MESSAGE}):
            return column
        if FIXATION in kinds and column.startswith(("event", "eye_movement")):
            return column
    return None


def is_invalid(table: Table, columns: list[str], placed: np.ndarray) -> np.ndarray:
    """Where all these columns of validity say that the eye was lost.

    Whether 1 is good or bad shows in which rows are `placed`, that is, have a position.
    """
    words = {"true": 1.0, "valid": 1.0, "yes": 1.0, "false": -1.0, "invalid": -1.0, "no": -1.0}
    codes = np.array(
        [meanings(table, name, lambda text: words.get(text, _number(text))) for name in columns],
        float,
    )
    ones, zeros = (codes == 1).any(axis=0), (codes == 0).all(axis=0)
    if (codes > 1).any():
        lost = codes > 1  # Tobii's codes run from 0 (certain) to 4 (lost)
    elif not ones.any() or (zeros.any() and placed[ones].mean() < placed[zeros].mean()):
        lost = abs(codes) == 1
    else:
        lost = codes <= 0
    return np.asarray(lost.all(axis=0))


def _number(text: str) -> float:
    return float(text) if re.fullmatch(r"-?\d+(\.\d+)?", text) else np.nan


def bounded(table: Table, column: str, limit: float) -> np.ndarray:
    values = table.numbers(column)
    table.refuse(abs(values) > limit, column, "is out of range; mend or empty the cell")
    return values


def constant_columns(table: Table, columns: Iterable[str], trial: pd.Series) -> pd.DataFrame:
    """Those of `columns` that have one value in each trial, by trial. Empty cells do not count."""
    found = {}
    for column in columns:
        try:
            codes, values = pd.factorize(table.cells[column])
        except TypeError:  # lists
            continue
        named = table.cells[column].isin(["none", "None"]).to_numpy()  # a usual condition
        filled = (named | ~is_empty(table, column)) & (trial.to_numpy() >= 0)
        spans = pd.Series(codes[filled]).groupby(trial.to_numpy()[filled]).agg(["min", "max"])
        if len(spans) and spans["min"].equals(spans["max"]):
            found[column] = pd.Series(np.asarray(values, object)[spans["min"]], spans.index)
    return trial_values(replace(table, cells=pd.DataFrame(found).infer_objects()))


def trial_values(table: Table) -> pd.DataFrame:
    """A table's columns, as numbers where they hold nothing else, with a viewing time in ms."""
    values, headings = {}, {column_key(name): name for name in reversed(table.header)}
    for column in table.cells:
        name = value_name(headings.get(column, str(column)))
        text = table.text(column).mask(table.cells[column].isna(), "")
        try:
            numbers = pd.Series(table.numbers(column), text.index)
        except ValueError:
            numbers = None
        # Codes such as 007 would lose their zeros, and long ones their last digits.
        if numbers is None or text.str.fullmatch(r"0\d+|\d{16,}|None|none|True|False").any():
            values[name] = text.mask(text == "")
        elif re.fullmatch(_VIEWING_TIME, column):
            unitless = not column.endswith(("_ms", "_s", "_sec"))
            in_seconds = known_median(numbers) < 100 if unitless else not column.endswith("_ms")
            values[VIEWING_TIME] = _tidy(numbers * (1000 if in_seconds else 1))
        else:
            values[name] = _tidy(numbers)
    return pd.DataFrame(values, table.cells.index)


def _tidy(numbers: pd.Series) -> pd.Series:
    whole = ((numbers % 1 == 0) & (numbers.abs() < 1e15)).all()
    return numbers.astype(np.int64) if whole else numbers


def value_name(name: str) -> str:
    """What a trial's value is called in a data set."""
    return f"trial_{name}" if column_key(name) in _TAKEN_NAMES else name
