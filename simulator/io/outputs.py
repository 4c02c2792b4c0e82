"""Writing results so that no file is half written and nothing of the user's is lost.

An input is never replaced. Another existing file is replaced only if we wrote it as the same kind
of result, or by force. Our own formats say what they are. Any other file, such as a picture or a
table that looks just like a lab's, is known by its checksum in its folder's list of results.
"""

import hashlib
import json
import os
import shutil
import sys
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

PathLike = str | os.PathLike[str]

RESULTS_LIST = ".gazeforage-results"
DATASET_TABLES = ("images.csv", "fixations.csv", "trials.csv", "targets.csv")


class Kind(NamedTuple):
    """A kind of result. One without `recognises` is noted in its folder's list of results."""

    name: str
    recognises: Callable[[Path], bool] | None = None


def own_format(name: str) -> Kind:
    """The kind of the JSON that begins with `"format": name`, also as the header of an .npz."""

    def recognises(path: Path) -> bool:
        with path.open("rb") as file:
            head = b"".join(file.read(1024).split())
        start = head.find(b'{"') if head.startswith(b"PK") else 0
        return head.startswith(f'{{"format":"{name}"'.encode(), start)

    return Kind(name.removeprefix("gazeforage-"), recognises)


class OutputGuard:
    """Decides which files one command, or one `save`, may replace, and writes them.

    Parameters
    ----------
    inputs
        The files that are read. A folder stands for the tables and images of a data set in it.
        None, and names of no file (such as the model "human"), are passed over.
    force
        Replace any file that is no input.

    Examples
    --------
    >>> folder = tempfile.TemporaryDirectory()
    >>> with OutputGuard().writing(Path(folder.name, "a.csv"), "table of boxes") as scratch:
    ...     _ = scratch.write_text("x,y")
    >>> OutputGuard().check(Path(folder.name, "a.csv"), "table of boxes")
    >>> folder.cleanup()
    """

    def __init__(self, inputs: Iterable[PathLike | None] = (), force: bool = False) -> None:
        self._inputs, self.force = [path for path in inputs if path is not None], force

    def check(self, path: PathLike, kind: Kind | str) -> None:
        """Raise unless `path` may be written. Call it before long work; `writing` calls it too."""
        target = _real(path)
        self._check(Path(path), _as_kind(kind), target.parent, target.name)

    @contextmanager
    def writing(self, path: PathLike, kind: Kind | str) -> Iterator[Path]:
        """Yield a scratch path with the same suffix, which becomes `path` if the block succeeds."""
        kind, target = _as_kind(kind), _real(path)
        self.check(path, kind)
        with replacing(path) as scratch:
            yield scratch
            if kind.recognises is None:
                _note_results(target.parent, [_entry(kind, target.name, scratch)])

    def check_folder(self, path: PathLike, kind: str) -> list[str]:
        """`check` for a folder. Returns the files in it that are of an earlier such result."""
        folder = _real(path)
        if folder.exists() and not folder.is_dir():
            raise FileExistsError(f"{path} is a file; give the name of a folder")
        present = _names_below(folder)
        earlier = [name for name in present if _is_listed(folder, name, Kind(kind))]
        if present and not (earlier or self.force):
            raise FileExistsError(f"{path} exists already and is no {kind} {_NOT_OURS}")
        return earlier

    @contextmanager
    def writing_folder(self, path: PathLike, kind: str) -> Iterator[Path]:
        """Yield a scratch folder, whose files move into `path` if the block succeeds.

        Files of an earlier such result that the new one lacks are removed. Others always stay.
        """
        folder, as_kind = _real(path), Kind(kind)
        earlier = self.check_folder(path, kind)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(".partial", f".{folder.name}.", folder.parent) as scratch:
            yield Path(scratch)
            drafts = {name: Path(scratch, name) for name in _names_below(Path(scratch))}
            for name in drafts:
                self._check(folder / name, as_kind, folder, name)
            folder.mkdir(exist_ok=True)
            _note_results(folder, [_entry(as_kind, name, file) for name, file in drafts.items()])
            for name, draft in drafts.items():
                with replacing(folder / name) as file:
                    shutil.move(draft, file)
        for name in earlier:
            if name not in drafts and not self._is_input(folder / name):
                (folder / name).unlink()

    def _is_input(self, path: PathLike) -> bool:
        """Whether `path` is one of the inputs, under any name."""
        return _identity(path) in self._input_identities

    @cached_property
    def _input_identities(self) -> set[tuple[int, int] | None]:
        files = list(self._inputs)
        for folder in filter(os.path.isdir, self._inputs):
            files += [Path(folder, name) for name in DATASET_TABLES]
            files += Path(folder, "images").rglob("*")
        return set(map(_identity, files)) - {None}

    def _check(self, path: Path, kind: Kind, folder: Path, name: str) -> None:
        if not path.exists():
            return
        if not path.is_file():
            what = "a folder" if path.is_dir() else "a device or a pipe"
            raise IsADirectoryError(f"{path} is {what}; give the name of a file")
        if self._is_input(path):
            raise ValueError(f"{path} is an input; choose another name for the output")
        if self.force or not path.stat().st_size:  # an empty one is a placeholder, as from mktemp
            return
        if not _is_ours(folder, name, kind, path):
            raise FileExistsError(f"{path} exists already and is no {kind.name} {_NOT_OURS}")


_NOT_OURS = (
    "as gazeforage wrote it; choose another name, or replace it with --force (force=True in Python)"
)


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Like `OutputGuard.writing`, but replaces anything: for caches and scratch folders.

    The file keeps its mode, and a link keeps pointing to it.
    """
    target = _real(path)
    if target.is_dir():
        raise IsADirectoryError(f"{path} is a folder; give the name of a file")
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{uuid.uuid4().hex[:12]}.partial{Path(path).suffix}")
    try:
        if target.exists():
            scratch.touch(0o600)  # the file may be private
        yield scratch
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def is_result(path: PathLike, kind: Kind | str) -> bool:
    """Whether we wrote the file as this kind of result, and it is unchanged."""
    file = _real(path)
    return file.is_file() and _is_ours(file.parent, file.name, _as_kind(kind), Path(path))


def refuse_same_name(outputs: Iterable[PathLike | None]) -> None:
    """Raise if two of a command's outputs are one file."""
    seen = set()
    for path in filter(None, outputs):
        name = os.path.realpath(path)
        if (name := name if sys.platform == "linux" else name.casefold()) in seen:
            raise ValueError(f"two outputs have the same name, {path}; give each its own")
        seen.add(name)


def checksum(path: Path) -> str:
    """The file's SHA-256."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _as_kind(kind: Kind | str) -> Kind:
    return Kind(kind) if isinstance(kind, str) else kind


def _real(path: PathLike) -> Path:
    return Path(os.path.realpath(path))


def _identity(path: PathLike) -> tuple[int, int] | None:
    try:
        status = os.stat(path)  # noqa: PTH116  (a million `Path`s are slow to make)
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _names_below(folder: Path) -> list[str]:
    files = (file for file in folder.rglob("*") if file.is_file() and file.name != RESULTS_LIST)
    return [file.relative_to(folder).as_posix() for file in files]


def _entry(kind: Kind, name: str, content: Path) -> bytes:
    return json.dumps([name, kind.name, checksum(content)]).encode()


def _note_results(folder: Path, entries: list[bytes]) -> None:
    """Lines are only ever appended, so that commands can write side by side."""
    with (folder / RESULTS_LIST).open("ab", buffering=0) as file:
        file.write(b"\n" + b"\n".join(entries))


def _is_ours(folder: Path, name: str, kind: Kind, path: Path) -> bool:
    return kind.recognises(path) if kind.recognises else _is_listed(folder, name, kind)


def _is_listed(folder: Path, name: str, kind: Kind) -> bool:
    results = folder / RESULTS_LIST
    if not results.is_file():
        return False
    # The list grows while a million pictures are replaced, so it is read again only if need be.
    entry, known, status = _entry(kind, name, folder / name), _last_read(results), results.stat()
    if entry not in known.entries and known.stamp != (stamp := (status.st_size, status.st_mtime)):
        known.entries, known.stamp = set(results.read_bytes().splitlines()), stamp
    return entry in known.entries


@lru_cache(maxsize=8)
def _last_read(results: Path) -> SimpleNamespace:
    return SimpleNamespace(entries=set(), stamp=None)
