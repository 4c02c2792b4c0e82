"""A comparison as tidy tables, for other programs."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from gazeforage.evaluation.metrics.bootstrap import Estimate
from gazeforage.evaluation.regions.visits import REGION_MEASURES
from gazeforage.evaluation.results import Results

_ESTIMATE = ["value", "low", "high"]


def tables(results: Results) -> dict[str, pd.DataFrame]:
    """With levels, a summary has the column `level`, which is empty for all trials together."""
    found = {name: _with_levels(make, results) for name, make in _SUMMARIES.items()}
    found |= {
        "by_trial": by_trial(results),
        "regions_by_trial": regions_by_trial(results),
        "level_differences": level_differences(results),
    }
    return {name: table for name, table in found.items() if len(table)}


def scores(results: Results) -> pd.DataFrame:
    rows = [
        (one.name, key, *_numbers(estimate))
        for one in results.sets
        for key, estimate in one.scores.estimates.items()
    ]
    return pd.DataFrame(rows, columns=["set", "score", *_ESTIMATE]).dropna(subset="value")


def differences(results: Results) -> pd.DataFrame:
    """The first set's score less the second's."""
    rows = [
        (first.name, second.name, key, *_numbers(estimate - second.scores[key]))
        for first, second in results.pairs
        for key, estimate in first.scores.estimates.items()
    ]
    columns = ["first", "second", "score", "difference", "low", "high"]
    return pd.DataFrame(rows, columns=columns).dropna(subset="difference")


def by_image(results: Results) -> pd.DataFrame:
    if not results.paired:
        return pd.DataFrame()
    keys = {"image": results.images}
    return _stacked({one.name: pd.DataFrame(keys | one.scores.by_image) for one in results.sets})


def by_observer(results: Results) -> pd.DataFrame:
    """Each set's scores against each human observer."""
    keys = {"observer": np.sort(results.human.dataset.people().unique())}
    table = _stacked(
        {one.name: pd.DataFrame(keys | one.scores.by_observer) for one in results.sets}
    )
    return table if table.shape[1] > 2 else pd.DataFrame()


def by_trial(results: Results) -> pd.DataFrame:
    """Each scanpath with its trial's columns and its own measures."""
    sets = [*results.models, results.human]
    return _stacked({one.name: _beside(one.dataset.trials, one.measures) for one in sets})


def regions(results: Results) -> pd.DataFrame:
    """Each mean, and for a model how far it is from the recorded one."""
    recorded = results.human.visits.means if results.human.visits else {}
    rows = [
        (
            one.name,
            *key,
            *_numbers(mean),
            *_numbers(mean - recorded[key] if is_model else Estimate()),
        )
        for is_model, sets in ((True, results.models), (False, [results.human]))
        for one in sets
        for key, mean in (one.visits.means if one.visits else {}).items()
    ]
    minus = ["difference", "difference_low", "difference_high"]
    return pd.DataFrame(rows, columns=["set", "region", "measure", *_ESTIMATE, *minus])


def transitions(results: Results) -> pd.DataFrame:
    sets = [*results.models, results.human]
    return _stacked({one.name: one.visits.transitions for one in sets if one.visits})


def regions_by_trial(results: Results) -> pd.DataFrame:
    columns, parts = ["region", "area_share", *REGION_MEASURES], {}
    for one in (*results.models, results.human):
        if one.visits and len(visits := one.visits.trials):
            trials = one.dataset.trials.iloc[visits["scanpath"]].reset_index(drop=True)
            parts[one.name] = _beside(trials, visits[columns])
    return _stacked(parts)


def level_differences(results: Results) -> pd.DataFrame:
    columns = [
        *("set", "first_level", "second_level", "kind", "measure", "region", "first", "second"),
        *("difference", "low", "high", "by_chance", "p_value", "q_value"),
    ]
    return results.level_tests.reindex(columns=columns)


_SUMMARIES = {
    make.__name__: make
    for make in (scores, differences, by_image, by_observer, regions, transitions)
}


def _numbers(estimate: Estimate) -> tuple[float, float, float]:
    return estimate.value, estimate.low, estimate.high


def _beside(trials: pd.DataFrame, measures: pd.DataFrame) -> pd.DataFrame:
    """A column of the user's with the name of a measure gets the ending _given."""
    return trials.rename(columns={name: f"{name}_given" for name in measures}).join(measures)


def _stacked(parts: dict[str, pd.DataFrame], column: str = "set") -> pd.DataFrame:
    """One table, whose first column names the part. Columns without a value are left out."""
    kept = {name: part.dropna(axis=1, how="all") for name, part in parts.items() if len(part)}
    if not kept:
        return pd.DataFrame()
    table = pd.concat(kept).rename(columns={column: f"{column}_given"})
    return table.droplevel(1).reset_index(names=column)


def _with_levels(make: Callable[[Results], pd.DataFrame], results: Results) -> pd.DataFrame:
    if not results.levels:
        return make(results)
    parts = {"": results, **results.levels}
    return _stacked({level: make(part) for level, part in parts.items()}, "level")
