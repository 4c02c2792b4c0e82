"""The files that `--plot` draws for one image."""

from dataclasses import replace

from gazeforage.image_scanpaths import ImageScanpaths
from gazeforage.pictures.drawing import figure_bytes, plot_heat_map, plot_scanpaths
from gazeforage.pictures.loop_figure import loop_gif, plot_loop
from gazeforage.scene import Scene

LOOP_INDEX, MOST_ANIMATED = 5, 15


def render_pictures(
    scene: Scene, part: ImageScanpaths, seed: int, format: str, animate: bool
) -> dict[str, bytes]:
    """The content of each file, by the end of its name. The loop is the first observer's."""
    part = replace(part, source=scene.image)
    last_index = int(next(part.by_observer())["index"][-1])
    figures = {
        "scanpaths": plot_scanpaths(part),
        "heatmap": plot_heat_map(part),
        "loop": plot_loop(scene, min(last_index, LOOP_INDEX), 1, seed),
    }
    files = {f".{name}.{format}": figure_bytes(figure, format) for name, figure in figures.items()}
    if animate:
        files[".loop.gif"] = loop_gif(scene, min(last_index, MOST_ANIMATED), 1, seed)
    return files
