"""The file of an observer's log: a line that names the format, then records that are appended.

A record is three little-endian 32-bit numbers (the lengths of its two parts, and their CRC-32),
JSON, and the bytes of the arrays that the JSON lists. A crash can spoil only the last record.
"""

import json
import math
import struct
import warnings
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from gazeforage.io.outputs import PathLike
from gazeforage.perception.images import MAX_PIXELS
from gazeforage.perception.stored_formats import Entries, StoredFormat, loading

LOG_FORMAT = StoredFormat("gazeforage-log", "an observer's log", "`Observer.start_log`")
DTYPES = ("|u1", "<f4")
_PREFIX = struct.Struct("<III")


class LogWriter:
    """Hands each record to the operating system before `write` returns."""

    def __init__(self, path: PathLike, force: bool) -> None:
        import pyarrow  # slow to import; its Zstandard keeps up with a camera, and zlib does not

        self._codec = pyarrow.Codec("zstd", 1)
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        try:
            self._file = Path(path).open("wb" if force else "xb")  # noqa: SIM115
        except FileExistsError:
            # Even an earlier log stays: a program that restarts must not erase its crash.
            raise FileExistsError(
                f"{path} exists already; choose another name, or replace it with force=True"
            ) from None
        self._file.write(json.dumps(LOG_FORMAT.stamp).encode() + b"\n")

    def write(self, entries: Mapping[str, Any]) -> None:
        """Arrays among the entries are of one of `DTYPES`, and all else is fit for JSON."""
        arrays = {name: a for name, a in entries.items() if isinstance(a, np.ndarray)}
        packed = [self._codec.compress(_differences(a), asbytes=True) for a in arrays.values()]
        listing = [
            (name, array.dtype.str, array.shape, len(content))
            for (name, array), content in zip(arrays.items(), packed, strict=True)
        ]
        plain = {name: value for name, value in entries.items() if name not in arrays}
        text, content = json.dumps(plain | {"arrays": listing}).encode(), b"".join(packed)
        prefix = _PREFIX.pack(len(text), len(content), zlib.crc32(content, zlib.crc32(text)))
        try:
            self._file.writelines((prefix, text, content))
            self._file.flush()
        except OSError as error:
            with suppress(OSError):
                self.close()
            raise OSError(f"the log {self._file.name} ends here: {error}") from None

    def close(self) -> None:
        self._file.close()


def read_records(path: PathLike) -> Iterator[Entries]:
    """Each record's entries in turn. A warning says so if the log ends in a broken one."""
    size = Path(path).stat().st_size
    with Path(path).open("rb") as file, loading(path):
        try:
            stamp = json.loads(file.readline(200))
        except ValueError:
            stamp = None
        LOG_FORMAT.upgraded(stamp)
        while (start := file.tell()) < size:
            text_length, length, checksum = _PREFIX.unpack(file.read(12).ljust(12, b"\0"))
            whole = text_length > 0 and file.tell() + text_length + length <= size
            text, content = (file.read(text_length), file.read(length)) if whole else (b"", b"")
            if not whole or zlib.crc32(content, zlib.crc32(text)) != checksum:
                warnings.warn(
                    f"{path} is cut off or damaged after {start:,} of its {size:,} bytes, as by a "
                    "crash; all steps before that are whole",
                    stacklevel=3,
                )
                return
            entries = json.loads(text)
            yield _arrays(entries.pop("arrays"), content) | entries


def _differences(array: np.ndarray) -> np.ndarray:
    """The bytes of each row less those of the row above, modulo 256, which compress better."""
    rows = np.ascontiguousarray(array).reshape(len(array), -1).view(np.uint8)
    differences = rows.copy()
    np.subtract(rows[1:], rows[:-1], out=differences[1:])
    return differences


def _arrays(listing: list[Any], content: bytes) -> dict[str, np.ndarray]:
    import pyarrow

    arrays, start = {}, 0
    for name, dtype, shape, length in listing:
        if dtype not in DTYPES or not 0 < math.prod(shape) <= 3 * MAX_PIXELS:
            raise ValueError(f"its {name} is damaged")
        size = math.prod(shape) * np.dtype(dtype).itemsize
        try:
            plain = pyarrow.decompress(content[start : start + length], size, "zstd")
        except OSError:
            raise ValueError(f"its {name} is damaged") from None
        rows = np.frombuffer(plain, np.uint8).reshape(shape[0], -1).copy()
        for row in range(1, len(rows)):  # ten times as fast as cumsum
            rows[row] += rows[row - 1]
        arrays[name], start = rows.view(dtype).reshape(shape), start + length
    return arrays
