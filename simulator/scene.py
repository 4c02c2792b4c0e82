"""One image under one model: perception done once, then any number of scanpaths."""

import hashlib
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazeforage.guidance.forager import Forager, View, sample_scanpaths
from gazeforage.guidance.grid import Grid
from gazeforage.guidance.landscape import Landscape
from gazeforage.guidance.likelihood import Trials, bits_over_uniform, next_cell_chances
from gazeforage.guidance.streams import stream_key
from gazeforage.io.inputs import dataset_ppd
from gazeforage.model import ModelLike, load_model
from gazeforage.perception.images import ImageSource, read_image
from gazeforage.scanpaths import ImageScanpaths, Scanpaths
from gazeforage.settings import DEFAULT_OBSERVERS, Viewing, pixels_per_degree
from gazeforage.sources import GAZE_SOURCES, SOURCES, Map, Percept

DIGEST_SIDE = 512


class Scene:
    """An image (a path, an RGB array or a PIL image) as a model perceives it.

    Without `ppd`, a file in a data set has the scale that its images.csv gives, and any other
    image's longer side spans 33 degrees.

    `saliency` and `value` replace the model's own maps; `priority` multiplies the density, and
    its zeros forbid. Each is non-negative and covers the whole image, at any resolution.
    """

    def __init__(
        self,
        image: ImageSource,
        model: ModelLike = "human",
        ppd: float | None = None,
        *,
        saliency: ArrayLike | None = None,
        value: ArrayLike | None = None,
        priority: ArrayLike | None = None,
        name: str | None = None,
    ) -> None:
        self.model, self.image = load_model(model), read_image(image)
        self.path = Path(image) if isinstance(image, str | os.PathLike) else None
        self.name = name or (self.path.name if self.path else "image")
        self.height, self.width = self.image.shape[:2]
        if ppd is None and self.path:
            ppd = dataset_ppd(os.path.abspath(self.path))  # noqa: PTH100
        self.ppd = pixels_per_degree(ppd, self.width, self.height)
        self.grid = Grid.over(self.width, self.height, self.ppd)
        self.percept = Percept(self.image, self.ppd)
        sources, maps = dict(self.model.sources), {}
        if value is not None:
            # The other maps refine our value map, and go with it.
            sources = {"saliency": sources.get("saliency", ())}
            maps["value"] = self._checked("value", value)
        if saliency is not None:
            sources["saliency"], maps["saliency"] = (), self._checked("saliency", saliency)
        for role, names in sources.items():
            if fixed := [SOURCES[name](self.percept) for name in names if name in SOURCES]:
                maps[role] = self._product(fixed)
        self._fixed_saliency = [maps["saliency"]] if "saliency" in maps else []
        self._gaze_sources = [n for n in sources.get("saliency", ()) if n in GAZE_SOURCES]
        self.landscape = Landscape.from_maps(self.grid, **maps)
        if priority is not None:
            self.landscape = self.landscape.with_priority(self._checked("priority", priority))

    def landscape_from(self, gaze: ArrayLike) -> Landscape:
        """Saliency, value and their proto-objects while the eye is at `gaze`, (x, y)."""
        if not self._gaze_sources:
            return self.landscape
        point = np.asarray(gaze, float)
        maps = [GAZE_SOURCES[name](self.percept, point) for name in self._gaze_sources]
        return self.landscape.with_saliency(self._product(maps + self._fixed_saliency))

    def sample(
        self,
        observers: int = DEFAULT_OBSERVERS,
        *,
        duration: float | None = None,
        fixations: int | None = None,
        seed: int = 0,
    ) -> Scanpaths:
        """Scanpaths of `fixations` after the one at onset, or of `duration` seconds (default 3).

        Every fixation that begins within the duration is kept whole.
        """
        viewing = Viewing(observers, duration, fixations, seed)
        part = self.sample_observers(viewing, range(1, viewing.observers + 1))
        return Scanpaths([part], self.model, viewing)

    def sample_observers(self, viewing: Viewing, observers: range) -> ImageScanpaths:
        """What `sample` gives these observers, so that workers can share a large request."""
        rows = sample_scanpaths(
            self.model.walk,
            self.landscape,
            self._view,
            viewing.seed,
            stream_key(viewing.seed, self.digest),
            observers,
            viewing.fixations,
            None if viewing.duration is None else viewing.duration * 1000,
        )
        source = self.path or self.image
        return ImageScanpaths(self.name, self.width, self.height, self.ppd, rows, source)

    def forager(self, observer: int = 1, seed: int = 0) -> Forager:
        """An eye at the start of the scanpath that `sample` gives this observer."""
        return Forager(self.model.walk, self.grid, seed, stream_key(seed, self.digest), observer)

    def log_density(self, history: ArrayLike) -> NDArray[np.float64]:
        """The natural log of each pixel's chance of the next fixation, as (height, width).

        `history` is (n, 2): x and y from the fixation at onset on; empty means the middle.
        """
        if not np.size(history):
            history = [(self.width / 2, self.height / 2)]
        chances = next_cell_chances(self.model.walk, self.trials([history]))
        with np.errstate(divide="ignore"):
            return np.log(self.grid.spread_over_pixels(chances))

    def information_gain(self, scanpaths: Sequence[ArrayLike]) -> NDArray[np.float64]:
        """Bits over a uniform density for each fixation after the first of each scanpath."""
        return bits_over_uniform(self.model.walk, self.trials(scanpaths))

    def trials(self, scanpaths: Sequence[ArrayLike]) -> Trials:
        """Scanpaths of (n, 2) pixels, ready to be scored or fitted."""
        paths = [np.asarray(path, float) for path in scanpaths]
        for path in paths:
            if path.ndim != 2 or path.shape[1] != 2 or not len(path):
                raise ValueError(f"a scanpath is an (n, 2) array of x and y, not {path.shape}")
            if not np.isfinite(path).all():
                raise ValueError("a scanpath holds a position that is not a number; drop it first")
        return Trials.of(paths, self.landscape, self._view)

    @cached_property
    def digest(self) -> bytes:
        """Identifies the image's content, at a cost that does not grow with its size."""
        step = max(1, max(self.width, self.height) // DIGEST_SIDE)
        sample = self.image[::step, ::step].tobytes() if step > 1 else self.image.data
        return hashlib.sha256(sample).digest() + b"%dx%d" % (self.width, self.height)

    @property
    def _view(self) -> View | None:
        return self.landscape_from if self._gaze_sources else None

    def _product(self, maps: list[Map]) -> Map:
        return np.prod([self.grid.resample(values) for values in maps], axis=0)

    def _checked(self, role: str, values: ArrayLike) -> Map:
        array = np.asarray(values, float)
        if array.ndim != 2 or not array.size:
            raise ValueError(f"the {role} map must be a 2-D array, [y, x], not {array.shape}")
        if array.shape == (self.width, self.height) and self.width != self.height:
            raise ValueError(f"the {role} map is [x, y]; transpose it to [y, x]")
        if not np.isfinite(array).all() or array.min() < 0:
            raise ValueError(
                f"the {role} map must be finite and not negative; take exp() of a log density"
            )
        return array / (array.max() or 1)
