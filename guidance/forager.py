"""The walk from Python: one eye a step at a time, or many scanpaths at once."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazeforage.guidance import memory, walk
from gazeforage.guidance.grid import Grid
from gazeforage.guidance.landscape import LANDSCAPES, Landscape
from gazeforage.guidance.parameters import WalkParameters

ROWS_AT_ONCE = 4096
NO_LIMIT = 1e300

# The landscape as it looks from a point, given in pixels.
View = Callable[[NDArray[np.float64]], Landscape]


class Shift(NamedTuple):
    x: float
    y: float
    action: str
    landscape: str
    travel_ms: float


def observer_kinds(
    parameters: WalkParameters, seed: int, observers: ArrayLike
) -> NDArray[np.int64]:
    """Deal the kinds out in turn: an observer keeps one temperament over all images of a seed."""
    order = np.random.default_rng(seed).permutation(len(parameters.observers))
    return order[(np.asarray(observers, np.int64) - 1) % len(order)]


class Forager:
    """One eye. Call `dwell` and `shift` in turn, with the landscape as it is at that moment."""

    def __init__(
        self, parameters: WalkParameters, grid: Grid, seed: int, key: np.uint64, observer: int = 1
    ) -> None:
        self.parameters, self.grid = parameters, grid
        self.rules, self.eye = walk.rules_for(parameters, grid), walk.new_eye(grid)
        self.kind = int(observer_kinds(parameters, seed, observer))
        walk.open_eye(self.eye, key, observer, grid.columns / 2, grid.rows / 2)

    @property
    def gaze(self) -> NDArray[np.float64]:
        """(x, y) in pixels."""
        return self.grid.to_pixels(self.eye.track[[memory.X, memory.Y]])

    @property
    def depletion(self) -> NDArray[np.float32]:
        """The depletion of places, (rows, columns), as the last shift found it."""
        return self.eye.traces[memory.PLACES, :, : self.grid.columns].copy()

    def dwell(self, landscape: Landscape) -> float:
        """Draw the duration in ms of the fixation that has just begun."""
        return walk.dwell(self.rules, self.kind, self.eye, landscape.value)

    def shift(self, landscape: Landscape, elapsed_s: float | None = None) -> Shift:
        """Move on. Depletion recovers by `elapsed_s`, or by the model's usual interval."""
        rules = self.rules
        if elapsed_s is not None:
            rules = rules._replace(kept=self.parameters.kept_after(elapsed_s))
        chosen, travel_ms = walk.shift(
            rules, self.kind, self.eye, landscape.saliency, landscape.value
        )
        x, y = self.gaze.tolist()
        action = memory.ACTIONS[int(self.eye.track[memory.ACTION])]
        return Shift(x, y, action, LANDSCAPES[chosen], travel_ms)


def sample_scanpaths(
    parameters: WalkParameters,
    landscape: Landscape,
    view: View | None,
    seed: int,
    key: np.uint64,
    observers: Sequence[int],
    fixations: int | None,
    duration_ms: float | None,
) -> NDArray[np.float64]:
    """Rows of `walk.COLUMNS`, in pixels. With a `view`, the landscape changes at each fixation."""
    grid = landscape.grid
    rules, eye = walk.rules_for(parameters, grid), walk.new_eye(grid)
    numbers = np.array(observers, np.int64)
    kinds = observer_kinds(parameters, seed, numbers)
    last_index, end_ms = (NO_LIMIT if n is None else float(n) for n in (fixations, duration_ms))
    progress, blocks = np.zeros(2), []
    while progress[0] < len(numbers):
        if view and 0 < progress[1] < end_ms and eye.track[memory.INDEX] < last_index:
            landscape = view(grid.to_pixels(eye.track[[memory.X, memory.Y]]))
        rows = np.empty((1 if view else ROWS_AT_ONCE, walk.COLUMN_COUNT))
        count = walk.continue_scanpaths(
            rules,
            eye,
            landscape.saliency,
            landscape.value,
            key,
            numbers,
            kinds,
            (last_index, end_ms),
            progress,
            rows,
        )
        blocks.append(rows[:count])
    rows = np.concatenate(blocks)
    rows[:, 2:4] = grid.to_pixels(rows[:, 2:4])
    return rows
