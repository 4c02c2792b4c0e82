"""A table of scanpaths on disk, with its record beside it: writing both, and reading them back."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gazeforage import records
from gazeforage.guidance.fixations import ACTION_NAMES, FIXATION_ROW, Fixation
from gazeforage.guidance.proto_objects import MAX_OBJECTS
from gazeforage.image_scanpaths import ImageScanpaths
from gazeforage.io.names import match_names
from gazeforage.io.outputs import Kind, OutputGuard, checksum, own_format
from gazeforage.model import Model
from gazeforage.records import Record, read_record, record_path, write_record
from gazeforage.stopping import OUTCOMES

if TYPE_CHECKING:
    from gazeforage.io.delimited import Table

# A table without a checksum was written after its record, at no less than this rate.
WRITING_SLACK_S, WRITING_BYTES_PER_S = 5, 1e6


def _is_as_written(path: Path) -> bool:
    try:
        record = read_record(path)
        if record.checksum:
            return record.checksum == checksum(path)
        table = _read_cells(path, record)
        parts = _image_scanpaths(table, record)
    except (ValueError, OSError):
        return False
    # Without a checksum, it must be no younger than its record, and hold just what that lists.
    age_gap_s = path.stat().st_mtime - record_path(path).stat().st_mtime
    fixations, observers = record.viewing.fixations, record.viewing.observers
    lengths = [np.bincount(part.columns()["observer"])[1:] for part in parts]
    return (
        age_gap_s < WRITING_SLACK_S + path.stat().st_size / WRITING_BYTES_PER_S
        and set(table.header) - {"length"} == set(parts[0].columns())
        and len(parts) == len(record.geometry)
        and all(len(each) == observers and each.all() for each in lengths)
        and (fixations is None or all((each == fixations + 1).all() for each in lengths))
    )


TABLE, RECORD = Kind("table of scanpaths", _is_as_written), own_format(records.FORMAT.name)


@contextmanager
def writing_table(
    path: Path,
    guard: OutputGuard,
    settings: Mapping[str, Any],
    images: Iterable[tuple[str, Any]],
    model: Model,
) -> Iterator[Path]:
    """Yield a scratch path for the table. If the block succeeds, it and its record are stored."""
    with guard.writing(path, TABLE) as table, guard.writing(record_path(path), RECORD) as record:
        yield table
        write_record(record, {**settings, "table_sha256": checksum(table)}, images, model)


def read_table_and_record(path: Path) -> tuple[list[ImageScanpaths], Record]:
    """Each image's scanpaths, in the order of the record, and without their pictures."""
    if not path.exists():
        unfinished = path.with_name(path.name + ".unfinished").exists()
        problem = "is unfinished; run its command again to resume" if unfinished else "is missing"
        raise FileNotFoundError(f"{path} {problem}")
    record = read_record(path)
    return _image_scanpaths(_read_cells(path, record), record), record


def _image_scanpaths(table: "Table", record: Record) -> list[ImageScanpaths]:
    import pandas as pd

    table.require("image", *Fixation._fields)
    if table.cells.empty:
        raise ValueError(f"{table.path} holds no fixations")
    names, listed = table.text("image"), list(record.geometry)
    codes = pd.Index(listed).get_indexer(names.map(match_names(names.unique(), listed)))
    table.refuse(codes < 0, "image", f"is not in {record_path(Path(table.path))}")
    labels = _read_labels(table, record)
    as_text = ("action", "observer") if labels else ("action",)
    columns = {name: table.numbers(name) for name in Fixation._fields if name not in as_text}
    if labels:  # on each image, number the observers as they come
        trial = pd.factorize(pd.MultiIndex.from_arrays([codes, labels["observer"]]))[0]
        columns["observer"] = pd.Series(trial).groupby(codes).rank(method="dense").to_numpy()
    for name, values in columns.items():
        table.refuse(~(values >= 0), name, "must be a number, 0 or more")
    table.refuse(columns["proto_object"] > MAX_OBJECTS, "proto_object", "is no object's label")
    actions = pd.Index(ACTION_NAMES).get_indexer(table.text("action").str.strip().str.lower())
    table.refuse(actions < 0, "action", f"is none of {', '.join(ACTION_NAMES)}")
    ends = _read_outcomes(table) if record.model.searches else None
    rows = np.empty(len(codes), FIXATION_ROW)
    for name, values in (columns | {"action": actions}).items():
        rows[name] = values
    order = np.lexsort((columns["index"], columns["observer"], codes))
    present, starts = np.unique(codes[order], return_index=True)
    parts = []
    for code, own in zip(present, np.split(order, starts[1:]), strict=True):
        firsts = own[np.unique(rows["observer"][own], return_index=True)[1]]
        named = {name: values[firsts] for name, values in labels.items()} or None
        geometry = record.geometry[listed[code]]
        outcomes = None
        if ends is not None:
            outcomes = dict(zip(rows["observer"][firsts].tolist(), ends[firsts], strict=True))
        parts.append(
            ImageScanpaths(listed[code], *geometry, rows[own], None, named, outcomes=outcomes)
        )
    return [replace(part, spherical=record.viewing.spherical) for part in parts]


def _read_outcomes(table: "Table") -> np.ndarray:
    table.require("outcome")
    ends = table.text("outcome").str.strip().str.lower()
    table.refuse(~ends.isin(OUTCOMES).to_numpy(), "outcome", f"is none of {', '.join(OUTCOMES)}")
    return ends.to_numpy(object)


def _read_labels(table: "Table", record: Record) -> dict[str, np.ndarray]:
    """The columns that were taken from recorded trials, for every row."""
    from gazeforage.io.delimited import column_key

    labels: dict[str, np.ndarray] = {}
    for name, kind in record.trial_columns.items():
        table.require(key := column_key(name))
        if kind == "text":
            text = table.text(key).to_numpy(object)
            empty = table.cells[key].isna().to_numpy() | (text == "")
            labels[name] = np.where(empty, np.array(None), text)
        else:
            numbers = table.numbers(key)
            labels[name] = numbers.astype(np.int64) if (numbers % 1 == 0).all() else numbers
    return labels


def _read_cells(path: Path, record: Record) -> "Table":
    import pandas as pd

    from gazeforage.io.coco import FIELD_NAMES, PER_SCANPATH
    from gazeforage.io.delimited import Table, column_key, read_table, read_text

    if path.suffix.lower() not in (".parquet", ".json"):
        keys = ["image", "outcome", *Fixation._fields, *map(column_key, record.trial_columns)]
        return read_table(path, keys, verbatim=["image"])
    try:
        if path.suffix.lower() == ".parquet":
            frame = pd.read_parquet(path)
        else:
            frame = pd.DataFrame(json.loads(read_text(path)))
            frame = frame.rename(columns={theirs: ours for ours, theirs in FIELD_NAMES.items()})
            frame = frame.explode([name for name in Fixation._fields if name not in PER_SCANPATH])
            frame = frame.infer_objects()
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise ValueError(f"{path} is damaged, or not from `gazeforage simulate`: {error}") from None
    header = tuple(map(str, frame.columns))
    cells = frame.set_axis(range(1, len(frame) + 1)).set_axis([*map(column_key, header)], axis=1)
    return Table(path, cells, header)
