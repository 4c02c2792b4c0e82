"""The figures of a comparison, sized for a journal's page."""

import io
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullFormatter, StrMethodFormatter

from gazeforage.evaluation.metrics.measures import MEASURES, sample
from gazeforage.evaluation.results import Comparison, Row
from gazeforage.io.outputs import refuse_overwrite, replacing

FORMATS = ("svg", "pdf", "png")
WIDTH_IN = 7.2
SHOWN_IMAGES, SHOWN_SCANPATHS, SHOWN_FIXATIONS = 4, 3, 30
# Okabe and Ito's colours stay apart for colour-blind readers.
_COLOURS = ("#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
_STYLE: Any = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "lines.linewidth": 1.3,
    "text.parse_math": False,  # users' names may hold dollar signs
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "gazeforage",
    "pdf.fonttype": 42,
}

Samples = dict[str, list[np.ndarray]]  # by measure, the sorted values of each row


def render(comparison: Comparison, format: str) -> dict[str, bytes]:
    """Every figure that the data allow, as the content of a file."""
    if format not in FORMATS:
        raise ValueError(f"figures are saved as {', '.join(FORMATS)}, not {format!r}")
    samples = {
        name: [np.sort(sample(row.paths, name).values) for row in comparison.rows]
        for name in MEASURES
    }
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(format)
    files = {}
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        for name, draw in _FIGURES.items():
            figure = Figure(layout="constrained")
            draw(figure, comparison, samples)
            if figure.axes:
                figure.savefig(buffer := io.BytesIO(), format=format, dpi=200, metadata=undated)
                files[name] = buffer.getvalue()
    return files


def save_figures(comparison: Comparison, folder: Path, format: str) -> list[Path]:
    files = {folder / f"{name}.{format}": data for name, data in render(comparison, format).items()}
    stimuli = comparison.human.dataset.image_files.values() if comparison.human.dataset else ()
    for path in files:
        refuse_overwrite(path, [*comparison.inputs, *stimuli])
    for path, data in files.items():
        with replacing(path) as scratch:
            scratch.write_bytes(data)
    return list(files)


def _styles(comparison: Comparison) -> list[dict[str, Any]]:
    models = [
        {"color": _COLOURS[n % len(_COLOURS)], "zorder": 4} for n in range(len(comparison.models))
    ]
    return [*models, {"color": "black", "zorder": 3}, {"color": "0.6", "linestyle": "--"}]


def _curves(comparison: Comparison, values: list[np.ndarray]) -> Iterator[tuple[np.ndarray, dict]]:
    return ((v, style) for v, style in zip(values, _styles(comparison), strict=True) if v.size)


def _label(text: str) -> str:
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return printable if len(printable) <= 32 else "..." + printable[-29:]


def _panels(figure: Figure, comparison: Comparison, count: int, **kind: Any) -> list[Axes]:
    rows = (count + 1) // 2
    figure.set_size_inches(WIDTH_IN, 0.4 + 2.3 * rows)
    figure.legend(
        [Line2D([], [], **style) for style in _styles(comparison)],
        [_label(row.name) for row in comparison.rows],
        loc="outside upper center",
        ncols=min(len(comparison.rows), 4),
        frameon=False,
    )
    return [figure.add_subplot(rows, min(count, 2), n + 1, **kind) for n in range(count)]


def _axis_label(name: str) -> str:
    return f"{MEASURES[name].label} ({MEASURES[name].unit})"


def _measured(samples: Samples, names: tuple[str, ...]) -> list[str]:
    return [name for name in names if samples[name][-2].size]


def _reach(values: list[np.ndarray]) -> float:
    """Where an axis can end without hiding more than a trace of any row but the image-blind."""
    return max(np.quantile(v, 0.995) for v in values[:-1] if v.size) or 1.0


def _histograms(figure: Figure, comparison: Comparison, samples: Samples) -> None:
    names = _measured(samples, ("amplitude", "duration"))
    for axes, name in zip(_panels(figure, comparison, len(names)), names, strict=True):
        bins = int(np.clip(np.sqrt(samples[name][-2].size), 8, 50))
        edges = np.linspace(0, _reach(samples[name]), bins + 1)
        for values, style in _curves(comparison, samples[name]):
            density = np.histogram(values, edges)[0] / len(values) / edges[1]
            axes.stairs(density, edges, linewidth=1.3, **style)
        axes.set(xlabel=_axis_label(name), ylabel="Density", xlim=edges[[0, -1]])


def _ecdfs(figure: Figure, comparison: Comparison, samples: Samples) -> None:
    names = _measured(samples, tuple(MEASURES))
    for axes, name in zip(_panels(figure, comparison, len(names)), names, strict=True):
        for values, style in _curves(comparison, samples[name]):
            ranks = np.unique(np.linspace(0, len(values) - 1, 600).astype(int))
            steps = np.append(values[0], values[ranks]), np.append(0, (ranks + 1) / len(values))
            axes.step(*steps, where="post", **style)
        marks = []
        for row, own, style in zip(
            comparison.models, samples[name], _styles(comparison), strict=False
        ):
            if own.size:
                at, distance = row.scores[name]["at"], row.scores[name]["ks_distance"]
                ends = [np.searchsorted(v, at, "right") / len(v) for v in (own, samples[name][-2])]
                marks += axes.plot([at, at], ends, marker="_", label=f"D = {distance:.3f}", **style)
        if marks:
            axes.legend(handles=marks, loc="lower right", frameon=False, handlelength=0.8)
        ticks = {"direction": range(-180, 181, 90), "turn": range(0, 181, 45)}.get(name)
        axes.set(xticks=ticks) if ticks else axes.set(xlim=(0, _reach(samples[name])))
        axes.set(xlabel=_axis_label(name), ylabel="Cumulative share", ylim=(0, 1.02))


def _tail(figure: Figure, comparison: Comparison, samples: Samples) -> None:
    (axes,) = _panels(figure, comparison, 1, xscale="log", yscale="log")
    figure.set_size_inches(WIDTH_IN * 0.7, 3.2)
    for values, style in _curves(comparison, samples["amplitude"]):
        longer = np.unique(np.geomspace(1, len(values), 300).round().astype(int))
        axes.plot(np.maximum(values[-longer], 0.01), longer / len(values), **style)
    longest = max(1.0, *(values[-1] for values in samples["amplitude"] if values.size))
    axes.set(xlabel=_axis_label("amplitude"), ylabel="Share of saccades at least as long")
    axes.set_xticks([0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100])
    axes.set_xlim(0.2, 1.2 * longest)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_formatter=NullFormatter())


def _polar(figure: Figure, comparison: Comparison, samples: Samples) -> None:
    names = _measured(samples, ("direction", "turn"))
    if not names:
        return
    panels = _panels(figure, comparison, len(names), projection="polar")
    figure.set_size_inches(WIDTH_IN, 3.4)
    for axes, name in zip(panels, names, strict=True):
        for values, style in _curves(comparison, samples[name]):
            if name == "direction":
                counts = np.bincount(np.round(values / 10).astype(int) % 36, minlength=36)
                angles, counts = np.arange(0, 361, 10), np.append(counts, counts[0])
            else:
                angles, counts = np.arange(5, 180, 10), np.histogram(values, 18, (0, 180))[0]
            axes.plot(np.radians(angles), counts / len(values), **style)
        axes.set(ylim=(0, None), title=f"{MEASURES[name].label}: share per 10 deg")
        axes.yaxis.set(major_locator=MaxNLocator(4, steps=[1, 2, 4, 10]), major_formatter="{x:.0%}")
        if name == "direction":
            axes.set_xticks(np.radians([0, 90, 180, 270]), ["right", "up", "left", "down"])
            axes.set(rlabel_position=60)
        else:
            axes.set(thetamin=0, thetamax=180)
            axes.set_xticks(np.radians([0, 45, 90, 135, 180]), ["ahead", "45", "90", "135", "back"])


def _scanpaths(figure: Figure, comparison: Comparison, samples: Samples) -> None:
    from gazeforage.perception.images import fit_longer_side
    from gazeforage.perception.video import read_still

    people = comparison.human.dataset
    assert people is not None
    available = [name for name in comparison.images if name in people.image_files]
    if not available or not comparison.paired:
        return
    # Evenly spaced, so that the examples are not picked for how they look.
    spaced = np.linspace(0, len(available) - 1, min(len(available), SHOWN_IMAGES))
    rows, names = [comparison.human, *comparison.models], [available[int(n)] for n in spaced]
    figure.set_size_inches(WIDTH_IN, len(names) * (0.75 * WIDTH_IN / len(rows) + 0.25))
    for line, name in zip(
        figure.subplots(len(names), len(rows), squeeze=False), names, strict=True
    ):
        picture = fit_longer_side(read_still(people.image_path(name)), 480)
        width, height, ppd = people.images.loc[name]
        for axes, row in zip(line, rows, strict=True):
            extent = (0, width / ppd, height / ppd, 0)
            axes.imshow(picture // 3 * 2 + 85, extent=extent, interpolation="none")
            _draw_scanpaths(axes, row, comparison.images.get_loc(name))
            axes.set(xlim=extent[:2], ylim=extent[2:], title=f"{_label(row.name)}: {_label(name)}")
            axes.set_axis_off()


def _draw_scanpaths(axes: Axes, row: Row, image: int) -> None:
    paths = row.paths
    for number, colour in zip(
        np.flatnonzero(paths.image == image)[:SHOWN_SCANPATHS], _COLOURS, strict=False
    ):
        rows = paths.rows(np.array([number]))[:SHOWN_FIXATIONS]
        points = paths.points_deg[rows]
        broken = np.insert(points, np.flatnonzero(~paths.joined[rows]), np.nan, axis=0)
        axes.plot(*broken.T, color=colour, linewidth=1)
        area = np.clip(np.nan_to_num(paths.duration_ms[rows], nan=250), 30, 1500) / 12
        axes.scatter(
            points[:, 0],
            points[:, 1],
            s=area,
            c=colour,
            edgecolors="white",
            linewidths=0.5,
            zorder=3,
        )


def _video(figure: Figure, comparison: Comparison, samples: Samples) -> None:
    if comparison.video:
        comparison.video.draw(figure, _styles(comparison), _label)


_FIGURES: dict[str, Callable[[Figure, Comparison, Samples], None]] = {
    "histograms": _histograms,
    "ecdfs": _ecdfs,
    "tail": _tail,
    "polar": _polar,
    "scanpaths": _scanpaths,
    "video": _video,
}
