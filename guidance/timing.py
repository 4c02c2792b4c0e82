"""How long fixations and saccades take."""

import math

import numpy as np
from numpy.typing import NDArray

from gazeforage.guidance.compiled import compiled, inlined

SHORTEST_FIXATION_MS, LONGEST_FIXATION_MS = 20.0, 10_000.0


@compiled
def saccade_ms(amplitude_deg: float) -> float:
    """The main sequence: 21 ms, and 2.2 ms for each degree."""
    return 21.0 + 2.2 * amplitude_deg


@inlined
def fixation_ms(log_mean: float, quantiles: NDArray[np.float64], share: float) -> float:
    """The duration at that quantile of the distribution about `log_mean`."""
    position = share * (len(quantiles) - 1)
    below = int(position)
    residual = quantiles[below] + (position - below) * (quantiles[below + 1] - quantiles[below])
    duration = math.exp(min(log_mean + residual, math.log(LONGEST_FIXATION_MS)))
    return max(duration, SHORTEST_FIXATION_MS)
