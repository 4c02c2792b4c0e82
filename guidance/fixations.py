"""A fixation, and many of them as an array with the same fields."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazeforage.guidance.memory import ACTIONS

ACTION_NAMES = ("onset", *ACTIONS)
ONSET_ACTION = ACTION_NAMES.index("onset")


class Fixation(NamedTuple):
    """Where an observer looks, in pixels, and when, in ms since the viewing began."""

    observer: int
    index: int  # type: ignore[assignment]  # 0 at onset; it hides tuple.index
    x: float
    y: float
    onset_ms: float
    duration_ms: float
    action: str  # what led here, one of `ACTION_NAMES`
    proto_object: int  # the label of the value map's proto-object at this point, or 0

    @property
    def end_ms(self) -> float:
        return self.onset_ms + self.duration_ms


# In an array, the action is its place in `ACTION_NAMES`.
FIXATION_ROW = np.dtype(
    [(name, "f8" if kind is float else "i8") for name, kind in Fixation.__annotations__.items()]
)
Fixations = NDArray[np.void]


def as_rows(fixations: Iterable[Fixation]) -> Fixations:
    coded = (tuple(f._replace(action=ACTION_NAMES.index(f.action))) for f in fixations)  # type: ignore[arg-type]
    return np.fromiter(coded, FIXATION_ROW)


def positions(rows: Fixations) -> NDArray[np.float64]:
    """The rows' x and y as an array of (fixations, 2)."""
    return np.column_stack([rows["x"], rows["y"]])
