"""The frames of a live camera whose pose is not known."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gazeforage.camera.intrinsics import Camera
from gazeforage.camera.joints import Limits, pan_and_tilt
from gazeforage.guidance.eye import Eye
from gazeforage.guidance.landscape import Landscape
from gazeforage.guidance.priority import Priority, Weights
from gazeforage.perception.motion.key_frames import Change
from gazeforage.worlds.frame_maps import Stream
from gazeforage.worlds.live import Aim, Doubles, object_middles, object_table, objects_at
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

    def steer(self, pose: Doubles | None, priority: Weights | None) -> None:
        self.priority = self.standing
        if priority is not None and (now := self.standing.times(priority)).weights.any():
            self.priority = now

    def landscape(self, eye: Eye) -> Landscape:
        landscape = super().landscape(eye)
        self.objects = object_table(landscape.proto_objects())
        self.object_places = object_middles(self.objects) / self._size
        return landscape

    def advance(self, frame: NDArray[np.uint8], time_s: float, eyes: Sequence[Eye]) -> Change:
        change = super().advance(frame, time_s, eyes)
        if change.cut:
            self.objects[:] = 0
        elif change.renewed:
            self.object_places = self.stream.frames.moved(self.object_places, change.drift)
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
