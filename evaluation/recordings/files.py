"""The files that a user's paths stand for, and the reader of each."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa

from gazeforage.evaluation.recordings.formats import bids
from gazeforage.evaluation.recordings.formats.coco import read_coco
from gazeforage.evaluation.recordings.formats.eyelink import is_asc, read_asc
from gazeforage.evaluation.recordings.formats.osie import read_osie
from gazeforage.evaluation.recordings.formats.pupil import complete_pupil
from gazeforage.evaluation.recordings.formats.pysaliency import read_pysaliency
from gazeforage.evaluation.recordings.formats.recording import (
    NoRecordingError,
    ReadOptions,
    Recording,
)
from gazeforage.evaluation.recordings.formats.tables import read_delimited, read_frame, sheets
from gazeforage.io.outputs import PathLike

TEXT_SUFFIXES = (".asc", ".csv", ".tsv", ".txt", ".xls", ".dat", ".log")
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".ods")
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"  # Data Viewer's .xls files are text, and Excel's begin so
_BINARY_REMEDIES = {
    ".edf": "turn it into ASC with SR Research's edf2asc",
    ".idf": "turn it into text with SMI's IDF Converter",
    ".zip": "unpack it",
}


def _read_parquet(path: Path) -> pd.DataFrame:
    try:
        return pd.read_parquet(path)
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{path} is damaged or unfinished ({error}); write it again") from None


_FRAME_READERS = {
    ".json": read_coco,
    ".mat": read_osie,
    ".h5": read_pysaliency,
    ".hdf5": read_pysaliency,
    ".parquet": _read_parquet,
}


def is_dataset(path: Path) -> bool:
    return (path / "images.csv").exists()


def list_files(paths: PathLike | Sequence[PathLike]) -> tuple[list[Path], dict[str, str]]:
    """The files that may be recordings, each once, and the reason to pass over each other one."""
    found: dict[Path, Path] = {}
    passed_over = {}
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        if not path.exists():
            raise FileNotFoundError(f"{path} does not exist")
        for file in _below(path, ()) if path.is_dir() else [path]:
            if file.is_dir():
                passed_over[str(file)] = "is a data set, which is read only by itself"
            elif file is path or _may_be_recording(file):
                found.setdefault(file.resolve(), file)
            else:
                passed_over[str(file)] = "is no kind of recording"
    if not found:
        if not paths:
            raise ValueError("give at least one recording")
        sets = [name for name in passed_over if Path(name).is_dir()]
        remedy = f"; give one data set at a time, such as {sets[0]}" if sets else ""
        raise ValueError(
            f"{path} holds neither recordings nor images.csv and fixations.csv{remedy}"
        )
    return list(found.values()), passed_over


def _below(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    if is_dataset(folder):
        yield folder
    elif (real := folder.resolve()) not in above:  # a link can lead back up
        for path in sorted(folder.iterdir()):
            if not path.name.startswith((".", "~$", "__MACOSX")):
                yield from _below(path, (*above, real)) if path.is_dir() else [path]


def _may_be_recording(file: Path) -> bool:
    suffix = Path(file.name.lower().removesuffix(".gz")).suffix
    known = (*TEXT_SUFFIXES, *_WORKBOOK_SUFFIXES, *_BINARY_REMEDIES, *_FRAME_READERS)
    return suffix in known and file.is_file()


def readers(path: Path, options: ReadOptions) -> dict[str, Callable[[], Recording]]:
    """What reads the file, under the name "", or else each of its sheets, by name."""
    with path.open("rb") as file:
        old_workbook = file.read(4) == _OLD_WORKBOOK
    if not (path.suffix.lower() in _WORKBOOK_SUFFIXES or old_workbook):
        return {"": partial(_read_file, path, options)}
    found = list(sheets(path, options))
    if not found:
        raise NoRecordingError(f"{path} is empty")
    several = len(found) > 1
    return {
        name * several: partial(
            read_frame, frame, str(path) + f", sheet {name}" * several, options, row
        )
        for name, frame, row in found
    }


def _read_file(path: Path, options: ReadOptions) -> Recording:
    suffix = path.suffix.lower()
    if suffix in _BINARY_REMEDIES:
        raise NoRecordingError(f"{path} cannot be read directly; {_BINARY_REMEDIES[suffix]}")
    if path.name.endswith(bids.SUFFIX):
        return bids.read_bids(path, options)
    if suffix in _FRAME_READERS:
        return read_frame(_FRAME_READERS[suffix](path), str(path), options)
    if is_asc(path):
        return read_asc(path, options)
    recording = read_delimited(path, options)
    complete_pupil(recording, path, options)
    return recording
