"""Recordings drawn on their stimuli, where a wrong frame shows at once."""

from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from gazeforage.evaluation.recordings.account import counted
from gazeforage.evaluation.recordings.datasets import Dataset
from gazeforage.perception.images import fit_longer_side
from gazeforage.perception.video import read_still

MOST_SCANPATHS = 20  # that are drawn with their saccades
LONGEST_SIDE_PX = 1000


def plot_recordings(
    dataset: Dataset, folder: Path, on_progress: Callable[[int, int], None] | None = None
) -> None:
    """Write a PNG for each image into `folder`."""
    taken: set[str] = set()
    images = dataset.fixations.groupby("image")
    for number, (name, rows) in enumerate(images, 1):
        stem = quote(str(name), safe=" ()")[-200:].lstrip(".").removesuffix(".png")
        stem += f" ({number})" * (stem.casefold() in taken)  # as Windows and macOS compare names
        taken.add(stem.casefold())
        figure = _figure(dataset, str(name), rows)
        figure.savefig(folder / f"{stem}.png", pil_kwargs={"compress_level": 1})
        if on_progress:
            on_progress(number, len(images))


def _figure(dataset: Dataset, name: str, rows: pd.DataFrame) -> Figure:
    figure = Figure((10, 7.5), dpi=100)
    axes = figure.add_axes((0.07, 0.07, 0.91, 0.85), facecolor="0.93")
    size = np.array(dataset.screen or dataset.images.loc[name, ["width", "height"]], float)
    points, frame = rows[["x", "y"]].to_numpy(), "screen" if dataset.screen else "image"
    if name in dataset.image_files:
        picture = fit_longer_side(read_still(dataset.image_files[name]), LONGEST_SIDE_PX)
        axes.imshow(picture, extent=(0, size[0], size[1], 0))
    scanpath = pd.factorize(rows["observer"])[0]
    title = f"{counted(len(rows), 'fixation')} in {counted(scanpath.max() + 1, 'scanpath')}"
    if not np.isnan(size).any():
        axes.add_patch(Rectangle((0, 0), *size, fill=False))
        off = ((points < 0) | (points >= size)).any(axis=1).sum()
        title += f", {off:,} off the {size[0]:g}x{size[1]:g} {frame}"

    colours = colormaps["tab10"](scanpath % 10)
    joined = (np.diff(rows["index"]) == 1) & (np.diff(scanpath) == 0)
    joined &= scanpath[1:] < MOST_SCANPATHS
    saccades = np.stack([points[:-1], points[1:]], axis=1)[joined]
    axes.add_collection(
        LineCollection(list(saccades), colors=colours[1:][joined], lw=0.8, alpha=0.7)
    )
    area = np.clip(rows["duration_ms"].fillna(200).to_numpy() / 5, 8, 200)
    for starts, marker, label in (
        (False, "o", "fixation: colour by observer, area by duration"),
        (True, "s", "at onset"),
    ):
        these = (rows["index"] == 0).to_numpy() == starts
        if these.any():
            x, y = points[these].T
            axes.scatter(
                x,
                y,
                area[these],
                colours[these],
                marker=marker,
                edgecolors="white",
                lw=0.7,
                zorder=3,
                label=label,
            )
    figure.legend(loc="upper right", ncols=2, frameon=False)

    # A few wild positions must not shrink the picture to a dot.
    low, high = np.quantile(points, [0.01, 0.99], axis=0, method="nearest")
    low, high = np.fmin(low, 0), np.fmax(high, size)
    margin = 0.03 * (high - low).max() + 1
    axes.set(xlim=(low[0] - margin, high[0] + margin), ylim=(high[1] + margin, low[1] - margin))
    axes.set(aspect="equal", xlabel=f"x in the {frame}'s pixels", ylabel="y")
    axes.set_title(f"{name[-70:]}\n{title}", loc="left", parse_math=False)
    return figure
