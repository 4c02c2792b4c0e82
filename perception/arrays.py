"""Fitted weights on disk: named arrays in a NumPy archive, with a kind and a version."""

import zipfile
import zlib
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

import numpy as np

Arrays = Mapping[str, np.ndarray]

ASSETS = Path(__file__).parent / "assets"
FORMAT_VERSION = 1


def save_arrays(path: Path, kind: str, arrays: Arrays) -> None:
    """Write the weights that `gazeforage train KIND` has fitted."""
    contents: dict = {"kind": kind, "version": FORMAT_VERSION, **arrays}
    with path.open("wb") as file:
        np.savez_compressed(file, **contents)


def load_arrays(path: Path, kind: str) -> Arrays:
    """Read what `save_arrays` wrote; a file is read again only once it has changed."""
    return _load(path.resolve(), kind, path.stat().st_mtime_ns)


@lru_cache(maxsize=8)
def _load(path: Path, kind: str, modified_ns: int) -> Arrays:
    remedy = f"make one with `gazeforage train {kind}`"
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            arrays = dict(archive)
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error):
        arrays = {}
    if str(arrays.pop("kind", "")) != kind:
        raise ValueError(f"{path} is not a file of {kind} weights; {remedy}")
    version = str(arrays.pop("version", "unknown"))
    if version != str(FORMAT_VERSION):
        raise ValueError(f"{path} has format version {version}, not {FORMAT_VERSION}; {remedy}")
    return arrays
