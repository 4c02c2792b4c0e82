import cv2
import numpy as np
import pytest

from gazeforage.perception.rvm import text_probability


@pytest.mark.parametrize("zoom", [0.5, 1, 3])
def test_text_outscores_a_plain_shape_at_any_resolution(zoom):
    image = np.full((600, 800, 3), 190, np.uint8)
    cv2.putText(image, "Bakery OPEN", (480, 130), cv2.FONT_HERSHEY_SIMPLEX, 1.2, (20, 20, 60), 2)
    cv2.rectangle(image, (100, 350), (300, 500), (20, 20, 60), -1)
    image = cv2.resize(cv2.GaussianBlur(image, (0, 0), 0.7), None, fx=zoom, fy=zoom)
    probability = cv2.resize(text_probability(image), (800, 600))
    assert probability[105:130, 500:640].mean() > 0.5
    assert probability[300:].max() < 0.2


@pytest.mark.parametrize("shape", [(1, 1), (30, 40), (200, 3000), (3000, 2)])
def test_a_blank_image_has_no_text(shape):
    probability = text_probability(np.full((*shape, 3), 90, np.uint8))
    assert probability.dtype == np.float32 and 0 <= probability.min() <= probability.max() < 0.02
