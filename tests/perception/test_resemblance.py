from itertools import product

import cv2
import numpy as np
import pytest

from gazeforage.perception.resemblance import ResemblanceSettings, self_resemblance, unlikeness

OFFSETS = list(product((-1, 0, 1), repeat=2))


def direct_formula(channels, settings):
    """Seo and Milanfar's definition, with an SVD at each pixel and whole feature matrices."""
    radius, margin = settings.window_radius, settings.window_radius + 4
    padded = np.pad(channels.astype(float), ((0, 0), (margin,) * 2, (margin,) * 2), "reflect")
    dy, dx = np.gradient(padded, axis=(1, 2))
    disc = [1, 0.4566, 0.0788]
    descriptors = np.ones((*padded.shape, 9))
    for c, y, x in product(
        *(range(start, n - start) for start, n in zip((0, 1, 1), padded.shape, strict=True))
    ):
        stacked = [
            disc[abs(i) + abs(j)] * np.array([dx[c, y + i, x + j], dy[c, y + i, x + j]])
            for i, j in OFFSETS
        ]
        _, (s1, s2), (v1, v2) = np.linalg.svd(stacked)
        e = (s1 + 1) / (s2 + 1)
        scale = ((s1 * s2 + 1e-7) / np.pi) ** settings.structure_exponent
        covariance = scale * (e * np.outer(v1, v1) + np.outer(v2, v2) / e)
        for k, (i, j) in enumerate(OFFSETS):
            form = np.array([j, i]) @ covariance @ [j, i]
            descriptors[c, y - i, x - j, k] = np.exp(-form / (2 * settings.kernel_width**2))

    def feature(y, x):
        matrix = descriptors[:, y - radius : y + radius + 1, x - radius : x + radius + 1]
        return matrix.ravel() / np.linalg.norm(matrix)

    result = np.zeros(channels.shape[1:])
    for y, x in np.ndindex(result.shape):
        surround = np.array([feature(y + margin + i, x + margin + j) for i, j in OFFSETS])
        result[y, x] = 1 / np.exp((surround @ surround[4] - 1) / settings.falloff**2).sum()
    return result


@pytest.mark.parametrize(
    "settings",
    [
        ResemblanceSettings(),
        ResemblanceSettings(structure_exponent=0.42, window_radius=1, falloff=0.2),
    ],
)
def test_equals_the_direct_formula(settings):
    channels = np.random.default_rng(0).random((3, 9, 12), np.float32) * 0.4
    expected = direct_formula(channels, settings)
    assert np.ptp(expected) > 0.02
    np.testing.assert_allclose(unlikeness(channels, settings), expected, atol=2e-3)


def display(kind, target):
    if kind == "orientation":
        rows, columns = np.indices((288, 384))
        inside = np.hypot(columns - target[0], rows - target[1]) < 24
        stripes = np.where(inside, rows, columns) // 8 % 2
        return np.repeat(np.uint8(60 + 120 * stripes)[..., None], 3, axis=2)
    odd, usual = ((230, 40, 40), (110, 150, 110)) if kind == "colour" else ([255] * 3, [160] * 3)
    image = np.full((288, 384, 3), 128, np.uint8)
    for centre in product(range(24, 384, 48), range(24, 288, 48)):
        cv2.circle(image, centre, 12, odd if centre == target else usual, -1)
    return image


@pytest.mark.parametrize("kind", ["colour", "brightness", "orientation"])
@pytest.mark.parametrize("target", [(72, 216), (312, 72)])
def test_the_odd_one_pops_out(kind, target):
    saliency = self_resemblance(display(kind, target))
    row, column = np.unravel_index(saliency.argmax(), saliency.shape)
    assert saliency.dtype == np.float32 and saliency.max() == 1 and saliency.min() == 0
    assert np.hypot(column * 4 - target[0], row * 4 - target[1]) < 32


@pytest.mark.parametrize("shape", [(1, 1), (30, 40), (200, 3000), (3000, 2)])
def test_blank_and_thin_images(shape):
    assert not self_resemblance(np.full((*shape, 3), 200, np.uint8)).any()
    noisy = self_resemblance(np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8))
    assert ((noisy >= 0) & (noisy <= 1)).all()
