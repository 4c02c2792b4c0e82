"""Opening a table, in a text file, a spreadsheet or a DataFrame, and finding its `Layout`."""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from gazeforage.evaluation.recordings.account import listed
from gazeforage.evaluation.recordings.formats.columns import read_columns
from gazeforage.evaluation.recordings.formats.layouts import LAYOUTS, PLAIN, Layout
from gazeforage.evaluation.recordings.formats.recording import (
    NoRecordingError,
    ReadOptions,
    Recording,
)
from gazeforage.io.delimited import (
    MAX_TITLE_LINES,
    NoHeaderError,
    Table,
    column_key,
    read_header,
    read_rows,
)

_NAME_THEM = "name them: --column x=NAME --column y=NAME"


def read_delimited(path: Path, options: ReadOptions) -> Recording:
    try:
        header = read_header(path, _known_columns(options))
    except NoHeaderError as error:
        raise NoRecordingError(str(error) + f"; {_NAME_THEM}" * ("header" in str(error))) from None
    layout, roles = _choose_layout(header, options)
    others = [key for key in header.cells if not re.fullmatch(layout.own_columns, key)]
    table = read_rows(header, roles.values(), optional=others, ragged=layout.ragged)
    return read_columns(table, layout, roles, options)


def read_frame(
    frame: pd.DataFrame, name: str, options: ReadOptions, first_row: int = 1
) -> Recording:
    """Read a DataFrame by the same rules as a file; messages count its rows from `first_row`."""
    cells = frame.rename(columns=lambda column: column_key(str(column)))
    twice = cells.columns[cells.columns.duplicated()]
    cells = cells.loc[:, ~cells.columns.duplicated()].set_axis(
        pd.RangeIndex(len(cells)) + first_row
    )
    table = Table(name, cells, tuple(map(str, frame.columns)))
    layout, roles = _choose_layout(table, options)
    for key in set(twice) & set(roles.values()):
        twins = [column for column in table.header if column_key(column) == key]
        if sum(not column.endswith("_") for column in twins) > 1:
            raise ValueError(f"{name}: two columns are named {key}; rename one")
    return read_columns(table, layout, roles, options)


def sheets(path: Path, options: ReadOptions) -> Iterator[tuple[str, pd.DataFrame, int]]:
    """The name, table and first row of each sheet of a workbook that is not empty."""
    try:
        # The reader warns pandas of its next version's defaults, which do not matter here.
        with warnings.catch_warnings(action="ignore"):
            book = pd.read_excel(path, None, header=None, dtype=object, engine="calamine")
    except ImportError:
        raise
    except Exception as error:  # the library has no one exception for a damaged file
        raise ValueError(f"{path} cannot be read ({error}); save it again") from None
    known = _known_columns(options)
    for name, cells in book.items():
        top = cells[:MAX_TITLE_LINES].map(lambda cell: column_key(str(cell)) in known)
        if len(cells):
            header = int(top.sum(axis=1).argmax())
            frame = cells[header + 1 :].set_axis(cells.iloc[header].fillna(""), axis=1)
            yield str(name), frame.infer_objects(), header + 2


def _known_columns(options: ReadOptions) -> set[str]:
    names = {key for layout in LAYOUTS for role in layout.columns for key in layout.keys(role)}
    return names | {column_key(name) for name in options.columns.values()}


def _choose_layout(table: Table, options: ReadOptions) -> tuple[Layout, dict[str, str]]:
    """The layout, and the column of each of its roles that the table has."""
    given = {role: column_key(name) for role, name in options.columns.items()}
    fitting = []
    for layout in LAYOUTS:
        found = {
            role: next((key for key in layout.keys(role) if key in table), "")
            for role in layout.columns
        }
        roles = {role: key for role, key in found.items() if key and key not in given.values()}
        if {"x", "y"} & set(given):
            roles = {
                role: key for role, key in roles.items() if not re.match("(lef|righ)t_.$", role)
            }
        if all(found[role] or (layout is PLAIN and role in given) for role in layout.needs):
            fitting.append((layout, roles | given))
    if not fitting:
        raise NoRecordingError(
            f"{table.path} has no known columns of x and y among "
            f"{listed(list(table.header), 40)}; {_NAME_THEM}"
        )
    if options.detector and fitting[0][0] is not PLAIN:
        marked = fitting[0][0].name
        if not (fitting := [(layout, roles) for layout, roles in fitting if layout.samples]):
            raise NoRecordingError(
                f"{table.path} ({marked}) has no raw samples; leave out --detector"
            )
    layout, roles = fitting[0]
    # In a log of messages, the image and the observer may be variables.
    logged = {"image", "observer"} if "message" in roles else set()
    roles = {role: key for role, key in roles.items() if key in table or role not in logged}
    try:
        table.require(*roles.values())
    except ValueError as error:
        raise NoRecordingError(str(error)) from None
    if not {"x", "y"} <= set(roles):
        raise NoRecordingError(f"{table.path}: --column takes one of x and y; {_NAME_THEM}")
    return layout, roles
