"""A comparison as small tables of text, for the terminal and the page."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import pandas as pd

from gazeforage.evaluation.metrics.bootstrap import ALPHA, Estimate
from gazeforage.evaluation.report.labels import (
    MAIN_SCORES,
    REGION_LABELS,
    UNDEFINED,
    ScoreLabel,
    level_test_label,
)
from gazeforage.evaluation.results import BlindBaseline, Results, ScoredSet

SHOWN_REGIONS = 12


class Cell(NamedTuple):
    """`notable` marks a difference that the data show."""

    value: str
    interval: str = ""
    notable: bool = False

    @classmethod
    def of(cls, estimate: Estimate, label: ScoreLabel, is_difference: bool = False) -> "Cell":
        notable = is_difference and (estimate.low > 0 or estimate.high < 0)
        return cls(label.number(estimate.value), label.interval(estimate), notable)

    def __str__(self) -> str:
        return f"{self.value} {self.interval}".strip() + " *" * self.notable


class TextTable(NamedTuple):
    headings: list[str]
    rows: list[tuple[str, list[Cell]]]

    @classmethod
    def of(cls, headings: Iterable[str], rows: Iterable[tuple[str, list[Cell]]]) -> "TextTable":
        """The table less the columns, and then the rows, that have no value."""
        headings, rows = list(headings), list(rows)
        kept = [n for n in range(len(headings)) if _has_value(cells[n] for _, cells in rows)]
        rows = [(name, [cells[n] for n in kept]) for name, cells in rows if _has_value(cells)]
        return cls([headings[n] for n in kept], rows)

    @classmethod
    def of_frame(cls, frame: pd.DataFrame) -> "TextTable":
        return cls.of(
            frame.columns, ((str(n), list(map(Cell, row))) for n, row in frame.iterrows())
        )

    def to_frame(self) -> pd.DataFrame:
        cells = [list(map(str, row)) for _, row in self.rows]
        return pd.DataFrame(cells, [name for name, _ in self.rows], self.headings)


def _has_value(cells: Iterable[Cell]) -> bool:
    return any(cell.value not in (UNDEFINED, "") for cell in cells)


def in_order(results: Results) -> list[ScoredSet | BlindBaseline]:
    """The models from the closest on, between the two references."""
    return [results.human, *results.ranking, results.blind]


def scores(results: Results, labels: Mapping[str, ScoreLabel] = MAIN_SCORES) -> TextTable:
    rows = [
        (one.label, [Cell.of(one.scores[key], label) for key, label in labels.items()])
        for one in in_order(results)
    ]
    return TextTable.of((label.text for label in labels.values()), rows)


def differences(results: Results, only_best: bool = False) -> TextTable:
    """Between every two models, or between the closest and each other one."""
    rows = [
        (
            f"{first.label} - {second.label}",
            [Cell.of(first.scores[k] - second.scores[k], v, True) for k, v in MAIN_SCORES.items()],
        )
        for first, second in results.pairs
        if second is not results.human and (first is results.ranking[0] or not only_best)
    ]
    return TextTable.of((label.text for label in MAIN_SCORES.values()), rows)


def sets_by_level(results: Results) -> list[tuple[str, ScoredSet, ScoredSet]]:
    """A label, a set and its recorded counterpart; each level apart, where there are levels."""
    if not results.levels:
        return [(one.label, one, results.human) for one in (results.human, *results.ranking)]
    return [
        (name if one is level.human else f"{name}: {one.label}", one, level.human)
        for name, level in results.levels.items()
        for one in (level.human, *level.models)
    ]


def region(results: Results, name: str) -> TextTable:
    """A model's value is notable if it differs from the recorded one."""
    rows = []
    for label, one, recorded in sets_by_level(results):
        cells = []
        for measure, written in REGION_LABELS.items():
            mean, theirs = (region_mean(side, name, measure) for side in (one, recorded))
            differs = one is not recorded and Cell.of(mean - theirs, written, True).notable
            cells.append(Cell.of(mean, written)._replace(notable=differs))
        rows.append((label, cells))
    return TextTable.of((label.text for label in REGION_LABELS.values()), rows)


def region_mean(one: ScoredSet, name: str, measure: str) -> Estimate:
    return one.visits.means.get((name, measure), Estimate()) if one.visits else Estimate()


def region_title(results: Results, name: str) -> str:
    assert results.human.visits is not None
    trials = results.human.visits.trials
    trials = trials[trials["region"] == name]
    count = len(set(results.human.paths.image[trials["scanpath"]]))
    area = trials["area_share"].mean()
    covers = "" if math.isnan(area) else f", where it covers {area:.1%}"
    return f"{name}: on {count:,} image{'s' * (count != 1)}{covers}"


def level_tests(results: Results, one: ScoredSet) -> dict[str, TextTable]:
    """A table for each pair of levels in one set, by its title."""
    tests, tables = results.level_tests, {}
    pairs = tests[tests["set"] == one.name].groupby(["first_level", "second_level"], sort=False)
    for (first, second), found in pairs:
        who = "recorded" if one is results.human else one.label
        headings = [str(first), str(second), "Difference", "p", "q"]
        rows = map(_level_test_row, found.to_dict("records"))
        tables[f"{first} against {second}: {who}"] = TextTable.of(headings, rows)
    return tables


def _level_test_row(test: dict) -> tuple[str, list[Cell]]:
    label, share = level_test_label(test["measure"], test["region"]), ScoreLabel("", ".4f")
    sides = [
        Cell("" if math.isnan(test[s]) else label.number(test[s])) for s in ("first", "second")
    ]
    difference = Cell.of(Estimate(test["difference"], test["low"], test["high"]), label)
    if test["kind"] == "distribution":
        difference = difference._replace(interval=f"(by chance {label.number(test['by_chance'])})")
    q_value = Cell(share.number(test["q_value"]), notable=test["q_value"] <= ALPHA)
    return label.text, [*sides, difference, Cell(share.number(test["p_value"])), q_value]


def dropped(one: ScoredSet) -> str:
    return ", ".join(f"{n:,} {reason}" for reason, n in one.dataset.dropped.items()) or "nothing"
