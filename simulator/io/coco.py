"""Writing scanpaths as JSON in the style of COCO-Search18: a list with one record for each."""

import json
from collections.abc import Collection, Iterable, Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from gazeforage.io.outputs import PathLike, replacing

# Columns that hold one value for a scanpath; any other column becomes a list.
PER_SCANPATH = (
    "image",
    "observer",
    "width",
    "height",
    "screen_width",
    "screen_height",
    "pixels_per_degree",
    "outcome",
)
FIELD_NAMES = {"image": "name", "observer": "subject", "x": "X", "y": "Y", "duration_ms": "T"}


def coco_records(frame: pd.DataFrame, of_trials: Collection[str] = ()) -> Iterator[str]:
    """One line of JSON for each scanpath of a table whose scanpaths' rows are adjacent.

    The columns `of_trials` also hold one value for a scanpath.
    """
    single = {*PER_SCANPATH, *of_trials}
    keys = frame[["image", "observer"]]
    starts = np.flatnonzero((keys != keys.shift()).any(axis=1)).tolist()
    columns = {
        str(name): values.astype(object).where(values.notna(), None).tolist()
        for name, values in frame.items()
    }
    for start, stop in pairwise([*starts, len(frame)]):
        record = {
            FIELD_NAMES.get(name, name): values[start if name in single else slice(start, stop)]
            for name, values in columns.items()
        }
        yield json.dumps(record | {"length": stop - start}, separators=(",", ":"))


def write_coco(records: Iterable[str], path: PathLike) -> None:
    """Write the lines of `coco_records` as one JSON list, holding only one of them at a time."""
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        file.write("[")
        for number, record in enumerate(records):
            file.write(("," if number else "") + "\n" + record)
        file.write("\n]\n")
