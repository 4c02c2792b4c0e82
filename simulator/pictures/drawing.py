"""Scanpaths, heat maps and graphs of visits, drawn over their image."""

import io
import itertools
from collections.abc import Sequence
from typing import Any

import cv2
import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch
from matplotlib.patheffects import withStroke

from gazeforage.image_scanpaths import ImageScanpaths
from gazeforage.io.tables import Block
from gazeforage.perception.images import fit_longer_side
from gazeforage.visits import tally_visits, visit_graph

# Okabe and Ito's colours stay apart for colour-blind readers.
COLOURS = ("#F0E442", "#56B4E9", "#E69F00", "#CC79A7", "#009E73", "#D55E00", "#0072B2")
INK = "#1A1A1A"
SIDE_IN, DPI, MARGIN_IN, FOOTER_IN = 6.0, 200, 0.04, 0.42
SHOWN_OBSERVERS, MOST_NUMBERED, MOST_IN_LEGEND, MOST_EDGES = 3, 60, 5, 24
POINTS2_PER_MS = 0.55  # a disc's area shows its duration
SAVING: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 3}},
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
}


class NotebookFigure(Figure):
    """A figure that shows itself in a notebook, although pyplot does not know of it."""

    def __init__(self, size_in: tuple[float, float], dpi: int) -> None:
        super().__init__(size_in, dpi)
        self.set_layout_engine("none")  # the axes are placed by hand, whatever the user's style

    def _repr_png_(self) -> bytes:
        return figure_bytes(self, "png", 120)


def figure_bytes(figure: Figure, format: str, dpi: int = DPI) -> bytes:
    """The same figure always gives the same bytes."""
    with mpl.rc_context({"svg.hashsalt": "gazeforage", "pdf.fonttype": 42}):
        figure.savefig(buffer := io.BytesIO(), format=format, dpi=dpi, **SAVING[format])
    return buffer.getvalue()


def show_map(ax: Axes, values: np.ndarray, width: int, height: int, **style: Any) -> Any:
    """Stretch an image or a map over axes whose units are the image's pixels."""
    shown = ax.imshow(values, extent=(0, width, height, 0), interpolation="bilinear", **style)
    ax.set(xlim=(0, width), ylim=(height, 0))
    ax.set_axis_off()
    return shown


def draw_scanpath(ax: Axes, path: Block, colour: str, size: float = 1.0, label: str = "") -> None:
    """Numbered discs, joined by solid lines for local shifts and by dashed ones for flights."""
    x, y = path["x"], path["y"]
    numbered = len(x) <= MOST_NUMBERED
    size = size if numbered else size / 3
    edged = [withStroke(linewidth=2.3 * size, foreground=INK, alpha=0.55)]
    for action, dashes in (("feed", "-"), ("fly", (0, (3, 1.5)))):
        ends = np.flatnonzero(path["action"] == action)
        ends = ends[ends > 0]
        lines = np.c_[x[ends - 1], x[ends], y[ends - 1], y[ends]]
        if "longitude" in path:
            lines = _through_the_seam(lines, path["width"])
        xs, ys = (np.c_[pair, np.full(len(pair), np.nan)].ravel() for pair in np.hsplit(lines, 2))
        ax.plot(xs, ys, color=colour, lw=1.3 * size, ls=dashes, path_effects=edged)
    areas = path["duration_ms"].clip(100, 900) * POINTS2_PER_MS * size**2
    style: dict[str, Any] = {"edgecolors": INK, "linewidths": 0.6 * size, "alpha": 0.9}
    if not numbered:
        ax.scatter(x, y, areas, colour, zorder=3, label=label, **style)
        return
    # Each number lies just above its own disc, so that a later disc covers both.
    for place, number in enumerate(path["index"]):
        layer = 3 + len(ax.texts) / 1000
        first = label if place == 0 else None
        ax.scatter(x[place], y[place], areas[place], colour, zorder=layer, label=first, **style)
        text: dict[str, Any] = {"ha": "center", "va": "center_baseline", "clip_on": True}
        ax.text(x[place], y[place], number, size=5.5 * size, color=INK, zorder=layer, **text)


def _through_the_seam(lines: np.ndarray, width: float) -> np.ndarray:
    """Rows of two x and two y. One that is shorter through the seam is drawn on both sides."""
    turn = width * np.round((lines[:, 1] - lines[:, 0]) / width)[:, None]
    return np.vstack([lines - turn * (0, 1, 0, 0), (lines + turn * (1, 0, 0, 0))[turn[:, 0] != 0]])


def plot_scanpaths(
    part: ImageScanpaths, observers: Sequence[int] | None = None, ax: Axes | None = None
) -> Figure:
    if observers is None:
        paths = list(itertools.islice(part.by_observer(), SHOWN_OBSERVERS))
    else:
        wanted = set(np.ravel(observers).tolist())
        paths = [path for path in part.by_observer() if path["observer"][0] in wanted]
        if len(paths) < len(wanted) or not paths:
            raise ValueError(
                f"observers are numbers from 1 to {part.rows['observer'][-1]}: {observers}"
            )
    figure, axes = _canvas(part, ax, faded=0.2)
    size = 1.0 if len(paths) <= MOST_IN_LEGEND else 0.7
    size *= np.clip(max(axes.bbox.size) / figure.dpi / SIDE_IN, 0.65, 1)
    for path, colour in zip(paths, itertools.cycle(COLOURS)):
        number = path["observer"][0]
        name = part.labels["observer"][number - 1].replace("$", r"\$") if part.labels else number
        draw_scanpath(axes, path, colour, size, f"observer {name}")
    if ax is None:
        if len(paths) <= MOST_IN_LEGEND:
            spacing: dict[str, Any] = {"handletextpad": 0, "columnspacing": 0.6, "borderpad": 0}
            anchor = (0.5, FOOTER_IN / figure.get_figheight())
            legend = figure.legend(
                loc="upper center", bbox_to_anchor=anchor, ncols=9, fontsize=7, **spacing
            )
            legend.set_frame_on(False)
            for handle in legend.legend_handles:
                handle.set(sizes=[30])  # type: ignore[union-attr]
        _caption(figure, "area: duration    solid: feeding    dashed: flight")
    return figure


def plot_heat_map(part: ImageScanpaths, sigma_deg: float = 1.0, ax: Axes | None = None) -> Figure:
    figure, axes = _canvas(part, ax, faded=0.25, grey=True)
    shrink = min(1, 600 / max(part.width, part.height))
    width, height = (max(1, round(side * shrink)) for side in (part.width, part.height))
    density = part.heat_map(sigma_deg, (width, height))
    level = density / (density.max() or 1)
    steps = np.linspace(0, 1, 256)
    colours = mpl.colormaps["inferno"](0.2 + 0.8 * steps)
    colours[:, 3] = 0.82 * np.tanh(6 * steps)
    ramp = mpl.colors.ListedColormap(colours)
    shown = show_map(axes, ramp(level, bytes=True), part.width, part.height)
    if ax is None:
        shown = mpl.cm.ScalarMappable(cmap=ramp)
        inches = figure.get_figheight()
        scale = figure.add_axes((0.35, (FOOTER_IN - 0.16) / inches, 0.3, 0.08 / inches))
        figure.colorbar(shown, scale, orientation="horizontal", ticks=[]).outline.set_linewidth(0.4)
        for x, text, side in ((-0.03, "0", "right"), (1.03, "peak", "left")):
            scale.text(x, 0.5, text, size=7, ha=side, va="center", transform=scale.transAxes)
        observers, fixations = (
            len(np.unique(part.rows["observer"])),
            np.count_nonzero(part.rows["index"]),
        )
        _caption(figure, f"{fixations:,} fixations, {observers:,} observers, σ = {sigma_deg:g}°")  # noqa: RUF001
    return figure


def plot_graph(part: ImageScanpaths, ax: Axes | None = None) -> Figure:
    figure, axes = _canvas(part, ax, faded=0.45)
    graph = visit_graph(tally_visits(part.columns()))
    longest = max((dwell for _, dwell in graph.nodes(data="dwell_ms")), default=1)
    places, areas = {}, {}
    for label, node in graph.nodes(data=True):
        places[label], areas[label] = (node["x"], node["y"]), 70 + 700 * node["dwell_ms"] / longest
        axes.scatter(*places[label], areas[label], COLOURS[0], edgecolors=INK, lw=0.7, zorder=3)
        axes.text(*places[label], label, size=7, ha="center", va="center_baseline", zorder=4)
    edges = [edge for edge in graph.edges(data="weight") if edge[0] != edge[1]]
    edges = sorted(edges, key=lambda edge: -edge[2])[:MOST_EDGES]
    for start, end, weight in edges:
        share = weight / edges[0][2]
        arrow = FancyArrowPatch(
            places[start],
            places[end],
            arrowstyle="-|>",
            connectionstyle="arc3,rad=0.15",
            shrinkA=areas[start] ** 0.5 / 2 + 1,
            shrinkB=areas[end] ** 0.5 / 2 + 1,
            mutation_scale=6 + 5 * share,
            linewidth=0.3 + 2.7 * share,
            color=INK,
        )
        axes.add_patch(arrow)
    if ax is None:
        _caption(figure, "area: time on a proto-object    arrows: the commonest moves")
    return figure


def _canvas(
    part: ImageScanpaths, ax: Axes | None, faded: float, grey: bool = False
) -> tuple[Figure, Axes]:
    """Axes that show the image, with `faded` of white mixed in so that marks stand out."""
    if ax is None:
        across, down = np.array([part.width, part.height]) * SIDE_IN / max(part.width, part.height)
        width, height = max(across, 3.4) + 2 * MARGIN_IN, down + MARGIN_IN + FOOTER_IN
        figure = NotebookFigure((width, height), DPI)
        left = (width - across) / 2
        ax = figure.add_axes((left / width, FOOTER_IN / height, across / width, down / height))
    picture = part.picture()
    if picture is None:
        picture = np.full((1, 1, 3), 225, np.uint8)
    elif max(picture.shape) > SIDE_IN * DPI:
        picture = fit_longer_side(picture, int(SIDE_IN * DPI))
    if grey:
        picture = cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    show_map(
        ax, cv2.convertScaleAbs(picture, None, 1 - faded, 255 * faded), part.width, part.height
    )
    root: Any = ax.figure.figure  # past a subfigure
    return root, ax


def _caption(figure: Figure, text: str) -> None:
    figure.text(0.5, 0.06 / figure.get_figheight(), text, size=7, ha="center", color="#555555")
