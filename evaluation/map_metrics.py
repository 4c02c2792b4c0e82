"""How well a map predicts fixations, as defined by Bylinskii et al. 2019.

Maps are `[y, x]` arrays and points are `(n, 2)` arrays of (x, y) in the map's pixels. Points off
the map are an error. A score without points, or without any mass in a density, is NaN.
"""

import cv2
import numpy as np
from numpy.typing import ArrayLike

EPSILON = 2.2204e-16  # the MIT benchmark's regulariser


def fixation_density(points: ArrayLike, shape: tuple[int, int], sigma_px: float) -> np.ndarray:
    """Fixation counts on a map of `shape` (height, width), blurred, with sum 1."""
    counts = np.zeros(shape)
    np.add.at(counts, _pixels(points, shape), 1)
    if sigma_px > 0:
        counts = cv2.GaussianBlur(counts, (0, 0), sigma_px, borderType=cv2.BORDER_CONSTANT)
    return counts / max(counts.sum(), EPSILON)


def auc(saliency: ArrayLike, points: ArrayLike) -> float:
    """The chance that a fixation lies higher than a random pixel; ties count half."""
    values = _map(saliency)
    return _rank_auc(_at(values, points), values.ravel())


def auc_shuffled(saliency: ArrayLike, points: ArrayLike, other_points: ArrayLike) -> float:
    """`auc` against fixations from other images, so that a centre bias earns nothing."""
    values = _map(saliency)
    return _rank_auc(_at(values, points), _at(values, other_points))


def auc_judd(saliency: ArrayLike, points: ArrayLike) -> float:
    """The ROC area of fixated against other pixels, with thresholds at the fixated values only."""
    values = _map(saliency)
    fixated = np.zeros(values.shape, bool)
    fixated[_pixels(points, values.shape)] = True
    if fixated.all() or not fixated.any():
        return np.nan
    thresholds = np.unique(values[fixated])[::-1]
    hits, false_alarms = (
        np.r_[0, 1 - np.searchsorted(np.sort(side), thresholds) / side.size, 1]
        for side in (values[fixated], values[~fixated])
    )
    return float(np.trapezoid(hits, false_alarms))


def nss(saliency: ArrayLike, points: ArrayLike) -> float:
    """The mean z-score of the map at the fixations; 0 for a flat map."""
    values = _map(saliency)
    fixated = _at(values, points)
    if not fixated.size:
        return np.nan
    return float((fixated.mean() - values.mean()) / values.std()) if np.ptp(values) else 0.0


def hit_rate(saliency: ArrayLike, points: ArrayLike, top_percent: ArrayLike) -> np.ndarray:
    """The share of fixations in the highest `top_percent` of the pixels, for each percentage.

    Pixels tied at the threshold count by the share of them that fits, so a flat map scores chance.
    """
    values, percent = _map(saliency), np.asarray(top_percent, float)
    if not ((percent >= 0) & (percent <= 100)).all():
        raise ValueError(f"top_percent must lie between 0 and 100, not {percent}")
    fixated = _at(values, points)
    if not fixated.size:
        return percent * np.nan
    below, not_above = _ranks(fixated, values.ravel())
    room = percent[..., None] / 100 * values.size - (values.size - not_above)
    return np.clip(room / (not_above - below), 0, 1).mean(axis=-1)


def information_gain(
    density: ArrayLike, points: ArrayLike, baseline: ArrayLike | None = None
) -> float:
    """Bits per fixation that `density` gains over `baseline` (by default, uniform)."""
    model, base = _densities(density, np.ones(np.shape(density)) if baseline is None else baseline)
    gains = np.log2(_at(model, points) + EPSILON) - np.log2(_at(base, points) + EPSILON)
    return float(gains.mean()) if gains.size else np.nan


def cc(saliency: ArrayLike, human: ArrayLike) -> float:
    """Pearson's correlation of two maps; 0 if only `saliency` is flat, NaN if `human` is."""
    first, second = _maps(saliency, human)
    if not np.ptp(second):
        return np.nan
    if not np.ptp(first):
        return 0.0
    first, second = first - first.mean(), second - second.mean()
    return float(np.vdot(first, second) / np.linalg.norm(first) / np.linalg.norm(second))


def sim(saliency: ArrayLike, human: ArrayLike) -> float:
    """The mass that two densities share, from 0 to 1."""
    return float(np.minimum(*_densities(saliency, human)).sum())


def kl(saliency: ArrayLike, human: ArrayLike) -> float:
    """The divergence KL(human || saliency) in nats; lower is better."""
    model, truth = _densities(saliency, human)
    return float((truth * np.log(EPSILON + truth / (model + EPSILON))).sum())


def emd(saliency: ArrayLike, human: ArrayLike, cells: int = 24) -> float:
    """The earth mover's distance in pixels, on a grid of at most `cells` along the longer side."""
    model, truth = _densities(saliency, human)
    if np.isnan(model + truth).any():
        return np.nan
    size = np.array(model.shape[::-1])
    grid = np.maximum(np.round(size * min(1, cells / size.max())), 1).astype(int)
    # With a metric as the cost, mass that both have in a cell never moves.
    surplus = cv2.resize(model - truth, grid, interpolation=cv2.INTER_AREA) * np.prod(size / grid)
    moved = surplus[surplus > 0].sum()
    if moved < 1e-12:
        return 0.0
    piles = [
        np.c_[abs(surplus[side]) / moved, np.argwhere(side)[:, ::-1] * size / grid]
        for side in (surplus > 0, surplus < 0)
    ]
    return float(cv2.EMD(*(pile.astype(np.float32) for pile in piles), cv2.DIST_L2)[0] * moved)


def _map(saliency: ArrayLike) -> np.ndarray:
    values = np.asarray(saliency, float)
    if values.ndim != 2 or not values.size or not np.isfinite(values).all():
        raise ValueError(f"a map must be a finite (height, width) array; got shape {values.shape}")
    return values


def _maps(first: ArrayLike, second: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    one, other = _map(first), _map(second)
    if one.shape != other.shape:
        raise ValueError(f"the maps have shapes {one.shape} and {other.shape}; resize one")
    return one, other


def _densities(first: ArrayLike, second: ArrayLike) -> list[np.ndarray]:
    """Both maps with sum 1. A map with negative values is raised to a minimum of 0 first."""
    raised = [values - min(values.min(), 0) for values in _maps(first, second)]
    return [values / (values.sum() or np.nan) for values in raised]


def _pixels(points: ArrayLike, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    xy = np.asarray(points, float)
    if xy.size and (xy.ndim != 2 or xy.shape[1] != 2):
        raise ValueError(f"points must be an (n, 2) array of x, y; got shape {xy.shape}")
    xy = xy.reshape(-1, 2)
    off = ~((xy >= 0) & (xy < shape[::-1])).all(axis=1)
    if off.any():
        raise ValueError(
            f"{off.sum()} points, such as (x, y) = {tuple(xy[off][0].tolist())}, lie off the "
            f"{shape[1]}x{shape[0]} map; drop them, or check the order of x and y"
        )
    return xy[:, 1].astype(int), xy[:, 0].astype(int)


def _at(values: np.ndarray, points: ArrayLike) -> np.ndarray:
    return values[_pixels(points, values.shape)]


def _ranks(values: np.ndarray, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    ordered = np.sort(among)
    return np.searchsorted(ordered, values, "left"), np.searchsorted(ordered, values, "right")


def _rank_auc(positives: np.ndarray, negatives: np.ndarray) -> float:
    if not positives.size or not negatives.size:
        return np.nan
    return float(np.mean(_ranks(positives, negatives)) / negatives.size)
