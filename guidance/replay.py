"""Lead the walk along recorded scanpaths, and note what it would have thought of each shift."""

import math
from typing import NamedTuple

import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple
from numpy.typing import NDArray

from gazeforage.guidance import memory, timing, walk
from gazeforage.guidance.compiled import compiled, inlined
from gazeforage.guidance.density import (
    REGIMES,
    TERM_COUNT,
    TermSet,
    cell_at_quantile,
    energy_at,
    origin_of,
    terms_at,
    weigh_terms,
)
from gazeforage.guidance.landscape import FORBIDDEN
from gazeforage.guidance.memory import CLASSES, MIDDLE_CLASS, Floats
from gazeforage.guidance.parameters import TO_FEED, TO_VALUE
from gazeforage.guidance.streams import uniform

REGIME_COUNT = len(REGIMES)
SLOPE_SAMPLES = 12
# A regime that explains a shift so much worse than another is not summed over the cells. Slopes,
# which are noisy anyway, are left out sooner.
NEGLIGIBLE_NATS, SLOPE_NATS = 14.0, 7.0
UNKNOWN = 1e9  # no log chance


class ReplayedShifts(NamedTuple):
    """For each scanpath and fixation, about the shift away from it."""

    context: NDArray[np.float64]  # (..., contexts)
    log_chance: NDArray[np.float64]  # (..., regimes): of the cell that came next
    duration_gain: NDArray[np.float64]  # `timing.log_gain` of the fixation's duration, or 0
    classes: NDArray[np.float64]  # (..., classes of duration): the chance of each
    to_feed: NDArray[np.float64]  # (..., classes, last action)
    to_value: NDArray[np.float64]  # (..., classes, action)
    prior_to_value: NDArray[np.float64]  # the same before any look has yielded something
    slopes: Floats  # (..., regimes, terms + variants): of `log_chance`; or empty

    @classmethod
    def empty(cls, size: tuple[int, ...], variants: int | None = None) -> "ReplayedShifts":
        """For (scanpaths, fixations). With a count of `variants`, slopes are noted too."""
        slopes = (0, 0, 0, 0) if variants is None else (*size, REGIME_COUNT, TERM_COUNT + variants)
        return cls(
            np.zeros((*size, len(memory.CONTEXTS))),
            np.zeros((*size, REGIME_COUNT)),
            np.zeros(size),
            np.full((*size, CLASSES), 1 / CLASSES),
            np.full((*size, CLASSES, 2), 0.5),
            np.full((*size, CLASSES, 2), 0.5),
            np.full((*size, CLASSES, 2), 0.5),
            np.zeros(slopes, np.float32),
        )


class PathArrays(NamedTuple):
    """The arrays of `likelihood.Trials`, and (scanpaths, replays): the kinds to replay each as."""

    points: NDArray[np.float64]
    durations_ms: NDArray[np.float64]
    views: NDArray[np.int64]
    scored: NDArray[np.bool_]
    kinds: NDArray[np.int64]


class Variants(NamedTuple):
    """The tables and traces under slightly different shape parameters, one row for each.

    Only the first few change the traces, and have their own.
    """

    tables: Floats
    kept: Floats
    traces: Floats


class LastPasses(NamedTuple):
    """The weights and the result of each regime's last pass over the cells, at one fixation.

    Kinds of observer that are alike in a regime share that pass.
    """

    weights: Floats
    log_chances: NDArray[np.float64]


@compiled
def replay(
    prepared: walk.PreparedWalk,
    eye: walk.EyeArrays,
    saliencies: Floats,
    value: Floats,
    used: TermSet,
    paths: PathArrays,
    variants: Variants,
    replayed: ReplayedShifts,
) -> None:
    """Fill a row of `replayed` for each replay of each scanpath.

    The eye is left as it was ready for the last shift.
    """
    points, durations_ms, views, scored, kinds = paths
    track, replays = eye.track, kinds.shape[1]
    passes = LastPasses(np.zeros((REGIME_COUNT, TERM_COUNT), np.float32), np.zeros(REGIME_COUNT))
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
            seen = saliencies[views[path, step]], value
            for regime in range(REGIME_COUNT):
                passes.log_chances[regime] = UNKNOWN
            for number in range(replays):
                kind, at = kinds[path, number], (path * replays + number, step)
                _note_choices(prepared, kind, eye, durations_ms[path, step], replayed, at)
                if scored[path, step]:
                    cell = int(points[path, step + 1, 0]), int(points[path, step + 1, 1])
                    _note_shift(
                        prepared, kind, eye, cell, seen, used, variants, passes, replayed, at
                    )
            memory.note_duration(track, durations_ms[path, step], 0.5)


@compiled
def _note_shift(
    prepared: walk.PreparedWalk,
    kind: int,
    eye: walk.EyeArrays,
    cell: tuple[int, int],
    seen: tuple[Floats, Floats],
    used: TermSet,
    variants: Variants,
    passes: LastPasses,
    replayed: ReplayedShifts,
    at: tuple[int, int],
) -> None:
    """Note the chance of landing on `cell` in each regime, and any slopes."""
    gaze, explained = (int(eye.track[memory.X]), int(eye.track[memory.Y])), FORBIDDEN
    for regime in range(REGIME_COUNT - 1, -1, -1):  # flights first: they reach any cell
        least, most = _log_priors(regime, replayed, at)
        weigh_terms(prepared.weights[kind, regime], eye.context, eye.weights)
        if _renew(passes.weights[regime], eye.weights):
            passes.log_chances[regime] = UNKNOWN
        log_chance = passes.log_chances[regime]
        if log_chance == UNKNOWN:
            energy = _energy(cell, regime, eye, seen, prepared, used)
            # The sum over all cells is at least that cell's mass, and at least the gaze's.
            log_chance = min(energy - _energy(gaze, regime, eye, seen, prepared, used), 0)
            if log_chance + most > explained - NEGLIGIBLE_NATS:
                log_total = walk.weigh_regime(prepared, kind, regime, eye, seen[0], seen[1], used)
                log_chance = passes.log_chances[regime] = energy - log_total
                if len(replayed.slopes) and log_chance + most > explained - SLOPE_NATS:
                    slopes = replayed.slopes[at][regime]
                    _note_slopes(cell, regime, eye, seen, prepared, used, variants, slopes)
        if passes.log_chances[regime] != UNKNOWN:
            explained = max(explained, log_chance + least)
        replayed.log_chance[at][regime] = log_chance


@inlined
def _renew(kept: Floats, weights: Floats) -> bool:
    """Copy the weights, and say whether any was new."""
    changed = False
    for term in range(TERM_COUNT):
        changed |= kept[term] != weights[term]
        kept[term] = weights[term]
    return changed


@compiled
def _note_choices(
    prepared: walk.PreparedWalk,
    kind: int,
    eye: walk.EyeArrays,
    duration_ms: float,
    replayed: ReplayedShifts,
    at: tuple[int, int],
) -> None:
    """Note the context, the duration's chance, and the choices in each class that it may have."""
    row, step = at
    for known in range(len(eye.context)):
        replayed.context[row, step, known] = eye.context[known]
    own_class = -1 if prepared.chooses_by_duration else MIDDLE_CLASS
    if duration_ms > 0:
        law = walk.duration_law(prepared, kind, eye)
        replayed.duration_gain[row, step] = timing.log_gain(law, duration_ms)
        own_class = memory.class_of(timing.share_below(law, duration_ms))
    for number in range(CLASSES):
        if own_class >= 0:
            replayed.classes[row, step, number] = number == own_class
            if number != own_class:
                continue
        memory.set_class(eye.context, number)
        for action in range(2):
            prior = walk.chance_of(prepared, kind, TO_VALUE, action, eye)
            entry = row, step, number, action
            replayed.prior_to_value[entry] = prior
            replayed.to_value[entry] = walk.chance_of_value(prepared, prior, eye.track)
            replayed.to_feed[entry] = walk.chance_of(prepared, kind, TO_FEED, action, eye)


@inlined
def _log_priors(regime: int, replayed: ReplayedShifts, at: tuple[int, int]) -> tuple[float, float]:
    """The lower and the higher of a regime's log chances after either action."""
    (row, step), action, after_feed, after_flight = at, regime // 2, 0.0, 0.0
    for number in range(CLASSES):
        to_value = replayed.to_value[row, step, number, action]
        share = replayed.classes[row, step, number] * (to_value if regime % 2 else 1 - to_value)
        after_feed += share * abs(action - replayed.to_feed[row, step, number, 0])
        after_flight += share * abs(action - replayed.to_feed[row, step, number, 1])
    return math.log(min(after_feed, after_flight)), math.log(max(after_feed, after_flight))


@compiled
def _energy(
    cell: tuple[int, int],
    regime: int,
    eye: walk.EyeArrays,
    seen: tuple[Floats, Floats],
    prepared: walk.PreparedWalk,
    used: TermSet,
) -> float:
    saliency, value = seen
    objects = value if regime % 2 else saliency
    at = origin_of(eye.track, objects, prepared.tables, prepared.columns)
    x, y, weights = np.uint64(cell[0]), np.uint64(cell[1]), to_fixed_tuple(eye.weights, TERM_COUNT)
    return float(
        energy_at(
            y,
            x,
            at,
            regime // 2,
            weights,
            saliency,
            value,
            objects,
            eye.traces,
            prepared.tables,
            used,
        )
    )


@compiled
def _note_slopes(
    cell: tuple[int, int],
    regime: int,
    eye: walk.EyeArrays,
    seen: tuple[Floats, Floats],
    prepared: walk.PreparedWalk,
    used: TermSet,
    variants: Variants,
    slopes: Floats,
) -> None:
    """The energy's slopes at the chosen cell, less their mean over evenly spaced quantiles.

    With a random offset that mean is unbiased, and far cheaper than a sum over all cells.
    """
    saliency, value = seen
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
            y, x, at, action, weights, saliency, value, objects, eye.traces, prepared.tables, used
        )
    for variant in range(len(variants.tables)):
        traces = variants.traces[variant] if variant < len(variants.traces) else eye.traces
        tables = variants.tables[variant]
        for sample in range(SLOPE_SAMPLES + 1):
            x, y = cells[sample, 0], cells[sample, 1]
            changed = energy_at(
                y, x, at, action, weights, saliency, value, objects, traces, tables, used
            )
            slopes[TERM_COUNT + variant] += shares[sample] * (changed - energies[sample])
