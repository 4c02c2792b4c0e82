"""Each observer's means in each level, recorded beside simulated."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import stdtrit

from gazeforage.evaluation.metrics.bootstrap import ALPHA, Estimate
from gazeforage.evaluation.report import text_tables
from gazeforage.evaluation.report.figures import style
from gazeforage.evaluation.report.labels import TRIAL_LABELS
from gazeforage.evaluation.results import Results


def draw_levels(figure: Figure, results: Results) -> None:
    if not results.levels:
        return
    sets, styles = text_tables.sets_by_level(results), style.styles(results)
    names = [name for name in TRIAL_LABELS if results.human.measures[name].notna().any()]
    rows = -(-len(names) // 3)
    figure.set_size_inches(style.WIDTH_IN, rows * (0.7 + 0.24 * len(sets)))
    for number, name in enumerate(names):
        axes, label = figure.add_subplot(rows, 3, number + 1), TRIAL_LABELS[name]
        for row, (_, one, recorded) in enumerate(sets):
            means = one.measures[name].groupby(one.paths.person).mean().dropna()
            _draw_observers(
                axes, means, row, "black" if one is recorded else styles[one.name]["color"]
            )
        style.as_dot_plot(axes, label.text, "%" in label.spec)
        style.name_rows(axes, [text for text, _, _ in sets])
        axes.tick_params(labelleft=number % 3 == 0)


def _draw_observers(axes: Axes, means: pd.Series, row: int, colour: str) -> None:
    offsets = np.linspace(0.14, 0.36, len(means))
    axes.scatter(means, row + offsets, s=5, color=colour, alpha=0.45, linewidths=0)
    margin = stdtrit(len(means) - 1, 1 - ALPHA / 2) * means.sem()
    mean = means.mean()
    style.draw_estimate(axes, Estimate(mean, mean - margin, mean + margin), row - 0.05, colour)
