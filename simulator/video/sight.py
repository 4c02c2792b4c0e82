"""What a model makes of one frame of many: its maps, with motion added."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gazeforage.guidance.grid import Grid
from gazeforage.guidance.landscape import Landscape
from gazeforage.model import Model
from gazeforage.perception import network
from gazeforage.perception.images import resize
from gazeforage.sources import GAZE_SOURCES, SOURCES, Percept
from gazeforage.video.watching import Watching

# Perception sees no more of a frame than this, so that no step takes long whatever the lens.
MOST_PIXELS = 544 * 306
# A map whose mean is far below this holds little, and is not scaled up to look like much.
FAINT = 0.005

Layer = NDArray[np.float32]


def shrunk(frame: NDArray[np.uint8], grid: Grid) -> NDArray[np.uint8]:
    """A copy of the frame at the size that perception sees."""
    scale = min(1, math.sqrt(MOST_PIXELS / (grid.width * grid.height)))
    size = (max(1, round(side * scale)) for side in (grid.width, grid.height))
    small = resize(frame, *size)
    return small.copy() if small is frame else small


class Sight:
    """The maps of one shrunk frame on a grid; `ppd` is that of the grid's pixels."""

    def __init__(
        self,
        image: NDArray[np.uint8],
        motion: Layer,
        model: Model,
        watching: Watching,
        grid: Grid,
        ppd: float,
    ) -> None:
        self.model, self.watching, self.grid = model, watching, grid
        # Taking the image for finer than it is keeps the network from enlarging it past the cap.
        room = math.sqrt(MOST_PIXELS / (image.shape[0] * image.shape[1]))
        own_ppd = ppd * image.shape[1] / grid.width
        self.percept = Percept(image, max(own_ppd, network.PIXELS_PER_DEGREE / room), quick=True)
        self.motion = grid.resample(motion)
        self.still = {
            role: np.prod([grid.resample(SOURCES[name](self.percept)) for name in fixed], axis=0)
            for role, names in model.sources.items()
            if (fixed := [name for name in names if name in SOURCES])
        }
        self._foveal = [n for n in model.sources.get("saliency", ()) if n in GAZE_SOURCES]

    def maps_from(self, gaze: NDArray[np.float64]) -> dict[str, Layer]:
        """Each role's map while the eye is at `gaze`, on a scale that other frames share."""
        return {**self._values, "saliency": self._saliency_from(gaze)}

    def landscape_from(self, gaze: NDArray[np.float64]) -> Landscape:
        if self._foveal:
            return self._landscape.with_saliency(self._saliency_from(gaze))
        return self._landscape

    @cached_property
    def _landscape(self) -> Landscape:
        saliency = None if self._foveal else self._saliency_from(np.zeros(2))
        return Landscape.from_maps(self.grid, saliency, **self._values)

    @cached_property
    def _values(self) -> dict[str, Layer]:
        return moving_values(self.still, self.motion, self.watching)

    def _saliency_from(self, gaze: NDArray[np.float64]) -> Layer:
        saliency = self.still.get("saliency", np.ones_like(self.motion))
        point = gaze * self.percept.image.shape[1] / self.grid.width
        for name in self._foveal:
            saliency = saliency * self.grid.resample(GAZE_SOURCES[name](self.percept, point))
        return moving_saliency(saliency, self.motion, self.watching)


def moving_saliency(saliency: Layer, motion: Layer, watching: Watching) -> Layer:
    return relative(saliency) + watching.motion_saliency * relative(motion)


def moving_values(still: dict[str, Layer], motion: Layer, watching: Watching) -> dict[str, Layer]:
    """Every map but saliency, with motion added to those that are values."""
    maps = {role: layer for role, layer in still.items() if role != "saliency"}
    maps.setdefault("value", np.ones_like(motion))
    gain, added = 1 + watching.motion_gain * motion, watching.motion_value * relative(motion)
    faces = 1 + watching.face_gain * maps.get("face", 0)
    for role in maps.keys() & {"value", "early_value"}:
        maps[role] = ((relative(maps[role]) * gain + added) * faces).astype(np.float32)
    return maps


def relative(layer: Layer) -> Layer:
    return layer / (layer.mean() + np.float32(FAINT))
