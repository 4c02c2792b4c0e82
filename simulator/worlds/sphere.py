"""A 360-degree picture, for an eye whose head keeps the gaze in the middle of its view.

The picture is perceived once, in overlapping flat views. Each shift is then made on a chart that is
centred on the gaze and true in distance and direction from it, so neither the seam nor a pole
is a special place.
"""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from gazeforage import equirectangular
from gazeforage.camera.intrinsics import Camera
from gazeforage.camera.joints import direction, pan_and_tilt, rotation
from gazeforage.camera.rendering import ViewRenderer
from gazeforage.guidance.drift import TraceDrift
from gazeforage.guidance.eye import Eye, Landing
from gazeforage.guidance.grid import Grid
from gazeforage.guidance.landscape import Landscape
from gazeforage.maps import ImageMaps, Layer, OwnMaps
from gazeforage.model import Model
from gazeforage.perception import network
from gazeforage.sources import GAZE_SOURCES, Percept

# The field of view of a headset. The count of cells is odd, so that the gaze is in a cell's middle.
CHART_DEG, CHART_CELLS = 100, 171
CHART = Camera.from_fov(CHART_CELLS, CHART_CELLS, CHART_DEG, fisheye=True)
CHART_GRID = Grid(*(CHART_CELLS,) * 4, CHART_DEG / CHART_CELLS)
CHART_VIEW = Camera.from_fov(640, 640, CHART_DEG, fisheye=True)  # for a model that foveates
WHOLE_DEG, MAP_SIZE = (360, 180), (720, 360)
# Tiles have about 10 pixels a degree, near what a headset shows, and the network takes them as is.
TILE = Camera.from_fov(640, 640, 60)
TILE_POSES = [
    (360 * number / count, tilt)
    for tilt, count in ((90, 1), (45, 7), (0, 8), (-45, 7), (-90, 1))
    for number in range(count)
]

Doubles = NDArray[np.float64]
Image = NDArray[np.uint8]


class _TilePercept(Percept):
    """Its densities keep their scale, so that an empty tile holds less than a rich one."""

    def density(self, output: str) -> Layer:
        return np.exp(self.network[output])


class SphereMaps:
    """`layers` has each role's map over longitude and latitude. `own` and `priority` cover it."""

    def __init__(self, image: Image, model: Model, own: OwnMaps, priority: Layer | None) -> None:
        if priority is not None and not priority.any():
            raise ValueError("the priority map is zero everywhere: there is nowhere to look")
        self.priority, self.layers = priority, _perceived(image, model, own)
        gaze_sources = [name for name in model.sources.get("saliency", ()) if name in GAZE_SOURCES]
        self._foveal = replace(model, sources={"saliency": tuple(gaze_sources)})
        foveates = model.foveates and own.saliency is None
        self._views = ViewRenderer(image, WHOLE_DEG, CHART_VIEW) if foveates else None
        self.chart_rays = CHART.lattice(CHART_CELLS, CHART_CELLS)
        # The chart enlarges what is far from its middle, which must not draw more looks for it.
        self._area = np.sinc(np.arccos(self.chart_rays[..., 2]) / np.pi).astype(np.float32)

    def landscape_from(self, pose: Doubles) -> Landscape | None:
        """The chart about that longitude and latitude, unless the priority forbids all of it."""
        angles = pan_and_tilt((self.chart_rays @ rotation(*pose).T).astype(np.float32))
        weights = self._area * self.priority_at(angles)
        if not weights.any():
            return None
        places = equirectangular.to_pixels(angles, MAP_SIZE)
        maps = {role: _sampled(layer, places) for role, layer in self.layers.items()}
        if self._views:
            percept = Percept(self._views.view(pose), CHART_VIEW.pixels_per_degree)
            foveal = ImageMaps(self._foveal, percept, CHART_GRID, OwnMaps())
            middle = np.full(2, CHART_CELLS / 2)
            maps["saliency"] = maps.get("saliency", 1) * foveal.saliency_from(middle)
        return Landscape.from_maps(CHART_GRID, **maps).with_priority(weights)

    def priority_at(self, angles: np.ndarray) -> Layer:
        if self.priority is None:
            return np.ones(angles.shape[:-1], np.float32)
        size = np.array(self.priority.shape[::-1])
        cells = equirectangular.to_pixels(angles, size).astype(int).clip(0, size - 1)
        return self.priority[cells[..., 1], cells[..., 0]]

    def nearest_allowed(self, pose: Doubles) -> Doubles:
        """The longitude and latitude of the nearest pixel that the priority allows."""
        assert self.priority is not None
        pixels = cv2.findNonZero(self.priority).reshape(-1, 2) + 0.5
        angles = equirectangular.to_angles(pixels, self.priority.shape[::-1])
        return angles[(direction(*angles.T) @ direction(*pose)).argmax()]


class SphereWorld:
    """One eye's view. `pose` is the middle of its chart, and `gaze` its longitude and latitude."""

    real_time = False

    def __init__(self, maps: SphereMaps, size: tuple[int, int], start: Doubles) -> None:
        self.maps, self._size = maps, np.array(size)
        self.pose = self.gaze = equirectangular.to_angles(start, size)

    def landscape(self, eye: Eye) -> Landscape:
        pose = self.gaze
        if (landscape := self.maps.landscape_from(pose)) is None:
            landscape = self.maps.landscape_from(pose := self.maps.nearest_allowed(pose))
        assert landscape is not None
        turn = rotation(*pose).T @ rotation(*self.pose)  # from the old chart's rays to the new
        came_from = CHART.pixels(self.maps.chart_rays @ turn).astype(np.float32) - 0.5
        eye.carry_traces(TraceDrift(*np.moveaxis(np.nan_to_num(came_from, nan=-9), -1, 0).copy()))
        last_cell = np.nan_to_num(CHART.pixels(turn @ CHART.rays(eye.last_cell)))
        eye.place_after(np.full(2, CHART_CELLS / 2), last_cell)
        self.pose = pose
        return landscape

    def landed(self, eye: Eye) -> Landing:
        if eye.fixation.index:
            self.gaze = self._angles_of(eye.cell)
            if not self.maps.priority_at(self.gaze):  # the cell was allowed for its middle
                self.gaze = self._angles_of(np.floor(eye.cell) + 0.5)
        pixel = equirectangular.to_pixels(self.gaze, self._size).round(3)
        return Landing(*pixel.clip(0, self._size - 1e-3).tolist())

    def _angles_of(self, cell: Doubles) -> Doubles:
        return pan_and_tilt(rotation(*self.pose) @ CHART.rays(cell))


def _perceived(image: Image, model: Model, own: OwnMaps) -> dict[str, Layer]:
    """The tiles' maps, blended so that each counts most in its middle."""
    tiles, grid = ViewRenderer(image, WHOLE_DEG, TILE), Grid(*(120,) * 4, 0.5)
    cells = np.indices(MAP_SIZE).T + 0.5
    rays = direction(*np.moveaxis(equirectangular.to_angles(cells, MAP_SIZE), -1, 0))
    tile_rays = TILE.lattice(grid.columns, grid.rows)
    whole = Grid(*MAP_SIZE, *MAP_SIZE, grid.cell_deg)
    given = own.on(whole, image)
    sums: dict[str, Layer] = {}
    total = np.zeros(rays.shape[:2], np.float32)
    for pose in TILE_POSES:
        turn = rotation(*pose)
        places = equirectangular.to_pixels(pan_and_tilt(tile_rays @ turn.T), MAP_SIZE)
        in_tile = OwnMaps(**{role: _sampled(layer, places) for role, layer in given.items()})
        percept = _TilePercept(tiles.view(pose), network.PIXELS_PER_DEGREE)
        near = rays @ direction(*pose) > tile_rays[0, 0, 2]
        fractions = TILE.pixels(rays[near] @ turn) / TILE.width
        weights = np.sin(np.pi * fractions.clip(0, 1)).prod(axis=1).astype(np.float32) ** 2
        column, row = (fractions * grid.columns).astype(int).clip(0, grid.columns - 1).T
        total[near] += weights
        for role, layer in ImageMaps(model, percept, grid, in_tile).fixed.items():
            sums.setdefault(role, np.zeros_like(total))[near] += weights * layer[row, column]
    return {role: layer / total for role, layer in sums.items()}


def _sampled(layer: Layer, places: Doubles) -> Layer:
    """A map of `MAP_SIZE` at (rows, columns, 2) places in its pixels."""
    x, y = np.moveaxis(places - 0.5, -1, 0).astype(np.float32, order="C")
    return cv2.remap(layer, x, y.clip(0, len(layer) - 1), cv2.INTER_LINEAR, None, cv2.BORDER_WRAP)
