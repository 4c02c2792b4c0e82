"""What is left to find: the periphery's guess, as the looks so far have changed it."""

import cv2
import numpy as np
from numpy.typing import NDArray

from gazeforage.perception.boxes import Detections, box_mask, enclosing_box, upright_corners
from gazeforage.perception.images import fit_longer_side

SIDES = (128, 1024)  # the least and the most cells along the longer side
LEAST_PROMISE = 0.05
# What was examined but not looked straight at keeps this share: its neighbours are worth a look.
OFF_CENTRE_SHARE = 0.3
REGION_SHARE_OF_PEAK = 0.5
NO_BOXES = np.zeros((0, 4, 2))

Point = NDArray[np.float64]


class Promise:
    """A probability for each cell, times the share of it that is not yet depleted."""

    def __init__(self, guess: NDArray[np.float32], width: int, height: int) -> None:
        side = int(np.clip(max(guess.shape), *SIDES))
        self.guess = fit_longer_side(guess, side).clip(0, 1)
        self._chance, self._left = self.guess.copy(), np.ones_like(self.guess)
        self._cell_px = np.array([width, height]) / self.guess.shape[::-1]

    @property
    def remaining(self) -> NDArray[np.float32]:
        """The promise of each cell, with 0 where it is not worth a look."""
        return cv2.threshold(self._chance * self._left, LEAST_PROMISE, 0, cv2.THRESH_TOZERO)[1]

    def guess_within(self, bounds: np.ndarray) -> NDArray[np.float32]:
        """The periphery's first guess between (left, top) and (right, bottom), in pixels."""
        return self.guess[self._cells(bounds)]

    def take_candidate(self, gaze: Point, reach_px: float) -> np.ndarray:
        """Deplete the most promising region near the gaze, and return its box, (4, 2)."""
        rows, columns = self._cells(np.array([gaze - reach_px, gaze + reach_px]))
        x, y = cv2.minMaxLoc(self.remaining[rows, columns])[3]
        peak = (columns.start + x, rows.start + y)
        chance = self._chance * (self._left > 0)
        region = (chance >= REGION_SHARE_OF_PEAK * chance[peak[::-1]]).view(np.uint8)
        cv2.floodFill(region, None, peak, 2)
        cells = cv2.findNonZero((region == 2).view(np.uint8)).reshape(-1, 2)
        self._left[cells[:, 1], cells[:, 0]] = 0
        outlines = upright_corners(np.hstack([cells, cells + 1])).reshape(-1, 2)
        return enclosing_box(outlines * self._cell_px)

    def raise_to(self, seen: Detections) -> None:
        """Let boxes that the fovea saw be at least as promising as their scores."""
        for box, score in zip(seen.corners, seen.scores, strict=True):
            np.maximum(self._chance, min(score, 1), out=self._chance, where=self._mask(box[None]))

    def deplete(self, boxes: np.ndarray, share: float = 0.0, but: np.ndarray = NO_BOXES) -> None:
        """Leave at most `share` of the promise within boxes, (n, 4, 2), and outside `but`."""
        np.minimum(self._left, share, out=self._left, where=self._mask(boxes) & ~self._mask(but))

    def _mask(self, boxes: np.ndarray) -> np.ndarray:
        return box_mask(boxes / self._cell_px, self.guess.shape)

    def _cells(self, bounds: np.ndarray) -> tuple[slice, slice]:
        size = np.array(self.guess.shape[::-1])
        left, top = np.floor(bounds[0] / self._cell_px).clip(0, size - 1).astype(int).tolist()
        right, bottom = np.ceil(bounds[1] / self._cell_px).astype(int).tolist()
        return slice(top, bottom), slice(left, right)
