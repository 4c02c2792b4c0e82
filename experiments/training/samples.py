"""Fitting the constants of the gaze samples to recordings that experts have labelled."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import curve_fit
from scipy.special import ndtr
from scipy.stats import norm, rankdata

from gazeforage.experiments.samples.labelled import Label, LabelledRecording, LabelledSaccade
from gazeforage.samples.blinks import COVER_POWER
from gazeforage.samples.constants import (
    AMPLITUDE_RANGE_DEG,
    NORMAL_SCORES,
    Array,
    LevelDistribution,
    LogNormal,
    Points,
    SampleConstants,
    ShapeDistribution,
    amplitude_terms,
)
from gazeforage.samples.drift import STEP_MS
from gazeforage.samples.saccades import LARGEST_MICROSACCADE_DEG, SEGMENTS

Recordings = Sequence[LabelledRecording]

SHORTEST_FIXATION_MS = 150.0  # that is long enough to measure drift and noise in
GLIDE_OVER_MS, GLIDE_LAG_MS = 50.0, 10.0
PIECE_MS, DRIFT_LAG_MS = 200.0, 20.0
LEAST_SHARE = 0.05  # of the step between samples that drift, or noise, is taken to explain
FEWEST_SACCADES, FEWEST_EVENTS = 30, 2


def train_samples(recordings: Recordings) -> SampleConstants:
    """Every expert's labels count, so each event is measured once for each of them."""
    saccades = [saccade for recording in recordings for saccade in recording.saccades()]
    oscillating = [saccade for saccade in saccades if saccade.stop > saccade.landing]
    _require(len(oscillating), FEWEST_SACCADES, "saccades with an oscillation")
    small = [size for s in saccades if (size := abs(s.shift)) < LARGEST_MICROSACCADE_DEG]
    _require(len(small), FEWEST_EVENTS, "saccades under a degree")
    fixating_s = sum((r.labels == Label.FIXATION).sum() * r.step_ms for r in recordings) / 1000
    fixations = [(r, gaze) for r in recordings for gaze in _long_fixations(r)]
    _require(len(fixations), FEWEST_EVENTS, "fixations")
    pieces = [(r, piece) for r, gaze in fixations for piece in _steady_pieces(gaze, r.step_ms)]
    people = np.array([recording.name for recording, _ in pieces])
    diffusion, noise = np.transpose([_drift_and_noise(gaze, r.step_ms) for r, gaze in pieces])
    glide_deg_s, glide_decay_ms = _fit_glide(fixations)
    (closing, closed, opening), errors = _measure_blinks(recordings)
    return SampleConstants(
        recordings=[recording.name for recording in recordings],
        saccade=_fit_shapes([_flight(saccade) for saccade in saccades]),
        oscillation=_fit_shapes([_oscillation(saccade) for saccade in oscillating]),
        oscillation_share=len(oscillating) / len(saccades),
        microsaccades_per_s=len(small) / fixating_s,
        microsaccade_deg=_fit_log_normal(np.array(small)),
        diffusion_deg2_s=_fit_levels(diffusion, people),
        glide_deg_s=glide_deg_s,
        glide_decay_ms=glide_decay_ms,
        noise_deg=_fit_levels(noise, people),
        blink_closing_ms=_fit_log_normal(closing),
        blink_closed_ms=_fit_log_normal(closed),
        blink_opening_ms=_fit_log_normal(opening),
        blink_error_deg=_fit_log_normal(np.abs(errors)),
        blink_slant_rad=float(np.median(np.abs(np.angle(errors / 1j))) / norm.ppf(0.75)),
    )


def _require(count: int, fewest: int, what: str) -> None:
    if count < fewest:
        raise ValueError(f"the fit takes {fewest} {what}, and found {count}; give more recordings")


class _Shape(NamedTuple):
    person: str
    amplitude_deg: float
    duration_ms: float
    waypoints: Points


def _flight(saccade: LabelledSaccade) -> _Shape:
    """Its waypoints are the inner ones, on a way from 0 to 1."""
    recording, start, landing, _ = saccade
    path = recording.path(start, landing, SEGMENTS)
    inner = (path[1:-1] - path[0]) / saccade.chord
    return _Shape(recording.name, abs(saccade.chord), (landing - start) * recording.step_ms, inner)


def _oscillation(saccade: LabelledSaccade) -> _Shape:
    """Its waypoints are in degrees from the last, along the saccade and across."""
    recording, _, landing, stop = saccade
    path = recording.path(landing, stop, SEGMENTS)
    offsets = (path[:-1] - path[-1]) / np.exp(1j * np.angle(saccade.shift))
    return _Shape(recording.name, abs(saccade.shift), (stop - landing) * recording.step_ms, offsets)


def _fit_shapes(shapes: Sequence[_Shape]) -> ShapeDistribution:
    shapes = [shape for shape in shapes if shape.amplitude_deg >= AMPLITUDE_RANGE_DEG[0]]
    # Each movement also counts as its mirror image, so that curves go to either side.
    measures = np.array(
        [
            np.r_[np.log(shape.duration_ms), side.view(float)]
            for shape in shapes
            for side in (shape.waypoints, shape.waypoints.conj())
        ]
    )
    terms = amplitude_terms(np.repeat([shape.amplitude_deg for shape in shapes], 2))
    people = np.repeat([shape.person for shape in shapes], 2)

    mean = np.linalg.lstsq(terms, measures)[0]
    residuals = measures - terms @ mean
    log_sd = np.transpose([_fit_log_sd(terms, column) for column in residuals.T])
    scores = residuals / np.exp(terms @ log_sd)
    offsets, person = _means_by(people, scores)
    between = offsets * np.sqrt(np.bincount(person) / len(person))[:, None]
    _, sizes, axes = np.linalg.svd(scores - offsets[person], full_matrices=False)
    return ShapeDistribution(mean, log_sd, between, axes * sizes[:, None] / len(scores) ** 0.5)


def _fit_log_sd(terms: Array, residuals: Array) -> Array:
    """Fit the mean absolute residual, which a few wild movements sway less than its square."""
    sizes = np.abs(residuals) * np.sqrt(np.pi / 2)
    weights = np.array([np.log(sizes.mean()), 0])
    for _ in range(20):  # Fisher scoring, for a gamma regression with a log link
        weights += np.linalg.lstsq(terms, sizes / np.exp(terms @ weights) - 1)[0]
    return weights


def _means_by(people: np.ndarray, values: Array) -> tuple[Array, np.ndarray]:
    """Each person's mean, and the person of each value."""
    names, person = np.unique(people, return_inverse=True)
    return np.array([values[people == name].mean(axis=0) for name in names]), person


def _fit_levels(levels: Array, people: np.ndarray) -> LevelDistribution:
    scores = norm.ppf((rankdata(levels) - 0.5) / len(levels))
    offsets, person = _means_by(people, scores)
    share = float(offsets[person].var() / scores.var())
    return LevelDistribution(np.quantile(levels, ndtr(NORMAL_SCORES)), share)


def _fit_log_normal(values: Array) -> LogNormal:
    return LogNormal(float(np.exp(np.log(values).mean())), float(np.log(values).std()))


def _long_fixations(recording: LabelledRecording) -> list[Points]:
    runs = (recording.gaze[start:stop] for start, stop in recording.runs(Label.FIXATION))
    fewest = SHORTEST_FIXATION_MS / recording.step_ms
    return [gaze for gaze in runs if len(gaze) >= fewest and np.isfinite(gaze).all()]


def _steady_pieces(gaze: Points, step_ms: float) -> list[Points]:
    """A fixation after its glide, cut up so that a long one counts for as long as it lasts."""
    steady = gaze[round(GLIDE_OVER_MS / step_ms) :]
    return np.array_split(steady, max(1, round(len(steady) * step_ms / PIECE_MS)))


def _squared_steps(gaze: Points, lag: int) -> Array:
    """On one axis."""
    return np.abs(gaze[lag:] - gaze[:-lag]) ** 2 / 2


def _drift_and_noise(gaze: Points, step_ms: float) -> tuple[float, float]:
    """The diffusion and the white noise that give a fixation's steps over two lags."""
    lag = max(round(DRIFT_LAG_MS / step_ms), 2)
    near, far = _squared_steps(gaze, 1).mean(), _squared_steps(gaze, lag).mean()
    unit_near, unit_far = _unit_diffusion(step_ms), _unit_diffusion(lag * step_ms)
    drifting = (far - near) / (unit_far - unit_near) * unit_near
    least = LEAST_SHARE * near
    return max(drifting, least) / unit_near, np.sqrt(max(near - drifting, least) / 2)


def _unit_diffusion(lag_ms: float) -> float:
    """The mean squared step of a walk of 1 deg²/s that moves evenly for `STEP_MS` at a time."""
    u = lag_ms / STEP_MS
    return 2 * STEP_MS / 1000 * (u - 1 / 3 if u >= 1 else u**2 - u**3 / 3)


def _fit_glide(fixations: Sequence[tuple[LabelledRecording, Points]]) -> tuple[float, float]:
    """The speed and the decay of what moves the gaze more at the start of a fixation."""
    since = np.arange(0, SHORTEST_FIXATION_MS - GLIDE_LAG_MS, 2.0)
    squared_speeds = []
    for recording, gaze in fixations:
        time = np.arange(len(gaze)) * recording.step_ms
        moved = np.interp(since + GLIDE_LAG_MS, time, gaze) - np.interp(since, time, gaze)
        squared_speeds.append(np.abs(moved * 1000 / GLIDE_LAG_MS) ** 2 / 2)

    def curve(time: Array, speed: float, decay_ms: float, steady: float) -> Array:
        return (speed * np.exp(-time / decay_ms)) ** 2 + steady

    # The mean of a squared Gaussian speed, from its median: a few late oscillations do not sway it.
    middles, typical = since + GLIDE_LAG_MS / 2, np.median(squared_speeds, axis=0) / np.log(2)
    bounds = ((0, STEP_MS, 0), (np.inf, SHORTEST_FIXATION_MS, np.inf))
    speed, decay_ms, _ = curve_fit(curve, middles, typical, (10, 30, 10), bounds=bounds)[0]
    return float(speed), float(decay_ms)


def _measure_blinks(recordings: Recordings) -> tuple[Array, Points]:
    """Over whole blinks: ms closing, closed and opening; and the errors beside the lost samples."""
    phases, errors = [], []
    for recording in recordings:
        for start, stop in recording.runs(Label.BLINK):
            gaze = recording.gaze[start:stop]
            lost = np.flatnonzero(np.isnan(gaze))
            if len(lost) and lost[0] > 2 and lost[-1] + 3 < len(gaze):
                phases.append(np.diff([0, lost[0], lost[-1] + 1, len(gaze)]) * recording.step_ms)
                errors += [_lid_error(gaze[: lost[0]]), _lid_error(gaze[: lost[-1] : -1])]
    _require(len(phases), FEWEST_EVENTS, "blinks")
    return np.transpose(phases), np.array(errors)


def _lid_error(gaze: Points) -> complex:
    """Where the gaze heads from an open lid to a closed one. Its last samples can be wild."""
    half = len(gaze) // 2
    cover = np.arange(half, len(gaze)) / len(gaze)
    errors = (gaze[half:] - gaze[0]) / cover**COVER_POWER
    return complex(np.median(errors.real), np.median(errors.imag))
