"""The one definition of where the gaze goes next. Sampling, scoring and fitting all call it.

In a regime (an action and a landscape), a cell's energy is the log of the action's kernel plus
a weighted sum of `TERMS`, and its probability is proportional to exp(energy).
"""

import math
from typing import NamedTuple

import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple
from numpy.typing import NDArray

from gazeforage.guidance import kernels, landscape, memory
from gazeforage.guidance.compiled import compiled, dot, inlined, times
from gazeforage.guidance.memory import Floats, Track

Term = np.float32


class LandscapeTerms(NamedTuple):
    """The maps at a cell, those times acuity, and the chosen landscape's proto-objects."""

    saliency: Term
    value: Term
    value_above_mean: Term
    value_peak: Term
    value_early: Term
    value_nearby: Term
    value_surround: Term
    text: Term
    face: Term
    acuity_value: Term
    acuity_surround: Term
    object: Term
    same_object: Term


class DepletionTerms(NamedTuple):
    """What earlier fixations have left at a cell."""

    inhibition: Term
    inhibition_value: Term
    familiarity: Term
    object_depletion: Term
    return_: Term


class PositionTerms(NamedTuple):
    """Where a cell lies in the image."""

    centre: Term
    off_centre_x: Term
    off_centre_y: Term
    low: Term
    edge: Term


class SaccadeTerms(NamedTuple):
    """The length and direction of the shift to a cell, and its angle to the shift before."""

    length: Term
    short: Term
    horizontal: Term
    horizontal_length: Term
    oblique: Term
    level: Term
    upright: Term
    rightward: Term
    downward: Term
    momentum: Term
    momentum_length: Term
    in_line: Term
    straight_on: Term
    straight_back: Term


TERMS = tuple(
    name.rstrip("_")
    for group in (LandscapeTerms, DepletionTerms, PositionTerms, SaccadeTerms)
    for name in group._fields
)
TERM_COUNT = len(TERMS)
# Models with few parameters get by with these, and are fitted faster without the others.
BASIC_TERMS = ("saliency", "value", "value_early", "object", "inhibition", "edge", "horizontal")
_IS_BASIC = tuple(np.float32(term in BASIC_TERMS) for term in TERMS)
# A regime's number is twice its action plus its landscape.
REGIMES = tuple(f"{a}_{w}" for a in memory.ACTIONS for w in landscape.LANDSCAPES)
LOWEST_ENERGY = -40.0  # below the best cell's; anything lower has no probability


class ShiftOrigin(NamedTuple):
    """The part of the track that the terms need, worked out once for all cells."""

    column: np.float32
    row: np.float32
    table_x: np.uint64
    table_y: np.uint64
    last_table_x: np.uint64
    last_table_y: np.uint64
    heading_x: np.float32
    heading_y: np.float32
    has_last: np.float32
    label: np.float32
    half_columns: np.float32
    half_rows: np.float32


@inlined
def origin_of(track: Track, objects: Floats, tables: Floats, columns: int) -> ShiftOrigin:
    reach = tables.shape[1] // 2
    column, row = int(track[memory.X]), int(track[memory.Y])
    label = objects[landscape.OBJECTS, row, column]
    return ShiftOrigin(
        np.float32(column),
        np.float32(row),
        np.uint64(reach - column),
        np.uint64(reach - row),
        np.uint64(reach - int(track[memory.LAST_X])),
        np.uint64(reach - int(track[memory.LAST_Y])),
        np.float32(track[memory.HEADING_X]),
        np.float32(track[memory.HEADING_Y]),
        np.float32(track[memory.INDEX] > 0),
        label if label > 0 else np.float32(-1),
        np.float32(columns / 2),
        np.float32(objects.shape[1] / 2),
    )


@inlined
def _peaked(cosine: np.float32) -> np.float32:
    """The 32nd power: a lobe 10 degrees wide on either side."""
    for _ in range(5):
        cosine *= cosine
    return cosine


@inlined
def terms_at(
    y: np.uint64,
    x: np.uint64,
    at: ShiftOrigin,
    saliency: Floats,
    value: Floats,
    objects: Floats,
    traces: Floats,
    tables: Floats,
) -> tuple[np.float32, ...]:
    """The terms at one cell, in the order of `TERMS`."""
    zero, half, one = np.float32(0), np.float32(0.5), np.float32(1)
    v, u = at.table_y + y, at.table_x + x
    column, row = np.float32(np.int32(x)), np.float32(np.int32(y))
    short, length = tables[kernels.INVERSE_LENGTH, v, u], tables[kernels.LOG_LENGTH, v, u]
    acuity = tables[kernels.ACUITY, v, u]
    cos, sin = (column - at.column) * short, (row - at.row) * short
    turn = cos * at.heading_x + sin * at.heading_y
    # The floor keeps high powers clear of subnormal numbers.
    level, upright, aligned = (
        _peaked(max(abs(cos), half)),
        _peaked(max(abs(sin), half)),
        _peaked(max(abs(turn), half)),
    )
    across = (column + half) * (one / at.half_columns) - one
    down = (row + half) * (one / at.half_rows) - one
    worth, surround = value[landscape.LOG_MAP, y, x], value[landscape.SURROUND, y, x]
    label = objects[landscape.OBJECTS, y, x]
    inhibition = traces[memory.PLACES, y, x]
    maps = LandscapeTerms(
        saliency=saliency[landscape.LOG_MAP, y, x],
        value=worth,
        value_above_mean=max(worth, zero),
        value_peak=max(worth - np.float32(2), zero),
        value_early=value[landscape.EARLY, y, x],
        value_nearby=value[landscape.NEARBY, y, x] - worth,
        value_surround=surround - worth,
        text=value[landscape.TEXT, y, x],
        face=value[landscape.FACE, y, x],
        acuity_value=acuity * worth,
        acuity_surround=acuity * surround,
        object=min(label, one),
        same_object=one if label == at.label else zero,
    )
    depletion = DepletionTerms(
        inhibition=min(inhibition, np.float32(3)),
        inhibition_value=min(inhibition, one) * worth,
        familiarity=min(traces[memory.SPOTS, y, x], one),
        object_depletion=min(traces[memory.VISITED_OBJECTS, y, x], np.float32(3)),
        return_=at.has_last * tables[kernels.FOVEA, at.last_table_y + y, at.last_table_x + x],
    )
    position = PositionTerms(
        centre=value[landscape.CENTRE, y, x],
        off_centre_x=across * across,
        off_centre_y=down * down,
        low=down,
        edge=value[landscape.EDGE, y, x],
    )
    saccade = SaccadeTerms(
        length=length,
        short=short,
        horizontal=cos * cos - half,
        horizontal_length=(cos * cos - half) * length,
        oblique=np.float32(4) * (cos * sin) * (cos * sin),
        level=level,
        upright=upright,
        rightward=cos,
        downward=sin,
        momentum=turn,
        momentum_length=turn * length,
        in_line=turn * turn,
        straight_on=aligned if turn > zero else zero,
        straight_back=zero if turn > zero else aligned,
    )
    return maps[:] + depletion[:] + position[:] + saccade[:]  # Numba joins only plain tuples


@inlined
def energy_at(
    y: np.uint64,
    x: np.uint64,
    at: ShiftOrigin,
    action: int,
    weights: tuple[np.float32, ...],
    saliency: Floats,
    value: Floats,
    objects: Floats,
    traces: Floats,
    tables: Floats,
) -> np.float32:
    terms = terms_at(y, x, at, saliency, value, objects, traces, tables)
    kernel = tables[np.uint64(action), at.table_y + y, at.table_x + x]
    return kernel + dot(weights, terms) + value[landscape.PRIORITY, y, x]


@inlined
def in_context(row: NDArray[np.float64], context: NDArray[np.float64]) -> float:
    total = 0.0
    for known in range(len(context)):
        total += row[known] * context[known]
    return total


@compiled
def weigh_terms(table: NDArray[np.float64], context: NDArray[np.float64], weights: Floats) -> None:
    """The terms' weights in this context, from one regime's (terms, contexts) table."""
    for term in range(TERM_COUNT):
        weights[term] = in_context(table[term], context)


@compiled
def weigh_cells(
    regime: int,
    weights: Floats,
    track: Track,
    saliency: Floats,
    value: Floats,
    traces: Floats,
    tables: Floats,
    columns: int,
    mass: Floats,
    rows_up_to: NDArray[np.float64],
    basic: bool | None,
) -> float:
    """Fill `mass` with exp(energy) up to a factor and `rows_up_to` with its running sum by row.

    Returns the log of the sum of exp(energy). Unless `basic` is None, only `BASIC_TERMS` may have
    weights, and a version is compiled that never computes the others.
    """
    objects = value if regime % 2 else saliency
    at, fixed = origin_of(track, objects, tables, columns), to_fixed_tuple(weights, TERM_COUNT)
    if basic is not None:
        fixed = times(fixed, _IS_BASIC)
    rows, pitch = np.uint64(mass.shape[0]), np.uint64(mass.shape[1])
    # A whole number near the top serves as well as the top, and its maximum vectorises.
    whole_top = np.int32(landscape.FORBIDDEN)
    for y in range(rows):
        for x in range(pitch):
            energy = energy_at(
                y, x, at, regime // 2, fixed, saliency, value, objects, traces, tables
            )
            mass[y, x] = energy
            whole_top = np.int32(max(whole_top, np.int32(energy)))
    top = np.float32(whole_top + 1)
    cells = mass.reshape(-1)
    for cell in range(np.uint64(len(cells))):
        cells[cell] = _exp(cells[cell] - top)
    total = 0.0
    for y in range(rows):
        in_row = np.float32(0)
        for x in range(pitch):
            in_row += mass[y, x]
        total += np.float64(in_row)
        rows_up_to[y] = total
    return np.float64(top) + math.log(total)


@inlined
def _exp(energy: np.float32) -> np.float32:
    """exp for energies up to 0, by a series and seven squarings: libm's does not vectorise."""
    z = max(energy, np.float32(LOWEST_ENERGY)) * np.float32(1 / 128)
    power = np.float32(1 / 24) * z + np.float32(1 / 6)
    power = ((power * z + np.float32(0.5)) * z + np.float32(1)) * z + np.float32(1)
    for _ in range(7):
        power *= power
    return power if energy > np.float32(LOWEST_ENERGY) else np.float32(0)


@compiled
def cell_at_quantile(
    mass: Floats, rows_up_to: NDArray[np.float64], quantile: float
) -> tuple[int, int]:
    """The (column, row) at which the running sum of `mass` passes that share of the whole."""
    left = quantile * rows_up_to[-1]
    row = 0
    while rows_up_to[row] < left:
        row += 1
    left -= rows_up_to[row - 1] if row else 0.0
    column = 0
    for x in range(mass.shape[1]):
        if mass[row, x] > 0:
            column = x
            left -= mass[row, x]
            if left <= 0:
                break
    return column, row
