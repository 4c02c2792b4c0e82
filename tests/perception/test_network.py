import cv2
import numpy as np
import pytest

from gazeforage.perception.network import (
    OUTPUTS,
    STRIDE,
    TENDENCIES,
    network_maps,
)


@pytest.mark.parametrize("shape", [(1, 1), (30, 41), (64, 96), (20, 700)])
def test_any_size_gives_every_map_at_a_quarter_of_it(shape):
    image = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    maps = network_maps(image)
    assert tuple(maps) == OUTPUTS + TENDENCIES
    for values in maps.values():
        assert values.shape == tuple(max(1, round(side / STRIDE)) for side in shape)
        assert np.isfinite(values).all()


@pytest.mark.parametrize("corner", [(40, 60), (300, 280)])
def test_a_word_is_where_the_text_and_gaze_maps_peak(corner):
    image = np.full((350, 468, 3), 200, np.uint8)
    cv2.putText(image, "HOTEL", corner, cv2.FONT_HERSHEY_SIMPLEX, 0.9, (20, 20, 90), 2)
    y, x = np.nonzero(image[..., 0] < 100)
    maps = network_maps(image)
    for name in ("text", "late"):
        row, column = (
            np.array(np.unravel_index(maps[name].argmax(), maps[name].shape)) + 0.5
        ) * STRIDE
        assert x.min() < column < x.max() and y.min() - 4 < row < y.max() + 4
    assert maps["text"].max() > 0 > max(maps[name].max() for name in ("face", "person", "car"))
