"""How each set visits the regions, and moves between them."""

import math

import numpy as np
from matplotlib.figure import Figure

from gazeforage.evaluation.regions.reading import ELSEWHERE
from gazeforage.evaluation.report import text_tables
from gazeforage.evaluation.report.figures import style
from gazeforage.evaluation.report.labels import REGION_LABELS
from gazeforage.evaluation.results import Results

SHOWN_IN_TRANSITIONS = 7


def draw_regions(figure: Figure, results: Results) -> None:
    """A band for each region, with a row in it for each set."""
    names, sets = results.regions[: text_tables.SHOWN_REGIONS], text_tables.sets_by_level(results)
    measures = [
        measure
        for measure in REGION_LABELS
        if any(
            not math.isnan(text_tables.region_mean(results.human, n, measure).value) for n in names
        )
    ]
    if not measures:
        return
    figure.set_size_inches(style.WIDTH_IN, 0.5 + len(names) * (0.3 + 0.16 * len(sets)))
    grid = figure.subplots(len(names), len(measures), sharex="col", sharey="row", squeeze=False)
    styles = style.styles(results)
    for band, name in zip(grid, names, strict=True):
        for axes, measure in zip(band, measures, strict=True):
            for row, (_, one, recorded) in enumerate(sets):
                colour = "black" if one is recorded else styles[one.name]["color"]
                style.draw_estimate(axes, text_tables.region_mean(one, name, measure), row, colour)
            label = REGION_LABELS[measure]
            style.as_dot_plot(axes, label.text if name == names[0] else "", "%" in label.spec)
        style.name_rows(band[0], [label for label, _, _ in sets])
        band[-1].annotate(
            style.short(name, 16), (1.05, 0.5), xycoords="axes fraction", va="center", weight="bold"
        )


def draw_transitions(figure: Figure, results: Results) -> None:
    """For each set, where the saccades from each region go."""
    if not results.regions:
        return
    sets = [
        (label, one.visits) for label, one, _ in text_tables.sets_by_level(results) if one.visits
    ]
    names = [*results.regions[:SHOWN_IN_TRANSITIONS], ELSEWHERE]
    most, of_one_level = 4 if len(names) <= 4 else 3, 1 + len(results.models)
    columns = of_one_level if 1 < of_one_level <= most else min(len(sets), most)
    rows, side_in = -(-len(sets) // columns), min(2.3, (style.WIDTH_IN - 1) / columns)
    figure.set_size_inches(1 + side_in * columns, 0.8 + (side_in + 0.1) * rows)
    ticks, labels = range(len(names)), [style.short(name, 14) for name in names]
    for number, (label, visits) in enumerate(sets):
        table = visits.transitions.pivot(index="source", columns="target", values="share")
        shares = table.reindex(columns=names).astype(float).fillna(0).reindex(names).to_numpy(float)
        axes = figure.add_subplot(rows, columns, number + 1, title=style.short(label))
        axes.pcolormesh(ticks, ticks, np.nan_to_num(shares), cmap="Blues", vmin=0, vmax=1)
        for source, target in np.argwhere(np.isfinite(shares)):
            share = shares[source, target]
            colour = "white" if share > 0.6 else "black"
            axes.text(target, source, f"{100 * share:.0f}", ha="center", va="center", color=colour)
        axes.set_xticks(ticks, labels, rotation=40, ha="right", rotation_mode="anchor")
        style.name_rows(axes, labels)
        axes.set(aspect="equal", frame_on=False)
        axes.tick_params(
            length=0, labelleft=number % columns == 0, labelbottom=number + columns >= len(sets)
        )
    figure.supylabel("From", fontsize=8)
    figure.supxlabel("To (% of the saccades from each region)", fontsize=8)
