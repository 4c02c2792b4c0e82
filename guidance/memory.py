"""What an eye carries from one fixation to the next: its last shifts, and what it has depleted."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazeforage.guidance.compiled import compiled, inlined
from gazeforage.guidance.kernels import FOVEA, INHIBITION, TYPICAL_SHIFT_DEG
from gazeforage.guidance.landscape import (
    DWELL,
    FACE,
    LOG_MAP,
    OBJECTS,
    REACH,
    SLOPE_X,
    SLOPE_Y,
    SURROUND,
    TEXT,
)

# The track. Positions are in cells; the heading is the last shift's unit vector.
X, Y, LAST_X, LAST_Y, HEADING_X, HEADING_Y, LENGTH_DEG, TURN, INDEX, STAY, ACTION = range(11)
FINDS = 11  # how many shifts have landed on a proto-object of value
# Logarithms, 0 where typical or unknown. The recent ones are averages that forget.
RECENT_LENGTH, LAST_DURATION, RECENT_DURATION = range(12, 15)
DURATION_CLASS = 15  # of this fixation, counted from the middle one
# The mean slope of the value map at the fixations so far. It shows to which side of things they
# lie, as a tracker's error of calibration makes them do for a whole trial.
OFFSET_X, OFFSET_Y = range(16, 18)
TRACK_SIZE = 18
RECENT_SHARE = 0.2  # the newest value's, in a recent average
OFFSET_PRIOR, OFFSET_MEMORY = 3, 9  # in fixations
LARGEST_OFFSET = 0.3  # without a limit, an offset feeds on itself in a long viewing
TYPICAL_DURATION_MS = 200.0
# Equal shares of the durations that a fixation could have had, each with its mean normal score.
CLASS_SCORES = (-1.4, -0.53, 0.0, 0.53, 1.4)
CLASSES, MIDDLE_CLASS = len(CLASS_SCORES), len(CLASS_SCORES) // 2
FEED, FLY = range(2)
ACTIONS = ("feed", "fly")
# The traces: fields that each fixation adds to, and that fade with time.
PLACES, SPOTS, VISITED_OBJECTS = range(3)
TRACES = 3


class HistoryContext(NamedTuple):
    """How far the scanpath has come, and the shift that led here."""

    always: float
    first: float
    second: float
    early: float
    last_length: float
    last_short: float
    last_turn: float
    last_downward: float
    recent_length: float
    offset_x: float
    offset_y: float


class TimeContext(NamedTuple):
    """How long earlier fixations took, and this one's class of duration."""

    last_duration: float
    recent_duration: float
    brief: float
    lasting: float


class PlaceContext(NamedTuple):
    """What lies under the gaze, and how long the eye has been on it."""

    value: float
    patch: float
    face: float
    text: float
    in_object: float
    stay: float
    reach: float
    dwell: float
    slope_x: float
    slope_y: float


# What is known at a fixation. A weight can depend linearly on these.
CONTEXTS = HistoryContext._fields + TimeContext._fields + PlaceContext._fields
EARLIER_DURATIONS, CLASS_CONTEXTS = TimeContext._fields[:2], TimeContext._fields[2:]
_BRIEF, _LASTING = map(CONTEXTS.index, CLASS_CONTEXTS)

# People hardly look at emptier places, and weights extrapolated there can change their sign.
LOWEST_LOG_VALUE = -2.5

Floats = NDArray[np.float32]
Track = NDArray[np.float64]


@inlined
def begin(track: Track, traces: Floats, x: float, y: float) -> None:
    track[:] = 0
    track[X] = track[LAST_X] = x
    track[Y] = track[LAST_Y] = y
    track[LENGTH_DEG], track[ACTION] = TYPICAL_SHIFT_DEG, FLY
    cells = traces.reshape(-1)
    for cell in range(len(cells)):
        cells[cell] = 0


@compiled
def move(track: Track, value: Floats, cell_deg: float, x: float, y: float) -> None:
    """Record a shift of the gaze to (x, y)."""
    dx, dy = x - track[X], y - track[Y]
    length = math.hypot(dx, dy) + 1e-9
    label = value[OBJECTS, int(y), int(x)]
    stayed = label > 0 and label == value[OBJECTS, int(track[Y]), int(track[X])]
    track[STAY] = track[STAY] + 1 if stayed else 0
    track[FINDS] += label > 0
    track[TURN] = (dx * track[HEADING_X] + dy * track[HEADING_Y]) / length
    track[HEADING_X], track[HEADING_Y] = dx / length, dy / length
    track[LAST_X], track[LAST_Y], track[X], track[Y] = track[X], track[Y], x, y
    track[LENGTH_DEG] = length * cell_deg
    track[RECENT_LENGTH] += RECENT_SHARE * (_log_length(track) - track[RECENT_LENGTH])
    track[INDEX] += 1
    share = 1 / (min(track[INDEX], OFFSET_MEMORY) + OFFSET_PRIOR)
    track[OFFSET_X] += share * (value[SLOPE_X, int(y), int(x)] - track[OFFSET_X])
    track[OFFSET_Y] += share * (value[SLOPE_Y, int(y), int(x)] - track[OFFSET_Y])


@inlined
def _log_length(track: Track) -> float:
    return math.log((track[LENGTH_DEG] + 0.5) / (TYPICAL_SHIFT_DEG + 0.5))


@inlined
def class_of(share: float) -> int:
    """The class of the duration at that quantile, counted from 0."""
    return min(int(share * CLASSES), CLASSES - 1)


@inlined
def note_duration(track: Track, duration_ms: float, share: float) -> None:
    """Record how long this fixation lasts (0 if unknown), and which quantile that is."""
    track[DURATION_CLASS] = class_of(share) - MIDDLE_CLASS
    known = duration_ms > 0 and track[INDEX] > 0  # the time at onset is a latency
    track[LAST_DURATION] = math.log(duration_ms / TYPICAL_DURATION_MS) if known else 0
    track[RECENT_DURATION] += RECENT_SHARE * (track[LAST_DURATION] - track[RECENT_DURATION])


@compiled
def set_class(context: NDArray[np.float64], number: int) -> None:
    """Fill in the `CLASS_CONTEXTS` for a class of duration, counted from 0."""
    context[_BRIEF] = (number == 0) - 1 / CLASSES
    context[_LASTING] = CLASS_SCORES[number]


@compiled
def deplete(traces: Floats, track: Track, value: Floats, tables: Floats, kept: Floats) -> None:
    """Keep the share `kept` of each trace, then mark the place and the object under the gaze."""
    reach = tables.shape[1] // 2
    column, row = int(track[X]), int(track[Y])
    label = value[OBJECTS, row, column] if value[OBJECTS, row, column] > 0 else np.float32(-1)
    places, spots, objects = kept[PLACES], kept[SPOTS], kept[VISITED_OBJECTS]
    tiny = np.float32(1e-12)  # keeps faded traces clear of subnormal numbers
    for y in range(np.uint64(traces.shape[1])):
        v = np.uint64(reach - row) + y
        for x in range(np.uint64(traces.shape[2])):
            u = np.uint64(reach - column) + x
            traces[PLACES, y, x] = (
                max(traces[PLACES, y, x] * places, tiny) + tables[INHIBITION, v, u]
            )
            traces[SPOTS, y, x] = max(traces[SPOTS, y, x] * spots, tiny) + tables[FOVEA, v, u]
            traces[VISITED_OBJECTS, y, x] = max(
                traces[VISITED_OBJECTS, y, x] * objects, tiny
            ) + np.float32(value[OBJECTS, y, x] == label)


@compiled
def read_context(track: Track, value: Floats, context: NDArray[np.float64]) -> None:
    """Fill `context` in the order of `CONTEXTS`, each of about unit size."""
    column, row, index = int(track[X]), int(track[Y]), track[INDEX]
    history = HistoryContext(
        always=1.0,
        first=np.float64(index == 0),
        second=np.float64(index == 1),
        early=math.exp(-index / 4),
        last_length=_log_length(track),
        last_short=math.exp(-track[LENGTH_DEG]),
        last_turn=track[TURN],
        last_downward=track[HEADING_Y],
        recent_length=track[RECENT_LENGTH],
        offset_x=min(max(track[OFFSET_X], -LARGEST_OFFSET), LARGEST_OFFSET),
        offset_y=min(max(track[OFFSET_Y], -LARGEST_OFFSET), LARGEST_OFFSET),
    )
    time = TimeContext(track[LAST_DURATION], track[RECENT_DURATION], 0.0, 0.0)
    place = PlaceContext(
        value=(max(value[LOG_MAP, row, column], LOWEST_LOG_VALUE) - 1.5) / 2,
        patch=max(value[SURROUND, row, column], LOWEST_LOG_VALUE) - 1,
        face=np.float64(value[FACE, row, column]),
        text=np.float64(value[TEXT, row, column]),
        in_object=np.float64(value[OBJECTS, row, column] > 0),
        stay=1 - 0.5 ** track[STAY],
        reach=np.float64(value[REACH, row, column]),
        dwell=np.float64(value[DWELL, row, column]),
        slope_x=np.float64(value[SLOPE_X, row, column]) * (index > 0),
        slope_y=np.float64(value[SLOPE_Y, row, column]) * (index > 0),
    )
    known = history[:] + time[:] + place[:]
    for position in range(len(known)):
        context[position] = known[position]
    set_class(context, int(track[DURATION_CLASS]) + MIDDLE_CLASS)
