"""Regions in a table: a row for each box, circle, polygon or mask, or for each corner."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd

from gazeforage.evaluation.regions.masks import read_masks
from gazeforage.evaluation.regions.shapes import Polygon, Region, box, ellipse
from gazeforage.io.delimited import Table, column_key, read_header, read_rows

_HEADINGS = {
    "image": "image_name stimulus stimulus_name picture file filename file_name media media_name",
    "region": "region_name aoi aoi_name roi ia_label label name class category object",
    "left": "xmin x_min min_x ia_left",
    "top": "ymin y_min min_y ia_top",
    "right": "xmax x_max max_x ia_right",
    "bottom": "ymax y_max max_y ia_bottom",
    "x": "",
    "y": "",
    "width": "w",
    "height": "h",
    "centre_x": "center_x x_centre x_center cx",
    "centre_y": "center_y y_centre y_center cy",
    "radius": "r",
    "points": "polygon vertices corners coordinates",
    "mask": "mask_file",
    "part": "id region_id aoi_id",
    "shape": "shape_type type",
}
_KNOWN = [key for role, others in _HEADINGS.items() for key in (role, *others.split())]
_KNOWN += [f"{axis}{mark}{n}" for axis in "xy" for mark in ("", "_") for n in range(5)]
_SHAPES: dict[str, Callable[..., np.ndarray]] = {
    "left top right bottom": box,
    "left top width height": lambda x, y, w, h: box(x, y, x + w, y + h),
    "centre_x centre_y radius": lambda x, y, r: ellipse(x, y, r, r),
    "centre_x centre_y width height": lambda x, y, w, h: box(
        x - w / 2, y - h / 2, x + w / 2, y + h / 2
    ),
    "x y radius": lambda x, y, r: ellipse(x, y, r, r),
    "x y width height": lambda x, y, w, h: box(x, y, x + w, y + h),
}
_NUMBER = r"[-+]?\d+(?:\.\d+)?"
_EVERY_IMAGE, _ROUND = ("*", "all"), ("ellipse", "oval", "circle")


def read_region_table(source: Path | pd.DataFrame) -> list[Region]:
    """Without a column of images, each region is on all. Without names, the file gives one."""
    table = _with_roles(_cells(source))
    count, default = len(table.cells), "region" if isinstance(source, pd.DataFrame) else source.stem
    names = _texts(table, "region").replace("", default)
    images = _texts(table, "image")
    if "image" in table:
        table.refuse((images == "").to_numpy(), "image", "is empty; name one, or * for every image")
    columns = {name: table.numbers(name) for name in table.cells if _is_numeric(name)}
    rows = [{n: v[row] for n, v in columns.items() if not np.isnan(v[row])} for row in range(count)]
    regions: list[Region] = []
    for place, numbers in _joined_corners(table, rows):
        where = f"{table.path}, {'line' if table.separator else 'row'} {table.cells.index[place]}"
        cells, name, image = table.cells.iloc[place], names.iloc[place], images.iloc[place]
        image = None if image.casefold() in ("", *_EVERY_IMAGE) else image
        if mask := cells.get("mask"):
            regions += read_masks(Path(table.path).parent / mask, name, image)
            continue
        try:
            corners = _corners(numbers, cells.get("points", ""))
            is_round = cells.get("shape", "").casefold() in _ROUND and len(corners) == 4
            shape = Polygon(_inscribed(corners) if is_round else corners)
        except ValueError as error:
            raise ValueError(f"{where}: cannot read the region {name}: {error}") from None
        regions.append(Region(name, image, shape, where))
    return regions


def _cells(source: Path | pd.DataFrame) -> Table:
    if isinstance(source, Path):
        known = [*_KNOWN, *(f"{key}_px" for key in _KNOWN)]
        header = read_header(source, known)
        return read_rows(header, [key for key in header.cells if key])
    cells = source.rename(columns=lambda name: column_key(str(name)))
    cells = cells.astype(object).where(cells.notna(), "").map(_as_text)
    return Table("regions", cells.set_axis(range(1, len(cells) + 1)), tuple(cells.columns))


def _as_text(value: object) -> str:
    return str(value.tolist() if isinstance(value, np.ndarray) else value)


def _with_roles(table: Table) -> Table:
    """The columns under the first of their `_HEADINGS`, and corners as x1, y1 and so on."""
    keys = {re.sub(r"^([xy])_(\d+)$", r"\1\2", key.removesuffix("_px")): key for key in table.cells}
    roles = {key: keys[key] for key in keys if re.fullmatch(r"[xy]\d+", key)}
    for role, others in _HEADINGS.items():
        if present := [keys[key] for key in (role, *others.split()) if key in keys]:
            roles[role] = present[0]
    unknown = [key for key in table.cells if key not in roles.values()]
    texts = [key for key in unknown if table.text(key).str.contains(r"[^\W\d_]").any()]
    for role, suspects in (("image", unknown), ("region", texts)):
        if role not in roles and suspects:
            raise ValueError(
                f"{table.path} has no column {role}; if {suspects[0]} is that, rename it, and "
                "else remove it"
            )
    return replace(table, cells=table.cells[list(roles.values())].set_axis(list(roles), axis=1))


def _is_numeric(role: str) -> bool:
    return role not in ("image", "region", "points", "mask", "part", "shape")


def _texts(table: Table, role: str) -> pd.Series:
    return table.text(role) if role in table else pd.Series([""] * len(table.cells))


def _joined_corners(table: Table, rows: list[dict]) -> Iterator[tuple[int, dict]]:
    """Each shape's first row and numbers. Successive rows of just x and y are one polygon."""
    keys = zip(*(_texts(table, role) for role in ("image", "region", "part")), strict=True)
    labels = [
        key if set(row) == {"x", "y"} else n
        for n, (key, row) in enumerate(zip(keys, rows, strict=True))
    ]
    for label, members in groupby(range(len(rows)), labels.__getitem__):
        places = list(members)
        corners = {f"{axis}{n}": rows[n].get(axis) for n in places for axis in "xy"}
        yield places[0], corners if isinstance(label, tuple) else rows[places[0]]


def _inscribed(corners: np.ndarray) -> np.ndarray:
    (x, y), (width, height) = corners.mean(axis=0), np.ptp(corners, axis=0)
    return ellipse(x, y, width / 2, height / 2)


def _corners(numbers: dict[str, float], text: str) -> np.ndarray:
    for roles, shape in _SHAPES.items():
        if set(roles.split()) <= set(numbers):
            if min(numbers.get(side, 1) for side in ("width", "height", "radius")) <= 0:
                raise ValueError("its size must be positive")
            return shape(*(numbers[role] for role in roles.split()))
    numbered = sorted((key for key in numbers if key[1:].isdigit()), key=lambda k: (int(k[1:]), k))
    values = [numbers[key] for key in numbered] or list(map(float, re.findall(_NUMBER, text)))
    if not values or len(values) % 2:
        raise ValueError(
            "give left, top, right and bottom; or x, y, width and height; or a polygon's corners "
            "as x1, y1, x2, y2 and so on; or a mask's file under the heading mask"
        )
    return box(*values) if len(values) == 4 else np.reshape(values, (-1, 2))
