"""What the classifier sees of a scanpath: its fixations, and how they relate to other people's."""

import math

import numpy as np

from gazeforage.code_cache import cached_jit
from gazeforage.evaluation.metrics.measures import ScanpathArrays, amplitudes

NEAR_DEG = 0.1  # added before a logarithm, to stay above the trackers' noise
RELATIONS = 9


def scanpath_totals(paths: ScanpathArrays) -> np.ndarray:
    """A row for each scanpath: its fixations, their summed duration, and two viewing times.

    Those add typical saccade durations, so that a viewing time that ends a scanpath shows.
    """
    count, dwell_ms = np.diff(paths.starts), paths.sums(paths.duration_ms)
    length_deg = paths.sums(np.nan_to_num(amplitudes(paths)))
    return np.c_[count, dwell_ms, dwell_ms + 30 * count + 2.5 * length_deg, dwell_ms + 50 * count]


def fixation_features(
    paths: ScanpathArrays, sizes_deg: np.ndarray, people: ScanpathArrays, left_out: np.ndarray
) -> np.ndarray:
    """A row for each fixation, NaN where undefined. Scanpath k is not related to `left_out[k]`.

    A gap counts as a saccade here, because only recordings have gaps.
    """
    owner, place = paths.owner, paths.place
    to_go = np.diff(paths.starts)[owner] - 1 - place

    def earlier(values: np.ndarray, lag: int = 1) -> np.ndarray:
        return np.where(place >= lag, np.roll(values, lag), np.nan)

    def later(values: np.ndarray) -> np.ndarray:
        return np.where(to_go > 0, np.roll(values, -1), np.nan)

    points = paths.points_deg @ [1, 1j]
    shift = points - earlier(points)
    length, heading = np.log(abs(shift) + NEAR_DEG), np.angle(shift)
    turn = np.cos(later(heading) - heading)
    duration = _log_durations(paths)
    back = np.array([abs(points - earlier(points, lag)) for lag in range(2, 12)])
    share = paths.points_deg / sizes_deg[paths.image[owner]] - 0.5
    return np.column_stack(
        [
            *(np.log1p(place), np.log1p(to_go)),
            *(*share.T, abs(share).max(axis=1)),
            *(length, later(length), turn, earlier(turn)),
            *(np.cos(heading), np.sin(heading), abs(np.sin(heading)), np.cos(4 * heading)),
            *(duration, earlier(duration)),
            *np.log(np.array([back[0], np.fmin.reduce(back)]) + NEAR_DEG),
            _relations(paths, people, left_out),
        ]
    )


def _relations(paths: ScanpathArrays, people: ScanpathArrays, left_out: np.ndarray) -> np.ndarray:
    own, theirs = _described(paths), _described(people)
    result = np.full((len(own), RELATIONS), np.nan)
    images = people.image.max() + 1
    persons, excluded = people.person[people.owner], left_out[paths.owner]
    for ours, others in zip(paths.by_image(images), people.by_image(images), strict=True):
        a, b = paths.rows(ours), people.rows(others)
        result[a] = _relate(own[a], excluded[a], theirs[b], persons[b])
    return result


def _described(paths: ScanpathArrays) -> np.ndarray:
    return np.c_[paths.points_deg, np.log1p(paths.place), _log_durations(paths)]


def _log_durations(paths: ScanpathArrays) -> np.ndarray:
    return np.log(np.maximum(paths.duration_ms, 10))


@cached_jit()
def _relate(
    own: np.ndarray, excluded: np.ndarray, others: np.ndarray, persons: np.ndarray
) -> np.ndarray:
    """How each fixation lies among other people's. Rows are as `_described` makes them."""
    result = np.full((len(own), RELATIONS), np.nan)
    before = np.zeros(len(others))
    for i in range(len(own)):
        nearest, count = np.inf, 0
        fine = near = wide = timely = alike = duration = across = down = 0.0
        closeness = np.zeros(len(others))
        for j in range(len(others)):
            if persons[j] == excluded[i]:
                continue
            dx, dy = own[i, 0] - others[j, 0], own[i, 1] - others[j, 1]
            square = dx * dx + dy * dy
            count += 1
            nearest = min(nearest, square)
            weight = closeness[j] = 1 / (1 + square) ** 2
            fine += 1 / (1 + 6 * square) ** 2
            near += weight
            wide += 1 / (1 + square / 6) ** 2
            timely += weight / (1 + 10 * (own[i, 2] - others[j, 2]) ** 2)
            duration += weight * others[j, 3]
            across += weight * dx
            down += weight * dy
            if others[j, 2] > 0:
                alike += weight * before[j - 1]
        before = closeness
        if count:
            result[i, 0] = math.log(math.sqrt(nearest) + NEAR_DEG)
            # Their density at three scales, at this point of the scanpath, and on this route.
            result[i, 1] = math.log(fine / count)
            result[i, 2] = math.log(near / count)
            result[i, 3] = math.log(wide / count)
            result[i, 4] = math.log(timely / near)
            result[i, 5] = math.log(alike / near + 1e-3) if own[i, 2] > 0 else np.nan
            # How long they look here, and which way they lie.
            result[i, 6] = duration / near
            result[i, 7] = across / (near + 1)
            result[i, 8] = down / (near + 1)
    return result
