"""One set of scanpaths scored against the human ones."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from gazeforage.evaluation import similarity
from gazeforage.evaluation.metrics import classifier, ks, measures
from gazeforage.evaluation.metrics.bootstrap import (
    ALPHA,
    MIN_SCANPATHS,
    Draws,
    Estimate,
    as_share,
    ratio,
    share_of_images,
)
from gazeforage.evaluation.metrics.fixation_maps import MAP_SCORES, score_maps
from gazeforage.evaluation.metrics.measures import MEASURES, Measured, ScanpathArrays, sample
from gazeforage.evaluation.metrics.reference import ByImage, HumanReference

PAIRS_PER_IMAGE = 120
LIKELIHOOD = "likelihood.bits_per_fixation"


@dataclass(frozen=True)
class SetScores:
    """Each key is a score's place in the JSON, such as "maps.cc.mean".

    `details` has what needs no interval, such as counts. `by_image` and `by_observer` have a value
    for each of the human data's images and observers.
    """

    estimates: dict[str, Estimate] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)
    by_image: dict[str, np.ndarray] = field(default_factory=dict)
    by_observer: dict[str, np.ndarray] = field(default_factory=dict)

    def __getitem__(self, key: str) -> Estimate:
        return self.estimates.get(key, Estimate())


def score_set(
    candidates: ScanpathArrays,
    reference: HumanReference,
    same_people: bool = False,
    likelihood: pd.DataFrame | None = None,
) -> SetScores:
    """Every score of `candidates`. Given the reference's own paths, it sets people against people.

    With `same_people`, no pair has one person on both sides. `likelihood` has the count of scored
    `fixations` and their mean `bits` for each human scanpath.
    """
    scorer = _Scorer(candidates, reference)
    scorer.add_distributions()
    scorer.add_own_statistics()
    scorer.add_pairs(distinct=same_people or scorer.among_themselves)
    scorer.add_images()
    scorer.add_classifier()
    if likelihood is not None:
        scorer.add_likelihood(likelihood)
    return scorer.scores


class _Scorer:
    def __init__(self, candidates: ScanpathArrays, reference: HumanReference) -> None:
        self.candidates, self.human, self.reference = candidates, reference.paths, reference
        self.among_themselves = candidates is reference.paths
        self.groups = reference.by_image(candidates)
        self.our_draws, self.their_draws = reference.draws(candidates), reference.draws(self.human)
        self.samples = {n: (sample(candidates, n), sample(self.human, n)) for n in MEASURES}
        self.scores = SetScores()

    def add_distributions(self) -> None:
        estimates, details = self.scores.estimates, self.scores.details
        for name, (ours, theirs) in self.samples.items():
            details[f"{name}.count"] = len(ours.values)
            if self.among_themselves:
                distance = ks.between_halves(theirs, self.human.person, self.reference.random(6))
            else:
                distance, p_value = ks.pooled_test(ours, self.our_draws, theirs, self.their_draws)
                gap = ks.largest_gap(ours.values, theirs.values)
                details.update({f"{name}.at": gap.location, f"{name}.p_value": p_value})
                if name == "direction":
                    details["direction.kuiper"] = gap.kuiper
            estimates[f"{name}.ks_distance"] = distance

    def add_own_statistics(self) -> None:
        """What describes the candidates alone: means, returns and the tail of the amplitudes."""
        paths, draws = self.candidates, self.our_draws
        by_row = {f"{name}.mean": measure.of(paths) for name, measure in MEASURES.items()}
        by_row |= {f"returns.{name}": values for name, values in measures.returns(paths).items()}
        values = np.column_stack(list(by_row.values()))
        counts = paths.sums(np.isfinite(values).astype(float))
        means = draws.means(ratio(paths.sums(np.nan_to_num(values)), counts), counts)
        for key, mean in zip(by_row, means, strict=True):
            lowest = -np.inf if key == "direction.mean" else 0
            highest = 1 if key.startswith("returns") else np.inf
            self.scores.estimates[key] = mean.within(lowest, highest)

        amplitudes = self.samples["amplitude"][0]
        edges = ks.quantile_edges(np.append(0, amplitudes.values), ks.BINS)
        redrawn = ks.ecdfs(draws.sums(ks.binned(amplitudes, len(paths), edges)))
        replicates = measures.binned_tails(edges, redrawn)
        units = draws.units * (len(paths) >= MIN_SCANPATHS)
        for name, value in measures.tail(amplitudes.values).items():
            estimate = Estimate.around(value, replicates[name], units)
            highest = 1 if name == "long_share" else np.inf
            self.scores.estimates[f"tail.{name}"] = estimate.within(0, highest)

    def add_pairs(self, distinct: bool) -> None:
        """Scores between single scanpaths on one image."""
        pairs, reference = self._pairs(distinct), self.reference
        tests = {
            f"{name}.per_scanpath.accepted": _passed(ks.group_p_values(*sides, pairs))
            for name, sides in self.samples.items()
        }
        alike = similarity.score_pairs(
            self.candidates, self.human, pairs, reference.sizes_deg, reference.clusters
        )
        keys = [*tests, *(f"similarity.{name}.mean" for name in similarity.SCORES)]
        values = np.column_stack([*tests.values(), alike])
        their_side = self.their_draws.take(pairs[:, 1])
        our_observers = self.our_draws.take(pairs[:, 0]).factors[1]
        means = Draws((*their_side.factors, our_observers)).means(values)
        for column, passed in enumerate(tests.values()):
            means[column] = as_share(means[column], np.isfinite(passed).sum())
        self._add(keys, values, means)
        self._break_down(keys, values, pairs[:, 1], np.ones(len(pairs)))

    def add_images(self) -> None:
        """Scores between all of an image's scanpaths on either side."""
        halves, draws, rng = self._halves(), self.reference.image_draws(), self.reference.random(1)
        whole = [(rng.permutation(ours)[: len(theirs)], theirs) for ours, theirs in self.groups]
        compared = halves if self.among_themselves else whole
        images = np.repeat(np.arange(len(compared)), 2).reshape(-1, 2)
        for name, (ours, theirs) in self.samples.items():
            ours = _pooled_by_image(ours, len(self.candidates), [pair[0] for pair in compared])
            theirs = _pooled_by_image(theirs, len(self.human), [pair[1] for pair in compared])
            passed = _passed(ks.group_p_values(ours, theirs, images))
            key = f"{name}.per_image.accepted"
            self._add([key], passed[:, None], [share_of_images(passed, draws)])
            self.scores.by_image[key] = passed
        keys = [f"maps.{name}.mean" for name in MAP_SCORES]
        values = score_maps(self.candidates, halves, self.reference)
        self._add(keys, values, draws.means(values))
        self.scores.by_image.update(zip(keys, values.T, strict=True))

    def add_classifier(self) -> None:
        if self.among_themselves:
            result = classifier.classify_halves(self.reference)
        else:
            result = classifier.classify(self.candidates, self.reference)
        self.scores.estimates["classifier.auc"] = result.auc
        self.scores.details["classifier.scanpaths"] = result.scanpaths
        self.scores.details["classifier.durations"] = result.durations

    def add_likelihood(self, table: pd.DataFrame) -> None:
        """As in `gazeforage score`: the mean over fixations, and then over images."""
        bits, counts = table[["bits"]].to_numpy(float), table["fixations"].fillna(0).to_numpy(float)
        shares = counts / np.bincount(self.human.image, counts).clip(1)[self.human.image]
        (self.scores.estimates[LIKELIHOOD],) = self.their_draws.means(bits, shares[:, None])
        self._break_down([LIKELIHOOD], bits, np.arange(len(bits)), counts)

    def _add(self, keys: Sequence[str], values: np.ndarray, means: Sequence[Estimate]) -> None:
        for key, column, mean in zip(keys, values.T, means, strict=True):
            group, _, kind = key.rpartition(".")
            defined = int(np.isfinite(column).sum())
            self.scores.estimates[key] = mean
            self.scores.details[f"{group}.{'tests' if kind == 'accepted' else 'count'}"] = defined
            self.scores.details[f"{group}.undefined"] = len(column) - defined

    def _break_down(
        self, keys: Sequence[str], values: np.ndarray, theirs: np.ndarray, weights: np.ndarray
    ) -> None:
        """Weighted means of `values` by the image and by the observer of human scanpaths."""
        tables = (self.scores.by_image, self.scores.by_observer)
        for table, numbers in zip(tables, (self.human.image, self.human.person), strict=True):
            for key, column in zip(keys, values.T, strict=True):
                counts = np.isfinite(column) * weights
                sums = (np.nan_to_num(column) * counts, counts)
                table[key] = ratio(
                    *(np.bincount(numbers[theirs], s, numbers.max() + 1) for s in sums)
                )

    def _pairs(self, distinct: bool) -> np.ndarray:
        rng, parts = self.reference.random(2), [np.empty((0, 2), int)]
        for ours, theirs in self.groups:
            total = len(ours) * len(theirs)
            drawn = rng.choice(total, min(total, 2 * PAIRS_PER_IMAGE), replace=False)
            first, second = ours[drawn // len(theirs)], theirs[drawn % len(theirs)]
            allowed = (self.candidates.person[first] != self.human.person[second]) | (not distinct)
            parts.append(np.c_[first, second][allowed][:PAIRS_PER_IMAGE])
        return np.concatenate(parts)

    def _halves(self) -> ByImage:
        """Half of each image's observers, and as many candidates as the other half has."""
        split, choose, result = self.reference.random(3), self.reference.random(4), []
        for ours, theirs in self.groups:
            person = self.human.person[theirs]
            people = split.permutation(np.unique(person))
            held = np.isin(person, people[: len(people) // 2])
            if self.among_themselves:
                result.append((theirs[held], theirs[~held]))
            else:
                result.append((choose.permutation(ours)[: held.sum() or 1], theirs[~held]))
        return result


def _passed(p_values: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(p_values), np.nan, p_values > ALPHA)


def _pooled_by_image(values: Measured, scanpaths: int, groups: list[np.ndarray]) -> Measured:
    group = np.full(scanpaths, -1)
    for number, members in enumerate(groups):
        group[members] = number
    owner = group[values.owner]
    return Measured(values.values[owner >= 0], owner[owner >= 0])
