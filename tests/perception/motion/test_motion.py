import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazeforage.perception.motion import flow, spacetime
from gazeforage.perception.motion.key_frames import KeyFrames
from gazeforage.perception.motion.shot import SLOW_PAN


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


def test_fast_action_that_builds_up_is_no_cut():
    assert flow.is_cut(0.6, usual=0.1) and not flow.is_cut(0.6, usual=0.45)


def key_frames_after(frames):
    first, *others = (cv2.cvtColor(frame, cv2.COLOR_GRAY2RGB) for frame in frames)
    keys = KeyFrames(first, (256, 144))
    for number, frame in enumerate(others, 1):
        assert not keys.advance(frame, number / 10, 0.5).cut
    return keys


def test_a_thing_that_appears_is_a_surprise_and_one_that_always_moved_is_not():
    still = key_frames_after([texture(0)] * 8)
    assert still.is_picture and still.shot.surprise == 0
    appeared = key_frames_after([texture(0)] * 8 + [with_patch(60)])
    row, column = np.unravel_index(appeared.shot.onset.argmax(), appeared.shot.onset.shape)
    assert (column * 256 / 96, row * 256 / 96) == pytest.approx((72, 62), abs=12)
    wobbling = key_frames_after([with_patch(60 + 4 * (n % 2)) for n in range(9)])
    assert not appeared.is_picture and appeared.shot.surprise > 1000 > 1 > wobbling.shot.surprise


def test_a_camera_that_follows_a_thing_to_the_right():
    wide, frames = texture(2, (144, 340)), []
    for left in range(0, 48, 3):
        frames.append(wide[:, left : left + 256].copy())
        frames[-1][48:96, 104:152] = texture(1, (48, 48)) + 40
    shot = key_frames_after(frames).shot
    assert shot.pan * SLOW_PAN == pytest.approx([30 / 256, 0], abs=0.012)
    assert shot.followed[27, 48] > 0.6 and shot.followed[:10].mean() < 0.05
