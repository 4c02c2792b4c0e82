import cv2
import numpy as np
import pytest

import gazeforage as gf
from gazeforage.perception.signatures import image_signature, is_among


def recompressed(image, scale, quality):
    resized = cv2.resize(image, None, fx=scale, fy=scale)
    _, data = cv2.imencode(".jpg", resized, [cv2.IMWRITE_JPEG_QUALITY, quality])
    return cv2.imdecode(data, cv2.IMREAD_COLOR)


@pytest.mark.parametrize(("scale", "quality"), [(4 / 3, 90), (1, 20), (0.5, 60), (0.25, 50)])
def test_a_resized_and_recompressed_copy_is_known(scale, quality):
    street = gf.sample_image()
    copy = image_signature(recompressed(street, scale, quality))
    assert is_among([copy], [image_signature(street)]).tolist() == [True]
    assert is_among([copy], [image_signature(street[:, ::-1])]).tolist() == [False]


def test_search_displays_on_one_background_are_told_apart():
    rng, signatures = np.random.default_rng(0), []
    for _ in range(300):
        display = np.full((150, 200), 128, np.uint8)
        for x, y in rng.integers(10, 140, (8, 2)):
            display[y : y + 5, x : x + 5] = 0
        signatures.append(image_signature(display))
    assert is_among(signatures, signatures[::2]).tolist() == [True, False] * 150


def test_blank_and_tiny_images_and_empty_lists_work():
    blank = [image_signature(np.full((side, side), 90, np.uint8)) for side in (1, 500)]
    assert blank[0] == blank[1]
    assert is_among(blank, []).tolist() == [False, False]
    assert is_among([], blank).tolist() == []


def test_photographs_match_their_own_copies_alone(real):
    photographs = [cv2.imread(str(p)) for p in sorted(real.glob("data/mit1003/val/images/*"))]
    originals = [image_signature(image) for image in photographs]
    copies = [image_signature(recompressed(image, 4 / 3, 75)) for image in photographs]
    assert is_among(copies, originals[:50]).tolist() == [i < 50 for i in range(len(copies))]
