"""Every variant of every feature, at the few pixels of an image that the experiments use."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path

import numpy as np

from gazeforage.experiments.training.judd import LABELS, ViewedImage, fixation_map, sample_pixels
from gazeforage.io.outputs import replacing
from gazeforage.perception import network
from gazeforage.perception.arrays import ASSETS
from gazeforage.perception.images import fit_longer_side
from gazeforage.perception.judd.features import (
    SIDE,
    Features,
    object_features,
    scene_features,
    text_boxes,
)
from gazeforage.perception.text.text_saliency import FORMS, text_saliency
from gazeforage.perception.text_detection import TextDetector
from gazeforage.version import VERSION

# Every fourth row and column stands for the whole map.
GRID = np.arange(2, SIDE, 4)
GRID_PIXELS = (GRID[:, None] * SIDE + GRID).ravel()
# A probe's values are at the training pixels, then the grid, then the fixations.
TRAINING = np.s_[: len(LABELS)]
ON_GRID = np.s_[len(LABELS) : len(LABELS) + len(GRID_PIXELS)]
FIXATED = np.s_[len(LABELS) + len(GRID_PIXELS) :]
CANVAS_SIDE, CANVAS_GREY = 1024, 128


def text_feature(detector: str, form: str = "blurred") -> str:
    return f"text {detector} {form}"


@dataclass(frozen=True)
class Probe:
    """One image's measurements, kept in `folder` so that memory does not grow with the set.

    The first of `detectors` gives every form of text saliency, the others the blurred form. With
    `translated`, the image lies at random on a grey canvas of twice its width and height.
    """

    image: ViewedImage
    detectors: Mapping[str, TextDetector]
    folder: Path
    seed: int
    translated: bool = False

    def values(self) -> Features:
        """By feature, float32 at `TRAINING`, `ON_GRID` and `FIXATED`; if translated, `TRAINING`."""
        pixels, where = cache(self._pixels), cache(self._where)

        def kept(depends_on: str, measure: Callable[[np.ndarray], Features]) -> Features:
            digest = hashlib.sha256(f"{self._identity} {depends_on}".encode()).hexdigest()
            path = self.folder / f"{digest[:32]}.npy"
            if not path.exists():
                planes = measure(pixels())
                table = np.zeros(len(where()), [(name, np.float16) for name in planes])
                for name, plane in planes.items():
                    table[name] = plane.ravel()[where()]
                with replacing(path) as scratch:
                    np.save(scratch, table)
            table = np.load(path)
            return {name: table[name].astype(np.float32) for name in table.dtype.names or ()}

        weights = _digest(network.WEIGHTS)
        values = kept(f"scene {_digest(ASSETS / 'gist.npz')}", scene_features)
        values |= kept(f"objects {weights}", object_features)
        fitted = {"network": weights, "er": _digest(ASSETS / "rvm.npz")}
        for place, name in enumerate(self.detectors):
            forms = FORMS if place == 0 and not self.translated else ("blurred",)
            key = f"{name} {forms} {fitted.get(name, '')}"
            values |= kept(key, partial(self._text, name, forms))
        return values

    def _text(self, name: str, forms: tuple[str, ...], pixels: np.ndarray) -> Features:
        corners = text_boxes(pixels, self.detectors[name])
        return {
            text_feature(name, form): text_saliency(pixels, corners, form, (SIDE, SIDE))
            for form in forms
        }

    @cached_property
    def _identity(self) -> str:
        content = hashlib.sha256(self.image.path.read_bytes() + self.image.points.tobytes())
        return f"{content.hexdigest()} {self.seed} {self.translated} {VERSION}"

    @cached_property
    def _offset(self) -> np.ndarray:
        """The image's corner, as fractions of the canvas."""
        return self.image.generator(self.seed).uniform(0, 0.5, 2)

    def _pixels(self) -> np.ndarray:
        if not self.translated:
            return self.image.pixels()
        small = fit_longer_side(self.image.pixels(), CANVAS_SIDE // 2)
        height, width = small.shape[:2]
        left, top = np.rint(self._offset * 2 * (width, height)).astype(int)
        margins = (top, height - top), (left, width - left), (0, 0)
        return np.pad(small, margins, constant_values=CANVAS_GREY)

    def _where(self) -> np.ndarray:
        image = self.image
        if self.translated:
            image = replace(image, points=image.points / 2 + self._offset)
        training = sample_pixels(fixation_map(image), self.image.generator(self.seed))
        if self.translated:
            return training
        return np.concatenate(
            [training, GRID_PIXELS, (image.points * SIDE).astype(int) @ (1, SIDE)]
        )


@cache
def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
