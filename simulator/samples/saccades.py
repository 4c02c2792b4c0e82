"""Saccades, the oscillations after them, and microsaccades: curves through waypoints."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazeforage.guidance.compiled import compiled
from gazeforage.samples.constants import AMPLITUDE_RANGE_DEG, Array, Points, SampleConstants

SEGMENTS = 10  # of equal time, in every movement
FASTEST_DEG_S = 700.0  # over a segment: the eye's speed saturates
LARGEST_MICROSACCADE_DEG = 1.0
MICROSACCADE_MARGIN_MS = 60.0  # none starts this near to another, or to a fixation's ends


class Movements(NamedTuple):
    """Movements in order, none overlapping. Each has `SEGMENTS + 1` waypoints, the first 0."""

    starts_ms: Array
    durations_ms: Array
    waypoints: Points

    def at(self, time_ms: Array) -> tuple[Points, NDArray[np.bool_]]:
        """How far they have taken the eye by these rising times, and whether one is under way."""
        return _trace(time_ms, *self)


def draw_saccades(
    starts_ms: Array,
    gaps_ms: Array,
    overruns_ms: Array,
    shifts: Points,
    constants: SampleConstants,
    rng: np.random.Generator,
) -> tuple[Movements, Movements]:
    """Saccades within `gaps_ms`, and the oscillations that complete their `shifts`.

    An oscillation may go on for `overruns_ms` after its gap.
    """
    amplitudes = np.abs(shifts)
    durations, offsets = constants.oscillation.draw(amplitudes, rng)
    present = rng.random(len(shifts)) < constants.oscillation_share
    offsets *= (present * shifts / np.maximum(amplitudes, AMPLITUDE_RANGE_DEG[0]))[:, None]
    flights, paths = _draw_flights(np.abs(shifts + offsets[:, 0]), constants, rng)
    flights = np.minimum(flights, gaps_ms)
    # An oscillation that lacks time shrinks as much in size, which keeps its speed.
    scale = present * np.minimum((gaps_ms + overruns_ms - flights) / durations, 1)
    swings = np.zeros_like(paths)
    swings[:, :-1] = offsets * scale[:, None]
    overshoots = swings[:, :1]
    return (
        Movements(starts_ms, flights, paths * (shifts[:, None] + overshoots)),
        Movements(starts_ms + flights, durations * scale, swings - overshoots),
    )


def draw_microsaccades(
    onsets_ms: Array, ends_ms: Array, constants: SampleConstants, rng: np.random.Generator
) -> Movements:
    """Small saccades within fixations. They are mostly horizontal, and undo one another."""
    starts, vectors = [], []
    wait_ms = 1000 / constants.microsaccades_per_s
    for time, end in zip(onsets_ms.tolist(), ends_ms.tolist(), strict=True):
        away, latest = 0j, end - MICROSACCADE_MARGIN_MS
        while (time := time + MICROSACCADE_MARGIN_MS + rng.exponential(wait_ms)) < latest:
            size = min(constants.microsaccade_deg.draw(1, rng)[0], LARGEST_MICROSACCADE_DEG)
            vector = size * np.exp(1j * (rng.vonmises(0, 1.5) / 2 + np.pi * rng.integers(2)))
            vector *= -1 if abs(away + vector) > abs(away - vector) else 1
            away += vector
            starts.append(time)
            vectors.append(vector)
    shifts = np.array(vectors, complex)
    flights, paths = _draw_flights(np.abs(shifts), constants, rng)
    flights = np.minimum(flights, MICROSACCADE_MARGIN_MS)
    return Movements(np.array(starts), flights, paths * shifts[:, None])


def _draw_flights(
    amplitudes_deg: Array, constants: SampleConstants, rng: np.random.Generator
) -> tuple[Array, Points]:
    """Durations, and waypoints from 0 to 1."""
    durations, inner = constants.saccade.draw(amplitudes_deg, rng)
    paths = np.zeros((len(inner), SEGMENTS + 1), complex)
    paths[:, 1:-1], paths[:, -1] = inner, 1
    peaks = amplitudes_deg * SEGMENTS * np.abs(paths[:, 1:] - paths[:, :-1]).max(axis=1)
    return np.maximum(durations, 1000 * peaks / FASTEST_DEG_S), paths


@compiled
def _trace(
    time: Array, starts: Array, durations: Array, waypoints: Points
) -> tuple[Points, NDArray[np.bool_]]:
    places, moving = np.empty(len(time), np.complex128), np.zeros(len(time), np.bool_)
    current, reached = 0, 0j
    for sample, now in enumerate(time):
        while current < len(starts) and now >= starts[current] + durations[current]:
            reached += waypoints[current, SEGMENTS]
            current += 1
        places[sample] = reached
        if current < len(starts) and now >= starts[current]:
            moving[sample] = True
            phase = (now - starts[current]) / durations[current]
            places[sample] += _curve(waypoints[current], phase)
    return places, moving


@compiled
def _curve(waypoints: Points, phase: float) -> complex:
    """A Catmull-Rom spline, mirrored at both ends so that it starts and stops at rest."""
    segment = min(int(phase * SEGMENTS), SEGMENTS - 1)
    u = phase * SEGMENTS - segment
    before, start, stop = waypoints[abs(segment - 1)], waypoints[segment], waypoints[segment + 1]
    after = waypoints[SEGMENTS - abs(SEGMENTS - segment - 2)]
    leaving, arriving = (stop - before) * 0.5, (after - start) * 0.5
    eased = (stop - start) * (u * u * (3 - 2 * u))
    return start + eased + (leaving * (1 - u) - arriving * u) * (u * (1 - u))
