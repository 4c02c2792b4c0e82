"""Fitted weights on disk: named arrays in a NumPy archive, with a kind and a version."""

import zipfile
import zlib
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

import numpy as np

from gazeforage.perception.stored_formats import StoredFormat, loading

Arrays = Mapping[str, np.ndarray]

ASSETS = Path(__file__).parent / "assets"


def save_arrays(path: Path, kind: str, arrays: Arrays) -> None:
    """Write the weights that `gazeforage train KIND` has fitted."""
    contents: dict = _format(kind).stamp | dict(arrays)
    with path.open("wb") as file:
        np.savez_compressed(file, **contents)


def load_arrays(path: Path, kind: str) -> Arrays:
    """Read what `save_arrays` wrote; a file is read again only once it has changed."""
    return _load(path.resolve(), kind, path.stat().st_mtime_ns)


@lru_cache(maxsize=8)
def _load(path: Path, kind: str, modified_ns: int) -> Arrays:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            arrays = dict(archive)
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error):
        arrays = {}
    stored = _format(kind)
    with loading(path):
        return {name: a for name, a in stored.upgraded(arrays).items() if name not in stored.stamp}


def _format(kind: str) -> StoredFormat:
    noun, writer = f"a file of {kind} weights", f"`gazeforage train {kind}`"
    return StoredFormat(kind, noun, writer, name_key="kind")
