"""A stream of frames that any number of eyes watch, on one clock."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazeforage import loop
from gazeforage.guidance.drift import trace_drift
from gazeforage.guidance.eye import Eye, Landing
from gazeforage.guidance.landscape import Landscape
from gazeforage.guidance.priority import Priority, kept_off_zeros
from gazeforage.guidance.timing import SHORTEST_FIXATION_MS
from gazeforage.perception.motion.key_frames import KEY_INTERVAL_S, Change
from gazeforage.worlds.capture import Capture, captured_walk
from gazeforage.worlds.frame_maps import Stream

LATE_S = 0.1  # a shift that fell due longer before a frame than this is not made on that frame

Doubles = NDArray[np.float64]


class VideoWorld:
    """The eyes live on the key frame, and are carried from one to the next by the flow.

    `priority` covers the frame, and stays there while the picture moves under it.
    """

    real_time = True

    def __init__(self, stream: Stream, priority: Priority | None = None) -> None:
        self.stream, self.grid, self.priority = stream, stream.grid, priority
        self._cells = np.array([self.grid.columns, self.grid.rows])

    def open_eye(self, seed: int, observer: int, start: ArrayLike | None = None) -> Eye:
        """An eye at its fixation at onset: at `start`, in pixels, or else in the middle."""
        eye = self.stream.new_eye(self.grid, seed, observer)
        if start is not None:
            eye.start_at(start)
        loop.begin(eye, self)
        return eye

    def landscape(self, eye: Eye) -> Landscape:
        return self.landscape_under(self.priority, eye)

    def landscape_under(self, priority: Priority | None, eye: Eye) -> Landscape:
        walk, landscape = self.stream.walk, self.stream.maps.landscape_from(eye.gaze)
        if (capture := Capture.by_onsets(self.stream, priority)) and capture.takes(eye):
            walk, landscape = captured_walk(walk), landscape.with_priority(capture.weights)
        eye.change_walk(walk)
        return landscape.with_priority(priority.weights) if priority else landscape

    def landed(self, eye: Eye) -> Landing:
        return Landing(*self.gaze_of([eye])[0].tolist())

    def advance(self, frame: NDArray[np.uint8], time_s: float, eyes: Sequence[Eye]) -> Change:
        """Take the next frame, and take the eyes along."""
        change = self.stream.advance(frame, time_s)
        if change.cut:
            for eye in eyes:
                eye.begin_new_scene()
                self._hurry(eye, time_s, time_s)
        elif change.came_from is not None:
            self._carry(eyes, change.drift, change.came_from, time_s)
            if capture := Capture.by_onsets(self.stream, self.priority):
                for eye in eyes:
                    if not capture.is_seen_by(eye) and capture.takes(eye):
                        # On average, it appeared halfway between the two key frames.
                        self._hurry(eye, time_s - KEY_INTERVAL_S / 2, time_s)
        return change

    def enforce_priority(self, eyes: Sequence[Eye], time_s: float) -> None:
        """End the fixations that lie where the gaze may not be."""
        if self.priority:
            for number in np.flatnonzero(~self.priority.allows_cells(self._pursued(eyes))).tolist():
                eye = eyes[number]  # one that is still in its saccade lands first
                eye.end_at(max(1000 * time_s, eye.fixation.onset_ms + SHORTEST_FIXATION_MS))

    def gaze_of(self, eyes: Sequence[Eye]) -> Doubles:
        """(eyes, 2): where each looks in the last frame, in pixels."""
        cells = self._pursued(eyes)
        if self.priority:  # a target that the flow has moved out of bounds stays where it was
            for number in np.flatnonzero(~self.priority.allows_cells(cells)).tolist():
                cells[number] = eyes[number].cell
        return kept_off_zeros(self.grid.to_pixels(cells), self.priority, self.grid)

    def _pursued(self, eyes: Sequence[Eye]) -> Doubles:
        places = np.array([eye.cell for eye in eyes]) / self._cells
        return self.grid.inside(self.stream.frames.moved(places) * self._cells)

    def _carry(
        self, eyes: Sequence[Eye], drift: np.ndarray, came_from: np.ndarray, time_s: float
    ) -> None:
        """Move the eyes and their memories from the old key frame to the new one."""
        traces = trace_drift(came_from, self.grid)
        cells = np.reshape([(eye.cell, eye.last_cell) for eye in eyes], (-1, 2))
        places = self.stream.frames.moved(cells / self._cells, drift).reshape(-1, 2, 2)
        left_the_picture = np.abs(places[:, 0] - 0.5).max(axis=1) > 0.5
        for eye, moved, lost in zip(eyes, places * self._cells, left_the_picture, strict=True):
            eye.place(*moved)
            if traces:
                eye.carry_traces(traces)
            if lost:
                self._hurry(eye, time_s, time_s)

    def _hurry(self, eye: Eye, event_s: float, now_s: float) -> None:
        """End the fixation a reaction time after an event, but let one that is just beginning
        last half of that time."""
        watching, deviation = self.stream.model.watching, eye.side_stream().normal(size=2)[1]
        reaction_ms = 1000 * watching.reaction_s * math.exp(watching.reaction_spread * deviation)
        end_ms = max(
            1000 * event_s + reaction_ms, 1000 * now_s, eye.fixation.onset_ms + reaction_ms / 2
        )
        if end_ms < eye.end_ms:
            eye.end_at(end_ms)
