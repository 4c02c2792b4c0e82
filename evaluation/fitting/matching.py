"""Adjust a few parameters so that the walk, running alone, has people's statistics.

Likelihood judges each shift given a person's history, and hedges against the map's errors. Left
to itself such a walk drifts from people's amplitudes, and its observers scatter more than people,
who all see the same scene.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

from gazeforage.evaluation.fitting.recorded import Recorded, count_shifts
from gazeforage.guidance.batch import plan_scanpaths, sample_scanpaths
from gazeforage.guidance.fixations import positions
from gazeforage.guidance.likelihood import Trials
from gazeforage.guidance.parameters import SHAPES, WalkParameters

Vector = NDArray[np.float64]
# Takes one image's scanpaths as x + iy in degrees, (scanpaths, fixations), NaN past their ends.
Measure = Callable[[NDArray[np.complex128]], Vector]
SHARES = np.linspace(0.05, 0.95, 19)
NUDGE = 0.15  # wide, as a simulation is not smooth at a small scale
PULL_TO_START = 0.01
GROUP_SIZE, GROUP_FIXATIONS = 15, 30
MOST_SHIFTS = 40_000  # in one simulation; a smaller set is simulated several times over


def amplitudes(points: NDArray[np.complex128]) -> Vector:
    return np.abs(np.diff(points))


def turns(points: NDArray[np.complex128]) -> Vector:
    shifts = np.diff(points)
    return np.abs(np.angle(shifts[:, 1:] * shifts[:, :-1].conj()))


def agreement(points: NDArray[np.complex128]) -> Vector:
    """Each fixation's distance to the nearest one of another observer, or infinity."""
    points = points[:GROUP_SIZE, :GROUP_FIXATIONS]
    owners, _ = np.nonzero(real := ~np.isnan(points))
    distances = np.abs(points[real][:, None] - points[real])
    return np.where(owners[:, None] == owners, np.inf, distances).min(1)


class Matching(NamedTuple):
    knobs: tuple[str, ...]
    measures: tuple[Measure, ...]


AMPLITUDES_ONLY = Matching(
    ("feed_scale_deg", "flight_scale_deg", "flight_alpha", "all.to_feed"), (amplitudes,)
)
# Less weight on the blurred map tightens the gaze on each object, and keeps the odds between them.
LIKE_PEOPLE = Matching(
    (
        "all.value_surround",
        "all.to_feed",
        "fly.length",
        "all.short",
        "all.momentum",
        "all.in_line",
        "all.straight_on",
        "flight_alpha",
    ),
    (amplitudes, turns, agreement),
)


def match_statistics(
    walk: WalkParameters, recordings: Sequence[Recorded], matching: Matching
) -> WalkParameters:
    """Adjust the knobs by least squares on the measures' distribution functions."""
    knobs, measures = [name for name in matching.knobs if name not in walk.fixed], matching.measures
    if not knobs:
        raise ValueError("every parameter that matching statistics adjusts is held")
    shifts = count_shifts(recordings)
    recordings = [*recordings[:: 1 + shifts // MOST_SHIFTS]] * max(1, min(4, MOST_SHIFTS // shifts))

    def pooled(images: list[Trials]) -> list[Vector]:
        points = [_in_degrees(trials) for trials in images]
        values = (np.concatenate([m(p).ravel() for p in points]) for m in measures)
        return [np.sort(v[np.isfinite(v)]) for v in values]

    recorded = pooled([r.trials for r in recordings])
    if not all(map(len, recorded)):
        raise ValueError("matching statistics needs several observers on an image, and turns")
    marks = [np.quantile(values, SHARES) for values in recorded]

    def moved(steps: Vector) -> WalkParameters:
        return walk.updated({n: _moved(walk, n, s) for n, s in zip(knobs, steps, strict=True)})

    def misfit(steps: Vector) -> Vector:
        tried = moved(steps)
        values = pooled([_rerun(tried, r.trials, key) for key, r in enumerate(recordings)])
        gaps = [np.searchsorted(v, m) / len(v) - SHARES for v, m in zip(values, marks, strict=True)]
        return np.concatenate([*gaps, PULL_TO_START * steps])

    def slopes(steps: Vector) -> Vector:
        nudges = NUDGE * np.eye(len(steps))
        return np.array([misfit(steps + d) - misfit(steps - d) for d in nudges]).T / (2 * NUDGE)

    fitted = least_squares(misfit, np.zeros(len(knobs)), slopes, max_nfev=12, ftol=0.05)
    return moved(fitted.x)


def _moved(walk: WalkParameters, name: str, step: float) -> float:
    if name in SHAPES:
        return float(np.clip(walk[name] * np.exp(step), *SHAPES[name][1:]))
    return float(walk[name] + step)


def _in_degrees(trials: Trials) -> NDArray[np.complex128]:
    points = trials.points @ [1, 1j] * trials.landscape.grid.cell_deg
    return np.where(trials.views >= 0, points, np.nan)[:, 1:]


def _rerun(walk: WalkParameters, trials: Trials, key: int) -> Trials:
    """As many simulated scanpaths, of the same lengths. Saliency stays as it looks at the start."""
    still = replace(trials.landscape, saliency=trials.saliencies[trials.views[0, 0]])
    count, length = trials.views.shape
    observers = range(1, count + 1)
    plan = plan_scanpaths(walk, still, key, observers, length - 1)
    rows = sample_scanpaths(walk, still, plan, np.uint64(key))
    return replace(trials, points=still.grid.to_cells(positions(rows)).reshape(count, length, 2))
