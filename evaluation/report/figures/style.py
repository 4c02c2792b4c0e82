"""What the figures share: colours, labels and panels."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from gazeforage.evaluation.metrics.bootstrap import Estimate
from gazeforage.evaluation.results import Results

WIDTH_IN = 7.2
# Okabe and Ito's colours, and then Tol's, stay apart for colour-blind readers.
COLOURS = (
    *("#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"),
    *("#332288", "#999933", "#882255", "#44AA99"),
)
RC: Any = {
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

Style = dict[str, Any]


def nth_style(number: int) -> Style:
    """Once the colours are used up, the dashes change."""
    again, colour = divmod(number, len(COLOURS))
    return {"color": COLOURS[colour], "linestyle": ("-", ":", "-.")[again % 3], "zorder": 4}


def styles(results: Results) -> dict[str, Style]:
    """By name, in the order of `results.sets`."""
    return {
        **{model.name: nth_style(number) for number, model in enumerate(results.models)},
        results.human.name: {"color": "black", "zorder": 5},
        results.blind.name: {"color": "0.6", "linestyle": "--"},
    }


def short(text: str, longest: int = 28) -> str:
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    half = (longest - 3) // 2
    return printable if len(printable) <= longest else f"{printable[:half]}...{printable[-half:]}"


def add_legend(figure: Figure, labels: Sequence[str], lines: Sequence[Style]) -> float:
    """A legend above all panels. Returns its height in inches."""
    texts = list(map(short, labels))
    columns = max(
        1, min(len(texts), int(figure.get_figwidth() / (0.7 + 0.06 * max(map(len, texts)))))
    )
    handles = [Line2D([], [], **style) for style in lines]
    figure.legend(handles, texts, loc="outside upper center", ncols=columns, frameon=False)
    return 0.2 + 0.17 * -(-len(texts) // columns)


def draw_estimate(axes: Axes, estimate: Estimate, row: float, colour: str) -> None:
    """A dot on the line of its interval."""
    axes.plot([estimate.low, estimate.high], [row, row], color=colour)
    axes.plot(estimate.value, row, "o", color=colour, markersize=4, clip_on=False)


def name_rows(axes: Axes, labels: Sequence[str]) -> None:
    """Row 0 is at the top."""
    axes.set_yticks(range(len(labels)), list(map(short, labels)))
    axes.set_ylim(len(labels) - 0.5, -0.5)


def as_dot_plot(axes: Axes, title: str, is_share: bool = False) -> None:
    axes.set_title(title)
    axes.spines["left"].set_visible(False)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="y", color="0.92")
    axes.set_axisbelow(True)
    axes.locator_params(axis="x", nbins=3)
    if is_share:
        axes.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
