"""Long tables as CSV, Parquet or JSON: encoded a block at a time, anywhere, and joined later."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gazeforage.io.csv_writer import csv_bytes

if TYPE_CHECKING:
    import pandas as pd

# Columns by name. One that holds a single value for the whole block is a scalar. In an array of
# text, None is a missing value.
Block = dict[str, Any]
ROW_GROUP = 250_000
DECIMALS = {"x": 3, "y": 3, "time_ms": 3, "onset_ms": 2, "duration_ms": 2}


def to_frame(blocks: Sequence[Block]) -> "pd.DataFrame":
    import pandas as pd

    def column(block: Block, name: str) -> np.ndarray:
        kind = object if isinstance(block[name], str) else None
        return np.broadcast_to(np.asarray(block[name], kind), len(block["x"]))

    columns = {name: np.concatenate([column(b, name) for b in blocks]) for name in blocks[0]}
    return pd.DataFrame(columns, copy=False)


def _encode_csv(block: Block) -> bytes:
    return csv_bytes(block, decimals=DECIMALS)


def _join_csv(pieces: Iterable[bytes], path: Path) -> None:
    with path.open("wb") as file:
        for number, piece in enumerate(pieces):
            file.write(piece.partition(b"\n")[2] if number else piece)


def _encode_arrow(block: Block) -> bytes:
    import pyarrow as pa

    def column(values: Any) -> pa.Array:
        # From buffers, since `pa.array` imports pandas: 50 MB more in every worker.
        known = None
        if isinstance(values, str):
            text, lengths = values.encode() * count, np.full(count, len(values.encode()))
        elif (array := np.broadcast_to(values, count)).dtype == object:
            cells = [(cell or "").encode() for cell in array]
            text, lengths = b"".join(cells), np.fromiter(map(len, cells), int, count)
            known = pa.py_buffer(np.packbits(lengths > 0, bitorder="little"))
        else:
            content = pa.py_buffer(np.ascontiguousarray(array))
            return pa.Array.from_buffers(pa.from_numpy_dtype(array.dtype), count, [None, content])
        offsets = pa.py_buffer(np.r_[0, np.cumsum(lengths)])
        return pa.Array.from_buffers(pa.large_string(), count, [known, offsets, pa.py_buffer(text)])

    count = len(block["x"])
    table = pa.Table.from_arrays([column(values) for values in block.values()], list(block))
    sink, options = pa.BufferOutputStream(), pa.ipc.IpcWriteOptions(use_threads=False)
    options.compression = "lz4"
    with pa.ipc.new_stream(sink, table.schema, options=options) as stream:
        stream.write(table)
    return sink.getvalue().to_pybytes()


def _join_parquet(pieces: Iterable[bytes], path: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    options = pa.ipc.IpcReadOptions(use_threads=False)
    tables = (pa.ipc.open_stream(piece, options=options).read_all() for piece in pieces)
    first = next(tables)
    repetitive = [name for name in first.column_names if name not in ("x", "y", "onset_ms")]
    with (
        path.open("wb") as file,
        pq.ParquetWriter(file, first.schema, use_dictionary=repetitive) as writer,
    ):
        group: list[pa.Table] = []
        rows = 0
        for table in chain([first], tables):
            if rows >= ROW_GROUP:
                writer.write_table(pa.concat_tables(group))
                group, rows = [], 0
            group.append(table)
            rows += len(table)
        writer.write_table(pa.concat_tables(group))


def _encode_coco(block: Block) -> bytes:
    from gazeforage.io.coco import coco_records

    of_trials = list(block)[list(block).index("pixels_per_degree") + 1 :]
    return "\n".join(coco_records(to_frame([block]), of_trials)).encode()


def _join_coco(pieces: Iterable[bytes], path: Path) -> None:
    from gazeforage.io.coco import write_coco

    write_coco((line.decode() for piece in pieces for line in piece.splitlines()), path)


class Format(NamedTuple):
    encode: Callable[[Block], bytes]
    join: Callable[[Iterable[bytes], Path], None]


FORMATS = {
    ".csv": Format(_encode_csv, _join_csv),
    ".parquet": Format(_encode_arrow, _join_parquet),
    ".json": Format(_encode_coco, _join_coco),
}


def format_of(path: Path) -> Format:
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder; give the name of a file")
    if path.suffix.lower() not in FORMATS:
        raise ValueError(f"{path} is no table's name; end it with {', '.join(FORMATS)}")
    return FORMATS[path.suffix.lower()]
