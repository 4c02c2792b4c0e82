import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazeforage.perception.text.boxes import (
    Detections,
    box_heights,
    box_mask,
    enclosing_box,
    shared_areas,
    upright_corners,
)

BOUNDS = st.tuples(*[st.integers(0, 20)] * 2, *[st.integers(1, 20)] * 2).map(
    lambda box: (box[0], box[1], box[0] + box[2], box[1] + box[3])
)


@given(BOUNDS, BOUNDS)
def test_shared_area_counts_shared_pixels(first, second):
    a, b = upright_corners(first), upright_corners(second)
    mask = np.zeros((40, 41), bool)
    mask[first[1] : first[3], first[0] : first[2]] = True
    np.testing.assert_array_equal(box_mask(a, mask.shape), mask)
    assert shared_areas(a, b)[0, 0] == pytest.approx((mask & box_mask(b, mask.shape)).sum())


def test_a_turned_box():
    diamond = enclosing_box([(0, 5), (5, 0), (10, 5), (5, 10), (5, 5)])[None]
    assert box_heights(diamond)[0] == pytest.approx(50**0.5)
    assert shared_areas(diamond, upright_corners([0, 0, 5, 5]))[0, 0] == pytest.approx(12.5)


def test_distinct_keeps_the_better_of_two_that_overlap():
    boxes = upright_corners([(0, 0, 10, 10), (1, 0, 11, 10), (30, 0, 40, 10)])
    assert Detections.of(boxes, [0.5, 0.75, 0.25]).distinct().scores.tolist() == [0.75, 0.25]
    assert len(Detections.of().distinct().scaled((5, 5), (9, 9))) == 0
