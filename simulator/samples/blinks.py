"""Blinks. The lid hides the eye, which goes on along its scanpath."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gazeforage.samples.constants import Array, Points, SampleConstants, bounded_normal

IN_VIEW_MS = 70.0  # what a blink leaves of a fixation, at least, so that a detector can find it
COVER_POWER = 3  # the tracker's error grows as this power of how far the lid has closed
LARGEST_ERROR_DEG = 40.0
SHORTEST_MS = 150.0  # to which a blink is hurried where it lacks room


class Blink(NamedTuple):
    """The lid closes from `start_ms`, is closed for a time, and is open again at `stop_ms`."""

    start_ms: float
    lost_ms: float
    found_ms: float
    stop_ms: float
    closing_error: complex
    opening_error: complex

    def span(self, time_ms: Array) -> slice:
        """Those of the rising times that it covers."""
        return slice(*np.searchsorted(time_ms, (self.start_ms, self.stop_ms)))

    def error(self, time_ms: Array) -> Points:
        """How far off a partly covered pupil seems to look; NaN while it is covered."""
        cover = np.interp(time_ms, self[:4], (0, 1, 1, 0))
        largest = np.where(time_ms < self.found_ms, self.closing_error, self.opening_error)
        return largest * np.where(cover < 1, cover**COVER_POWER, np.nan)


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
    sizes = np.minimum(constants.blink_error_deg.draw(2 * count, rng), LARGEST_ERROR_DEG)
    slants = constants.blink_slant_rad * bounded_normal(rng, 2 * count)
    errors = (1j * sizes * np.exp(1j * slants)).reshape(count, 2)
    # None falls due too late to be over by the end, or short trials would have too few.
    dues = np.sort(rng.random(count) * (ends_ms[-1] - marks[:, -1] - 2 * IN_VIEW_MS))
    fixation, open_ms = 0, 0.0
    for due, (lost, found, length), error in zip(dues, marks, errors, strict=True):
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
        yield Blink(start, start + scale * lost, start + scale * found, open_ms, *error)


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
