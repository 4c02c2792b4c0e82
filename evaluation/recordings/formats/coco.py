"""Reading JSON in the style of COCO-Search18; `gazeforage.io.coco` writes it."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from gazeforage.io.coco import FIELD_NAMES, PER_SCANPATH
from gazeforage.io.delimited import read_text

_LISTS = ("index", "x", "y", "onset_ms", "duration_ms", "action")


def read_coco(path: Path) -> pd.DataFrame:
    """A record's first fixation is the one at onset, unless the record has an index."""
    try:
        records = json.loads(read_text(path))
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"{path} is not valid JSON ({error}); export it again") from None
    if not isinstance(records, list) or not records:
        raise ValueError(f"{path} must hold a list of records with name, subject, X and Y")
    columns: dict[str, list] = {name: [] for name in (*PER_SCANPATH, *_LISTS, "trial")}
    used = {"index", "trial"}
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict) or not {"name", "subject", "X", "Y"} <= set(record):
            raise ValueError(f"{path}, record {number}: it needs name, subject, X and Y")
        count = len(record["X"]) if isinstance(record["X"], list) else -1
        defaults = {"index": list(range(count)), "trial": [number] * count}
        for name, column in columns.items():
            key = FIELD_NAMES.get(name, name)
            if key not in record or name == "trial":
                column += defaults.get(name) or [None] * count
                continue
            used.add(name)
            values = [record[key]] * count if name in PER_SCANPATH else record[key]
            if not isinstance(values, list) or len(values) != count:
                raise ValueError(f"{path}, record {number}: {key} must be a list as long as X")
            if any(isinstance(value, list | dict) for value in values):
                raise ValueError(f"{path}, record {number}: {key} must hold numbers or text")
            column += values
    frame = pd.DataFrame(
        {name: np.array(columns[name], object) for name in columns if name in used}
    )
    return frame.infer_objects()
