"""Fit how a model watches video: what motion adds, where it shifts, and how long it stays."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from gazeforage.constants import Watching
from gazeforage.evaluation.fitting.clips import KeyFrame
from gazeforage.evaluation.fitting.cues import fit_capture, fit_cues
from gazeforage.evaluation.fitting.recorded import Recorded
from gazeforage.evaluation.fitting.shifts import ShiftFit
from gazeforage.evaluation.fitting.video_matching import match_on_frames
from gazeforage.guidance.kernels import TYPICAL_SHIFT_DEG
from gazeforage.guidance.likelihood import bits_over_uniform
from gazeforage.guidance.memory import EARLIER_DURATIONS
from gazeforage.guidance.parameters import SHAPES, WalkParameters
from gazeforage.guidance.timing import saccade_ms
from gazeforage.model import Model

ROUNDS = 4
# Beside the walk's own. On video, `reach` and `dwell` tell of the scene's bustle and of its pan.
WEIGHTS_FOR_VIDEO = tuple(
    f"all.{term}{context}"
    for term in ("value", "centre", "length", "short", "to_feed")
    for context in ("", "@reach", "@dwell", "@face")
)
FEWEST_SHIFTS, FEWEST_REACTIONS = 200, 30
REACTIONS_MS = (80.0, 1000.0)  # an earlier shift was planned before the clip began


class WatchingFit(NamedTuple):
    """A fit to video, and the `value` and `error` of each of its cues."""

    watching: Watching
    cues: pd.DataFrame


def fit_watching(model: Model, frames: Sequence[KeyFrame], rows: pd.DataFrame) -> WatchingFit:
    """Fit to the shifts on `frames`, from a prior at the model's own fit to video.

    `rows` are all fixations on their clips, with `pixels_per_degree`.
    """
    if (count := sum(len(frame.paths) for frame in frames if frame.is_moving)) < FEWEST_SHIFTS:
        raise ValueError(
            f"fitting to video needs {FEWEST_SHIFTS} shifts of gaze while something moves; these "
            f"clips have {count}"
        )
    start = model.moving_walk
    start = start.updated(_rhythm(rows, start) | {name: start[name] for name in WEIGHTS_FOR_VIDEO})
    cues = fit_cues(frames, model.watching.cues)
    watching = replace(
        _with_reaction(model.watching, rows, start["pause_ms"]),
        motion_gain=0.0,
        motion_value=0.0,
        face_gain=0.0,
        scene_tendencies=True,
        cues=cues["value"].round(4).to_dict(),
        value_sources=model.sources.get("value", ()),
    )
    recordings = [frame.recorded(watching) for frame in frames]
    walk = _fit_walk(start, recordings)
    startling = [number for number, frame in enumerate(frames) if frame.surprise]
    odds = fit_capture(
        [frames[number] for number in startling],
        [bits_over_uniform(walk, recordings[number].trials) for number in startling],
        watching.capture_odds,
    )
    amplitudes = {clip: _amplitudes(own) for clip, own in rows.groupby("image")}
    walk = match_on_frames(replace(walk, observers=model.walk.observers), recordings, amplitudes)
    offsets = {n: round(walk[n] - model.walk[n], 4) for n in walk.values if n not in SHAPES}
    watching = replace(
        watching,
        capture_odds=round(odds, 4),
        offsets={name: offset for name, offset in offsets.items() if offset},
        pause_ms=round(walk["pause_ms"], 1),
        duration_quantiles=tuple(np.round(walk.duration_quantiles, 4).tolist()),
    )
    return WatchingFit(watching, cues)


def _fit_walk(start: WalkParameters, recordings: Sequence[Recorded]) -> WalkParameters:
    """The weights and durations of the average observer. Kernels and traces keep their shapes.

    So do the weights of earlier durations, which would take up the differences between observers.
    """
    held = [n for n in start.values if n in SHAPES or n.partition("@")[2] in EARLIER_DURATIONS]
    fitter = ShiftFit(replace(start, observers=({},), fixed=(*start.fixed, *held)), {})
    fitter.time_by(recordings)
    return fitter.parameters(fitter.maximise(fitter.prior_mean, recordings, ROUNDS).point)


def _amplitudes(rows: pd.DataFrame) -> np.ndarray:
    """In degrees, of the shifts between successive fixations."""
    steps = rows.groupby(["image", "observer"], sort=False)[["index", "x", "y"]].diff()
    amplitudes = np.hypot(steps["x"], steps["y"]) / rows["pixels_per_degree"]
    return amplitudes[steps["index"] == 1].to_numpy()


def _rhythm(rows: pd.DataFrame, walk: WalkParameters) -> dict[str, float]:
    """The mean time from one fixation to the next, and the part of it beyond the saccade that
    lies between them. Blinks count, since a simulation has none."""
    scanpaths = rows.groupby(["image", "observer"], sort=False)
    intervals_ms = scanpaths["onset_ms"].diff()
    gap_ms = (intervals_ms - scanpaths["duration_ms"].shift()).clip(lower=0).mean()
    timing = {
        "pause_ms": gap_ms - saccade_ms(float(_amplitudes(rows).mean())),
        "interval_s": intervals_ms.mean() / 1000,
    }
    return {n: float(np.clip(v, *SHAPES[n][1:])) for n, v in timing.items() if n not in walk.fixed}


def _with_reaction(watching: Watching, rows: pd.DataFrame, pause_ms: float) -> Watching:
    """The start of a clip is the one sudden event that every observer meets, so the time to the
    first shift after it stands for the reaction to any."""
    later = rows[rows["onset_ms"] > REACTIONS_MS[0]]
    landed_ms = later.groupby(["image", "observer"])["onset_ms"].min()
    if len(landed_ms := landed_ms[landed_ms < REACTIONS_MS[1]]) < FEWEST_REACTIONS:
        return watching
    low, middle, high = landed_ms.quantile([0.25, 0.5, 0.75]).tolist()
    reaction_ms = max(middle - saccade_ms(TYPICAL_SHIFT_DEG) - pause_ms, REACTIONS_MS[0])
    spread = math.log(high / low) / 1.349  # the quartiles of a normal distribution
    return replace(
        watching, reaction_s=round(reaction_ms / 1000, 3), reaction_spread=round(spread, 3)
    )
