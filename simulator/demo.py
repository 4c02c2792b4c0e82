"""A first run that needs nothing: the sample street, and every kind of output for it."""

import io
import os
from pathlib import Path

from PIL import Image

from gazeforage import sample_scene
from gazeforage.io.outputs import OutputGuard, PathLike
from gazeforage.model import ModelLike
from gazeforage.pictures.drawing import figure_bytes
from gazeforage.pictures.plot_files import render_loop, render_pictures
from gazeforage.records import record_path
from gazeforage.scene import Scene
from gazeforage.storage import TABLE

MEANINGS = {
    ".png": "the scene",
    ".scanpaths.png": "three observers' scanpaths",
    ".heatmap.png": "where all of them looked",
    ".graph.png": "the regions that they visited, and their transitions",
    ".loop.png": "the maps from which one saccade is chosen",
    ".loop.gif": "the same, fixation by fixation",
}


def run_demo(
    folder: PathLike, model: ModelLike = "human", seed: int = 0, *, force: bool = False
) -> dict[Path, str]:
    """Write the scene, a table and pictures into `folder`. Returns what each file holds."""
    guard = OutputGuard([model] if isinstance(model, str | os.PathLike) else [], force)
    table, files = Path(folder, "scanpaths.csv"), {e: Path(folder, f"street{e}") for e in MEANINGS}
    guard.check(table, TABLE)
    for path in files.values():
        guard.check(path, "picture")
    scene = Scene(sample_scene.sample_image(), model, sample_scene.PPD, name="street.png")
    paths = scene.sample(seed=seed)
    pictures = render_pictures(scene.image, paths.images[0], "png")
    pictures |= render_loop(scene, paths.images[0], paths.viewing, "png", animate=True)
    pictures[".graph.png"] = figure_bytes(paths.plot_graph(), "png")
    Image.fromarray(scene.image).save(buffer := io.BytesIO(), "PNG")
    for ending, content in (pictures | {".png": buffer.getvalue()}).items():
        with guard.writing(files[ending], "picture") as scratch:
            scratch.write_bytes(content)
    paths.save(table, force=force)
    written = {files[ending]: meaning for ending, meaning in MEANINGS.items()}
    return written | {table: "a row for each fixation", record_path(table): "how it was made"}
