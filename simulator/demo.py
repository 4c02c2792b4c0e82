"""A first run that needs nothing: the sample street, and every kind of output for it."""

from pathlib import Path

from PIL import Image

from gazeforage import sample_scene
from gazeforage.io.outputs import PathLike, replacing
from gazeforage.model import ModelLike
from gazeforage.pictures.drawing import figure_bytes
from gazeforage.pictures.plot_files import render_pictures
from gazeforage.records import record_path
from gazeforage.scene import Scene

MEANINGS = {
    ".scanpaths.png": "three observers' scanpaths",
    ".heatmap.png": "where all of them looked",
    ".graph.png": "the proto-objects that they visited",
    ".loop.png": "what one eye sees, values and depletes",
    ".loop.gif": "the same, fixation by fixation",
}


def run_demo(folder: PathLike, model: ModelLike = "human", seed: int = 0) -> dict[Path, str]:
    """Write the scene, a table and pictures into `folder`. Returns what each file holds."""
    scene = Scene(sample_scene.sample_image(), model, sample_scene.PPD, name="street.png")
    paths, table = scene.sample(seed=seed), Path(folder, "scanpaths.csv")
    pictures = render_pictures(scene, paths.images[0], seed, "png", animate=True)
    pictures[".graph.png"] = figure_bytes(paths.plot_graph(), "png")
    with replacing(Path(folder, scene.name)) as scratch:
        Image.fromarray(scene.image).save(scratch)
    written = {Path(folder, scene.name): "the scene"}
    for suffix, content in pictures.items():
        with replacing(path := Path(folder, "street" + suffix)) as scratch:
            scratch.write_bytes(content)
        written[path] = MEANINGS[suffix]
    paths.save(table)
    return written | {table: "a row for each fixation", record_path(table): "how it was made"}
