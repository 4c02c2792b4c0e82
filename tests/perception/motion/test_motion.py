import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazeforage.perception.motion import flow, spacetime


def texture(seed, shape=(144, 256)):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).random(shape), (0, 0), 2.5)
    return cv2.normalize(noise, None, 20, 200, cv2.NORM_MINMAX, cv2.CV_8U)


def with_patch(left):
    image = texture(0)
    image[50:74, left : left + 24] = texture(1, (24, 24)) + 40
    return image


def test_kernels_of_a_drifting_ramp_have_a_closed_form():
    slope, change = 3, 5
    ramp = np.tile(np.arange(40) * slope, (30, 1))
    later = ramp + change * (np.arange(30) < 10)[:, None]  # the rest sets the exposure
    kernels = spacetime.steering_kernels(np.array([ramp, later], np.uint8))[:, 4, 20]
    along = spacetime._DIRECTIONS @ [slope, 0, change - spacetime.NOISE]
    assert kernels == pytest.approx(np.exp(-(along**2) / 2 / spacetime.KERNEL_WIDTH**2), rel=1e-4)


def test_neither_a_still_scene_nor_a_change_of_exposure_is_motion():
    assert not spacetime.motion_saliency([texture(0), texture(0)]).any()
    assert not spacetime.motion_saliency([texture(0), texture(0) + 20]).any()


def test_motion_is_salient_where_it_happens_even_in_a_pan():
    before, after = with_patch(60), np.roll(with_patch(65), 7, axis=1)
    steady = flow.steadied(before, after, flow.camera_shift(flow.dense_flow(before, after)))
    saliency = cv2.resize(spacetime.motion_saliency([steady, after]), (256, 144))
    assert 0 <= saliency.min() <= saliency.max() <= 1
    assert saliency[50:74, 67:96].mean() > 8 * saliency[:, 130:].mean()


@given(st.integers(-12, 12), st.integers(-8, 8))
def test_a_pan_is_measured_and_is_no_cut(right, down):
    wide = texture(2, (184, 296))
    before = wide[20:164, 20:276].copy()
    after = wide[20 - down : 164 - down, 20 - right : 276 - right].copy()
    moved = flow.dense_flow(before, after)
    assert flow.camera_shift(moved)[:, 2] == pytest.approx([right, down], abs=0.3)
    assert not flow.is_cut(flow.unexplained_share(before, after, moved))


def test_the_eye_follows_the_figure_and_not_its_ground():
    field = flow.figure_flow(flow.dense_flow(with_patch(60), with_patch(64)), with_patch(60))
    edge, far = flow.flow_at(field, [(62 / 256, 62 / 144), (0.8, 0.5)])
    assert edge == pytest.approx([4, 0], abs=0.7) and far == pytest.approx([0, 0], abs=0.05)


@pytest.mark.parametrize(
    ("after", "cut"),
    [
        (texture(5), True),
        (0 * texture(0), True),
        (texture(0) // 3 * 2, False),
        (with_patch(9), False),
    ],
    ids=["another scene", "black", "dimmed", "something appears"],
)
def test_cuts(after, cut):
    share = flow.unexplained_share(texture(0), after, flow.dense_flow(texture(0), after))
    assert flow.is_cut(share) == cut
