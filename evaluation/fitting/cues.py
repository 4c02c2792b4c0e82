"""Fit what draws the gaze in time: the weights of the cues of motion, and capture by onsets."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import softmax

from gazeforage.evaluation.fitting.clips import KeyFrame
from gazeforage.motion_cues import CUES, CueMaps

SAMPLED_CELLS = 128  # of a frame, to stand for all of them in the likelihood's normaliser
PRIOR_SD = 0.05  # of a weight, times its cue's spread
ROUNDS = 8
FIRST_LOOKS_S = 0.5

Doubles = NDArray[np.float64]


def fit_cues(frames: Sequence[KeyFrame], start: Mapping[str, float]) -> pd.DataFrame:
    """The weights under which the value map best predicts the landings, from a prior at `start`.

    Returns a row for each cue: its `value`, its standard `error` with clips as the units, and
    whether the data have `determined` it more than the prior has.
    """
    samples = [_sampled(frame, number) for number, frame in enumerate(frames)]
    terms, log_weights, landed = (np.array(part) for part in zip(*samples, strict=True))
    counts = np.array([len(frame.paths) for frame in frames], float)
    prior = np.zeros(terms.shape[2])
    prior[: len(CUES)], prior[len(CUES)] = [start.get(name, 0.0) for name in CUES], 1
    spread = np.maximum(terms.std((0, 1), dtype=float), 0.01)
    precision = (spread / PRIOR_SD) ** 2
    precision[len(CUES) :] /= 100  # the other terms are there to take what is theirs
    weights = prior.copy()
    for _ in range(ROUNDS):
        chances = softmax(terms @ weights + log_weights, axis=1)
        expected = np.einsum("fc,fct->ft", chances, terms)
        slopes = landed - counts[:, None] * expected
        apart = (terms - expected[:, None]) * np.sqrt(chances * counts[:, None])[..., None]
        apart = apart.reshape(-1, len(weights))
        inverse = np.linalg.inv(apart.T @ apart + np.diag(precision))
        step = inverse @ (slopes.sum(0) - precision * (weights - prior))
        weights += step / max(1, np.abs(step * spread).max())
    by_clip = pd.DataFrame(slopes).groupby([frame.clip for frame in frames]).sum().to_numpy()
    variance = np.maximum(np.square(by_clip @ inverse).sum(0), np.diag(inverse))
    determined = np.diag(inverse) * precision < 0.5
    table = pd.DataFrame({"value": weights, "error": np.sqrt(variance), "determined": determined})
    return table[: len(CUES)].set_axis(list(CUES))


def _sampled(frame: KeyFrame, seed: int) -> tuple[NDArray[np.float32], Doubles, Doubles]:
    """The terms at some cells, the log of each cell's weight as a sample, and the terms' sum over
    the landings. The cues come first; the rest are what the walk has weights of its own for."""
    maps = CueMaps(frame.movement, frame.still)
    y, x = np.broadcast_arrays(maps.y, maps.x)
    terms = np.array(
        [
            *(cue(maps) for cue in CUES.values()),
            *(maps.log_value, np.maximum(maps.log_value, 0)),
            *(maps.face, frame.still.get("text", np.zeros_like(x))),
            *(x * x, y * y, y, maps.centre, np.maximum(x * x, y * y) ** 4),
            (x * x + y * y) * np.exp(-frame.age_s / FIRST_LOOKS_S),
        ],
        np.float32,
    )
    likely = (maps.value**0.7 * (1 + 5 * maps.motion)).ravel().astype(float)
    shares = 0.7 * likely / likely.sum() + 0.3 / likely.size
    quantiles = (np.arange(SAMPLED_CELLS) + np.random.default_rng(seed).random()) / SAMPLED_CELLS
    cells = np.searchsorted(shares.cumsum()[:-1], quantiles)
    landed = terms[:, *frame.landings].sum(1, dtype=float)
    return terms.reshape(len(terms), -1)[:, cells].T, -np.log(shares[cells]), landed


def fit_capture(frames: Sequence[KeyFrame], walk_bits: Sequence[Doubles], odds: float) -> float:
    """The odds of capture by an onset of surprise 1, from a prior at `odds`, unless those are 0.

    Each landing was either captured or made by the walk, which gives it `walk_bits`.
    """
    if not frames:
        return odds
    surprise = np.concatenate([[frame.surprise] * len(frame.paths) for frame in frames])
    captured = np.concatenate([frame.capture_ratios() for frame in frames])
    walked = 2 ** np.concatenate(walk_bits)

    def cost(log_odds: float) -> float:
        each = np.exp(log_odds) * surprise
        likelihood = np.log((walked + each * captured) / (1 + each) + 1e-12).sum()
        return ((log_odds - np.log(odds)) ** 2 / 2 if odds else 0) - likelihood

    return float(np.exp(minimize_scalar(cost, bounds=(-9, 5)).x))
