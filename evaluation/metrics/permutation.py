"""Tests of differences between two groups or conditions, by permuting whole observers.

An observer who is in one level only changes level with another such observer. One who is in both
swaps the two, or not. Where the levels have different images, those are permuted likewise, and the
more cautious result counts.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse, special

from gazeforage.evaluation import similarity
from gazeforage.evaluation.medians import known_median
from gazeforage.evaluation.metrics import ks
from gazeforage.evaluation.metrics.bootstrap import ALPHA, ratio
from gazeforage.evaluation.metrics.fixation_maps import map_correlations
from gazeforage.evaluation.metrics.measures import MEASURES, ScanpathArrays, sample

PERMUTATIONS = 1999
SUBSAMPLES = 6
BINS = 100
MOST_PER_IMAGE, MOST_PAIRS = 200, 100_000


class LevelDifference(NamedTuple):
    """For a mean: the two levels' values, their difference and its 95% interval.

    For a distribution, the difference is D. For an agreement `_within`, it is between the levels'
    own agreements; for one `_across`, it is how much less two observers agree across the levels.
    `by_chance` is the difference's median size when the levels are permuted.
    """

    kind: str
    measure: str
    difference: float
    p_value: float
    by_chance: float
    first: float = math.nan
    second: float = math.nan
    low: float = math.nan
    high: float = math.nan


@dataclass(frozen=True)
class _Permutations:
    """A cell is one unit's scanpaths in one level. A unit is an observer or an image."""

    cell: np.ndarray  # of each scanpath
    unit: np.ndarray  # of each cell
    in_first: np.ndarray  # (1 + PERMUTATIONS, cells); row 0 is as observed
    alone: np.ndarray  # whether a cell is its unit's only one

    @classmethod
    def of(cls, unit: np.ndarray, first: np.ndarray, rng: np.random.Generator) -> "_Permutations":
        codes, cell = np.unique(2 * unit + first, return_inverse=True)
        unit, observed = np.unique(codes // 2, return_inverse=True)[1], codes % 2 == 1
        alone = np.bincount(unit)[unit] == 1
        labels = observed ^ (rng.random((PERMUTATIONS, unit.max() + 1)) < 0.5)[:, unit]
        labels[:, alone] = rng.permuted(np.tile(observed[alone], (PERMUTATIONS, 1)), axis=1)
        return cls(cell, unit, np.vstack([observed, labels]), alone)

    def sums(self, values: np.ndarray) -> np.ndarray:
        """The rows of `values`, one for each scanpath, summed over each cell."""
        return pd.DataFrame(values).groupby(self.cell).sum().to_numpy()

    def equal_sizes(self, rng: np.random.Generator) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each level's cells in each permutation, with the larger level thinned at random."""
        sides = [self.in_first, ~self.in_first]
        sizes = [int((side[0] & self.alone).sum()) for side in sides]
        if sizes[0] == sizes[1]:
            return [(sides[0], sides[1])]
        subsamples = []
        for _ in range(SUBSAMPLES):
            lots = [np.where(side & self.alone, rng.random(side.shape), 2) for side in sides]
            drawn = [lot < np.sort(np.c_[lot, lot[:, :1] + 2])[:, [min(sizes)]] for lot in lots]
            kept = drawn[0] | drawn[1] | ~self.alone
            subsamples.append((sides[0] & kept, sides[1] & kept))
        return subsamples


def level_differences(
    paths: ScanpathArrays,
    first: np.ndarray,
    measures: pd.DataFrame,
    sizes_deg: np.ndarray,
    rng: np.random.Generator,
) -> list[LevelDifference]:
    """Test the scanpaths that are in the `first` level against the others.

    `measures` has a row for each scanpath, and `sizes_deg` one for each image.
    """
    on_shared = np.isin(paths.image, np.intersect1d(paths.image[first], paths.image[~first]))
    same_images = min(on_shared[first].mean(), on_shared[~first].mean()) >= 0.5
    if same_images:
        paths, first = paths.take(np.flatnonzero(on_shared)), first[on_shared]
        measures = measures[on_shared]
    units = [paths.person] if same_images else [paths.person, paths.image]
    results = []
    for unit in units:
        tests = _Tests(paths, first, _Permutations.of(unit, first, rng), same_images)
        results.append(tests.of_means(measures) + tests.of_distributions(rng))
    if same_images:
        return results[0] + tests.of_agreement(sizes_deg, rng)
    return [max(both, key=_caution) for both in zip(*results, strict=True)]


def _caution(result: LevelDifference) -> tuple[bool, float]:
    return math.isnan(result.p_value), result.p_value


@dataclass(frozen=True)
class _Tests:
    paths: ScanpathArrays
    first: np.ndarray
    permutations: _Permutations
    same_images: bool

    def of_means(self, measures: pd.DataFrame) -> list[LevelDifference]:
        """Welch's t of the units' means, which holds for groups of unequal size and spread."""
        raw = measures.to_numpy(float)
        values, defined = np.nan_to_num(raw), np.isfinite(raw).astype(float)
        counts = self.permutations.sums(defined)
        plain = ratio(self.permutations.sums(values), counts)
        adjusted = ratio(self.permutations.sums(self._less_images(values, defined)), counts)
        labels = self.permutations.in_first
        (mean_a, error_a, n_a), (mean_b, error_b, n_b) = (
            _moments(side, adjusted) for side in (labels, ~labels)
        )
        shifts = mean_a - mean_b
        middle = (_moments(labels[:1], plain)[0][0] + _moments(~labels[:1], plain)[0][0]) / 2
        t = abs(shifts) / np.sqrt(error_a + error_b + 1e-18)
        results = []
        for n, name in enumerate(measures):
            if not counts[:, n].any():
                continue
            margin = self._margin(adjusted[:, n], min(n_a[0, n], n_b[0, n]))
            difference = shifts[0, n]
            results.append(
                LevelDifference(
                    kind="mean",
                    measure=str(name),
                    difference=difference,
                    p_value=self._p_value(t[:, n]),
                    by_chance=_chance(shifts[:, n]),
                    first=middle[n] + difference / 2,
                    second=middle[n] - difference / 2,
                    low=difference - margin,
                    high=difference + margin,
                )
            )
        return results

    def of_distributions(self, rng: np.random.Generator) -> list[LevelDifference]:
        """D between equally many units of each level."""
        subsamples, results = self.permutations.equal_sizes(rng), []
        for name in MEASURES:
            measured = sample(self.paths, name)
            if not measured.values.size:
                continue
            edges = ks.quantile_edges(measured.values, BINS)
            below = ks.binned(measured, len(self.paths), edges).toarray().cumsum(axis=0).T
            counts = self.permutations.sums(below[:, -1:])
            sums = self.permutations.sums(self._less_images(below, below[:, -1:]))
            gaps = [
                ratio(a @ sums, a @ counts) - ratio(b @ sums, b @ counts) for a, b in subsamples
            ]
            distances = abs(np.array(gaps)).max(axis=2).mean(axis=0)
            results.append(self._one_sided("distribution", name, distances))
        return results

    def of_agreement(
        self, sizes_deg: np.ndarray, rng: np.random.Generator
    ) -> list[LevelDifference]:
        """How alike two observers are, in each level and across the levels."""
        pairs, correlations = _pairs_of_observers(self.paths, sizes_deg, rng)
        alike = similarity.score_pairs(self.paths, self.paths, pairs, sizes_deg, clusters=[])
        scores = {"cc": correlations, "scanmatch": alike[:, similarity.SCORES.index("scanmatch")]}
        results = []
        for name, values in scores.items():
            if not (defined := np.isfinite(values)).any():
                continue
            by_image = pd.Series(values[defined]).groupby(self.paths.image[pairs[defined, 0]])
            adjusted = values[defined] - by_image.transform("mean").to_numpy() + np.nanmean(values)
            cells, a = self.permutations.cell[pairs[defined]].T, self.permutations.in_first
            sums, counts = (
                _between_cells(v, cells, a.shape[1]) for v in (adjusted, np.ones(len(adjusted)))
            )
            first, second, across = (
                ratio(((u @ sums) * v).sum(axis=1), ((u @ counts) * v).sum(axis=1))
                for u, v in ((a, a), (~a, ~a), (a, ~a))
            )
            unequal = self._one_sided("agreement", f"{name}_within", abs(first - second))
            results += [
                unequal._replace(first=first[0], second=second[0], difference=first[0] - second[0]),
                self._one_sided("agreement", f"{name}_across", (first + second) / 2 - across),
            ]
        return results

    def _one_sided(self, kind: str, measure: str, statistic: np.ndarray) -> LevelDifference:
        p_value = self._p_value(statistic)
        return LevelDifference(kind, measure, statistic[0], p_value, _chance(statistic))

    def _less_images(self, sums: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Each scanpath's sums less what is usual on its image, so that images add no noise."""
        if not self.same_images:
            return sums
        on_image = (
            pd.DataFrame(v).groupby(self.paths.image).transform("sum") for v in (sums, counts)
        )
        return sums - counts * np.nan_to_num(ratio(*(table.to_numpy() for table in on_image)))

    def _p_value(self, statistic: np.ndarray) -> float:
        observed = self.permutations.in_first[0]
        if math.isnan(statistic[0]) or min(observed.sum(), (~observed).sum()) < 2:
            return math.nan
        # An undefined permutation counts against the finding.
        return float(1 - np.mean(statistic < statistic[0] * self._shrinkage() - 1e-9))

    def _shrinkage(self) -> float:
        """Taking out the mean of an image's few viewers leaves too little spread to permute.

        Nothing is lost if every observer is in one level and saw every image.
        """
        if not self.same_images:
            return 1.0
        viewers, alone = len(self.paths) / len(np.unique(self.paths.image)), self.permutations.alone
        complete = 1 - 1 / len(alone) if alone.all() else 1
        return min(1.0, math.sqrt((1 - 1 / viewers) / complete))

    def _margin(self, means: np.ndarray, units: float) -> float:
        """Half of Student's interval for the difference, with a unit's two cells as a pair."""
        if units < 2:
            return math.nan
        pull = np.zeros(len(means))
        for sign, side in (
            (1, self.permutations.in_first[0]),
            (-1, ~self.permutations.in_first[0]),
        ):
            side = side & np.isfinite(means)
            count = side.sum()
            pull[side] = sign * (means[side] - means[side].mean()) / math.sqrt(count * (count - 1))
        error = np.linalg.norm(np.bincount(self.permutations.unit, pull)) / self._shrinkage()
        return float(error * special.stdtrit(units - 1, 1 - ALPHA / 2))


def _moments(members: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each row of `members` and column of `values`: the mean, its variance, and the count."""
    members, known = members.astype(float), np.nan_to_num(values)
    count = members @ np.isfinite(values)
    mean = ratio(members @ known, count)
    spread = (ratio(members @ known**2, count) - mean**2).clip(0)
    return mean, ratio(spread, count - 1), count


def _between_cells(values: np.ndarray, cells: np.ndarray, count: int) -> sparse.csr_array:
    """The symmetric sums of pairs' `values`, whose two cells are the rows of `cells`."""
    one_way = sparse.csr_array((values, tuple(cells)), (count, count))
    return one_way + one_way.T


def _chance(differences: np.ndarray) -> float:
    return known_median(abs(differences[1:]))


def _pairs_of_observers(
    paths: ScanpathArrays, sizes_deg: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of two people's scanpaths on one image, and the correlation of each pair's maps."""
    groups = [members for members in paths.by_image(len(sizes_deg)) if len(members)]
    pairs, correlations = [], []
    for members in groups:
        members = rng.permutation(members)[:MOST_PER_IMAGE]
        person = paths.person[members]
        places = rng.permutation(np.argwhere(person[:, None] < person))
        places = places[: MOST_PAIRS // len(groups) + 1]
        pairs.append(members[places])
        matrix = map_correlations(paths, members, sizes_deg[paths.image[members[0]]])
        correlations.append(matrix[tuple(places.T)])
    return np.concatenate(pairs), np.concatenate(correlations)
