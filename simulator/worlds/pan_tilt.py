"""The surroundings of a camera that turns: the walk runs on the world, and waits for the head."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from gazeforage.camera.intrinsics import Camera
from gazeforage.camera.joints import Limits, direction, pan_and_tilt, rotation
from gazeforage.guidance.eye import NEGLIGIBLE, Eye, Landing
from gazeforage.guidance.landscape import Landscape
from gazeforage.guidance.priority import Priority, Weights
from gazeforage.guidance.proto_objects import describe_objects, label_hills
from gazeforage.model import ROLES
from gazeforage.motion_cues import FAINT
from gazeforage.perception.motion import flow as optical
from gazeforage.perception.motion.key_frames import Change, Warp
from gazeforage.worlds.boxes import Boxes, HeldBox
from gazeforage.worlds.exploration import best_new_views, best_unvisited, chance_of_exploring
from gazeforage.worlds.frame_maps import Stream
from gazeforage.worlds.live import (
    Aim,
    Doubles,
    ObserverMaps,
    maps_of_shift,
    object_middles,
    object_table,
    objects_at,
)
from gazeforage.worlds.panorama import Panorama
from gazeforage.worlds.video import LATE_S

STILL_PIXELS = 0.15  # drift below this is noise
SUBCELLS = 5


@dataclass(frozen=True)
class Mount:
    """A camera on a head, with `Observer`'s settings of the same names."""

    camera: Camera
    limits: Limits
    exploration: float
    memory_s: float


class PanTiltWorld:
    """The walk's grid is the panorama, rolled by `offset` columns to keep any seam behind the gaze.

    Directions are unit rays in the world. `key_target` is the target as it was at the key frame.
    """

    real_time = True

    def __init__(self, stream: Stream, pose: Doubles, mount: Mount) -> None:
        self.stream, self.mount, self.camera = stream, mount, mount.camera
        self.panorama = Panorama(self.camera, mount.limits)
        self.grid = self.panorama.grid
        self._size = np.array([self.camera.width, self.camera.height])
        self._cells = (self.grid.columns, self.grid.rows)
        self.in_range = self.standing = Priority(
            np.ones_like(self.panorama.seen), *self.panorama.edges
        )
        self._lattice = self.camera.lattice(*stream.frames.grey.shape[::-1]).reshape(-1, 3)
        self.pose, self.key_pose = pose, pose.copy()
        self.target, self.key_target = direction(*pose[:2]), direction(*pose[:2])
        self.offset, self.exploring, self.arrived = 0, False, True
        self.nearest_deg = self.progress_s = 0.0  # how near the head has come, and when
        self.worths = np.zeros(2)  # of what was known and of a new view, at the last shift
        self._priority: Weights | None = None
        cell_px = np.radians(np.abs(self.panorama.cell_deg).max()) * self.camera.fx
        self.boxes = Boxes(self.camera, self._size.tolist(), cell_px)
        self.boxes.pose = pose

    def open_eye(self, seed: int, observer: int) -> Eye:
        eye = self.stream.new_eye(self.grid, seed, observer)
        self._centre_on_target(eye)
        eye.place(eye.cell, eye.cell)
        self._perceive()
        glance_ms = self.stream.model.exploration.glance_ms
        eye.settle(
            Landscape.from_maps(self.grid), Landing(self.camera.cx, self.camera.cy, glance_ms)
        )
        return eye

    def steer(self, pose: Doubles | None, priority: Weights | None) -> None:
        assert pose is not None
        self.pose, self.boxes.pose, self._priority = pose, pose, priority

    def advance(self, frame: NDArray[np.uint8], time_s: float, eyes: Sequence[Eye]) -> Change:
        (eye,), frames = eyes, self.stream.frames
        leaving = eye.end_ms <= 1000 * time_s or not self._allows(self.target)
        if not self.arrived:
            self._wait_for_head(eye, time_s)
            if self.arrived or frames.is_due(time_s):
                if self.boxes.held:
                    self._follow_boxes(self._drift_on_the_way(frame), renewed=True)
                self.stream.restart(frame, time_s)
                frames.is_picture = False  # each look brings a new view, so it must be quick
                self.key_pose = self.pose
        # A step that perceives has no time to pursue as well, and no need while the key is fresh.
        elif not leaving or frames.is_due(time_s - LATE_S / 2):
            self._pursue(frame, time_s)
        if leaving:  # now, since no head could have been sent earlier
            eye.end_at(1000 * time_s)
        return Change(frames.drift)

    def take_boxes(self, found: list[HeldBox], eye: Eye) -> None:
        for box in found:
            box.drift = self._drift_of(box, self.stream.frames.drift)
        self.boxes.report(found)
        self._keep_on_box()

    def _keep_on_box(self) -> None:
        if (ray := self.boxes.kept_on(self.target)) is not None and self._allows(ray):
            self.key_target = self.key_target + ray - self.target
            self.target = ray

    def enforce_priority(self, eyes: Sequence[Eye], time_s: float) -> None:
        if not self._allows(self.target):
            eyes[0].end_at(1000 * time_s)

    def forget_values(self) -> None:
        self.panorama.seen[:] = 0

    def landscape(self, eye: Eye) -> Landscape:
        """What is remembered of all directions, with the choice between staying and exploring."""
        chance, landscape_if = self._options(eye, perceiving=True)
        self.exploring = bool(self._rng.random() < chance)
        return landscape_if(self.exploring)

    def landed(self, eye: Eye) -> Landing:
        """Send the head to the target. The fixation begins when it arrives."""
        target, came = self._direction_in(np.floor(eye.cell)), False
        if self.boxes.held:
            target = aimed if self._allows(aimed := self.boxes.aimed(target)) else target
            came = self.boxes.note_look(target)
        self.target = self.key_target = target
        self.arrived, self.nearest_deg, self.progress_s = False, 1e9, eye.end_ms / 1000
        x, y = self._pixel_towards(self.target @ rotation(*self.pose))
        if self.exploring:  # a new view is looked at only until there is a steady frame
            return Landing(x, y, self.stream.model.exploration.glance_ms, "fly", delayed=True)
        return Landing(x, y, action="fly" if came else None, delayed=True)

    def aim(self, eye: Eye) -> Aim:
        orientation = rotation(*self.pose)
        ray, places = self.target @ orientation, self.camera.pixels(self.object_rays @ orientation)
        return Aim(
            *self._pixel_towards(ray),
            objects_at(self.objects, places, self.camera.holds(places)),
            in_view=bool(self.camera.holds(self.camera.pixels(ray))),
            arrived=self.arrived,
            exploring=self.exploring,
            ray=tuple(ray.tolist()),
            known_worth=float(self.worths[0]),
            new_view_worth=float(self.worths[1]),
        )

    def forecast(self, eye: Eye) -> ObserverMaps:
        twin = copy(self)
        twin.boxes, twin.panorama = self.boxes.copy(), self.panorama.copy()
        chance, landscape_if = twin._options(eye, perceiving=self.arrived)
        options = [(1 - chance, False), (chance, True)]
        maps = maps_of_shift(eye, [(p, landscape_if(new)) for p, new in options if p > NEGLIGIBLE])
        (left, top), (right, bottom) = self.panorama.to_angles([(0, 0), self._cells]).tolist()
        return ObserverMaps(
            **{name: np.roll(layer, twin.offset, axis=1) for name, layer in maps.items()},
            memory=twin.panorama.seen,
            priority=self._weights_now().copy(),
            extent=(left, right, bottom, top),
            chance_of_exploring=chance,
        )

    def _options(self, eye: Eye, perceiving: bool) -> tuple[float, Callable[[bool], Landscape]]:
        """The chance of exploring, and the landscape if the head does or does not explore."""
        panorama, constants = self.panorama, self.stream.model.exploration
        eye.change_walk(self.stream.walk)
        panorama.fade(eye.recovery_s, self.mount.memory_s)
        if not self.mount.memory_s:
            eye.clear_traces()
        self._centre_on_target(eye)
        visible = self._perceive() if perceiving else panorama.places(rotation(*self.key_pose))[1]
        landscape, weights = self._remembered(), self._weights_now()
        self._rng = eye.side_stream()
        if self.boxes.held:
            weights = self._with_boxes(weights, eye.end_ms / 1000)
        unseen = panorama.unseen_share(weights) * panorama.area
        new_view = self.mount.exploration * constants.new_view_worth * float(unseen.max())
        counted = np.maximum(visible, np.float32(constants.recall) * panorama.seen)
        values = self._rolled(panorama.maps[ROLES.index("value")] * (weights * counted))
        known = best_unvisited(eye, values, landscape.labels("value"))
        self.worths = np.array([known, new_view])

        def landscape_if(exploring: bool) -> Landscape:
            wanted: np.ndarray = panorama.seen + np.float32(constants.unseen_weight)
            if exploring:
                limits = self.mount.limits
                wanted = best_new_views(panorama, unseen, self.key_pose, limits, constants)
            return landscape.with_priority(self._rolled(weights * wanted * panorama.area))

        chance = 0 if self.boxes.chosen else chance_of_exploring(known, new_view, constants)
        return chance, landscape_if

    def _with_boxes(self, weights: Weights, time_s: float) -> Weights:
        """No detector can renew a box that is out of view, so short-lived ones are kept in view."""
        weights = weights * self.boxes.choose(self.panorama.rays, weights, self._rng)
        look_s = self.stream.model.exploration.look_away_s
        for box in () if self.boxes.chosen else self.boxes.expiring(time_s, look_s):
            if (kept := weights * self.panorama.showing(self.boxes.outline(box))).any():
                weights = kept
        return weights

    def _allows(self, ray: Doubles) -> bool:
        cell = self.panorama.to_cells(pan_and_tilt(ray))
        on_grid = 0 <= cell[0] < self.grid.columns and 0 <= cell[1] < self.grid.rows
        return on_grid and bool(self.standing.allows(cell[None])[0])

    def _wait_for_head(self, eye: Eye, time_s: float) -> None:
        limits, constants, pose = self.mount.limits, self.stream.model.exploration, self.pose[:2]
        goal = limits.nearest(pan_and_tilt(self.target), pose)
        distance = float(np.abs(limits.gap(pose, goal)).sum())
        if distance < self.nearest_deg - constants.progress_deg:
            self.nearest_deg, self.progress_s = distance, time_s
        near = distance <= constants.arrived_share * min(self.camera.fov_deg)
        if near or time_s - self.progress_s >= constants.patience_s:
            self.arrived = True
            eye.begin_at(1000 * time_s)

    def _pursue(self, frame: NDArray[np.uint8], time_s: float) -> None:
        """Follow whatever moved in the world since the key frame."""
        orientation = rotation(*self.pose)
        change = self.stream.advance(frame, time_s, self._turn_since_key(orientation))
        pixel = self.camera.pixels(self.key_target @ orientation)
        if not change.cut and self.camera.holds(pixel):
            drift = optical.flow_at(change.drift, [pixel / self._size])[0]
            grey_size = self.stream.frames.grey.shape[::-1]
            moved = orientation @ self.camera.rays(pixel + drift * self._size / grey_size)
            if np.abs(drift).max() > STILL_PIXELS and self._allows(moved):
                self.target = moved
        if self.boxes.held:
            self._follow_boxes(change.drift * (not change.cut), change.renewed)
        if change.renewed:
            self.key_pose, self.key_target = self.pose, self.target

    def _drift_on_the_way(self, frame: NDArray[np.uint8]) -> optical.Flow:
        """How things moved against their ground, which a late pose would make seem to move too."""
        grey = optical.working_grey(frame)
        before = self._turn_since_key(rotation(*self.pose))(self.stream.frames.grey, grey)
        drift = optical.figure_flow(optical.dense_flow(before, grey), before)
        return drift - np.median(drift[::4, ::4], axis=(0, 1)).astype(np.float32)

    def _follow_boxes(self, drift: optical.Flow, renewed: bool) -> None:
        for box in self.boxes.held:
            if ((moved := self._drift_of(box, drift)) != box.drift).any():
                self.boxes.move(box, moved - box.drift)
            box.drift = np.zeros(2) if renewed else moved
        self._keep_on_box()

    def _drift_of(self, box: HeldBox, drift: optical.Flow) -> Doubles:
        """How many pixels what is in the box has moved in the world since the key frame."""
        if not len(places := self.boxes.probes(box)):
            return box.drift
        moved = np.median(optical.flow_at(drift, places - box.drift / self._size), axis=0)
        scale = self._size / self.stream.frames.grey.shape[::-1]
        return moved * scale * (np.abs(moved).max() > STILL_PIXELS)

    def _turn_since_key(self, orientation: Doubles) -> Warp:
        if (self.pose == self.key_pose).all():
            return lambda old, background: old
        turn = orientation.T @ rotation(*self.key_pose)
        pixels = np.nan_to_num(
            self.camera.pixels(self._lattice @ turn).astype(np.float32), nan=-1e4
        )
        pixels = pixels.reshape(*self.stream.frames.grey.shape, 2)

        def turned(old: np.ndarray, background: np.ndarray) -> np.ndarray:
            x = pixels[..., 0] * (old.shape[1] / self.camera.width) - 0.5
            y = pixels[..., 1] * (old.shape[0] / self.camera.height) - 0.5
            return cv2.remap(old, x, y, cv2.INTER_LINEAR, background.copy(), cv2.BORDER_TRANSPARENT)

        return turned

    def _perceive(self) -> NDArray[np.bool_]:
        """Add the key frame to the panorama, and return the cells that it covers."""
        orientation, maps = rotation(*self.key_pose), self.stream.maps.maps_from(self._size / 2)
        constants, still = self.stream.model.exploration, self.stream.maps.still
        if constants.certain_worth and "value" in still.fixed.keys() - still.own.keys():
            # Scaled by its view's mean, a word would be worth less the more there is around it.
            chance = maps["value"] * (still.fixed["value"].mean() + np.float32(FAINT))
            maps["value"] = constants.certain_worth * chance.clip(0, 1) ** constants.value_power
        self._view_value = height = maps["value"] + np.float32(1e-9)
        self.objects = object_table(describe_objects(label_hills(height), height, self.stream.grid))
        self.object_rays = self.camera.rays(object_middles(self.objects)) @ orientation.T
        return self.panorama.paint(maps, orientation, constants.peak_share)

    def _remembered(self) -> Landscape:
        maps = dict(zip(ROLES, self._rolled(self.panorama.remembered()), strict=True))
        used = {"value", *self.stream.maps.still.fixed, *self.stream.model.sources}
        return Landscape.from_maps(self.grid, **{r: m for r, m in maps.items() if r in used})

    def _rolled(self, layers: np.ndarray) -> np.ndarray:
        return np.roll(layers, -self.offset, axis=-1)

    def _centre_on_target(self, eye: Eye) -> None:
        """Put the eye where the target now is and, on a full circle, that in the middle."""
        cell = self.grid.inside(self.panorama.to_cells(pan_and_tilt(self.target)))
        if self.panorama.wraps:
            offset = int(cell[0]) - self.grid.columns // 2
            eye.roll(self.offset - offset)
            self.offset = offset
        eye.place(cell - (self.offset, 0))

    def _weights_now(self) -> Weights:
        """With the priority for this frame; directions outside it get its mean."""
        standing, priority = self.standing.weights, self._priority
        if priority is None:
            return standing
        places, visible = self.panorama.places(rotation(*self.pose))
        weights = standing * np.where(
            visible, self.panorama.sampled(priority, places), priority.mean()
        )
        return weights / weights.max() if weights.any() else standing

    def _direction_in(self, cell: Doubles) -> Doubles:
        """A direction in the chosen cell. Cells are coarse, so the view's own map says where."""
        cell = (cell + np.array([self.offset, 0])) % self._cells
        lattice = np.indices((SUBCELLS, SUBCELLS)).reshape(2, -1).T
        points = cell + (lattice + self._rng.uniform(0.01, 0.99, 2)) / SUBCELLS
        rays = direction(*self.panorama.to_angles(points).T)
        pixels = self.camera.pixels(rays @ rotation(*self.key_pose))
        chances = np.ones(len(rays))
        if self.camera.holds(pixels).all():
            column, row = self.stream.grid.to_cells(pixels).astype(int).T
            chances = self._view_value[row, column].astype(float)
        point = points[self._rng.choice(len(rays), p=chances / chances.sum())]
        if not self.standing.allows(point[None])[0]:
            point = self.standing.off_zeros(point)
        return direction(*self.panorama.to_angles(point))

    def _pixel_towards(self, ray: Doubles) -> tuple[float, float]:
        """Where the frame shows a ray of the camera's, or else the edge towards it."""
        pixel = self.camera.pixels(ray)
        if not self.camera.holds(pixel):
            centre, heading = np.array([self.camera.cx, self.camera.cy]), ray[:2] + 1e-12
            room = np.where(heading > 0, self._size - centre, centre) / np.abs(heading)
            pixel = (centre + heading * room.min()).clip(0, self._size - 1e-3)
        return float(pixel[0]), float(pixel[1])
