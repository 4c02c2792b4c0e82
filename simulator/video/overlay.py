"""Gaze drawn onto the frames of a video."""

from collections import deque

import cv2
import numpy as np
from numpy.typing import NDArray

TRAIL_S = 0.3
MOST_TRAILS = 20
# Okabe and Ito's colours stay apart for colour-blind viewers.
_COLOURS = (
    (230, 159, 0),
    (86, 180, 233),
    (0, 158, 115),
    (240, 228, 66),
    (0, 114, 178),
    (213, 94, 0),
    (204, 121, 167),
)


class Overlay:
    """Draws a dot for each observer and, if they are few, the path of the last moments."""

    def __init__(self) -> None:
        self._recent: deque[tuple[float, NDArray[np.int32]]] = deque()

    def draw(
        self, frame: NDArray[np.uint8], time_s: float, gaze: NDArray[np.floating]
    ) -> NDArray[np.uint8]:
        """A copy of the RGB frame with (observers, 2) points of gaze on it; NaN is not drawn."""
        picture, shown = frame.copy(), np.flatnonzero(np.isfinite(gaze[:, 0]))
        self._recent.append((time_s, np.nan_to_num(gaze).astype(np.int32)))
        while self._recent[0][0] < time_s - TRAIL_S:
            self._recent.popleft()
        trails = np.stack([points for _, points in self._recent], axis=1)
        few = len(gaze) <= MOST_TRAILS
        radius = max(2, round(max(frame.shape) / (140 if few else 220)))
        for eye in shown:
            colour, centre = _COLOURS[eye % len(_COLOURS)], trails[eye, -1].tolist()
            if few:
                cv2.polylines(picture, [trails[eye]], False, colour, 1 + radius // 6, cv2.LINE_AA)
            cv2.circle(picture, centre, radius + 1 + radius // 6, (0, 0, 0), -1, cv2.LINE_AA)
            cv2.circle(picture, centre, radius, colour, -1, cv2.LINE_AA)
        return picture
