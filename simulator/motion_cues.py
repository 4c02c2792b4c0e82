"""The cues of motion that draw the gaze, and how they change a frame's maps."""

from collections.abc import Callable, Mapping
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gazeforage.guidance.grid import Grid
from gazeforage.perception.motion.key_frames import KeyFrames

# A map whose mean is far below this holds little, and is not scaled up to look like much.
FAINT = 0.005
HARDLY_MOVING = 0.03  # motion saliency
LOWEST_VALUE = 1e-3  # of a map's mean

Layer = NDArray[np.float32]


def relative(layer: Layer) -> Layer:
    """The map on a scale that other frames share: a mean of 1, unless it is faint."""
    return layer / (layer.mean() + np.float32(FAINT))


class Movement:
    """What moves in a key frame, on a grid. `Shot` explains the attributes."""

    def __init__(self, frames: KeyFrames, grid: Grid) -> None:
        shot = frames.shot
        self.motion, self.followed = grid.resample(frames.motion), grid.resample(shot.followed)
        self.onset, self.pan = grid.resample(shot.onset), shot.pan.copy()


class CueMaps:
    """The parts from which the cues are made, for a movement and the frame's still maps."""

    def __init__(self, movement: Movement, still: Mapping[str, Layer]) -> None:
        self.movement, self.motion, self.still = movement, movement.motion, still

    @cached_property
    def value(self) -> Layer:
        value = self.still.get("value", np.ones_like(self.motion))
        return relative(value) + np.float32(LOWEST_VALUE)

    @cached_property
    def ahead(self) -> Layer:
        """From -1 to 1 across the frame in the direction of a fast pan; 0 for a steady camera."""
        y, x = (np.linspace(-1, 1, count, dtype=np.float32) for count in self.motion.shape)
        right, down = np.tanh(self.movement.pan / 2).tolist()
        return right * x + down * y[:, None]

    @cached_property
    def acting(self) -> Layer:
        """On faces: how much more each moves than the frame's valuable places do."""
        usual = (self.motion * self.value).mean() / self.value.mean()
        return self.still.get("face", np.float32(0)) * (self.motion - usual)


# Each is zero where nothing moves, so that a still scene keeps its maps.
CUES: dict[str, Callable[[CueMaps], Layer]] = {
    "motion": lambda maps: np.log1p(maps.motion / HARDLY_MOVING),
    "motion_contrast": lambda maps: np.log1p(relative(maps.motion)),
    "motion_alone": lambda maps: np.log1p(0.1 * relative(maps.motion) / maps.value),
    "onset": lambda maps: maps.movement.onset,
    "followed": lambda maps: maps.movement.followed,
    "ahead": lambda maps: maps.ahead,
    "acting": lambda maps: maps.acting,
    "value_in_bustle": lambda maps: np.log(maps.value) * maps.motion.mean(),
}


def cue_factor(weights: Mapping[str, float], maps: CueMaps) -> Layer:
    """exp of the weighted sum of cues, by which a value map is multiplied."""
    energy = np.zeros_like(maps.motion)
    for name, weight in weights.items():
        energy += np.float32(weight) * CUES[name](maps)
    return np.exp(energy.clip(-30, 30))
