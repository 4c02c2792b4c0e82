"""What scanpaths are matched by: their saccades, their returns, and their agreement with people."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gazeforage.guidance.kernels import TYPICAL_SHIFT_DEG
from gazeforage.guidance.likelihood import Trials
from gazeforage.guidance.memory import TYPICAL_DURATION_MS

NEIGHBOURS = 8
BRIEF_MS, LONG_MS = 130, 250
SHORT_DEG, RETURN_DEG = 2.0, 1.5

Values = NDArray[np.floating]


class Measured:
    """One image's scanpaths after the onset, beside the people's. Scanpath k stands for person k.

    Points are x + iy in degrees from the middle, as (scanpaths, fixations), with NaN past a
    scanpath's end. Without `people`, the statistics of agreement have no values.
    """

    def __init__(self, trials: Trials, people: Trials | None) -> None:
        self.points = _in_degrees(trials)
        self.people = self.points[:0] if people is None else _in_degrees(people)
        self.saccades = np.diff(self.points, prepend=np.nan)
        self.index = np.arange(1, self.points.shape[1] + 1)
        # Of the fixation that each saccade ends.
        self.durations_ms = np.where(trials.durations_ms > 0, trials.durations_ms, np.nan)[:, :-1]

    @cached_property
    def apart(self) -> Values:
        """(scanpaths, fixations, people, their fixations); NaN for a scanpath's own person."""
        distances = np.abs(self.points[:, :, None, None] - self.people)
        own = range(len(self.people))
        distances[own, :, own] = np.nan
        return distances


# A value for each fixation, or NaN.
Statistic = Callable[[Measured], Values]


def amplitudes(paths: Measured) -> Values:
    return np.abs(paths.saccades)


def turns(paths: Measured) -> Values:
    return np.abs(np.angle(paths.saccades * np.roll(paths.saccades, 1, axis=1).conj()))


def steepness(paths: Measured) -> Values:
    """How far each saccade is from the horizontal."""
    return np.abs(np.sin(np.angle(paths.saccades)))


def directions(paths: Measured) -> Values:
    return np.angle(paths.saccades)


def timed_amplitudes(paths: Measured) -> Values:
    """Above 0 for a long saccade after a long fixation, and for a short one after a brief one."""
    lengths = (amplitudes(paths) + 0.1) / TYPICAL_SHIFT_DEG
    return np.log(lengths) * np.log(paths.durations_ms / TYPICAL_DURATION_MS)


def height(paths: Measured) -> Values:
    return paths.points.imag


def eccentricity(paths: Measured) -> Values:
    return np.abs(paths.points)


def returns(paths: Measured) -> Values:
    """The distance to the nearest of its own earlier fixations, but for the last one."""
    points, earlier = paths.points, np.tri(paths.points.shape[1], k=-2, dtype=bool)
    return _ranked(np.where(earlier, np.abs(points[:, :, None] - points[:, None]), np.nan), 1)


def immediate_returns(paths: Measured) -> Values:
    """The distance to the fixation before the last one."""
    return np.abs(paths.saccades + np.roll(paths.saccades, 1, axis=1))


def agreement(paths: Measured) -> Values:
    """The distance to the nearest fixation of another person."""
    return _ranked(_of_all_people(paths.apart), 1)


def wide_agreement(paths: Measured) -> Values:
    """The distance within which several fixations of other people lie."""
    return _ranked(_of_all_people(paths.apart), NEIGHBOURS)


def agreement_in_order(paths: Measured) -> Values:
    """The distance to the nearest of other people's fixations with the same number."""
    same = np.eye(paths.points.shape[1], paths.people.shape[1], dtype=bool)[:, None]
    return _ranked(_of_all_people(np.where(same, paths.apart, np.nan)), 1)


def route_agreement(paths: Measured) -> Values:
    """The distance to the nearest saccade of another person, summed over both of its ends."""
    both_ends = np.full_like(paths.apart, np.nan)
    both_ends[:, 1:, :, 1:] = paths.apart[:, 1:, :, 1:] + paths.apart[:, :-1, :, :-1]
    return _ranked(_of_all_people(both_ends), 1)


def first(statistic: Statistic) -> Statistic:
    return _only(statistic, lambda paths: paths.index == 1)


def early(statistic: Statistic) -> Statistic:
    return _only(statistic, lambda paths: np.isin(paths.index, (2, 3)))


def after_brief(statistic: Statistic) -> Statistic:
    return _only(statistic, lambda paths: paths.durations_ms < BRIEF_MS)


def after_long(statistic: Statistic) -> Statistic:
    return _only(statistic, lambda paths: paths.durations_ms > LONG_MS)


def when_short(statistic: Statistic) -> Statistic:
    return _only(statistic, lambda paths: amplitudes(paths) < SHORT_DEG)


def when_returning(statistic: Statistic) -> Statistic:
    return _only(statistic, lambda paths: returns(paths) < RETURN_DEG)


def _only(statistic: Statistic, holds: Callable[[Measured], NDArray[np.bool_]]) -> Statistic:
    return lambda paths: np.where(holds(paths), statistic(paths), np.nan)


def _in_degrees(trials: Trials) -> NDArray[np.complex64]:
    grid = trials.landscape.grid
    points = (trials.points - [grid.columns / 2, grid.rows / 2]) @ [1, 1j] * grid.cell_deg
    return np.where(trials.views >= 0, points, np.nan)[:, 1:].astype(np.complex64)


def _of_all_people(distances: Values) -> Values:
    scanpaths, fixations, people, theirs = distances.shape
    return distances.reshape(scanpaths, fixations, people * theirs)


def _ranked(distances: Values, rank: int) -> Values:
    """The smallest along the last axis but for `rank - 1`; NaN if there are not so many."""
    if distances.shape[-1] < rank:
        return np.full(distances.shape[:-1], np.nan)
    return np.partition(distances, rank - 1)[..., rank - 1]


OF_ONE_SCANPATH = (
    *(amplitudes, turns, directions, steepness, height, eccentricity, returns, immediate_returns),
    *(first(eccentricity), early(amplitudes), when_short(turns)),
    *(after(statistic) for after in (after_brief, after_long) for statistic in (amplitudes, turns)),
)
OF_AGREEMENT = (
    *(agreement, wide_agreement, agreement_in_order, route_agreement, first(agreement_in_order)),
    *(only(wide_agreement) for only in (early, when_short, when_returning)),
)
