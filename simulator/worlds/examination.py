"""One close look: a window round the gaze, and what the target's check finds in it."""

import math
from typing import NamedTuple

import numpy as np

from gazeforage.perception.glance import skim
from gazeforage.perception.network import SIDE_MULTIPLE
from gazeforage.perception.targets.target import Pixels, Target
from gazeforage.perception.text.boxes import Detections, box_areas, box_heights, shared_areas
from gazeforage.worlds.evidence import Candidate, Evidence, Point

# In pixels as the check sees them. A window grows from the least to hold its candidate.
LEAST_WINDOW = (128, 96)
MOST_WINDOW_PIXELS = 160_000
CONTEXT_PX = 16
GROUP_REACH_PX = (240, 128)  # from the gaze, for the candidate's neighbours
RIM_PX = 4
MOST_WIDENINGS = 2
SAME_SHARE = 0.5  # a box with more of its area in earlier ones is not new


class Examined(NamedTuple):
    """`window` is [[left, top], [right, bottom]]; `cut` boxes run over its edge."""

    window: np.ndarray
    whole: Detections
    cut: Detections
    pixels: int


def examine(
    image: Pixels,
    target: Target,
    gaze: Point,
    known: np.ndarray,
    candidate: Candidate | None = None,
    evidence: Evidence | None = None,
) -> Examined:
    """Check the `candidate` box, or whatever lies at the gaze, widening if it proves larger.

    What the `known` boxes, (n, 4, 2), already cover is left out.
    """
    zoom, points, focus = 1.0, gaze[None], gaze + np.outer([-1, 1], LEAST_WINDOW) / 4
    if candidate is not None:
        zoom, focus = _zoom(target, candidate.box), candidate.box
        reach = np.array(GROUP_REACH_PX) / zoom
        points = np.vstack([points, focus, candidate.group.clip(gaze - reach, gaze + reach)])
    limit, pixels = np.array(image.shape[1::-1]), 0
    for _ in range(1 + MOST_WIDENINGS):
        window, zoom = _frame(points, zoom, limit)
        (left, top), (right, bottom) = window
        view = np.ascontiguousarray(skim(image[top:bottom, left:right], zoom))
        pixels += math.prod(view.shape[:2])
        seen = target.boxes(view, evidence.guess_within(window) if evidence else None)
        seen = seen.scaled(view.shape, (bottom - top, right - left))
        seen = new_among(Detections.of(seen.corners + window[0], seen.scores), known)
        if not len(seen):
            return Examined(window, seen, seen, pixels)
        low, high = seen.corners.min(axis=1), seen.corners.max(axis=1)
        before = (low < window[0] + RIM_PX / zoom) & (window[0] > 0)
        after = (high > window[1] - RIM_PX / zoom) & (window[1] < limit)
        cut = (before | after).any(axis=1)
        wanted = cut & ((low < focus.max(axis=0)) & (high > focus.min(axis=0))).all(axis=1)
        if not wanted.any():
            break
        step = np.ptp(window, axis=0) / 3
        ends = [(low - before * step)[wanted], (high + after * step)[wanted]]
        points = np.vstack([points, *ends]).clip(0, limit)
        zoom = min(zoom, _zoom(target, seen.corners[np.argmax(wanted)]))
    cut &= ~wanted  # still too long for the window: a part is better than nothing
    whole, partial = (Detections(seen.corners[rows], seen.scores[rows]) for rows in (~cut, cut))
    return Examined(window, whole, partial, pixels)


def new_among(seen: Detections, known: np.ndarray) -> Detections:
    """The distinct boxes, best first, that the `known` ones (n, 4, 2) leave mostly uncovered."""
    if len(seen):
        areas = box_areas(seen.corners)
        covered = shared_areas(seen.corners, known).sum(axis=1) if len(known) else 0
        new = covered < SAME_SHARE * areas
        seen = Detections(seen.corners[new], seen.scores[new])
    return seen.distinct() if len(seen) > 1 else seen


def _zoom(target: Target, box: np.ndarray) -> float:
    return target.largest_px / max(float(box_heights(box[None])[0]), target.largest_px)


def _frame(points: np.ndarray, zoom: float, limit: np.ndarray) -> tuple[np.ndarray, float]:
    """A window round the points, and the zoom at which the check can afford to see it."""
    low, high = points.min(axis=0), points.max(axis=0)
    seen = np.maximum((high - low) * zoom + 2 * CONTEXT_PX, LEAST_WINDOW)
    seen = np.ceil(seen / SIDE_MULTIPLE) * SIDE_MULTIPLE  # the network would pad it to this
    extent = np.minimum(np.ceil(seen / zoom), limit)
    start = np.clip(np.round((low + high - extent) / 2), 0, limit - extent)
    affordable = math.sqrt(MOST_WINDOW_PIXELS / extent.prod())
    return np.array([start, start + extent], int), min(zoom, affordable)
