"""The curves of `reproduce text-search`."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter, StrMethodFormatter

# Okabe and Ito's colours stay apart for colour-blind readers.
COLOURS = ("#D55E00", "#E69F00", "#0072B2", "#009E73", "#CC79A7", "#56B4E9", "#777777", "#000000")
PASS_MARKERS = "D*"
PANELS = (
    ("budget", "looked_at", "Budget in fixations", "Words with a fixation within 1\N{DEGREE SIGN}"),
    ("budget", "found", "Budget in fixations", "Words found"),
    ("pixel_share", "found", "Share of pixels checked, guiding maps aside", "Words found"),
    ("cpu_ms", "found", "CPU time for an image (ms)", "Words found"),
)


def curves_figure(curves: pd.DataFrame) -> Figure:
    figure = Figure((9, 7), layout="constrained")
    walks, passes = (
        curves[rows].groupby("strategy", sort=False)
        for rows in (curves["budget"] > 0, curves["budget"] == 0)
    )
    for axes, (x, y, across, up) in zip(figure.subplots(2, 2).flat, PANELS, strict=True):
        for number, (name, rows) in enumerate(walks):
            colour = COLOURS[number % len(COLOURS)]
            axes.plot(rows[x], rows[y], ".-", color=colour, label=str(name).replace("$", r"\$"))
        if x == "budget":
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        else:
            for marker, (name, rows) in zip(PASS_MARKERS, passes, strict=False):
                axes.plot(rows[x], rows[y], marker, color="black", markersize=8, label=name)
        axes.set(xlabel=across, ylabel=up, ylim=(0, 1))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    axes.set_xscale("log")
    axes.xaxis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_formatter=NullFormatter())
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=5)
    return figure
