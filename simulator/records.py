"""The record beside a table of scanpaths, which tells how the table was made."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gazeforage.model import Model
from gazeforage.perception.stored_formats import StoredFormat, loading, read_json
from gazeforage.settings import Viewing, pixels_per_degree, whole_number
from gazeforage.version import VERSION

FORMAT = StoredFormat(
    "gazeforage-record", "a record", "`gazeforage simulate`", version_key="format_version"
)
MAX_FILE_BYTES = 2**31


class Record(NamedTuple):
    """`geometry` has each image's width, height and px/deg. Early records have no `checksum`.

    `trial_columns` tells which labels are "text" and which "numbers", if the table has labels.
    `entries` is all that the file holds.
    """

    model: Model
    viewing: Viewing
    geometry: dict[str, tuple[int, int, float]]
    checksum: str | None
    maps: dict[str, str]
    trial_columns: dict[str, str]
    entries: Mapping[str, Any]


def record_path(table: Path) -> Path:
    """Beside the table's name or, if only that one exists, beside the file that it links to."""
    named, real = (Path(f"{path}.record.json") for path in (table, os.path.realpath(table)))
    return real if real.exists() and not named.exists() else named


def record_settings(model: Model, viewing: Viewing) -> dict[str, Any]:
    """The part of a record that all of its images share."""
    return {
        **FORMAT.stamp,
        "version": VERSION,
        "model": model.name,
        "model_fingerprint": model.fingerprint,
        **asdict(viewing),
        **({"task": model.task.record} if model.task else {}),
    }


def trial_settings(labels: Mapping[str, np.ndarray]) -> dict[str, Any]:
    """What a record says instead if its scanpaths stand for recorded trials, of any lengths."""
    kinds = {name: "text" if v.dtype == object else "numbers" for name, v in labels.items()}
    return dict.fromkeys(("observers", "duration", "fixations")) | {"trial_columns": kinds}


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


def read_record(table: Path) -> Record:
    path = record_path(table)
    if not path.is_file():
        raise FileNotFoundError(
            f"{path} is missing; keep it beside its table, or read the table alone with pandas"
        )
    with loading(path):
        record = FORMAT.upgraded(read_json(path, MAX_FILE_BYTES))
        given = {name: record[name] for name in ("observers", "duration", "fixations", "seed")}
        given |= {
            field.name: record[field.name] for field in fields(Viewing) if field.name in record
        }
        geometry = {}
        for name, entry in record["images"].items():
            width, height = (whole_number(side, entry[side], 1) for side in ("width", "height"))
            ppd = pixels_per_degree(entry["pixels_per_degree"], width, height)
            geometry[name] = width, height, ppd
        model = Model.from_dict(record["model_definition"])
        maps, columns = (dict(record.get(name, {})) for name in ("maps", "trial_columns"))
        viewing, checksum = Viewing.of(**given), record.get("table_sha256")
        return Record(model, viewing, geometry, checksum, maps, columns, record)
