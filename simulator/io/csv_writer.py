"""Writing CSV that a spreadsheet will not run. It needs no pandas, which is slow to import."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from gazeforage.io.outputs import PathLike, replacing

if TYPE_CHECKING:
    import pandas as pd

FORMULA = r"^('*[=+\-@\t\r])"
ROWS_AT_ONCE = 200_000


def csv_bytes(
    columns: "Mapping[str, Any] | pd.DataFrame",
    *,
    header: bool = True,
    decimals: Mapping[str, int] | None = None,
) -> bytes:
    """Columns as UTF-8 CSV. One that is a single value is repeated in every row.

    Text that looks like a formula gets a leading apostrophe, and missing values are empty. The
    numbers of the columns in `decimals` get that many, and others as many as they need.
    """
    fields, varying = [], []
    for name, values in columns.items():
        if np.ndim(values) == 0:
            fields.append(_text_cell(str(values)).replace("%", "%%"))
            continue
        array, places = np.asarray(values), (decimals or {}).get(str(name))
        if places is None:
            field, cells = "%s", _cells(array)
        else:
            field, cells = f"%.{places}f", array.tolist()
            if np.isnan(array).any():
                field, cells = "%s", [field % cell if cell == cell else "" for cell in cells]
        fields.append(field)
        varying.append(cells)
    rows = map((",".join(fields) + "\n").__mod__, zip(*varying, strict=True))
    names = ",".join(_text_cell(str(name)) for name in columns) + "\n"
    return "".join([names * header, *rows]).encode()


def write_csv(frame: "pd.DataFrame", path: PathLike) -> None:
    """Write the frame's columns (not its index) as `csv_bytes` does, all or nothing."""
    with replacing(path) as scratch, scratch.open("wb") as file:
        for start in range(0, max(len(frame), 1), ROWS_AT_ONCE):
            file.write(csv_bytes(frame.iloc[start : start + ROWS_AT_ONCE], header=start == 0))


def _cells(array: np.ndarray) -> list[Any]:
    if array.dtype.kind in "iu":
        return array.tolist()
    if array.dtype.kind == "f":
        # Python would print a single-precision number with digits that it never had.
        distinct, places = np.unique(array, return_inverse=True)
        numbers = distinct.tolist() if array.itemsize == 8 else distinct.astype(str).tolist()
        texts = [str(number).removesuffix(".0").replace("nan", "") for number in numbers]
        return np.array(texts, object)[places].tolist()
    values = array.tolist()
    cells = {value: _cell(value) for value in set(values)}
    return list(map(cells.__getitem__, values))


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return _text_cell(value)
    text = str(value)
    if text in ("None", "nan", "<NA>", "NaT"):
        return ""
    return text if isinstance(value, int | float | np.number) else _text_cell(text)


def _text_cell(text: str) -> str:
    text = re.sub(FORMULA, r"'\1", text)
    quoted = re.search(r'[",;\t\r\n]|^\s|\s$', text)
    return '"{}"'.format(text.replace('"', '""')) if quoted else text
