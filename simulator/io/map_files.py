"""A user's own saliency, value or priority maps, from files."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from gazeforage.io.outputs import PathLike
from gazeforage.perception.images import MAX_PIXELS, read_grey_map

ROLES = ("saliency", "value", "priority")
SUFFIXES = (".npy", ".png", ".tif", ".tiff", ".jpg", ".jpeg")

# One map for every image, or a folder with a map for each.
MapSource = ArrayLike | PathLike


def given_maps(**sources: MapSource | None) -> dict[str, MapSource]:
    """The maps that were given, by role."""
    maps: dict[str, MapSource] = {}
    for role, source in sources.items():
        if isinstance(source, str | os.PathLike):
            if not Path(source).exists():
                raise FileNotFoundError(f"{source} does not exist; {role} is a file or a folder")
            maps[role] = Path(source).absolute()
        elif source is not None:
            maps[role] = source
    return maps


def describe_maps(maps: Mapping[str, MapSource]) -> dict[str, str]:
    """For a record: each one's path, or else its checksum."""

    def described(source: MapSource) -> str:
        if isinstance(source, Path):
            return str(source)
        if callable(source):
            return "function " + getattr(source, "__name__", type(source).__name__)
        return "array " + hashlib.sha256(np.asarray(source, float).tobytes()).hexdigest()[:16]

    return {role: described(source) for role, source in maps.items()}


def maps_for(maps: Mapping[str, MapSource], name: str, stem: str) -> dict[str, MapSource]:
    """One image's maps. A folder in which it has none stays, for `load_map` to refuse."""
    found = dict(maps)
    for role, source in maps.items():
        if isinstance(source, Path) and source.is_dir():
            files = (source / (base + end) for end in SUFFIXES for base in (stem, name))
            found[role] = next(filter(Path.is_file, files), source)
    return found


def load_map(source: MapSource) -> ArrayLike:
    if not isinstance(source, str | os.PathLike):
        return source
    path = Path(source)
    if path.is_dir():
        raise FileNotFoundError(
            f"{path} has no map for it; give the map the image's name, with {', '.join(SUFFIXES)}"
        )
    values = _read_array(path) if path.suffix.lower() == ".npy" else read_grey_map(path)
    if not values.any():
        raise ValueError(
            f"{path} is zero everywhere, so it shows nowhere to look; check its export"
        )
    return values


def refuse_turned(path: Path, shape: tuple[int, ...], image_shape: tuple[int, int]) -> None:
    """Raise if a map has its image's proportions, but on its side."""
    own, lean = (np.log(sides[-2] / sides[-1]) for sides in (shape, image_shape))
    if abs(lean) > 0.1 and abs(lean + own) < 0.05:
        raise ValueError(f"{path} lies on its side; a map is [y, x], upright as its image is shown")


def _read_array(path: Path) -> np.ndarray:
    try:
        values = np.lib.format.open_memmap(path, "r")
    except (ValueError, EOFError) as error:
        raise ValueError(f"{path} is not an array from numpy.save ({error})") from None
    if values.dtype.kind not in "biuf" or values.size > MAX_PIXELS:
        raise ValueError(f"{path} must hold at most {MAX_PIXELS:,} real numbers")
    return np.array(values)
