"""The cues of motion that draw the gaze, and how they change a frame's maps."""

from collections.abc import Callable, Mapping
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from gazeforage.guidance.grid import Grid
from gazeforage.perception.motion.key_frames import KeyFrames

# A map whose mean is far below this holds little, and is not scaled up to look like much.
FAINT = 0.005
HARDLY_MOVING = 0.03  # motion saliency
QUIET_SCENE, FEW_FACES = 0.05, 0.03  # mean motion, and share of the value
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
        self.movement, self.motion = movement, movement.motion
        self.value = relative(still.get("value", np.ones_like(self.motion))) + LOWEST_VALUE
        self.face = still.get("face", np.zeros_like(self.motion))
        down, across = (np.linspace(-1, 1, n, dtype=np.float32) for n in self.motion.shape)
        self.x, self.y = across[None], down[:, None]

    @cached_property
    def log_value(self) -> Layer:
        return np.log(self.value)

    @cached_property
    def contrast(self) -> Layer:
        return np.log1p(relative(self.motion))

    @cached_property
    def centre(self) -> Layer:
        return np.exp(-4 * self.x**2) * np.exp(-4 * self.y**2)

    @cached_property
    def face_share(self) -> float:
        """How much of the value lies on faces."""
        return self._mean_by_value(self.face)

    def ahead(self) -> Layer:
        """From -1 to 1 across the frame in the direction of a fast pan; 0 for a steady camera."""
        right, down = np.tanh(self.movement.pan / 2).tolist()
        return right * self.x + down * self.y

    def tendencies(self) -> dict[str, Layer]:
        """`reach` and `dwell` maps for the whole scene. Saccades are long in a bustle before a
        steady camera, and the eye stays with a camera that pans."""
        pans = np.tanh(np.hypot(*self.movement.pan) / 2)
        logs = {"reach": 4 * self.motion.mean() * (1 - pans), "dwell": 1.5 * pans}
        return {role: np.full_like(self.motion, np.exp(log)) for role, log in logs.items()}

    def acting(self) -> Layer:
        """On faces: how much more each moves than the frame's valuable places do."""
        return self.face * (self.motion - self._mean_by_value(self.motion))

    def alone(self) -> Layer:
        """Motion as a value of its own, in a scene without faces in which little else moves."""
        quiet = np.exp(-((self.motion.mean() / QUIET_SCENE) ** 2) - self.face_share / FEW_FACES)
        return np.log1p(np.float32(quiet) * relative(self.motion) ** 2 / self.value)

    def below(self) -> Layer:
        """How fast the log value falls downwards, per fiftieth of the frame's height."""
        return -cv2.Sobel(self.log_value, -1, 0, 1, ksize=1, scale=len(self.motion) / 100)

    def _mean_by_value(self, layer: Layer) -> float:
        return float((layer * self.value).mean() / self.value.mean())


Cue = Callable[[CueMaps], Layer]
# These are zero where nothing moves, and hold for any walk.
MOTION_CUES: dict[str, Cue] = {
    "motion": lambda maps: np.log1p(maps.motion / HARDLY_MOVING),
    "motion_contrast": lambda maps: maps.contrast,
    "motion_among_faces": lambda maps: maps.contrast * maps.face_share,
    "motion_alone": CueMaps.alone,
    "acting": CueMaps.acting,
    "onset": lambda maps: maps.movement.onset,
    "followed": lambda maps: maps.movement.followed,
    "ahead": CueMaps.ahead,
    "value_in_bustle": lambda maps: maps.log_value * maps.motion.mean(),
    "centre_in_bustle": lambda maps: maps.centre * maps.motion.mean(),
}
# These say how a moving scene is viewed otherwise than a picture, and go with the fitted walk.
CUES: dict[str, Cue] = MOTION_CUES | {
    "value_among_faces": lambda maps: maps.log_value * maps.face_share,
    "centre_among_faces": lambda maps: maps.centre * maps.face_share,
    "below": CueMaps.below,
}


def cue_factor(weights: Mapping[str, float], maps: CueMaps) -> Layer:
    """exp of the weighted sum of cues, by which a value map is multiplied."""
    energy = np.zeros_like(maps.motion)
    for name, weight in weights.items():
        energy += np.float32(weight) * CUES[name](maps)
    return np.exp(energy.clip(-30, 30))
