"""The main scores of every set, with the closest model first."""

import math

from matplotlib.figure import Figure

from gazeforage.evaluation.report import text_tables
from gazeforage.evaluation.report.figures import style
from gazeforage.evaluation.report.labels import MAIN_SCORES
from gazeforage.evaluation.results import Results

_LOWER_IS_CLOSER = ("classifier.auc", "amplitude.ks_distance")


def draw_ranking(figure: Figure, results: Results) -> None:
    if not results.models:
        return
    sets, styles = text_tables.in_order(results), style.styles(results)
    keys = [
        k for k in MAIN_SCORES if any(not math.isnan(m.scores[k].value) for m in results.models)
    ]
    figure.set_size_inches(style.WIDTH_IN, 0.8 + 0.24 * len(sets))
    panels = figure.subplots(1, len(keys), sharey=True, squeeze=False)[0]
    for axes, key in zip(panels, keys, strict=True):
        axes.axvline(results.human.scores[key].value, color="0.75", linewidth=0.8, zorder=0)
        for row, one in enumerate(sets):
            style.draw_estimate(axes, one.scores[key], row, styles[one.name]["color"])
        style.as_dot_plot(axes, MAIN_SCORES[key].text)
        closer = "lower is closer" if key in _LOWER_IS_CLOSER else "higher is closer"
        axes.set_xlabel(closer, color="0.4")
    style.name_rows(panels[0], [one.label for one in sets])
