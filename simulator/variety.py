"""More or less variety than people have: a temperature, and the most typical scanpath."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from gazeforage.guidance.compiled import compiled
from gazeforage.guidance.density import TERMS, SaccadeTerms
from gazeforage.guidance.fixations import Fixations
from gazeforage.guidance.parameters import LARGEST_WEIGHT, ROWS, SHAPES, locate
from gazeforage.model import Model

PLACE_TERMS = frozenset(TERMS) - frozenset(SaccadeTerms._fields)
CANDIDATES = 150
ALIKE_WITHIN_DEG = 7.0  # two fixations count for less the further apart they are, up to this
MOST_COMPARED = 40  # of a scanpath's first fixations


@lru_cache(maxsize=8)
def tempered(model: Model, temperature: float) -> Model:
    """The model with the weights of places divided by a temperature.

    The lengths and directions of saccades keep their weights: tempering those too would hold a
    cold eye in its most likely cell, which is the one that it is in.
    """
    if temperature == 1:
        return model
    if not model.walk.uses(*PLACE_TERMS):
        raise ValueError(f"the model {model.name} prefers no place, so a temperature has no effect")

    def scaled(values: Mapping[str, float]) -> dict[str, float]:
        return {
            name: float(np.clip(value / temperature, -LARGEST_WEIGHT, LARGEST_WEIGHT))
            if name not in SHAPES and ROWS[locate(name).row] in PLACE_TERMS
            else value
            for name, value in values.items()
        }

    walk, watching = model.walk, model.watching
    return replace(
        model,
        walk=replace(
            walk, values=scaled(walk.values), observers=tuple(map(scaled, walk.observers))
        ),
        watching=replace(watching, offsets=scaled(watching.offsets)),
    )


def most_typical(rows: Fixations, ppd: float) -> Fixations:
    """Of the scanpaths in `rows`, the one that is most like all the others.

    The fixation at onset is left out of the comparison, since all have the same.
    """
    path = np.cumsum(rows["index"] == 0) - 1
    compared = (rows["index"] > 0) & (rows["index"] <= MOST_COMPARED)
    counts = np.bincount(path[compared], minlength=path[-1] + 1)
    padded = np.zeros((3, max(counts.max(), 1), len(counts)), np.float32)
    reach_px = ALIKE_WITHIN_DEG * ppd
    values = rows["x"] / reach_px, rows["y"] / reach_px, rows["duration_ms"]
    padded[:, rows["index"][compared] - 1, path[compared]] = np.array(values)[:, compared]
    return rows[path == _total_likeness(padded, counts).argmax()]


@compiled
def _total_likeness(padded: NDArray[np.float32], counts: NDArray[np.int64]) -> NDArray[np.float32]:
    """Each scanpath's likeness to all of (x, y and duration; fixations; scanpaths), summed.

    Two scanpaths are as alike as the time that they share in nearby places, in the best alignment
    that keeps their order, over the time of the longer one. One is aligned with all at once.
    """
    _, length, paths = padded.shape
    lasts, totals = np.zeros(paths, np.float32), np.zeros(paths, np.float32)
    for step in range(length):
        for path in range(paths):
            lasts[path] += padded[2, step, path]
    for path in range(paths):
        before = np.zeros((length + 1, paths), np.float32)
        for step in range(counts[path]):
            x, y, duration = padded[0, step, path], padded[1, step, path], padded[2, step, path]
            best = np.zeros((length + 1, paths), np.float32)
            for theirs in range(length):
                for other in range(paths):
                    dx, dy = padded[0, theirs, other] - x, padded[1, theirs, other] - y
                    nearness = np.float32(1) - np.sqrt(dx * dx + dy * dy)
                    shared = nearness * min(duration, padded[2, theirs, other])
                    skipped = max(best[theirs, other], before[theirs + 1, other])
                    best[theirs + 1, other] = max(before[theirs, other] + shared, skipped)
            before = best
        for other in range(paths):
            totals[path] += before[length, other] / max(lasts[path], lasts[other], np.float32(1))
    return totals
