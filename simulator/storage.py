"""A scanpath table on disk with its record beside it: writing both, and reading them back."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gazeforage.guidance.proto_objects import MAX_OBJECTS
from gazeforage.guidance.walk import COLUMNS
from gazeforage.io.outputs import PathLike, refuse_overwrite, replacing
from gazeforage.io.tables import format_of
from gazeforage.model import Model
from gazeforage.scanpaths import (
    ACTION_NAMES,
    RECORD_FORMAT,
    RECORD_VERSION,
    ImageScanpaths,
    Scanpaths,
    record_settings,
)
from gazeforage.settings import Viewing, pixels_per_degree, whole_number

if TYPE_CHECKING:
    from gazeforage.io.delimited import Table


def record_path(table: Path) -> Path:
    return table.with_name(table.name + ".record.json")


def write_record(
    path: Path, settings: Mapping[str, Any], images: Iterable[tuple[str, Any]], model: Model
) -> None:
    """One line for each setting and image, holding only one of them at a time."""
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write("{\n")
        file.writelines(f" {json.dumps(k)}: {json.dumps(v)},\n" for k, v in settings.items())
        file.write(' "images": {')
        for number, (name, geometry) in enumerate(images):
            file.write(f"{',' if number else ''}\n  {json.dumps(name)}: {json.dumps(geometry)}")
        file.write(f'\n }},\n "model_definition": {json.dumps(model.to_dict())}\n}}\n')


def save_scanpaths(paths: Scanpaths, path: Path) -> None:
    encode, join = format_of(path)
    refuse_overwrite(path, [p.source for p in paths.images if isinstance(p.source, Path)])
    with replacing(record_path(path)) as record, replacing(path) as table:
        join((encode(part.columns()) for part in paths.images), table)
        geometry = ((part.name, part.geometry) for part in paths.images)
        write_record(record, record_settings(paths.model, paths.viewing), geometry, paths.model)
        record_path(path).unlink(missing_ok=True)  # the old one must not describe the new table


def read_scanpaths(path: PathLike, images: PathLike | None = None) -> Scanpaths:
    """Read what `simulate` or `Scanpaths.save` wrote. Plots show the pictures in `images`."""
    import pandas as pd

    path = Path(path)
    table = _read_cells(path)
    table.require("image", *COLUMNS)
    model, viewing, geometry = _read_record(path)
    names = table.text("image")
    table.refuse(~names.isin(geometry).to_numpy(), "image", f"is not in {record_path(path)}")
    if not len(names):
        raise ValueError(f"{path} holds no fixations")
    columns = {name: table.numbers(name) for name in COLUMNS if name != "action"}
    for name, values in columns.items():
        table.refuse(~(values >= 0), name, "must be a number, 0 or more")
    table.refuse(columns["proto_object"] > MAX_OBJECTS, "proto_object", "is no object's label")
    actions = pd.Index(ACTION_NAMES).get_indexer(table.text("action").str.lower())
    table.refuse(actions < 0, "action", f"is none of {', '.join(ACTION_NAMES)}")
    rows = np.column_stack([(columns | {"action": actions - 1})[name] for name in COLUMNS])
    codes = pd.Index(geometry).get_indexer(names)
    order = np.lexsort((columns["index"], columns["observer"], codes))
    present, starts = np.unique(codes[order], return_index=True)
    listed, folder = list(geometry), None if images is None else Path(images)
    if folder and (folder / "images.csv").is_file():
        folder /= "images"
    parts = [
        ImageScanpaths(name, *geometry[name], part, folder / name if folder else None)
        for name, part in zip(
            (listed[code] for code in present), np.split(rows[order], starts[1:]), strict=True
        )
    ]
    return Scanpaths(parts, model, viewing)


def _read_cells(path: Path) -> "Table":
    import pandas as pd

    from gazeforage.io.coco import FIELD_NAMES, PER_SCANPATH
    from gazeforage.io.delimited import Table, read_table, read_text

    if not path.exists() and path.with_name(path.name + ".unfinished").exists():
        raise FileNotFoundError(f"{path} is unfinished; run its command again to resume")
    if path.suffix.lower() not in (".parquet", ".json"):
        return read_table(path, ["image", *COLUMNS])
    try:
        if path.suffix.lower() == ".parquet":
            frame = pd.read_parquet(path)
        else:
            frame = pd.DataFrame(json.loads(read_text(path)))
            frame = frame.rename(columns={theirs: ours for ours, theirs in FIELD_NAMES.items()})
            frame = frame.explode([name for name in COLUMNS if name not in PER_SCANPATH])
            frame = frame.infer_objects()
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise ValueError(f"{path} is damaged, or not from `gazeforage simulate`: {error}") from None
    return Table(path, frame.set_axis(range(1, len(frame) + 1)), tuple(map(str, frame.columns)))


def _read_record(table: Path) -> tuple[Model, Viewing, dict[str, tuple[int, int, float]]]:
    path = record_path(table)
    if not path.is_file():
        raise FileNotFoundError(
            f"{path} is missing; keep it beside its table, or read the table alone with pandas"
        )
    try:
        record = json.loads(path.read_bytes())
        if (record["format"], record["format_version"]) != (RECORD_FORMAT, RECORD_VERSION):
            raise ValueError(f"it is not version {RECORD_VERSION}; upgrade gazeforage")
        viewing = Viewing(*(record[n] for n in ("observers", "duration", "fixations", "seed")))
        geometry = {}
        for name, entry in record["images"].items():
            width, height = (whole_number(side, entry[side], 1) for side in ("width", "height"))
            ppd = pixels_per_degree(entry["pixels_per_degree"], width, height)
            geometry[name] = width, height, ppd
        return Model.from_dict(record["model_definition"]), viewing, geometry
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        problem = f"it lacks the entry {error}" if isinstance(error, KeyError) else error
        raise ValueError(f"cannot read the record {path}: {problem}") from None
