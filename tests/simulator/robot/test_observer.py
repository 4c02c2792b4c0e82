import copy
import gc
import itertools
import tracemalloc
from dataclasses import replace

import cv2
import numpy as np
import pytest

import gazeforage as gf
from gazeforage.guidance import memory
from gazeforage.guidance.parameters import WalkParameters
from gazeforage.robot import saved_state

WIDTH, HEIGHT = 320, 180
CAMERA = gf.Camera.from_fov(WIDTH, HEIGHT, 30)
# Needs no network: it goes to whatever moves, and stays for 300 ms.
CHASER = gf.Model(
    "chaser",
    walk=WalkParameters({"all.saliency": 4, "all.duration": np.log(300), "all.to_feed": -9}),
)
STARER = CHASER.with_parameters({"all.duration": 9})


def ground(seed=0):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).random((HEIGHT, 900, 3)), (0, 0), 3)
    return cv2.normalize(noise, None, 30, 220, cv2.NORM_MINMAX, cv2.CV_8U)


GROUND = ground()


def with_mover(time):
    frame, left = GROUND[:, :WIDTH].copy(), round(20 + 60 * time)
    frame[120:150, left : left + 30] = 255 - ground(1)[:30, :30]
    return frame


def run(eye, times, pose=None):
    return [eye.step(with_mover(time), time, pose) for time in times]


def test_a_moving_thing_draws_the_gaze_and_is_pursued():
    times = np.arange(80) / 20
    gazes = run(gf.Observer(CHASER, ppd=10), times)
    points = np.array([(gaze.x, gaze.y) for gaze in gazes])
    on_it = np.hypot(points[:, 0] - 35 - 60 * times, points[:, 1] - 135) < 25
    assert on_it[12:].mean() > 0.8
    holding = on_it[1:] & ~np.array([gaze.shifted for gaze in gazes[1:]])
    assert np.median(np.diff(points[:, 0])[holding]) * 20 == pytest.approx(60, rel=0.2)


def test_the_result_in_a_still_scene():
    eye, frame = gf.Observer(ppd=10), cv2.resize(gf.sample_image(), (WIDTH, HEIGHT))
    gazes = [eye.step(frame, number / 20) for number in range(80)]
    assert (gazes[0].x, gazes[0].y, gazes[0].action) == (160, 90, "onset")
    assert 3 < gazes[-1].fixation < 25
    for before, gaze in itertools.pairwise(gazes):
        assert gaze.shifted == (gaze.fixation > before.fixation)
        assert gaze.shifted or (gaze.x, gaze.y) == pytest.approx((before.x, before.y), abs=0.01)
        assert 0 < gaze.remaining_ms <= gaze.dwell_ms and gaze.proto_objects
        assert gaze.ray is None


def test_a_still_scene_is_viewed_as_a_picture_and_a_moving_one_as_video():
    frame = cv2.resize(gf.sample_image(), (WIDTH, HEIGHT))
    picture = gf.Scene(frame, ppd=10).sample(200, duration=20).to_frame()
    per_second = (len(picture) / 200 - 1) / 20

    def rate(frame_at):
        eyes = [gf.Observer(ppd=10, observer=number) for number in range(1, 6)]
        counts = [
            [eye.step(frame_at(t), t) for t in np.arange(81) / 10][-1].fixation for eye in eyes
        ]
        return np.mean(counts) / 8

    assert rate(lambda time: frame) == pytest.approx(per_second, rel=0.15)
    assert rate(lambda time: with_mover(time % 4)) < 0.85 * per_second


def test_times_in_milliseconds_are_refused_unless_it_is_a_time_lapse():
    eye = gf.Observer(CHASER)
    with pytest.raises(ValueError, match="milliseconds"):
        for number in range(4):
            eye.step(with_mover(0), 33.3 * number)
    eye = gf.Observer(CHASER, time_lapse=True)
    assert [eye.step(with_mover(0), 60 * number).fixation for number in range(5)] == [0, 1, 2, 3, 4]
    eye = gf.Observer(CHASER)
    for time in (0, 10, 20, 20.1, 30, 40, 40.1):  # pauses are no reason
        eye.step(with_mover(0), time)


@pytest.mark.parametrize(
    "boxes",
    [[[40, 500, 120, 580]], [[10, 20, 60, 40, 0.9], [0, 0, 30, 25, 0.5]], [[200, 90, 8, 8]]],
)
def test_boxes_do_not_pass_for_a_map(boxes):
    with pytest.raises(ValueError, match="looks like boxes"):
        gf.Observer(CHASER).step(with_mover(0), 0, priority=boxes)


@pytest.mark.parametrize("role", ["value", "saliency"])
def test_a_users_own_map_steers_until_the_next_is_given(role):
    left, right = np.zeros((2, 9, 16))
    left[3:6, 1:4] = right[3:6, 12:15] = 1
    eye = gf.Observer(ppd=10, **{role: left})
    first = [gaze.x for gaze in run(eye, np.arange(40) / 10) if gaze.shifted]
    eye.step(with_mover(4), 4, **{role: right})
    eye = gf.Observer.from_state(eye.state())
    second = [g.x for g in (eye.step(with_mover(0), 4 + n / 10) for n in range(40)) if g.shifted]
    assert np.mean(np.less(first, 90)) > 0.7 and np.mean(np.greater(second, 230)) > 0.7


@pytest.mark.parametrize("pose", [None, (0, 0)])
def test_thin_zeros_of_a_priority_are_never_a_target(pose):
    eye = gf.Observer(CHASER, camera=CAMERA, limits=gf.Limits((-14, 14), (-8, 8)))
    columns = WIDTH if pose is None else 3600
    eye.set_priority(np.tile([0, 1], (2, columns // 2)))
    gazes = [eye.step(GROUND[:, :WIDTH], number / 2, pose) for number in range(60)]
    places = [g.x if pose is None else 10 * (g.target_pan_deg + 180) for g in gazes if g.shifted]
    assert len(places) > 10 and all(int(place) % 2 for place in places)


def test_the_pace_follows_the_clock_and_not_the_frames():
    uneven = np.cumsum(np.random.default_rng(0).uniform(0, 0.1, 200))
    counts = []
    for times in (np.arange(0, uneven[-1], 0.1), 1.7e9 + uneven):
        eye = gf.Observer(CHASER, ppd=10)
        counts.append([eye.step(GROUND[:, :WIDTH], time) for time in times][-1].fixation)
    assert counts[0] == pytest.approx(counts[1], abs=1) and counts[0] > 20
    assert eye.step(GROUND[:, :WIDTH], 1.8e9).fixation == counts[1] + 1  # no backlog after a pause


def test_depletion_moves_with_the_scene_and_ends_at_a_cut():
    eye = gf.Observer(STARER, ppd=10)
    eye.step(GROUND[:, :WIDTH], 0)
    eye.set_task(STARER)  # makes it leave, and deplete, the middle
    for number in range(1, 12):
        gaze = eye.step(GROUND[:, 6 * number - 6 :][:, :WIDTH], number / 10)
        assert not gaze.cut
    forager = eye._run.eye
    row, column = np.unravel_index(forager.depletion.argmax(), forager.depletion.shape)
    assert forager.grid.to_pixels([column + 0.5, row + 0.5]) == pytest.approx([100, 90], abs=5)
    gaze = eye.step(ground(7)[:, :WIDTH], 1.2)
    assert gaze.cut and gaze.remaining_ms <= 201 and not forager.depletion.any()


def test_bgr_gives_what_rgb_gives_and_the_frame_is_not_kept():
    times, buffer = np.arange(10) / 8, np.empty((HEIGHT, WIDTH, 3), np.uint8)
    eye, gazes = gf.Observer(ppd=10, color="bgr"), []
    for time in times:
        buffer[:] = with_mover(time)[..., ::-1]
        gazes.append(eye.step(buffer, time))
    assert gazes == run(gf.Observer(ppd=10), times)


def test_reset_repeats_and_seeds_differ():
    eye, times = gf.Observer(CHASER), np.arange(10) / 8
    first = run(eye, times)
    eye.reset()
    assert run(eye, times) == first
    eye.reset(seed=1)
    assert run(eye, times) != first


@pytest.mark.parametrize("model", ["human", "paper", "text"])
@pytest.mark.parametrize("pose", [None, (170, 5)])
def test_a_saved_state_goes_on_identically(tmp_path, model, pose):
    eye = gf.Observer(model, camera=CAMERA, limits=gf.Limits(speed_deg_s=50), seed=3)
    eye.set_priority(np.arange(1, 13).reshape(3, 4))
    times = np.cumsum(np.tile([0.03, 0.05, 0.45], 5))
    run(eye, times[:7], pose)
    eye.save(tmp_path / "eye.state")
    restored, rest = gf.Observer.load(tmp_path / "eye.state"), run(eye, times[7:], pose)
    assert run(restored, times[7:], pose) == rest and any(gaze.shifted for gaze in rest)
    assert restored.state() == eye.state()


def test_a_copy_is_independent():
    eye = gf.Observer(CHASER)
    assert run(copy.deepcopy(eye), [0, 0.5]) == run(eye, [0, 0.5])
    assert run(copy.deepcopy(eye), [1, 1.5]) == run(eye, [1, 1.5])


def test_damaged_states_are_refused():
    run(eye := gf.Observer(CHASER), [0])
    header, arrays = saved_state.unpack(eye.state())
    astray = arrays["eye.track"].copy()
    astray[memory.X] = 1e6
    for state, cause in [
        (eye.state()[:-99], "not an observer's state"),
        (saved_state.pack(header | {"version": 9}, arrays), "version 9"),
        (saved_state.pack(header, arrays | {"eye.track": astray}), "track"),
        (saved_state.pack(header, arrays | {"eye.traces": np.zeros(3)}), "traces"),
        (saved_state.pack(header, {}), "damaged"),
        (saved_state.pack(header, {"code": np.array([print], object)}), "not an observer's state"),
    ]:
        with pytest.raises(ValueError, match=cause):
            gf.Observer.from_state(state)


def test_masks_and_priorities_hold_at_every_step():
    eye, left = gf.Observer(CHASER, ppd=10), np.zeros((HEIGHT, WIDTH), bool)
    left[:, :101] = True
    eye.set_reachable(left)
    assert max(gaze.x for gaze in run(eye, np.arange(40) / 13)) < 101  # the mover leaves it
    eye.set_reachable(None)
    eye.set_priority([[1], [0]])
    assert max(gaze.y for gaze in run(eye, 3 + np.arange(10) / 13)) < 90
    assert eye.step(with_mover(3.8), 3.8, priority=[[0, 0, 0, 1]]).x >= 240
    assert eye.step(with_mover(3.9), 3.9, priority=[[0]]).y < 90
    with pytest.raises(ValueError, match="nowhere to look"):
        eye.set_reachable([[0], [1]])


def test_a_fixed_camera_gives_rays_and_angles_in_range():
    limits = gf.Limits((-5, 10), (-3, 3))
    for gaze in run(gf.Observer(CHASER, camera=CAMERA, limits=limits), np.arange(12) / 4):
        assert CAMERA.pixels(gaze.ray) == pytest.approx([gaze.x, gaze.y])
        assert -5 <= gaze.pan_deg <= 10 and -3 <= gaze.tilt_deg <= 3
        assert gaze.pan_deg == pytest.approx(np.degrees(np.arctan2(*gaze.ray[::2])), abs=0.3)


def test_a_change_of_task_takes_effect_at_once():
    run(eye := gf.Observer(STARER), [0, 0.1])
    eye.set_task(replace(CHASER, name="other"))
    (gaze,) = run(eye, [0.2])
    assert gaze.shifted and gaze.dwell_ms == pytest.approx(300)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((with_mover(0), 0.5), "backwards"),
        ((with_mover(0), np.nan), "number of seconds"),
        ((with_mover(0)[:90], 2), "camera.resized"),
        ((with_mover(0), 2, (0, 0)), "every step or at none"),
        ((with_mover(0), 2, (0, np.nan)), "a pose is"),
        ((np.zeros(5), 2), "shape"),
    ],
)
def test_a_bad_step_says_why_and_changes_nothing(arguments, cause):
    run(eye := gf.Observer(CHASER, camera=CAMERA), [1])
    before = eye.state()
    with pytest.raises(ValueError, match=cause):
        eye.step(*arguments)
    assert eye.state() == before


@pytest.mark.parametrize("shape", [(1, 1, 3), (3, 700), (700, 5, 4)])
def test_odd_frames(shape):
    eye, rng = gf.Observer(), np.random.default_rng(0)
    for number in range(4):
        gaze = eye.step(rng.integers(0, 255, shape, np.uint8), number)
        assert 0 <= gaze.x < shape[1] and 0 <= gaze.y < shape[0]


@pytest.mark.parametrize("pose", [None, (0, 0)])
def test_memory_is_flat(pose):
    eye, held = gf.Observer(CHASER, camera=CAMERA, limits=gf.Limits((-20, 20), (-9, 9))), []
    tracemalloc.start()
    for number in range(240):
        eye.step(GROUND[:, :WIDTH], number / 20, pose)
        if number % 120 == 119:
            eye.set_task(CHASER)  # lets go of the last perception, whenever that was
            gc.collect()
            held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[1] - held[0] < 40_000  # the interpreter's own caches are still filling
