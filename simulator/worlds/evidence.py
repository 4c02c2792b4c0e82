"""What is left to find: the periphery's guess, as the looks so far have changed it."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from gazeforage.constants import Examination
from gazeforage.guidance.grid import Grid
from gazeforage.perception.images import fit_longer_side
from gazeforage.perception.text.box_distances import distances_to_boxes
from gazeforage.perception.text.boxes import Detections, box_heights, enclosing_box

SIDES = (128, 1024)  # the least and the most cells along the longer side
CORE_SHARE = 0.8  # of a box's sides
HALO_CELLS = 2  # the guess spills this far over what it saw

Point = NDArray[np.float64]
_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
_DISC = np.exp(2j * np.pi * np.arange(16) / 16).view(float).reshape(1, -1, 2)


class Candidate(NamedTuple):
    """Boxes, (4, 2), round a promising region and round the group that it is part of."""

    box: np.ndarray
    group: np.ndarray


class Evidence:
    """How much a look at each cell is worth. Positions and lengths are in the image's pixels.

    The gaze lands within one of the `grid`'s cells of where it was sent.
    """

    def __init__(
        self, guess: NDArray[np.float32], grid: Grid, ppd: float, constants: Examination
    ) -> None:
        self.guess = fit_longer_side(guess, int(np.clip(max(guess.shape), *SIDES))).clip(0, 1)
        self._chance, self._left = self.guess.copy(), np.ones_like(self.guess)
        self._constants, size = constants, np.array([grid.width, grid.height])
        self._cell_px, self._diagonal_px = size / self.guess.shape[::-1], math.hypot(*size)
        self._aim_px = max(grid.cell_px.max(), self._cell_px.max())
        fovea_px = max(constants.fovea_radius_deg * ppd, 1.5 * self._aim_px)
        self._fovea_px = min(fovea_px, self._diagonal_px)
        self._settle()

    def guess_within(self, bounds: np.ndarray) -> NDArray[np.float32]:
        """The periphery's guess between (left, top) and (right, bottom)."""
        return self.guess[self._cells(bounds)]

    def take_candidate(self, gaze: Point, found: np.ndarray) -> Candidate:
        """The most promising region at the gaze, which the next `update` depletes.

        Within one of the boxes `found`, it is a square of that box's height.
        """
        rows, columns = near = self._cells(np.array([gaze - self._aim_px, gaze + self._aim_px]))
        _, peak, _, (x, y) = cv2.minMaxLoc(self.remaining[near])
        seed = (columns.start + x, rows.start + y)
        self._left[seed[::-1]] = 0  # so that every look spends something
        around = distances_to_boxes((np.array([seed]) + 0.5) * self._cell_px, found)[0]
        if (inside := around <= self._cell_px.max()).any():
            square = gaze + (_SQUARE - 0.5) * box_heights(found[inside]).max()
            return Candidate(square, square)
        region = (self.remaining >= self._constants.region_share * peak).view(np.uint8)
        cv2.floodFill(region, None, seed, 2)
        region = (region == 2).view(np.uint8)
        self._taken = cv2.dilate(region, None).view(bool)
        outline = cv2.convexHull(cv2.findNonZero(region))
        box = enclosing_box((outline + _SQUARE).reshape(-1, 2) * self._cell_px)
        likely = ((self._left == 1) & (self._chance > self._constants.group_chance)).view(
            np.uint8
        ) | region
        gap = max(
            1, round(self._constants.gap_heights * box_heights(box[None])[0] / self._cell_px.max())
        )
        joined = cv2.dilate(likely, np.ones((gap + 1, gap + 1), np.uint8))
        cv2.floodFill(joined, None, seed, 2)
        left, top, width, height = cv2.boundingRect((joined == 2).view(np.uint8) & likely)
        return Candidate(box, ((left, top) + _SQUARE * (width, height)) * self._cell_px)

    def update(
        self, gaze: Point, window: np.ndarray, new: Detections, cut: Detections, known: np.ndarray
    ) -> None:
        """Deplete after a look that added `new` boxes to the `known`; `cut` ones await theirs."""
        for seen in filter(len, (new, cut)):
            for core, score in zip(_cores(seen.corners), seen.scores.clip(0, 1), strict=True):
                np.maximum(self._chance, score, out=self._chance, where=self._mask(core[None]))
        found, examined = np.concatenate([known, new.corners]), ~self._mask(cut.corners)
        examined &= self._mask((window[0] + _SQUARE * (window[1] - window[0]))[None])
        cores, fovea = self._mask(_cores(found)), self._mask(gaze + self._fovea_px * _DISC)
        halos = cv2.dilate(self._mask(found).view(np.uint8), None, iterations=HALO_CELLS).view(bool)
        spent = (self._taken | (halos & examined)) & ~cores | fovea & examined
        for box in found[distances_to_boxes(gaze[None], found)[0] <= self._fovea_px, None]:
            # A tall box is one word, while a low one is often a line of them.
            reach = self._constants.span_heights * box_heights(box)[0] ** 2 / self._fovea_px
            span = self._fovea_px + reach
            spent |= self._mask(box) & self._mask(gaze + min(span, self._diagonal_px) * _DISC)
        for cells, share in (
            (examined & ~cores, self._constants.rejected_share),
            (cores, self._constants.confirmed_share),
        ):
            np.minimum(self._left, share, out=self._left, where=cells)
        self._left[spent] = 0
        self._settle()

    def _settle(self) -> None:
        """Work out the chance `remaining` in each cell: 0 where it is not worth a look."""
        worth = self._chance * self._left
        self.remaining = cv2.threshold(worth, self._constants.least_chance, 0, cv2.THRESH_TOZERO)[1]
        self._taken = np.zeros(worth.shape, bool)

    def _mask(self, polygons: np.ndarray) -> np.ndarray:
        mask = np.zeros(self.guess.shape, np.uint8)
        for polygon in (polygons * (16 / self._cell_px) - 7.5).astype(np.int32):
            cv2.fillConvexPoly(mask, polygon, 1, shift=4)
        return mask.view(bool)

    def _cells(self, bounds: np.ndarray) -> tuple[slice, slice]:
        size = np.array(self.guess.shape[::-1])
        left, top = np.floor(bounds[0] / self._cell_px).clip(0, size - 1).astype(int).tolist()
        right, bottom = np.ceil(bounds[1] / self._cell_px).astype(int).tolist()
        return slice(top, bottom), slice(left, right)


def _cores(boxes: np.ndarray) -> np.ndarray:
    middles = boxes.mean(axis=1, keepdims=True)
    return middles + CORE_SHARE * (boxes - middles)
