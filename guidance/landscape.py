"""The maps of a scene, on the walk's grid and in the form that its loops read."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from gazeforage.guidance.grid import Grid
from gazeforage.guidance.proto_objects import ProtoObject, describe_objects, label_hills

LANDSCAPES = ("saliency", "value")
# Layers of `Landscape.value` and, the first two, of `Landscape.saliency`.
LOG_MAP, OBJECTS, EARLY, NEARBY, SURROUND, SLOPE_X, SLOPE_Y = range(7)
TEXT, FACE, CENTRE, EDGE, REACH, DWELL, PRIORITY = range(7, 14)
FLOOR = 1e-3  # of a map's mean: no place is impossible
FORBIDDEN = -1e9
NEARBY_DEG, SURROUND_DEG, EDGE_DEG = 0.7, 2.0, 0.7
STEEPEST_SLOPE = 2.0  # a degree; a drawn map has edges that are far steeper than any of ours

Map = NDArray[np.floating]


@dataclass(frozen=True)
class Landscape:
    """Layers of (rows, pitch). Saliency stands apart because it can change at each fixation."""

    grid: Grid
    saliency: NDArray[np.float32]
    value: NDArray[np.float32]

    @classmethod
    def from_maps(
        cls,
        grid: Grid,
        saliency: Map | None = None,
        value: Map | None = None,
        early_value: Map | None = None,
        text: Map | None = None,
        face: Map | None = None,
        reach: Map | None = None,
        dwell: Map | None = None,
    ) -> "Landscape":
        """Maps are non-negative and cover the image at any resolution; a missing one is flat.

        The scale of the first three does not matter. `text` and `face` are probabilities;
        `reach` and `dwell` lengthen the next saccade and the fixation where they are above 1.
        """
        padded = grid.layers(PRIORITY + 1)
        padded[PRIORITY, :, grid.columns :] = FORBIDDEN
        layers = padded[..., : grid.columns]
        height = _relative(grid, value)
        layers[LOG_MAP], layers[OBJECTS] = np.log(height), label_hills(height)
        if early_value is not None:
            layers[EARLY] = np.log(_relative(grid, early_value)) - layers[LOG_MAP]
        for layer, sigma_deg in ((NEARBY, NEARBY_DEG), (SURROUND, SURROUND_DEG)):
            layers[layer] = np.log(cv2.GaussianBlur(height, (0, 0), sigma_deg / grid.cell_deg))
        layers[[SLOPE_X, SLOPE_Y]] = _slopes(layers[NEARBY], grid.cell_deg)
        for layer, chance in ((TEXT, text), (FACE, face)):
            if chance is not None:
                layers[layer] = grid.resample(chance)
        for layer, factor in ((REACH, reach), (DWELL, dwell)):
            if factor is not None:
                layers[layer] = np.log(np.clip(grid.resample(factor), 0.05, 20))
        x, y = (np.abs(np.arange(n) + 0.5 - n / 2) for n in (grid.columns, grid.rows))
        layers[CENTRE] = np.outer(*(np.exp(-24 * (d / len(d)) ** 2) for d in (y, x)))
        rim_x, rim_y = (np.exp((d - len(d) / 2) * grid.cell_deg / EDGE_DEG) for d in (x, y))
        layers[EDGE] = rim_x + rim_y[:, None]
        return cls(grid, _saliency_layers(grid, saliency), _finite(padded))

    def with_saliency(self, saliency: Map) -> "Landscape":
        return Landscape(self.grid, _saliency_layers(self.grid, saliency), self.value)

    def with_priority(self, weight: NDArray[np.float32]) -> "Landscape":
        """Multiply the density by a (rows, columns) weight. No cell that has none is landed on."""
        if not _finite(weight).max() > 0:
            raise ValueError("the priority map is zero everywhere: there is nowhere to look")
        value = self.grid.layers(len(self.value))
        value[:] = self.value
        layer = value[PRIORITY, :, : self.grid.columns]
        layer += np.log(weight, out=np.full_like(weight, FORBIDDEN), where=weight > 0)
        np.maximum(layer, FORBIDDEN, out=layer)
        return Landscape(self.grid, self.saliency, value)

    def height(self, which: str) -> NDArray[np.float32]:
        """The `saliency` or `value` map as (rows, columns), with a mean of about 1."""
        return np.exp(self._layers(which)[LOG_MAP])

    def labels(self, which: str) -> NDArray[np.float32]:
        """Each cell's proto-object in that map, or 0."""
        return self._layers(which)[OBJECTS]

    def proto_objects(self, which: str = "value") -> list[ProtoObject]:
        return describe_objects(self.labels(which), self.height(which), self.grid)

    def _layers(self, which: str) -> NDArray[np.float32]:
        return (self.saliency, self.value)[LANDSCAPES.index(which)][..., : self.grid.columns]


# The landscape as it looks from a point, given in pixels.
View = Callable[[NDArray[np.float64]], Landscape]


def _finite(layers: NDArray[np.float32]) -> NDArray[np.float32]:
    """The compiled loops would turn a NaN into fixations in the top left corner."""
    if not np.isfinite(layers).all():
        raise ValueError(
            "a map holds a value that is not a finite number, so there is no density to sample; "
            "if the map is not your own, please report this with your libraries' versions"
        )
    return layers


def _relative(grid: Grid, values: Map | None) -> NDArray[np.float32]:
    height = None if values is None else _finite(grid.resample(values))
    if height is None or not height.max() > 0:
        return np.ones((grid.rows, grid.columns), np.float32)
    return height / height.mean() + np.float32(FLOOR)


def _slopes(log_map: NDArray[np.float32], cell_deg: float) -> NDArray[np.float32]:
    """The rise for each degree to the right and downwards, which levels off where it is steep."""
    slopes = np.array([cv2.Sobel(log_map, -1, *axis, ksize=1) for axis in ((1, 0), (0, 1))])
    slopes /= 2 * cell_deg
    return slopes / np.sqrt(1 + np.square(slopes / STEEPEST_SLOPE).sum(0))


def _saliency_layers(grid: Grid, saliency: Map | None) -> NDArray[np.float32]:
    layers = grid.layers(OBJECTS + 1)
    height = _relative(grid, saliency)
    layers[..., : grid.columns] = np.log(height), label_hills(height)
    return _finite(layers)
