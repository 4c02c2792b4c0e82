import warnings

import cv2
import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import gazeforage as gf
from gazeforage import gym, sources
from gazeforage.camera import joints
from gazeforage.guidance.parameters import WalkParameters
from gazeforage.robot.hunt import (
    Hunt,
    HuntRules,
    ModelPolicy,
    RandomPolicy,
    RasterPolicy,
    street_hunt,
)

CAMERA = gf.Camera.from_fov(128, 96, 60)
BAND = gf.Limits(None, (-20, 20), 200)


@pytest.fixture
def seeker(monkeypatch):
    """A model that values red, so that these tests do not depend on the network."""
    monkeypatch.setitem(sources.SOURCES, "red", lambda seen: (seen.image[..., 0] > 200) + 1e-5)
    values = {"all.value": 3, "all.to_value": 9, "all.to_feed": -9, "all.duration": np.log(250)}
    values |= {"all.inhibition": -30, "inhibition_time_s": 60, "inhibition_radius_deg": 4}
    return gf.Model("seeker", {"value": ("red",)}, WalkParameters(values))


def panorama(*spots):
    noise = cv2.GaussianBlur(np.random.default_rng(0).random((360, 720, 3)), (0, 0), 3)
    world = cv2.normalize(noise, None, 0, 180, cv2.NORM_MINMAX, cv2.CV_8U)
    for pan, tilt in spots:
        for turn in (-720, 0, 720):
            cv2.circle(
                world, (round(360 + 2 * pan) + turn, round(180 - 2 * tilt)), 4, (255, 0, 0), -1
            )
    return world


def drive(head, eye, steps, frame_s=0.1):
    for _ in range(steps):
        gaze = eye.step(head.view(), head.time, head.pose)
        head.command(gaze.pan_deg, gaze.tilt_deg)
        head.advance(frame_s)
        yield gaze


def target(gaze):
    return np.array([gaze.target_pan_deg, gaze.target_tilt_deg])


@pytest.mark.parametrize("pose", [(165, 20), (-170, 45)])
def test_the_view_shows_a_direction_where_the_camera_says(pose):
    head = gf.SimulatedHead(panorama((178, 30)), CAMERA)
    head.reset(pose)
    rows, columns = np.nonzero(head.view()[..., 0] > 200)
    expected = CAMERA.pixels(joints.direction(178.25, 29.75) @ joints.rotation(*pose))
    assert (columns.mean(), rows.mean()) == pytest.approx(expected, abs=0.5)


def test_latency_speed_and_stops():
    limits = gf.Limits((-90, 90), (-10, 10), (100, 20))
    head = gf.SimulatedHead(panorama(), CAMERA, limits=limits, latency_s=0.2)
    head.command(50, -10)
    head.advance(0.15)
    assert head.pose == (0, 0)
    head.advance(0.15)
    assert head.pose == pytest.approx((10, -2))
    head.advance(9)
    assert head.pose == (50, -10)
    with pytest.raises(ValueError, match="outside"):
        head.command(91, 0)


@pytest.mark.parametrize(
    "limits",
    [
        gf.Limits((-170, 170), (-15, 40), (90, 30)),
        gf.Limits((100, 260), (5, 5), 150),
        gf.Limits((-270, 270), (60, 90), 300),
    ],
)
def test_commands_keep_to_the_joints_and_their_speeds(seeker, limits):
    head = gf.SimulatedHead(panorama((179, 0), (0, -30)), CAMERA, limits=limits)
    gazes = list(drive(head, gf.Observer(seeker, camera=CAMERA, limits=limits), 80))
    commands = np.array([(gaze.pan_deg, gaze.tilt_deg) for gaze in gazes])
    assert ((limits.ranges[0] <= commands) & (commands <= limits.ranges[1])).all()
    assert (np.abs(np.diff(commands, axis=0)) <= np.multiply(limits.speed_deg_s, 0.1001)).all()
    assert np.ptp(commands[:, 0]) > 90
    for gaze in gazes:
        assert 0 <= gaze.x < 128 and 0 <= gaze.y < 96
        assert gaze.in_view == CAMERA.holds(CAMERA.pixels(gaze.ray))


def test_a_target_stays_on_the_world_while_the_head_turns(seeker):
    head = gf.SimulatedHead(panorama((-172, 8)), CAMERA, limits=gf.Limits(speed_deg_s=30))
    head.reset((168, 0))
    eye = gf.Observer(seeker, camera=CAMERA, limits=head.limits, exploration=0)
    gazes = [gaze for gaze in drive(head, eye, 25) if gaze.fixation == 1]
    assert np.abs([target(gaze) - (-172, 8) for gaze in gazes]).max() < 3
    assert gazes[0].x > 100 and gazes[-1].x == pytest.approx(64, abs=2)
    assert not gazes[2].arrived and gazes[-1].arrived
    assert min(abs(gaze.pan_deg) for gaze in gazes) >= 168  # the short way, through the seam


@pytest.mark.parametrize(("memory_s", "returns"), [(60, False), (0, True)])
def test_inhibition_stays_on_the_world_across_the_seam(seeker, memory_s, returns):
    spots = np.array([(170, 0), (-170, 0), (180, 14)])
    head = gf.SimulatedHead(panorama(*spots), CAMERA, limits=BAND)
    head.reset((180, -15))
    eye = gf.Observer(seeker, camera=CAMERA, limits=BAND, exploration=0, memory_s=memory_s)
    looks = np.array([target(gaze) for gaze in drive(head, eye, 45) if gaze.shifted])
    visits = (np.abs(joints.wrapped(looks[:, None] - spots)).max(axis=2) < 4).sum(axis=0)
    assert visits.sum() >= 5 if returns else visits.tolist() == [1, 1, 1]


def test_what_left_the_view_is_remembered(seeker):
    head = gf.SimulatedHead(panorama((-25, 0), (25, 0)), CAMERA, limits=BAND)
    eye = gf.Observer(seeker, camera=CAMERA, limits=BAND, exploration=0)
    first, second = [gaze for gaze in drive(head, eye, 16) if gaze.shifted][:2]
    assert sorted([first.target_pan_deg, second.target_pan_deg]) == pytest.approx([-25, 25], abs=3)
    assert first.in_view and not second.in_view


def test_unseen_directions_draw_the_head_all_the_way_round(seeker):
    head = gf.SimulatedHead(panorama(), CAMERA, limits=BAND)
    gazes = list(drive(head, gf.Observer(seeker, camera=CAMERA, limits=BAND), 50))
    stops = np.sort([gaze.target_pan_deg for gaze in gazes])
    assert np.diff(stops, append=stops[0] + 360).max() < 75
    assert all(gaze.exploring and gaze.action == "fly" for gaze in gazes[4:25])


def test_a_mask_of_directions_holds_from_the_step_after_it_is_set(seeker):
    head = gf.SimulatedHead(panorama((0, 0)), CAMERA, limits=BAND)
    eye, mask = gf.Observer(seeker, camera=CAMERA, limits=BAND), np.zeros((18, 36), bool)
    list(drive(head, eye, 3))
    mask[:9, 27:] = True  # above the horizon, from 90 degrees on
    eye.set_reachable(mask)
    assert np.min([target(gaze) - (90, 0) for gaze in drive(head, eye, 40)]) >= 0


def test_a_head_that_is_stuck_does_not_stall_the_eye(seeker):
    eye, view = gf.Observer(seeker, camera=CAMERA), gf.SimulatedHead(panorama(), CAMERA).view()
    assert [eye.step(view, number / 5, (0, 0)) for number in range(30)][-1].fixation >= 3


def test_the_head_pursues_a_thing_that_moves_in_the_world(seeker):
    head = gf.SimulatedHead(panorama(), gf.Camera.from_fov(192, 144, 60), limits=BAND)
    patient = seeker.with_parameters({"all.duration": 9})
    eye, ground = gf.Observer(patient, camera=head.camera, limits=BAND, exploration=0), head.world
    pans = []
    for number in range(40):
        frame = head.view()
        where = head.camera.pixels(joints.direction(number / 2, 0) @ joints.rotation(*head.pose))
        left, top = np.round(where).astype(int) - 12
        frame[top : top + 24, left : left + 24] = ground[:48:2, :48:2]
        frame[top : top + 24, left : left + 24, 0] = 255
        gaze = eye.step(frame, head.time, head.pose)
        head.command(gaze.pan_deg, gaze.tilt_deg)
        head.advance(0.05)
        pans.append(gaze.target_pan_deg)
    assert gaze.fixation == 1 and pans[39] - pans[9] == pytest.approx(15, rel=0.2), pans


@pytest.mark.parametrize("limits", [BAND, gf.Limits((-40, 50), (-12, 23), 120)])
def test_one_raster_finds_a_target_anywhere(limits):
    head, rng = gf.SimulatedHead(panorama(), CAMERA, limits=limits), np.random.default_rng(0)
    across, down = np.ptp(limits.ranges, axis=0)
    one_pass_s = (np.ceil(down / 10) + 1) * (across + 20) / 50
    for place in [*rng.uniform(*limits.ranges, (10, 2)), *limits.ranges]:
        hunt = Hunt(head, [place])
        hunt.reset(hunt.random_start(rng))
        assert hunt.run(RasterPolicy(head)) < one_pass_s


def test_looking_beats_blind_scanning(seeker):
    seconds = []
    for place in [(100, 12), (-140, -15), (-60, 17)]:
        head = gf.SimulatedHead(panorama(place), CAMERA, limits=BAND)
        hunt, times = Hunt(head, [place], HuntRules(frame_s=0.1)), []
        for policy in (ModelPolicy(head, seeker), RasterPolicy(head, hunt.rules)):
            hunt.reset((0, 0))
            times.append(hunt.run(policy))
        seconds.append(times)
    ours, raster = np.mean(seconds, axis=0)
    assert ours < raster / 2


def test_random_looks_rest_for_long_enough_to_find():
    head = gf.SimulatedHead(panorama(), CAMERA, limits=gf.Limits((-15, 15), (-10, 10), 120))
    assert Hunt(head, [(9, 7)]).run(RandomPolicy(head)) < 30


def test_the_environment_passes_gymnasiums_checks():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gymnasium.make(gym.ENVIRONMENT).unwrapped)


@pytest.mark.parametrize("policy", ["raster", "text"])
def test_baselines_finish_episodes_in_a_street(policy):
    def nearby_word(rng):
        hunt = street_hunt(rng, HuntRules(frame_s=0.1, limit_s=10))
        pan, tilt = hunt.targets[0]
        hunt.head.limits = gf.Limits((pan - 14, pan + 14), (tilt - 9, tilt + 9), 120)
        return hunt

    env = gymnasium.make(gym.ENVIRONMENT, hunts=nearby_word)
    act = gym.baseline(env, policy)
    for seed in (0, 1):
        (observation, info), total, found, late = env.reset(seed=seed), 0, False, False
        while not (found or late):
            observation, reward, found, late, info = env.step(act(observation, info))
            total += reward
        assert found and total == pytest.approx(-info["time_s"])


def test_a_word_in_view_comes_before_a_window_that_resembles_text():
    head = street_hunt(np.random.default_rng(1)).head  # PHARMACY is at pan 10 and tilt -5
    eye = gf.Observer("text", camera=head.camera, limits=head.limits)
    eye.step(head.view(), 0, head.pose)
    maps = eye.maps()
    pans = np.linspace(-180, 180, maps.value.shape[1])
    assert maps.next_gaze[:, np.abs(pans - 10) < 6].sum() > 0.9
    assert maps.chance_of_exploring < 0.001


def test_a_sure_find_is_worth_as_much_in_a_crowded_view(seeker):
    sure = {"exploration.certain_worth": 50, "exploration.peak_share": 1}
    for spots in ([(20, 0)], [(pan, tilt) for pan in range(-25, 26, 5) for tilt in (-15, -9, 9)]):
        head = gf.SimulatedHead(panorama(*spots), CAMERA, limits=BAND)
        eye = gf.Observer(seeker.with_parameters(sure), camera=CAMERA, limits=BAND)
        assert list(drive(head, eye, 2))[-1].known_worth == pytest.approx(50, rel=0.02)
