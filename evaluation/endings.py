"""What recordings have made of the fixation that was under way when the viewing time ended."""

import numpy as np
from numpy.typing import NDArray

from gazeforage.trials import Ending

END_TOLERANCE_MS = 40  # a few samples of a slow tracker
MOST_OVERRUN_MS = 1500  # beyond that, the onsets do not count from the start of the viewing
FEWEST_TRIALS = 30
# The median last duration, over the one before it, is about 0.7 if it was cut, and else 1 to 1.2.
CUT_RATIO = 0.85

Doubles = NDArray[np.float64]


def ending_of(overruns_ms: Doubles, indices: NDArray[np.int64], durations_ms: Doubles) -> Ending:
    """From how long after the viewing time each trial's last fixation ends, where that is known;
    or else from the durations, as in `seem_cut`."""
    known = overruns_ms[np.abs(overruns_ms) < MOST_OVERRUN_MS]
    if not len(known):
        return "cut" if seem_cut(indices, durations_ms) else "whole"
    if abs(np.median(known)) <= END_TOLERANCE_MS:
        return "cut"
    return "whole" if np.median(known) > 0 else "dropped"


def seem_cut(indices: NDArray[np.int64], durations_ms: Doubles) -> bool:
    """Whether last fixations are short, or too few to tell. Each trial's rows are in order."""
    last = np.flatnonzero((np.roll(indices, -1) <= indices) & (indices > 1))
    last = last[(durations_ms[last] > 0) & (durations_ms[last - 1] > 0)]
    ratios = durations_ms[last] / durations_ms[last - 1]
    return len(ratios) < FEWEST_TRIALS or bool(np.median(ratios) < CUT_RATIO)
