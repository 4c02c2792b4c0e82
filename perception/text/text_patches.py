"""Texture features of overlapping image patches at several scales, to tell text from the rest."""

import cv2
import numpy as np

from gazeforage.code_cache import cached_jit
from gazeforage.perception.images import fit_longer_side

LONGER_SIDES = (1024, 512, 256, 128, 64)
CELL = 8  # pixels from one patch to the next; a patch is 5x5 cells
_CHANNELS = 20
_ENERGIES = 14  # the first channels grow with contrast; the others are shares or levels
_REGIONS = 9
FEATURES = _REGIONS * (_CHANNELS + 1)
CONTRAST = 7 * (_CHANNELS + 1) - 1  # the feature that holds the contrast of a patch's middle


def patch_features(image: np.ndarray) -> list[np.ndarray]:
    """For each scale of an RGB image, float32 (rows, columns, FEATURES), one patch a cell.

    Each grid covers the whole image.
    """
    grids = []
    for side in LONGER_SIDES:
        image = fit_longer_side(image, side, shortest=CELL)
        columns, rows = round(image.shape[1] / CELL), round(image.shape[0] / CELL)
        grey = cv2.resize(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), (columns * CELL, rows * CELL))
        cells = _cell_statistics(np.pad(grey, 2, mode="edge").astype(np.float32))
        colour = cv2.resize(fit_longer_side(image, side // CELL), (columns, rows))
        cells[..., -1] = (colour.max(axis=2) - colour.min(axis=2)) / np.float32(255)
        grids.append(_pool(cells))
    return grids


def _pool(cells: np.ndarray) -> np.ndarray:
    """Describe a patch by its five rows of cells, its two sides, its middle and its surround."""
    rows, columns = cells.shape[:2]
    padded = np.pad(cells, ((2, 2), (2, 2), (0, 0)), mode="edge")
    lines, blocks, surround = (
        _describe(cv2.blur(padded, size, borderType=cv2.BORDER_REPLICATE))
        for size in ((5, 1), (3, 3), (13, 11))
    )
    regions = [lines[down : down + rows, 2:-2] for down in range(5)]
    regions += [blocks[2:-2, across : across + columns] for across in (0, 2, 4)]
    return np.concatenate([*regions, surround[2:-2, 2:-2]], axis=2)


def _describe(means: np.ndarray) -> np.ndarray:
    """Split a region's energies into their shape and their strength."""
    contrast = means[..., :8] @ np.ones((8, 1), np.float32) + 2
    described = np.concatenate([means, np.log(contrast) / 4], axis=2)
    described[..., :_ENERGIES] /= contrast
    return np.sqrt(np.abs(described, out=described), out=described)


@cached_jit(fastmath=True, error_model="numpy")
def _cell_statistics(grey: np.ndarray) -> np.ndarray:
    """Per cell: gradients in 8 directions, ridges, corners, strong edges, strokes and brightness.

    `grey` has a border of 2 pixels. The last channel is left for the caller.
    """
    height, width = grey.shape[0] - 4, grey.shape[1] - 4
    cells = np.zeros((height // CELL, width // CELL, _CHANNELS), np.float32)
    sums = np.zeros((_CHANNELS, width), np.float32)
    pixel = np.zeros((2, width), np.float32)
    zero, one = np.float32(0), np.float32(1)
    for y in range(height):
        far_up, up, here, down, far_down = (
            grey[y],
            grey[y + 1],
            grey[y + 2],
            grey[y + 3],
            grey[y + 4],
        )
        dx, dy = pixel[0], pixel[1]
        for x in range(width):
            dx[x] = here[x + 3] - here[x + 1]
            dy[x] = down[x + 2] - up[x + 2]
        for direction in range(8):
            cosine = np.float32(np.cos(direction * np.pi / 4))
            sine = np.float32(np.sin(direction * np.pi / 4))
            for x in range(width):
                along = cosine * dx[x] + sine * dy[x]
                sums[direction, x] += max(along - abs(sine * dx[x] - cosine * dy[x]), zero)
        for x in range(width):
            across = here[x] + here[x + 4] - here[x + 2] - here[x + 2]
            sums[8, x] += max(across, zero)
            sums[9, x] += max(-across, zero)
        for x in range(width):
            upright = far_up[x + 2] + far_down[x + 2] - here[x + 2] - here[x + 2]
            sums[10, x] += max(upright, zero)
            sums[11, x] += max(-upright, zero)
        for x in range(width):
            sums[12, x] += abs(up[x + 1] + down[x + 3] - up[x + 3] - down[x + 1])
            sums[13, x] += abs(here[x + 1] + here[x + 3] - here[x + 2] - here[x + 2])
        for x in range(width):
            steepness = abs(dx[x]) + abs(dy[x])
            sums[14, x] += one if steepness > 8 else zero
            sums[15, x] += one if steepness > 60 else zero
        for x in range(width):
            left, right = here[x] - here[x + 2], here[x + 4] - here[x + 2]
            sums[16, x] += one if min(left, right) > 10 else zero
            sums[17, x] += one if max(left, right) < -10 else zero
            sums[18, x] += here[x + 2] * np.float32(1 / 255)
        if y % CELL == CELL - 1:
            for channel in range(_CHANNELS):
                for column in range(width // CELL):
                    total = zero
                    for x in range(CELL):
                        total += sums[channel, column * CELL + x]
                    cells[y // CELL, column, channel] = total / CELL**2
            sums[:] = 0
    return cells
