"""The distributions of amplitudes, durations, directions and turns."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter, StrMethodFormatter

from gazeforage.evaluation.metrics.measures import MEASURES, sample
from gazeforage.evaluation.report.figures import style
from gazeforage.evaluation.results import Results

MOST_MARKED = 3

Samples = dict[str, list[np.ndarray]]  # by measure, the sorted values of each of `Results.sets`


def draw_histograms(figure: Figure, results: Results) -> None:
    samples = _samples(results)
    names = _measured(samples, ("amplitude", "duration"))
    for axes, name in zip(_panels(figure, results, len(names)), names, strict=True):
        bins = int(np.clip(np.sqrt(samples[name][-2].size), 8, 50))
        edges = np.linspace(0, _reach(samples[name]), bins + 1)
        for values, line in _curves(results, samples[name]):
            density = np.histogram(values, edges)[0] / len(values) / edges[1]
            axes.stairs(density, edges, linewidth=1.3, **line)
        axes.set(xlabel=_axis_label(name), ylabel="Density", xlim=edges[[0, -1]])


def draw_ecdfs(figure: Figure, results: Results) -> None:
    samples = _samples(results)
    names = _measured(samples, tuple(MEASURES))
    for axes, name in zip(_panels(figure, results, len(names)), names, strict=True):
        for values, line in _curves(results, samples[name]):
            _draw_ecdf(axes, values, line)
        if len(results.models) <= MOST_MARKED:
            _mark_largest_gaps(axes, results, name, samples[name])
        ticks = {"direction": range(-180, 181, 90), "turn": range(0, 181, 45)}.get(name)
        axes.set(xticks=ticks) if ticks else axes.set(xlim=(0, _reach(samples[name])))
        axes.set(xlabel=_axis_label(name), ylabel="Cumulative share", ylim=(0, 1.02))


def _mark_largest_gaps(axes: Axes, results: Results, name: str, values: list[np.ndarray]) -> None:
    marks, styles = [], style.styles(results)
    for model, own in zip(results.models, values, strict=False):
        if own.size:
            at, distance = model.scores.details[f"{name}.at"], model.scores[f"{name}.ks_distance"]
            ends = [np.searchsorted(v, at, "right") / len(v) for v in (own, values[-2])]
            label = f"D = {distance.value:.3f}"
            marks += axes.plot([at, at], ends, marker="_", label=label, **styles[model.name])
    if marks:
        axes.legend(handles=marks, loc="lower right", frameon=False, handlelength=0.8)


def draw_tail(figure: Figure, results: Results) -> None:
    samples = _samples(results)
    (axes,) = _panels(figure, results, 1, 2.8, xscale="log", yscale="log")
    for values, line in _curves(results, samples["amplitude"]):
        longer = np.unique(np.geomspace(1, len(values), 300).round().astype(int))
        axes.plot(np.maximum(values[-longer], 0.01), longer / len(values), **line)
    longest = max(1.0, *(values[-1] for values in samples["amplitude"] if values.size))
    axes.set(xlabel=_axis_label("amplitude"), ylabel="Share of saccades at least as long")
    axes.set_xticks([0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100])
    axes.set_xlim(0.2, 1.2 * longest)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_formatter=NullFormatter())


def draw_polar(figure: Figure, results: Results) -> None:
    samples = _samples(results)
    names = _measured(samples, ("direction", "turn"))
    if not names:
        return
    panels = _panels(figure, results, len(names), 3.0, projection="polar")
    for axes, name in zip(panels, names, strict=True):
        for values, line in _curves(results, samples[name]):
            if name == "direction":
                counts = np.bincount(np.round(values / 10).astype(int) % 36, minlength=36)
                angles, counts = np.arange(0, 361, 10), np.append(counts, counts[0])
            else:
                angles, counts = np.arange(5, 180, 10), np.histogram(values, 18, (0, 180))[0]
            axes.plot(np.radians(angles), counts / len(values), **line)
        axes.set(ylim=(0, None), title=f"{MEASURES[name].label}: share per 10 deg")
        axes.yaxis.set(major_locator=MaxNLocator(4, steps=[1, 2, 4, 10]), major_formatter="{x:.0%}")
        if name == "direction":
            axes.set_xticks(np.radians([0, 90, 180, 270]), ["right", "up", "left", "down"])
            axes.set(rlabel_position=60)
        else:
            axes.set(thetamin=0, thetamax=180)
            axes.set_xticks(np.radians([0, 45, 90, 135, 180]), ["ahead", "45", "90", "135", "back"])


def draw_level_ecdfs(figure: Figure, results: Results) -> None:
    """The recorded amplitudes and durations of each level."""
    if not results.levels:
        return
    lines = [style.nth_style(len(results.models) + n) for n in range(len(results.levels))]
    figure.set_figwidth(style.WIDTH_IN)
    figure.set_figheight(2.3 + style.add_legend(figure, list(results.levels), lines))
    samples = _samples(results)
    names = _measured(samples, ("amplitude", "duration"))
    for axes, name in zip(figure.subplots(1, len(names), squeeze=False)[0], names, strict=True):
        for level, line in zip(results.levels.values(), lines, strict=True):
            if (values := np.sort(sample(level.human.paths, name).values)).size:
                _draw_ecdf(axes, values, line)
        axes.set(xlabel=_axis_label(name), xlim=(0, _reach(samples[name])))
        axes.set(ylabel="Cumulative share", ylim=(0, 1.02))


def _draw_ecdf(axes: Axes, values: np.ndarray, line: style.Style) -> None:
    ranks = np.unique(np.linspace(0, len(values) - 1, 600).astype(int))
    steps = np.append(values[0], values[ranks]), np.append(0, (ranks + 1) / len(values))
    axes.step(*steps, where="post", **line)


def _samples(results: Results) -> Samples:
    return {n: [np.sort(sample(one.paths, n).values) for one in results.sets] for n in MEASURES}


def _curves(results: Results, values: list[np.ndarray]) -> Iterator[tuple[np.ndarray, style.Style]]:
    lines = style.styles(results).values()
    return ((own, line) for own, line in zip(values, lines, strict=True) if own.size)


def _panels(
    figure: Figure, results: Results, count: int, height_in: float = 2.3, **kind: Any
) -> list[Axes]:
    rows, labels = (count + 1) // 2, [one.label for one in results.sets]
    figure.set_figwidth(style.WIDTH_IN)
    legend_in = style.add_legend(figure, labels, list(style.styles(results).values()))
    figure.set_figheight(legend_in + height_in * rows)
    return [figure.add_subplot(rows, min(count, 2), n + 1, **kind) for n in range(count)]


def _axis_label(name: str) -> str:
    return f"{MEASURES[name].label} ({MEASURES[name].unit})"


def _measured(samples: Samples, names: tuple[str, ...]) -> list[str]:
    return [name for name in names if samples[name][-2].size]


def _reach(values: list[np.ndarray]) -> float:
    """Where an axis can end without hiding more than a trace of any row but the image-blind."""
    return max(np.quantile(v, 0.995) for v in values[:-1] if v.size) or 1.0
