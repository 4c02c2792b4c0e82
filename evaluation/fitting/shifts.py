"""Maximum likelihood for where the gaze goes, by Fisher scoring."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazeforage.evaluation.fitting.durations import fit_durations, has_durations
from gazeforage.evaluation.fitting.free_parameters import (
    FEW_PARAMETERS,
    LONGEST_STEP,
    FreeParameters,
    Vector,
    damped_step,
    is_spatial,
    spatial_names,
)
from gazeforage.evaluation.fitting.recorded import Recorded, count_shifts, in_threads
from gazeforage.evaluation.fitting.uncertainty import clustered_errors
from gazeforage.guidance.gradient import log_likelihood_slopes
from gazeforage.guidance.parameters import WalkParameters

TRAIT_SD = 0.25  # the prior of an observer's offsets
CORRECTION_SD, HELD_SD = 0.07, 1e-3
# A step that promises less is the last one. One nat for each parameter is a standard error.
ENOUGH_NATS, ENOUGH_NATS_PER_SHIFT, TOLERANCE = 5.0, 2e-4, 0.5
IMAGES_AT_ONCE = 4


@dataclass(frozen=True)
class Evaluation:
    """The log posterior at a point, its gradient and curvature, and each scanpath's gradient."""

    point: Vector
    objective: float
    gradient: Vector
    information: Vector
    by_scanpath: Vector  # of the parameters that all observers share


class ShiftFit:
    """Fits the parameters that `start` names, but for its fixed ones, and each person's
    offsets to those that its observers name. People not in `kinds` count as the average one.

    `tolerance` is the nats for each parameter, beyond a few, that a fit may leave ungained.
    """

    def __init__(
        self, start: WalkParameters, kinds: Mapping[str, int], tolerance: float = TOLERANCE
    ) -> None:
        self.tolerance = tolerance
        self.kinds, self.free = kinds, FreeParameters(start, spatial_names(start))
        self.traits = [n for n in start.observers[0] if is_spatial(n) and n not in start.fixed]
        self.timed = replace(start, observers=(*_timing_traits(start, len(kinds)), {}))
        offsets = len(kinds) * len(self.traits)
        self.prior_mean = np.pad(self.free.origin, (0, offsets))
        self.precision = np.pad(self.free.prior_sd, (0, offsets), constant_values=TRAIT_SD) ** -2
        self.longest_step = np.pad(
            self.free.longest_step, (0, offsets), constant_values=LONGEST_STEP
        )
        self.bounds = np.hstack([self.free.bounds, np.tile([[-np.inf], [np.inf]], offsets)])

    def parameters(self, point: Vector) -> WalkParameters:
        """The walk at a point. Its last kind of observer is the average one."""
        shared, offsets = np.split(point, [len(self.free.names)])
        rows = offsets.reshape(len(self.kinds), len(self.traits)).tolist()
        spatial = (*(dict(zip(self.traits, row, strict=True)) for row in rows), {})
        values = dict(zip(self.free.names, self.free.values_at(shared).tolist(), strict=True))
        observers = tuple({**a, **b} for a, b in zip(spatial, self.timed.observers, strict=True))
        return replace(self.timed.updated(values), observers=observers)

    def time_by(self, recordings: Sequence[Recorded]) -> None:
        """Fit the durations, if there are any. They come first, as the choices depend on them."""
        if has_durations(recordings):
            self.timed = fit_durations(self.timed, recordings, self.kinds_of)

    def kinds_of(self, recorded: Recorded) -> NDArray[np.int64]:
        return np.array([self.kinds.get(person, len(self.kinds)) for person in recorded.people])

    def evaluate(self, point: Vector, recordings: Sequence[Recorded]) -> Evaluation:
        walk, shared = self.parameters(point), len(self.free.names)

        def of_images(images: Sequence[Recorded]) -> tuple[float, NDArray[np.floating], Vector]:
            kinds = np.concatenate([self.kinds_of(recorded) for recorded in images])
            trials = [recorded.trials for recorded in images]
            value, slopes = log_likelihood_slopes(
                walk, trials, kinds, self.free.names + self.traits
            )
            is_own = kinds[:, None, None, None] == np.arange(len(self.kinds))[:, None]
            personal = (is_own * slopes[:, :, None, shared:]).reshape(*slopes.shape[:2], -1)
            scores = np.concatenate([slopes[..., :shared], personal], 2)
            return value, scores[scores.any(2)], slopes[..., :shared].sum(1, dtype=float)

        distance = point - self.prior_mean
        objective, gradient = -0.5 * self.precision @ distance**2, -self.precision * distance
        information, by_scanpath = np.diag(self.precision), []
        starts = range(0, len(recordings), IMAGES_AT_ONCE)
        batches = [recordings[start : start + IMAGES_AT_ONCE] for start in starts]
        for value, scores, sums in in_threads(of_images, batches):
            objective += value
            gradient += scores.sum(0, dtype=float)
            information += scores.T @ scores  # here, as BLAS has threads of its own
            by_scanpath.append(sums)
        return Evaluation(point, objective, gradient, information, np.concatenate(by_scanpath))

    def maximise(self, point: Vector, recordings: Sequence[Recorded], rounds: int) -> Evaluation:
        enough = max(ENOUGH_NATS, ENOUGH_NATS_PER_SHIFT * count_shifts(recordings))
        enough = max(enough, self.tolerance * max(len(self.free.names) - FEW_PARAMETERS, 0))
        best, damping = self.evaluate(point, recordings), 1.0
        for _ in range(rounds):
            step = self._step(best, damping)
            point = np.clip(best.point + step, *self.bounds)
            if best.gradient @ step < enough:
                return replace(best, point=point)
            tried = self.evaluate(point, recordings)
            if tried.objective > best.objective:
                best, damping = tried, damping / 3
            else:
                damping = max(damping, 1) * 8
        return best

    def corrected(self, best: Evaluation, recordings: Sequence[Recorded]) -> Evaluation:
        """`best` with its shared weights moved a little, to suit these images."""
        near = copy(self)
        near.prior_mean, near.precision = best.point, np.full(len(best.point), HELD_SD**-2)
        near.precision[np.flatnonzero(~self.free.is_shape)] = CORRECTION_SD**-2
        return replace(best, point=near.maximise(best.point, recordings, 4).point)

    def estimates(self, best: Evaluation, recordings: Sequence[Recorded]) -> pd.DataFrame:
        """Each shared parameter's value and 95% interval, and whether the data determine it."""
        count = len(self.free.names)
        inverse = np.linalg.inv(best.information)[:count, :count]
        people = np.concatenate([recorded.people for recorded in recordings])
        images = np.repeat(np.arange(len(recordings)), [len(r.people) for r in recordings])
        errors = clustered_errors(best.by_scanpath @ inverse, people, images, np.diag(inverse))
        points = best.point[:count] + np.outer([0, -1, 1], errors.margins)
        table = pd.DataFrame(
            self.free.values_at(points).T, self.free.names, ["value", "low", "high"]
        )
        determined = self.free.is_determined(np.diag(inverse))
        return table.assign(determined=determined).rename_axis("parameter")

    def _step(self, at: Evaluation, damping: float) -> Vector:
        pushed_out = np.where(
            at.gradient > 0, at.point >= self.bounds[1], at.point <= self.bounds[0]
        )
        curvature = at.information + np.diag(1e12 * pushed_out)
        stiffness = damping * (self.precision + 1e-3 * np.diag(at.information))
        return damped_step(curvature, at.gradient, stiffness, self.longest_step)


def _timing_traits(start: WalkParameters, count: int) -> list[dict[str, float]]:
    """How the start's kinds of observer differ in their timing, dealt out to `count` kinds."""
    names = [name for name in start.observers[0] if not is_spatial(name)]
    offsets = np.array([[own.get(name, 0.0) for name in names] for own in start.observers])
    offsets = offsets[np.arange(count) % len(offsets)]
    offsets -= offsets.sum(0) / max(count, 1)
    return [dict(zip(names, row, strict=True)) for row in offsets.tolist()]
