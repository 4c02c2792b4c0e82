"""Space-time self-resemblance (Seo and Milanfar 2009): change that is unlike its surround."""

import itertools
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from gazeforage.perception.images import fit_longer_side

LONGER_SIDE = 96
KERNEL_WIDTH = 8.0  # h, in grey levels
FALLOFF = 0.2  # sigma
SURROUND_DISTANCE = 6
NOISE = 1.5  # grey levels of change that count for nothing
BLUR = 2.0
# Half of the 26 neighbours as (x, y, t); the others have the same kernels.
_DIRECTIONS = np.array([d for d in itertools.product((-1, 0, 1), repeat=3) if d > (0, 0, 0)])
_PAIRS = list(itertools.combinations_with_replacement(range(3), 2))
# d' C d for each direction, as weights of the six entries of C.
_FORMS = np.array(
    [[d[i] * d[j] * (1 if i == j else 2) for i, j in _PAIRS] for d in _DIRECTIONS], np.float32
)
_STANDING_STILL = _DIRECTIONS.tolist().index([0, 0, 1])


def motion_saliency(greys: Sequence[NDArray[np.uint8]]) -> NDArray[np.float32]:
    """From two or more grey frames, evenly spaced in time: float32 in [0, 1] at the working size.

    A place is salient if its space-time steering kernel is unlike those around it. That is scaled
    by how far the kernel has turned from the time axis, so that a still scene gives zeros.
    """
    kernels = steering_kernels(np.stack([fit_longer_side(g, LONGER_SIDE, 3) for g in greys]))
    saliency = _unlikeness(kernels) * (1 - kernels[_STANDING_STILL])
    # The root lets a speaker's lips stand beside a waving hand.
    return np.sqrt(cv2.GaussianBlur(saliency, (0, 0), BLUR))


def steering_kernels(volume: NDArray[np.uint8]) -> NDArray[np.float32]:
    """exp(-d' C d / 2h^2) as (directions, height, width), with C the mean outer product of the
    space-time gradients in a window of 3 x 3 pixels and all the frames."""
    frames = volume.astype(np.float32)
    tensor = np.zeros((len(_PAIRS), *frames.shape[1:]), np.float32)
    for before, after in itertools.pairwise(frames):
        change, between = after - before, (after + before) / 2
        change -= np.median(change[::4, ::4])  # of the exposure
        gradient = (
            cv2.Sobel(between, -1, 1, 0, ksize=1, scale=0.5),
            cv2.Sobel(between, -1, 0, 1, ksize=1, scale=0.5),
            change - change.clip(-NOISE, NOISE),
        )
        tensor += [cv2.blur(gradient[i] * gradient[j], (3, 3)) for i, j in _PAIRS]
    forms = np.einsum("de,eyx->dyx", _FORMS, tensor) / (2 * KERNEL_WIDTH**2 * (len(frames) - 1))
    return np.exp(-forms.clip(0, 20))


def _unlikeness(kernels: NDArray[np.float32]) -> NDArray[np.float32]:
    """1 / sum of exp((cosine - 1) / sigma^2) over a place and eight around it, in [1/9, 1]."""
    height, width, reach = *kernels.shape[1:], SURROUND_DISTANCE
    # The centre of each kernel is 1, and stands once beside the halves that stand for two.
    descriptors = np.concatenate([kernels, np.full((1, height, width), 0.5**0.5, np.float32)])
    descriptors /= np.sqrt(np.einsum("dyx,dyx->yx", descriptors, descriptors))
    padded = np.pad(descriptors, ((0, 0), (reach, reach), (reach, reach)), "edge")
    cosines = np.array(
        [
            np.einsum("dyx,dyx->yx", descriptors, padded[:, y : y + height, x : x + width])
            for y, x in itertools.product((0, reach, 2 * reach), repeat=2)
        ]
    )
    return 1 / np.maximum(np.exp((cosines - 1) / FALLOFF**2).sum(axis=0), 1)
