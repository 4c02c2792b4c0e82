"""What a model makes of a stream's key frames: their maps, with motion added."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazeforage.constants import Watching
from gazeforage.guidance.eye import Eye
from gazeforage.guidance.grid import Grid
from gazeforage.guidance.landscape import Landscape
from gazeforage.guidance.parameters import WalkParameters
from gazeforage.guidance.streams import stream_key
from gazeforage.maps import ImageMaps, Layer, OwnMaps
from gazeforage.model import Model
from gazeforage.motion_cues import CueMaps, Movement, cue_factor, relative
from gazeforage.perception import network
from gazeforage.perception.motion.key_frames import MOST_PIXELS, Change, KeyFrames, Warp
from gazeforage.sources import Percept


class Stream:
    """Frames under a model. A key frame is perceived once, and only if an eye asks.

    `grid` lies over a frame, and `ppd` is the scale of the grid's pixels.
    """

    def __init__(
        self, frame: NDArray[np.uint8], model: Model, own: OwnMaps, grid: Grid, ppd: float
    ) -> None:
        self.grid, self.ppd = grid, ppd
        self.frames = KeyFrames(frame, (grid.width, grid.height))
        self.set_task(model, own)

    def set_task(self, model: Model, own: OwnMaps) -> None:
        self.model, self.own = model, own
        self._maps: FrameMaps | None = None
        self._still: ImageMaps | None = None

    @property
    def is_moving(self) -> bool:
        """Whether the model's fit to video applies. A still scene is viewed as a picture is."""
        return self.frames.time_s - self.frames.moved_s <= self.model.watching.still_after_s

    @property
    def walk(self) -> WalkParameters:
        return self.model.on_frame(self.is_moving)[0]

    @property
    def maps(self) -> "FrameMaps":
        if self._maps is None:
            if self._still is None or self._still.percept.image is not self.frames.image:
                self._still = ImageMaps(self.model, self._percept(), self.grid, self.own)
            watching = self.model.on_frame(self.is_moving)[1]
            self._maps = FrameMaps(self._still, Movement(self.frames, self.grid), watching)
        return self._maps

    @property
    def surprise(self) -> float:
        """That of the latest onsets. They do not count against a map of the user's."""
        return 0.0 if any(m is not None for m in self.own) else self.frames.shot.surprise

    def _percept(self) -> Percept:
        """A picture that has not changed is perceived once, so it can take longer."""
        image = self.frames.image
        pixels = MOST_PIXELS if self.frames.is_picture else self.model.watching.network_pixels
        # Taking the image for finer than it is keeps the network from enlarging it too far.
        room = math.sqrt(pixels / (image.shape[0] * image.shape[1]))
        ppd = max(self.ppd * image.shape[1] / self.grid.width, network.PIXELS_PER_DEGREE / room)
        return Percept(image, ppd)

    def outcome(self, eye: Eye, gaze: ArrayLike, saccades: int, seed: int) -> str:
        """How the eye's search stands at that point of the key frame, after so many saccades."""
        task = self.maps.still.task
        assert task
        stopping = task.stopping(eye.grid)
        patience = stopping.patience(seed, eye.fixation.observer)
        return str(stopping.outcomes(gaze, saccades, patience)[0])

    def new_eye(self, grid: Grid, seed: int, observer: int) -> Eye:
        """An eye whose random stream depends on the key frame."""
        return Eye(self.walk, grid, seed, stream_key(seed, self.frames.grey.tobytes()), observer)

    def advance(self, frame: NDArray[np.uint8], time_s: float, turn: Warp | None = None) -> Change:
        change = self.frames.advance(frame, time_s, self.model.watching.motion_fades_s, turn)
        if change.renewed:
            self._maps = None
        return change

    def restart(self, frame: NDArray[np.uint8], time_s: float) -> None:
        self.frames.restart(frame, time_s)
        self._maps = None


class FrameMaps:
    """The maps of one key frame, on a scale that other frames share."""

    def __init__(self, still: ImageMaps, movement: Movement, watching: Watching) -> None:
        self.still, self.movement, self.watching = still, movement, watching

    def maps_from(self, gaze: NDArray[np.float64]) -> dict[str, Layer]:
        """Each role's map while the eye is at `gaze`."""
        return {**self._values, "saliency": self._saliency_from(gaze)}

    def landscape_from(self, gaze: NDArray[np.float64]) -> Landscape:
        if self.still.foveates:
            return self._landscape.with_saliency(self._saliency_from(gaze))
        return self._landscape

    @cached_property
    def _landscape(self) -> Landscape:
        saliency = None if self.still.foveates else self._saliency_from(np.zeros(2))
        return Landscape.from_maps(self.still.grid, saliency, **self._values)

    @cached_property
    def _values(self) -> dict[str, Layer]:
        if "value" in self.still.own:  # the user's map says all, of motion too
            return {"value": relative(self.still.own["value"])}
        return moving_values(self.still.fixed, self.movement, self.watching)

    def _saliency_from(self, gaze: NDArray[np.float64]) -> Layer:
        if "saliency" in self.still.own:
            return relative(self.still.own["saliency"])
        return moving_saliency(self.still.saliency_from(gaze), self.movement, self.watching)


def moving_saliency(saliency: Layer, movement: Movement, watching: Watching) -> Layer:
    return relative(saliency) + watching.motion_saliency * relative(movement.motion)


def moving_values(
    still: dict[str, Layer], movement: Movement, watching: Watching
) -> dict[str, Layer]:
    """Every map but saliency, with motion added to those that are values."""
    motion, maps = movement.motion, {r: layer for r, layer in still.items() if r != "saliency"}
    maps.setdefault("value", np.ones_like(motion))
    gain, added = 1 + watching.motion_gain * motion, watching.motion_value * relative(motion)
    factor = cue_factor(watching.cues, cue_maps := CueMaps(movement, still))
    factor *= 1 + watching.face_gain * maps.get("face", 0)
    for role in maps.keys() & {"value", "early_value"}:
        maps[role] = ((relative(maps[role]) * gain + added) * factor).astype(np.float32)
    return maps | cue_maps.tendencies() if watching.scene_tendencies else maps
