"""Whether fixations land on words."""

import numpy as np

from gazeforage.perception.text.box_distances import distances_to_boxes

NEAR_DEG = 1.0


def words_looked_at(scanpaths: np.ndarray, words: np.ndarray, ppd: float) -> np.ndarray:
    """How many words have had a fixation within `NEAR_DEG`, after each of (paths, fixations, 2)."""
    near = distances_to_boxes(scanpaths.reshape(-1, 2), words) <= NEAR_DEG * ppd
    near = near.reshape(*scanpaths.shape[:2], len(words))
    return np.logical_or.accumulate(near, axis=1).sum(axis=2)
