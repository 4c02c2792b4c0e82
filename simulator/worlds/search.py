"""An image in which each fixation is a close look, whose result changes what is left to find."""

import cv2
import numpy as np

from gazeforage.constants import Examination
from gazeforage.guidance.eye import Eye, Landing
from gazeforage.guidance.grid import Grid
from gazeforage.guidance.landscape import Landscape
from gazeforage.perception.targets.target import Chances, Pixels, Target
from gazeforage.worlds.evidence import Evidence
from gazeforage.worlds.examination import examine


class SearchWorld:
    """`guess` is the target's chance as the periphery has it. `examined` is the last look's."""

    real_time = False

    def __init__(
        self, image: Pixels, target: Target, guess: Chances, ppd: float, constants: Examination
    ) -> None:
        self.image, self.target, self._power = image, target, constants.evidence_power
        self.grid = Grid.over(image.shape[1], image.shape[0], ppd)
        self.evidence = Evidence(guess, self.grid, ppd, constants)
        self._guessed = self.grid.resample(self.evidence.guess) + constants.least_chance / 10
        self._landscape = Landscape.from_maps(self.grid, value=self._guessed)
        self._remaining = self.grid.resample(self.evidence.remaining)
        self._found = np.zeros((0, 4, 2), np.float32)

    @property
    def exhausted(self) -> bool:
        """Whether no place is worth a look."""
        return not self._remaining.any()

    def landscape(self, eye: Eye) -> Landscape:
        # The walk follows a high power of the value, so the looks' evidence needs one too.
        kept = self._remaining / self._guessed
        return self._landscape.with_priority(cv2.pow(kept / kept.max(), self._power))

    def landed(self, eye: Eye) -> Landing:
        """Examine the place. That takes the machine's time, not the walk's."""
        gaze, known = eye.gaze, self._found
        candidate = self.evidence.take_candidate(gaze, known)
        self.examined = seen = examine(
            self.image, self.target, gaze, known, candidate, self.evidence
        )
        self.evidence.update(gaze, seen.window, seen.whole, seen.cut, known)
        self._found = np.concatenate([known, seen.whole.corners])
        self._remaining = self.grid.resample(self.evidence.remaining)
        return Landing(float(gaze[0]), float(gaze[1]), duration_ms=0.0)
