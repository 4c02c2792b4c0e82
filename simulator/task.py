"""A task: what an observer looks for, and the maps that this gives it of an image."""

import hashlib
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from gazeforage.constants import Searching
from gazeforage.guidance.grid import Grid
from gazeforage.io.map_files import SUFFIXES, load_map
from gazeforage.perception.images import ImageSource
from gazeforage.perception.targets.cue import Cue
from gazeforage.perception.targets.features import colour_unlikeness, place_features
from gazeforage.perception.targets.target import Sighting, Target, TargetLike, as_target
from gazeforage.perception.targets.word import Word
from gazeforage.sources import Percept
from gazeforage.stopping import Stopping

MOST_LOG_GUIDANCE = 5.0  # from the mean: scenes unlike those of the fit must not hold the eye
AIM_DEG = 0.7  # how far within its outline a recognised thing begins to draw the eye fully

Layer = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Task:
    """The `target`, what the user gave for it, and the file that this came from."""

    given: TargetLike
    target: Target
    path: Path | None = None

    @classmethod
    def of(cls, find: TargetLike | None, cue: ImageSource | None) -> "Task | None":
        if find is not None and cue is not None:
            raise ValueError("give the target by example (cue) or by name (find), not both")
        if cue is not None:
            return cls(example := Cue(cue), as_target(example), example.path)
        if isinstance(find, str | os.PathLike) and Path(find).suffix.lower() in SUFFIXES:
            chances = np.asarray(load_map(find))
            if chances.dtype.kind == "u" and chances.max() > 1:  # white is certainty
                chances = chances / np.iinfo(chances.dtype).max
            return cls(chances, as_target(chances), Path(find))
        return None if find is None else cls(find, as_target(find))

    @property
    def record(self) -> dict[str, str]:
        """What tells this task from another, in a table's record."""
        given, check = self.given, self.target.check
        if isinstance(check, Word):
            return {"find": check.text, "detector": os.fspath(check.detector)}
        if isinstance(check, Cue):
            return {"cue": str(self.path or "array"), "pixels": _digest(check.pixels)}
        if isinstance(given, str):
            return {"find": given}
        if isinstance(given, Target) or callable(given):
            return {"function": getattr(check or self.target.value, "__name__", "unnamed")}
        return {"map": str(self.path or "array"), "pixels": _digest(np.asarray(given))}

    def stored(self) -> dict[str, Any]:
        """Text and arrays, from which `restored` makes it again."""
        record = self.record
        if "function" in record:
            raise ValueError("a target that is a function cannot be saved; use a cue, word or map")
        if isinstance(check := self.target.check, Cue):
            return {"cue": check.pixels}
        return {"find": np.asarray(self.given, np.float32)} if "map" in record else record

    @classmethod
    def restored(cls, stored: Mapping[str, Any]) -> "Task | None":
        find = stored.get("find")
        if "detector" in stored:
            find = Word(stored["find"], stored["detector"])
        return cls.of(find, stored.get("cue"))


def _digest(array: np.ndarray) -> str:
    return hashlib.sha256(array.tobytes() + str(array.shape).encode()).hexdigest()[:16]


class TaskMaps:
    """One image as a searcher perceives it. `grid` covers the image, perhaps at another size."""

    def __init__(self, percept: Percept, grid: Grid, task: Task, constants: Searching) -> None:
        self.percept, self.grid, self.task, self.constants = percept, grid, task, constants
        self._width_deg = grid.columns * grid.cell_deg

    @cached_property
    def sighting(self) -> Sighting:
        return self.task.target.sighting(self.percept.image)

    @cached_property
    def evidence(self) -> Layer:
        """The target's chance in each cell, or within the margin of that cell."""
        chances = self.sighting.chances
        reach = round(self.constants.margin_deg * chances.shape[1] / self._width_deg)
        side = 2 * min(reach, max(chances.shape)) + 1
        return self.grid.resample(cv2.dilate(chances, np.ones((side, side), np.uint8)))

    @cached_property
    def features(self) -> Layer:
        return place_features(self.percept.reduced, self.evidence, self._width_deg)

    def guidance(self, readout: Sequence[float]) -> Layer:
        """Where the target is expected, up to a factor, under these weights of the `features`."""
        unlike = colour_unlikeness(self.percept.reduced, self.evidence, self._width_deg)
        log_map = self.grid.resample(np.tensordot(np.array(readout, np.float32), self.features, 1))
        log_map -= self.constants.colour_weight * self.grid.resample(unlike)
        log_map = (log_map - log_map.mean()).clip(-MOST_LOG_GUIDANCE, MOST_LOG_GUIDANCE)
        if not isinstance(self.task.target.check, Cue):
            log_map += self.constants.recognition_weight * self._recognised()
        return np.exp(log_map)

    def stopping(self, searched: Grid) -> Stopping:
        """In our grid's pixels. Patience grows with the area of the grid that is `searched`."""
        grid, constants = self.grid, self.constants
        scale = np.array([grid.width, grid.height]) / self.percept.image.shape[1::-1]
        corners = self.sighting.instances.corners * scale
        margin = constants.margin_deg * grid.width / self._width_deg
        bounds = np.hstack([corners.min(axis=1) - margin, corners.max(axis=1) + margin])
        area_deg2 = searched.rows * searched.columns * searched.cell_deg**2
        saccades = max(area_deg2 / constants.area_per_look_deg2, constants.fewest_looks)
        return Stopping(bounds, saccades, constants.patience_spread)

    def _recognised(self) -> Layer:
        """Highest in the middle of the likeliest thing, where it is the root of its chance."""
        chances, sigma = self.sighting.chances, AIM_DEG / self.grid.cell_deg
        middles = cv2.GaussianBlur(self.grid.resample(chances), (0, 0), sigma)
        return middles * (np.sqrt(chances.max()) / (middles.max() + np.float32(1e-12)))


# The maps that a model with a task can name, beside those of `gazeforage.sources`.
TASK_SOURCES: dict[str, Callable[[TaskMaps], Layer]] = {
    "target_guidance": lambda maps: maps.guidance(maps.constants.readout),
    "target_evidence": lambda maps: 1 + maps.constants.evidence_gain * maps.evidence,
}
