import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

from gazeforage.perception.glance import GLANCE_PIXELS, glance
from gazeforage.perception.network import TEXT_MARGIN
from gazeforage.perception.text.box_distances import distances_to_boxes
from gazeforage.perception.text.boxes import box_areas, enclosing_box, shared_areas, upright_corners
from gazeforage.perception.text.network_text import detect_text, words_in


def overlap(found, box):
    shared = shared_areas(found, box[None])[:, 0]
    return (shared / (box_areas(found) + box_areas(box[None]) - shared)).max()


@given(st.floats(100, 220), st.floats(30, 60), st.floats(-40, 40))
def test_a_word_is_recovered_from_its_training_target(length, height, angle):
    inset, target = 2 * TEXT_MARGIN * height, np.zeros((320, 400), np.float32)
    shrunk = cv2.boxPoints(((200, 160), (length - inset, height - inset), angle))
    cv2.fillConvexPoly(target, np.rint(shrunk - 0.5).astype(np.int32), 1)
    words = words_in(cv2.resize(target, (100, 80), interpolation=cv2.INTER_AREA), target.shape)
    assert len(words) == 1
    assert overlap(words.corners, cv2.boxPoints(((200, 160), (length, height), angle))) > 0.75
    assert words.corners[0, 1, 0] - words.corners[0, 0, 0] > length / 2


def test_a_valley_parts_two_lines_and_a_faint_ridge_is_no_word():
    chance = np.zeros((40, 60), np.float32)
    chance[5:16, 5:50], chance[10, 5:50], chance[25:30, 5:50] = 0.98, 0.65, 0.7
    assert words_in(chance, (160, 240)).scores == pytest.approx([0.98, 0.98])


@pytest.mark.parametrize("size", [24, 60, 300])
def test_letters_of_any_height_are_found(size):
    page, font = Image.new("RGB", (1200, 600), "#234"), ImageFont.load_default(size)
    pen = ImageDraw.Draw(page)
    pen.text((600, 300), "HOTEL", "white", font, "mm", stroke_width=size // 40)
    box = upright_corners(np.array(pen.textbbox((600, 300), "HOTEL", font, "mm")))[0]
    found = detect_text(np.array(page)).corners  # perhaps in two pieces, split at the T
    assert overlap(enclosing_box(found.reshape(-1, 2))[None], box) > 0.4


@pytest.mark.parametrize("shape", [(1, 1), (3, 2000), (480, 640)])
def test_a_blank_image_has_no_words(shape):
    assert not len(detect_text(np.full((*shape, 3), 128, np.uint8)))


@pytest.mark.parametrize("shape", [(720, 1280), (1200, 1600), (4000, 3000)])
def test_a_glance_has_a_fixed_size_and_keeps_places(shape):
    image = np.zeros((*shape, 3), np.uint8)
    image[: shape[0] // 4, shape[1] // 2 :] = 255
    small = glance(image)[..., 0]
    assert small.size == pytest.approx(GLANCE_PIXELS, rel=0.02)
    rows, columns = np.nonzero(small > 127)
    assert (rows.mean() / len(small), columns.mean() / small.shape[1]) == pytest.approx(
        (1 / 8, 3 / 4), abs=0.005
    )


@given(st.integers(0, 1000))
def test_distances_agree_with_opencv(seed):
    rng = np.random.default_rng(seed)
    box = cv2.boxPoints(((50, 50), rng.uniform(1, 80, 2).tolist(), rng.uniform(0, 180)))
    points = rng.uniform(0, 100, (30, 2))
    expected = [max(0, -cv2.pointPolygonTest(box, point, True)) for point in points.tolist()]
    for distances in distances_to_boxes(points, np.array([box, box[::-1]])).T:
        assert distances == pytest.approx(expected, abs=1e-3)
