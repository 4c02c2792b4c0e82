"""Training the Judd map as published: a linear SVM on pixels that were and were not looked at."""

import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.svm import LinearSVC

from gazeforage.evaluation.map_metrics import auc
from gazeforage.evaluation.recordings.datasets import read_dataset
from gazeforage.perception.images import read_image
from gazeforage.perception.judd.features import SIDE, all_features, centre_distance
from gazeforage.perception.judd.model import JuddModel
from gazeforage.perception.text.text_saliency import BLUR_SHARE
from gazeforage.perception.text_detection import text_detector

FIRST_FIXATIONS = 6
SAMPLES = 10  # of each class, from each image
TOP_SHARE, BOTTOM_SHARE = 0.2, 0.7
BORDER = 10
LABELS = np.repeat([True, False], SAMPLES)


@dataclass(frozen=True)
class ViewedImage:
    """An image's fixations as (n, 2) fractions of its width and height, and whose they are."""

    path: Path
    size: tuple[int, int]
    points: np.ndarray
    observers: np.ndarray

    def pixels(self) -> np.ndarray:
        image = read_image(self.path)
        if abs(image.shape[1] / image.shape[0] * self.size[1] / self.size[0] - 1) > 0.02:
            raise ValueError(
                f"{self.path} is {image.shape[1]}x{image.shape[0]}, but images.csv says"
                f" {self.size[0]}x{self.size[1]}; mend its width and height"
            )
        return image

    def generator(self, seed: int) -> np.random.Generator:
        """Random numbers that do not depend on which other images there are."""
        return np.random.default_rng([seed, zlib.crc32(self.points.tobytes())])


Progress = Callable[[Sequence[ViewedImage]], Iterable[ViewedImage]]


def viewed_images(folder: Path, first: int | None = FIRST_FIXATIONS) -> list[ViewedImage]:
    """The images of a data set, with each observer's `first` fixations after the one at onset."""
    dataset = read_dataset(folder).select(first=first)
    images = []
    for name, rows in dataset.fixations.groupby("image"):
        width, height = map(int, dataset.images.loc[name, ["width", "height"]])
        points = rows[["x", "y"]].to_numpy() / (width, height)
        observers = rows["observer"].factorize()[0]
        images.append(ViewedImage(dataset.image_path(name), (width, height), points, observers))
    if not images:
        raise ValueError(f"{folder} has no fixations on its images; check fixations.csv")
    return images


def fixation_profiles(image: ViewedImage, xs: np.ndarray, ys: np.ndarray) -> list[np.ndarray]:
    """Each fixation's Gaussian along x at the fractions `xs`, and along y: (n, len) each."""
    sigmas = BLUR_SHARE * max(image.size) / np.array(image.size)
    return [
        np.exp(-0.5 * ((places - image.points[:, axis, None]) / sigmas[axis]) ** 2)
        for axis, places in enumerate((xs, ys))
    ]


def fixation_map(image: ViewedImage) -> np.ndarray:
    """The blurred fixations at 200x200."""
    centres = (np.arange(SIDE) + 0.5) / SIDE
    across, down = fixation_profiles(image, centres, centres)
    return down.T @ across


def sample_pixels(fixations: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Flat indices of the pixels that `LABELS` describes: from the map's top, then its bottom."""
    order = np.argsort(fixations, axis=None)
    inner = np.pad(np.ones((SIDE - 2 * BORDER,) * 2, bool), BORDER).ravel()[order]
    rank = np.arange(len(order)) / len(order)
    # The border is 19% of the map, so neither part can lie wholly in it.
    parts = order[inner & (rank >= 1 - TOP_SHARE)], order[inner & (rank < BOTTOM_SHARE)]
    return np.concatenate([rng.choice(part, SAMPLES, replace=False) for part in parts])


def fit_svm(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Mean, deviation and weights from (images, 20, features), ordered as `LABELS`."""
    rows = samples.reshape(-1, samples.shape[2]).astype(float)
    mean, deviation = rows.mean(axis=0), rows.std(axis=0)
    # A detector that never fired leaves only noise, which must not be scaled up to a signal.
    deviation = np.maximum(deviation, 1e-2)
    svm = LinearSVC(C=1, dual=False).fit((rows - mean) / deviation, np.tile(LABELS, len(samples)))
    return mean, deviation, svm.coef_[0]


def train_judd(
    folders: Sequence[Path],
    detector: str = "network",
    text_form: str = "blurred",
    classifiers: Path | None = None,
    seed: int = 0,
    progress: Progress = iter,
) -> JuddModel:
    """Fit on eye-tracking data sets, one image at a time; only 20 pixels of each are kept."""
    detect = text_detector(detector, classifiers)
    samples = []
    for image in progress([image for folder in folders for image in viewed_images(folder)]):
        chosen = sample_pixels(fixation_map(image), image.generator(seed))
        features = all_features(image.pixels(), detect, text_form)
        samples.append(np.stack([plane.ravel()[chosen] for plane in features.values()], axis=1))
    return JuddModel(*fit_svm(np.array(samples)), detector, text_form)


def mean_auc(
    model: JuddModel, folder: Path, classifiers: Path | None = None
) -> tuple[float, float]:
    """The AUC over all fixations, averaged over images: of the model, and of the centre alone."""
    scores = []
    for image in viewed_images(folder, first=None):
        saliency = model.combine(model.features(image.pixels(), classifiers))
        maps = saliency, -centre_distance(*image.size)
        scores.append([auc(values, image.points * SIDE) for values in maps])
    own, centre = np.mean(scores, axis=0)
    return own, centre
