"""The parameters that a fit moves, as a vector: weights as they are, shapes by their logarithms."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gazeforage.guidance.parameters import DURATION, SHAPES, TIMING_SHAPES, WalkParameters, locate

# The prior about the starting model. Hundreds of overlapping weights need a firm one, while a few
# that are read as results must be free to follow the data.
WEIGHT_SD, LOG_SHAPE_SD = 0.4, 0.5
FEW_PARAMETERS, WIDER_FOR_FEW = 20, 3.0
LARGE_WEIGHT = 3.0  # beyond this, a weight has a term that is small, and moves in proportion
SMALLEST_SHAPE = 1e-3
LONGEST_STEP = 0.7

Vector = NDArray[np.float64]


def is_spatial(name: str) -> bool:
    """Whether a parameter bears on where the gaze goes, and not on when."""
    return name not in TIMING_SHAPES and (name in SHAPES or locate(name).row < DURATION)


def spatial_names(walk: WalkParameters) -> list[str]:
    """The spatial parameters that the walk names and uses, less the fixed ones."""
    return [n for n in walk.values if is_spatial(n) and walk.has_effect(n) and n not in walk.fixed]


def has_few_parameters(walk: WalkParameters) -> bool:
    return sum(map(is_spatial, walk.values)) <= FEW_PARAMETERS


def damped_step(
    curvature: np.ndarray, gradient: Vector, damping: Vector, longest: Vector
) -> Vector:
    """Newton's step, with `damping` on the diagonal, which grows until no part is too long."""
    while True:
        step = np.linalg.solve(curvature + np.diag(damping), gradient)
        if not (np.abs(step) > longest).any():
            return step
        damping = 3 * damping


class FreeParameters:
    """`names` of the walk `start`, whose values there are the `origin` and the prior's mean."""

    def __init__(self, start: WalkParameters, names: Sequence[str]) -> None:
        self.start, self.names = start, list(names)
        self.is_shape = np.array([name in SHAPES for name in names], bool)
        self.bounds = np.tile([[-np.inf], [np.inf]], len(names))
        for index, name in enumerate(names):
            if name in SHAPES:  # a hair inside, as exp(log(x)) may round past x
                lowest, highest = max(SHAPES[name].lowest, SMALLEST_SHAPE), SHAPES[name].highest
                self.bounds[:, index] = np.log(lowest) + 1e-9, np.log(highest) - 1e-9
        self.origin = np.array([np.log(start[n]) if n in SHAPES else start[n] for n in names])
        self.prior_sd = np.where(self.is_shape, LOG_SHAPE_SD, WEIGHT_SD)
        self.longest_step = np.full(len(names), LONGEST_STEP)
        if has_few_parameters(start):
            size = np.where(self.is_shape, 1, np.maximum(1, np.abs(self.origin) / LARGE_WEIGHT))
            self.prior_sd, self.longest_step = (
                self.prior_sd * WIDER_FOR_FEW * size,
                LONGEST_STEP * size,
            )

    def is_determined(self, variance: Vector) -> NDArray[np.bool_]:
        """Whether estimates with this posterior variance owe more to the data than to the prior."""
        return variance < self.prior_sd**2 / 2

    def values_at(self, points: Vector) -> Vector:
        """The parameters in their own units, and within their bounds, along the last axis."""
        values = np.clip(points, *self.bounds)
        values[..., self.is_shape] = np.exp(values[..., self.is_shape])
        return values

    def walk_at(self, point: Vector) -> WalkParameters:
        values = self.values_at(point).tolist()
        return self.start.updated(dict(zip(self.names, values, strict=True)))
