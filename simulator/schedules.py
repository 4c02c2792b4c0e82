"""Which scanpaths to make on a still image, and making them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazeforage.guidance.batch import Plan, plan_scanpaths, sample_scanpaths
from gazeforage.guidance.fixations import Fixations, positions
from gazeforage.guidance.likelihood import Trials, draw_hidden
from gazeforage.guidance.parameters import WalkParameters
from gazeforage.guidance.priority import kept_off_zeros
from gazeforage.guidance.walk import observer_kinds
from gazeforage.settings import Viewing
from gazeforage.stopping import Stopping
from gazeforage.variety import CANDIDATES, most_typical
from gazeforage.worlds.still import StillWorld

Doubles = NDArray[np.float64]
Integers = NDArray[np.int64]


class Schedule(NamedTuple):
    """A row for each scanpath on one image. It ends at the first of its two limits."""

    numbers: Integers  # distinct, from 1: its random stream, and its `observer` in the result
    people: Integers  # from 1: a person is of one kind of observer on all images
    repeats: Integers  # from 1: typical scanpaths of one repeat are chosen from the same samples
    fixations: Doubles  # after the given ones; or infinite
    duration_ms: Doubles  # or infinite
    starts: Doubles | None = None  # (scanpaths, 2) in pixels; by default the middle
    # The mean duration that each scanpath must have, as a share of the usual one; or NaN.
    slowness: Doubles | None = None

    @classmethod
    def of(cls, viewing: Viewing, observers: range) -> "Schedule":
        """The same viewing for each of these observers."""
        numbers = np.arange(observers.start, observers.stop, observers.step, dtype=np.int64)
        fixations = np.full(len(numbers), viewing.fixations or np.inf, float)
        duration_ms = np.full(len(numbers), 1000 * (viewing.duration or np.inf))
        starts = np.tile(viewing.start, (len(numbers), 1)) if viewing.start else None
        return cls(numbers, numbers, numbers, fixations, duration_ms, starts)


class StillSampler(NamedTuple):
    """A walk on a still world. `key` gives the random streams, and `seed` deals out the kinds."""

    walk: WalkParameters
    world: StillWorld
    seed: int
    key: np.uint64
    history: Doubles | None = None  # rows of x, y and ms (0 if unknown) that every scanpath has
    stopping: Stopping | None = None

    def sample(self, schedule: Schedule) -> Fixations:
        grid, given = self.world.maps.grid, self._given(schedule)
        plan = plan_scanpaths(
            self.walk,
            self.world.fixed,
            self.seed,
            schedule.numbers,
            np.minimum(schedule.fixations + self._last_given, self._patience(schedule)),
            schedule.duration_ms,
            None if given is None else given[:, 0],
        )
        plan = plan._replace(kinds=observer_kinds(self.walk, self.seed, schedule.people))
        if self.history is not None:
            plan = self._continuing(plan, self.history)
        rows = sample_scanpaths(self.walk, self.world.fixed, plan, self.key, self.world.view)
        drawn = rows["index"] > self._last_given
        if given is not None:  # as they were given, and not rounded by way of the grid
            if (~drawn).sum() < given[..., 0].size:
                raise ValueError(
                    "the history alone lasts longer than the viewing time, which counts from its "
                    "first fixation; give a longer duration, or a number of further fixations"
                )
            rows["x"][~drawn], rows["y"][~drawn] = given.reshape(-1, 2).T
        if self.world.priority:
            points = kept_off_zeros(positions(rows[drawn]), self.world.priority, grid)
            rows["x"][drawn], rows["y"][drawn] = points.T
        return self.stopping.cut(rows, self._last_given) if self.stopping else rows

    def outcomes(self, schedule: Schedule, rows: Fixations) -> dict[int, str] | None:
        """How each of the schedule's searches has ended, by its number. None without a task."""
        if not self.stopping:
            return None
        last = rows[np.diff(rows["observer"], append=0) != 0]
        ends = self.stopping.outcomes(positions(last), last["index"], self._patience(schedule))
        return dict(zip(last["observer"].tolist(), ends.tolist(), strict=True))

    def typical(self, schedule: Schedule, ppd: float) -> Fixations:
        """For each row, the most typical of many scanpaths that have its start and its length."""
        groups: dict[tuple[object, ...], list[int]] = {}
        for row, (repeat, timed) in enumerate(
            zip(schedule.repeats, np.isinf(schedule.fixations), strict=True)
        ):
            start = () if schedule.starts is None else schedule.starts[row]
            groups.setdefault((repeat, timed, *start), []).append(row)
        chosen = {}
        for members in groups.values():
            candidates = self.sample(_candidates_for(schedule, members))
            for row in members:
                counted = candidates["index"] <= schedule.fixations[row] + self._last_given
                in_time = candidates["onset_ms"] < schedule.duration_ms[row]
                chosen[row] = most_typical(candidates[counted & in_time], ppd)
                chosen[row]["observer"] = schedule.numbers[row]
        return np.concatenate([chosen[row] for row in sorted(chosen)])

    @property
    def _last_given(self) -> int:
        return 0 if self.history is None else len(self.history) - 1

    def _patience(self, schedule: Schedule) -> Doubles | float:
        if not self.stopping:
            return np.inf
        return self.stopping.patience(self.seed, schedule.people).clip(self._last_given + 1)

    def _given(self, schedule: Schedule) -> Doubles | None:
        """(scanpaths, given fixations, 2) in pixels, unless all just start in the middle."""
        if self.history is not None:
            return np.tile(self.history[:, :2], (len(schedule.numbers), 1, 1))
        return None if schedule.starts is None else schedule.starts[:, None]

    def _continuing(self, plan: Plan, history: Doubles) -> Plan:
        """The history tells of the kind of observer and the last action, as in the likelihood."""
        count, points = len(plan.observers), history[:, :2]
        plan = plan._replace(
            given_cells=np.tile(self.world.maps.grid.to_cells(points), (count, 1, 1)),
            given_ms=np.tile(history[:, 2], (count, 1)),
        )
        if len(history) == 1:
            return plan
        shares = [
            np.random.default_rng([int(self.key), number]).random(len(history) + 1)
            for number in plan.observers.tolist()
        ]
        seen = Trials.of([history], self.world.fixed, self.world.view)
        kinds, actions = draw_hidden(self.walk, seen, np.array(shares))
        return plan._replace(kinds=kinds, given_actions=actions)


def _candidates_for(schedule: Schedule, members: list[int]) -> Schedule:
    """Observers of every kind, with the start of these rows, who view for as long as any does."""
    first = members[0]
    numbers = (schedule.repeats[first] - 1) * CANDIDATES + np.arange(1, CANDIDATES + 1)
    return Schedule(
        numbers,
        numbers,
        numbers,
        np.full(CANDIDATES, schedule.fixations[members].max()),
        np.full(CANDIDATES, schedule.duration_ms[members].max()),
        None if schedule.starts is None else np.tile(schedule.starts[first], (CANDIDATES, 1)),
    )
