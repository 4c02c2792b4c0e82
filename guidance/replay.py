"""Lead the walk along recorded scanpaths, and note what it would have thought of each shift."""

import math
from typing import NamedTuple

import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple
from numpy.typing import NDArray

from gazeforage.guidance import memory, walk
from gazeforage.guidance.compiled import compiled, inlined
from gazeforage.guidance.density import (
    REGIMES,
    TERM_COUNT,
    cell_at_quantile,
    energy_at,
    origin_of,
    terms_at,
    weigh_terms,
)
from gazeforage.guidance.landscape import FORBIDDEN
from gazeforage.guidance.memory import Floats
from gazeforage.guidance.parameters import TO_FEED, TO_VALUE
from gazeforage.guidance.streams import uniform

REGIME_COUNT = len(REGIMES)
SLOPE_SAMPLES = 12
# A regime that explains a shift so much worse than another is not summed over the cells. Slopes,
# which are noisy anyway, are left out from half of that.
NEGLIGIBLE_NATS = 14.0


class ReplayedShifts(NamedTuple):
    """For each scanpath and fixation, about the shift away from it."""

    context: NDArray[np.float64]  # (..., contexts)
    log_chance: NDArray[np.float64]  # (..., regimes): of the cell that came next
    to_feed: NDArray[np.float64]  # (..., last action)
    to_value: NDArray[np.float64]  # (..., action)
    prior_to_value: NDArray[np.float64]  # the same before any look has yielded something
    slopes: Floats  # (..., regimes, terms + variants): of `log_chance`; or empty

    @classmethod
    def empty(cls, size: tuple[int, ...], variants: int | None = None) -> "ReplayedShifts":
        """For (scanpaths, fixations). With a count of `variants`, slopes are noted too."""
        slopes = (0, 0, 0, 0) if variants is None else (*size, REGIME_COUNT, TERM_COUNT + variants)
        return cls(
            np.zeros((*size, len(memory.CONTEXTS))),
            np.zeros((*size, REGIME_COUNT)),
            np.full((*size, 2), 0.5),
            np.full((*size, 2), 0.5),
            np.full((*size, 2), 0.5),
            np.zeros(slopes, np.float32),
        )


class Variants(NamedTuple):
    """The tables and traces under slightly different shape parameters, one row for each.

    Only the first few change the traces, and have their own.
    """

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
    basic: bool | None,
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
            to_feed, to_value = replayed.to_feed[path, step], replayed.to_value[path, step]
            for action in range(2):
                prior = walk.chance_of(prepared, kind, TO_VALUE, action, eye)
                replayed.prior_to_value[path, step, action] = prior
                to_value[action] = walk.chance_of_value(prepared, prior, track)
                to_feed[action] = walk.chance_of(prepared, kind, TO_FEED, action, eye)
            if not scored[path, step]:
                continue
            gaze = int(track[memory.X]), int(track[memory.Y])
            cell = int(points[path, step + 1, 0]), int(points[path, step + 1, 1])
            explained = FORBIDDEN
            for regime in range(REGIME_COUNT - 1, -1, -1):  # flights first: they reach any cell
                least, most = _log_priors(regime, to_feed, to_value)
                weigh_terms(prepared.weights[kind, regime], eye.context, eye.weights)
                energy = _energy(cell, regime, eye, saliency, value, prepared)
                # The sum over all cells is at least that cell's mass, and at least the gaze's.
                log_chance = min(energy - _energy(gaze, regime, eye, saliency, value, prepared), 0)
                if log_chance + most > explained - NEGLIGIBLE_NATS:
                    log_total = walk.weigh_regime(
                        prepared, kind, regime, eye, saliency, value, basic
                    )
                    log_chance = energy - log_total
                    explained = max(explained, log_chance + least)
                    if len(replayed.slopes) and log_chance + most > explained - NEGLIGIBLE_NATS / 2:
                        slopes = replayed.slopes[path, step, regime]
                        _note_slopes(cell, regime, eye, saliency, value, prepared, variants, slopes)
                replayed.log_chance[path, step, regime] = log_chance


@inlined
def _log_priors(
    regime: int, to_feed: NDArray[np.float64], to_value: NDArray[np.float64]
) -> tuple[float, float]:
    """The lower and the higher of a regime's log chances after either action."""
    action = regime // 2
    landscape = to_value[action] if regime % 2 else 1 - to_value[action]
    first, second = abs(action - to_feed[0]), abs(action - to_feed[1])
    return math.log(landscape * min(first, second)), math.log(landscape * max(first, second))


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
    weights, action = to_fixed_tuple(eye.weights, TERM_COUNT), regime // 2
    cells, shares = np.empty((SLOPE_SAMPLES + 1, 2), np.uint64), np.ones(SLOPE_SAMPLES + 1)
    energies = np.empty(SLOPE_SAMPLES + 1, np.float32)
    for sample in range(SLOPE_SAMPLES + 1):
        if sample > 0:
            quantile = (sample - uniform(eye.stream)) / SLOPE_SAMPLES
            cell = cell_at_quantile(eye.mass, eye.rows_up_to, quantile)
            shares[sample] = -1 / SLOPE_SAMPLES
        x, y = cells[sample, 0], cells[sample, 1] = np.uint64(cell[0]), np.uint64(cell[1])
        terms = terms_at(y, x, at, saliency, value, objects, eye.traces, prepared.tables)
        for term in range(TERM_COUNT):
            slopes[term] += shares[sample] * terms[term]
        energies[sample] = energy_at(
            y, x, at, action, weights, saliency, value, objects, eye.traces, prepared.tables
        )
    for variant in range(len(variants.tables)):
        traces = variants.traces[variant] if variant < len(variants.traces) else eye.traces
        tables = variants.tables[variant]
        for sample in range(SLOPE_SAMPLES + 1):
            x, y = cells[sample, 0], cells[sample, 1]
            changed = energy_at(y, x, at, action, weights, saliency, value, objects, traces, tables)
            slopes[TERM_COUNT + variant] += shares[sample] * (changed - energies[sample])
