"""Reading delimited text as people save it."""

import csv
import io
import json
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gazeforage.io.csv_writer import FORMULA
from gazeforage.io.outputs import PathLike

MAX_FILE_BYTES = 2**31
MAX_TITLE_LINES = 200
SEPARATORS = ",\t;| "
MISSING = ("", ".", "-", "na", "n/a", "nan", "null", "none", "#n/a")

_SPACES = " '\u00a0\u202f"  # may part the thousands
_GROUPED = r"^[+-]?[1-9]\d{0,2}(%s\d{3})+(%s\d*)?$"
_EITHER_MARK = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$"


def column_key(name: str) -> str:
    """A column's name without case or punctuation: 'Fixation X [px]' is 'fixation_x_px'."""
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_")


@dataclass(frozen=True)
class Table:
    """Cells as text. `cells` has one column per key and is indexed by line number."""

    path: PathLike
    cells: pd.DataFrame
    header: tuple[str, ...] = ()
    title: str = ""
    separator: str = ""  # none for a table that did not come from text

    def __contains__(self, column: str) -> bool:
        return column in self.cells

    def require(self, *columns: str) -> None:
        if missing := [column for column in columns if column not in self]:
            raise ValueError(
                f"{self.path} has no column {', '.join(missing)}; "
                f"its columns are {', '.join(self.header)}"
            )

    def rows(self, keep: np.ndarray) -> "Table":
        return replace(self, cells=self.cells[keep])

    def refuse(self, bad: np.ndarray, column: str, problem: str) -> None:
        """Raise for the first row that is `bad`, if any, naming its line and value."""
        if bad.any():
            row = int(np.argmax(bad))
            value = str(self.cells[column].iloc[row])[:60]
            unit = "line" if self.separator else "row"
            raise ValueError(
                f"{self.path}, {unit} {self.cells.index[row]}: {column} {value!r} {problem}"
            )

    def text(self, column: str) -> pd.Series:
        """The column, without the apostrophe by which `csv_bytes` guards a formula."""
        text = self.cells[column].astype(str)
        return text.str.replace("^'" + FORMULA[1:], r"\1", regex=True) if self.separator else text

    def numbers(self, column: str) -> np.ndarray:
        """The column as finite floats, with NaN for empty cells."""
        if pd.api.types.is_numeric_dtype(self.cells[column]):
            values = self.cells[column].to_numpy(float, na_value=np.nan)
        else:
            values = self._parse(column)
        self.refuse(np.isinf(values), column, "is not a finite number; mend or empty the cell")
        return values

    def _parse(self, column: str) -> np.ndarray:
        cells = pc.utf8_lower(_strings(self.cells[column]))
        cells = pc.if_else(pc.is_in(cells, pa.array(MISSING)), None, cells)
        cells = pc.replace_substring(cells, "\N{MINUS SIGN}", "-")
        decimal = _decimal_mark(cells) or self._settle_mark(column, cells)
        grouping = f"[.,{_SPACES}]".replace(decimal, "")
        grouped = pc.match_substring_regex(cells, _GROUPED % (grouping, re.escape(decimal)))
        if pc.any(grouped).as_py():
            cells = pc.if_else(grouped, pc.replace_substring_regex(cells, grouping, ""), cells)
        cells = pc.replace_substring(cells, decimal, ".")
        bad = ~np.asarray(pc.match_substring_regex(cells, _NUMBER).fill_null(True))
        self.refuse(bad, column, "is not a number; mend or empty the cell")
        return pc.cast(cells, pa.float64()).to_numpy(zero_copy_only=False)

    def _settle_mark(self, column: str, cells: pa.Array) -> str:
        """The decimal mark of a column whose own values, such as 1,234, do not show it."""
        unclear = np.asarray(pc.match_substring_regex(cells, _EITHER_MARK).fill_null(False))
        if not unclear.any():
            return "."
        marks = {_decimal_mark(_strings(self.cells[name])) for name in self.cells} - {""}
        if len(marks) == 1:
            return marks.pop()
        commas = np.asarray(pc.match_substring(cells, ",").fill_null(False))
        if commas.any() and self.separator == ";":
            return ","
        self.refuse(commas, column, "may hold a decimal comma or thousands; use decimal points")
        # Among values like 861 and 432, 1.301 is more likely 1301.
        whole, hundreds = (
            pc.any(pc.match_substring_regex(cells, pattern)).as_py()
            for pattern in (r"^\d{3}$", r"^\d{3}\.")
        )
        if whole and not hundreds:
            self.refuse(unclear, column, "may mark thousands; save it without thousands separators")
        return "."


def _strings(cells: pd.Series) -> pa.Array:
    return pa.array(cells.astype("string[pyarrow]"), pa.large_string())


def _decimal_mark(cells: pa.Array) -> str:
    """'.' or ',' if some value can be read in one way only, or else ''."""
    for mark, other in (",.", ".,"):
        marked = cells.filter(pc.match_substring(cells, mark))
        clear = pc.and_not(
            pc.match_substring_regex(
                marked, rf"^[+-]?[\d{other}{_SPACES}]*[{mark}]\d+(e[+-]?\d+)?$"
            ),
            pc.match_substring_regex(marked, _EITHER_MARK),
        )
        if pc.any(clear).as_py():
            return mark
    return ""


def read_text(path: PathLike) -> str:
    """The text of a Unicode file."""
    if Path(path).stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"{path} is larger than {MAX_FILE_BYTES >> 30} GiB; split it")
    data = Path(path).read_bytes()
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(f"{path}, line {line}: not Unicode text; save it as UTF-8") from None


def read_table(path: PathLike, columns: Collection[str]) -> Table:
    """Read those of `columns` (given as `column_key`s) that a delimited file has.

    The header is the line, and the separator the character, that yields the most of them.
    """
    return parse_table(read_text(path), path, columns)


def parse_table(
    text: str,
    path: PathLike,
    columns: Collection[str],
    *,
    ragged: bool = False,
    others: bool = False,
    verbatim: Collection[str] = (),
) -> Table:
    """`read_table` for text. With `ragged`, rows may be longer than the header.

    The cells of the `verbatim` columns keep the spaces inside their quotes.
    """
    if "\0" in text:
        raise ValueError(f"{path} holds binary data; export it as text (CSV or TSV)")
    *top, _ = [*re.split(r"\r\n|\r|\n", text[: 2**20], maxsplit=MAX_TITLE_LINES), ""]
    line, separator, header = _find_header(top[:MAX_TITLE_LINES], columns, path)
    keys = [column_key(name) for name in header]
    wanted = {place: key for place, key in enumerate(keys) if key in columns}
    if twice := [key for key in wanted.values() if keys.count(key) > 1]:
        raise ValueError(f"{path}, line {line + 1}: two columns are named {twice[0]}; rename one")
    if others:
        wanted |= {keys.index(key): key for key in keys if key}
    # Blanking the title keeps the line numbers, and hides its quotes from the parser.
    body = re.split(r"\r\n|\r|\n", text, maxsplit=line)[-1] if line else text
    spare = 64 if ragged else 1
    parts = []
    try:
        for chunk in pd.read_csv(
            io.BytesIO(b"\n" * line + body.encode()),
            sep=r"\s+" if separator == " " else separator,
            names=range(len(header) + spare),
            index_col=False,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            chunksize=max(1000, 1_000_000 // len(header)),
        ):
            chunk.index += 1
            summed = chunk[0].iloc[-1].strip().lower() in ("total", "total:", "sum")
            extra = chunk[len(header)].to_numpy() != ""
            if not ragged and extra.any():
                raise pd.errors.ParserError(f"line {chunk.index[extra][0]} has too many cells")
            parts.append(chunk[list(wanted)].astype("string[pyarrow]").rename(columns=wanted))
    except pd.errors.ParserError as error:
        raise ValueError(
            f"{path}: {str(error).rpartition('error: ')[2].strip()}; check that line's quotes, "
            f"and that no value holds an unquoted {separator!r}"
        ) from None
    cells = pd.concat(parts).iloc[line:]
    cells = cells.apply(lambda column: column if column.name in verbatim else column.str.strip())
    cells = cells.iloc[:-1] if summed and len(cells) > 1 else cells
    # Files that were joined end to end repeat their header.
    unused = (cells == "").all(axis=1) | (cells == cells.iloc[0]).all(axis=1)
    return Table(path, cells[~unused], tuple(header), "\n".join(top[:line]), separator)


def _find_header(
    lines: list[str], columns: Collection[str], path: PathLike
) -> tuple[int, str, list[str]]:
    best, most = None, 0.0
    for number, line in enumerate(lines):
        for separator in SEPARATORS:
            if separator == " " and any(other in line for other in SEPARATORS[:-1]):
                continue
            names = next(csv.reader([line[:65536]], delimiter=separator, skipinitialspace=True))
            # A title in plain words must not outscore a header with real separators.
            found = len({column_key(name) for name in names if len(name) < 99} & set(columns))
            score = found / 2 if separator == " " else found
            if score > most:
                best, most = (number, separator, [name.strip() for name in names]), score
    if best is None:
        first = next((line[:200] for line in lines if line.strip()), None)
        if first is None:
            raise ValueError(f"{path} is empty")
        raise ValueError(f"{path} has no header with known column names; it starts {first!r}")
    return best
