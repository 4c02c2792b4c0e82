"""Training the location prior: ridge regression from a scene's gist to its fixation density."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter
from sklearn.linear_model import RidgeCV

from gazeforage.evaluation.recordings.datasets import read_dataset
from gazeforage.perception.arrays import Arrays
from gazeforage.perception.foveation import pyramid
from gazeforage.perception.gist import PRIOR_SIDE, gist, prior_from_gist
from gazeforage.perception.images import read_image

RATIO_SIDE = 8
FEWEST_IMAGES = 5


def train_gist(folders: Sequence[Path]) -> Arrays:
    """Fit what `location_prior` needs on eye-tracking data sets."""
    examples = [example for folder in folders for example in _examples(folder)]
    if len(examples) < FEWEST_IMAGES:
        raise ValueError(f"{len(examples)} images are too few; give {FEWEST_IMAGES} or more")
    features = np.sqrt([features for features, _ in examples], dtype=float)
    densities = np.array([counts / counts.mean() for _, counts in examples])
    mean_density = gaussian_filter(densities.mean(axis=0), 1.0) + 0.01
    ratios = _coarsen(gaussian_filter(densities, (0, 2, 2)))
    ratios /= ratios.mean(axis=0) + 1e-6
    # One penalty serves every cell, so cells count by how often they are looked at.
    importance = np.sqrt(_coarsen(mean_density[None]))
    fit = RidgeCV(alphas=np.logspace(-2, 3, 16))
    fit.fit(features, (ratios * importance).reshape(len(ratios), -1))
    model = {
        "mean_density": mean_density,
        "intercept": fit.intercept_.reshape(RATIO_SIDE, RATIO_SIDE) / importance[0],
        "slopes": fit.coef_.reshape(RATIO_SIDE, RATIO_SIDE, -1) / importance[0, ..., None],
    }
    return {name: values.astype(np.float32) for name, values in model.items()}


def prior_bits(folder: Path, model: Arrays) -> tuple[float, float]:
    """Bits a fixation over uniform: of the prior, and of its mean density, which sees no image."""
    blind = np.log2(model["mean_density"] / model["mean_density"].mean())
    totals = np.zeros(3)
    for features, counts in _examples(folder):
        seeing = np.log2(prior_from_gist(features, model))
        totals += (counts * seeing).sum(), (counts * blind).sum(), counts.sum()
    return totals[0] / totals[2], totals[1] / totals[2]


def _coarsen(maps: np.ndarray) -> np.ndarray:
    size = (RATIO_SIDE, RATIO_SIDE)
    return np.array([cv2.resize(plane, size, interpolation=cv2.INTER_AREA) for plane in maps])


def _examples(folder: Path) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each image's gist, and its fixations counted on the prior's grid."""
    dataset = read_dataset(folder).select()
    for name, rows in dataset.fixations.groupby("image"):
        width, height = dataset.images.loc[name, ["width", "height"]]
        counts, *_ = np.histogram2d(rows["y"], rows["x"], PRIOR_SIDE, [(0, height), (0, width)])
        yield gist(pyramid(read_image(dataset.image_path(name)))[-1]), counts
