"""MultiMatch (Jarodzka et al. 2010), compiled. It gives the values of multimatch-gaze."""

import math

import numpy as np

from gazeforage.code_cache import cached_jit
from gazeforage.evaluation.metrics.sequences import distances_between, warping_costs

# A saccade is a row of dx, dy, the x, y and duration of the fixation that it leaves, and these.
_LANDING_MS, _FOLLOWS_ON = 5, 6


@cached_jit()
def saccade_vectors(path: np.ndarray, joined: np.ndarray) -> np.ndarray:
    """A row for each saccade, or none if there is only one."""
    result = np.empty((len(path), 7))
    count = 0
    for i in range(1, len(path)):
        if joined[i]:
            for axis in range(2):
                result[count, axis] = path[i, axis] - path[i - 1, axis]
            for column in range(3):
                result[count, 2 + column] = path[i - 1, column]
            result[count, _LANDING_MS] = path[i, 2]
            result[count, _FOLLOWS_ON] = i > 1 and joined[i - 1]
            count += 1
    return result[: count if count > 1 else 0]


@cached_jit()
def simplified(
    saccades: np.ndarray, amplitude: float, direction_deg: float, duration_ms: float
) -> np.ndarray:
    """Join saccades that go the same way, or are short, around brief fixations."""
    size = len(saccades)
    while True:
        saccades = _join_straight(saccades, math.radians(direction_deg), duration_ms)
        saccades, joined_last = _join_short(saccades, amplitude, duration_ms)
        # As in the toolbox, joining the last saccade alone does not start another round.
        if len(saccades) + joined_last == size:
            return saccades
        size = len(saccades) + joined_last


@cached_jit()
def _join_straight(saccades: np.ndarray, angle: float, duration_ms: float) -> np.ndarray:
    joins = np.zeros(len(saccades), np.bool_)
    for i in range(1, len(saccades)):
        u, v = saccades[i - 1], saccades[i]
        turn = abs(math.atan2(u[0] * v[1] - u[1] * v[0], u[0] * v[0] + u[1] * v[1]))
        brief = not v[4] >= duration_ms  # as is a fixation of unknown duration
        joins[i] = turn < angle and brief and v[_FOLLOWS_ON] > 0 and not joins[i - 1]
    return _joined(saccades, joins)


@cached_jit()
def _join_short(
    saccades: np.ndarray, amplitude: float, duration_ms: float
) -> tuple[np.ndarray, bool]:
    """Each short saccade joins the next one. The last has none, and joins the one before."""
    joins, last = np.zeros(len(saccades), np.bool_), len(saccades) - 1
    for i in range(len(saccades)):
        u = saccades[i]
        brief = not (u[4] >= duration_ms and u[_LANDING_MS] >= duration_ms)
        if joins[i] or not brief or math.hypot(u[0], u[1]) >= amplitude:
            continue
        if i < last:
            joins[i + 1] = saccades[i + 1, _FOLLOWS_ON] > 0
        elif u[_FOLLOWS_ON] > 0:
            joins[i] = True
            result = _joined(saccades, joins)
            for axis in range(2):  # the toolbox adds these two alone, whatever was joined before
                result[-1, axis] = saccades[i - 1, axis] + u[axis]
            return result, True
    return _joined(saccades, joins), False


@cached_jit()
def _joined(saccades: np.ndarray, joins: np.ndarray) -> np.ndarray:
    """Add each saccade that `joins` to the one before it."""
    result, count = np.empty_like(saccades), 0
    for i in range(len(saccades)):
        if joins[i]:
            result[count - 1, 0] += saccades[i, 0]
            result[count - 1, 1] += saccades[i, 1]
            result[count - 1, _LANDING_MS] = saccades[i, _LANDING_MS]
        else:
            for column in range(saccades.shape[1]):
                result[count, column] = saccades[i, column]
            count += 1
    return result[:count]


@cached_jit()
def match_saccades(a: np.ndarray, b: np.ndarray, diagonal: float) -> np.ndarray:
    """The five similarities of two sets of `saccade_vectors`."""
    scores = np.full(5, np.nan)
    if len(a) == 0 or len(b) == 0:
        return scores
    costs = distances_between(a, b)
    total = warping_costs(costs)
    differences = np.empty((5, len(a) + len(b)))
    i, j, steps = len(a) - 1, len(b) - 1, 0
    while i >= 0:
        u, v = a[i], b[j]
        angle = abs(math.atan2(u[1], u[0]) - math.atan2(v[1], v[0]))
        longer = max(u[4], v[4])
        differences[0, steps] = costs[i, j] / (2 * diagonal)
        differences[1, steps] = min(angle, 2 * math.pi - angle) / math.pi
        differences[2, steps] = abs(math.hypot(u[0], u[1]) - math.hypot(v[0], v[1])) / diagonal
        differences[3, steps] = math.hypot(u[2] - v[2], u[3] - v[3]) / diagonal
        differences[4, steps] = abs(u[4] - v[4]) / longer if longer > 0 else np.nan
        steps += 1
        both, up, left = total[i, j], total[i, j + 1], total[i + 1, j]
        i, j = i - (min(both, up) <= left), j - (both <= up or left < up)
    for part in range(5):
        scores[part] = 1 - _median(differences[part, :steps])
    return scores


@cached_jit()
def _median(values: np.ndarray) -> float:
    """Sorts in place by insertion: quick for a few values, and far quicker to compile."""
    for i in range(len(values)):
        value, j = values[i], i
        if math.isnan(value):
            return np.nan
        while j and values[j - 1] > value:
            values[j] = values[j - 1]
            j -= 1
        values[j] = value
    return (values[(len(values) - 1) // 2] + values[len(values) // 2]) / 2
