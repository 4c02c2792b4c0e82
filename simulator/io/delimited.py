"""Reading delimited text as people save it."""

import csv
import gzip
import io
import json
import re
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, BinaryIO, TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gazeforage.io.csv_writer import FORMULA
from gazeforage.io.outputs import PathLike

MAX_FILE_BYTES = 2**31
MAX_TITLE_LINES, MAX_TITLE_CHARACTERS = 200, 2**20
SEPARATORS = ",\t;| "
MISSING = ("", ".", "-", "na", "n/a", "nan", "null", "none", "#n/a")

_SPACES = " '\u00a0\u202f"  # may part the thousands
_GROUPED = r"^[+-]?[1-9]\d{0,2}(%s\d{3})+(%s\d*)?$"
_EITHER_MARK = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$"


class NoHeaderError(ValueError):
    """A file is no table with any of the columns that were looked for."""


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
    header_line: int = 0
    skipped: int = 0  # rows that hold text but no data, such as a repeated header

    def __contains__(self, column: str) -> bool:
        return column in self.cells

    def require(self, *columns: str) -> None:
        if missing := [column for column in columns if column not in self]:
            raise ValueError(
                f"{self.path} has no column {', '.join(missing)}; "
                f"its columns are {', '.join(self.header)}"
            )

    def rows(self, keep: np.ndarray) -> "Table":
        return self if keep.all() else replace(self, cells=self.cells[keep])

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
        codes, cells = _distinct(self.cells[column])
        cells = pc.utf8_lower(cells)
        cells = pc.if_else(pc.is_in(cells, pa.array(MISSING)), None, cells)
        cells = pc.replace_substring(cells, "\N{MINUS SIGN}", "-")
        decimal = _decimal_mark(cells) or self._settle_mark(column, cells, codes)
        grouping = f"[.,{_SPACES}]".replace(decimal, "")
        grouped = pc.match_substring_regex(cells, _GROUPED % (grouping, re.escape(decimal)))
        if pc.any(grouped).as_py():
            cells = pc.if_else(grouped, pc.replace_substring_regex(cells, grouping, ""), cells)
        cells = pc.replace_substring(cells, decimal, ".")
        bad = ~np.asarray(pc.match_substring_regex(cells, _NUMBER).fill_null(True))
        self.refuse(bad[codes], column, "is not a number; mend or empty the cell")
        return pc.cast(cells, pa.float64()).to_numpy(zero_copy_only=False)[codes]

    def _settle_mark(self, column: str, cells: pa.Array, codes: np.ndarray) -> str:
        """The decimal mark of a column whose own values, such as 1,234, do not show it."""
        unclear = np.asarray(pc.match_substring_regex(cells, _EITHER_MARK).fill_null(False))
        if not unclear.any():
            return "."
        marks = {_decimal_mark(_distinct(self.cells[name])[1]) for name in self.cells} - {""}
        if len(marks) == 1:
            return marks.pop()
        commas = np.asarray(pc.match_substring(cells, ",").fill_null(False))
        if commas.any() and self.separator == ";":
            return ","
        problem = "may hold a decimal comma or thousands; use decimal points"
        self.refuse(commas[codes], column, problem)
        # Among values like 861 and 432, 1.301 is more likely 1301.
        whole, hundreds = (
            pc.any(pc.match_substring_regex(cells, pattern)).as_py()
            for pattern in (r"^\d{3}$", r"^\d{3}\.")
        )
        if whole and not hundreds:
            problem = "may mark thousands; save it without thousands separators"
            self.refuse(unclear[codes], column, problem)
        return "."


def _distinct(cells: pd.Series) -> tuple[np.ndarray, pa.Array]:
    """Each cell's place in a list of texts, which names a category only once."""
    codes, texts = np.arange(len(cells)), cells
    if isinstance(cells.dtype, pd.CategoricalDtype):
        codes, texts = pd.factorize(cells, use_na_sentinel=False)
    strings = pa.array(pd.Series(texts).astype("string[pyarrow]"), pa.large_string())
    return codes, strings.combine_chunks() if isinstance(strings, pa.ChunkedArray) else strings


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
    with open_text(path) as file:
        return file.read()


@contextmanager
def open_text(path: PathLike, errors: str = "strict") -> Iterator[TextIO]:
    """A Unicode file, unpacked if its name ends with .gz. Line ends stay as they are."""
    if Path(path).stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"{path} is larger than {MAX_FILE_BYTES >> 30} GiB; split it")
    opener: Any = gzip.open if Path(path).suffix.lower() == ".gz" else open
    try:
        with opener(path, "rb") as data:
            encoding = json.detect_encoding(data.peek(4)[:4])
            try:
                with io.TextIOWrapper(_Limited(data, path), encoding, errors, newline="") as file:
                    yield file
            except UnicodeDecodeError as error:
                before = data.tell() - len(error.object) + error.start
                data.seek(0)
                line = data.read(max(before, 0)).count(b"\n") + 1
                message = f"{path}, line {line}: not Unicode text; save it as UTF-8"
                raise ValueError(message) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{path} is damaged ({error}); copy it again") from None


class _Limited(io.BufferedIOBase):
    """A stream that ends in an error past `MAX_FILE_BYTES`, which a small .gz can unpack to."""

    def __init__(self, data: BinaryIO, path: PathLike) -> None:
        self._data, self.name = data, path

    def readable(self) -> bool:
        return True

    def read(self, size: int | None = -1) -> bytes:
        content = self._data.read(MAX_FILE_BYTES + 1 if size is None or size < 0 else size)
        if self._data.tell() > MAX_FILE_BYTES:
            raise ValueError(f"{self.name} unpacks to over {MAX_FILE_BYTES >> 30} GiB; split it")
        return content

    read1 = read


def read_header(path: PathLike, columns: Collection[str]) -> Table:
    """A delimited file's title and header, without its rows.

    The header is the line, and the separator the character, that yields the most of `columns`.
    """
    with open_text(path) as file:
        top = file.read(MAX_TITLE_CHARACTERS)
    if "\0" in top:
        raise ValueError(f"{path} holds binary data; export it as text (CSV or TSV)")
    lines = re.split(r"\r\n|\r|\n", top, maxsplit=MAX_TITLE_LINES)[:MAX_TITLE_LINES]
    line, separator, names = _find_header(lines, columns, path)
    cells = pd.DataFrame(columns=list(dict.fromkeys(map(column_key, names))), dtype=str)
    return Table(path, cells, tuple(names), "\n".join(lines[:line]), separator, line + 1)


def read_table(path: PathLike, columns: Collection[str], verbatim: Collection[str] = ()) -> Table:
    """Read those of `columns` (given as `column_key`s) that a delimited file has."""
    return read_rows(read_header(path, columns), columns, verbatim=verbatim)


def read_rows(
    header: Table,
    columns: Collection[str],
    *,
    optional: Collection[str] = (),
    ragged: bool = False,
    verbatim: Collection[str] = (),
) -> Table:
    """The rows below a header, a block at a time, so that only their cells are held in memory.

    An `optional` column of a long table is given up if most of its values differ. With `ragged`,
    rows may be longer than the header. Cells of `verbatim` columns keep the spaces in their quotes.
    """
    keys = [column_key(name) for name in header.header]
    places: dict[str, list[int]] = {}
    for place, key in enumerate(keys):
        if key in columns or (key in optional and key not in places):
            places.setdefault(key, []).append(place)
    parts: dict[str, list[pa.Array]] = {key: [] for key in places}
    lines, skipped = [], 0
    for block, is_last in _blocks(header, ragged):
        cells = {key: _stripped(block[places[key][0]], key in verbatim) for key in parts}
        for key in parts:
            _refuse_twins(header, block, places[key])
        names = {key: header.header[places[key][0]] for key in cells if key in columns}
        empty = np.logical_and.reduce([_equal(cells[key], "") for key in names])
        # Files that were joined end to end repeat their header.
        unused = empty | np.logical_and.reduce([_equal(cells[k], n) for k, n in names.items()])
        if is_last and block[0].iloc[-1].strip().lower() in ("total", "total:", "sum"):
            unused[-1] = True
        skipped += sum(bool("".join(row).strip()) for row in block[unused].to_numpy())
        lines.append(block.index.to_numpy()[~unused])
        for key, values in cells.items():
            coded = values.filter(pa.array(~unused)).dictionary_encode()
            varied = not is_last and len(coded.dictionary) > len(coded) / 2
            if varied and key not in columns:
                del parts[key]
            else:
                parts[key].append(coded)
    if not lines:
        return header
    frame = pd.DataFrame({key: _joined(parts.pop(key)) for key in list(parts)}, copy=False)
    return replace(header, cells=frame.set_axis(np.concatenate(lines)), skipped=skipped)


def _blocks(header: Table, ragged: bool) -> Iterator[tuple[pd.DataFrame, bool]]:
    """Blocks of text cells, labelled by line, and whether each is the last."""
    width, separator = len(header.header), header.separator
    with open_text(header.path) as file:
        for _ in range(header.header_line):
            file.readline()  # here, since the parser would heed a title's quotes
        try:
            reader = pd.read_csv(
                file,
                sep=r"\s+" if separator == " " else separator,
                names=range(width + (64 if ragged else 1)),
                dtype=object,
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                chunksize=max(1000, 1_000_000 // width),
            )
            for block, following in pairwise(chain(reader, [pd.DataFrame()])):
                if block.empty:
                    return
                if not isinstance(block.index, pd.RangeIndex):
                    # pandas takes the surplus cells of a first row for its index.
                    raise pd.errors.ParserError("line 1 has too many cells")
                block.index += header.header_line + 1
                extra = block[width].to_numpy() != ""
                if not ragged and extra.any():
                    line = block.index[extra][0] - header.header_line
                    raise pd.errors.ParserError(f"line {line} has too many cells")
                yield block, following.empty
        except pd.errors.ParserError as error:
            problem = re.sub(
                r"(?<=line )\d+",
                lambda line: str(int(line[0]) + header.header_line),
                str(error).rpartition("error: ")[2].strip(),
            )
            raise ValueError(
                f"{header.path}: {problem}; check that line's quotes, and that no value holds an "
                f"unquoted {separator!r}"
            ) from None


def _refuse_twins(header: Table, block: pd.DataFrame, places: list[int]) -> None:
    # Experiment Builder's own variables end with _, beside the report's columns of those names.
    rivals = [place for place in places[1:] if not header.header[place].endswith("_")]
    if any(not block[place].equals(block[places[0]]) for place in rivals):
        raise ValueError(
            f"{header.path}, line {header.header_line}: two columns are named "
            f"{column_key(header.header[places[0]])}; rename one"
        )


def _stripped(cells: pd.Series, verbatim: bool) -> pa.Array:
    values = pa.array(cells.to_numpy(), pa.string())
    return values if verbatim else pc.utf8_trim_whitespace(values)


def _equal(cells: pa.Array, text: str) -> np.ndarray:
    return pc.equal(cells, text).to_numpy(zero_copy_only=False)


def _joined(parts: list[pa.Array]) -> pd.Series:
    """One column: categorical if its values repeat, as most do, which takes far less memory."""
    if sum(len(part.dictionary) for part in parts) < sum(map(len, parts)) / 4:
        return pa.chunked_array(parts).to_pandas()
    text = pa.chunked_array([part.dictionary_decode().cast(pa.large_string()) for part in parts])
    return pd.Series(pd.arrays.ArrowStringArray(text))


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
            raise NoHeaderError(f"{path} is empty")
        raise NoHeaderError(f"{path} has no header with known column names; it starts {first!r}")
    return best
