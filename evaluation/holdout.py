"""Which images a model has learnt, so that it can be judged on the others.

A model has learnt the images that its maps were trained on and those that its walk was fitted on.
They are known by content, whatever their names and sizes.
"""

import json
import zlib
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import compress
from pathlib import Path

from gazeforage.evaluation.recordings.datasets import Dataset
from gazeforage.model import Model, ModelLike, load_model
from gazeforage.perception.arrays import ASSETS, load_arrays
from gazeforage.perception.signatures import image_signature, is_among
from gazeforage.perception.video import read_still
from gazeforage.sources import WITHOUT_NETWORK

ONE_IN = 6
NETWORK_IMAGES = ASSETS / "learnt_images.json"
LEARNT_KEY = "learnt_images"  # in a file of weights
LEARNT_REASON = "on images that a model has learnt"
# The trained weights behind each source of maps. Any source that is not here runs the network.
WEIGHTS_OF_SOURCE: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(WITHOUT_NETWORK, ()),
    "gist": ("gist",),
    "rvm_text": ("rvm",),
    "judd": ("judd", "network"),
}


def is_held_out(image_name: str) -> bool:
    """Whether a training image belongs to the sixth that is kept from the network."""
    return zlib.crc32(image_name.encode()) % ONE_IN == 0


def learnt_images(dataset: Dataset, models: Iterable[ModelLike]) -> set[str]:
    """The names of the data set's images that at least one of the models has learnt.

    An image without a file cannot be recognised. A video is known by its first frame.
    """
    known: set[str] = set()
    for model in map(load_model, models):
        known |= learnt_by_maps(model) | set(model.learnt_images)
    return images_among(dataset, known)


def without_learnt(dataset: Dataset, models: Iterable[ModelLike]) -> tuple[Dataset, set[str]]:
    """The data set less the images that any of the models has learnt, and those images' names.

    Raises `ValueError` if no image is left.
    """
    learnt = learnt_images(dataset, models)
    is_learnt = dataset.fixations["image"].isin(learnt)
    if learnt and is_learnt.all():
        raise ValueError(
            f"all {len(learnt)} images of {dataset.name} were used to train or fit a model, and "
            "would flatter it; give other images, or use these with --include-learnt "
            "(include_learnt=True in Python)"
        )
    return dataset.without(is_learnt, LEARNT_REASON), learnt


def learnt_by_maps(model: Model) -> set[str]:
    """The signatures of the images that the model's maps were trained on."""
    sources = {source for names in model.sources.values() for source in names}
    weights = {name for source in sources for name in WEIGHTS_OF_SOURCE.get(source, ("network",))}
    return {signature for name in weights for signature in _training_images(name)}


def images_among(dataset: Dataset, signatures: set[str]) -> set[str]:
    """The names of the viewed images that match one of the signatures."""
    if not signatures:
        return set()
    names = [name for name in dataset.fixations["image"].unique() if name in dataset.image_files]
    own = [file_signature(dataset.image_files[name]) for name in names]
    return set(compress(names, is_among(own, signatures)))


def file_signature(path: Path) -> str:
    """The signature of an image's file, which is read again only once it has changed."""
    status = path.stat()
    return _file_signature(path.resolve(), status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=2**16)
def _file_signature(path: Path, modified_ns: int, size: int) -> str:
    return image_signature(read_still(path))


@cache
def _training_images(weights: str) -> list[str]:
    if weights == "network":
        return json.loads(NETWORK_IMAGES.read_bytes())
    return load_arrays(ASSETS / f"{weights}.npz", weights)[LEARNT_KEY].astype(str).tolist()
