import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazeforage.perception.targets.cue import Cue


def texture(seed, width=400, height=300):
    noise = np.random.default_rng(seed).random((height // 8, width // 8, 3), np.float32)
    return (
        255 * cv2.resize(noise, (width, height), interpolation=cv2.INTER_CUBIC).clip(0, 1)
    ).astype(np.uint8)


def instances(cue, image):
    found = Cue(cue)(image)
    return found.corners[found.scores == 1][:, [0, 2]].reshape(-1, 4)


@given(st.integers(0, 330), st.integers(0, 230), st.integers(32, 70), st.integers(32, 70))
def test_a_crop_is_found_where_it_was_cut(left, top, width, height):
    image = texture(0)
    found = instances(image[top : top + height, left : left + width], image)
    np.testing.assert_allclose(found, [[left, top, left + width, top + height]], atol=1.5)


@pytest.mark.parametrize("zoom", [0.5, 0.8, 1.4, 5])
def test_a_cue_of_another_size_is_found(zoom):
    image = texture(1)
    cue = cv2.resize(image[100:160, 250:330], None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    np.testing.assert_allclose(instances(cue, image), [[250, 100, 330, 160]], atol=3)


def test_a_turned_darker_and_noisy_view_is_found():
    image = texture(2)
    turned = cv2.warpAffine(image, cv2.getRotationMatrix2D((132, 182), 10, 1.1), (400, 300))
    view = 0.8 * turned[150:214, 100:164] + np.random.default_rng(0).normal(0, 5, (64, 64, 1))
    (found,) = instances(view.clip(0, 255).astype(np.uint8), image)
    np.testing.assert_allclose((found[:2] + found[2:]) / 2, (132, 182), atol=2)


@pytest.mark.parametrize("seed", range(3, 6))
def test_a_thing_from_another_picture_only_has_lookalikes(seed):
    found = Cue(texture(seed)[:64, :64])(texture(0))
    assert len(found) and 0 < found.scores.min() <= found.scores.max() < 0.5


def test_colour_tells_equal_shapes_apart_unless_the_cue_is_grey():
    image = np.full((300, 400, 3), 255, np.uint8)
    for place in range(35):
        colour = (200, 40, 40) if place == 23 else (0, 140, 40)
        cv2.circle(image, (50 + 50 * (place % 7), 50 + 50 * (place // 7)), 14, colour, -1)
    cue = image[180:220, 130:170]
    np.testing.assert_allclose(instances(cue, image), [[130, 180, 170, 220]], atol=2)
    assert len(instances(cv2.cvtColor(cue, cv2.COLOR_RGB2GRAY), image)) > 10


@pytest.mark.parametrize("shape", [(1, 1), (3, 500), (20, 20)])
def test_an_image_too_small_for_the_thing_has_none(shape):
    assert not len(instances(texture(0)[:64, :64], np.zeros((*shape, 3), np.uint8)))


@pytest.mark.parametrize("cue", [np.full((40, 40, 3), 90, np.uint8), texture(0)[:2, :40]])
def test_a_cue_without_a_pattern_is_refused(cue):
    with pytest.raises(ValueError, match="no pattern"):
        Cue(cue)
