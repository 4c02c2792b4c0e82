"""One eye that moves over the frames of a camera whose pose is not known."""

import numpy as np
from numpy.typing import NDArray

from gazeforage.guidance.grid import Grid
from gazeforage.guidance.proto_objects import MAX_OBJECTS, ProtoObject
from gazeforage.image_scanpaths import ACTION_NAMES
from gazeforage.model import Model
from gazeforage.robot.gaze import Gaze
from gazeforage.robot.steering import Weights, cell_weights, standing_weights
from gazeforage.video.audience import ACTION, DURATION, INDEX, LATE_S, ONSET, Audience
from gazeforage.video.watching import Watching


class FixedEye:
    """`in_range` marks the cells that a head could point at."""

    STATE = ("objects",)

    def __init__(self, audience: Audience, in_range: Weights) -> None:
        self.audience, self.grid, self.in_range = audience, audience.grid, in_range
        self.weights = self._now = in_range
        self.objects = np.zeros((MAX_OBJECTS, len(ProtoObject._fields)))
        audience.steer = lambda landscape: landscape.with_priority(self._now)
        self._note_objects()

    @property
    def parts(self) -> tuple[object, ...]:
        return self, self.audience, self.audience.footage

    @property
    def track(self) -> NDArray[np.float64]:
        return self.audience.tracks[0]

    def change_model(self, model: Model, watching: Watching) -> None:
        self.audience.change_model(model, watching)

    def restrict(self, priority: Weights | None, reachable: Weights | None) -> None:
        self.weights = standing_weights(priority, reachable, *_edges(self.grid), self.in_range)

    def step(
        self, frame: NDArray[np.uint8] | None, time_s: float, priority: Weights | None, leave: bool
    ) -> Gaze:
        """`frame` is None for the one that the eye opened on. `leave` ends the fixation."""
        audience, row = self.audience, self.audience.fixations[0]
        self._now, index = self.weights, row[INDEX]
        if priority is not None:
            weights = self.weights * cell_weights(priority, *_edges(self.grid), strict=False)
            self._now = weights if weights.any() else self.weights
        if cut := frame is not None and audience.show(frame, time_s):
            self.objects[:] = 0
        # Shifts that fell due between two distant frames were never carried out.
        row[DURATION] = max(row[DURATION], 1000 * (time_s - LATE_S) - row[ONSET])
        if leave or not self._allows(audience.gaze()[0]):
            row[DURATION] = 1000 * time_s - row[ONSET]
            audience.shift(0)
        audience.catch_up(time_s)
        if shifted := bool(row[INDEX] > index):
            self._note_objects()
        point = audience.gaze()[0]
        x, y = (point if self._allows(point) else audience.foragers[0].gaze).tolist()
        return Gaze(
            x,
            y,
            ACTION_NAMES[int(row[ACTION]) + 1],
            float(row[DURATION]),
            float(min(row[DURATION], audience.ends_ms[0] - 1000 * time_s)),
            int(row[INDEX]),
            shifted,
            self._objects_now(),
            cut,
        )

    def _allows(self, point: NDArray[np.float64]) -> bool:
        column, row = self.grid.to_cells(point).astype(int)
        return bool(self._now[row, column] > 0)

    def _note_objects(self) -> None:
        self.objects = object_table(self.audience.landscape.proto_objects())
        self.audience.marks = self.objects[:, 1:3] / (self.grid.width, self.grid.height)

    def _objects_now(self) -> tuple[ProtoObject, ...]:
        places = self.audience.footage.moved(self.audience.marks)
        inside = np.abs(places - 0.5).max(axis=1) < 0.5
        return objects_at(self.objects, places * (self.grid.width, self.grid.height), inside)


def object_table(objects: list[ProtoObject]) -> NDArray[np.float64]:
    """A row for each proto-object, then rows of zeros."""
    table = np.zeros((MAX_OBJECTS, len(ProtoObject._fields)))
    table[: len(objects)] = np.reshape(objects, (-1, table.shape[1]))
    return table


def objects_at(
    table: NDArray[np.float64], pixels: NDArray[np.float64], shown: NDArray[np.bool_]
) -> tuple[ProtoObject, ...]:
    rows = np.column_stack([table[:, 0], pixels, table[:, 3:]])[shown & (table[:, 0] > 0)]
    return tuple(ProtoObject(int(label), *rest) for label, *rest in rows.tolist())


def _edges(grid: Grid) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    return np.linspace(0, 1, grid.columns + 1), np.linspace(0, 1, grid.rows + 1)
