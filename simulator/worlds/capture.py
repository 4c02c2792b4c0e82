"""Capture by an abrupt onset: with some chance, the next shift goes there, and comes early."""

from functools import lru_cache
from typing import NamedTuple

from gazeforage.guidance.density import TERMS
from gazeforage.guidance.eye import Eye
from gazeforage.guidance.parameters import SHAPES, WalkParameters
from gazeforage.guidance.priority import Priority, Weights
from gazeforage.guidance.walk import SURE_LOG_ODDS
from gazeforage.worlds.frame_maps import Stream

ON_IT = 0.25  # of the highest weight: an eye on more than this is looking at the onset


class Capture(NamedTuple):
    """The `chance` that a shift is captured, and the `weights` of the cells where it then lands."""

    chance: float
    weights: Weights

    @classmethod
    def by_onsets(cls, stream: Stream, priority: Priority | None = None) -> "Capture | None":
        """None if nothing is new. An onset counts only as much as a priority lets it."""
        watching, surprise = stream.model.watching, stream.surprise
        if not watching.capture_chance(surprise):
            return None
        weights = onset_weights(stream.grid.resample(stream.frames.shot.onset))
        if priority:
            allowed = weights * priority.weights
            surprise *= float(allowed.sum() / (weights.sum() * priority.weights.max() + 1e-30))
        return cls(watching.capture_chance(surprise), weights) if weights.any() else None

    def takes(self, eye: Eye) -> bool:
        """One draw for each fixation, so the eye that an onset hurries is the one it captures."""
        return eye.side_stream().random() < self.chance

    def is_seen_by(self, eye: Eye) -> bool:
        column, row = eye.cell.astype(int)
        return bool(self.weights[row, column] > ON_IT * self.weights.max())


def onset_weights(onset: Weights) -> Weights:
    """Motion saliency is blurred, and the cube draws it back onto the thing that made it."""
    return onset * onset * onset


@lru_cache(maxsize=8)
def captured_walk(walk: WalkParameters) -> WalkParameters:
    """A flight that lands by the priority alone, with the walk's own durations and depletion."""
    anywhere = {"all.to_feed": -SURE_LOG_ODDS, "flight_scale_deg": SHAPES["flight_scale_deg"][2]}
    return walk.without(*TERMS, "to_feed").updated(anywhere)
