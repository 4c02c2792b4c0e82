"""Fit how a model watches video: what motion adds, where it shifts, and how long it stays."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from gazeforage.constants import Watching
from gazeforage.evaluation.fitting.clips import KeyFrame
from gazeforage.evaluation.fitting.durations import MEAN, fit_durations
from gazeforage.evaluation.fitting.free_parameters import spatial_names
from gazeforage.evaluation.fitting.recorded import Recorded
from gazeforage.evaluation.fitting.shifts import ShiftFit
from gazeforage.evaluation.recordings.datasets import Dataset
from gazeforage.guidance.batch import plan_scanpaths, sample_scanpaths
from gazeforage.guidance.fixations import positions
from gazeforage.guidance.landscape import FACE, LOG_MAP, TEXT, Landscape
from gazeforage.guidance.parameters import SHAPES, WalkParameters
from gazeforage.guidance.timing import saccade_ms
from gazeforage.model import Model
from gazeforage.worlds.frame_maps import relative

# Clips are few and alike, so only these weights may differ from those for still images.
FREE = (
    *(f"all.{term}" for term in ("value", "saliency", "face", "text", "object", "same_object")),
    *(f"{action}.{term}" for action in ("feed", "fly") for term in ("length", "short", "to_value")),
    *("fly.value", "all.momentum", "all.to_feed", "feed.to_feed"),
)
# A thing that moves alone draws the eye, which clips of people who talk are too tame to show.
LEAST_MOTION_VALUE = 0.6
MATCHED = {"all.value": LOG_MAP, "all.face": FACE, "all.text": TEXT}
ROUNDS = 6
SHORT_DEG = 2.0
CALIBRATION_FRAMES, CALIBRATION_MS, CALIBRATION_ROUNDS = 24, 20_000.0, 6
FEWEST_SHIFTS = 200


def fit_watching(model: Model, frames: Sequence[KeyFrame], human: Dataset) -> Watching:
    """`human` has the fixations on the clips that `frames` come from."""
    if (count := sum(len(frame.shifts) for frame in frames)) < FEWEST_SHIFTS:
        raise ValueError(f"fitting needs {FEWEST_SHIFTS} shifts of gaze; these clips have {count}")
    watching = replace(_fit_gains(frames), value_sources=model.sources.get("value", ()))
    recordings = [frame.recorded(watching) for frame in frames]
    interval_ms, pause_ms, short_share = _rhythm(human)
    timing = {"pause_ms": pause_ms, "interval_s": interval_ms / 1000}
    values = {name: float(np.clip(value, *SHAPES[name][1:])) for name, value in timing.items()}
    start = model.walk.updated(values | {name: model.walk[name] for name in FREE})
    held = tuple(name for name in spatial_names(start) if name not in FREE)
    fitter = ShiftFit(replace(start, observers=({},), fixed=held), {})
    best = fitter.maximise(fitter.prior_mean, recordings, ROUNDS)
    walk = fit_durations(fitter.parameters(best.point), recordings, fitter.kinds_of)
    walk = replace(walk, observers=model.walk.observers)
    walk = _calibrated(walk, recordings, interval_ms, short_share)
    offsets = {n: round(walk[n] - model.walk[n], 4) for n in walk.values if n not in SHAPES}
    return replace(
        watching,
        offsets={name: offset for name, offset in offsets.items() if offset},
        pause_ms=round(walk["pause_ms"], 1),
        duration_quantiles=tuple(np.round(walk.duration_quantiles, 4).tolist()),
    )


def _fit_gains(frames: Sequence[KeyFrame]) -> Watching:
    """The gains of motion and of faces under which the value map best predicts the landings."""
    at_landings, means = [], []
    for frame in frames:
        value = relative(frame.still.get("value", np.ones_like(frame.motion)))
        parts = np.array([value, value * frame.motion, relative(frame.motion)])
        parts = np.array([parts, parts * frame.still.get("face", 0)])
        column, row = frame.grid.to_cells([path[-1, :2] for path in frame.shifts]).astype(int).T
        at_landings.append(parts[..., row, column])
        means.append(np.repeat(parts.mean((2, 3))[..., None], len(row), axis=2))
    landed, mean = np.concatenate(at_landings, axis=2), np.concatenate(means, axis=2)

    def cost(logs: np.ndarray) -> float:
        gain, added, face = np.exp(logs)
        weights = np.outer([1, face], [1, gain, added])
        return -np.log(1e-3 + np.tensordot(weights, landed) / np.tensordot(weights, mean)).mean()

    best = minimize(cost, np.zeros(3), bounds=[(-5, 6), (np.log(LEAST_MOTION_VALUE), 6), (-5, 6)]).x
    gain, added, face = np.exp(best).round(2).tolist()
    return Watching(motion_gain=gain, motion_value=added, face_gain=face)


def _rhythm(human: Dataset) -> tuple[float, float, float]:
    """The mean time from onset to onset, the pause within it, and the share of short shifts."""
    rows = human.fixations
    steps = rows.groupby(["image", "observer"])[["index", "x", "y", "onset_ms"]].diff()
    joined = steps["index"] == 1
    scale = human.images["pixels_per_degree"].reindex(rows["image"]).to_numpy()
    amplitudes = (np.hypot(steps["x"], steps["y"]) / scale)[joined]
    gap_ms = (steps["onset_ms"] - rows["duration_ms"].shift())[joined].mean()
    pause_ms = gap_ms - saccade_ms(float(amplitudes.mean()))
    return steps["onset_ms"].mean(), pause_ms, (amplitudes < SHORT_DEG).mean()


def _calibrated(
    walk: WalkParameters, recordings: Sequence[Recorded], interval_ms: float, short_share: float
) -> WalkParameters:
    """The likelihood sees the walk only after people's histories. Left to itself it strays, so
    match its pace, its share of short shifts and what it lands on while it runs freely."""
    sample = recordings[:: -(-len(recordings) // CALIBRATION_FRAMES)]
    theirs = np.hstack(
        [
            _under(r.trials.landscape, r.trials.points[:, 1:][r.trials.scored[:, :-1]])
            for r in recordings
        ]
    )
    observers = range(1, max(len(walk.observers), 15) + 1)
    for _ in range(CALIBRATION_ROUNDS):
        intervals, short, under = [], [], []
        for key, landscape in enumerate(recorded.trials.landscape for recorded in sample):
            plan = plan_scanpaths(walk, landscape, 0, observers, duration_ms=CALIBRATION_MS)
            rows = sample_scanpaths(walk, landscape, plan, np.uint64(key))
            cells, moved = landscape.grid.to_cells(positions(rows)), np.flatnonzero(rows["index"])
            intervals.append(rows["onset_ms"][moved] - rows["onset_ms"][moved - 1])
            short.append(np.hypot(*(cells[moved] - cells[moved - 1]).T) * landscape.grid.cell_deg)
            under.append(_under(landscape, cells[moved]))
        ours = np.hstack(under)
        # Newton's step if landings were independent; they are not, so take half of it.
        spread = np.cov(np.hstack([ours, theirs])) + 0.02 * np.eye(len(MATCHED))
        pulls = np.linalg.solve(spread, theirs.mean(1) - ours.mean(1)) / 2
        steps = {
            **dict(zip(MATCHED, pulls, strict=True)),
            MEAN: np.log(interval_ms / np.concatenate(intervals).mean()),
            "all.to_feed": 4 * (short_share - (np.concatenate(short) < SHORT_DEG).mean()),
        }
        walk = walk.updated({name: walk[name] + float(step) for name, step in steps.items()})
    return walk


def _under(landscape: Landscape, cells: np.ndarray) -> np.ndarray:
    column, row = cells.astype(int).T
    return landscape.value[:, row, column][list(MATCHED.values())]
