"""The frames of a live camera whose pose is not known."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gazeforage.camera.intrinsics import Camera
from gazeforage.camera.joints import Limits, pan_and_tilt
from gazeforage.guidance.eye import Eye, Landing
from gazeforage.guidance.landscape import Landscape
from gazeforage.guidance.priority import Priority, Weights
from gazeforage.perception.motion.flow import Flow
from gazeforage.perception.motion.key_frames import Change
from gazeforage.worlds.boxes import Boxes, HeldBox
from gazeforage.worlds.frame_maps import Stream
from gazeforage.worlds.live import (
    Aim,
    Doubles,
    ObserverMaps,
    maps_of_shift,
    object_middles,
    object_table,
    objects_at,
)
from gazeforage.worlds.panorama import target_ranges
from gazeforage.worlds.video import LATE_S, VideoWorld


class FixedCameraWorld(VideoWorld):
    """A video that cannot be caught up with, and whose proto-objects are followed.

    `object_places` are the objects' middles, as fractions of the key frame.
    """

    def __init__(self, stream: Stream, camera: Camera | None, limits: Limits) -> None:
        super().__init__(stream)
        self.in_range = Priority.even(self.grid)
        if camera:
            angles = pan_and_tilt(camera.lattice(self.grid.columns, self.grid.rows))
            least, most = target_ranges(camera, limits)
            inside = ((least <= angles) & (angles <= most)).all(axis=-1)
            self.in_range = replace(self.in_range, weights=inside.astype(np.float32))
        self.standing = self.in_range
        self._size = np.array([self.grid.width, self.grid.height])
        self.objects = object_table([])
        self.object_places = object_middles(self.objects) / self._size
        self.boxes = Boxes(None, self._size.tolist(), self.grid.cell_px.max())

    def steer(self, pose: Doubles | None, priority: Weights | None) -> None:
        self.priority = self.standing
        if priority is not None and (now := self.standing.times(priority)).weights.any():
            self.priority = now

    def landscape(self, eye: Eye) -> Landscape:
        priority = self.priority
        if self.boxes.held:
            priority = priority or self.standing
            cells = np.indices(tuple(self._cells), float).T.reshape(-1, 2) + 0.5
            points = self._pixels_of(cells).reshape(*priority.weights.shape, 2)
            mask = self.boxes.choose(points, priority.weights, eye.side_stream())
            priority = replace(priority, weights=priority.weights * mask)
        landscape = self.landscape_under(priority, eye)
        self.objects = object_table(landscape.proto_objects())
        self.object_places = object_middles(self.objects) / self._size
        return landscape

    def landed(self, eye: Eye) -> Landing:
        if not self.boxes.held:
            return super().landed(eye)
        self._move_gaze(eye, self.boxes.aimed(self.gaze_of([eye])[0]))
        landing = super().landed(eye)
        came = self.boxes.note_look(np.array([landing.x, landing.y]))
        return landing._replace(action="fly") if came else landing

    def take_boxes(self, found: list[HeldBox], eye: Eye) -> None:
        for box in found:
            box.drift = self._drift_of(box, self.stream.frames.drift)
        self.boxes.report(found)
        if (point := self.boxes.kept_on(self.gaze_of([eye])[0])) is not None:
            self._move_gaze(eye, point)

    def advance(self, frame: NDArray[np.uint8], time_s: float, eyes: Sequence[Eye]) -> Change:
        change = super().advance(frame, time_s, eyes)
        if change.cut:
            self.objects[:] = 0
            self.boxes.forget()
        elif change.renewed:
            self.object_places = self.stream.frames.moved(self.object_places, change.drift)
        if self.boxes.held:
            self._follow_boxes(change)
        for eye in eyes:  # shifts that fell due between two distant frames were never carried out
            if eye.end_ms < (earliest_ms := 1000 * (time_s - LATE_S)):
                eye.end_at(earliest_ms)
        return change

    def enforce_priority(self, eyes: Sequence[Eye], time_s: float) -> None:
        """At once, since this step's target must be one that may be looked at."""
        if self.priority and not self.priority.allows_cells(self._pursued(eyes)).all():
            eyes[0].end_at(1000 * time_s)

    def forget_values(self) -> None:
        """Nothing but the key frame is remembered."""

    def aim(self, eye: Eye) -> Aim:
        places = self.stream.frames.moved(self.object_places)
        inside = np.abs(places - 0.5).max(axis=1) < 0.5
        x, y = self.gaze_of([eye])[0].tolist()
        return Aim(x, y, objects_at(self.objects, places * self._size, inside))

    def forecast(self, eye: Eye) -> ObserverMaps:
        twin = copy(self)
        twin.boxes = self.boxes.copy()
        return ObserverMaps(
            **maps_of_shift(eye, [(1.0, twin.landscape(eye))]),
            memory=np.ones_like(self.standing.weights),
            priority=(self.priority or self.standing).weights.copy(),
            extent=(0, self.grid.width, self.grid.height, 0),
            chance_of_exploring=0.0,
        )

    def _pixels_of(self, cells: Doubles) -> Doubles:
        """Where (n, 2) cells of the key frame are in the last frame."""
        return self.stream.frames.moved(cells / self._cells) * self._size

    def _move_gaze(self, eye: Eye, pixel: Doubles) -> None:
        """To a pixel of the last frame, unless the gaze may not be there."""
        cell = self.grid.to_cells(pixel)
        cell = self.grid.to_cells(2 * pixel - self._pixels_of(cell[None])[0])
        if (self.priority or self.standing).allows(cell[None])[0]:
            eye.place(cell)

    def _drift_of(self, box: HeldBox, drift: Flow) -> Doubles:
        """How many pixels what is in the box has moved since the key frame."""
        if not len(places := self.boxes.probes(box) - box.drift / self._size):
            return box.drift
        return np.median(self.stream.frames.moved(places, drift) - places, axis=0) * self._size

    def _follow_boxes(self, change: Change) -> None:
        for box in self.boxes.held:
            drift = self._drift_of(box, change.drift)
            self.boxes.move(box, drift - box.drift)
            box.drift = np.zeros(2) if change.renewed else drift
        self.boxes.held = [box for box in self.boxes.held if len(self.boxes.probes(box))]
