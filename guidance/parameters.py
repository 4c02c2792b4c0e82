"""The numbers that make a walk, by name.

A shape parameter is a length, a time or an exponent. Any other name is `scope.term@context`:
what that context adds to the term's weight in the regimes of that scope. `@always` is left out.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazeforage.guidance.density import REGIMES, TERM_COUNT, TERM_SETS, TERMS, TermSet
from gazeforage.guidance.landscape import LANDSCAPES
from gazeforage.guidance.memory import (
    ACTIONS,
    CLASS_CONTEXTS,
    CONTEXTS,
    EARLIER_DURATIONS,
    FEED,
    FLY,
)

# Rows after the terms: the log odds of feeding (scope: the last action), the log odds of
# choosing the value landscape (scope: this action), the mean log duration in ms, and the logs of
# factors on the log durations' spread and on the pause (scope of these three: the last action).
CHOICES, TIMES = ("to_feed", "to_value"), ("duration", "spread", "pause")
ROWS = (*TERMS, *CHOICES, *TIMES)
TO_FEED, TO_VALUE, DURATION, SPREAD, PAUSE = range(TERM_COUNT, len(ROWS))
# Durations reach the places only through the class and the choices. Where they were not recorded,
# the likelihood can therefore sum over them exactly, and with no further pass over the cells.
ROWS_OF_CONTEXT = dict.fromkeys(CLASS_CONTEXTS, CHOICES) | dict.fromkeys(EARLIER_DURATIONS, TIMES)
SCOPES = {
    "all": tuple(range(len(REGIMES))),
    **{
        part: tuple(i for i, regime in enumerate(REGIMES) if part in regime.split("_"))
        for part in ACTIONS + LANDSCAPES
    },
    **{regime: (i,) for i, regime in enumerate(REGIMES)},
}
LARGEST_WEIGHT = 1e5
LEAST_SHARE_OF_SAY = 0.25  # of the stronger landscape's mean weight


class Shape(NamedTuple):
    default: float
    lowest: float
    highest: float


KERNEL_SHAPES = {
    "feed_scale_deg": Shape(1.5, 0.1, 1e3),
    "flight_alpha": Shape(1.0, 0.3, 1.95),
    "flight_scale_deg": Shape(5.0, 0.2, 1e6),
    "acuity_half_deg": Shape(4.0, 0.5, 50.0),
    "fovea_radius_deg": Shape(0.8, 0.2, 10.0),
    "inhibition_radius_deg": Shape(2.0, 0.2, 50.0),
}
# In the order of the traces.
RECOVERY_SHAPES = {
    "inhibition_time_s": Shape(1.0, 0.05, 1e6),
    "familiarity_time_s": Shape(2.0, 0.05, 1e6),
    "object_time_s": Shape(1.0, 0.05, 1e6),
}
TIMING_SHAPES = {
    "interval_s": Shape(0.3, 0.01, 10.0),  # how far depletion's clock moves at each fixation
    "pause_ms": Shape(0.0, 0.0, 2000.0),  # between fixations, beyond the saccade itself
    "pause_spread": Shape(0.0, 0.0, 2.0),  # the standard deviation of its logarithm
}
YIELD_COUNT = "yield_count"  # what each look adds to one of the Beta's counts
SHAPES = KERNEL_SHAPES | RECOVERY_SHAPES | TIMING_SHAPES | {YIELD_COUNT: Shape(0.0, 0.0, 100.0)}
TRACE_SHAPES = ("fovea_radius_deg", "inhibition_radius_deg", *RECOVERY_SHAPES)
# The shapes that act only through these terms.
TERMS_OF_SHAPE = {
    "acuity_half_deg": ("acuity_value", "acuity_surround"),
    "fovea_radius_deg": ("familiarity", "familiarity_value", "return"),
    "inhibition_radius_deg": ("inhibition", "inhibition_value"),
    "inhibition_time_s": ("inhibition", "inhibition_value"),
    "familiarity_time_s": ("familiarity", "familiarity_value"),
    "object_time_s": ("object_depletion",),
}


class Place(NamedTuple):
    scope: str
    row: int
    context: int


@cache
def locate(name: str) -> Place:
    scope, _, rest = name.partition(".")
    term, _, context = rest.partition("@")
    scopes = ("all", *ACTIONS) if term in ROWS[TERM_COUNT:] else SCOPES
    for part, known in ((scope, scopes), (term, ROWS), (context or "always", CONTEXTS)):
        if part not in known:
            raise ValueError(
                f"unknown parameter {name!r}: a name is one of {', '.join(SHAPES)}, or "
                f"scope.term@context, where {part!r} should be one of {', '.join(known)}"
            )
    if term not in ROWS_OF_CONTEXT.get(context, ROWS):
        raise ValueError(
            f"unknown parameter {name!r}: @{context} goes only with "
            f"{', '.join(ROWS_OF_CONTEXT[context])}"
        )
    return Place(scope, ROWS.index(term), CONTEXTS.index(context or "always"))


@dataclass(frozen=True, eq=False)
class WalkParameters:
    """`values` by name, each kind of observer's offsets to them, and the spread of durations.

    `duration_quantiles` are evenly spaced quantiles of the log duration about its mean.
    `fixed` names the values that are part of the model's definition, which no fit changes.
    """

    values: Mapping[str, float] = field(default_factory=dict)
    observers: tuple[Mapping[str, float], ...] = ({},)
    duration_quantiles: tuple[float, ...] = (0.0, 0.0)
    fixed: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name, value in self.values.items():
            _, lowest, highest = SHAPES.get(name) or (locate(name), -LARGEST_WEIGHT, LARGEST_WEIGHT)
            if not lowest <= value <= highest:
                raise ValueError(f"{name} must be between {lowest:g} and {highest:g}, not {value}")
        for name, value in (item for offsets in self.observers for item in offsets.items()):
            locate(name)
            if not abs(value) <= LARGEST_WEIGHT:
                raise ValueError(f"an observer's {name} must be a modest number, not {value}")
        for name in set(self.fixed) - SHAPES.keys():
            locate(name)
        quantiles = self.duration_quantiles
        if not self.observers or len(quantiles) < 2 or not all(map(math.isfinite, quantiles)):
            raise ValueError("a walk needs a kind of observer and two finite duration quantiles")

    def __getitem__(self, name: str) -> float:
        if name in SHAPES:
            return self.values.get(name, SHAPES[name].default)
        locate(name)
        return self.values.get(name, 0.0)

    def has_effect(self, name: str) -> bool:
        """False for a shape that is switched off, or that acts through terms without a weight."""
        if name not in TERMS_OF_SHAPE:
            return name != YIELD_COUNT or self[name] > 0
        weights = {*self.values, *self.observers[0]} - SHAPES.keys()
        return any(ROWS[locate(weight).row] in TERMS_OF_SHAPE[name] for weight in weights)

    def updated(self, values: Mapping[str, float]) -> "WalkParameters":
        return replace(self, values={**self.values, **values})

    def without(self, *parts: str) -> "WalkParameters":
        """Switch off every weight that names one of these terms, or contexts such as `@first`."""
        contexts = tuple(f"@{context}" for context in CONTEXTS)
        if unknown := set(parts) - {*ROWS, *contexts}:
            raise ValueError(f"no part {min(unknown)!r}; choose from {', '.join(ROWS + contexts)}")

        def kept(values: Mapping[str, float]) -> dict[str, float]:
            return {
                name: value
                for name, value in values.items()
                if name in SHAPES
                or not {ROWS[locate(name).row], contexts[locate(name).context]} & {*parts}
            }

        return replace(self, values=kept(self.values), observers=tuple(map(kept, self.observers)))

    @cached_property
    def weights(self) -> NDArray[np.float64]:
        """(observers, regimes, rows, contexts)."""
        tables = np.zeros((1 + len(self.observers), len(REGIMES), len(ROWS), len(CONTEXTS)))
        for table, values in zip(tables, (self.values, *self.observers), strict=True):
            for name, value in values.items():
                if name not in SHAPES:
                    scope, row, context = locate(name)
                    for regime in SCOPES[scope]:
                        table[regime, row, context] += value
        return tables[0] + tables[1:]

    def uses(self, *terms: str) -> bool:
        """Whether any of these terms has a weight."""
        return bool(self.weights[:, :, [TERMS.index(term) for term in terms]].any())

    @cached_property
    def term_set(self) -> TermSet:
        """The smallest of `TERM_SETS` that has all terms with a weight."""
        used = {term for term in TERMS if self.uses(term)}
        return (0,) * next(n for n, terms in enumerate(TERM_SETS, 1) if used <= {*terms})

    @cached_property
    def first_alike(self) -> NDArray[np.int64]:
        """(regimes, observers): the first kind of observer that weighs the terms as this does."""
        terms = self.weights[:, :, :TERM_COUNT].swapaxes(0, 1)
        firsts = []
        for tables in terms:
            seen: dict[bytes, int] = {}
            firsts.append([seen.setdefault(t.tobytes(), kind) for kind, t in enumerate(tables)])
        return np.array(firsts)

    @cached_property
    def chooses_by_duration(self) -> bool:
        return bool(self.weights[..., [CONTEXTS.index(name) for name in CLASS_CONTEXTS]].any())

    @cached_property
    def guides(self) -> tuple[str, ...]:
        """The landscapes whose maps have a real say in where the gaze goes, the strongest first."""
        weights = self.weights.mean(axis=0)[..., CONTEXTS.index("always")]
        to_feed, to_value = (
            0.5 + np.tanh(weights[::2, row] / 2) / 2 for row in (TO_FEED, TO_VALUE)
        )
        feeding = to_feed[FLY] / (1 - to_feed[FEED] + to_feed[FLY] + 1e-12)  # in the long run
        shares = np.array([[feeding], [1 - feeding]]) * np.column_stack([1 - to_value, to_value])
        say = {}
        for place, name in enumerate(LANDSCAPES):
            # A landscape's proto-objects count only in the regimes that chose it.
            own_objects = np.abs(weights[place::2, TERMS.index("object")]) @ shares[:, place]
            say[name] = np.abs(weights[:, TERMS.index(name)]) @ shares.ravel() + own_objects / 2
        least = max(*say.values(), 0.01) * LEAST_SHARE_OF_SAY
        return tuple(sorted((n for n in say if say[n] >= least), key=say.__getitem__, reverse=True))

    def kept_after(self, seconds: float) -> NDArray[np.float32]:
        """The share of each trace that is left after that time."""
        return np.exp([-seconds / self[name] for name in RECOVERY_SHAPES], dtype=np.float32)
