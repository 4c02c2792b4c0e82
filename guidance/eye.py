"""One eye: its track, its traces of depletion, its random stream and its clock."""

from collections.abc import Mapping
from copy import copy
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazeforage.guidance import memory, walk
from gazeforage.guidance.density import TermSet
from gazeforage.guidance.drift import TraceDrift
from gazeforage.guidance.fixations import ACTION_NAMES, Fixation, as_rows
from gazeforage.guidance.grid import Grid
from gazeforage.guidance.landscape import LANDSCAPES, OBJECTS, Landscape
from gazeforage.guidance.memory import ACTIONS, Floats
from gazeforage.guidance.parameters import TO_FEED, TO_VALUE, WalkParameters

NEVER_MS = 1e18  # finite, so that a saved state holds only numbers
NEGLIGIBLE = 1e-6  # a chance that is not worth a map
_GAZE, _LAST_GAZE = slice(memory.X, memory.Y + 1), slice(memory.LAST_X, memory.LAST_Y + 1)
_HEADING = slice(memory.HEADING_X, memory.HEADING_Y + 1)

Doubles = NDArray[np.float64]


class Landing(NamedTuple):
    """A world's account of where an eye has landed."""

    x: float
    y: float
    duration_ms: float | None = None  # the world's own, instead of one drawn by the walk
    action: str | None = None  # what the shift counts as, instead of what was chosen
    delayed: bool = False  # the fixation begins only with `Eye.begin_at`


class Eye:
    """An observer's eye on a grid. `gazeforage.loop` runs its stages in their order.

    It starts in the middle. `fixation` is the present one, and `end_ms` is when that ends.
    `key` and `observer` give the random stream, and `seed` and `observer` the kind of observer.
    """

    def __init__(
        self, parameters: WalkParameters, grid: Grid, seed: int, key: np.uint64, observer: int = 1
    ) -> None:
        self.grid, self._seed = grid, seed
        self._arrays = walk.eye_arrays(grid)
        walk.open_eye(self._arrays, key, observer, grid.columns / 2, grid.rows / 2)
        self.fixation = Fixation(observer, 0, grid.width / 2, grid.height / 2, 0.0, 0.0, "onset", 0)
        self.end_ms = self._recovered_ms = 0.0
        self.guide = LANDSCAPES[-1]  # the landscape that the last saccade chose
        self._prepare(parameters)

    def change_walk(self, parameters: WalkParameters) -> None:
        """Go on with other parameters, from the same place and with the same memories."""
        if parameters is not self.parameters:
            self._prepare(parameters)

    def copy(self) -> "Eye":
        """An eye that would go on as this one, and on which a shift can be tried."""
        twin = copy(self)
        twin._arrays = walk.eye_arrays(self.grid)
        twin.restore(self.state())
        return twin

    def _prepare(self, parameters: WalkParameters) -> None:
        self.parameters: WalkParameters = parameters
        self._prepared = walk.prepare(parameters, self.grid)
        self._kind = int(walk.observer_kinds(parameters, self._seed, self.fixation.observer))

    def start_at(self, point: ArrayLike) -> None:
        """Begin at (x, y) in pixels, instead of in the middle."""
        cell = self.grid.to_cells(np.add(point, 1e-6))  # `gaze` rounds down
        self.place(cell, cell)

    # What a world may read.

    @property
    def cell(self) -> Doubles:
        """The gaze as (column, row), with its place within the cell."""
        return self._arrays.track[_GAZE].copy()

    @property
    def last_cell(self) -> Doubles:
        """The same for the fixation before."""
        return self._arrays.track[_LAST_GAZE].copy()

    @property
    def gaze(self) -> Doubles:
        """The gaze as (x, y) in the grid's pixels."""
        return self.grid.to_pixels(self.cell)

    @property
    def depletion(self) -> Floats:
        """The depletion of places as (rows, columns), as the last shift found it."""
        return self._traces[memory.PLACES].copy()

    @property
    def object_depletion(self) -> Floats:
        """The same for proto-objects."""
        return self._traces[memory.VISITED_OBJECTS].copy()

    @property
    def recovery_s(self) -> float:
        """The time from the last shift to the end of this fixation."""
        return max(0.0, self.end_ms - self._recovered_ms) / 1000

    def side_stream(self) -> np.random.Generator:
        """Random numbers for a world's own choices at this shift, which leave the eye's alone."""
        return np.random.default_rng(int(self._arrays.stream[0]))

    # The stages of the walk.

    def deplete(self, landscape: Landscape, real_time: bool) -> None:
        """Mark the place that is left. Older marks fade by the clock, or by the mean interval."""
        prepared = self._prepared
        if real_time:
            prepared = prepared._replace(kept=self.parameters.kept_after(self.recovery_s))
        walk.deplete(prepared, self._arrays, landscape.value)
        self._recovered_ms = self.end_ms

    def choose_action(self) -> str:
        """Either "feed" or "fly"."""
        return ACTIONS[walk.choose_action(self._prepared, self._kind, self._arrays)]

    def choose_landscape(self, action: str) -> str:
        """Either "saliency" or "value"."""
        chosen = walk.choose_landscape(
            self._prepared, self._kind, self._arrays, ACTIONS.index(action)
        )
        return LANDSCAPES[chosen]

    def saccade(self, landscape: Landscape, action: str, guide: str) -> float:
        """Move to a point drawn from the density of that action and landscape. Returns the ms."""
        regime = 2 * ACTIONS.index(action) + LANDSCAPES.index(guide)
        travel_ms = walk.saccade(
            self._prepared, self._kind, regime, self._arrays, *self._seen(landscape)
        )
        self.end_ms, self.guide = self.end_ms + travel_ms, guide
        self.fixation = self.fixation._replace(
            index=self.fixation.index + 1, onset_ms=self.end_ms, duration_ms=0.0, action=action
        )
        return travel_ms

    def shift_chances(self, landscape: Landscape) -> Doubles:
        """(rows, columns): where the three stages above lead, over all of their choices."""
        prepared, kind, arrays = self._prepared, self._kind, self._arrays
        feeding = walk.chance_of(prepared, kind, TO_FEED, int(arrays.track[memory.ACTION]), arrays)
        chances = np.zeros(arrays.mass.shape)
        for action, acting in enumerate((feeding, 1 - feeding)):
            prior = walk.chance_of(prepared, kind, TO_VALUE, action, arrays)
            by_value = walk.chance_of_value(prepared, prior, arrays.track)
            for guide, guiding in enumerate((1 - by_value, by_value)):
                if acting * guiding < NEGLIGIBLE:
                    continue
                regime = 2 * action + guide
                walk.weigh_regime(prepared, kind, regime, arrays, *self._seen(landscape))
                chances += acting * guiding / arrays.rows_up_to[-1] * arrays.mass
        return chances[:, : self.grid.columns]

    def dwell(self, landscape: Landscape, given_ms: float | None = None) -> float:
        """Draw a duration in ms for a fixation at the gaze, or take a given one."""
        value, wanted_ms = landscape.value, float(given_ms or 0)
        drawn_ms = walk.dwell(self._prepared, self._kind, self._arrays, value, wanted_ms)
        return drawn_ms if given_ms is None else given_ms

    def settle(self, landscape: Landscape, landing: Landing) -> Fixation:
        """Begin the fixation that the last saccade led to."""
        track = self._arrays.track
        if landing.action:
            track[memory.ACTION] = ACTIONS.index(landing.action)
        self.fixation = self.fixation._replace(
            x=landing.x,
            y=landing.y,
            action=landing.action or self.fixation.action,
            duration_ms=self.dwell(landscape, landing.duration_ms),
            proto_object=int(landscape.value[OBJECTS, int(track[memory.Y]), int(track[memory.X])]),
        )
        self.end_ms = NEVER_MS if landing.delayed else self.fixation.end_ms
        return self.fixation

    # The clock.

    def begin_at(self, time_ms: float) -> None:
        """Begin a delayed fixation, for its whole duration."""
        self.fixation = self.fixation._replace(onset_ms=time_ms)
        self.end_ms = self.fixation.end_ms

    def end_at(self, time_ms: float) -> None:
        """End the fixation then, sooner or later than was planned."""
        self.fixation = self.fixation._replace(duration_ms=time_ms - self.fixation.onset_ms)
        self.end_ms = time_ms

    # What happens to an eye when its world moves.

    def place(self, cell: ArrayLike, last_cell: ArrayLike | None = None) -> None:
        """Put the gaze, and the place of the fixation before, elsewhere without a saccade."""
        self._arrays.track[_GAZE] = self.grid.inside(cell)
        if last_cell is not None:
            self._arrays.track[_LAST_GAZE] = self.grid.inside(last_cell)

    def place_after(self, cell: Doubles, last_cell: Doubles) -> None:
        """Like `place`, on a grid that has turned: the last shift now ran between these two."""
        self.place(cell, last_cell)
        shift = cell - last_cell
        self._arrays.track[_HEADING] = shift / (np.hypot(*shift) + 1e-6)

    def carry_traces(self, drift: TraceDrift) -> None:
        """Move the depletion with the picture. What enters it is undepleted."""
        for trace in self._traces:
            trace[:] = drift.moved(trace)

    def roll(self, columns: int) -> None:
        """Move all that is remembered to the right, on a grid whose sides meet."""
        self._traces[:] = np.roll(self._traces, columns, axis=-1)
        size = (self.grid.columns, self.grid.rows)
        self.place(
            *((cell + np.array([columns, 0])) % size for cell in (self.cell, self.last_cell))
        )

    def clear_traces(self) -> None:
        self._arrays.traces[:] = 0

    def begin_new_scene(self) -> None:
        """Forget the depletion, and make the next shifts as at the onset of a picture."""
        self.clear_traces()
        self._arrays.track[[memory.INDEX, memory.STAY, memory.FINDS]] = 0

    # Saving.

    def state(self) -> dict[str, np.ndarray]:
        return {
            "track": self._arrays.track,
            "traces": self._arrays.traces,
            "stream": self._arrays.stream,
            "fixation": np.array(as_rows([self.fixation]).item(), float),
            "clock_ms": np.array([self.end_ms, self._recovered_ms]),
        }

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        """Take up arrays of the shapes of `state`. Compiled code will trust the track's indices."""
        entries = state["track"][[memory.X, memory.Y, memory.LAST_X, memory.LAST_Y, memory.ACTION]]
        entries = np.append(entries, state["track"][memory.DURATION_CLASS] + memory.MIDDLE_CLASS)
        bounds = (*(self.grid.columns, self.grid.rows) * 2, len(ACTIONS), memory.CLASSES)
        observer, index, x, y, onset_ms, duration_ms, action, label = state["fixation"].tolist()
        if not ((entries >= 0) & (entries < bounds)).all() or not 0 <= action < len(ACTION_NAMES):
            raise ValueError("its track is damaged")
        for name in ("track", "traces", "stream"):
            getattr(self._arrays, name)[:] = state[name]
        self.fixation = Fixation(
            int(observer),
            int(index),
            x,
            y,
            onset_ms,
            duration_ms,
            ACTION_NAMES[int(action)],
            int(label),
        )
        self.end_ms, self._recovered_ms = state["clock_ms"].tolist()

    def _seen(self, landscape: Landscape) -> tuple[Floats, Floats, TermSet]:
        return landscape.saliency, landscape.value, self.parameters.term_set

    @property
    def _traces(self) -> Floats:
        return self._arrays.traces[..., : self.grid.columns]
