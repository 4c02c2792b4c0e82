"""The gist of a scene (Oliva and Torralba 2001), and where it says that people will look."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np

from gazeforage.perception.arrays import ASSETS, Arrays, load_arrays
from gazeforage.perception.images import resize

SIDE = 64
SCALES, ORIENTATIONS, BLOCKS = 4, 8, 4
PRIOR_SIDE = 32
_PAD = 8
_PADDED = SIDE + 2 * _PAD


def gist(coarsest_level: np.ndarray) -> np.ndarray:
    """Gabor energy of an RGB image: 4 scales x 8 orientations x 4 x 4 blocks, 512 values."""
    grey = cv2.cvtColor(resize(coarsest_level, SIDE, SIDE), cv2.COLOR_RGB2GRAY)
    brightness = np.log1p(cv2.normalize(grey, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_32F))
    sigma = 0.1874 * SIDE / 4  # half gain at 4 cycles an image
    detail = brightness - cv2.GaussianBlur(brightness, (0, 0), sigma)
    contrast = detail / (0.2 + np.sqrt(cv2.GaussianBlur(detail**2, (0, 0), sigma)))
    spectrum = np.fft.fft2(np.pad(contrast, _PAD, mode="symmetric"))
    energy = np.abs(np.fft.ifft2(spectrum * _filters())[:, _PAD:-_PAD, _PAD:-_PAD])
    block = SIDE // BLOCKS
    return energy.reshape(-1, BLOCKS, block, BLOCKS, block).mean(axis=2).mean(axis=3).ravel()


def location_prior(coarsest_level: np.ndarray, weights: Path | None = None) -> np.ndarray:
    """Where scenes with this gist are looked at: positive float32 (32, 32) with mean 1.

    `weights` is a file from `gazeforage train gist`; the default is the shipped one.
    """
    model = load_arrays(weights or ASSETS / "gist.npz", "gist")
    return prior_from_gist(gist(coarsest_level), model)


def prior_from_gist(features: np.ndarray, model: Arrays) -> np.ndarray:
    """The mean fixation density times a coarse ratio that is linear in the gist's square root."""
    ratio = model["intercept"] + model["slopes"] @ np.sqrt(features)
    smooth = cv2.resize(ratio, (PRIOR_SIDE, PRIOR_SIDE), interpolation=cv2.INTER_CUBIC)
    prior = model["mean_density"] * np.maximum(smooth, 0.3)
    return (prior / prior.mean()).astype(np.float32)


@cache
def _filters() -> np.ndarray:
    frequencies = np.fft.fftfreq(_PADDED)
    radius = np.hypot(frequencies[:, None], frequencies)
    angle = np.arctan2(frequencies[:, None], frequencies)
    peaks = 0.3 / 1.85 ** np.arange(SCALES)[:, None, None, None]
    turn = angle - np.pi / ORIENTATIONS * np.arange(ORIENTATIONS)[:, None, None]
    turn = (turn + np.pi) % (2 * np.pi) - np.pi
    exponent = np.maximum(-3.5 * (radius / peaks - 1) ** 2 - 2 * np.pi * turn**2, -30)
    return np.exp(exponent).reshape(-1, _PADDED, _PADDED).astype(np.float32)
