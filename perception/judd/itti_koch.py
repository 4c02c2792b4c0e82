"""The conspicuity maps of Itti, Koch and Niebur 1998."""

from collections.abc import Iterable

import cv2
import numpy as np

from gazeforage.perception.images import resize

CENTRES, SURROUND_STEPS = (2, 3, 4), (3, 4)
LEVELS = max(CENTRES) + max(SURROUND_STEPS) + 1
MAP_LEVEL = 4
BORDER_CELLS = 3
FAINTEST = 1e-5


def conspicuity_maps(image: np.ndarray) -> list[np.ndarray]:
    """Colour, intensity and orientation contrast of a uint8 RGB image, at 1/16 of its size."""
    levels = [image.astype(np.float32) / 255]
    while len(levels) < LEVELS:
        # Unlike pyrDown, this keeps the middle of the image in the middle at every level.
        height, width = (max(1, side // 2) for side in levels[-1].shape[:2])
        levels.append(resize(cv2.GaussianBlur(levels[-1], (3, 3), 0), width, height))
    size = levels[MAP_LEVEL].shape[1::-1]
    used = dict(list(enumerate(levels))[min(CENTRES) :])
    intensity = {index: level.mean(axis=2) for index, level in used.items()}
    hues = [{index: _opponents(level)[k] for index, level in used.items()} for k in range(2)]
    edges = [
        {index: _gabor_energy(level, angle) for index, level in intensity.items()}
        for angle in np.arange(4) * np.pi / 4
    ]

    def conspicuity(pyramids: Iterable[dict[int, np.ndarray]]) -> np.ndarray:
        contrasts = [promote_peak(_centre_surround(pyramid, size)) for pyramid in pyramids]
        total = np.sum(contrasts, axis=0)
        return promote_peak(total / max(total.max(), FAINTEST))

    return [conspicuity(hues), conspicuity([intensity]), conspicuity(edges)]


def promote_peak(values: np.ndarray) -> np.ndarray:
    """Multiply by (1 - the mean of the other local maxima, as a share of the highest) squared.

    The paper first scales every map to one range, which would raise an empty one's noise to it.
    """
    top = values.max()
    if top < FAINTEST:
        return values
    peaks = values[(values == cv2.dilate(values, None)) & (values > 0.1 * top)] / top
    return values * (1 - (peaks.sum() - 1) / max(len(peaks) - 1, 1)) ** 2


def _centre_surround(pyramid: dict[int, np.ndarray], size: tuple[int, ...]) -> np.ndarray:
    total = np.zeros(size[::-1], np.float32)
    # Filters see the mirrored image at the border, and would find contrast that is not there.
    across, down = (np.minimum(np.arange(n), np.arange(n)[::-1]) + 0.5 for n in size)
    taper = np.minimum(np.minimum.outer(down, across) / BORDER_CELLS, 1).astype(np.float32)
    for centre in CENTRES:
        for step in SURROUND_STEPS:
            surround = cv2.resize(pyramid[centre + step], pyramid[centre].shape[::-1])
            total += promote_peak(taper * resize(np.abs(pyramid[centre] - surround), *size))
    return total


def _opponents(level: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Red against green and blue against yellow; hue means nothing where it is nearly dark."""
    red, green, blue = cv2.split(level)
    brightest = np.maximum(np.maximum(red, green), blue)
    gain = (brightest > 0.1) / np.maximum(brightest, 0.1)
    return (red - green) * gain, (blue - np.minimum(red, green)) * gain


def _gabor_energy(grey: np.ndarray, angle: float) -> np.ndarray:
    kernels = [cv2.getGaborKernel((9, 9), 7 / 3, angle, 7, 1, phase) for phase in (0, np.pi / 2)]
    return np.hypot(*(cv2.filter2D(grey, -1, (k - k.mean()) / np.abs(k).sum()) for k in kernels))
