"""Recorded and simulated scanpaths on a few of the pictures."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gazeforage.evaluation.metrics.measures import ScanpathArrays
from gazeforage.evaluation.report.figures import style
from gazeforage.evaluation.results import Results
from gazeforage.perception.images import fit_longer_side
from gazeforage.perception.video import read_still

SHOWN_IMAGES, SHOWN_SCANPATHS, SHOWN_FIXATIONS = 4, 3, 30


def draw_scanpaths(figure: Figure, results: Results) -> None:
    """A row for each set, or each recorded level, and a column for each picture."""
    people = results.human.dataset
    available = [name for name in results.images if name in people.image_files]
    if not available or not results.paired:
        return
    # Evenly spaced, so that the examples are not picked for how they look.
    spaced = np.linspace(0, len(available) - 1, min(len(available), SHOWN_IMAGES))
    names = [available[int(place)] for place in spaced]
    rows = [(part.human, part.images) for part in results.levels.values() or [results]]
    rows += [(model, results.images) for model in results.ranking]
    sizes = results.sizes_deg[results.images.get_indexer(names)]
    side_in = min(style.WIDTH_IN / len(names), 3.0)
    height_in = side_in * min((sizes[:, 1] / sizes[:, 0]).max(), 1.3) + 0.2
    figure.set_size_inches(side_in * len(names), height_in * len(rows) + 0.2)
    grid = figure.subplots(len(rows), len(names), squeeze=False)
    for column, name, (width, height) in zip(grid.T, names, sizes, strict=True):
        picture = fit_longer_side(read_still(people.image_path(name)), 320) // 3 * 2 + 85
        for axes, (one, images) in zip(column, rows, strict=True):
            axes.imshow(picture, extent=(0, width, height, 0), interpolation="none")
            _draw_scanpaths(axes, one.paths, images.get_indexer([name])[0])
            axes.set(xlim=(0, width), ylim=(height, 0), xticks=[], yticks=[], frame_on=False)
        column[-1].set_xlabel(style.short(name, 26), color="0.4")
    for axes, (one, _) in zip(grid[:, 0], rows, strict=True):
        axes.set_title(style.short(one.label), loc="left")


def _draw_scanpaths(axes: Axes, paths: ScanpathArrays, image: int) -> None:
    for number, colour in zip(
        np.flatnonzero(paths.image == image)[:SHOWN_SCANPATHS], style.COLOURS, strict=False
    ):
        rows = paths.rows(np.array([number]), SHOWN_FIXATIONS)
        points = paths.points_deg[rows]
        broken = np.insert(points, np.flatnonzero(~paths.joined[rows]), np.nan, axis=0)
        axes.plot(*broken.T, color=colour, linewidth=1)
        area = np.clip(np.nan_to_num(paths.duration_ms[rows], nan=250), 30, 1500) / 20
        axes.scatter(
            points[:, 0],
            points[:, 1],
            s=area,
            c=colour,
            edgecolors="white",
            linewidths=0.5,
            zorder=3,
        )
