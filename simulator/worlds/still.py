"""A picture that does not change."""

import numpy as np
from numpy.typing import ArrayLike

from gazeforage.guidance.eye import Eye, Landing
from gazeforage.guidance.landscape import Landscape, View
from gazeforage.guidance.priority import Priority, kept_off_zeros
from gazeforage.maps import ImageMaps


class StillWorld:
    """`fixed` is the landscape, but for a saliency that depends on the gaze."""

    real_time = False

    def __init__(self, maps: ImageMaps, priority: Priority | None = None) -> None:
        self.maps, self.priority = maps, priority
        self.fixed = Landscape.from_maps(maps.grid, **maps.fixed)
        if priority:
            self.fixed = self.fixed.with_priority(priority.weights)

    @property
    def view(self) -> View | None:
        """`landscape_from`, if it depends on the gaze."""
        return self.landscape_from if self.maps.foveates else None

    def landscape_from(self, gaze: ArrayLike) -> Landscape:
        if not self.maps.foveates:
            return self.fixed
        return self.fixed.with_saliency(self.maps.saliency_from(np.asarray(gaze, float)))

    def landscape(self, eye: Eye) -> Landscape:
        return self.landscape_from(eye.gaze)

    def landed(self, eye: Eye) -> Landing:
        priority = self.priority if eye.fixation.index else None
        return Landing(*kept_off_zeros(eye.gaze[None], priority, eye.grid)[0].tolist())
