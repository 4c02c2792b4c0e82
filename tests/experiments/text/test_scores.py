import cv2
import numpy as np
import pytest

from gazeforage.experiments.text.boxes import TextImage, read_text_set
from gazeforage.experiments.text.scores import TextScore, score_boxes, score_detector
from gazeforage.perception.text.boxes import upright_corners
from gazeforage.perception.text_detection import text_detector

WORDS = upright_corners([(0, 0, 40, 10), (50, 0, 90, 10)])
TRUTH = TextImage("a", None, WORDS, upright_corners([0, 50, 40, 60]))


@pytest.mark.parametrize(
    ("bounds", "found", "detections", "right"),
    [
        ([], 0, 0, 0),
        ([(0, 0, 90, 10)], 2, 1, 1),  # a line stands for its words
        ([(0, 0, 90, 30)], 2, 1, 0),
        ([(0, 0, 19, 10), (21, 0, 40, 10)], 0, 2, 2),  # no one detection covers half
        ([(0, 50, 40, 60), (0, 80, 40, 90)], 0, 1, 0),  # on illegible text, and on none
    ],
)
def test_the_rule(bounds, found, detections, right):
    assert score_boxes(upright_corners(bounds), TRUTH) == TextScore(2, found, detections, right)


def test_overlapping_labels_count_once():
    twice = TextImage("a", None, WORDS[[0, 0]], WORDS[:0])
    assert score_boxes(upright_corners([0, 0, 40, 30]), twice).right == 0
    assert (TextScore(4, 1, 1, 1) + TextScore(4, 1, 1, 1)).f == pytest.approx(0.4)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "images").mkdir()
    for name in ("a.png", "empty.png"):
        cv2.imwrite(str(tmp_path / "images" / name), np.zeros((9, 9), np.uint8))
    return tmp_path


def test_boxes_as_a_spreadsheet_saves_them(folder):
    (folder / "boxes.csv").write_text(
        "My labels\nImage;X1;Y1;X2;Y2;X3;Y3;X4;Y4;Legible\na.png;0,5;1;4;1;4;3;0,5;3;1\n\n"
        "a.png;5;5;8;5;8;7;5;7;0\n"
    )
    labelled, empty = read_text_set(folder)
    np.testing.assert_array_equal(labelled.words, upright_corners([0.5, 1, 4, 3]))
    np.testing.assert_array_equal(labelled.illegible, upright_corners([5, 5, 8, 7]))
    assert empty.words.shape == (0, 4, 2)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("b.png,0,1,4,1,4,3,0,3,1", "line 2: image 'b.png' is not in"),
        ("a.png,0,1,,1,4,3,0,3,1", "line 2: x2"),
        ("a.png,0,1,4,1,4,3,0,3,7", "line 2: legible"),
    ],
)
def test_bad_rows_are_named(folder, row, cause):
    (folder / "boxes.csv").write_text(f"image,x1,y1,x2,y2,x3,y3,x4,y4,legible\n{row}\n")
    with pytest.raises(ValueError, match=cause):
        read_text_set(folder)


@pytest.mark.parametrize("name", ["swt", "er"])
def test_detectors_on_real_signs(real, name):
    images = read_text_set(real / "data/icdar2003/train")[::12]
    assert score_detector(text_detector(name, real / "models"), images).f > 0.65
