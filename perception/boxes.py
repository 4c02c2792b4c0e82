"""Boxes at any angle, as arrays (n, 4, 2) of corners (x, y) in pixels, clockwise from top left."""

import cv2
import numpy as np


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
