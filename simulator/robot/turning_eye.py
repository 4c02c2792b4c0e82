"""One eye that turns its camera: the walk runs on the world, and waits for the head."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from gazeforage.guidance import memory
from gazeforage.guidance.forager import Forager
from gazeforage.guidance.grid import Grid
from gazeforage.guidance.landscape import Landscape
from gazeforage.guidance.proto_objects import describe_objects, label_hills
from gazeforage.guidance.streams import stream_key
from gazeforage.image_scanpaths import ACTION_NAMES
from gazeforage.model import ROLES, Model
from gazeforage.perception.motion import flow as optical
from gazeforage.robot.atlas import Atlas, Layer
from gazeforage.robot.camera import Camera
from gazeforage.robot.fixed_eye import object_table, objects_at
from gazeforage.robot.gaze import Gaze
from gazeforage.robot.joints import Limits, direction, pan_and_tilt, rotation, wrapped
from gazeforage.robot.steering import Weights, standing_weights
from gazeforage.video.audience import LATE_S
from gazeforage.video.footage import Footage
from gazeforage.video.sight import Sight
from gazeforage.video.watching import Watching

ARRIVED_SHARE = 0.04  # of the field of view
PATIENCE_S, PROGRESS_DEG = 1.0, 0.2  # a head that gets no nearer for so long has done its best
STILL_PIXELS = 0.15  # drift below this is noise
NEW_VIEW_WORTH = 10.0  # the best place of an unseen view, against the mean of a view
NEARLY_BEST = 0.9
GLANCE_MS = 60.0  # a look at a new view lasts only until there is a steady frame
STOP_S, USUAL_SPEED_DEG_S = 0.25, 120.0  # for weighing a new view against the way there
BLIND_WEIGHT = 0.01  # of unseen places, for a shift that is not out to explore
SUBCELLS = 5

Doubles = NDArray[np.float64]


@dataclass(frozen=True)
class Mount:
    """A camera on a head, and how keen and how retentive its eye is."""

    camera: Camera
    limits: Limits
    exploration: float
    memory_s: float


class TurningEye:
    """The walk's grid is the atlas, rolled by `offset` columns to keep any seam behind the gaze.

    Directions are unit rays in the world. `anchor` is the target as it was at the key frame.
    """

    STATE = (
        *("track", "traces", "stream", "offset", "target", "anchor", "key_pose", "objects"),
        *("object_rays", "fixation", "action", "exploring", "dwell_ms", "rested_s", "arrived"),
        *("ends_s", "nearest_deg", "progress_s"),
    )

    def __init__(
        self,
        frame: NDArray[np.uint8],
        pose: Doubles,
        model: Model,
        watching: Watching,
        mount: Mount,
        seed: int,
        observer: int,
    ) -> None:
        self.mount, self.camera, self.seed, self.observer = mount, mount.camera, seed, observer
        self.atlas = Atlas(self.camera, mount.limits)
        self.grid, self._size = self.atlas.grid, np.array([self.camera.width, self.camera.height])
        view_grid = Grid.over(self.camera.width, self.camera.height, self.camera.pixels_per_degree)
        self.footage, self.key_pose = Footage(frame, 0.0, view_grid), pose
        self._lattice = self.camera.lattice(*self.footage.grey.shape[::-1]).reshape(-1, 3)
        self.weights = np.ones_like(self.atlas.seen)
        self.model, self.watching = model, watching
        self.forager = self._forager()
        self.track, self.traces, self.stream = self.forager.eye[:3]
        self.target, self.anchor = direction(*pose[:2]), direction(*pose[:2])
        self.offset, self.fixation, self.action, self.exploring = 0, 0, -1, False
        self._centre_on_target()
        self.track[[memory.LAST_X, memory.LAST_Y]] = self.track[[memory.X, memory.Y]]
        self._look()
        self.dwell_ms = GLANCE_MS
        self.rested_s, self.ends_s, self.arrived = 0.0, self.dwell_ms / 1000, True
        self.nearest_deg = self.progress_s = 0.0

    @property
    def parts(self) -> tuple[object, ...]:
        return self, self.atlas, self.footage

    def change_model(self, model: Model, watching: Watching) -> None:
        """Go on with another model. What the last one saw says nothing of this one's values."""
        self.model, self.watching, eye = model, watching, self.forager.eye
        self.forager = self._forager()
        self.forager.eye = eye
        self.atlas.seen[:] = 0

    def restrict(self, priority: Weights | None, reachable: Weights | None) -> None:
        everywhere = np.ones_like(self.atlas.seen)
        self.weights = standing_weights(priority, reachable, *self.atlas.edges, everywhere)

    def step(
        self,
        frame: NDArray[np.uint8] | None,
        time_s: float,
        pose: Doubles,
        priority: Weights | None,
        leave: bool,
    ) -> Gaze:
        """`frame` is None for the one that the eye opened on. `leave` ends the fixation."""
        orientation = rotation(*pose)
        done = self.arrived and time_s >= self.ends_s
        shifted = leave or done or not self._allows(self.target)
        if frame is not None and not self.arrived:
            self._wait_for_head(time_s, pose)
            if self.arrived or self.footage.is_due(time_s):
                self.footage.renew(frame, optical.working_grey(frame), time_s, None)
                self.key_pose = pose
        # A step that perceives has no time to pursue as well, and no need while the key is fresh.
        elif frame is not None and (not shifted or self.footage.is_due(time_s - LATE_S / 2)):
            self._pursue(frame, time_s, pose)
        if shifted:
            self._shift(time_s, orientation, priority)
        ray = self.target @ orientation
        pixel, places = self.camera.pixels(ray), self.camera.pixels(self.object_rays @ orientation)
        in_view = bool(self.camera.holds(pixel))
        x, y = (pixel if in_view else self._edge_towards(ray)).tolist()
        return Gaze(
            x,
            y,
            ACTION_NAMES[self.action + 1],
            self.dwell_ms,
            1000 * (self.ends_s - time_s) if self.arrived else self.dwell_ms,
            self.fixation,
            shifted,
            objects_at(self.objects, places, self.camera.holds(places)),
            in_view=in_view,
            arrived=self.arrived,
            exploring=self.exploring,
            ray=tuple(ray.tolist()),
        )

    def _forager(self) -> Forager:
        key = stream_key(self.seed, self.footage.grey.tobytes())
        return Forager(self.watching.walk_of(self.model), self.grid, self.seed, key, self.observer)

    def _allows(self, ray: Doubles) -> bool:
        column, row = np.floor(self.atlas.to_cells(pan_and_tilt(ray))).astype(int)
        on_grid = 0 <= column < self.grid.columns and 0 <= row < self.grid.rows
        return on_grid and bool(self.weights[row, column] > 0)

    def _wait_for_head(self, time_s: float, pose: Doubles) -> None:
        limits = self.mount.limits
        goal = limits.nearest(pan_and_tilt(self.target), pose[:2])
        distance = float(np.abs(limits.gap(pose[:2], goal)).sum())
        if distance < self.nearest_deg - PROGRESS_DEG:
            self.nearest_deg, self.progress_s = distance, time_s
        near = distance <= ARRIVED_SHARE * min(self.camera.fov_deg)
        if near or time_s - self.progress_s >= PATIENCE_S:
            self.arrived, self.ends_s = True, time_s + self.dwell_ms / 1000

    def _pursue(self, frame: NDArray[np.uint8], time_s: float, pose: Doubles) -> None:
        """Follow whatever moved in the world since the key frame."""
        footage, grey, orientation = self.footage, optical.working_grey(frame), rotation(*pose)
        before, motion = footage.grey, footage.motion
        if (pose != self.key_pose).any():
            turn = orientation.T @ rotation(*self.key_pose)
            places = self.camera.pixels(self._lattice @ turn).astype(np.float32)
            places = np.nan_to_num(places, nan=-1e4).reshape(*grey.shape, 2)
            before = self._turned(before, places, grey.copy())
            motion = self._turned(motion, places, np.zeros(grey.shape, np.float32))
        flow, pixel = footage.follow(before, grey), self.camera.pixels(self.anchor @ orientation)
        lost = optical.is_cut(before, grey, flow)
        if not lost and self.camera.holds(pixel):
            drift = optical.flow_at(footage.drift, [pixel / self._size])[0]
            moved = orientation @ self.camera.rays(pixel + drift * self._size / grey.shape[::-1])
            if np.abs(drift).max() > STILL_PIXELS and self._allows(moved):
                self.target = moved
        if lost or footage.is_due(time_s):
            footage.motion = cv2.resize(motion, footage.motion.shape[::-1])
            footage.renew(
                frame, grey, time_s, None if lost else optical.steadied(before, grey, flow)
            )
            self.key_pose, self.anchor = pose, self.target

    def _turned(self, old: np.ndarray, pixels: Layer, background: np.ndarray) -> np.ndarray:
        """A map of the key frame, read at those pixels of it."""
        x = pixels[..., 0] * (old.shape[1] / self.camera.width) - 0.5
        y = pixels[..., 1] * (old.shape[0] / self.camera.height) - 0.5
        return cv2.remap(old, x, y, cv2.INTER_LINEAR, background, cv2.BORDER_TRANSPARENT)

    def _look(self) -> tuple[Layer, NDArray[np.bool_]]:
        """Perceive the key frame. Returns its value map, and the atlas's cells in it."""
        footage, orientation = self.footage, rotation(*self.key_pose)
        grid, ppd = footage.grid, self.camera.pixels_per_degree
        sight = Sight(footage.image, footage.motion, self.model, self.watching, grid, ppd)
        maps = sight.maps_from(self._size / 2)
        height = maps["value"] + np.float32(1e-9)
        self.objects = object_table(describe_objects(label_hills(height), height, grid))
        self.object_rays = self.camera.rays(self.objects[:, 1:3]) @ orientation.T
        return height, self.atlas.paint(maps, orientation)

    def _landscape(self) -> Landscape:
        maps = dict(zip(ROLES, self._charted(self.atlas.remembered()), strict=True))
        used = {"value", *self.model.sources}
        return Landscape.from_maps(self.grid, **{r: m for r, m in maps.items() if r in used})

    def _charted(self, layers: np.ndarray) -> np.ndarray:
        return np.roll(layers, -self.offset, axis=-1)

    def _centre_on_target(self) -> None:
        """Put the walk where the target now is and, on a full circle, that in the middle."""
        size = np.array([self.grid.columns, self.grid.rows])
        cell = self.atlas.to_cells(pan_and_tilt(self.target)).clip(0, size - 1e-6)
        if self.atlas.wraps:
            offset = int(cell[0]) - self.grid.columns // 2
            traces = self.traces[..., : self.grid.columns]
            traces[:] = np.roll(traces, self.offset - offset, axis=-1)
            last = (self.track[memory.LAST_X] + self.offset - offset) % size[0]
            self.track[memory.LAST_X], self.offset = min(last, size[0] - 1e-6), offset
        self.track[[memory.X, memory.Y]] = cell - (self.offset, 0)

    def _shift(self, time_s: float, orientation: Doubles, priority: Weights | None) -> None:
        elapsed_s, self.rested_s = time_s - self.rested_s, time_s
        self.atlas.fade(elapsed_s, self.mount.memory_s)
        if not self.mount.memory_s:
            self.traces[:] = 0
        self._centre_on_target()
        view_value, visible = self._look()
        landscape, weights = self._landscape(), self._weights_now(priority, orientation)
        rng = np.random.default_rng(int(self.stream[0]))
        unseen = self.atlas.unseen_share(weights) * self.atlas.area
        prospect = self.mount.exploration * NEW_VIEW_WORTH * float(unseen.max())
        best = self._best_left(landscape, weights * visible)
        self.exploring = bool(rng.random() * (prospect**2 + best**2) < prospect**2)
        if self.exploring:
            rate = unseen / (STOP_S + self._travel_s())
            weights = weights * (rate >= NEARLY_BEST * rate.max())
        else:
            weights = weights * (self.atlas.seen + np.float32(BLIND_WEIGHT))
        steered = landscape.with_priority(self._charted(weights * self.atlas.area))
        self.forager.shift(steered, elapsed_s)
        if self.exploring:
            self.track[memory.ACTION] = memory.FLY
        self.target = self.anchor = self._landing(view_value, rng)
        self.fixation, self.action = self.fixation + 1, int(self.track[memory.ACTION])
        self.dwell_ms = GLANCE_MS if self.exploring else self.forager.dwell(landscape)
        self.arrived, self.nearest_deg, self.progress_s = False, 1e9, time_s

    def _travel_s(self) -> Doubles:
        """How long the head would take to each cell."""
        limits, (pan, tilt) = self.mount.limits, self.key_pose[:2]
        pan_speed, tilt_speed = np.resize(limits.speed_deg_s or USUAL_SPEED_DEG_S, 2)
        across = self.atlas.pans - pan
        across = wrapped(across) if self.atlas.wraps else across
        return np.maximum(abs(across) / pan_speed, abs(self.atlas.tilts - tilt) / tilt_speed)

    def _weights_now(self, priority: Weights | None, orientation: Doubles) -> Weights:
        """With a priority for this frame; directions outside it get its mean."""
        if priority is None:
            return self.weights
        places, visible = self.atlas.places(orientation)
        extra = np.where(visible, self.atlas.sampled(priority, places), priority.mean())
        weights = self.weights * extra
        return weights / weights.max() if weights.any() else self.weights

    def _best_left(self, landscape: Landscape, weights: Weights) -> float:
        """The greatest value among those cells that was not visited, and is not being visited."""
        column, row = self.track[[memory.X, memory.Y]].astype(int)
        labels = landscape.labels("value")
        visited = self.traces[[memory.PLACES, memory.VISITED_OBJECTS], :, : self.grid.columns]
        fresh = (1 - visited.max(axis=0)).clip(0) * (
            (labels != labels[row, column]) | (labels == 0)
        )
        fresh[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2] = 0
        return float((self._charted(self.atlas.maps[ROLES.index("value")] * weights) * fresh).max())

    def _landing(self, view_value: Layer, rng: np.random.Generator) -> Doubles:
        """A direction in the chosen cell. The atlas is coarse, so the view's own map says where."""
        cell = np.floor(self.track[[memory.X, memory.Y]]) + np.array([self.offset, 0])
        inside = np.indices((SUBCELLS, SUBCELLS)).reshape(2, -1).T + rng.uniform(0.01, 0.99, 2)
        rays = direction(*self.atlas.to_angles(cell + inside / SUBCELLS).T)
        pixels = self.camera.pixels(rays @ rotation(*self.key_pose))
        chances = np.ones(len(rays))
        if self.camera.holds(pixels).all():
            column, row = self.footage.grid.to_cells(pixels).astype(int).T
            chances = view_value[row, column].astype(float)
        return rays[rng.choice(len(rays), p=chances / chances.sum())]

    def _edge_towards(self, ray: Doubles) -> Doubles:
        centre, heading = np.array([self.camera.cx, self.camera.cy]), ray[:2] + 1e-12
        room = np.where(heading > 0, self._size - centre, centre) / np.abs(heading)
        return (centre + heading * room.min()).clip(0, self._size - 1e-3)
