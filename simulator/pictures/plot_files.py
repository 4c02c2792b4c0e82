"""The files that `--plot` draws for one image."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazeforage.image_scanpaths import ImageScanpaths
from gazeforage.pictures.drawing import figure_bytes, plot_heat_map, plot_scanpaths
from gazeforage.pictures.loop_figure import loop_gif, plot_loop
from gazeforage.scene import Scene
from gazeforage.settings import Viewing

LOOP_INDEX, MOST_ANIMATED = 5, 15


def render_pictures(
    image: NDArray[np.uint8], part: ImageScanpaths, format: str
) -> dict[str, bytes]:
    """The content of the scanpaths' and the heat map's files, by the end of their names."""
    part = replace(part, source=image)
    figures = {"scanpaths": plot_scanpaths(part), "heatmap": plot_heat_map(part)}
    return {f".{name}.{format}": figure_bytes(figure, format) for name, figure in figures.items()}


def render_loop(
    scene: Scene, part: ImageScanpaths, viewing: Viewing, format: str, animate: bool
) -> dict[str, bytes]:
    """Likewise for the first observer's loop."""
    last_index = int(next(part.by_observer())["index"][-1])
    same: dict[str, Any] = {"start": viewing.start, "temperature": viewing.temperature}
    figure = plot_loop(scene, min(last_index, LOOP_INDEX), 1, viewing.seed, **same)
    files = {f".loop.{format}": figure_bytes(figure, format)}
    if animate:
        files[".loop.gif"] = loop_gif(
            scene, min(last_index, MOST_ANIMATED), 1, viewing.seed, **same
        )
    return files
