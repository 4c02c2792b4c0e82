"""Fit a model's parameters for each group, condition or observer, and test their differences."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from gazeforage.evaluation.fitting.durations import MEAN
from gazeforage.evaluation.fitting.free_parameters import (
    FreeParameters,
    Vector,
    spatial_names,
)
from gazeforage.evaluation.fitting.hierarchy import MixedModel, Prior, QuadraticTrials
from gazeforage.evaluation.fitting.recorded import Recorded, in_threads
from gazeforage.evaluation.fitting.scores import bits_by_trial, mean_bits
from gazeforage.evaluation.fitting.uncertainty import StandardErrors, holm
from gazeforage.guidance.gradient import log_likelihood_slopes
from gazeforage.guidance.parameters import WalkParameters
from gazeforage.model import Model

EACH_OBSERVER, EVERYONE = "observer", "all"
MOST_LEVELS, MOST_OBSERVERS = 12, 1000
MOST_ROUNDS = 8
SETTLED = 0.6  # standard errors that the means move in the last round; noise alone gives half
SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class GroupFit:
    """Parameters for each level of a column, in their own units and with 95% intervals.

    Attributes
    ----------
    column : str
        What the trials were split by. With `observer`, each observer is a level, and the level
        `all` is their mean.
    estimates : DataFrame
        `level`, `parameter`, `value`, `low`, `high`, and whether the data have `determined` it.
    differences : DataFrame
        `level`, `other`, `parameter`, the `difference` of level less other, `low`, `high`, `p`,
        and `p_holm`, which is adjusted for all tests in the table.
    observers : DataFrame
        `observer`, `level`, `parameter`, `value`, `low` and `high`, partially pooled.
    models : dict of str to Model
        The typical observer of each level, ready to simulate.
    """

    column: str
    estimates: pd.DataFrame
    differences: pd.DataFrame
    observers: pd.DataFrame
    models: dict[str, Model]

    @property
    def findings(self) -> pd.DataFrame:
        """The differences that are significant at 0.05 after Holm's adjustment."""
        return self.differences[self.differences["p_holm"] < SIGNIFICANCE]


def check_levels(images: Sequence[pd.DataFrame], column: str, by_observer: bool) -> None:
    """Raise unless the fixations of `by_image` can be fitted by this column."""
    people, levels = ({v for rows in images for v in rows[c].unique()} for c in ("person", "level"))
    if len(people if by_observer else levels) < 2:
        raise ValueError(f"all trials have the same {column}, so there is nothing to compare")
    if len(levels) > MOST_LEVELS:
        raise ValueError(
            f"{column} has {len(levels)} levels, and at most {MOST_LEVELS} can be compared; "
            "bin them, or use --by observer and relate its estimates to them"
        )
    if len(people) > MOST_OBSERVERS:
        raise ValueError(f"{len(people)} observers are more than the limit of {MOST_OBSERVERS}")


class GroupFitter:
    """Fits each cell, which is one observer in one level, starting from a fit to everyone."""

    def __init__(self, pooled: WalkParameters, recordings: Sequence[Recorded]) -> None:
        timed = MEAN not in pooled.fixed and any(
            (r.durations_ms[:, 1:] > 0).any() for r in recordings
        )
        self.spatial = spatial_names(pooled)
        self.free = FreeParameters(replace(pooled, observers=({},)), self.spatial + [MEAN] * timed)
        self.prior = Prior(self.free.origin, self.free.prior_sd)
        self.people = sorted({str(p) for r in recordings for p in r.people}, key=_natural)
        self.levels = sorted({str(v) for r in recordings for v in r.levels}, key=_natural)
        self.images = [recorded.image for recorded in recordings]
        self.cells: dict[tuple[int, int], list[Recorded]] = {}
        for recorded in recordings:
            for person, level in dict.fromkeys(zip(recorded.people, recorded.levels, strict=True)):
                own = recorded.only((recorded.people == person) & (recorded.levels == level))
                cell = self.people.index(person), self.levels.index(level)
                self.cells.setdefault(cell, []).append(own)
        self.mixed = self._maximise()

    def result(self, column: str, model: Model) -> GroupFit:
        """The tables, and `model` with each level's parameters."""
        mixed, values_at = self.mixed, self.free.values_at
        if column == EACH_OBSERVER:
            levels, points = [EVERYONE, *self.people], self._observer_points()
            pairs = [(person, 0) for person in range(1, len(levels))]
            errors, difference_errors = self._observer_errors()
        else:
            levels, points, each = self.levels, mixed.means, np.eye(len(self.levels))
            pairs = list(combinations(range(len(levels)), 2))
            errors = mixed.errors(each)
            difference_errors = mixed.errors(np.array([each[a] - each[b] for a, b in pairs]))
        margins = errors.margins.reshape(points.shape)
        variances = np.diag(mixed.covariance).reshape(mixed.means.shape)
        estimates = self._table(
            {"level": levels},
            value=values_at(points),
            low=values_at(points - margins),
            high=values_at(points + margins),
            determined=np.broadcast_to(self.free.is_determined(variances), points.shape),
        )
        models = {
            level: replace(
                model,
                name=f"{model.name}-{level}",
                walk=replace(self.free.walk_at(point), fixed=model.walk.fixed),
            )
            for level, point in zip(levels, points, strict=True)
        }
        differences = self._differences(levels, points, pairs, difference_errors)
        return GroupFit(column, estimates, differences, self._cell_table(), models)

    def held_out_bits(self, folds: Sequence[Collection[str]]) -> pd.Series:
        """Bits on each fold's images, from each cell's parameters as the other images give them."""
        trials, work = self.mixed.trials, []
        for fold in folds:
            is_held = np.isin(self.images, list(fold))[trials.images]
            mixed = MixedModel(trials.only(~is_held), self.prior, self.mixed.spread)
            for point, recordings in zip(
                self._cell_points(mixed), self.cells.values(), strict=True
            ):
                if held := [recorded for recorded in recordings if recorded.image in fold]:
                    work.append((self.free.walk_at(point), held))
        return mean_bits(pd.concat(in_threads(lambda job: bits_by_trial(*job), work)))

    def _maximise(self) -> MixedModel:
        points = np.tile(self.free.origin, (len(self.cells), 1))
        means, spread = self.free.origin, self.prior.sd / 5
        for _ in range(MOST_ROUNDS):
            mixed = MixedModel(self._expand(points), self.prior, spread)
            mixed.estimate_spread()
            steps = np.clip(self._cell_points(mixed), *self.free.bounds) - points
            excess = np.abs(steps / self.free.longest_step).max(1, keepdims=True)
            points = points + steps / np.maximum(excess, 1)
            moved = (mixed.means - means).ravel() / np.sqrt(np.diag(mixed.covariance))
            means, spread = mixed.means, mixed.spread
            if np.mean(moved**2) < SETTLED**2 and excess.max() <= 1:
                break
        return mixed

    def _expand(self, points: Vector) -> QuadraticTrials:
        """Each trial's log likelihood to second order, about its cell's point."""
        jobs = list(zip(points, self.cells.values(), strict=True))
        linear, information = zip(
            *in_threads(lambda job: self._expand_cell(*job), jobs), strict=True
        )
        numbers = {image: number for number, image in enumerate(self.images)}
        labels = [
            (*cell, numbers[recorded.image])
            for cell, recordings in self.cells.items()
            for recorded in recordings
            for _ in recorded.people
        ]
        people, levels, images = np.array(labels).T
        return QuadraticTrials(
            people, levels, images, np.concatenate(linear), np.concatenate(information)
        )

    def _expand_cell(self, point: Vector, recordings: Sequence[Recorded]) -> tuple[Vector, Vector]:
        walk, trials = self.free.walk_at(point), [recorded.trials for recorded in recordings]
        kinds = np.zeros(sum(len(recorded.people) for recorded in recordings), np.int64)
        slopes = log_likelihood_slopes(walk, trials, kinds, self.spatial)[1].astype(float)
        slopes = np.pad(slopes, [(0, 0), (0, 0), (0, len(point) - len(self.spatial))])
        gradient, information = slopes.sum(1), slopes.mT @ slopes
        if MEAN in self.free.names:
            # The mean of the log durations, with the spread that they have about it.
            rows = [row[row > 0] for r in recordings for row in r.durations_ms[:, 1:]]
            variance = np.var(walk.duration_quantiles) + 1e-6
            gradient[:, -1] = [(np.log(row) - point[-1]).sum() / variance for row in rows]
            information[:, -1, -1] = [len(row) / variance for row in rows]
        return gradient + information @ point, information

    def _cell_points(self, mixed: MixedModel) -> Vector:
        return np.array(
            [mixed.means[level] + mixed.offsets[person] for person, level in self.cells]
        )

    def _cell_table(self) -> pd.DataFrame:
        mixed, values_at, (people, levels) = (
            self.mixed,
            self.free.values_at,
            np.array([*self.cells]).T,
        )
        count = len(self.free.names)
        of_level = np.split(np.eye(len(self.levels) * count), len(self.levels), axis=1)
        variances = np.array([mixed.offset_variances(weights) for weights in of_level])
        points, margins = self._cell_points(mixed), 1.96 * np.sqrt(variances[levels, people])
        return self._table(
            {
                "observer": [self.people[p] for p in people],
                "level": [self.levels[v] for v in levels],
            },
            value=values_at(points),
            low=values_at(points - margins),
            high=values_at(points + margins),
        )

    def _observer_points(self) -> Vector:
        return np.vstack([self.mixed.means, self.mixed.means + self.mixed.offsets])

    def _observer_errors(self) -> tuple[StandardErrors, StandardErrors]:
        """Of the mean and each observer's values, and of each observer's offsets."""
        mean = self.mixed.errors(np.eye(1))
        own, offsets = (
            np.sqrt(self.mixed.offset_variances(weight * np.eye(len(mean.errors)))).ravel()
            for weight in (1, 0)
        )
        degrees = np.tile(mean.degrees, len(self.people) + 1)
        return (
            StandardErrors(np.concatenate([mean.errors, own]), degrees),
            StandardErrors(offsets, degrees[: len(offsets)]),
        )

    def _differences(
        self,
        levels: Sequence[str],
        points: Vector,
        pairs: Sequence[tuple[int, int]],
        errors: StandardErrors,
    ) -> pd.DataFrame:
        first, second = (
            np.clip(points[list(s)], *self.free.bounds) for s in zip(*pairs, strict=True)
        )
        difference = self.free.values_at(first) - self.free.values_at(second)
        # Shapes are tested by their logarithms. The logarithmic mean takes that to their own units.
        middle, gap = self.free.values_at(first), first - second
        per_unit = np.divide(
            difference, gap, out=np.where(self.free.is_shape, middle, 1), where=gap != 0
        )
        margins = errors.margins.reshape(gap.shape) * per_unit
        p_values = errors.p_values(gap.ravel())
        return self._table(
            {"level": [levels[a] for a, _ in pairs], "other": [levels[b] for _, b in pairs]},
            difference=difference,
            low=difference - margins,
            high=difference + margins,
            p=p_values,
            p_holm=holm(p_values),
        )

    def _table(self, labels: Mapping[str, Sequence[str]], **values: np.ndarray) -> pd.DataFrame:
        """A row for each row of `labels` and each parameter."""
        rows = pd.DataFrame(labels).merge(pd.DataFrame({"parameter": self.free.names}), how="cross")
        return rows.assign(**{name: column.ravel() for name, column in values.items()})


def _natural(label: str) -> tuple[int, str]:
    """Sorts 2 before 10."""
    return len(label) if label.isdigit() else 0, label
