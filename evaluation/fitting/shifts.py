"""Maximum likelihood for where the gaze goes, by Fisher scoring."""

from collections.abc import Callable, Collection, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gazeforage.evaluation.fitting.recorded import Recorded, count_shifts, in_threads
from gazeforage.guidance.likelihood import known_log_chances
from gazeforage.guidance.parameters import DURATION, SHAPES, TIMING_SHAPES, WalkParameters, locate

# Weak priors about the starting model keep the fit sane on small data sets.
WEIGHT_SD, LOG_SHAPE_SD, TRAIT_SD = 0.4, 0.5, 0.25
CORRECTION_SD, HELD_SD = 0.07, 1e-3
LONGEST_STEP = 0.7
ENOUGH_NATS_PER_SHIFT = 2e-4

Vector = NDArray[np.float64]


def is_spatial(name: str) -> bool:
    return name not in TIMING_SHAPES and (name in SHAPES or locate(name).row != DURATION)


@dataclass(frozen=True)
class Evaluation:
    """The log posterior at a point, with its gradient and two estimates of its curvature."""

    point: Vector
    objective: float
    gradient: Vector
    information: Vector
    between_images: Vector


class ShiftFit:
    """Fits the parameters that `start` names, but for those to `hold`, and each person's
    offsets to those that its observers name. People not in `kinds` count as the average one.
    """

    def __init__(
        self, start: WalkParameters, kinds: Mapping[str, int], hold: Collection[str] = ()
    ) -> None:
        self.start, self.kinds = start, kinds
        self.names = [name for name in start.values if is_spatial(name) and name not in hold]
        self.traits = [name for name in start.observers[0] if is_spatial(name)]
        self.is_shape = np.isin(self.names, list(SHAPES))
        offsets = len(kinds) * len(self.traits)
        values = [np.log(start[name]) if name in SHAPES else start[name] for name in self.names]
        self.prior_mean = np.concatenate([values, np.zeros(offsets)])
        spread = np.where(self.is_shape, LOG_SHAPE_SD, WEIGHT_SD)
        self.precision = np.concatenate([spread, np.full(offsets, TRAIT_SD)]) ** -2
        self.bounds = np.tile([[-np.inf], [np.inf]], len(self.prior_mean))
        for index in np.flatnonzero(self.is_shape):
            self.bounds[:, index] = np.log(SHAPES[self.names[index]][1:]) + np.array([1e-9, -1e-9])

    def parameters(self, point: Vector) -> WalkParameters:
        """The walk at a point. Its last kind of observer is the average one."""
        values, offsets = point[: len(self.names)].copy(), point[len(self.names) :]
        values[self.is_shape] = np.exp(values[self.is_shape])
        rows = offsets.reshape(len(self.kinds), len(self.traits)).tolist()
        observers = (*(dict(zip(self.traits, row, strict=True)) for row in rows), {})
        fitted = self.start.updated(dict(zip(self.names, values.tolist(), strict=True)))
        return replace(fitted, observers=observers)

    def kinds_of(self, recorded: Recorded) -> NDArray[np.int64]:
        return np.array([self.kinds.get(person, len(self.kinds)) for person in recorded.people])

    def evaluate(self, point: Vector, recordings: Sequence[Recorded]) -> Evaluation:
        parameters, shared, count = self.parameters(point), len(self.names), len(self.kinds)

        def of_image(recorded: Recorded) -> tuple[float, Vector, NDArray[np.floating]]:
            kinds, trials = self.kinds_of(recorded), recorded.trials
            value, scores = known_log_chances(parameters, trials, kinds, self.names + self.traits)
            owner = kinds[np.nonzero(trials.scored)[0], None] == np.arange(count)
            personal = (owner[:, :, None] * scores[:, None, shared:]).reshape(len(scores), -1)
            scores = np.hstack([scores[:, :shared], personal])
            return value, scores.sum(0, dtype=float), scores.T @ scores

        distance = point - self.prior_mean
        objective, information = -0.5 * self.precision @ distance**2, np.diag(self.precision)
        gradients = []
        for value, gradient, outer in in_threads(of_image, recordings):
            objective += value
            information += outer
            gradients.append(gradient)
        by_image = np.array(gradients)
        return Evaluation(
            point,
            objective,
            by_image.sum(0) - self.precision * distance,
            information,
            by_image.T @ by_image + np.diag(self.precision),
        )

    def maximise(
        self, point: Vector, recordings: Sequence[Recorded], rounds: int, tick: Callable[[], None]
    ) -> Evaluation:
        shifts = count_shifts(recordings)
        best, damping = self.evaluate(point, recordings), 1.0
        for _ in range(rounds):
            tick()
            step = self._step(best, damping)
            if best.gradient @ step < ENOUGH_NATS_PER_SHIFT * shifts:
                break
            tried = self.evaluate(np.clip(best.point + step, *self.bounds), recordings)
            if tried.objective > best.objective:
                best, damping = tried, damping / 3
            else:
                damping = max(damping, 1) * 8
        return best

    def corrected(self, best: Evaluation, recordings: Sequence[Recorded]) -> Evaluation:
        """`best` with its shared weights moved a little, to suit these images."""
        near = copy(self)
        near.prior_mean, near.precision = best.point, np.full(len(best.point), HELD_SD**-2)
        near.precision[np.flatnonzero(~self.is_shape)] = CORRECTION_SD**-2
        return replace(best, point=near.maximise(best.point, recordings, 4, lambda: None).point)

    def _step(self, at: Evaluation, damping: float) -> Vector:
        pushed_out = np.where(
            at.gradient > 0, at.point >= self.bounds[1], at.point <= self.bounds[0]
        )
        while True:
            stiffness = damping * (self.precision + 1e-3 * np.diag(at.information))
            curvature = at.information + np.diag(stiffness + 1e12 * pushed_out)
            step = np.linalg.solve(curvature, at.gradient)
            if np.abs(step).max(initial=0) <= LONGEST_STEP:
                return step
            damping *= 3

    def intervals(self, best: Evaluation) -> dict[str, tuple[float, float]]:
        """95% intervals. Shifts on one image are not independent, so images are the units."""
        inverse = np.linalg.inv(best.information)
        variance = np.maximum(np.diag(inverse @ best.between_images @ inverse), np.diag(inverse))
        low, high = (
            self.parameters(np.clip(best.point + sign * 1.96 * np.sqrt(variance), *self.bounds))
            for sign in (-1, 1)
        )
        return {name: (low[name], high[name]) for name in self.names}
