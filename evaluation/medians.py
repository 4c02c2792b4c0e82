"""The median of values that may be missing."""

import numpy as np
from numpy.typing import ArrayLike


def known_median(values: ArrayLike) -> float:
    """The median of the values that are not NaN. Without any it is NaN, and nothing warns."""
    numbers = np.asarray(values, float)
    known = numbers[~np.isnan(numbers)]
    return float(np.median(known)) if known.size else np.nan
