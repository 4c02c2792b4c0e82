"""What a turning camera has seen of the directions that it can point in."""

import math
from copy import copy

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazeforage.camera.intrinsics import Camera
from gazeforage.camera.joints import Limits, direction, pan_and_tilt, wrapped
from gazeforage.guidance.grid import Grid
from gazeforage.model import ROLES
from gazeforage.perception.images import resize

UNITS_PER_DEGREE = 100  # the grid's "pixels"
LOCKED_DEG = 1.0
SURELY_IN_VIEW = 0.85  # of the field of view
# What each map is taken to be where nothing was seen: an average view, without text or faces.
UNSEEN = np.array([role not in ("text", "face") for role in ROLES], np.float32)[:, None, None]

Doubles = NDArray[np.float64]
Layer = NDArray[np.float32]


def target_ranges(camera: Camera, limits: Limits) -> Doubles:
    """Where targets may lie, as `Limits.ranges`: along a locked joint, anywhere in view."""
    ranges = limits.ranges
    locked = ranges[1] - ranges[0] < LOCKED_DEG
    ranges += np.outer([-0.5, 0.5], locked * np.array(camera.fov_deg))
    ranges[:, 1] = ranges[:, 1].clip(-90, 90)
    return ranges


class Panorama:
    """Maps over pan (left to right) and tilt (top to bottom). `seen` fades from 1 to 0."""

    def __init__(self, camera: Camera, limits: Limits) -> None:
        (left, bottom), (right, top) = target_ranges(camera, limits)
        self.camera, self.wraps = camera, right - left >= 360
        if self.wraps:
            left, right = -180.0, 180.0
        width, height = (round(span * UNITS_PER_DEGREE) for span in (right - left, top - bottom))
        self.grid = grid = Grid.over(width, height, UNITS_PER_DEGREE)
        self.corner = np.array([left, top])
        self.cell_deg = np.array([(right - left) / grid.columns, (bottom - top) / grid.rows])
        self.pans = left + (np.arange(grid.columns) + 0.5) * self.cell_deg[0]
        self.tilts = top + (np.arange(grid.rows)[:, None] + 0.5) * self.cell_deg[1]
        self.rays = direction(self.pans, self.tilts)
        self.area = np.cos(np.radians(self.tilts), dtype=np.float32)  # less towards the poles
        self.maps = np.zeros((len(ROLES), grid.rows, grid.columns), np.float32)
        self.seen = np.zeros((grid.rows, grid.columns), np.float32)

    def copy(self) -> "Panorama":
        twin = copy(self)
        twin.maps, twin.seen = self.maps.copy(), self.seen.copy()
        return twin

    @property
    def edges(self) -> tuple[Doubles, Doubles]:
        """The cells' edges as fractions of a picture of the whole sphere."""
        pan = self.corner[0] + np.arange(self.grid.columns + 1) * self.cell_deg[0]
        tilt = self.corner[1] + np.arange(self.grid.rows + 1) * self.cell_deg[1]
        return (pan + 180) / 360, (90 - tilt) / 180

    def to_angles(self, cells: ArrayLike) -> Doubles:
        return self.corner + np.asarray(cells) * self.cell_deg

    def to_cells(self, angles: Doubles) -> Doubles:
        """(pan, tilt) as (column, row), which may be off the grid."""
        middle = self.corner[0] + self.grid.columns * self.cell_deg[0] / 2
        pan = middle + wrapped(angles[0] - middle)
        return (np.array([pan, angles[1]]) - self.corner) / self.cell_deg

    def places(self, orientation: Doubles) -> tuple[Layer, NDArray[np.bool_]]:
        """Each cell as fractions of the frame at this orientation, and whether it is in view."""
        pixels = self.camera.pixels(self.rays.reshape(-1, 3) @ orientation)
        visible = self.camera.holds(pixels).reshape(self.seen.shape)
        places = pixels.astype(np.float32).reshape(*visible.shape, 2)
        places[~visible] = 0
        places /= np.array([self.camera.width, self.camera.height], np.float32)
        return places, visible

    def showing(self, outline: Doubles) -> NDArray[np.bool_]:
        """The cells from which a view holds a box with these corner rays, or much of it."""
        corners, (pan, tilt) = pan_and_tilt(outline), pan_and_tilt(outline.mean(axis=0))
        narrowing = (math.cos(math.radians(tilt)), 1)
        half = np.abs(wrapped(corners - (pan, tilt))).max(axis=0) * narrowing
        fov = np.array(self.camera.fov_deg)
        across, up = np.maximum(SURELY_IN_VIEW * fov / 2 - half, fov / 4)
        return (abs(wrapped(self.pans - pan)) * narrowing[0] <= across) & (
            abs(self.tilts - tilt) <= up
        )

    def sampled(self, values: Layer, places: Layer) -> Layer:
        """A map of the frame at `places`, averaged first so that nothing falls between cells."""
        cells = np.ceil(np.abs(self.camera.fov_deg / self.cell_deg)).astype(int)
        values = resize(values, *np.minimum(cells, values.shape[::-1]).tolist())
        return _at(values, places)

    def peaks(self, values: Layer, places: Layer) -> Layer:
        """The greatest value of a map of the frame in the cell at each of `places`."""
        cell = np.abs(self.cell_deg / self.camera.fov_deg) * values.shape[::-1]
        across, down = np.ceil(cell).astype(int) | 1
        return _at(cv2.dilate(values, np.ones((down, across), np.uint8)), places)

    def paint(
        self, maps: dict[str, Layer], orientation: Doubles, peak_share: float
    ) -> NDArray[np.bool_]:
        """Note a view's maps, by role. Returns the cells in view.

        A cell's mean value understates a thing that is thinner than the cell, such as a word, so
        its greatest value counts for `peak_share`.
        """
        places, visible = self.places(orientation)
        for layer, role in zip(self.maps, ROLES, strict=True):
            values = maps.get(role, maps["value"] if role == "early_value" else None)
            np.copyto(layer, 0 if values is None else self.sampled(values, places), where=visible)
        if peak_share:
            value = self.maps[ROLES.index("value")]
            value += visible * np.float32(peak_share) * (self.peaks(maps["value"], places) - value)
        self.seen[visible] = 1
        return visible

    def fade(self, seconds: float, memory_s: float) -> None:
        self.seen *= math.exp(-seconds / memory_s) if memory_s else 0
        self.seen[self.seen < 1e-4] = 0

    def remembered(self) -> Layer:
        """(roles, rows, columns): what was seen, fading into what is assumed of the unseen."""
        return UNSEEN + self.seen * (self.maps - UNSEEN)

    def unseen_share(self, weights: Layer) -> Layer:
        """How much of a view from each cell would be new and wanted, from 0 to 1."""
        wanted = (1 - self.seen) * weights
        window = np.abs(self.camera.fov_deg / self.cell_deg).clip(1, self.seen.shape[::-1])
        across, down = (int(side) | 1 for side in window)
        pad = across // 2 if self.wraps else 0
        wanted = np.pad(wanted, ((0, 0), (pad, pad)), "wrap")
        share = cv2.blur(wanted, (across, down), borderType=cv2.BORDER_CONSTANT)
        return share[:, pad : pad + self.grid.columns].clip(0, 1) * (weights > 0)


def _at(values: Layer, places: Layer) -> Layer:
    x, y = places[..., 0] * values.shape[1] - 0.5, places[..., 1] * values.shape[0] - 0.5
    return cv2.remap(values, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
