"""How far a live observer's search has come, and holding the gaze on what it has found."""

from dataclasses import dataclass

from gazeforage.guidance.eye import Eye
from gazeforage.stopping import FOUND, LIMIT
from gazeforage.worlds.live import LiveWorld

HOLD_S = 0.25  # between checks that a target is still under the gaze


@dataclass
class LiveSearch:
    """`began` is the index of the fixation at its start, and `judged` that of the last checked."""

    seed: int
    began: int = 0
    judged: int = 0
    outcome: str | None = None

    def hold(self, world: LiveWorld, eye: Eye, time_s: float) -> None:
        """Lengthen a fixation that is due to end, if it is still on the target."""
        if self.outcome == FOUND and eye.end_ms <= 1000 * time_s:
            self._judge(world, eye)
            if self.outcome == FOUND:
                eye.end_at(1000 * (time_s + HOLD_S))

    def note(self, world: LiveWorld, eye: Eye) -> None:
        """Judge each new fixation, once the camera has arrived at it."""
        if world.stream.model.task and eye.fixation.index > self.judged:
            if world.aim(eye).arrived:
                self._judge(world, eye)
            elif self.outcome == FOUND:
                self.outcome = None

    def _judge(self, world: LiveWorld, eye: Eye) -> None:
        aim, self.judged = world.aim(eye), eye.fixation.index
        outcome = world.stream.outcome(eye, (aim.x, aim.y), self.judged - self.began, self.seed)
        self.outcome = None if outcome == LIMIT else outcome
