"""A picture of a search."""

from collections.abc import Sequence

import cv2
import numpy as np

from gazeforage.perception.images import fit_longer_side
from gazeforage.perception.targets.target import Pixels
from gazeforage.search.findings import Finding, Look

LONGER_SIDE = (960, 1600)
UNEXAMINED_BRIGHTNESS = 0.45
# Okabe and Ito's yellow and blue stay apart for colour-blind viewers.
FOUND, GAZE, DARK, LIGHT = (240, 228, 66), (86, 180, 233), (0, 0, 0), (255, 255, 255)
FONT, FONT_SCALE, BADGE_PX, BADGE_OFFSET = cv2.FONT_HERSHEY_SIMPLEX, 0.45, 11, (0, -30)


def draw_search(image: Pixels, looks: Sequence[Look], findings: Sequence[Finding]) -> Pixels:
    """Examined windows are bright, findings yellow, and fixations blue, numbered above."""
    shown = fit_longer_side(image, int(np.clip(max(image.shape), *LONGER_SIDE)))
    size = np.array(shown.shape[1::-1])
    scale = size / image.shape[1::-1]
    picture = cv2.convertScaleAbs(shown, alpha=UNEXAMINED_BRIGHTNESS)
    for look in looks:
        (left, top), (right, bottom) = (np.reshape(look.window, (2, 2)) * scale).astype(int)
        picture[top:bottom, left:right] = shown[top:bottom, left:right]
    points = (np.reshape([(look.x, look.y) for look in looks], (-1, 2)) * scale).astype(np.int32)
    if len(points):
        cv2.polylines(picture, [points], False, GAZE, 1, cv2.LINE_AA)
    boxes = [np.rint(finding.corners * scale).astype(np.int32) for finding in findings]
    for colour, thickness in ((DARK, 4), (FOUND, 2)):
        cv2.polylines(picture, boxes, True, colour, thickness, cv2.LINE_AA)
    for look, point in zip(looks, points, strict=True):
        # The number stands aside, so that it does not hide what was found.
        badge = np.minimum(np.maximum(point + BADGE_OFFSET, BADGE_PX), size - BADGE_PX)
        cv2.line(picture, point.tolist(), badge.tolist(), LIGHT, 1, cv2.LINE_AA)
        for centre, radius in ((point, 3), (badge, BADGE_PX)):
            cv2.circle(picture, centre.tolist(), radius + 1, DARK, -1, cv2.LINE_AA)
            cv2.circle(picture, centre.tolist(), radius, GAZE, -1, cv2.LINE_AA)
        (width, height), _ = cv2.getTextSize(str(look.index), FONT, FONT_SCALE, 1)
        origin = (badge + np.array([-width, height]) // 2).tolist()
        cv2.putText(picture, str(look.index), origin, FONT, FONT_SCALE, DARK, 1, cv2.LINE_AA)
    return picture
