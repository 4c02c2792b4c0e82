"""Lead the walk along recorded scanpaths, and note what it would have thought of each shift."""

from typing import NamedTuple

import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple
from numpy.typing import NDArray

from gazeforage.guidance import memory, walk
from gazeforage.guidance.compiled import compiled
from gazeforage.guidance.density import (
    REGIMES,
    TERM_COUNT,
    cell_at_quantile,
    energy_at,
    origin_of,
    terms_at,
)
from gazeforage.guidance.memory import Floats
from gazeforage.guidance.parameters import TO_FEED, TO_VALUE
from gazeforage.guidance.streams import uniform

REGIME_COUNT = len(REGIMES)
SLOPE_SAMPLES = 12


class ReplayedShifts(NamedTuple):
    """For each scanpath and fixation, about the shift away from it."""

    context: NDArray[np.float64]  # (..., contexts)
    log_chance: NDArray[np.float64]  # (..., regimes): of the cell that came next
    to_feed: NDArray[np.float64]  # (..., last action)
    to_value: NDArray[np.float64]  # (..., action)
    slopes: Floats  # (..., regimes, terms + variants): of `log_chance`; or empty


class Variants(NamedTuple):
    """The tables and traces under slightly different shape parameters, one row for each."""

    tables: Floats
    kept: Floats
    traces: Floats


@compiled
def replay(
    prepared: walk.PreparedWalk,
    eye: walk.EyeArrays,
    saliencies: Floats,
    value: Floats,
    points: NDArray[np.float64],
    views: NDArray[np.int64],
    scored: NDArray[np.bool_],
    kinds: NDArray[np.int64],
    variants: Variants,
    replayed: ReplayedShifts,
) -> None:
    """`points` is (scanpaths, fixations, 2) in cells. `views` picks each fixation's saliency, and
    is -1 past a scanpath's end. The eye is left as it was ready for the last shift.
    """
    track = eye.track
    for path in range(len(points)):
        memory.begin(track, eye.traces, points[path, 0, 0], points[path, 0, 1])
        for variant in range(len(variants.traces)):
            memory.begin(track, variants.traces[variant], points[path, 0, 0], points[path, 0, 1])
        for step in range(points.shape[1]):
            if views[path, step] < 0:
                break
            if step > 0:
                memory.move(
                    track, value, prepared.cell_deg, points[path, step, 0], points[path, step, 1]
                )
            walk.deplete(prepared, eye, value)
            for variant in range(len(variants.traces)):
                tables, kept = variants.tables[variant], variants.kept[variant]
                memory.deplete(variants.traces[variant], track, value, tables, kept)
            for known in range(len(eye.context)):
                replayed.context[path, step, known] = eye.context[known]
            kind, saliency = kinds[path], saliencies[views[path, step]]
            for action in range(2):
                replayed.to_feed[path, step, action] = walk.chance_of(
                    prepared, kind, TO_FEED, action, eye
                )
                replayed.to_value[path, step, action] = walk.chance_of(
                    prepared, kind, TO_VALUE, action, eye
                )
            for regime in range(REGIME_COUNT if scored[path, step] else 0):
                cell = int(points[path, step + 1, 0]), int(points[path, step + 1, 1])
                log_total = walk.weigh_regime(prepared, kind, regime, eye, saliency, value)
                energy = _energy(cell, regime, eye, saliency, value, prepared)
                replayed.log_chance[path, step, regime] = energy - log_total
                if len(replayed.slopes):
                    slopes = replayed.slopes[path, step, regime]
                    _note_slopes(cell, regime, eye, saliency, value, prepared, variants, slopes)


@compiled
def _energy(
    cell: tuple[int, int],
    regime: int,
    eye: walk.EyeArrays,
    saliency: Floats,
    value: Floats,
    prepared: walk.PreparedWalk,
) -> float:
    objects = value if regime % 2 else saliency
    at = origin_of(eye.track, objects, prepared.tables, prepared.columns)
    x, y, weights = np.uint64(cell[0]), np.uint64(cell[1]), to_fixed_tuple(eye.weights, TERM_COUNT)
    return float(
        energy_at(
            y, x, at, regime // 2, weights, saliency, value, objects, eye.traces, prepared.tables
        )
    )


@compiled
def _note_slopes(
    cell: tuple[int, int],
    regime: int,
    eye: walk.EyeArrays,
    saliency: Floats,
    value: Floats,
    prepared: walk.PreparedWalk,
    variants: Variants,
    slopes: Floats,
) -> None:
    """The energy's slopes at the chosen cell, less their mean over evenly spaced quantiles.

    With a random offset that mean is unbiased, and far cheaper than a sum over all cells.
    """
    objects = value if regime % 2 else saliency
    at = origin_of(eye.track, objects, prepared.tables, prepared.columns)
    weights, share = to_fixed_tuple(eye.weights, TERM_COUNT), 1.0
    for sample in range(SLOPE_SAMPLES + 1):
        if sample > 0:
            quantile = (sample - uniform(eye.stream)) / SLOPE_SAMPLES
            cell, share = cell_at_quantile(eye.mass, eye.rows_up_to, quantile), -1 / SLOPE_SAMPLES
        x, y, action = np.uint64(cell[0]), np.uint64(cell[1]), regime // 2
        terms = terms_at(y, x, at, saliency, value, objects, eye.traces, prepared.tables)
        for term in range(TERM_COUNT):
            slopes[term] += share * terms[term]
        energy = energy_at(
            y, x, at, action, weights, saliency, value, objects, eye.traces, prepared.tables
        )
        for variant in range(len(variants.traces)):
            traces, tables = variants.traces[variant], variants.tables[variant]
            changed = energy_at(y, x, at, action, weights, saliency, value, objects, traces, tables)
            slopes[TERM_COUNT + variant] += share * (changed - energy)
