"""How alike two scanpaths are.

A scanpath is an `(n, 2)` array of x and y, or `(n, 3)` with durations in ms. `size` is the
image's (width, height) in the same unit as x and y. A score that a pair does not define is NaN.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gazeforage.code_cache import cached_jit
from gazeforage.evaluation.metrics.clusters import cluster_centres, nearest_centre
from gazeforage.evaluation.metrics.measures import ScanpathArrays
from gazeforage.evaluation.metrics.multimatch import match_saccades, saccade_vectors, simplified
from gazeforage.evaluation.metrics.sequences import (
    MAX_SYMBOLS,
    align_cells,
    common_subsequence,
    distances_between,
    edit_distance,
    embedding_similarity,
    grid_cells,
    warping_distance,
)

SCANMATCH_BINS, SCANMATCH_THRESHOLD, SCANMATCH_BIN_MS = (16, 12), 3.5, 50.0
STRING_EDIT_BINS = (5, 5)
FIRST_FIXATIONS = 100  # `score_pairs` uses no more of a scanpath


class MultiMatch(NamedTuple):
    """Five similarities, each from 0 to 1."""

    vector: float
    direction: float
    length: float
    position: float
    duration: float


class Simplification(NamedTuple):
    """Which saccades MultiMatch joins, if a fixation beside them is under `duration_ms`.

    They are those that turn by less than `direction_deg`, and those shorter than
    `amplitude_share` of the image's diagonal.
    """

    amplitude_share: float = 0.1
    direction_deg: float = 45.0
    duration_ms: float = 300.0


SCORES = (
    "scanmatch",
    "scanmatch_duration",
    *(f"multimatch_{name}" for name in MultiMatch._fields),
    *(f"multimatch_simplified_{name}" for name in MultiMatch._fields),
    "string_edit",
    "time_delay_embedding",
    "dtw_deg",
    "sequence_score",
)


def scanmatch(
    first: ArrayLike,
    second: ArrayLike,
    size: tuple[float, float],
    bins: tuple[int, int] = SCANMATCH_BINS,
    threshold: float = SCANMATCH_THRESHOLD,
    gap: float = 0.0,
    bin_ms: float = 0.0,
) -> float:
    """ScanMatch (Cristino et al. 2010), which is 1 for equal scanpaths.

    Parameters
    ----------
    first, second, size
        The scanpaths, and the image's width and height.
    bins
        The columns and rows of the grid.
    threshold
        Two cells score this, less the distance between them in cells.
    gap
        The score of leaving a fixation unmatched.
    bin_ms
        If positive, a fixation is repeated once for every `bin_ms` of its duration.

    Examples
    --------
    >>> scanmatch([(10, 10), (700, 500)], [(10, 10), (700, 100)], size=(800, 600))
    0.5
    """
    if not threshold > 0:
        raise ValueError(f"threshold must be positive, not {threshold}")
    a, b = (grid_cells(_path(p), *_size(size), *bins, float(bin_ms)) for p in (first, second))
    return align_cells(a, b, float(threshold), float(gap))


def multimatch(
    first: ArrayLike,
    second: ArrayLike,
    size: tuple[float, float],
    simplify: Simplification | None = None,
) -> MultiMatch:
    """MultiMatch (Jarodzka et al. 2010). Each scanpath needs three fixations.

    Parameters
    ----------
    first, second, size
        The scanpaths, and the image's width and height.
    simplify
        The thresholds for joining saccades first. By default none are joined.

    Examples
    --------
    >>> direct = [(0, 0, 200), (400, 0, 200), (400, 300, 200)]
    >>> in_steps = [(0, 0, 200), (150, 0, 90), (400, 0, 200), (400, 300, 200)]
    >>> multimatch(direct, in_steps, (800, 600)).length
    0.85
    >>> multimatch(direct, in_steps, (800, 600), Simplification()).length
    1.0
    """
    diagonal = math.hypot(*_size(size))
    a, b = (saccade_vectors(p, np.ones(len(p), np.bool_)) for p in map(_path, (first, second)))
    if simplify:
        share, direction_deg, duration_ms = map(float, simplify)
        a, b = (simplified(p, share * diagonal, direction_deg, duration_ms) for p in (a, b))
    return MultiMatch(*match_saccades(a, b, diagonal).tolist())


def fixation_clusters(scanpaths: Sequence[ArrayLike]) -> np.ndarray:
    """The (n, 2) centres of the places that people's `scanpaths` on one image visit.

    Mean shift finds them, with the bandwidth at which most saccades change cluster for the fewest
    clusters (Borji et al. 2013). See `sequence_score` for an example.
    """
    paths = [_path(path)[:, :2] for path in scanpaths]
    if not sum(map(len, paths)):
        raise ValueError("clusters need at least one fixation")
    joined = np.concatenate([np.arange(len(path)) > 0 for path in paths])
    return cluster_centres(np.concatenate(paths), joined)


def sequence_score(first: ArrayLike, second: ArrayLike, clusters: ArrayLike) -> float:
    """The share of the longer scanpath whose clusters the other visits in the same order.

    Parameters
    ----------
    first, second
        The scanpaths.
    clusters
        The (n, 2) centres from `fixation_clusters`. A fixation belongs to the nearest.

    Examples
    --------
    >>> people = [[(100 + n, 100), (400, 300 + n), (700 - n, 100)] for n in range(9)]
    >>> round(sequence_score([(90, 110), (690, 90)], people[0], fixation_clusters(people)), 2)
    0.67
    """
    centres = _path(clusters)
    return common_subsequence(*(nearest_centre(_path(p), centres) for p in (first, second)))


def string_edit(
    first: ArrayLike,
    second: ArrayLike,
    size: tuple[float, float],
    bins: tuple[int, int] = STRING_EDIT_BINS,
) -> float:
    """Levenshtein's distance between the sequences of cells, on a grid of `bins` over `size`.

    Examples
    --------
    >>> string_edit([(10, 10), (700, 500)], [(20, 20), (400, 300), (700, 500)], (800, 600))
    1.0
    """
    return edit_distance(*(grid_cells(_path(p), *_size(size), *bins, 0.0) for p in (first, second)))


def dtw(first: ArrayLike, second: ArrayLike) -> float:
    """The least sum of distances between matched fixations, by dynamic time warping.

    Examples
    --------
    >>> dtw([(0, 0), (100, 0)], [(0, 0), (3, 4), (100, 0)])
    5.0
    """
    return warping_distance(distances_between(_path(first), _path(second)))


def time_delay_embedding(model: ArrayLike, human: ArrayLike, size: tuple[float, float]) -> float:
    """Scaled time-delay embedding (Wang et al. 2011, Zanca et al. 2018); 1 for equal scanpaths.

    Examples
    --------
    >>> round(time_delay_embedding([(0, 0), (400, 0)], [(0, 80), (400, 80)], (800, 600)), 3)
    0.905
    """
    return embedding_similarity(distances_between(_path(model), _path(human)), max(_size(size)))


def score_pairs(
    first: ScanpathArrays,
    second: ScanpathArrays,
    pairs: np.ndarray,
    sizes_deg: np.ndarray,
    clusters: Sequence[np.ndarray],
) -> np.ndarray:
    """The `SCORES` of many pairs of scanpaths. `sizes_deg` and `clusters` are by image.

    Without clusters, the sequence score means nothing.
    """
    arrays = [
        array
        for paths, chosen in zip((first, second), pairs.T, strict=True)
        for array in (
            np.c_[paths.points_deg, paths.duration_ms].copy(),
            paths.joined.copy(),
            _cluster_labels(paths, clusters),
            paths.starts[chosen],
            np.minimum(paths.starts[chosen + 1], paths.starts[chosen] + FIRST_FIXATIONS),
        )
    ]
    return _score_pairs(*arrays, sizes_deg[second.image[pairs[:, 1]]], tuple(Simplification()))


def _cluster_labels(paths: ScanpathArrays, clusters: Sequence[np.ndarray]) -> np.ndarray:
    labels = np.zeros(len(paths.joined), np.intp)
    for centres, chosen in zip(clusters, paths.by_image(len(clusters)), strict=False):
        rows = paths.rows(chosen)
        labels[rows] = nearest_centre(paths.points_deg[rows], centres)
    return labels


def _path(path: ArrayLike) -> np.ndarray:
    rows = np.array(path, float, order="C")
    if not rows.size:
        return np.empty((0, 3))
    if rows.ndim != 2 or rows.shape[1] not in (2, 3) or not np.isfinite(rows[:, :2]).all():
        raise ValueError(f"a scanpath is a finite (n, 2) or (n, 3) array; got shape {rows.shape}")
    if len(rows) > MAX_SYMBOLS:
        raise ValueError(f"a scanpath of {len(rows)} fixations is past the limit of {MAX_SYMBOLS}")
    return rows if rows.shape[1] == 3 else np.column_stack([rows, np.full(len(rows), np.nan)])


def _size(size: tuple[float, float]) -> tuple[float, float]:
    if len(size) != 2 or not (size[0] > 0 and size[1] > 0):
        raise ValueError(f"size must be a positive (width, height), not {size}")
    return float(size[0]), float(size[1])


@cached_jit()
def _score_pairs(
    first: np.ndarray,
    first_joined: np.ndarray,
    first_labels: np.ndarray,
    first_starts: np.ndarray,
    first_stops: np.ndarray,
    second: np.ndarray,
    second_joined: np.ndarray,
    second_labels: np.ndarray,
    second_starts: np.ndarray,
    second_stops: np.ndarray,
    sizes: np.ndarray,
    simplification: tuple[float, float, float],
) -> np.ndarray:
    scores = np.full((len(sizes), len(SCORES)), np.nan)
    share, direction_deg, duration_ms = simplification
    for k in range(len(sizes)):
        a_rows = slice(first_starts[k], first_stops[k])
        b_rows = slice(second_starts[k], second_stops[k])
        a, b, width, height = first[a_rows], second[b_rows], sizes[k, 0], sizes[k, 1]
        distances = distances_between(a, b)
        scores[k, 14] = warping_distance(distances)
        scores[k, 15] = common_subsequence(first_labels[a_rows], second_labels[b_rows])
        if not width > 0:
            continue
        for column, bin_ms in enumerate((0.0, SCANMATCH_BIN_MS)):
            a_cells = grid_cells(a, width, height, SCANMATCH_BINS[0], SCANMATCH_BINS[1], bin_ms)
            b_cells = grid_cells(b, width, height, SCANMATCH_BINS[0], SCANMATCH_BINS[1], bin_ms)
            scores[k, column] = align_cells(a_cells, b_cells, SCANMATCH_THRESHOLD, 0.0)
        diagonal = math.hypot(width, height)
        u, v = saccade_vectors(a, first_joined[a_rows]), saccade_vectors(b, second_joined[b_rows])
        whole = match_saccades(u, v, diagonal)
        joined = match_saccades(
            simplified(u, share * diagonal, direction_deg, duration_ms),
            simplified(v, share * diagonal, direction_deg, duration_ms),
            diagonal,
        )
        for part in range(5):
            scores[k, 2 + part], scores[k, 7 + part] = whole[part], joined[part]
        scores[k, 12] = edit_distance(
            grid_cells(a, width, height, STRING_EDIT_BINS[0], STRING_EDIT_BINS[1], 0.0),
            grid_cells(b, width, height, STRING_EDIT_BINS[0], STRING_EDIT_BINS[1], 0.0),
        )
        scores[k, 13] = embedding_similarity(distances, max(width, height))
    return scores
