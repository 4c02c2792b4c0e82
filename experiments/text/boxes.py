"""Scene-text data sets: a folder of `images/` with `boxes.csv`, or with masks in `text/`."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from gazeforage.io.delimited import Table, read_table
from gazeforage.perception.images import IMAGE_SUFFIXES, read_image

CORNER_COLUMNS = ["x1", "y1", "x2", "y2", "x3", "y3", "x4", "y4"]


@dataclass(frozen=True)
class TextImage:
    """An image and its labels, each (n, 4, 2) corners (x, y) in pixels."""

    name: str
    path: Path
    words: np.ndarray
    illegible: np.ndarray  # neither hits nor misses, and not background


def read_text_set(folder: Path) -> list[TextImage]:
    """Every image of the set in order of name, those without text included."""
    if not (folder / "images").is_dir():
        raise FileNotFoundError(f"{folder} has no images/ folder; give a scene-text data set")
    paths = {
        path.relative_to(folder / "images").as_posix(): path
        for path in sorted((folder / "images").rglob("*"))
        if path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".")
    }
    none = np.zeros((0, 4, 2), np.float32)
    if (folder / "text").is_dir() and not (folder / "boxes.csv").exists():
        masks = {path.stem: path for path in (folder / "text").glob("*.png")}
        return [
            TextImage(name, path, _outline(masks[path.stem]) if path.stem in masks else none, none)
            for name, path in paths.items()
        ]
    table = read_table(folder / "boxes.csv", ["image", *CORNER_COLUMNS, "legible"])
    corners, legible = _corners(table), np.ones(len(table.cells), bool)
    if "legible" in table:
        flags = table.numbers("legible")
        table.refuse(~np.isin(flags, (0, 1)), "legible", "must be 0 or 1")
        legible = flags == 1
    names = table.text("image")
    table.refuse(~names.isin(paths).to_numpy(), "image", f"is not in {folder / 'images'}")
    rows = names.groupby(names).indices
    images = []
    for name, path in paths.items():
        own = rows.get(name, np.zeros(0, int))
        images.append(
            TextImage(name, path, corners[own[legible[own]]], corners[own[~legible[own]]])
        )
    return images


def _corners(table: Table) -> np.ndarray:
    table.require("image", *CORNER_COLUMNS)
    columns = []
    for column in CORNER_COLUMNS:
        columns.append(table.numbers(column))
        table.refuse(~(np.abs(columns[-1]) < 1e6), column, "is not a position in pixels; mend it")
    return np.stack(columns, axis=1).astype(np.float32).reshape(-1, 4, 2)


def _outline(mask: Path) -> np.ndarray:
    """The smallest rectangle round each region of a mask."""
    regions = (read_image(mask)[..., 0] > 127).astype(np.uint8)
    contours, _ = cv2.findContours(regions, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    corners = [cv2.boxPoints(cv2.minAreaRect(contour)) for contour in contours]
    return np.array(corners, np.float32).reshape(-1, 4, 2)
