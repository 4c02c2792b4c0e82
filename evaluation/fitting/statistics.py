"""What scanpaths are matched by: their saccades, their returns, and their agreement with people."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gazeforage.guidance.likelihood import Trials

MOST_SCANPATHS, MOST_FIXATIONS = 20, 20  # of an image, since agreement takes every pair
NEIGHBOURS = 8
BRIEF_MS, LONG_MS = 130, 250

Values = NDArray[np.floating]


class Measured:
    """One image's scanpaths after the onset, beside the people's. Scanpath k stands for person k.

    Points are x + iy in degrees, as (scanpaths, fixations), with NaN past a scanpath's end.
    """

    def __init__(self, trials: Trials, people: Trials) -> None:
        self.points, self.people = _in_degrees(trials), _in_degrees(people)
        self.saccades = np.diff(self.points, prepend=np.nan)
        # Of the fixation that each saccade ends.
        self.durations_ms = np.where(trials.durations_ms > 0, trials.durations_ms, np.nan)[:, :-1]

    @cached_property
    def apart(self) -> Values:
        """(scanpaths, fixations, people, their fixations); NaN for a scanpath's own person."""
        distances, own = (
            np.abs(self.points[:, :, None, None] - self.people),
            range(len(self.points)),
        )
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


def after_brief(statistic: Statistic) -> Statistic:
    return lambda paths: np.where(paths.durations_ms < BRIEF_MS, statistic(paths), np.nan)


def after_long(statistic: Statistic) -> Statistic:
    return lambda paths: np.where(paths.durations_ms > LONG_MS, statistic(paths), np.nan)


def returns(paths: Measured) -> Values:
    """The distance to the nearest of its own earlier fixations, but for the last one."""
    points, earlier = paths.points, np.tri(paths.points.shape[1], k=-2, dtype=bool)
    return _ranked(np.where(earlier, np.abs(points[:, :, None] - points[:, None]), np.nan), 1)


def agreement(paths: Measured) -> Values:
    """The distance to the nearest fixation of another person."""
    return _ranked(paths.apart.reshape(*paths.points.shape, -1), 1)


def wide_agreement(paths: Measured) -> Values:
    """The distance within which several fixations of other people lie."""
    return _ranked(paths.apart.reshape(*paths.points.shape, -1), NEIGHBOURS)


def agreement_in_order(paths: Measured) -> Values:
    """The distance to the nearest of other people's fixations with the same number."""
    return _ranked(np.einsum("pfqf->pfq", paths.apart), 1)


def first_agreement(paths: Measured) -> Values:
    """The same for the first fixation alone, on which people agree most."""
    return np.where(np.arange(paths.points.shape[1]) == 0, agreement_in_order(paths), np.nan)


def _in_degrees(trials: Trials) -> NDArray[np.complex64]:
    points = trials.points @ [1, 1j] * trials.landscape.grid.cell_deg
    return np.where(trials.views >= 0, points, np.nan)[:, 1:].astype(np.complex64)


def _ranked(distances: Values, rank: int) -> Values:
    """The smallest along the last axis but for `rank - 1`; NaN if there are not so many."""
    if distances.shape[-1] < rank:
        return np.full(distances.shape[:-1], np.nan)
    return np.partition(distances, rank - 1)[..., rank - 1]
