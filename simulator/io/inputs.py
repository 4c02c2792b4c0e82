"""The images and videos below the paths that a user gives, and the names that they get."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from gazeforage.io.names import match_names, name_forms
from gazeforage.io.outputs import DATASET_TABLES, PathLike
from gazeforage.perception.images import IMAGE_SUFFIXES
from gazeforage.perception.video import VIDEO_SUFFIXES

# Pictures that cannot be read are listed too, so that none is passed over in silence.
UNREADABLE_SUFFIXES = {
    *(".heic", ".heif", ".hif", ".jxl", ".jxr", ".j2k", ".jpf", ".jpx", ".jps", ".apng", ".qoi"),
    *(".psb", ".xcf", ".exr", ".hdr", ".pfm", ".tga", ".pcx", ".dds", ".dcm"),
    *(".dng", ".cr2", ".cr3", ".crw", ".nef", ".nrw", ".arw", ".orf", ".raf", ".rw2", ".pef"),
}
STILL_SUFFIXES = IMAGE_SUFFIXES | UNREADABLE_SUFFIXES
MOVING_SUFFIXES = VIDEO_SUFFIXES - {".ts"}  # in a folder, that is more often source code
THUMBNAIL_FOLDERS = ("__MACOSX", "@eaDir")


class Scales(NamedTuple):
    """A data set's px/deg by file, and the files that one listed name fits alike."""

    ppd: dict[str, float]
    unclear: dict[str, str]


class InputFile(NamedTuple):
    """`name` is the one in tables; `ppd` is None where nothing states it."""

    name: str
    file: str  # a string, since a million `Path`s are heavy
    ppd: float | None = None
    from_folder: bool = False  # found in one, and not named by the user

    @property
    def path(self) -> Path:
        return Path(self.file)

    @property
    def is_video(self) -> bool:
        return _suffix(self.file) in VIDEO_SUFFIXES

    def require_file(self) -> None:
        """Reading a pipe would wait for ever."""
        if self.path.exists() and not self.path.is_file():
            raise OSError("it is not a file, or is a folder that cannot be listed")


def list_inputs(
    paths: Iterable[PathLike],
    ppd: float | None = None,
    *,
    videos: bool = True,
    exclude: Iterable[PathLike] = (),
) -> list[InputFile]:
    """Each file once, sorted by name: its path below the input folder, or a file's own name.

    Inputs whose names would clash are named from the folder that they have in common. Without
    `ppd`, the images of a data set take theirs from its images.csv. Within a folder, hidden
    files and what is in `exclude` (maps, or a cue) are passed over.
    """
    suffixes = STILL_SUFFIXES | MOVING_SUFFIXES if videos else STILL_SUFFIXES
    scales_of, excluded = cache(_scales), {os.path.realpath(path) for path in exclude}
    groups: list[tuple[str, list[str]]] = []
    seen: set[str] = set()
    # Sorting puts a folder before what it holds, and makes the order of arguments irrelevant.
    typed = {os.path.abspath(path): os.fspath(path) for path in paths}  # noqa: PTH100
    for path, given in sorted(typed.items()):
        if Path(path).is_dir():
            base = str(Path(path, "images")) if _is_dataset(path) else path
            files = list(_walk(base, suffixes, excluded))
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
        InputFile(
            name, file, _listed_ppd(file, scales_of) if ppd is None else ppd, file not in typed
        )
        for name, file in named
    )


def output_stems(names: Sequence[str]) -> list[str]:
    """Relative paths for the inputs' results: each name less its suffix, unless that clashes."""
    stems = [name[: len(name) - len(_suffix(name))] for name in names]
    uses = Counter(
        key for pair in zip(stems, names, strict=True) for key in {*map(str.lower, pair)}
    )
    return [s if uses[s.lower()] == 1 else name for s, name in zip(stems, names, strict=True)]


def dataset_ppd(file: PathLike) -> float | None:
    """The px/deg of a file below the images/ of a data set that lists it, or else None."""
    return _listed_ppd(os.path.abspath(file), _scales)  # noqa: PTH100


def dataset_tables(files: Iterable[PathLike]) -> list[Path]:
    """The tables of the data sets that hold these files, which no output may replace."""
    folders = {f for file in map(os.path.abspath, files) for f in _folders_with_images(file)}
    return [Path(f, name) for f in folders if _is_dataset(f) for name in DATASET_TABLES]


def image_files(folder: PathLike, names: Iterable[str]) -> dict[str, Path]:
    """The picture or video in `folder` that each name stands for, as far as there is one."""
    matches = match_names(names, _names_below(os.fspath(folder)))
    return {name: Path(folder, file) for name, file in matches.items()}


def _suffix(file: str) -> str:
    return os.path.splitext(file)[1].lower()  # noqa: PTH122


def _name(file: str, base: str) -> str:
    below = file[len(base) :].lstrip(os.sep).replace(os.sep, "/")
    return os.fsencode(below).decode(errors="backslashreplace")


def _names_below(folder: str) -> list[str]:
    return [_name(file, folder) for file in _walk(folder, STILL_SUFFIXES | MOVING_SUFFIXES)]


def _walk(
    folder: str, suffixes: Set[str], excluded: Set[str] = frozenset(), above: tuple[str, ...] = ()
) -> Iterator[str]:
    real = os.path.realpath(folder)
    if real in above or (above and real in excluded):  # a link can lead back up
        return
    try:
        with os.scandir(folder) as listing:
            entries = [(e.name, e.path, _is_folder(e)) for e in listing if e.name[0] != "."]
    except OSError:
        yield folder  # reading it fails in turn, and is reported like a bad image
        return
    only_images = _is_dataset(folder)  # its other folders hold masks and maps
    for name, path, is_folder in entries:
        if name in THUMBNAIL_FOLDERS or (only_images and name != "images"):
            continue
        if is_folder:
            yield from _walk(path, suffixes, excluded, (*above, real))
        elif _suffix(name) in suffixes and not (excluded and os.path.realpath(path) in excluded):
            yield path


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link to itself
        return False


def _folders_with_images(file: str) -> Iterator[str]:
    """The folders whose images/ holds the file, nearest first."""
    folder, marker = file, f"{os.sep}images{os.sep}"
    while marker in folder:
        folder = folder.rpartition(marker)[0]
        yield folder or os.sep


def _is_dataset(folder: str) -> bool:
    if not (Path(folder, "images.csv").is_file() and Path(folder, "images").is_dir()):
        return False
    from gazeforage.io.image_table import states_scale

    return states_scale(Path(folder, "images.csv"))


def _listed_ppd(file: str, scales_of: Callable[[str], Scales | None]) -> float | None:
    for folder in _folders_with_images(file):
        if (scales := scales_of(folder)) is not None:
            name = _name(file, str(Path(folder, "images")))
            if name in scales.unclear:
                raise ValueError(
                    f"{Path(folder, 'images.csv')} lists {scales.unclear[name]}, which may or may "
                    f"not be {name}; list each image by its whole path below images/"
                )
            return scales.ppd.get(name)
    return None


def _scales(folder: str) -> Scales | None:
    """None if the folder is no data set. It is read again only once it has changed."""
    try:
        table, images = Path(folder, "images.csv").stat(), Path(folder, "images").stat()
    except OSError:
        return None
    return _read_scales(folder, (table.st_mtime_ns, table.st_size, images.st_mtime_ns))


@lru_cache(maxsize=4)
def _read_scales(folder: str, stamp: object) -> Scales | None:
    if not _is_dataset(folder):
        return None
    from gazeforage.io.image_table import SCALE, read_image_table

    listed = read_image_table(Path(folder, "images.csv"), [SCALE])[SCALE].to_dict()
    files = _names_below(str(Path(folder, "images")))
    matches = match_names(listed, files)
    # A listed name stands for itself too, since the file may come later, in a folder below.
    ppd = listed | {file: listed[name] for name, file in matches.items()}
    unmatched = {name_forms(name)[-1]: name for name in listed if name not in matches}
    stems = {file: name_forms(file)[-1] for file in files if unmatched and file not in ppd}
    return Scales(ppd, {file: unmatched[stem] for file, stem in stems.items() if stem in unmatched})
