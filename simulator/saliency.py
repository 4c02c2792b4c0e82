"""Static maps of where people look: the Judd map, or the fixation density of any model."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from gazeforage.guidance.likelihood import next_cell_chances
from gazeforage.io.inputs import InputFile, list_inputs, output_stems
from gazeforage.io.outputs import replacing
from gazeforage.model import Model, ModelLike, load_model
from gazeforage.perception.images import ImageSource, read_image, resize
from gazeforage.perception.judd.features import SIDE, Features
from gazeforage.perception.judd.model import JuddModel
from gazeforage.scene import Scene

OBSERVERS, FIXATIONS = 24, 9  # about three seconds of viewing
_PICTURES = (".png", ".features.png")


def load_map_model(model: ModelLike | JuddModel) -> Model | JuddModel:
    """`judd`, a .npz file from `gazeforage train judd`, or any scanpath model."""
    if isinstance(model, Model | JuddModel):
        return model
    if Path(model).suffix.lower() == ".npz":
        return JuddModel.load(Path(model))
    return JuddModel.load() if str(model).lower() == "judd" else load_model(model)


def saliency_map(
    image: ImageSource, model: ModelLike | JuddModel = "judd", ppd: float | None = None
) -> np.ndarray:
    """A float32 map (height, width) of the image, from 0 to a maximum of 1.

    The Judd map does not depend on `ppd`. For a scanpath model this is the density of its
    observers' first nine fixations.
    """
    return _map_with_features(read_image(image), load_map_model(model), ppd)[0]


def _map_with_features(
    image: np.ndarray, model: Model | JuddModel, ppd: float | None, classifiers: Path | None = None
) -> tuple[np.ndarray, Features]:
    """`saliency_map` of an RGB array, and the features behind it if it is a Judd map."""
    if isinstance(model, JuddModel):
        features = model.features(image, classifiers)
        coarse = model.combine(features)
    else:
        features, coarse = {}, _fixation_density(Scene(image, model, ppd))
    values = resize(coarse, *image.shape[1::-1])
    values /= values.max() or 1
    return values, features


class MapBatch:
    """Maps of the images below `inputs`, as `output`/<stem>.npy and .png, checked at once."""

    def __init__(
        self,
        inputs: Sequence[Path],
        output: Path,
        model: ModelLike = "judd",
        ppd: float | None = None,
        features: bool = False,
        classifiers: Path | None = None,
    ) -> None:
        self.model, self.features, self.classifiers = load_map_model(model), features, classifiers
        if features and not isinstance(self.model, JuddModel):
            raise ValueError(f"only a Judd map has features, and {model} is a scanpath model")
        files = list_inputs(inputs, ppd, videos=False, exclude=[output])
        stems = output_stems([file.name for file in files])
        self.jobs = [(file, output / stem) for file, stem in zip(files, stems, strict=True)]
        for _, stem in self.jobs:
            # Any picture may be someone's photograph, unless it has its array beside it.
            array, picture = _named(stem, ".npy"), _named(stem, ".png")
            if picture.exists() and not array.exists():
                raise ValueError(f"{picture} is not a map of ours; choose another output folder")
        written = {_named(stem, end).resolve() for _, stem in self.jobs for end in _PICTURES}
        if clash := next((f.path for f in files if f.path.resolve() in written), None):
            raise ValueError(f"{clash} is an input; choose another output folder")

    def write(self, file: InputFile, stem: Path) -> str | None:
        """Do one of `jobs`. If its image cannot be read, return why."""
        try:
            image = read_image(file.path)
        except (ValueError, OSError) as error:
            return str(error)
        values, features = _map_with_features(image, self.model, file.ppd, self.classifiers)
        with replacing(_named(stem, ".npy")) as scratch:
            np.save(scratch, values)
        with replacing(_named(stem, ".png")) as scratch:
            Image.fromarray(cv2.convertScaleAbs(values, alpha=255)).save(scratch, compress_level=1)
        if self.features:
            with replacing(_named(stem, ".features.npz")) as scratch:
                np.savez_compressed(scratch, **features)  # type: ignore[arg-type]
            with replacing(_named(stem, ".features.png")) as scratch:
                _draw_features({"map": resize(values, SIDE, SIDE), **features}, scratch)
        return None


def _named(stem: Path, ending: str) -> Path:
    return stem.with_name(stem.name + ending)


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
