"""The samples that an eye tracker would record along a scanpath."""

import hashlib
import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from gazeforage.guidance.timing import saccade_ms

EVENTS = ("fixation", "microsaccade", "saccade", "settling")
FIXATION, MICROSACCADE, SACCADE, SETTLING = range(4)
MAX_RATE_HZ = 10_000
DEFAULT_RATE_HZ, DEFAULT_NOISE_DEG = 500.0, 0.01

# Drift diffuses at 40 square minutes of arc a second, and is pulled back within a second.
DRIFT_DEG2_PER_MS, DRIFT_RETURN_MS, DRIFT_STEP_MS = 40 / 3600 / 1000, 1000.0, 5.0
MICROSACCADES_PER_MS, REFRACTORY_MS = 1.5 / 1000, 80.0
MICROSACCADE_MEDIAN_DEG, MICROSACCADE_SPREAD, MICROSACCADE_LARGEST_DEG = 0.25, 0.45, 1.0
OVERSHOOT_SHARE, OVERSHOOT_LARGEST_DEG, WOBBLE_PERIOD_MS, WOBBLE_DECAY_MS = 0.06, 0.8, 28.0, 10.0

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Tracker:
    """Samples a second, and the standard deviation of each sample's error on each axis."""

    rate_hz: float = DEFAULT_RATE_HZ
    noise_deg: float = DEFAULT_NOISE_DEG

    def __post_init__(self) -> None:
        if not isinstance(self.rate_hz, Real) or not 1 <= self.rate_hz <= MAX_RATE_HZ:
            raise ValueError(f"the rate must be from 1 to {MAX_RATE_HZ:,} Hz; got {self.rate_hz!r}")
        if not isinstance(self.noise_deg, Real) or not 0 <= self.noise_deg <= 10:
            raise ValueError(f"the noise must be from 0 to 10 degrees; got {self.noise_deg!r}")

    def record(self, fixations: Mapping[str, np.ndarray], ppd: float) -> dict[str, np.ndarray]:
        """time_ms, x, y, fixation and event (a place in `EVENTS`) of one scanpath's samples.

        The eye's path follows from the fixations alone, so it is the same at every rate.
        """
        points = np.column_stack([fixations["x"], fixations["y"]])
        rng = np.random.default_rng(list(hashlib.sha256(points.tobytes()).digest()))
        onsets = fixations["onset_ms"]
        ends = onsets + fixations["duration_ms"]
        time = np.arange(math.ceil(ends[-1] * self.rate_hz / 1000)) * 1000 / self.rate_hz
        gaze, number, event = _trace(points / ppd, onsets, ends, time, rng)
        x, y = ((gaze + rng.normal(0, self.noise_deg, gaze.shape)) * ppd).T
        return {"time_ms": time, "x": x, "y": y, "fixation": number, "event": event}


def _trace(
    points: Array, onsets: Array, ends: Array, time: Array, rng: np.random.Generator
) -> tuple[Array, np.ndarray, np.ndarray]:
    """The gaze in degrees, the fixation that it is in or heading for, and the event."""
    knots = np.arange(0, ends[-1] + 2 * DRIFT_STEP_MS, DRIFT_STEP_MS)
    drift, flicks = _drift(len(knots), rng), _microsaccades(onsets, ends, rng)
    # Shift each fixation so that its mean position is the one in the table.
    within = np.linspace(onsets, ends, 32, axis=1).ravel()
    wander = _follow(within, knots, drift) + _jumps(within, *flicks)[0]
    levels = points - wander.reshape(len(points), -1, 2).mean(axis=1)

    shifts = np.diff(points, axis=0)
    amplitudes, gaps = np.hypot(*shifts.T), onsets[1:] - ends[:-1]
    flights = np.minimum(saccade_ms.py_func(amplitudes), gaps)
    travelled, in_saccade = _jumps(time, ends[:-1], flights, np.diff(levels, axis=0))
    flicked, in_microsaccade = _jumps(time, *flicks)
    gaze = levels[0] + travelled + flicked + _follow(time, knots, drift)

    number = np.searchsorted(ends[:-1], time, "right")
    settling = (time < onsets[number]) & ~in_saccade
    last = number[settling] - 1
    since = time[settling] - ends[last] - flights[last]
    wobble = np.sin(2 * np.pi * since / WOBBLE_PERIOD_MS) * np.exp(-since / WOBBLE_DECAY_MS)
    wobble *= 1 - since / (gaps - flights + 1e-9)[last]
    share = np.minimum(OVERSHOOT_SHARE, OVERSHOOT_LARGEST_DEG / (amplitudes[last] + 1e-9))
    gaze[settling] += shifts[last] * (share * wobble)[:, None]
    event = SACCADE * in_saccade + SETTLING * settling + MICROSACCADE * in_microsaccade
    return gaze, number, event


def _drift(count: int, rng: np.random.Generator) -> Array:
    from scipy.signal import lfilter

    steps = rng.normal(0, math.sqrt(2 * DRIFT_DEG2_PER_MS * DRIFT_STEP_MS), (count, 2))
    return lfilter([1], [1, -math.exp(-DRIFT_STEP_MS / DRIFT_RETURN_MS)], steps, axis=0)


def _follow(time: Array, knots: Array, positions: Array) -> Array:
    return np.column_stack([np.interp(time, knots, axis) for axis in positions.T])


def _microsaccades(
    onsets: Array, ends: Array, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """Starts, durations and vectors. They are mostly horizontal, and undo one another."""
    events = []
    for time, end in zip(onsets.tolist(), ends.tolist(), strict=True):
        away = np.zeros(2)
        while (time := time + REFRACTORY_MS + rng.exponential(1 / MICROSACCADES_PER_MS)) < end:
            size = MICROSACCADE_MEDIAN_DEG * rng.lognormal(0, MICROSACCADE_SPREAD)
            size = min(size, MICROSACCADE_LARGEST_DEG)
            angle = rng.vonmises(0, 1.5) / 2 + math.pi * rng.integers(2)
            vector = size * np.array([math.cos(angle), math.sin(angle)])
            vector *= -1 if vector @ away > 0 else 1
            away += vector
            # The main sequence bends here: its straight part would make these too slow.
            duration = saccade_ms.py_func(1.0) * size**0.4
            if time + duration < end - REFRACTORY_MS / 2:
                events.append((time, duration, *vector))
    table = np.reshape(events, (-1, 4))
    return table[:, 0], table[:, 1], table[:, 2:]


def _jumps(
    time: Array, starts: Array, durations: Array, vectors: Array
) -> tuple[Array, np.ndarray]:
    """The sum of minimum-jerk movements that do not overlap, and whether one is under way."""
    if not len(starts):
        return np.zeros((len(time), 2)), np.zeros(len(time), bool)
    latest = np.maximum(np.searchsorted(starts, time, "right") - 1, 0)
    phase = (time - starts[latest]) / np.maximum(durations[latest], 1e-9)
    u = phase.clip(0, 1)
    left = 1 - u * u * u * (10 + u * (6 * u - 15))
    moved = np.cumsum(vectors, axis=0)[latest] - vectors[latest] * left[:, None]
    return moved, (phase >= 0) & (phase < 1)
