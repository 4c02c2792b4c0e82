"""Training the text value map: an embedding of patches, an RVM in it, and their calibration."""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.neural_network import MLPClassifier
from sklearn_rvm import EMRVC

from gazeforage.experiments.text.boxes import TextImage, read_text_set
from gazeforage.perception.arrays import Arrays
from gazeforage.perception.images import read_image, resize
from gazeforage.perception.rvm import embed, scale_evidence, text_probability
from gazeforage.perception.text.boxes import box_heights, box_mask
from gazeforage.perception.text.text_patches import CELL, CONTRAST, patch_features

TEXT_HEIGHTS_CELLS = (1.2, 4.5)  # of the words that are examples of text at a scale
TEXT_PATCHES, BACKGROUND_PATCHES = 25, 50  # at most, for each image and scale
RVM_PATCHES = 800  # its training time grows with the cube of this
CALIBRATE_ON_ONE_IN = 6
TILE = 50


def train_rvm(
    folders: Sequence[Path], seed: int = 0, report: Callable[[str], None] = lambda line: None
) -> Arrays:
    """Fit everything that `text_probability` needs on scene-text data sets."""
    rng = np.random.default_rng(seed)
    images = [image for folder in folders for image in read_text_set(folder)]
    if len(images) < 2 * CALIBRATE_ON_ONE_IN:
        raise ValueError(
            f"{len(images)} images are too few; give {2 * CALIBRATE_ON_ONE_IN} or more"
        )
    calibration = images[::CALIBRATE_ON_ONE_IN]
    del images[::CALIBRATE_ON_ONE_IN]
    report(f"Sampling patches of {len(images)} images")
    samples = [_sample_patches(image, rng) for image in images]
    features, is_text = (np.concatenate(part) for part in zip(*samples, strict=True))
    del samples
    _require_both_classes(is_text)
    report(f"Embedding {len(features)} patches, {is_text.sum()} of them text")
    model = _fit_embedding(features, is_text, seed)
    chosen = np.concatenate(
        [rng.permutation(np.flatnonzero(is_text == c))[: RVM_PATCHES // 2] for c in (False, True)]
    )
    model |= fit_relevance_vectors(embed(features[chosen], model), is_text[chosen])
    report(f"Calibrating {len(model['relevance_vectors'])} relevance vectors")
    model |= _calibrate(calibration, model, rng)
    return {name: np.asarray(values, np.float32) for name, values in model.items()}


def fit_relevance_vectors(points: np.ndarray, is_text: np.ndarray) -> dict[str, np.ndarray]:
    """Train sklearn-rvm's classifier and return the arrays that `patch_log_odds` reads."""
    gamma = 0.25 / max(float(points.var(axis=0).sum()), 1e-9)
    machine = EMRVC(gamma=gamma, init_alpha=0.1, threshold_alpha=1e4, max_iter=300)
    # Separable or repeated points make it take logs of 0 and fall back on a pseudo-inverse.
    with warnings.catch_warnings(action="ignore"):
        machine.fit(points, is_text)
    weights = machine.mu_[1:] if machine.bias_used else machine.mu_
    if not np.isfinite(machine.mu_).all() or not (np.abs(weights) > 1e-2).any():
        raise ValueError(
            "the RVM pruned every vector: the text and background patches look alike;"
            " check that the boxes belong to the images"
        )
    return {
        "gamma": np.array(gamma),
        "relevance_vectors": machine.relevance_vectors_,
        "relevance_weights": weights / machine._scale,
        "relevance_bias": np.array(machine.mu_[0] if machine.bias_used else 0.0),
    }


def patch_auc(folder: Path, weights: Path | None = None) -> float:
    """How well the map's mean tells 50x50 tiles that are a quarter text from those with none."""
    scores, labels = [], []
    for image in read_text_set(folder):
        pixels = read_image(image.path)
        height, width = pixels.shape[:2]
        probability = resize(text_probability(pixels, weights), width, height)
        text, unsure = (_tiles(box_mask(b, pixels.shape)) for b in (image.words, image.illegible))
        keep = (text >= 0.25) | (text + unsure == 0)
        scores.append(_tiles(probability)[keep])
        labels.append(text[keep] > 0)
    return float(roc_auc_score(np.concatenate(labels), np.concatenate(scores)))


def _tiles(plane: np.ndarray) -> np.ndarray:
    rows, columns = plane.shape[0] // TILE, plane.shape[1] // TILE
    whole = plane[: rows * TILE, : columns * TILE]
    return whole.reshape(rows, TILE, columns, TILE).mean(axis=(1, 3))


def _require_both_classes(is_text: np.ndarray) -> None:
    if min(is_text.sum(), (~is_text).sum()) < 10:
        raise ValueError("the images have too little text, or too little else; give more of them")


def _cover(corners: np.ndarray, pixels: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """The share of each cell of `grid` that lies in a box."""
    if not len(corners):
        return np.zeros(grid.shape[:2])
    rows, columns = grid.shape[:2]
    scale = np.array([columns / pixels.shape[1], rows / pixels.shape[0]]) * CELL / 2
    mask = box_mask(corners * scale, (rows * CELL // 2, columns * CELL // 2))
    return resize(mask.astype(np.float32), columns, rows)


def _sample_patches(image: TextImage, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    pixels = read_image(image.path)
    features, labels = [], []
    for grid in patch_features(pixels):
        heights = box_heights(image.words) * max(grid.shape[:2]) / max(pixels.shape[:2])
        fitting = (heights >= TEXT_HEIGHTS_CELLS[0]) & (heights <= TEXT_HEIGHTS_CELLS[1])
        text = np.flatnonzero(_cover(image.words[fitting], pixels, grid) > 0.7)
        clear = _cover(np.concatenate([image.words, image.illegible]), pixels, grid) == 0
        background = np.flatnonzero(cv2.erode(clear.view(np.uint8), np.ones((2, 2))))
        flat = grid.reshape(-1, grid.shape[2])
        # False alarms come from busy backgrounds, so those are drawn more often.
        busyness = flat[background, CONTRAST].astype(float) ** 6 + 0.05
        count = min(len(background) // 8, BACKGROUND_PATCHES)
        race = rng.exponential(size=len(background)) / busyness
        chosen = [rng.permutation(text)[:TEXT_PATCHES], background[np.argsort(race)[:count]]]
        features.append(flat[np.concatenate(chosen)])
        labels.append(np.repeat([True, False], [len(part) for part in chosen]))
    return np.concatenate(features), np.concatenate(labels)


def _fit_embedding(features: np.ndarray, is_text: np.ndarray, seed: int) -> dict[str, np.ndarray]:
    """The hidden layers of a small classifier, which learns from far more patches than an RVM."""
    mean, deviation = features.mean(axis=0), features.std(axis=0) + 1e-6
    standard = (features - mean) / deviation
    network = MLPClassifier(
        (128, 12), "tanh", alpha=0.01, max_iter=14, random_state=seed, warm_start=True
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit(standard, is_text)
        network.set_params(max_iter=3, learning_rate_init=1e-4).fit(standard, is_text)
    hidden = network.coefs_[0] / deviation[:, None]
    return {
        "hidden_weights": hidden,
        "hidden_bias": network.intercepts_[0] - mean @ hidden,
        "embedding_weights": network.coefs_[1],
        "embedding_bias": network.intercepts_[1],
    }


def _calibrate(
    images: Sequence[TextImage], model: Arrays, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """Join the scales by logistic regression on places drawn evenly from unseen images."""
    cues, labels = [], []
    for image in images:
        pixels = read_image(image.path)
        evidence = scale_evidence(pixels, model)
        known = np.flatnonzero(_cover(image.illegible, pixels, evidence) == 0)
        chosen = rng.permutation(known)[:2000]
        cues.append(evidence.reshape(-1, evidence.shape[2])[chosen])
        labels.append(_cover(image.words, pixels, evidence).ravel()[chosen] > 0.5)
    is_text = np.concatenate(labels)
    _require_both_classes(is_text)
    fit = LogisticRegression(solver="newton-cholesky").fit(
        np.concatenate(cues, dtype=float), is_text
    )
    return {"scale_weights": fit.coef_[0], "scale_bias": fit.intercept_[0]}
