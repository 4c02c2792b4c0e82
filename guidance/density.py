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
from gazeforage.guidance.compiled import compiled, dot_over, float_of_bits, inlined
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


class LandingTerms(NamedTuple):
    """On which side of a peak of value a cell lies, and whether that is the near side."""

    slope_x: Term
    slope_y: Term
    undershoot_x: Term
    undershoot_y: Term
    undershoot_length: Term


class DepletionTerms(NamedTuple):
    """What earlier fixations have left at a cell."""

    inhibition: Term
    inhibition_value: Term
    familiarity: Term
    familiarity_value: Term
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
    for group in (LandscapeTerms, LandingTerms, DepletionTerms, PositionTerms, SaccadeTerms)
    for name in group._fields
)
TERM_COUNT = len(TERMS)
_BASIC_TERMS = ("saliency", "value", "value_early", "object", "inhibition", "edge", "horizontal")
_RARE_TERMS = (
    *("saliency", "acuity_value", "acuity_surround"),
    *("object", "same_object", "object_depletion"),
)
# The loops are compiled for each of these sets, and a model runs on the first that has its terms.
TERM_SETS = (_BASIC_TERMS, tuple(term for term in TERMS if term not in _RARE_TERMS), TERMS)
TermSet = tuple[int, ...]  # of length n for `TERM_SETS[n - 1]`, so that its type tells them apart
_dot = dot_over([[TERMS.index(term) for term in terms] for terms in TERM_SETS])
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
        np.float32(min(track[memory.INDEX], 1.0)),
        label if label > 0 else np.float32(-1),
        np.float32(columns / 2),
        np.float32(objects.shape[1] / 2),
    )


@inlined
def _peaked(square: np.float32) -> np.float32:
    """A cosine's 32nd power, from its square: a lobe 10 degrees wide on either side."""
    square = max(square, np.float32(0.25))  # keeps the powers clear of subnormal numbers
    for _ in range(4):
        square *= square
    return square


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
    cos2, sin2, turn2 = cos * cos, sin * sin, turn * turn
    cardinal, aligned = _peaked(max(cos2, sin2)), _peaked(turn2)
    across = (column + half) * (one / at.half_columns) - one
    down = (row + half) * (one / at.half_rows) - one
    worth, surround = value[landscape.LOG_MAP, y, x], value[landscape.SURROUND, y, x]
    label = objects[landscape.OBJECTS, y, x]
    inhibition, familiarity = traces[memory.PLACES, y, x], min(traces[memory.SPOTS, y, x], one)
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
    slope_x, slope_y = value[landscape.SLOPE_X, y, x], value[landscape.SLOPE_Y, y, x]
    landing = LandingTerms(
        slope_x=slope_x,
        slope_y=slope_y,
        undershoot_x=slope_x * cos,
        undershoot_y=slope_y * sin,
        undershoot_length=(slope_x * cos + slope_y * sin) * length,
    )
    depletion = DepletionTerms(
        inhibition=min(inhibition, np.float32(3)),
        inhibition_value=min(inhibition, one) * worth,
        familiarity=familiarity,
        familiarity_value=familiarity * worth,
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
        horizontal=cos2 - half,
        horizontal_length=(cos2 - half) * length,
        oblique=np.float32(4) * cos2 * sin2,
        level=cardinal if cos2 > sin2 else zero,
        upright=zero if cos2 > sin2 else cardinal,
        rightward=cos,
        downward=sin,
        momentum=turn,
        momentum_length=turn * length,
        in_line=turn2,
        straight_on=aligned if turn > zero else zero,
        straight_back=zero if turn > zero else aligned,
    )
    # Numba joins only plain tuples.
    return maps[:] + landing[:] + depletion[:] + position[:] + saccade[:]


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
    used: TermSet,
) -> np.float32:
    terms = terms_at(y, x, at, saliency, value, objects, traces, tables)
    kernel = tables[np.uint64(action), at.table_y + y, at.table_x + x]
    return kernel + _dot(weights, terms, used) + value[landscape.PRIORITY, y, x]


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
    used: TermSet,
) -> float:
    """Fill `mass` with exp(energy) up to a factor and `rows_up_to` with its running sum by row.

    Returns the log of the sum of exp(energy). Only the terms that are `used` may have weights.
    """
    objects = value if regime % 2 else saliency
    at, fixed = origin_of(track, objects, tables, columns), to_fixed_tuple(weights, TERM_COUNT)
    rows, pitch = np.uint64(mass.shape[0]), np.uint64(mass.shape[1])
    for y in range(rows):
        for x in range(pitch):
            mass[y, x] = energy_at(
                y, x, at, regime // 2, fixed, saliency, value, objects, traces, tables, used
            )
    # A whole number near the top serves as well as the top, and its maximum vectorises. Within
    # the loop above, it would make the compiler unroll that and run out of registers.
    cells, whole_top = mass.reshape(-1), np.int32(landscape.FORBIDDEN)
    for cell in range(np.uint64(len(cells))):
        whole_top = np.int32(max(whole_top, np.int32(cells[cell])))
    top = np.float32(whole_top + 1)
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
    """exp for energies up to 0, as a power of 2 times a polynomial: libm's does not vectorise."""
    exponent = max(energy, np.float32(LOWEST_ENERGY)) * np.float32(1 / math.log(2))
    whole = np.int32(exponent)
    z = exponent - np.float32(whole)  # from -1 to 0, where the error is 3 in a million
    low = np.float32(0.99999736) + np.float32(0.69302837) * z
    high = np.float32(0.23933221) + np.float32(0.05306028) * z + np.float32(0.00676034) * (z * z)
    power = (low + high * (z * z)) * float_of_bits(np.int32((whole + 127) << 23))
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
