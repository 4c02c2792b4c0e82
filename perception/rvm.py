"""The paper's value map: a Relevance Vector Machine's probability that a place holds text."""

from pathlib import Path

import cv2
import numpy as np

from gazeforage.perception.arrays import ASSETS, Arrays, load_arrays
from gazeforage.perception.text.text_patches import patch_features


def text_probability(image: np.ndarray, weights: Path | None = None) -> np.ndarray:
    """The calibrated probability of text in an RGB image: float32, 128 cells on the longer side.

    `weights` is a file from `gazeforage train rvm`; the default is the shipped one.
    """
    model = load_arrays(weights or ASSETS / "rvm.npz", "rvm")
    logit = scale_evidence(image, model) @ model["scale_weights"] + model["scale_bias"]
    return _logistic(logit).astype(np.float32)


def scale_evidence(image: np.ndarray, model: Arrays) -> np.ndarray:
    """(rows, columns, cues): each scale's log odds on the finest grid, and the best of them."""
    grids = [patch_log_odds(embed(grid, model), model) for grid in patch_features(image)]
    # Text comes in runs of patches, so a patch's neighbours are evidence too.
    pooled = [np.log(cv2.GaussianBlur(_logistic(grid - 2), (0, 0), 1.2) + 1e-4) for grid in grids]
    own, nearby = ([cv2.resize(g, grids[0].shape[::-1]) for g in kind] for kind in (grids, pooled))
    best = cv2.GaussianBlur(np.maximum.reduce(own), (0, 0), 1.5)
    surround = cv2.GaussianBlur(best, (0, 0), 6)
    return np.stack([best, surround, np.maximum.reduce(nearby), *own, *nearby], axis=2)


def embed(features: np.ndarray, model: Arrays) -> np.ndarray:
    """Reduce patch features (..., FEATURES) to the few dimensions in which the kernel works."""
    flat = features.reshape(-1, features.shape[-1])
    hidden = np.tanh(flat @ model["hidden_weights"] + model["hidden_bias"])
    # Bounded, since far from every relevance vector a Gaussian kernel would say "even odds".
    embedded = np.tanh(hidden @ model["embedding_weights"] + model["embedding_bias"])
    return embedded.reshape(*features.shape[:-1], -1)


def patch_log_odds(embedded: np.ndarray, model: Arrays) -> np.ndarray:
    """The RVM's decision function: a weighted sum of Gaussian kernels at its relevance vectors."""
    vectors = model["relevance_vectors"]
    squared = np.einsum("...i,...i", embedded, embedded)[..., None] + (vectors**2).sum(axis=1)
    squared -= 2 * embedded @ vectors.T
    return np.exp(-model["gamma"] * squared) @ model["relevance_weights"] + model["relevance_bias"]


def _logistic(log_odds: np.ndarray) -> np.ndarray:
    """SciPy's `expit` would add to every command's start-up time."""
    return 1 / (1 + np.exp(-np.maximum(log_odds, -60)))
