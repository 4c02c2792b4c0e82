"""Static maps of where people look: the Judd map, or the fixation density of any model."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from gazeforage.batches.runner import Batch
from gazeforage.batches.work import (
    BatchOptions,
    BatchTask,
    BatchWork,
    OutputFile,
    TaskResult,
    new_draft,
)
from gazeforage.guidance.likelihood import next_cell_chances
from gazeforage.io.inputs import dataset_ppd, list_inputs
from gazeforage.model import Model, ModelLike, load_model
from gazeforage.perception.images import ImageSource, checked_size, read_image, resize
from gazeforage.perception.judd.features import SIDE, Features
from gazeforage.perception.judd.model import JuddModel
from gazeforage.scene import Scene
from gazeforage.settings import pixels_per_degree

OBSERVERS, FIXATIONS = 24, 9  # about three seconds of viewing
KIND = "saliency map"


def load_map_model(model: ModelLike | JuddModel) -> Model | JuddModel:
    """`judd`, a .npz file from `gazeforage train judd`, or any scanpath model."""
    if isinstance(model, Model | JuddModel):
        return model
    if Path(model).suffix.lower() == ".npz":
        return JuddModel.load(Path(model))
    return JuddModel.load() if str(model).lower() == "judd" else load_model(model)


def saliency_map(
    image: ImageSource,
    model: ModelLike | JuddModel = "judd",
    ppd: float | None = None,
    size: tuple[int, int] | None = None,
) -> np.ndarray:
    """A map of where people look in an image.

    Parameters
    ----------
    image
        A file, an RGB array or tensor with its channels last or first, or a Pillow image.
    model
        "judd" or a .npz from `gazeforage train judd`; or any scanpath model, whose map is the
        density of its observers' first nine fixations.
    ppd
        Pixels per degree of visual angle, as in `simulate`. A Judd map is the same at any scale.
    size
        The map's (width, height), by default the image's. It always covers the whole image.

    Returns
    -------
    numpy.ndarray
        float32 of shape (height, width), from 0 to a maximum of 1.

    Examples
    --------
    >>> import gazeforage as gf
    >>> values = gf.saliency_map(gf.sample_image())
    >>> values.shape, float(values.max())
    ((600, 800), 1.0)
    >>> gf.saliency_map(gf.sample_image(), size=(64, 48)).shape
    (48, 64)
    """
    if ppd is None and isinstance(image, str | os.PathLike):
        ppd = dataset_ppd(image)
    pixels = read_image(image)
    size = checked_size(pixels.shape[1::-1] if size is None else size)
    return _at_size(_coarse_map(pixels, load_map_model(model), ppd)[0], size)


def _coarse_map(
    image: np.ndarray, model: Model | JuddModel, ppd: float | None, classifiers: Path | None = None
) -> tuple[np.ndarray, Features]:
    """The map at the model's own resolution, and the features behind it if it is a Judd map."""
    if isinstance(model, JuddModel):
        features = model.features(image, classifiers)
        return model.combine(features), features
    return _fixation_density(Scene(image, model, ppd)), {}


def _at_size(coarse: np.ndarray, size: Sequence[int]) -> np.ndarray:
    values = resize(coarse, *size)
    values /= values.max() or 1
    return values


@dataclass(frozen=True)
class SaliencyWork(BatchWork):
    """Each image's map as `folder`/<stem>.npy and .png, and with `features` the Judd map's.

    A map has its image's size, unless there is a `size`.
    """

    model: Model | JuddModel
    folder: Path
    features: bool = False
    classifiers: Path | None = None
    size: tuple[int, int] | None = None

    def settings(self) -> dict[str, Any]:
        model = self.model
        identity = model.weights.tolist() if isinstance(model, JuddModel) else model.fingerprint
        options = {"features": self.features, "classifiers": self.classifiers, "size": self.size}
        return {"model": identity, **options}

    def task_seconds(self, task: BatchTask) -> float:
        return 0.1 if isinstance(self.model, JuddModel) and not self.features else 1.0

    def folders(self) -> list[OutputFile]:
        return [OutputFile(self.folder, KIND)]

    def files(self, task: BatchTask) -> list[OutputFile]:
        endings = [".npy", ".png", *[".features.npz", ".features.png"] * self.features]
        return [OutputFile(self.folder / (task.stem + ending), KIND) for ending in endings]

    def warm_up(self) -> None:
        _coarse_map(np.zeros((48, 64, 3), np.uint8), self.model, None, self.classifiers)

    def perform(self, task: BatchTask, scratch: Path) -> TaskResult:
        image, outputs = read_image(task.input.path), self.files(task)
        coarse, features = _coarse_map(image, self.model, task.input.ppd, self.classifiers)
        values = _at_size(coarse, self.size or image.shape[1::-1])
        drafts = [new_draft(scratch, output.path.suffix) for output in outputs]
        np.save(drafts[0], values)
        Image.fromarray(cv2.convertScaleAbs(values, alpha=255)).save(drafts[1], compress_level=1)
        if self.features:
            np.savez_compressed(drafts[2], **features)  # type: ignore[arg-type]
            _draw_features({"map": _at_size(coarse, (SIDE, SIDE)), **features}, drafts[3])
        return TaskResult(files=list(zip(outputs, drafts, strict=True)))


def write_saliency_maps(
    paths: Sequence[Path],
    folder: Path,
    model: str,
    ppd: float | None,
    features: bool,
    classifiers: Path | None,
    size: tuple[int, int] | None,
    options: BatchOptions,
) -> Batch:
    """Do what `gazeforage saliency` does, and return the finished batch."""
    loaded = load_map_model(model)
    is_judd = isinstance(loaded, JuddModel)
    if features and not is_judd:
        raise ValueError(f"only a Judd map has features, and {model} is a scanpath model")
    if ppd is not None and is_judd:
        raise ValueError("a Judd map is the same at any scale; leave out --ppd")
    if classifiers and not (isinstance(loaded, JuddModel) and loaded.detector == "er"):
        raise ValueError(f"--classifiers is for the er detector, which {model} does not use")
    pixels_per_degree(ppd, 1, 1)
    work = SaliencyWork(loaded, folder, features, classifiers, size and checked_size(size))
    batch = Batch(work, list_inputs(paths, ppd, videos=False), options, also_read=[model])
    with batch.run(folder / ".unfinished"):
        return batch


def _fixation_density(scene: Scene) -> np.ndarray:
    """The mean of the densities that the fixations were drawn from: smoother than their counts."""
    columns = scene.sample(OBSERVERS, fixations=FIXATIONS - 1).images[0].columns()
    paths = np.stack([columns["x"], columns["y"]], axis=1).reshape(OBSERVERS, FIXATIONS, 2)
    total = np.zeros((scene.grid.rows, scene.grid.columns), np.float32)
    for path in paths:
        for length in range(1, FIXATIONS + 1):
            total += next_cell_chances(scene.model.walk, scene.trials([path[:length]]))
    return total


def _draw_features(planes: Features, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(14, 10.8))
    figure.subplots_adjust(0.005, 0.005, 0.995, 0.97, 0.04, 0.16)
    for number, (axes, name) in enumerate(zip(figure.subplots(5, 7).flat, planes, strict=True)):
        # A detector's faint noise must not be stretched until it looks like a find.
        top = 1 if name in ("car", "person", "face", "text") else None
        axes.imshow(planes[name], cmap="gray", vmax=top, vmin=top and 0)
        axes.set_title(f"{number} {name}" if number else name, fontsize=10)
        axes.set_axis_off()
    figure.savefig(path, dpi=100)
