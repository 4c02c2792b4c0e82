"""Boxes at any angle, as arrays (n, 4, 2) of corners (x, y) in pixels, clockwise from top left."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike


def upright_corners(bounds: np.ndarray) -> np.ndarray:
    """Corners of upright boxes given as rows of (left, top, right, bottom)."""
    rows = np.asarray(bounds, np.float32).reshape(-1, 4)
    return rows[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2)


def box_heights(corners: np.ndarray) -> np.ndarray:
    """The shorter side of each box: the height of its letters, at whatever angle they run."""
    return np.linalg.norm(corners[:, 1:3] - corners[:, :2], axis=2).min(axis=1)


def box_mask(corners: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The pixels of an array of `shape` (height, width) that any box covers."""
    mask = np.zeros(shape[:2], np.uint8)
    for box in corners:
        # OpenCV fills the outline too, so go from pixel edges to the centres of the pixels inside.
        inner = box - 0.5 - 0.5 * np.sign(box - box.mean(axis=0))
        cv2.fillConvexPoly(mask, np.rint(inner * 16).astype(np.int32), 1, shift=4)
    return mask.view(bool)


def enclosing_box(points: np.ndarray) -> np.ndarray:
    """The smallest rectangle, at any angle, round points (n, 2)."""
    corners = cv2.boxPoints(cv2.minAreaRect(np.asarray(points, np.float32)))
    return np.roll(corners, -int(corners.sum(axis=1).argmin()), axis=0)


def box_areas(corners: np.ndarray) -> np.ndarray:
    """The area of each box in square pixels."""
    return np.array([cv2.contourArea(box) for box in np.asarray(corners, np.float32)])


def shared_areas(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The area that each box of `first` shares with each of `second`, as (n, m)."""
    first, second = np.asarray(first, np.float32), np.asarray(second, np.float32)
    near = (first.min(axis=1)[:, None] < second.max(axis=1)) & (
        first.max(axis=1)[:, None] > second.min(axis=1)
    )
    areas = np.zeros(near.shape[:2])
    for i, j in np.argwhere(near.all(axis=2)):
        areas[i, j] = cv2.intersectConvexConvex(
            cv2.convexHull(first[i]), cv2.convexHull(second[j])
        )[0]
    return areas


@dataclass(frozen=True)
class Detections:
    """Boxes as float32 `corners` (n, 4, 2) in the image's pixels, with `scores` (n,) in 0 to 1."""

    corners: np.ndarray
    scores: np.ndarray

    @classmethod
    def of(cls, corners: ArrayLike = (), scores: ArrayLike = ()) -> "Detections":
        """From lists, which may be empty."""
        return cls(
            np.asarray(corners, np.float32).reshape(-1, 4, 2), np.asarray(scores, np.float32)
        )

    def __len__(self) -> int:
        return len(self.scores)

    def scaled(self, source_shape: tuple[int, ...], shape: tuple[int, ...]) -> "Detections":
        """Boxes found on a resampled image, in the pixels of one of `shape` and clipped to it."""
        size = np.array(shape[1::-1])
        return self.of((self.corners * (size / source_shape[1::-1])).clip(0, size), self.scores)

    def distinct(self, overlap: float = 0.5, priority: np.ndarray | None = None) -> "Detections":
        """Best first, less each box that has more than `overlap` of its area in better ones.

        The better box has the higher score, or the higher `priority` if that is given.
        """
        order = np.argsort(-(self.scores if priority is None else priority), kind="stable")
        corners = self.corners[order]
        shared, areas = shared_areas(corners, corners), box_areas(corners)
        kept: list[int] = []
        for index, area in enumerate(areas):
            if area > 0 and shared[index, kept].sum() <= overlap * area:
                kept.append(index)
        return Detections(corners[kept], self.scores[order[kept]])
