"""Move a fitted walk as little as it takes for its own scanpaths to have people's statistics.

Likelihood judges each shift given a person's history, and hedges against the map's errors. Left
to itself such a walk drifts from people's amplitudes, and it looks where nobody does more often
than a person would.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from gazeforage.evaluation.fitting import statistics
from gazeforage.evaluation.fitting.free_parameters import FreeParameters, Vector, spatial_names
from gazeforage.evaluation.fitting.nearest_walk import ROUNDS, Simulation, nearest_walk
from gazeforage.evaluation.fitting.recorded import Recorded, count_shifts, in_threads
from gazeforage.evaluation.fitting.statistics import (
    OF_AGREEMENT,
    OF_ONE_SCANPATH,
    Measured,
    Statistic,
)
from gazeforage.guidance.batch import plan_scanpaths, sample_scanpaths
from gazeforage.guidance.fixations import positions
from gazeforage.guidance.gradient import log_likelihood_slopes
from gazeforage.guidance.likelihood import Trials
from gazeforage.guidance.parameters import WalkParameters

SHARES = np.array([0.04, 0.15, 0.3, 0.5, 0.7, 0.85, 0.96])  # of people's values
SHIFTS = 32_000  # in one simulation; a smaller set is simulated several times over
LEARNT_SHIFTS = 64_000  # beside those
MOST_REPEATS = 4
FULL_STRENGTH_SHIFTS = 8000  # the statistics of fewer are noisy, and are followed less closely
MOST_SCANPATHS, MOST_FIXATIONS = 20, 20  # of an image, since agreement takes every pair
LEAST_RIDGE = 0.3  # on the statistics' correlations


class Matching(NamedTuple):
    """Each statistic with its strength, and the parameters that may move: by default, all.

    A strength of s closes at most s / (1 + s) of a gap. The `added` weights may move too, even in
    a model that had none of them.
    """

    strengths: Mapping[Statistic, float]
    parameters: tuple[str, ...] | None = None
    added: tuple[str, ...] = ()
    rounds: int = ROUNDS


AMPLITUDES_ONLY = Matching(
    {statistics.amplitudes: 200.0},
    ("feed_scale_deg", "flight_scale_deg", "flight_alpha", "all.to_feed"),
    rounds=2 * ROUNDS,  # these few may have far to go
)
# No walk can agree with people as they do with each other, since its map has errors.
LIKE_PEOPLE = Matching(
    {
        **dict.fromkeys(OF_ONE_SCANPATH, 60.0),
        statistics.amplitudes: 200.0,
        statistics.timed_amplitudes: 600.0,
        **dict.fromkeys(OF_AGREEMENT, 20.0),
    },
    added=(
        *("fly.length", "all.short", "all.value_surround"),
        *("all.momentum", "all.in_line", "all.straight_on"),
    ),
)


class Image(NamedTuple):
    """The scanpaths on one image, and the people to agree with, if that counts here."""

    recorded: Trials
    people: Trials | None
    viewing_ms: Vector  # of each scanpath, or NaN

    @classmethod
    def of(cls, recorded: Recorded, is_learnt: bool) -> "Image":
        """The beginnings of some of the scanpaths. Saliency stays as it looks at the start."""
        trials = recorded.trials.take(np.s_[:MOST_SCANPATHS, : MOST_FIXATIONS + 1])
        landscape = replace(trials.landscape, saliency=trials.saliencies[trials.views[0, 0]])
        trials = replace(trials, landscape=landscape)
        return cls(trials, None if is_learnt else trials, recorded.viewing_ms[:MOST_SCANPATHS])

    def measured(self) -> Measured:
        return Measured(self.recorded, self.people)


def match_statistics(
    walk: WalkParameters,
    recordings: Sequence[Recorded],
    matching: Matching,
    learnt: Sequence[Recorded] = (),
) -> WalkParameters:
    """The `nearest_walk` with the distribution functions that the people have on pictures.

    Agreement comes too easily on the images that the maps have `learnt`, and is left out there.
    """
    walk = walk.updated({name: walk[name] for name in matching.added})
    names = [n for n in spatial_names(walk) if n in (matching.parameters or walk.values)]
    if not names:
        raise ValueError("every parameter that matching statistics adjusts is held")
    unseen = [Image.of(recorded, False) for recorded in _sample(recordings, SHIFTS)]
    marks = _marks(unseen, list(matching.strengths))
    if not marks:
        raise ValueError("matching statistics needs scanpaths of several fixations")
    seen = [Image.of(recorded, True) for recorded in _sample(learnt, LEARNT_SHIFTS)]
    shifts = count_shifts(recordings)
    repeats = int(np.clip(SHIFTS // shifts, 1, MOST_REPEATS))
    images = unseen * repeats + seen

    def simulate(tried: WalkParameters, seed: int) -> Simulation:
        jobs = list(enumerate(images, seed * len(images)))
        parts = in_threads(lambda job: _simulate(tried, *job, marks, names), jobs)
        return reduce(lambda total, part: Simulation(*map(np.add, total, part)), parts)

    on_unseen = [_below(image.measured(), marks) for image in unseen]
    below = on_unseen * repeats + [_below(image.measured(), marks) for image in seen]
    wanted = np.nanmean(np.concatenate([b.reshape(-1, b.shape[2]) for b in below]), 0, float)
    strengths = np.repeat([matching.strengths[statistic] for statistic in marks], len(SHARES))
    strengths = strengths * min(shifts / FULL_STRENGTH_SHIFTS, 1)
    weights = _weights([b - wanted for b in on_unseen], strengths)
    return nearest_walk(FreeParameters(walk, names), simulate, wanted, weights, matching.rounds)


def _sample(recordings: Sequence[Recorded], shifts: int) -> Sequence[Recorded]:
    return recordings[:: 1 + count_shifts(recordings) // shifts]


Marks = dict[Statistic, Vector]


def _marks(images: Sequence[Image], wanted: Sequence[Statistic]) -> Marks:
    """For each statistic that varies among the people, its quantiles at the `SHARES`."""
    people = (image.measured() for image in images)
    marks, by_image = {}, [[statistic(paths).ravel() for statistic in wanted] for paths in people]
    for statistic, parts in zip(wanted, zip(*by_image, strict=True), strict=True):
        values = np.concatenate(parts)
        if len(np.unique(values := values[np.isfinite(values)])) > len(SHARES):
            marks[statistic] = np.quantile(values, SHARES)
    return marks


def _below(paths: Measured, marks: Marks) -> np.ndarray:
    """(scanpaths, shifts, marks): 1 where a value is below its mark, or NaN where there is none."""
    values = np.stack([statistic(paths) for statistic in marks], -1)[..., None]
    below = np.where(np.isfinite(values), values < list(marks.values()), np.float32("nan"))
    return below.reshape(*paths.points.shape, len(marks) * len(SHARES))


def _weights(centred: Sequence[np.ndarray], strengths: Vector) -> np.ndarray:
    """Half the inverse of the statistics' covariance over people's scanpaths, times the strengths.

    Statistics that say the same then count once, and a combination that people keep steady counts
    much. Those of lesser strength share an error of their own, which leaves the others exact.
    """
    sums = np.concatenate([np.nansum(image, 1) for image in centred])
    counts = sum(np.isfinite(image).sum((0, 1)) for image in centred)
    covariance = sums.T @ sums * np.max(counts) / np.outer(counts, counts)
    ridge = max(LEAST_RIDGE, len(strengths) / len(sums) / 2)
    covariance += ridge * np.diag(np.diag(covariance).clip(SHARES[0] * (1 - SHARES[0])))
    return np.linalg.inv(covariance / np.maximum.outer(strengths, strengths)) / 2


def _simulate(
    walk: WalkParameters, key: int, image: Image, marks: Marks, names: Sequence[str]
) -> Simulation:
    """As many scanpaths as were recorded on one image, with their viewing times or their lengths.

    The time matters: it leaves room for fewer saccades where the eye dwells on one thing.
    """
    landscape, timed = image.recorded.landscape, image.viewing_ms > 0
    counts = np.where(timed, MOST_FIXATIONS, (image.recorded.views >= 0).sum(1) - 1)
    times_ms, observers = np.where(timed, image.viewing_ms, np.inf), range(1, len(timed) + 1)
    plan = plan_scanpaths(walk, landscape, key, observers, counts, times_ms)
    rows = sample_scanpaths(walk, landscape, plan, np.uint64(key))
    table = np.column_stack([positions(rows), rows["duration_ms"]])
    ours = Trials.of(np.split(table, np.flatnonzero(rows["index"] == 0)[1:]), landscape, None)
    scores = log_likelihood_slopes(walk, [ours], plan.kinds, names)[1][:, :-1]
    # The slopes of earlier shifts would add little but noise, which the walk would follow.
    return Simulation.of(_below(Measured(ours, image.people), marks), scores, memory=0)
