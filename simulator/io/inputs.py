"""The images and videos below the paths that a user gives, and the names that they get."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from gazeforage.io.outputs import PathLike
from gazeforage.perception.images import IMAGE_SUFFIXES
from gazeforage.perception.video import VIDEO_SUFFIXES

# Photographs that cannot be read are listed too, so that none is passed over in silence.
UNREADABLE_SUFFIXES = frozenset({".heic", ".heif", ".jxl", ".dng", ".cr2", ".cr3", ".nef", ".arw"})
THUMBNAIL_FOLDERS = ("__MACOSX", "@eaDir")

Geometry = Callable[[str], dict[str, float] | None]


class InputFile(NamedTuple):
    """`name` is the one in tables; `ppd` is None where nothing states it."""

    name: str
    file: str  # a string, since a million `Path`s are heavy
    ppd: float | None = None

    @property
    def path(self) -> Path:
        return Path(self.file)

    @property
    def is_video(self) -> bool:
        return _suffix(self.file) in VIDEO_SUFFIXES


def list_inputs(
    paths: Iterable[PathLike],
    ppd: float | None = None,
    *,
    videos: bool = True,
    exclude: Iterable[PathLike] = (),
) -> list[InputFile]:
    """Each file once, sorted by name: its path below the input folder, or a file's own name.

    Inputs whose names would clash are named from the folder that they have in common. Without
    `ppd`, the images of a data set take theirs from its images.csv. The folders in `exclude`
    (where the command writes) and hidden files are passed over.
    """
    suffixes = IMAGE_SUFFIXES | UNREADABLE_SUFFIXES | (VIDEO_SUFFIXES if videos else frozenset())
    suffixes -= {".ts"}  # in a folder, that is more often source code
    geometry, excluded = cache(_read_geometry), {os.path.realpath(path) for path in exclude}
    groups: list[tuple[str, list[str]]] = []
    seen: set[str] = set()
    # Sorting puts a folder before what it holds, and makes the order of arguments irrelevant.
    for path, given in sorted({os.path.abspath(p): os.fspath(p) for p in paths}.items()):  # noqa: PTH100
        if Path(path).is_dir():
            base = str(Path(path, "images")) if geometry(path) is not None else path
            files = list(_walk(base, suffixes, geometry, excluded, ()))
            if not files:
                kinds = "images or videos" if videos else "images"
                raise ValueError(f"{given} holds no {kinds}, nor do the folders in it")
        elif os.path.lexists(path):
            base, files = str(Path(path).parent), [path]
        else:
            raise FileNotFoundError(f"{given} does not exist; give an image or a folder")
        groups.append((base, [file for file in files if file not in seen]))
        seen.update(files)
    if not groups:
        raise ValueError("no input was given; name an image or a folder")
    named = [(_name(file, base), file) for base, files in groups for file in files]
    if len({name for name, _ in named}) < len(named):
        common = os.path.commonpath([base for base, _ in groups])
        named = [(_name(file, common), file) for _, file in named]
    return sorted(
        InputFile(name, file, dataset_ppd(file, geometry) if ppd is None else ppd)
        for name, file in named
    )


def output_stems(names: Sequence[str]) -> list[str]:
    """Relative paths for the inputs' results: each name less its suffix, unless that clashes."""
    stems = [name[: len(name) - len(_suffix(name))] for name in names]
    uses = Counter(
        key for pair in zip(stems, names, strict=True) for key in {*map(str.lower, pair)}
    )
    return [s if uses[s.lower()] == 1 else name for s, name in zip(stems, names, strict=True)]


def dataset_ppd(file: str, geometry: Geometry | None = None) -> float | None:
    """The px/deg of a file (an absolute path) below the images/ of a data set that lists it."""
    folder, marker = file, f"{os.sep}images{os.sep}"
    while marker in folder:
        folder = folder.rpartition(marker)[0]
        if listed := (geometry or _read_geometry)(folder or os.sep):
            return listed.get(_name(file, folder + marker))
    return None


def _suffix(file: str) -> str:
    return os.path.splitext(file)[1].lower()  # noqa: PTH122


def _name(file: str, base: str) -> str:
    below = file[len(base) :].lstrip(os.sep).replace(os.sep, "/")
    return os.fsencode(below).decode(errors="backslashreplace")


def _walk(
    folder: str,
    suffixes: frozenset[str],
    geometry: Geometry,
    excluded: set[str],
    above: tuple[str, ...],
) -> Iterator[str]:
    real = os.path.realpath(folder)
    if real in above or (above and real in excluded):  # a link can lead back up
        return
    try:
        with os.scandir(folder) as listing:
            entries = [(e.name, e.path, e.is_dir()) for e in listing if not e.name.startswith(".")]
    except OSError:
        yield folder  # reading it fails in turn, and is reported like a bad image
        return
    # The other folders of a data set hold masks and maps.
    is_dataset = any(name == "images.csv" for name, _, _ in entries) and geometry(folder)
    for name, path, is_folder in entries:
        if name in THUMBNAIL_FOLDERS or (is_dataset and name != "images"):
            continue
        if is_folder:
            yield from _walk(path, suffixes, geometry, excluded, (*above, real))
        elif _suffix(name) in suffixes:
            yield path


def _read_geometry(folder: str) -> dict[str, float] | None:
    """Each image's px/deg if the folder is a data set, or else None."""
    path = Path(folder, "images.csv")
    if not (path.is_file() and Path(folder, "images").is_dir()):
        return None
    status = path.stat()
    return _read_scales(path, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=4)
def _read_scales(path: Path, modified_ns: int, size: int) -> dict[str, float] | None:
    from gazeforage.io.delimited import column_key, read_table, read_text

    if "pixels_per_degree" not in column_key(read_text(path)[: 2**16]):
        return None
    table = read_table(path, ["image", "pixels_per_degree"])
    table.require("image", "pixels_per_degree")
    ppd = table.numbers("pixels_per_degree")
    table.refuse(~(ppd > 0), "pixels_per_degree", "must be a positive number")
    return dict(zip(table.text("image"), ppd.tolist(), strict=True))
