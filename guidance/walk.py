"""The stages of the composite walk, compiled: deplete, act, choose a landscape, shift, dwell."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazeforage.guidance import memory
from gazeforage.guidance.compiled import compiled, inlined
from gazeforage.guidance.density import (
    TERM_COUNT,
    TermSet,
    cell_at_quantile,
    in_context,
    weigh_cells,
    weigh_terms,
)
from gazeforage.guidance.grid import Grid
from gazeforage.guidance.kernels import offset_tables
from gazeforage.guidance.memory import Floats
from gazeforage.guidance.parameters import (
    DURATION,
    KERNEL_SHAPES,
    PAUSE,
    SPREAD,
    TO_FEED,
    TO_VALUE,
    YIELD_COUNT,
    WalkParameters,
)
from gazeforage.guidance.streams import Stream, beta, normal, open_stream, uniform
from gazeforage.guidance.timing import DurationLaw, fixation_ms, saccade_ms, share_below

BETA_CONCENTRATION = 2.0
SURE_LOG_ODDS = 30.0
MOST_LOG_FACTOR = 2.3  # on the spread of durations, and on the pause


class PreparedWalk(NamedTuple):
    """Parameters, made ready for one grid."""

    weights: NDArray[np.float64]
    tables: Floats
    kept: Floats
    duration_quantiles: NDArray[np.float64]
    pause_ms: float
    pause_spread: float
    chooses_by_duration: bool
    yield_count: float
    cell_deg: float
    columns: int


def observer_kinds(
    parameters: WalkParameters, seed: int, observers: ArrayLike
) -> NDArray[np.int64]:
    """Deal the kinds out in turn: an observer is of one kind on all images of a seed."""
    order = np.random.default_rng(seed).permutation(len(parameters.observers))
    return order[(np.asarray(observers, np.int64) - 1) % len(order)]


def table_reach(grid: Grid) -> int:
    """The longest offset in the grid's tables, rounded up so that like sizes share them."""
    return -(-max(grid.rows, grid.pitch) // 32) * 32


def prepare(parameters: WalkParameters, grid: Grid) -> PreparedWalk:
    reach = table_reach(grid)
    return PreparedWalk(
        parameters.weights,
        offset_tables(reach, grid.cell_deg, *(parameters[name] for name in KERNEL_SHAPES)),
        parameters.kept_after(parameters["interval_s"]),
        np.array(parameters.duration_quantiles, float),
        float(parameters["pause_ms"]),
        float(parameters["pause_spread"]),
        parameters.chooses_by_duration,
        float(parameters[YIELD_COUNT]),
        float(grid.cell_deg),
        grid.columns,
    )


class EyeArrays(NamedTuple):
    """One eye's state (the first three) and its working space."""

    track: memory.Track
    traces: Floats
    stream: Stream
    context: NDArray[np.float64]
    weights: Floats
    mass: Floats
    rows_up_to: NDArray[np.float64]


def eye_arrays(grid: Grid) -> EyeArrays:
    return EyeArrays(
        np.zeros(memory.TRACK_SIZE),
        grid.layers(memory.TRACES),
        np.zeros(1, np.uint64),
        np.zeros(len(memory.CONTEXTS)),
        np.zeros(TERM_COUNT, np.float32),
        grid.layers(),
        np.zeros(grid.rows),
    )


@compiled
def open_eye(eye: EyeArrays, key: np.uint64, observer: int, x: float, y: float) -> None:
    open_stream(eye.stream, key, observer)
    memory.begin(eye.track, eye.traces, x, y)


@inlined
def _chance(log_odds: float) -> float:
    return 1 / (1 + math.exp(-min(max(log_odds, -SURE_LOG_ODDS), SURE_LOG_ODDS)))


@compiled
def weigh_regime(
    prepared: PreparedWalk,
    kind: int,
    regime: int,
    eye: EyeArrays,
    saliency: Floats,
    value: Floats,
    used: TermSet,
) -> float:
    """Fill the eye's `mass` for this regime and kind of observer; return its log normaliser."""
    weigh_terms(prepared.weights[kind, regime], eye.context, eye.weights)
    return weigh_cells(
        regime,
        eye.weights,
        eye.track,
        saliency,
        value,
        eye.traces,
        prepared.tables,
        prepared.columns,
        eye.mass,
        eye.rows_up_to,
        used,
    )


@compiled
def chance_of(prepared: PreparedWalk, kind: int, row: int, action: int, eye: EyeArrays) -> float:
    """The chance of feeding after `action` (`TO_FEED`), or of value during it (`TO_VALUE`)."""
    return _chance(in_context(prepared.weights[kind, 2 * action, row], eye.context))


@inlined
def _time_row(prepared: PreparedWalk, kind: int, row: int, eye: EyeArrays) -> float:
    return in_context(prepared.weights[kind, 2 * int(eye.track[memory.ACTION]), row], eye.context)


@inlined
def _factor(log_factor: float) -> float:
    return math.exp(min(max(log_factor, -MOST_LOG_FACTOR), MOST_LOG_FACTOR))


@inlined
def duration_law(prepared: PreparedWalk, kind: int, eye: EyeArrays) -> DurationLaw:
    """For the fixation whose context the eye has read."""
    scale = _factor(_time_row(prepared, kind, SPREAD, eye))
    return DurationLaw(_time_row(prepared, kind, DURATION, eye), scale, prepared.duration_quantiles)


@compiled
def dwell(
    prepared: PreparedWalk, kind: int, eye: EyeArrays, value: Floats, given_ms: float
) -> float:
    """Begin a fixation, and return its duration in ms: a given one above 0, or else a drawn one."""
    memory.read_context(eye.track, value, eye.context)
    law = duration_law(prepared, kind, eye)
    share = share_below(law, given_ms) if given_ms > 0 else uniform(eye.stream)
    duration_ms = given_ms if given_ms > 0 else fixation_ms(law, share)
    memory.note_duration(eye.track, duration_ms, share)
    return duration_ms


@compiled
def deplete(prepared: PreparedWalk, eye: EyeArrays, value: Floats) -> None:
    """Note what is known at the fixation that ends, let the traces fade, and mark its place."""
    memory.read_context(eye.track, value, eye.context)
    memory.deplete(eye.traces, eye.track, value, prepared.tables, prepared.kept)


@compiled
def choose_action(prepared: PreparedWalk, kind: int, eye: EyeArrays) -> int:
    """Feed or fly: a step of a Markov chain whose odds depend on the context."""
    feeding = chance_of(prepared, kind, TO_FEED, int(eye.track[memory.ACTION]), eye)
    return int(uniform(eye.stream) >= feeding)


@compiled
def chance_of_value(prepared: PreparedWalk, prior: float, track: memory.Track) -> float:
    """The mean of the Beta, whose counts are the prior's and what each look so far has yielded."""
    for_value = BETA_CONCENTRATION * prior + prepared.yield_count * track[memory.FINDS]
    total = BETA_CONCENTRATION + prepared.yield_count * track[memory.INDEX]
    return min(for_value / total, 1 - 1e-14)  # rounding must leave saliency a chance


@compiled
def choose_landscape(prepared: PreparedWalk, kind: int, eye: EyeArrays, action: int) -> int:
    """Saliency or value: a Bernoulli draw whose chance is drawn from a Beta distribution."""
    prior = chance_of(prepared, kind, TO_VALUE, action, eye)
    # A single draw depends on the Beta's mean alone, so the counts are scaled to a quick sum.
    count = chance_of_value(prepared, prior, eye.track) * BETA_CONCENTRATION
    return int(uniform(eye.stream) < beta(eye.stream, count, BETA_CONCENTRATION - count))


@compiled
def move_to(
    prepared: PreparedWalk,
    kind: int,
    eye: EyeArrays,
    value: Floats,
    action: int,
    x: float,
    y: float,
) -> float:
    """Shift the gaze to a point, in cells. Returns the time until the next fixation, in ms."""
    log_factor, spread = _time_row(prepared, kind, PAUSE, eye), prepared.pause_spread
    if spread > 0:  # log-normal, with the same mean
        log_factor += spread * (normal(eye.stream) - spread / 2)
    memory.move(eye.track, value, prepared.cell_deg, x, y)
    eye.track[memory.ACTION] = action
    return saccade_ms(eye.track[memory.LENGTH_DEG]) + prepared.pause_ms * _factor(log_factor)


@compiled
def saccade(
    prepared: PreparedWalk,
    kind: int,
    regime: int,
    eye: EyeArrays,
    saliency: Floats,
    value: Floats,
    used: TermSet,
) -> float:
    """`move_to` a point that is drawn from the regime's density."""
    weigh_regime(prepared, kind, regime, eye, saliency, value, used)
    column, row = cell_at_quantile(eye.mass, eye.rows_up_to, uniform(eye.stream))
    x, y = column + uniform(eye.stream) * (1 - 1e-9), row + uniform(eye.stream) * (1 - 1e-9)
    return move_to(prepared, kind, eye, value, regime // 2, x, y)
