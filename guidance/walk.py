"""The composite walk: choose an action, choose a landscape, shift the gaze, dwell."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazeforage.guidance import memory
from gazeforage.guidance.compiled import compiled, inlined
from gazeforage.guidance.density import (
    TERM_COUNT,
    cell_at_quantile,
    in_context,
    weigh_cells,
    weigh_terms,
)
from gazeforage.guidance.grid import Grid
from gazeforage.guidance.kernels import offset_tables
from gazeforage.guidance.landscape import OBJECTS
from gazeforage.guidance.memory import Floats
from gazeforage.guidance.parameters import (
    DURATION,
    KERNEL_SHAPES,
    TO_FEED,
    TO_VALUE,
    WalkParameters,
)
from gazeforage.guidance.streams import Stream, beta, open_stream, uniform
from gazeforage.guidance.timing import fixation_ms, saccade_ms

BETA_CONCENTRATION = 2.0
SURE_LOG_ODDS = 30.0
# The columns of a sampled fixation. Positions are in cells, and the first action is -1.
COLUMNS = ("observer", "index", "x", "y", "onset_ms", "duration_ms", "action", "proto_object")
COLUMN_COUNT = len(COLUMNS)


class Rules(NamedTuple):
    """Parameters, made ready for one grid."""

    weights: NDArray[np.float64]
    tables: Floats
    kept: Floats
    duration_quantiles: NDArray[np.float64]
    pause_ms: float
    cell_deg: float
    columns: int


def rules_for(parameters: WalkParameters, grid: Grid) -> Rules:
    reach = -(-max(grid.rows, grid.pitch) // 32) * 32  # so that like sizes share their tables
    return Rules(
        parameters.weights,
        offset_tables(reach, grid.cell_deg, *(parameters[name] for name in KERNEL_SHAPES)),
        parameters.kept_after(parameters["interval_s"]),
        np.array(parameters.duration_quantiles, float),
        float(parameters["pause_ms"]),
        float(grid.cell_deg),
        grid.columns,
    )


class Eye(NamedTuple):
    """One eye's state (the first three) and its working space."""

    track: memory.Track
    traces: Floats
    stream: Stream
    context: NDArray[np.float64]
    weights: Floats
    mass: Floats
    rows_up_to: NDArray[np.float64]


def new_eye(grid: Grid) -> Eye:
    return Eye(
        np.zeros(memory.TRACK_SIZE),
        grid.layers(memory.TRACES),
        np.zeros(1, np.uint64),
        np.zeros(len(memory.CONTEXTS)),
        np.zeros(TERM_COUNT, np.float32),
        grid.layers(),
        np.zeros(grid.rows),
    )


@compiled
def open_eye(eye: Eye, key: np.uint64, observer: int, x: float, y: float) -> None:
    open_stream(eye.stream, key, observer)
    memory.begin(eye.track, eye.traces, x, y)


@inlined
def _chance(log_odds: float) -> float:
    return 1 / (1 + math.exp(-min(max(log_odds, -SURE_LOG_ODDS), SURE_LOG_ODDS)))


@compiled
def weigh_regime(
    rules: Rules, kind: int, regime: int, eye: Eye, saliency: Floats, value: Floats
) -> float:
    """Fill the eye's `mass` for this regime and kind of observer; return its log normaliser."""
    weigh_terms(rules.weights[kind, regime], eye.context, eye.weights)
    return weigh_cells(
        regime,
        eye.weights,
        eye.track,
        saliency,
        value,
        eye.traces,
        rules.tables,
        rules.columns,
        eye.mass,
        eye.rows_up_to,
    )


@compiled
def chance_of(rules: Rules, kind: int, row: int, action: int, eye: Eye) -> float:
    """The chance of feeding after `action` (`TO_FEED`), or of value during it (`TO_VALUE`)."""
    return _chance(in_context(rules.weights[kind, 2 * action, row], eye.context))


@compiled
def dwell(rules: Rules, kind: int, eye: Eye, value: Floats) -> float:
    """Draw the duration of the fixation that has just begun, in ms."""
    memory.read_context(eye.track, value, eye.context)
    table = rules.weights[kind, 2 * int(eye.track[memory.ACTION])]
    log_mean = in_context(table[DURATION], eye.context)
    return fixation_ms(log_mean, rules.duration_quantiles, uniform(eye.stream))


@compiled
def shift(rules: Rules, kind: int, eye: Eye, saliency: Floats, value: Floats) -> tuple[int, float]:
    """Deplete the site and move on. Returns the landscape chosen and the time taken, in ms."""
    track, stream = eye.track, eye.stream
    memory.read_context(track, value, eye.context)
    memory.deplete(eye.traces, track, value, rules.tables, rules.kept)
    feeding = chance_of(rules, kind, TO_FEED, int(track[memory.ACTION]), eye)
    action = int(uniform(stream) >= feeding)
    prior = chance_of(rules, kind, TO_VALUE, action, eye) * BETA_CONCENTRATION
    landscape = int(uniform(stream) < beta(stream, prior, BETA_CONCENTRATION - prior))
    weigh_regime(rules, kind, 2 * action + landscape, eye, saliency, value)
    column, row = cell_at_quantile(eye.mass, eye.rows_up_to, uniform(stream))
    x, y = column + uniform(stream) * (1 - 1e-9), row + uniform(stream) * (1 - 1e-9)
    memory.move(track, value, rules.cell_deg, x, y)
    track[memory.ACTION] = action
    return landscape, saccade_ms(track[memory.LENGTH_DEG]) + rules.pause_ms


@compiled
def continue_scanpaths(
    rules: Rules,
    eye: Eye,
    saliency: Floats,
    value: Floats,
    key: np.uint64,
    observers: NDArray[np.int64],
    kinds: NDArray[np.int64],
    limits: tuple[float, float],
    progress: NDArray[np.float64],
    rows: NDArray[np.float64],
) -> int:
    """Fill `rows` with the observers' next fixations, and return how many there were.

    A scanpath starts in the middle and ends at `limits`: its last index, and the time before
    which a fixation must begin. `progress` holds the count of finished observers and the
    clock in ms, or 0 between scanpaths.
    """
    count, track = 0, eye.track
    while count < len(rows) and progress[0] < len(observers):
        observer, kind = observers[int(progress[0])], kinds[int(progress[0])]
        onset, action = progress[1], -1.0
        if onset == 0:
            open_eye(eye, key, observer, rules.columns / 2, value.shape[1] / 2)
        elif track[memory.INDEX] < limits[0] and onset < limits[1]:
            onset += shift(rules, kind, eye, saliency, value)[1]
            action = track[memory.ACTION]
        else:
            onset = limits[1]
        if onset >= limits[1]:
            progress[0], progress[1] = progress[0] + 1, 0
            continue
        x, y, duration = track[memory.X], track[memory.Y], dwell(rules, kind, eye, value)
        label = np.float64(value[OBJECTS, int(y), int(x)])
        row = (float(observer), track[memory.INDEX], x, y, onset, duration, action, label)
        for column in range(COLUMN_COUNT):
            rows[count, column] = row[column]
        progress[1] = onset + duration
        count += 1
    return count
