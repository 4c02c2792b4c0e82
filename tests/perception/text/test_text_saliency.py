import cv2
import numpy as np
import pytest

from gazeforage.perception.text.boxes import upright_corners
from gazeforage.perception.text.text_saliency import FORMS, text_saliency

LETTERS = cv2.putText(np.zeros((400, 1024), np.uint8), "BOARD", (500, 150), 0, 2, 255, 5) > 127
BOX = upright_corners([480, 90, 740, 170])


def picture(ink, paper):
    image = np.where(LETTERS[..., None], ink, paper).astype(np.uint8)
    return cv2.putText(image, "MISSED", (50, 350), 0, 2, ink, 5)


@pytest.mark.parametrize("form", ["kasar", "mser"])
@pytest.mark.parametrize("colours", [((0, 0, 90), (200, 200, 200)), ((255, 255, 0), (120, 0, 0))])
def test_segmentation_gives_the_letters_in_the_box_without_their_holes(form, colours):
    found = text_saliency(picture(*colours), BOX, form, (1024, 400)) > 0.5
    assert found[LETTERS].mean() > 0.7
    assert not found[cv2.dilate(np.uint8(LETTERS), np.ones((5, 5))) == 0].any()


def test_boxes_are_filled_and_blur_is_round_in_the_image():
    image = picture((0, 0, 0), (255, 255, 255))
    assert text_saliency(image, BOX, "boxes", (1024, 400)).sum() == 260 * 80
    sharp, blurred = (text_saliency(image, BOX, form, (200, 200)) for form in ("kasar", "blurred"))
    assert blurred.max() == 1
    for axis, length in ((0, 1024), (1, 400)):
        places = np.arange(200) * length / 200
        before, after = (np.cov(places, aweights=m.sum(axis), ddof=0) for m in (sharp, blurred))
        assert (after - before) ** 0.5 == pytest.approx(24, rel=0.05)


@pytest.mark.parametrize("form", FORMS[1:])
def test_odd_boxes_on_a_blank_image_give_nothing(form):
    boxes = upright_corners([(-50, -50, 5, 5), (10, 10, 10, 10), (900, 0, 990, 9), (0, 0, 40, 30)])
    assert not text_saliency(np.zeros((30, 40, 3), np.uint8), boxes, form, (200, 200)).any()
