"""Chapter 6 of the thesis: models by feature group, trained and tested on five random splits."""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pandas as pd

from gazeforage.evaluation import map_metrics
from gazeforage.experiments.reproductions.schwarz.probes import (
    FIXATED,
    GRID,
    ON_GRID,
    TRAINING,
    Probe,
    text_feature,
)
from gazeforage.experiments.text.boxes import read_text_set
from gazeforage.experiments.text.scores import TextScore, score_detector
from gazeforage.experiments.training.judd import (
    ViewedImage,
    fit_svm,
    fixation_profiles,
    viewed_images,
)
from gazeforage.perception.judd.features import GROUPS, NAMES, SIDE, Features
from gazeforage.perception.judd.model import unit_range
from gazeforage.perception.text.text_saliency import FORMS
from gazeforage.perception.text_detection import DETECTORS, text_detector

SPLITS = 5
TEST_SHARE = 190 / 1490
FEWEST_IMAGES = 10
PERCENTS = (1, 3, 5, 10, 15, 20, 25, 30)
EMD_CELLS, EMD_UNITS = 16, 32  # along the longer side; the MIT benchmark's unit is 32 of 1024 px
NO_TEXT, NO_CENTRE, PEOPLE = "all but text", "all but centre", "other observers"


@dataclass(frozen=True)
class ThesisResults:
    """`scores` has a row for each model and test image; `weights` has a row a split, by model."""

    sets: dict[str, int]  # the number of images of each
    detectors: list[str]
    scores: pd.DataFrame
    weights: dict[str, np.ndarray]
    translated_weights: np.ndarray
    detector_scores: dict[str, TextScore]


def full_model(detector: str, form: str = "blurred") -> str:
    return f"all, {detector} text" + ("" if form == "blurred" else f" as {form}")


def reproduce(
    folders: Sequence[Path],
    text_set: Path | None = None,
    detectors: Sequence[str] | None = None,
    classifiers: Path | None = None,
    limit: int | None = None,
    cache: Path | None = None,
    seed: int = 0,
    progress: Callable[[Sequence[Any]], Iterable[Any]] = iter,
) -> ThesisResults:
    """Pool the eye-tracking sets in `folders`; score the detectors on `text_set` if it is given."""
    chosen = {name: text_detector(name, classifiers) for name in detectors or DETECTORS}
    main = next(iter(chosen))
    words = read_text_set(text_set)[:limit] if text_set else []
    sets = {
        folder: viewed_images(folder)[:limit]
        for folder in dict.fromkeys(map(Path.resolve, folders))
    }
    images = [image for members in sets.values() for image in members]
    if len(images) < FEWEST_IMAGES:
        raise ValueError(f"{len(images)} images are too few to split; give {FEWEST_IMAGES} or more")
    masked = {(folder, mask.stem) for folder in sets for mask in folder.glob("text/*.png")}
    has_text = [(folder, image.path.stem) in masked for folder in sets for image in sets[folder]]
    # No image is tested twice, so differences between models have honest standard errors.
    size = max(1, round(TEST_SHARE * len(images)))
    order = np.random.default_rng(seed).permutation(len(images))
    tests = order[: SPLITS * size].reshape(SPLITS, size)
    variants = _variants(list(chosen))
    with tempfile.TemporaryDirectory() as scratch:
        store = cache or Path(scratch)
        probes = [Probe(image, chosen, store, seed) for image in images]
        samples = _training_samples(progress(probes))
        slopes, weights = _fit_splits(samples, variants, tests)
        rows = []
        for split, index in progress([(s, i) for s, test in enumerate(tests) for i in test]):
            place = {"split": split, "image": index, "has_text": has_text[index]}
            rows += [place | row for row in _score(probes[index], slopes[split])]
        moved = [Probe(image, {main: chosen[main]}, store, seed, True) for image in images]
        full = {"translated": variants[full_model(main)]}
        _, translated = _fit_splits(_training_samples(progress(moved)), full, tests)
    return ThesisResults(
        {"/".join(folder.parts[-2:]): len(members) for folder, members in sets.items()},
        list(chosen),
        pd.DataFrame(rows),
        {name: weights[name] for name in (NO_TEXT, *map(full_model, chosen))},
        translated["translated"],
        {name: score_detector(chosen[name], progress(words)) for name in chosen if words},
    )


def _variants(detectors: Sequence[str]) -> dict[str, list[str]]:
    """Each model's features."""
    others, text = list(NAMES[:-1]), text_feature(detectors[0])
    variants = {full_model(name): [*others, text_feature(name)] for name in detectors}
    for form in FORMS:
        variants[full_model(detectors[0], form)] = [*others, text_feature(detectors[0], form)]
    variants[NO_TEXT] = others
    variants[NO_CENTRE] = [name for name in (*others, text) if name not in GROUPS["centre"]]
    return variants | {group: list(names) for group, names in GROUPS.items()} | {"text": [text]}


def _training_samples(probes: Iterable[Probe]) -> Features:
    """By feature, (images, 20)."""
    samples = defaultdict(list)
    for probe in probes:
        for name, values in probe.values().items():
            samples[name].append(values[TRAINING].copy())
    return {name: np.array(rows) for name, rows in samples.items()}


def _fit_splits(
    samples: Features, variants: dict[str, list[str]], tests: np.ndarray
) -> tuple[list[dict[str, dict[str, float]]], dict[str, np.ndarray]]:
    """Slopes on the raw features by split, model and feature; and each model's weights."""
    slopes: list[dict[str, dict[str, float]]] = [{} for _ in tests]
    weights = defaultdict(list)
    for model, names in variants.items():
        table = np.stack([samples[name] for name in names], axis=2)
        for split, test in enumerate(tests):
            _, deviation, fitted = fit_svm(np.delete(table, test, axis=0))
            slopes[split][model] = dict(zip(names, fitted / deviation, strict=True))
            weights[model].append(fitted)
    return slopes, {model: np.array(rows) for model, rows in weights.items()}


def _score(probe: Probe, models: dict[str, dict[str, float]]) -> list[dict[str, Any]]:
    values, image = probe.values(), probe.image
    places = (GRID + 0.5) / SIDE
    across, down = fixation_profiles(image, places, places)
    shape = np.maximum(np.rint(np.array(image.size) / max(image.size) * len(GRID)), 1).astype(int)
    human = cv2.resize(down.T @ across, shape, interpolation=cv2.INTER_AREA)
    rows = _between_observers(image, across, down)
    for model, slopes in models.items():
        score = np.array([*slopes.values()]) @ np.array([values[name] for name in slopes])
        row = {"model": model, **_ranking(score[ON_GRID], score[FIXATED])}
        if model in (NO_TEXT, "centre", *map(full_model, probe.detectors)):
            grid = unit_range(score[ON_GRID]).reshape(len(GRID), -1)
            grid = cv2.resize(grid, shape, interpolation=cv2.INTER_AREA)
            distance = map_metrics.emd(grid, human, EMD_CELLS) * EMD_UNITS / len(GRID)
            row |= {"sim": map_metrics.sim(grid, human), "emd": distance}
        rows.append(row)
    return rows


def _between_observers(
    image: ViewedImage, across: np.ndarray, down: np.ndarray
) -> list[dict[str, Any]]:
    """Each observer's fixations on the map of the others; nothing if there is only one."""
    between = np.prod(fixation_profiles(image, *image.points.T), axis=0)
    masks = [image.observers == observer for observer in np.unique(image.observers)]
    if len(masks) < 2:
        return []
    scores = [
        _ranking(down[~own].T @ across[~own], between[~own][:, own].sum(axis=0)) for own in masks
    ]
    counts = [own.sum() for own in masks]
    means = {key: np.average([s[key] for s in scores], weights=counts) for key in scores[0]}
    return [{"model": PEOPLE, **means}]


def _ranking(everywhere: np.ndarray, fixated: np.ndarray) -> dict[str, float]:
    """AUC and hit rates. The metrics take a map and points, so the values are laid in one row."""
    ordered = np.sort(everywhere, axis=None)
    nearest = np.minimum(np.searchsorted(ordered, fixated), len(ordered) - 1)
    points = np.c_[nearest, np.zeros(len(nearest))]
    hits = map_metrics.hit_rate(ordered[None], points, PERCENTS)
    rates = {f"top {percent}%": rate for percent, rate in zip(PERCENTS, hits, strict=True)}
    return {"auc": map_metrics.auc(ordered[None], points), **rates}
