"""Blinks. The lid hides the eye, which goes on along its scanpath."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gazeforage.samples.constants import Array, SampleConstants

IN_VIEW_MS = 70.0  # what a blink leaves of a fixation, at least, so that a detector can find it
SHORTEST_MS = 150.0  # to which a blink is hurried where it lacks room


class Blink(NamedTuple):
    """The lid closes from `start_ms`, is closed for a time, and is open again at `stop_ms`."""

    start_ms: float
    lost_ms: float
    found_ms: float
    stop_ms: float
    depth_deg: float

    def span(self, time_ms: Array) -> slice:
        """Those of the rising times that it covers."""
        return slice(*np.searchsorted(time_ms, (self.start_ms, self.stop_ms)))

    def error(self, time_ms: Array) -> Array:
        """How far down a half-covered pupil seems to look; NaN while it is covered."""
        cover = np.interp(time_ms, self[:4], (0, 1, 1, 0))
        return np.where(cover < 1, self.depth_deg * cover**3, np.nan)


def draw_blinks(
    onsets_ms: Array,
    ends_ms: Array,
    per_minute: float,
    constants: SampleConstants,
    rng: np.random.Generator,
) -> Iterator[Blink]:
    """Blinks fall due at random, and each takes the first place that has room for it."""
    count = rng.poisson(per_minute * ends_ms[-1] / 60_000)
    if not count:
        return
    phases = (constants.blink_closing_ms, constants.blink_closed_ms, constants.blink_opening_ms)
    marks = np.cumsum([phase.draw(count, rng) for phase in phases], axis=0).T
    depths = constants.blink_depth_deg.draw(count, rng)
    dues = np.sort(rng.uniform(0, ends_ms[-1], count))
    fixation, open_ms = 0, 0.0
    for due, (lost, found, length), depth in zip(dues, marks, depths, strict=True):
        while True:
            earliest, end = max(onsets_ms[fixation], open_ms) + IN_VIEW_MS, ends_ms[fixation]
            start, latest = max(due, earliest), end - IN_VIEW_MS
            if start + length <= latest:
                break
            if fixation + 1 == len(ends_ms):
                return
            # Most blinks go with a saccade, which starts as the pupil is lost if there is room.
            fixation += 1
            latest = ends_ms[fixation] - IN_VIEW_MS
            start = max(min(end - lost, latest - length), earliest)
            if max(due, start) <= end and latest - start >= min(length, SHORTEST_MS):
                break
        scale = min((latest - start) / length, 1)
        open_ms = start + scale * length
        yield Blink(start, start + scale * lost, start + scale * found, open_ms, depth)


def times_in_view(
    onsets_ms: Array, ends_ms: Array, shares: Array, blinks: Sequence[Blink]
) -> Array:
    """(fixations, shares): when each fixation has been in view for those shares of its total."""
    edges = np.array([0, *(t for b in blinks for t in (b.start_ms, b.stop_ms)), ends_ms[-1]])
    spans = np.diff(edges)
    spans[1::2] = 0
    in_view = np.concatenate([[0], np.cumsum(spans)])
    first, last = np.interp([onsets_ms, ends_ms], edges, in_view)[..., None]
    return np.interp(first + (last - first) * shares, in_view, edges)
