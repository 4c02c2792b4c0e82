from dataclasses import replace

import cv2
import numpy as np
import pytest

from gazeforage.perception.arrays import save_arrays
from gazeforage.perception.judd import features, itti_koch, rarity, subbands
from gazeforage.perception.judd.model import JuddModel, judd_map

ROWS, COLUMNS = np.indices((200, 200), np.float32)


@pytest.mark.parametrize("scale", range(4))
@pytest.mark.parametrize("orientation", range(4))
def test_a_grating_gives_the_closed_form_response(scale, orientation):
    angle = orientation * np.pi / 4
    wave = np.cos(np.pi / 2 / 2**scale * (COLUMNS * np.cos(angle) + ROWS * np.sin(angle)))
    bands = subbands.steerable_pyramid(wave)[1:]
    middles = [
        band[len(band) // 4 :, len(band) // 4 :][: len(band) // 2, : len(band) // 2]
        for band in bands
    ]
    expected = np.zeros((4, 4))
    expected[scale] = np.abs(np.cos(angle - np.arange(4) * np.pi / 4)) ** 3 * (0.8 / 2) ** 0.5
    np.testing.assert_allclose([middle.std() for middle in middles], expected.ravel(), atol=0.04)


def test_colour_rarity_is_the_surprise_of_a_histogram():
    image = np.zeros((200, 200, 3), np.uint8)
    image[:4, :10] = (255, 0, 0)
    maps = dict(zip(features.GROUPS["colour"], rarity.colour_features(image), strict=True))
    rare, common = -np.log(41 / 40100), -np.log(39961 / 40100)
    assert maps["red_rarity"][0, 0] == pytest.approx((rare - common) / rare)
    assert maps["colour_rarity_1"][0, 0] == pytest.approx(-np.log(41 / 41000))
    assert not maps["green_rarity"].any() and maps["colour_rarity_17"][3, 9] < 0.1


@pytest.mark.parametrize("channel", range(3))
def test_itti_and_koch_s_channels_each_see_their_own_odd_bar(channel):
    image = np.full((384, 512, 3), 100, np.uint8)
    for x in range(32, 512, 64):
        for y in range(32, 384, 64):
            odd = channel if (x, y) == (352, 96) else None
            colour = {0: (255, 90, 90), 1: (255, 255, 255)}.get(odd, (145, 145, 145))
            dx, dy = (20, 0) if odd == 2 else (0, 20)
            cv2.line(image, (x - dx, y - dy), (x + dx, y + dy), colour, 9)
    conspicuity = itti_koch.conspicuity_maps(image)[channel]
    peak = np.unravel_index(conspicuity.argmax(), conspicuity.shape)
    assert np.abs((np.array(peak) + 0.5) * 16 - (96, 352)).max() <= 24


def test_torralba_s_saliency_marks_the_unusual_texture():
    grey = np.sin(COLUMNS)
    grey[40:70, 120:150] = 3 * np.sin(ROWS[40:70, 120:150] / 2)
    saliency = subbands.torralba_saliency(subbands.steerable_pyramid(grey))
    assert saliency.max() == 1 and saliency[40:70, 120:150].mean() > saliency[100:].mean() + 0.2


def test_objects_are_filled_boxes():
    log_odds = np.where(np.hypot(COLUMNS - 150, ROWS - 40) <= 10, 3.0, -0.1)
    log_odds[100, 100] = 5
    boxes = features.filled_boxes(log_odds)
    assert boxes[30:51, 140:161].all() and boxes.sum() == 21 * 21


def test_the_centre_distance_keeps_the_image_s_proportions():
    distance = features.centre_distance(400, 100)
    assert distance[100, 0] / distance[0, 100] == pytest.approx(4, rel=0.01)


def test_the_map_is_drawn_to_a_sign():
    image = np.full((300, 400, 3), 150, np.uint8)
    cv2.putText(image, "EXIT 24", (240, 90), 0, 1, (0, 0, 0), 2)
    model = JuddModel.load()
    maps = model.features(image)
    assert tuple(maps) == features.NAMES and len(maps) == 34
    assert {(plane.shape, plane.dtype.name) for plane in maps.values()} == {((200, 200), "float32")}
    sign, mirror = np.s_[46:60, 125:165], np.s_[46:60, 35:75]
    assert maps["text"][sign].mean() > 0.5 and not maps["text"][mirror].any()
    assert model.combine(maps)[sign].mean() > model.combine(maps)[mirror].mean() + 0.3


@pytest.mark.parametrize("shape", [(1, 1), (30, 40), (200, 3000), (3000, 2)])
def test_a_blank_image_gives_a_central_map(shape):
    saliency = judd_map(np.full((*shape, 3), 128, np.uint8))
    assert saliency.dtype == np.float32 and saliency.min() == 0 and saliency.max() == 1
    assert saliency[90:110, 90:110].mean() > 0.8


@pytest.mark.parametrize(
    "change", [{"weights": np.ones(3)}, {"deviation": np.zeros(34)}, {"detector": "os"}]
)
def test_damaged_weights_are_refused(tmp_path, change):
    save_arrays(tmp_path / "bad.npz", "judd", replace(JuddModel.load(), **change).to_arrays())
    with pytest.raises(ValueError, match=r"bad\.npz is damaged"):
        JuddModel.load(tmp_path / "bad.npz")
