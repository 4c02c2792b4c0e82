"""Fixations from raw gaze samples, at any sampling rate."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

MIN_RATE_HZ = 25.0
MAX_BRIDGED_MS = 30.0  # a shorter loss of the eye is a dropped sample; a longer one is a blink
MIN_FIXATION_MS = 50.0

# The adaptive method.
SPEED_WINDOW_MS = 14.0
PEAK_SIGMAS, MIN_PEAK_DEG_S = 6.0, 30.0
EDGE_SIGMAS, MIN_EDGE_DEG_S = 3.0, 10.0
MIN_STILL_MS = 20.0  # a shorter lull belongs to the oscillation after a saccade
MIN_SACCADE_DEG = 0.25
MAX_NOISE_BURST_MS = 100.0

# The acceleration method, whose constants count samples at 240 Hz.
REFERENCE_STEP_MS = 1000 / 240
SPEED_CHANGE_DEG_S = 6.0

Runs = np.ndarray  # (n, 2) starts and stops


def detect_fixations(
    time_ms: ArrayLike, x: ArrayLike, y: ArrayLike, ppd: float, method: str = "adaptive"
) -> pd.DataFrame:
    """Find the fixations in one trial's gaze samples. No fixation spans a blink.

    Parameters
    ----------
    time_ms
        The samples' times, at 25 Hz or more.
    x, y
        Their positions in pixels. Lost samples are NaN, (0, 0) or simply absent.
    ppd
        Pixels per degree.
    method
        "adaptive" sets speed thresholds by the trial's noise; "acceleration" is the method of
        Torralba et al. (2006).

    Returns
    -------
    pandas.DataFrame
        A row for each fixation: x, y, onset_ms, duration_ms and after_blink.

    Examples
    --------
    >>> x = np.repeat([100, 400], 30)
    >>> detect_fixations(10 * np.arange(60), x, np.full(60, 250), ppd=30)["x"].tolist()
    [100.0, 400.0]
    """
    if method not in METHODS:
        raise ValueError(f"method must be one of {', '.join(METHODS)}, not {method!r}")
    if not ppd > 0:
        raise ValueError(f"ppd must be positive, not {ppd}")
    time, gaze = np.asarray(time_ms, float), np.c_[x, y].astype(float)
    seen = (abs(gaze) < 1e7).all(axis=1) & gaze.any(axis=1) & np.isfinite(time)
    steps = np.diff(np.unique(time[np.isfinite(time)]))
    time, first = np.unique(time[seen], return_index=True)
    gaze = gaze[seen][first]
    rows: list[tuple] = []
    if len(time) > 1:
        step = max(float(np.median(steps)), 0.25)
        if step > 1000 / MIN_RATE_HZ:
            raise ValueError(
                f"samples come at {1000 / step:.3g} Hz, and finding fixations takes at least "
                f"{MIN_RATE_HZ:g} Hz; check the unit of time (--time-unit)"
            )
        grid_step = REFERENCE_STEP_MS if method == "acceleration" else step
        cuts = np.flatnonzero(np.diff(time) > MAX_BRIDGED_MS + 1.25 * step) + 1
        stretches = [
            (times, _resample(times, points, grid_step))
            for times, points in zip(np.split(time, cuts), np.split(gaze, cuts), strict=True)
            if times[-1] - times[0] + step >= MIN_FIXATION_MS
        ]
        found = METHODS[method]([points / ppd for _, points in stretches], grid_step)
        for (times, points), runs in zip(stretches, found, strict=True):
            # A fixation begins and ends at the time of a recorded sample, however these jitter.
            ticks = np.append(times, times[-1] + step)
            nearest = np.searchsorted((ticks[1:] + ticks[:-1]) / 2, times[0] + runs * grid_step)
            for number, (start, stop) in enumerate(runs):
                onset, end = ticks[nearest[number]]
                after_blink = number == 0 and (bool(rows) or not seen[0])
                if end > onset:
                    centre = np.median(points[start:stop], axis=0)
                    rows.append((*centre, onset, end - onset, after_blink))
    kinds = dict.fromkeys(["x", "y", "onset_ms", "duration_ms"], float) | {"after_blink": bool}
    return pd.DataFrame(rows, columns=list(kinds)).astype(kinds)


def _resample(time: np.ndarray, gaze: np.ndarray, step: float) -> np.ndarray:
    grid = time[0] + step * np.arange(round((time[-1] - time[0]) / step) + 1)
    return np.c_[np.interp(grid, time, gaze[:, 0]), np.interp(grid, time, gaze[:, 1])]


def _runs(mask: np.ndarray) -> Runs:
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def _speed(gaze: np.ndarray, step: float) -> np.ndarray:
    """Degrees per second, from the slope of a line through each sample's neighbourhood."""
    reach = round(SPEED_WINDOW_MS / step / 2)
    padded = np.pad(gaze, ((max(reach, 1),) * 2, (0, 0)), "edge")
    around = sliding_window_view(padded, len(gaze), axis=0)  # (offset, x and y, sample)
    if reach == 0:
        # At low rates a saccade is a single step, which a centred window would smear over three.
        smooth = np.median(around, axis=0)
        return np.hypot(*np.diff(smooth, prepend=smooth[:, :1])) * 1000 / step
    offsets = range(1, reach + 1)
    rise = sum(k * (around[reach + k] - around[reach - k]) for k in offsets)
    slope = np.divide(rise, 2 * sum(k * k for k in offsets))
    return np.hypot(*slope) * 1000 / step


def _adaptive(stretches: list[np.ndarray], step: float) -> list[Runs]:
    """Speed thresholds set by the trial's own noise, after Nystrom and Holmqvist 2010."""
    speeds = [_speed(gaze, step) for gaze in stretches]
    if not speeds:
        return []
    everything = np.concatenate(speeds)
    noise = np.median(everything)
    sigma = 1.4826 * np.median(abs(everything - noise))
    peak = max(noise + PEAK_SIGMAS * sigma, MIN_PEAK_DEG_S)
    edge = max(noise + EDGE_SIGMAS * sigma, MIN_EDGE_DEG_S)
    near = max(round(MIN_STILL_MS / step), 2)
    result = []
    for gaze, speed in zip(stretches, speeds, strict=True):
        moving = speed > edge
        for start, stop in _runs(~moving):
            moving[start:stop] = (stop - start) * step < MIN_STILL_MS
        for start, stop in _runs(moving):
            fast = start + np.flatnonzero(speed[start:stop] > peak)
            if start > 0 and stop < len(gaze):
                before, after = gaze[max(start - near, 0) : start], gaze[stop : stop + near]
                shift = np.hypot(*(after.mean(axis=0) - before.mean(axis=0)))
                spike = shift < MIN_SACCADE_DEG and (stop - start) * step < MAX_NOISE_BURST_MS
                moving[start:stop] = fast.size and not spike
            if fast.size and start > 0:
                # A saccade starts abruptly, so what stirs before a lull is still fixation.
                lulls = np.flatnonzero(speed[start : fast[0]] <= edge)
                moving[start : start + lulls.max(initial=-1) + 1] = False
        still = _runs(~moving)
        result.append(still[np.diff(still)[:, 0] * step >= MIN_FIXATION_MS])
    return result


def _acceleration(stretches: list[np.ndarray], step: float) -> list[Runs]:
    """The method of Torralba et al. 2006, as used by Judd et al. 2009."""
    shortest, longest_saccade = round(MIN_FIXATION_MS / step), 25
    result: list[Runs] = []
    for gaze in stretches:
        count = len(gaze)
        distance = np.hypot(*np.diff(gaze, axis=0, prepend=gaze[:1]).T)
        smooth = np.convolve(distance, np.full(4, 0.25))[:count]
        change = np.zeros(count)
        change[1:-5] = (smooth[6:] - smooth[1:-5]) * 1000 / (4 * step)
        braking = _runs(change < -SPEED_CHANGE_DEG_S)[:, 1]
        moving = np.zeros(count, bool)
        for start, stop in _runs(change > SPEED_CHANGE_DEG_S):
            if stop - start < 3:
                continue
            following = np.searchsorted(braking, stop, "right")
            if stop >= count - 5:
                moving[start:] = True
            elif following < len(braking) and braking[following] - stop <= longest_saccade:
                moving[start : braking[following]] = True
        still = _runs(~moving)
        # The trial's first fixation has no minimum length.
        exempt = (still[:, 0] == 0) & (not result)
        result.append(still[(np.diff(still)[:, 0] > shortest) | exempt])
    return result


METHODS: dict[str, Callable[[list[np.ndarray], float], list[Runs]]] = {
    "adaptive": _adaptive,
    "acceleration": _acceleration,
}
