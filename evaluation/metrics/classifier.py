"""Whether a classifier can tell a set of scanpaths from people's: 0.5 is chance.

It is a linear discriminant on nonlinear summaries of each scanpath's fixations. A scanpath is
judged by a classifier that has seen neither its image nor its observer. Otherwise it would learn
to know the observers, and tell any two groups of people apart.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import linalg

from gazeforage.evaluation.metrics.bootstrap import Estimate, central_range, random_halves, ratio
from gazeforage.evaluation.metrics.features import fixation_features, scanpath_totals
from gazeforage.evaluation.metrics.measures import ScanpathArrays
from gazeforage.evaluation.metrics.reference import HumanReference

FOLDS = 5
FEWEST_SCANPATHS, FEWEST_OBSERVERS = 50, 3
MOST_SCANPATHS, MOST_PER_IMAGE, FIRST_FIXATIONS = 4000, 40, 30
SPLITS = 40
RIDGE = 1000.0
STEPS = (-1.8, -0.9, 0.0, 0.9, 1.8)  # in standard deviations


class ClassifierResult(NamedTuple):
    auc: Estimate = Estimate()
    scanpaths: int = 0  # on each side
    durations: bool = False


def classify(candidates: ScanpathArrays, reference: HumanReference) -> ClassifierResult:
    """The cross-validated AUC of `candidates` against as many human scanpaths on each image."""
    ours, theirs, context = _partners(candidates, reference)
    if not _enough(theirs, reference):
        return ClassifierResult()
    human = reference.paths
    sides = [candidates.take(ours), human.take(theirs)]
    timed = all(np.isfinite(side.duration_ms).mean() > 0.5 for side in sides)
    summaries = _summaries(sides, human.take(context), reference.sizes_deg, timed)
    # A model with too few observers of its own is held out with its partners.
    person = [s.person if len(np.unique(s.person)) >= FOLDS else sides[1].person for s in sides]
    labels = np.repeat([1.0, 0.0], len(ours))
    images = np.tile(sides[1].image, 2)
    scores = _held_out_scores(summaries, labels[:, None], images, np.concatenate(person))[:, 0]
    draws = [reference.draws(candidates).take(ours), reference.draws(human).take(theirs)]
    weights = np.concatenate([side.weights() for side in draws])
    auc = _auc(scores, labels[:, None], 1 - labels[:, None])[0]
    replicates = _auc(scores, weights * labels[:, None], weights * (1 - labels[:, None]))
    estimate = Estimate.around(auc, replicates, min(side.units for side in draws))
    return ClassifierResult(estimate.within(0, 1), len(ours), timed)


def classify_halves(reference: HumanReference) -> ClassifierResult:
    """The check: the same for half of the observers against the others, over random halves."""
    _, chosen, context = _partners(reference.paths, reference)
    if not _enough(chosen[::2], reference):
        return ClassifierResult()
    people = reference.paths.take(chosen)
    timed = bool(np.isfinite(people.duration_ms).mean() > 0.5)
    summaries = _summaries([people], reference.paths.take(context), reference.sizes_deg, timed)
    labels = random_halves(people.person.max() + 1, SPLITS, reference.random(9))[people.person]
    scores = _held_out_scores(summaries, labels, people.image, people.person)
    aucs = [_auc(s, y[:, None], 1 - y[:, None]) for s, y in zip(scores.T, labels.T, strict=True)]
    return ClassifierResult(central_range(np.concatenate(aucs)), len(chosen) // 2, timed)


def _enough(chosen: np.ndarray, reference: HumanReference) -> bool:
    images, people = (np.unique(n[chosen]) for n in (reference.paths.image, reference.paths.person))
    return (
        len(chosen) >= FEWEST_SCANPATHS and len(images) >= FOLDS and len(people) >= FEWEST_OBSERVERS
    )


def _partners(candidates: ScanpathArrays, reference: HumanReference) -> list[np.ndarray]:
    """Candidates, a human partner on the same image for each, and the people to relate both to."""
    human, rng = reference.paths, reference.random(8)
    groups, total = reference.by_image(candidates), 0
    parts: list[list[np.ndarray]] = [[np.empty(0, int)] * 3]

    def some(members: np.ndarray, count: int, paths: ScanpathArrays) -> np.ndarray:
        chosen = np.sort(rng.permutation(members)[:count])
        return chosen[np.argsort(paths.person[chosen], kind="stable")]

    for image in rng.permutation(len(groups)):
        ours, theirs = groups[image]
        if total < MOST_SCANPATHS and len(np.unique(human.person[theirs])) > 1:
            context = some(theirs, MOST_PER_IMAGE, human)
            count = min(len(ours), len(context))
            parts.append([some(ours, count, candidates), some(context, count, human), context])
            total += count
    return [np.concatenate(column) for column in zip(*parts, strict=True)]


def _summaries(
    sides: list[ScanpathArrays], people: ScanpathArrays, sizes_deg: np.ndarray, timed: bool
) -> np.ndarray:
    """A row for each scanpath of the `sides`. The last side's observers are left out of `people`.

    So a candidate and its partner are related to the very same scanpaths.
    """
    if not timed:
        sides = [replace(side, duration_ms=side.duration_ms * np.nan) for side in sides]
        people = replace(people, duration_ms=people.duration_ms * np.nan)
    totals = _standardised(np.concatenate([scanpath_totals(side) for side in sides]))
    *sides, people = (p.take(np.arange(len(p)), FIRST_FIXATIONS) for p in (*sides, people))
    rows = [fixation_features(side, sizes_deg, people, sides[-1].person) for side in sides]
    features = _standardised(np.concatenate(rows))
    lengths = np.concatenate([np.diff(side.starts) for side in sides])
    starts, ends = np.cumsum(lengths) - lengths, np.cumsum(lengths) - 1

    def pooled(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, starts) / np.sqrt(lengths, dtype=np.float32)[:, None]

    means = _standardised(pooled(features))
    products = (features[:, n:] * features[:, [n]] for n in range(features.shape[1]))
    parts = [
        *(means, means**2, features[starts], features[ends]),
        *(np.maximum.reduceat(features, starts), np.minimum.reduceat(features, starts)),
        *(pooled(_centred(np.tanh(2 * (features - step)))) for step in STEPS),
        *(pooled(_centred(product)) for product in products),
        *(np.tanh(2 * (totals - step / 2)) for step in range(-4, 5)),
    ]
    return _standardised(np.hstack(parts))


def _centred(values: np.ndarray) -> np.ndarray:
    return values - values.mean(axis=0)


def _standardised(values: np.ndarray) -> np.ndarray:
    """Z-scores without outliers, and 0 where undefined. Constant columns are left out."""
    known = np.isfinite(values)
    counts = known.sum(axis=0).clip(1)
    centred = np.where(known, values - np.where(known, values, 0).sum(axis=0) / counts, 0)
    spread = np.sqrt((centred**2).sum(axis=0) / counts)
    varies = spread > 1e-4
    return (centred[:, varies] / spread[varies]).clip(-4, 4).astype(np.float32)


def _held_out_scores(
    x: np.ndarray, labels: np.ndarray, image: np.ndarray, person: np.ndarray
) -> np.ndarray:
    """Each row's score for each column of `labels`, from other images and other observers."""
    image_fold, person_fold = pd.factorize(image)[0] % FOLDS, person % FOLDS
    by_person = [_products(x[person_fold == fold]) for fold in range(FOLDS)]
    whole, scores = sum(by_person), np.zeros(labels.shape)
    for fold in range(FOLDS):
        cells = [(image_fold == fold) & (person_fold == other) for other in range(FOLDS)]
        in_cell = [_products(x[cell]) for cell in cells]
        on_other_images = whole - sum(in_cell)
        for other, test in enumerate(cells):
            train = (image_fold != fold) & (person_fold != other)
            if not (test.any() and train.any()):
                continue
            centre = (seen := x[train]).mean(axis=0)
            scatter = on_other_images - by_person[other]
            scatter += in_cell[other]
            scatter -= np.outer(centre, centre * len(seen))
            scatter[np.diag_indices_from(scatter)] += RIDGE
            factor = linalg.cho_factor(scatter.T, overwrite_a=True, check_finite=False)
            targets = _centred(labels[train]).astype(np.float32)
            scores[test] = (x[test] - centre) @ linalg.cho_solve(factor, seen.T @ targets)
    return scores


def _products(rows: np.ndarray) -> np.ndarray:
    return rows.T @ rows  # with one array on both sides, NumPy computes only half


def _auc(scores: np.ndarray, positive: np.ndarray, negative: np.ndarray) -> np.ndarray:
    """For each column of the two classes' weights; ties count half."""
    order = np.argsort(scores)
    ties = np.unique(scores[order], return_index=True)[1]
    positive, negative = (np.add.reduceat(side[order], ties) for side in (positive, negative))
    below = np.cumsum(negative, axis=0) - negative / 2
    return ratio((positive * below).sum(axis=0), positive.sum(axis=0) * negative.sum(axis=0))
