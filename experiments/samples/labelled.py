"""Recordings whose samples are labelled as in the Lund 2013 data, and the events in them."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline

from gazeforage.io.delimited import read_table
from gazeforage.samples.constants import Points

LABEL_COLUMNS = ("label_mn", "label_ra")  # one for each expert


class Label(IntEnum):
    FIXATION = 1
    SACCADE = 2
    OSCILLATION = 3
    PURSUIT = 4
    BLINK = 5
    UNDEFINED = 6


class LabelledSaccade(NamedTuple):
    """Sample numbers: the saccade lasts until `landing`, and its oscillation until `stop`."""

    recording: "LabelledRecording"
    start: int
    landing: int
    stop: int

    @property
    def chord(self) -> complex:
        """From the start to the landing, overshoot included."""
        return np.diff(self.recording.path(self.start, self.landing, 1))[0]

    @property
    def shift(self) -> complex:
        """From one fixation to the next."""
        return np.diff(self.recording.path(self.start, self.stop, 1))[0]


@dataclass(frozen=True, eq=False)
class LabelledRecording:
    """Evenly spaced gaze in degrees, NaN where lost, and `labels` as (experts, samples)."""

    name: str
    step_ms: float
    gaze: Points
    labels: NDArray[np.int64]

    def runs(self, label: Label) -> Iterator[tuple[int, int]]:
        """The start and stop of each such event, by one expert and then by the next."""
        for labels in self.labels:
            yield from _runs(labels == label)

    def saccades(self) -> Iterator[LabelledSaccade]:
        """Every expert's saccades that begin and end in view."""
        for labels in self.labels:
            oscillations = dict(_runs(labels == Label.OSCILLATION))
            for start, landing in _runs(labels == Label.SACCADE):
                stop = oscillations.get(landing, landing)
                around = slice(start - 1, stop + 1)
                hidden = np.isnan(self.gaze[around]).any() or Label.BLINK in labels[around]
                if start > 0 and stop < len(labels) and not hidden:
                    yield LabelledSaccade(self, start, landing, stop)

    def path(self, start: int, stop: int, segments: int) -> Points:
        """Waypoints at equal times of an event, which begins and ends between two samples."""
        places = np.linspace(start, stop, segments + 1) - 0.5
        return CubicSpline(np.arange(start - 1, stop + 1), self.gaze[start - 1 : stop + 1])(places)


def _runs(mask: NDArray[np.bool_]) -> list[tuple[int, int]]:
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def read_labelled(path: Path, ppd: float) -> LabelledRecording:
    """Read time_ms, x, y and `LABEL_COLUMNS`. Lost samples are empty or (0, 0)."""
    if not ppd > 0:
        raise ValueError(f"pixels per degree must be positive; got {ppd}")
    columns = ("time_ms", "x", "y", *LABEL_COLUMNS)
    table = read_table(path, columns)
    table.require(*columns)
    time, x, y, *labels = map(table.numbers, columns)
    for name, values in zip(LABEL_COLUMNS, labels, strict=True):
        table.refuse(~np.isin(values, list(Label)), name, "is no label; these run from 1 to 6")
    gaze = (x + 1j * y) / ppd
    gaze[gaze == 0] = np.nan
    if np.isfinite(gaze).sum() < 2:
        raise ValueError(f"{path} holds no gaze")
    table.refuse(np.isnan(time), "time_ms", "is missing")
    step = round(float(np.median(np.diff(time))), 2)
    even = np.abs(np.diff(time) - step) < step / 2
    table.refuse(np.r_[False, ~even], "time_ms", "breaks the pace; give lost samples their rows")
    return LabelledRecording(path.stem, step, gaze, np.array(labels, np.int64))
