"""The eye's path along a scanpath, as a function of time."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from gazeforage.samples.blinks import draw_blinks, times_in_view
from gazeforage.samples.constants import Array, Points, SampleConstants, amplitude_terms
from gazeforage.samples.drift import STEP_MS, draw_drift
from gazeforage.samples.pursuit import FrameGaze, follow_frames
from gazeforage.samples.saccades import MICROSACCADE_MARGIN_MS, draw_microsaccades, draw_saccades

EVENTS = ("fixation", "microsaccade", "saccade", "settling", "blink", "pursuit")
FIXATION, MICROSACCADE, SACCADE, SETTLING, BLINK, PURSUIT = range(len(EVENTS))
PROBES = (np.arange(96) + 0.5) / 96  # the phases of a fixation at which its mean is taken


class EyePath:
    """Every movement is drawn once, here, so that the path is the same at every rate."""

    def __init__(
        self,
        fixations: Mapping[str, np.ndarray],
        ppd: float,
        frames: FrameGaze | None,
        blinks_per_minute: float,
        constants: SampleConstants,
        rng: np.random.Generator,
    ) -> None:
        levels = (fixations["x"] + 1j * fixations["y"]) / ppd
        onsets = fixations["onset_ms"]
        self.ends_ms = ends = onsets + fixations["duration_ms"]
        self._steps_ms = np.arange(0, ends[-1] + 2 * STEP_MS, STEP_MS)
        terms = amplitude_terms(np.abs(np.diff(levels)))
        landings = ends[:-1] + sum(
            shape.median_ms(terms) for shape in (constants.saccade, constants.oscillation)
        )
        self._slow = draw_drift(self._steps_ms, landings, constants, rng)
        self._microsaccades = draw_microsaccades(onsets, ends, constants, rng)
        # Blinks have a stream of their own, so that their number leaves the saccades as they are.
        self._blinks = list(draw_blinks(onsets, ends, blinks_per_minute, constants, *rng.spawn(1)))
        # Each fixation is shifted so that its mean position, while in view, is the table's.
        probes = times_in_view(onsets, ends, PROBES, self._blinks)
        wander = self._wander(probes.ravel()).reshape(probes.shape).mean(axis=1)
        self._pursuing = np.zeros(len(self._steps_ms), bool)
        overruns = np.zeros(len(ends) - 1)
        if frames is not None:
            path, levels, self._pursuing = follow_frames(frames, ppd, levels, ends, self._steps_ms)
            self._slow += path
            # On video the table's gaps hold the saccade alone, with no time to settle.
            overruns = np.minimum((ends - onsets)[1:] / 2, MICROSACCADE_MARGIN_MS)
        levels = levels - wander
        self._start = levels[0]
        gaps = np.maximum(onsets[1:] - ends[:-1], 0)
        self._saccades, self._oscillations = draw_saccades(
            ends[:-1], gaps, overruns, np.diff(levels), constants, rng
        )

    def at(self, time_ms: Array) -> tuple[Points, NDArray[np.int8]]:
        """The gaze in degrees at these rising times, and the event as a place in `EVENTS`."""
        gaze = self._start + np.interp(time_ms, self._steps_ms, self._slow)
        event = np.full(len(time_ms), FIXATION, np.int8)
        event[self._pursuing[(time_ms / STEP_MS).astype(int)]] = PURSUIT
        for movements, kind in (
            (self._microsaccades, MICROSACCADE),
            (self._saccades, SACCADE),
            (self._oscillations, SETTLING),
        ):
            moved, moving = movements.at(time_ms)
            gaze += moved
            event[moving] = kind
        for blink in self._blinks:
            span = blink.span(time_ms)
            gaze[span] += blink.error(time_ms[span])
            event[span] = BLINK
        return gaze, event

    def _wander(self, time_ms: Array) -> Points:
        return np.interp(time_ms, self._steps_ms, self._slow) + self._microsaccades.at(time_ms)[0]
