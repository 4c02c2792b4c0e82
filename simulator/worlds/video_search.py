"""A video in which each eye looks for a target, until it has found it or given up."""

import numpy as np
from numpy.typing import NDArray

from gazeforage.guidance.eye import Eye, Landing
from gazeforage.guidance.fixations import Fixations
from gazeforage.guidance.priority import Priority
from gazeforage.stopping import LIMIT
from gazeforage.worlds.frame_maps import Stream
from gazeforage.worlds.video import VideoWorld


class VideoSearchWorld(VideoWorld):
    """It lowers an observer's entry in `last_index` to the fixation at which its search ends."""

    def __init__(
        self, stream: Stream, priority: Priority | None, seed: int, last_index: NDArray[np.float64]
    ) -> None:
        super().__init__(stream, priority)
        self._seed, self._last_index = seed, last_index
        self._ends: dict[tuple[int, int], str] = {}  # by observer and index

    def landed(self, eye: Eye) -> Landing:
        observer, index = eye.fixation[:2]
        if index <= self._last_index[observer - 1]:
            outcome = self.stream.outcome(eye, eye.gaze, index, self._seed)
            if outcome != LIMIT:
                self._ends[observer, index], self._last_index[observer - 1] = outcome, index
        return super().landed(eye)

    def outcomes(self, rows: Fixations) -> dict[int, str]:
        """How each search has ended, from the fixations that began in time, in their order."""
        last = dict(rows[["observer", "index"]].tolist())
        return {observer: self._ends.get((observer, last[observer]), LIMIT) for observer in last}
