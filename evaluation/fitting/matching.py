"""Move a fitted walk as little as it takes for its own scanpaths to have people's statistics.

Likelihood judges each shift given a person's history, and hedges against the map's errors. Left
to itself such a walk drifts from people's amplitudes, and it looks where nobody does more often
than a person would.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from gazeforage.evaluation.fitting import statistics
from gazeforage.evaluation.fitting.free_parameters import FreeParameters, Vector, spatial_names
from gazeforage.evaluation.fitting.recorded import Recorded, count_shifts, in_threads
from gazeforage.evaluation.fitting.statistics import Measured, Statistic, after_brief, after_long
from gazeforage.guidance.batch import plan_scanpaths, sample_scanpaths
from gazeforage.guidance.fixations import positions
from gazeforage.guidance.gradient import log_likelihood_slopes
from gazeforage.guidance.likelihood import Trials
from gazeforage.guidance.parameters import WalkParameters

SHARES = np.array([0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97])  # of people's values
ROUNDS, AVERAGED_ROUNDS = 8, 4  # the mean of the last ones has less of the simulations' noise
SHIFTS = 32_000  # in one simulation; a smaller set is simulated several times over
MOST_REPEATS = 4
STEP = 0.7


class Matching(NamedTuple):
    """Each statistic with its weight, and the parameters that may move: by default, all.

    The `added` weights may move too, even in a model that had none of them.
    """

    weights: Mapping[Statistic, float]
    parameters: tuple[str, ...] | None = None
    added: tuple[str, ...] = ()


AMPLITUDES_ONLY = Matching(
    {statistics.amplitudes: 100.0},
    ("feed_scale_deg", "flight_scale_deg", "flight_alpha", "all.to_feed"),
)
LIKE_PEOPLE = Matching(
    {
        statistics.amplitudes: 60.0,
        statistics.turns: 20.0,
        statistics.steepness: 20.0,
        after_brief(statistics.amplitudes): 12.0,
        after_long(statistics.amplitudes): 12.0,
        after_brief(statistics.turns): 10.0,
        after_long(statistics.turns): 10.0,
        statistics.returns: 20.0,
        statistics.agreement: 4.5,
        statistics.wide_agreement: 4.5,
        statistics.agreement_in_order: 4.5,
        statistics.first_agreement: 1.0,
    },
    added=(
        *("fly.length", "all.short", "all.value_surround"),
        *("all.momentum", "all.in_line", "all.straight_on"),
    ),
)


class Simulation(NamedTuple):
    """Sums over simulated shifts. `totals` and `counts` have an entry for each statistic."""

    totals: Vector
    counts: Vector
    slopes: Vector  # (statistics, parameters): of the totals
    information: np.ndarray
    shifts: Vector

    @classmethod
    def of(cls, values: np.ndarray, scores: np.ndarray, memory: int) -> "Simulation":
        """From each shift's statistics, NaN where it has none, and its slopes of the likelihood.

        Both are (scanpaths, shifts, ...). A statistic's slope is its covariance with those of the
        likelihood, at its own shift and the `memory` before it, so one simulation gives them all.
        """
        so_far = scores.cumsum(1)
        so_far[:, memory + 1 :] = so_far[:, memory + 1 :] - so_far[:, : -memory - 1]
        values, so_far, scores = (a.reshape(-1, a.shape[2]) for a in (values, so_far, scores))
        totals, counts = np.nansum(values, 0, float), np.isfinite(values).sum(0)
        centred = np.nan_to_num(values - totals / counts.clip(1)).astype(np.float32)
        return cls(totals, counts, centred.T @ so_far, scores.T @ scores, scores.any(1).sum())


def nearest_walk(
    free: FreeParameters,
    simulate: Callable[[WalkParameters, int], Simulation],
    wanted: Vector,
    weights: Vector,
) -> WalkParameters:
    """Least squares on the statistics' means, against the divergence from the walk at the start.

    A squared gap, times its weight, counts as that many nats a shift. `simulate` takes a seed.
    """
    point, points = free.origin, []
    for seed in range(ROUNDS):
        ours = simulate(free.walk_at(point), seed)
        counts = ours.counts.clip(1)
        slopes, gaps = ours.slopes / counts[:, None], wanted - ours.totals / counts
        stiffness = (ours.information + np.diag(free.prior_sd**-2)) / ours.shifts
        pull = slopes.T * (2 * weights)
        step = np.linalg.solve(
            stiffness + pull @ slopes, pull @ gaps - stiffness @ (point - free.origin)
        )
        step *= STEP / max(1, STEP * np.abs(step / free.longest_step).max())
        points.append(point := np.clip(point + step, *free.bounds))
    return free.walk_at(np.mean(points[-AVERAGED_ROUNDS:], axis=0))


def match_statistics(
    walk: WalkParameters, recordings: Sequence[Recorded], matching: Matching
) -> WalkParameters:
    """The `nearest_walk` with the distribution functions that the people have on pictures."""
    walk = walk.updated({name: walk[name] for name in matching.added})
    names = [n for n in spatial_names(walk) if n in (matching.parameters or walk.values)]
    if not names:
        raise ValueError("every parameter that matching statistics adjusts is held")
    shifts = count_shifts(recordings)
    images = [_first_of(recorded.trials) for recorded in recordings[:: 1 + shifts // SHIFTS]]
    marks = _marks(images, list(matching.weights))
    if not marks:
        raise ValueError("matching statistics needs scanpaths of several fixations")
    images *= int(np.clip(SHIFTS // shifts, 1, MOST_REPEATS))

    def simulate(tried: WalkParameters, seed: int) -> Simulation:
        jobs = list(enumerate(images, seed * len(images)))
        parts = in_threads(lambda job: _simulate(tried, *job, marks, names), jobs)
        return reduce(lambda total, part: Simulation(*map(np.add, total, part)), parts)

    weights = np.repeat([matching.weights[statistic] for statistic in marks], len(SHARES))
    wanted = np.concatenate([shares for _, shares in marks.values()])
    return nearest_walk(FreeParameters(walk, names), simulate, wanted, weights)


def _first_of(trials: Trials) -> Trials:
    """The beginnings of some of the scanpaths. Saliency stays as it looks at the start."""
    trials = trials.take(np.s_[: statistics.MOST_SCANPATHS, : statistics.MOST_FIXATIONS + 1])
    saliency, views = trials.saliencies[trials.views[0, 0]], np.minimum(trials.views, 0)
    return replace(
        trials,
        landscape=replace(trials.landscape, saliency=saliency),
        saliencies=saliency[None],
        views=views,
        scored=np.pad(views[:, 1:] == 0, [(0, 0), (0, 1)]),
    )


Marks = dict[Statistic, tuple[Vector, Vector]]


def _marks(images: Sequence[Trials], wanted: Sequence[Statistic]) -> Marks:
    """For each statistic that the people have, its quantiles and the shares below them."""
    people = (Measured(trials, trials) for trials in images)
    marks, by_image = {}, [[statistic(paths).ravel() for statistic in wanted] for paths in people]
    for statistic, parts in zip(wanted, zip(*by_image, strict=True), strict=True):
        values = np.concatenate(parts)
        if len(values := values[np.isfinite(values)]) > len(SHARES):
            quantiles = np.quantile(values, SHARES)
            marks[statistic] = quantiles, (values[:, None] < quantiles).mean(0)
    return marks


def _simulate(
    walk: WalkParameters, key: int, recorded: Trials, marks: Marks, names: Sequence[str]
) -> Simulation:
    """As many scanpaths as were recorded on one image, of the same lengths."""
    landscape, (count, length) = recorded.landscape, recorded.views.shape
    plan = plan_scanpaths(walk, landscape, key, range(1, count + 1), recorded.scored.sum(1))
    rows = sample_scanpaths(walk, landscape, plan, np.uint64(key))
    cells, durations_ms = np.zeros((count, length, 2)), np.zeros((count, length))
    cells[recorded.views >= 0] = landscape.grid.to_cells(positions(rows))
    durations_ms[recorded.views >= 0] = rows["duration_ms"]
    ours = replace(recorded, points=cells, durations_ms=durations_ms)
    scores = log_likelihood_slopes(walk, [ours], plan.kinds, names)[1][:, :-1]
    paths = Measured(ours, recorded)
    values = np.stack([statistic(paths) for statistic in marks], -1)[..., None]
    quantiles = np.array([quantiles for quantiles, _ in marks.values()])
    below = np.where(np.isfinite(values), values < quantiles, np.nan)
    return Simulation.of(below.reshape(count, length - 1, -1), scores, length)
