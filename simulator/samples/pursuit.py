"""Smooth pursuit, from the gaze in each frame of a video."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazeforage.samples.constants import Array, Points

# The gaze pursues where it moves this fast over this long. Any slower is lost in the drift.
SLOWEST_DEG_S, WINDOW_MS = 2.0, 200.0
ROUNDING_MS = 0.02  # of the table's times


class FrameGaze(NamedTuple):
    """Pixels at `times_ms`, as (frames, observers, 2) or one observer's (frames, 2); or NaN."""

    times_ms: Array
    gaze: NDArray[np.floating]

    def of(self, observer: int) -> "FrameGaze":
        return FrameGaze(self.times_ms, self.gaze[:, observer - 1])


class Pursuit(NamedTuple):
    """A continuous `path`, and what to add to it in each fixation to get the gaze."""

    path: Points
    levels: Points
    pursuing: NDArray[np.bool_]


def follow_frames(
    frames: FrameGaze, ppd: float, points: Points, ends_ms: Array, steps_ms: Array
) -> Pursuit:
    """The movement from frame to frame at `steps_ms`, less the jumps between fixations."""
    gaze = frames.gaze.astype(float) @ np.array([1, 1j]) / ppd
    owner = np.searchsorted(ends_ms[:-1], frames.times_ms - ROUNDING_MS)
    # A frame at the very end of a fixation may show it or the next.
    sure = owner == np.searchsorted(ends_ms[:-1], frames.times_ms + ROUNDING_MS)
    sure &= np.isfinite(gaze)
    times, gaze, owner = frames.times_ms[sure], gaze[sure], owner[sure]

    fixation = np.searchsorted(ends_ms[:-1], steps_ms, "right")
    velocity = _velocity(times, gaze, owner, steps_ms, fixation)
    path = np.r_[0, np.cumsum((velocity[1:] + velocity[:-1]) / 2 * np.diff(steps_ms))]

    starts_ms = np.r_[0, ends_ms[:-1]]
    sums = np.zeros(len(points), complex)
    np.add.at(sums, owner, gaze - np.interp(times, steps_ms, path))
    counts = np.bincount(owner, minlength=len(points))
    unseen = points - np.interp(starts_ms, steps_ms, path)  # for one that no frame shows
    levels = np.where(counts > 0, sums / np.maximum(counts, 1), unseen)

    reach = np.array([[-WINDOW_MS / 2], [WINDOW_MS / 2]])
    window = (steps_ms + reach).clip(starts_ms[fixation], ends_ms[fixation])
    before, after = np.interp(window, steps_ms, path)
    pursuing = np.abs(after - before) > SLOWEST_DEG_S * (window[1] - window[0]) / 1000
    return Pursuit(path, levels, pursuing)


def _velocity(
    times: Array, gaze: Points, owner: np.ndarray, steps_ms: Array, fixation: np.ndarray
) -> Points:
    """Degrees per ms at each step, from the frames of its own fixation alone."""
    pairs = np.flatnonzero((np.diff(owner) == 0) & (np.diff(times) > 0))
    velocity = np.zeros(len(steps_ms), complex)
    if len(pairs):
        middles = (times[pairs] + times[pairs + 1]) / 2
        first, stop = (np.searchsorted(owner[pairs], fixation, side) for side in ("left", "right"))
        known = stop > first
        nearest = steps_ms[known].clip(middles[first[known]], middles[stop[known] - 1])
        measured = np.diff(gaze)[pairs] / np.diff(times)[pairs]
        velocity[known] = np.interp(nearest, middles, measured)
    return velocity
