import numpy as np
import pytest

from gazeforage.perception.gist import gist, location_prior


@pytest.mark.parametrize(("scale", "orientation"), [(0, 0), (1, 2), (2, 4), (1, 7)])
def test_a_grating_excites_its_own_filter(scale, orientation):
    rows, columns = np.indices((64, 64))
    angle, frequency = orientation * np.pi / 8, 0.3 / 1.85**scale
    wave = np.sin(2 * np.pi * frequency * (columns * np.cos(angle) + rows * np.sin(angle)))
    image = np.repeat(np.uint8(16 * 4 ** (1 + wave) - 2)[..., None], 3, axis=2)
    energy = gist(image).reshape(4, 8, 16).mean(axis=2)
    assert np.unravel_index(energy.argmax(), energy.shape) == (scale, orientation)


def test_the_prior_leans_towards_the_clutter():
    image = np.full((48, 64, 3), 128, np.uint8)
    image[12:36, 4:24] = np.random.default_rng(0).integers(0, 256, (24, 20, 1))
    assert (
        location_prior(image)[:, :16].mean()
        > 1.1
        > 0.9
        > location_prior(image[:, ::-1])[:, :16].mean()
    )


@pytest.mark.parametrize("shape", [(1, 1), (48, 64), (64, 1)])
def test_the_prior_of_a_blank_image_is_positive_and_central(shape):
    prior = location_prior(np.zeros((*shape, 3), np.uint8))
    assert prior.dtype == np.float32 and prior.min() > 0 and prior.mean() == pytest.approx(1)
    assert prior[12:20, 12:20].mean() > 2
