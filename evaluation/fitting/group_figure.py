"""The figure of a fit by groups or observers."""

import math
import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gazeforage.evaluation.fitting.groups import EACH_OBSERVER, SIGNIFICANCE, GroupFit
from gazeforage.guidance.glossary import meaning_of
from gazeforage.pictures.drawing import INK, NotebookFigure

WIDTH_IN, ROW_IN, DPI = 7.2, 0.16, 200
PANELS_ACROSS = 3
MOST_PAIRS_DRAWN, MOST_OBSERVERS_NAMED, LONGEST_LABEL = 6, 20, 18
BLUE, RED, GREY = "#0072B2", "#D55E00", "#8C8C8C"
PLAIN: Any = {"fontsize": 7, "parse_math": False}  # users' labels may hold dollar signs


def plot_groups(groups: GroupFit) -> Figure:
    """A panel for each parameter: of the levels and their differences, or of the observers."""
    return _observers(groups) if groups.column == EACH_OBSERVER else _levels(groups)


def _levels(groups: GroupFit) -> Figure:
    names, levels = groups.estimates["parameter"].unique(), list(groups.models)
    rows = max(len(levels), min(math.comb(len(levels), 2), MOST_PAIRS_DRAWN))
    figure = _figure(len(names) * (0.42 + ROW_IN * rows) + 0.5)
    figure.suptitle(
        f"Left: each {groups.column} with its 95% interval, and its observers in grey. Right: "
        f"differences,\nin red where p < {SIGNIFICANCE} after Holm's adjustment for all "
        f"{len(groups.differences)} tests.",
        **PLAIN,
    )
    for name, (left, right) in zip(
        names, figure.subplots(len(names), 2, squeeze=False), strict=True
    ):
        estimates, observers, differences = (
            table[table["parameter"] == name]
            for table in (groups.estimates, groups.observers, groups.differences)
        )
        places = observers["level"].map(levels.index) + 0.3
        left.plot(observers["value"], places, "|", color=GREY, markersize=4, markeredgewidth=0.6)
        _intervals(left, estimates, "value", [_short(level) for level in levels], BLUE)
        _title(left, name, estimates)
        pairs = differences.nsmallest(MOST_PAIRS_DRAWN, "p").sort_index()
        labels = [
            f"{_short(a)} \N{MINUS SIGN} {_short(b)}"
            for a, b in zip(pairs["level"], pairs["other"], strict=True)
        ]
        right.axvline(0, color=GREY, linewidth=0.6)
        _intervals(
            right, pairs, "difference", labels, np.where(pairs["p_holm"] < SIGNIFICANCE, RED, INK)
        )
        right.set_xlim(np.array([-1.1, 1.1]) * (pairs[["low", "high"]].abs().max(axis=None) or 1))
        if len(pairs) < len(differences):
            right.set_title(f"the {len(pairs)} clearest of {len(differences)}", loc="left", **PLAIN)
    return figure


def _observers(groups: GroupFit) -> Figure:
    names = groups.estimates["parameter"].unique()
    rows = math.ceil(len(names) / PANELS_ACROSS)
    figure = _figure(1.5 * rows + 0.4)
    figure.suptitle(
        "Each observer's partially pooled value with its 95% interval, in rising order.\n"
        "The line and the band are the mean of all observers and its interval.",
        **PLAIN,
    )
    for number, name in enumerate(names, 1):
        ax = figure.add_subplot(rows, PANELS_ACROSS, number)
        estimates = groups.estimates[groups.estimates["parameter"] == name]
        mean, each = estimates.iloc[0], estimates.iloc[1:].sort_values("value")
        ax.axhspan(mean["low"], mean["high"], color=GREY, alpha=0.25, linewidth=0)
        ax.axhline(mean["value"], color=GREY, linewidth=0.8)
        ax.vlines(range(len(each)), each["low"], each["high"], BLUE, linewidth=0.8)
        ax.plot(each["value"].to_numpy(), "o", color=BLUE, markersize=2)
        labels = [_short(level) for level in each["level"]] * (len(each) <= MOST_OBSERVERS_NAMED)
        ax.set_xticks(range(len(labels)), labels, rotation=90, **PLAIN)
        _tidy(ax)
        _title(ax, name, estimates, 36)
    return figure


def _figure(height_in: float) -> Figure:
    figure = NotebookFigure((WIDTH_IN, height_in), DPI)
    figure.set_layout_engine("constrained")
    return figure


def _intervals(ax: Axes, table: pd.DataFrame, column: str, labels: list[str], colours: Any) -> None:
    places = range(len(table))
    ax.hlines(places, table["low"], table["high"], colours, linewidth=1.3)
    ax.scatter(table[column], places, 12, colours, zorder=3)
    ax.set_yticks(places, labels, **PLAIN)
    ax.set_ylim(len(table) - 0.4, -0.5)
    ax.xaxis.set_major_locator(MaxNLocator(5))
    _tidy(ax)


def _tidy(ax: Axes) -> None:
    ax.tick_params(labelsize=6, length=2)
    ax.spines[["top", "right"]].set_visible(False)


def _title(ax: Axes, name: str, estimates: pd.DataFrame, width: int = 80) -> None:
    title = meaning_of(name).label
    if not estimates["determined"].all():
        title += " (not determined)"
    ax.set_title(textwrap.fill(title, width), loc="left", pad=2, **PLAIN)


def _short(label: str) -> str:
    return (
        label
        if len(label) <= LONGEST_LABEL
        else label[: LONGEST_LABEL - 1] + "\N{HORIZONTAL ELLIPSIS}"
    )
