"""One 360-degree picture under one model: perception done once, then any number of scanpaths."""

import hashlib
import os
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from gazeforage import loop
from gazeforage.guidance.eye import Eye
from gazeforage.guidance.fixations import Fixation, as_rows
from gazeforage.guidance.streams import stream_key
from gazeforage.image_scanpaths import ImageScanpaths
from gazeforage.maps import MapLike, OwnMaps, checked_map
from gazeforage.model import Model
from gazeforage.perception.images import ImageSource, read_image
from gazeforage.settings import Viewing, check_on_image
from gazeforage.variety import tempered
from gazeforage.worlds.sphere import CHART_GRID, SphereMaps, SphereWorld

ASPECT_TOLERANCE = 0.01
# On a picture its frame holds these pulls in check. On a sphere they would add up to a drift.
DRIFTING_TERMS = ("low", "downward", "rightward")


class SphereScene:
    """What `Scene` is for a flat picture, for an equirectangular one. `simulate` makes it."""

    def __init__(
        self,
        image: ImageSource,
        model: Model,
        *,
        name: str,
        saliency: MapLike | None = None,
        value: MapLike | None = None,
        priority: ArrayLike | None = None,
    ) -> None:
        self.model, self.image, self.name = model, read_image(image), name
        self.path = Path(image) if isinstance(image, str | os.PathLike) else None
        self.height, self.width = self.image.shape[:2]
        if abs(self.width / self.height / 2 - 1) > ASPECT_TOLERANCE:
            raise ValueError(
                f"an equirectangular picture of the whole sphere is twice as wide as high, and "
                f"this is {self.width}x{self.height}; pad a part to 360 by 180 degrees, "
                "or resize one that was stretched"
            )
        size = (self.width, self.height)
        own = OwnMaps().updated(model, size, saliency=saliency, value=value)
        weights = None if priority is None else checked_map("priority", priority, size)
        self.maps = SphereMaps(self.image, model, own, weights)

    def sample_observers(self, viewing: Viewing, observers: range) -> ImageScanpaths:
        size = (self.width, self.height)
        start = np.array(viewing.start or np.divide(size, 2))
        check_on_image("start", start, *size)
        walk = tempered(self.model, viewing.temperature).walk.without(*DRIFTING_TERMS)
        key = stream_key(viewing.seed, hashlib.sha256(self.image[::4, ::4].tobytes()).digest())
        last_index, end_ms = viewing.fixations or np.inf, 1000 * (viewing.duration or np.inf)
        fixations: list[Fixation] = []
        for observer in observers:
            eye = Eye(walk, CHART_GRID, viewing.seed, key, observer)
            world = SphereWorld(self.maps, size, start)
            fixation = loop.begin(eye, world)
            while fixation.index <= last_index and fixation.onset_ms < end_ms:
                fixations.append(fixation._replace(proto_object=0))  # labels hold for one chart
                fixation = loop.fixate(eye, world)
        rows, source = as_rows(fixations), self.path or self.image
        return ImageScanpaths(self.name, *size, self.width / 360, rows, source, spherical=True)
