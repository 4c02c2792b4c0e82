"""How long fixations and saccades take."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazeforage.guidance.compiled import compiled, inlined

SHORTEST_FIXATION_MS, LONGEST_FIXATION_MS = 20.0, 10_000.0
TOLERANCE = 1.05  # a duration is scored by the chance of one within this factor of it
LAPSE = 0.002  # the share of scored durations that may be anything, such as a tracker's errors


@compiled
def saccade_ms(amplitude_deg: float) -> float:
    """The main sequence: 21 ms, and 2.2 ms for each degree."""
    return 21.0 + 2.2 * amplitude_deg


saccades_ms = saccade_ms.py_func  # for arrays, with nothing to compile


class DurationLaw(NamedTuple):
    """A log duration is `log_mean`, plus `scale` times a draw from the evenly spaced quantiles."""

    log_mean: float
    scale: float
    quantiles: NDArray[np.float64]


@inlined
def fixation_ms(law: DurationLaw, share: float) -> float:
    """The duration at that quantile."""
    position = share * (len(law.quantiles) - 1)
    below = int(position)
    low, high = law.quantiles[below], law.quantiles[below + 1]
    log_ms = law.log_mean + law.scale * (low + (position - below) * (high - low))
    return max(math.exp(min(log_ms, math.log(LONGEST_FIXATION_MS))), SHORTEST_FIXATION_MS)


@compiled
def share_below(law: DurationLaw, duration_ms: float) -> float:
    """The share of durations that are shorter: the inverse of `fixation_ms`."""
    residual, quantiles = (math.log(duration_ms) - law.log_mean) / law.scale, law.quantiles
    low, high = 0, len(quantiles) - 1
    if duration_ms <= SHORTEST_FIXATION_MS or residual <= quantiles[low]:
        return 0.0
    if duration_ms > LONGEST_FIXATION_MS or residual >= quantiles[high]:
        return 1.0
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if quantiles[middle] <= residual else (low, middle)
    within = (residual - quantiles[low]) / (quantiles[high] - quantiles[low])
    return (low + within) / (len(quantiles) - 1)


@inlined
def log_gain(law: DurationLaw, duration_ms: float) -> float:
    """The log of a duration's chance, over that if all log durations were equally likely."""
    duration_ms = min(max(duration_ms, SHORTEST_FIXATION_MS), LONGEST_FIXATION_MS)
    chance = share_below(law, duration_ms * TOLERANCE) - share_below(law, duration_ms / TOLERANCE)
    even = 2 * math.log(TOLERANCE) / math.log(LONGEST_FIXATION_MS / SHORTEST_FIXATION_MS)
    return math.log((1 - LAPSE) * chance / even + LAPSE)
