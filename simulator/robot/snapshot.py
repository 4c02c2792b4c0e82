"""An observer's state as bytes: a NumPy archive of plain arrays, with a header in JSON."""

import io
import json
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

FORMAT, FORMAT_VERSION = "gazeforage-observer", 1
MAX_BYTES = 2**29

Arrays = dict[str, np.ndarray]


def state_of(parts: Sequence[Any]) -> Arrays:
    """The attributes that each part lists in its `STATE`."""
    return {
        f"{type(part).__name__}.{name}": np.asarray(getattr(part, name))
        for part in parts
        for name in part.STATE
    }


def put_back(parts: Sequence[Any], arrays: Arrays) -> None:
    """Overwrite freshly built parts. Compiled code will trust these, so each is checked first."""
    for part in parts:
        for name in part.STATE:
            fresh, stored = getattr(part, name), arrays[f"{type(part).__name__}.{name}"]
            alike = (stored.shape, stored.dtype) == (np.shape(fresh), np.asarray(fresh).dtype)
            if not alike or not np.isfinite(stored).all():
                raise ValueError(f"its {name} is damaged")
            if isinstance(fresh, np.ndarray):
                fresh[...] = stored  # in place, as the walk holds views of some
            else:
                setattr(part, name, stored.item())


def pack(header: Mapping[str, Any], arrays: Arrays) -> bytes:
    text = json.dumps({"format": FORMAT, "version": FORMAT_VERSION, **header})
    contents: dict = {"header": np.frombuffer(text.encode(), np.uint8), **arrays}
    np.savez(buffer := io.BytesIO(), **contents)
    return buffer.getvalue()


def unpack(state: bytes) -> tuple[dict[str, Any], Arrays]:
    try:
        with zipfile.ZipFile(io.BytesIO(state)) as listing:
            fits = sum(entry.file_size for entry in listing.infolist()) <= MAX_BYTES
        with np.lib.npyio.NpzFile(io.BytesIO(state), allow_pickle=False) as archive:
            arrays = dict(archive) if fits else {}
        header = json.loads(arrays.pop("header").tobytes())
        known = header["format"] == FORMAT
    except (ValueError, KeyError, TypeError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error):
        known = False
    if not known:
        raise ValueError("it is not an observer's state, or is damaged; `Observer.save` writes one")
    if header.get("version") != FORMAT_VERSION:
        raise ValueError(
            f"it has format version {header.get('version')!r} and this release reads "
            f"{FORMAT_VERSION}; use the release that saved it"
        )
    return header, arrays
