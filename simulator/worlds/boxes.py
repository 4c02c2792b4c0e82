"""Boxes that a user's detector reported: where they are now, and whose turn it is for a look.

Each shift adds a box's share to what it is owed, and each look that lands in it pays one. The box
that is owed most gets the look once that is half a look or more. Other looks keep off all boxes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from gazeforage.camera.intrinsics import Camera
from gazeforage.camera.joints import pan_and_tilt, rotation, wrapped
from gazeforage.guidance.priority import Weights

CORE, WHOLE = 0.6, 0.98  # of a box's sides: looks keep to the core, since its rim is often ground
DUE, MOST_OVERPAID = 0.5, 1.5
MOST_BOXES = 2000
# The places in a box at which its motion is measured, in half sides from its middle.
_PROBES = CORE * (np.indices((3, 3)).reshape(2, -1).T - 1)

Doubles = NDArray[np.float64]
Mask = NDArray[np.bool_]


@dataclass(eq=False)
class HeldBox:
    """`middle` and `half` are pixels of a frame that a turning camera takes at `pose`."""

    label: str
    share: float
    until_s: float
    middle: Doubles
    half: Doubles
    pose: Doubles
    owed: float | None = None  # in looks; None until the first shift
    attended: bool = False  # whether the present fixation landed in it
    drift: Doubles = field(default_factory=lambda: np.zeros(2))  # in pixels, since the key frame


class Boxes:
    """The boxes of one world. Its points are pixels of the last frame or, given a `camera`, rays.

    `pose` is that of the last frame, and `chosen` is the box that the last shift was meant for.
    """

    def __init__(self, camera: Camera | None, size: Sequence[int], cell_px: float) -> None:
        self.camera, self._size, self._cell_px = camera, np.array(size), cell_px
        self.held: list[HeldBox] = []
        self.pose = np.zeros(3)
        self.chosen: HeldBox | None = None
        self._reach = CORE

    def copy(self) -> "Boxes":
        twin = Boxes(self.camera, self._size.tolist(), self._cell_px)
        twin.held, twin.pose = [replace(box) for box in self.held], self.pose
        return twin

    @property
    def attended(self) -> HeldBox | None:
        return next((box for box in self.held if box.attended), None)

    def report(self, found: list[HeldBox]) -> None:
        """Each takes the place of the nearest box with its label that its frame shows, if any."""
        for label in dict.fromkeys(box.label for box in found):
            new = [box for box in found if box.label == label]
            old = [box for box in self.held if box.label == label]
            for earlier, later in self._pairs(old, new):
                later.owed, later.attended = earlier.owed, earlier.attended
                self.held.remove(earlier)
        self.held = [*self.held, *found][-MOST_BOXES:]

    def expire(self, time_s: float) -> None:
        self.held = [box for box in self.held if box.until_s + 1e-6 >= time_s]

    def forget(self, label: str | None = None) -> None:
        self.held = [box for box in self.held if label not in (None, box.label)]

    def outline(self, box: HeldBox) -> Doubles:
        """Its four corners as points."""
        corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
        return self._points(box.middle + corners * box.half, box.pose)

    def probes(self, box: HeldBox) -> Doubles:
        """Places inside it, as fractions of the last frame. Those off the frame are left out."""
        points = self._points(box.middle + _PROBES * box.half, box.pose)
        places = self._pixels(points, self.pose) / self._size
        return places[(np.abs(places - 0.5) <= 0.5).all(axis=1)]

    def move(self, box: HeldBox, pixels: Doubles) -> None:
        """By that many pixels of the last frame."""
        if self.camera is None:
            box.middle = box.middle + pixels
            return
        before = self._points(box.middle, box.pose)
        after = self._points(self._pixels(before, self.pose) + pixels, self.pose)
        if np.isfinite(turn := wrapped(pan_and_tilt(after) - pan_and_tilt(before))).all():
            box.pose = box.pose + np.append(turn, 0)

    def choose(self, cells: Doubles, weights: Weights, rng: np.random.Generator) -> Mask:
        """Give this shift to a box or to none, and return the cells that it may land in.

        `cells` are the points in the cells' middles, and `weights` what the user allows of them.
        """
        allowed, regions = weights > 0, {}
        for box in self.held:
            if (found := self._regions(box, cells, allowed))[-1].any():
                regions[box] = found
        total, owed = max(1, sum(box.share for box in regions)), {}
        for box in regions:
            # A random start gives even a box that lasts for one shift its share, on average.
            before = rng.uniform(-DUE, DUE) if box.owed is None else box.owed
            box.owed = owed[box] = before + box.share / total
        due = [box for box in regions if owed[box] >= DUE]
        self.chosen = max(due, key=owed.__getitem__, default=None)
        clear = allowed.copy()
        for box in regions.keys() - due:
            clear &= ~regions[box][-1]
        options = [(clear, CORE), (allowed, CORE)]
        if self.chosen:
            core, inside, near = regions[self.chosen]
            options = [(core & clear, CORE), (inside & clear, WHOLE), (core, CORE), (near, WHOLE)]
        mask, self._reach = next(option for option in options if option[0].any())
        return mask

    def expiring(self, time_s: float, look_s: float) -> list[HeldBox]:
        """Those that would end before their next look, unless they are reported again."""
        return [
            box
            for box in self.held
            if box.share
            and box.owed is not None
            and box.until_s < time_s + look_s * (2 + (DUE - box.owed) / box.share)
        ]

    def aimed(self, point: Doubles) -> Doubles:
        """The landing point moved into the chosen box, which may be smaller than a cell."""
        return self._clipped(point, self.chosen, self._reach) if self.chosen else point

    def kept_on(self, point: Doubles) -> Doubles | None:
        """Where the gaze goes to stay with its box, if a new report has put that elsewhere."""
        box = self.attended
        return self._clipped(point, box, CORE) if box and not self._holds(box, point) else None

    def note_look(self, point: Doubles) -> bool:
        """Pay the boxes that it landed in. Returns whether it has just come to the chosen one."""
        came = self.chosen is not None and not self.chosen.attended
        hit = [box for box in self.held if box is self.chosen or self._holds(box, point)]
        attended = self.chosen or min(hit, key=lambda box: box.half.prod(), default=None)
        for box in hit:
            box.owed = max((box.owed or 0) - 1, -MOST_OVERPAID)
        for box in self.held:
            box.attended = box is attended
        self.chosen = None
        return came

    def _pairs(self, old: list[HeldBox], new: list[HeldBox]) -> list[tuple[HeldBox, HeldBox]]:
        if not old:
            return []
        points = np.array([self._points(box.middle, box.pose) for box in old])
        halves, gaps = np.array([box.half for box in old]), np.empty((len(old), len(new)))
        for column, box in enumerate(new):
            pixels = self._pixels(points, box.pose)
            shown = (np.abs(pixels - self._size / 2) <= self._size / 2 + halves).all(axis=1)
            gaps[:, column] = np.where(shown, np.hypot(*(pixels - box.middle).T), np.inf)
        pairs = []
        while np.isfinite(gaps.min()):
            row, column = divmod(int(gaps.argmin()), len(new))
            pairs.append((old[row], new[column]))
            gaps[row] = gaps[:, column] = np.inf
        return pairs

    def _regions(self, box: HeldBox, cells: Doubles, allowed: Mask) -> tuple[Mask, Mask, Mask]:
        """The allowed cells in its core, inside it, and touching it."""
        pixels = self._pixels(cells, box.pose)
        across, down = (np.abs(pixels[..., axis] - box.middle[axis]) for axis in (0, 1))
        # Towards the rim of a wide lens, a cell covers more pixels.
        cell_px = self._cell_px
        if self.camera and not self.camera.fisheye:
            cell_px /= float(self.camera.rays(box.middle)[2]) ** 2
        core, inside, near = (
            allowed & (across <= half[0]) & (down <= half[1])
            for half in (np.maximum(CORE * box.half, 0.75 * cell_px), box.half, box.half + cell_px)
        )
        return core, inside, near

    def _holds(self, box: HeldBox, point: Doubles) -> bool:
        return bool((np.abs(self._pixels(point, box.pose) - box.middle) <= box.half + 1e-2).all())

    def _clipped(self, point: Doubles, box: HeldBox, reach: float) -> Doubles:
        offset = np.nan_to_num(self._pixels(point, box.pose) - box.middle)
        return self._points(box.middle + offset.clip(-reach * box.half, reach * box.half), box.pose)

    def _pixels(self, points: Doubles, pose: Doubles) -> Doubles:
        return self.camera.pixels(points @ rotation(*pose)) if self.camera else points

    def _points(self, pixels: Doubles, pose: Doubles) -> Doubles:
        return self.camera.rays(pixels) @ rotation(*pose).T if self.camera else pixels
