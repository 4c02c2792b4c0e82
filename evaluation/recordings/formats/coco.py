"""Reading JSON in the style of COCO-Search18; `gazeforage.io.coco` writes it."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from gazeforage.evaluation.recordings.formats.recording import SCANPATH_NUMBER, NoRecordingError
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
        raise NoRecordingError(f"{path} must hold a list of records with name, subject, X and Y")
    ours = {theirs: name for name, theirs in FIELD_NAMES.items()}
    columns: dict[str, list] = {}
    rows = 0
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict) or not {"name", "subject", "X", "Y"} <= set(record):
            raise ValueError(f"{path}, record {number}: it needs name, subject, X and Y")
        count = len(record["X"]) if isinstance(record["X"], list) else -1
        fields = {"index": list(range(count)), **record, SCANPATH_NUMBER: number}
        fields |= _target(fields, f"{path}, record {number}")
        for key, value in fields.items():
            name = ours.get(key, key)
            values = value if isinstance(value, list) or name in _LISTS else [value] * count
            fits = isinstance(values, list) and len(values) == count
            if fits and not any(isinstance(value, list | dict) for value in values):
                column = columns.setdefault(name, [])
                column += [None] * (rows - len(column)) + values
            elif name in (*_LISTS, *PER_SCANPATH):
                raise ValueError(
                    f"{path}, record {number}: {key} must be numbers or text, in a list as long "
                    "as X where it is one"
                )
        rows += count
    columns.pop("length", None)
    frame = pd.DataFrame(
        {name: pd.Series(values, dtype=object) for name, values in columns.items()}
    )
    return frame.infer_objects()


def _target(fields: dict[str, Any], place: str) -> dict[str, Any]:
    """The `task` is the target's name. Its `bbox`, which this takes out, is x, y, width, height."""
    box, name = fields.pop("bbox", None), fields.get("task")
    target = {"target_name": name} if isinstance(name, str) and name else {}
    if not box or fields.get("condition") == "absent":
        return target
    try:
        left, top, width, height = map(float, box)
    except (TypeError, ValueError):
        raise ValueError(f"{place}: bbox must be [x, y, width, height], not {box}") from None
    sides = {"left": left, "top": top, "right": left + width, "bottom": top + height}
    return target | {f"target_{side}": value for side, value in sides.items()}
