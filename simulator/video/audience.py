"""Any number of eyes that watch one stream of frames, on one clock."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from gazeforage.guidance import memory
from gazeforage.guidance.drift import carry_traces
from gazeforage.guidance.forager import Forager
from gazeforage.guidance.grid import Grid
from gazeforage.guidance.landscape import OBJECTS, Landscape
from gazeforage.guidance.streams import stream_key
from gazeforage.guidance.walk import COLUMNS
from gazeforage.model import Model
from gazeforage.perception.motion import flow as optical
from gazeforage.video.footage import Footage
from gazeforage.video.sight import Sight
from gazeforage.video.watching import Watching

REACTION_S = 0.2  # from a cut, or the loss of a pursued object, to the next shift
LATE_S = 0.1  # a shift that fell due longer before a frame than this is not made on that frame
OBSERVER, INDEX, X, Y, ONSET, DURATION, ACTION, PROTO_OBJECT = range(len(COLUMNS))
GAZE, LAST_GAZE = slice(memory.X, memory.Y + 1), slice(memory.LAST_X, memory.LAST_Y + 1)

Doubles = NDArray[np.float64]


class Audience:
    """The eyes live on the key frame, and are carried from one to the next by the flow.

    `fixations` has each eye's present one as a row of `COLUMNS`, in ms since the first frame.
    `steer` may put a priority on each landscape before an eye chooses from it. `marks` are
    further places to carry along, as fractions of the key frame.
    """

    STATE = ("tracks", "traces", "streams", "fixations", "rested_ms", "marks")

    def __init__(
        self,
        frame: NDArray[np.uint8],
        model: Model,
        watching: Watching,
        grid: Grid,
        ppd: float,
        seed: int,
        observers: Sequence[int],
    ) -> None:
        self.grid, self.ppd, self.seed, self.observers = grid, ppd, seed, observers
        self.footage = Footage(frame, 0.0, grid)
        self.steer: Callable[[Landscape], Landscape] = lambda landscape: landscape
        count, self._cells = len(observers), np.array([grid.columns, grid.rows])
        self.tracks = np.zeros((count, memory.TRACK_SIZE))
        self.traces = grid.layers(count, memory.TRACES)
        self.streams = np.zeros((count, 1), np.uint64)
        self.rested_ms = np.zeros(count)  # when each eye's depletion last recovered
        self.marks = np.zeros((0, 2))
        self._sight: Sight | None = None
        self._employ(model, watching, fresh=True)
        self.fixations = np.zeros((count, len(COLUMNS)))
        self.fixations[:, OBSERVER], self.fixations[:, ACTION] = observers, -1
        self.landscape = self.sight.landscape_from(self.foragers[0].gaze)  # the last one used
        for eye in range(count):
            self._land(eye, 0.0)

    @property
    def sight(self) -> Sight:
        if self._sight is None:
            image, motion = self.footage.image, self.footage.motion
            self._sight = Sight(image, motion, self.model, self.watching, self.grid, self.ppd)
        return self._sight

    @property
    def ends_ms(self) -> Doubles:
        return self.fixations[:, ONSET] + self.fixations[:, DURATION]

    def gaze(self, eyes: slice = slice(None)) -> Doubles:
        """(eyes, 2): where each looks in the last frame, in pixels."""
        places = self.footage.moved(self.tracks[eyes, GAZE] / self._cells)
        return self.grid.to_pixels(self._on_grid(places))

    def change_model(self, model: Model, watching: Watching) -> None:
        """Go on with another model, from the same places and with the same memories."""
        self._employ(model, watching, fresh=False)

    def show(self, frame: NDArray[np.uint8], time_s: float) -> bool:
        """Take the next frame, and say whether it begins a new shot."""
        footage, grey = self.footage, optical.working_grey(frame)
        flow = footage.follow(footage.grey, grey)
        if cut := optical.is_cut(footage.grey, grey, flow):
            self.traces[:] = 0
            self.tracks[:, [memory.INDEX, memory.STAY]] = 0
            self.end_by(time_s + REACTION_S)
            footage.renew(frame, grey, time_s, None)
        elif footage.is_due(time_s):
            self._carry(grey, time_s)
            footage.renew(frame, grey, time_s, optical.steadied(footage.grey, grey, flow))
        else:
            return False
        self._sight = None
        return cut

    def end_by(self, time_s: float, eyes: slice | NDArray[np.bool_] = slice(None)) -> None:
        """Cut short the fixations that would last longer, but for those that have not begun."""
        rows = self.fixations[eyes]
        left_ms = np.maximum(1000 * time_s - rows[:, ONSET], 1000 * REACTION_S / 2)
        self.fixations[eyes, DURATION] = np.minimum(rows[:, DURATION], left_ms)

    def catch_up(self, time_s: float) -> list[Doubles]:
        """Make every shift that is due by then; return the fixations that ended."""
        ended = []
        while len(due := np.flatnonzero(self.ends_ms <= 1000 * time_s)):
            ended.append(self.fixations[due])
            for eye in due.tolist():
                self.shift(eye)
        return ended

    def shift(self, eye: int) -> None:
        forager, row = self.foragers[eye], self.fixations[eye]
        left_ms = row[ONSET] + row[DURATION]
        self.landscape = self.sight.landscape_from(forager.gaze)
        elapsed_s = max(0, left_ms - self.rested_ms[eye]) / 1000
        travel_ms = forager.shift(self.steer(self.landscape), elapsed_s).travel_ms
        self.rested_ms[eye] = left_ms
        row[INDEX], row[ACTION] = row[INDEX] + 1, self.tracks[eye, memory.ACTION]
        self._land(eye, left_ms + travel_ms)

    def _land(self, eye: int, onset_ms: float) -> None:
        row, (column, line) = self.fixations[eye], self.tracks[eye, GAZE].astype(int)
        row[X : Y + 1] = self.gaze(slice(eye, eye + 1))[0]
        row[ONSET], row[DURATION] = onset_ms, self.foragers[eye].dwell(self.landscape)
        row[PROTO_OBJECT] = self.landscape.value[OBJECTS, line, column]

    def _carry(self, grey: optical.Grey, time_s: float) -> None:
        """Take the eyes and their memories to the frame that is about to become the key."""
        came_from = optical.dense_flow(grey, self.footage.grey, rough=True)
        carry_traces(self.traces, came_from, self.grid)
        self.footage.carry_motion(came_from)
        self.marks = self.footage.moved(self.marks)
        for point in (LAST_GAZE, GAZE):
            places = self.footage.moved(self.tracks[:, point] / self._cells)
            self.tracks[:, point] = self._on_grid(places)
        self.end_by(time_s + REACTION_S, np.abs(places - 0.5).max(axis=1) > 0.5)

    def _on_grid(self, places: Doubles) -> Doubles:
        return (places * self._cells).clip(0, self._cells - 1e-6)

    def _employ(self, model: Model, watching: Watching, fresh: bool) -> None:
        self.model, self.watching = model, watching
        self._sight = None
        walk, key = watching.walk_of(model), stream_key(self.seed, self.footage.grey.tobytes())
        self.foragers: list[Forager] = []
        for eye, observer in enumerate(self.observers):
            forager = Forager(walk, self.grid, self.seed, key, observer)
            if fresh:
                self.tracks[eye], self.streams[eye] = forager.eye.track, forager.eye.stream
            # All eyes share one working space, and keep their states side by side.
            forager.eye = (self.foragers[0] if eye else forager).eye._replace(
                track=self.tracks[eye], traces=self.traces[eye], stream=self.streams[eye]
            )
            self.foragers.append(forager)
