"""A task through each way in: scenes, batches, video, an observer and the environment."""

import pickle
from dataclasses import replace

import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import gazeforage as gf
from gazeforage.perception.video import VideoWriter
from gazeforage.robot.head import SimulatedHead
from gazeforage.robot.hunt import Hunt
from gazeforage.stopping import MARGIN_DEG, within

BOX = np.array([640, 420, 704, 484])


def thing(seed):
    noise = np.random.default_rng(seed).integers(0, 256, (8, 8, 3), np.uint8)
    return cv2.resize(noise, (64, 64), interpolation=cv2.INTER_CUBIC)


def street_with(picture=None, left=BOX[0], top=BOX[1]):
    image = gf.sample_image().copy()
    if picture is not None:
        image[top : top + 64, left : left + 64] = picture
    return image


def on_target(table, box=BOX, slack=0.0):
    reach = MARGIN_DEG * 24 + slack
    return within(table[["x", "y"]], box + reach * np.array([-1, -1, 1, 1]))


def ends(table):
    return table.groupby("observer").tail(1)


@pytest.fixture(scope="module")
def scene():
    return gf.Scene(street_with(thing(0)), ppd=24, cue=thing(0))


def test_a_search_ends_at_its_first_look_at_the_target(scene):
    table = scene.sample(100).to_frame()
    last = ends(table)
    found = last[last["outcome"] == "found"]
    assert scene.model.name == "search" and len(found) > 80
    assert on_target(found, slack=1).all()
    assert not on_target(table.drop(found.index), slack=-1).any()
    assert set(last["outcome"]) <= {"found", "gave_up"}


def test_a_task_finds_far_sooner_than_free_viewing(scene):
    def share(one):
        table = one.sample(100, fixations=6).to_frame()
        return table[on_target(table)]["observer"].nunique() / 100

    assert share(scene) > share(gf.Scene(scene.image, ppd=24)) + 0.25


def test_a_limit_only_cuts_the_same_searches_short(scene):
    whole, short = (scene.sample(30, **limit).to_frame() for limit in ({}, {"fixations": 3}))
    expected = whole[whole["index"] <= 3].reset_index(drop=True)
    pd.testing.assert_frame_equal(short.drop(columns="outcome"), expected.drop(columns="outcome"))
    late = ends(whole)["index"].to_numpy() > 3
    assert ((ends(short)["outcome"] == "limit") == late).all()


def test_the_loop_makes_the_same_search(scene):
    table, eye = scene.sample(1, seed=4).to_frame(), scene.forager(seed=4)
    stepped = [eye.fixate()[2:4] for _ in range(len(table))]
    np.testing.assert_allclose(stepped, table[["x", "y"]])


def test_everybody_gives_up_on_an_absent_target():
    scene = gf.Scene(street_with(), ppd=24, cue=thing(0))
    last = ends(scene.sample(50).to_frame())
    assert not len(scene.targets) and set(last["outcome"]) == {"gave_up"}
    usual = (800 / 24) * (600 / 24) / scene.model.searching.area_per_look_deg2
    assert last["index"].median() == pytest.approx(usual, abs=2) and last["index"].nunique() > 10


def odds_of_box(scene, gaze, box=BOX):
    left, top, right, bottom = box
    density = np.exp(scene.log_density([(400, 300), (400, 200), gaze]))
    return (share := density[top:bottom, left:right].sum()) / (1 - share)


def test_a_thing_that_looks_like_the_target_draws_more_looks_than_another():
    def odds(other):
        image = street_with(thing(0))
        image[100:164, 100:164] = other
        return odds_of_box(gf.Scene(image, ppd=24, cue=thing(0)), (250, 130), (100, 100, 164, 164))

    alike = cv2.addWeighted(thing(0), 0.6, thing(1), 0.4, 0)
    assert odds(alike) > 1.5 * odds(thing(1))


def test_acuity_adds_to_the_targets_pull_when_that_is_near(scene):
    flat = gf.Scene(scene.image, scene.model.without("acuity_value", "acuity_surround"), 24)
    near, far = (odds_of_box(scene, at) / odds_of_box(flat, at) for at in [(590, 450), (100, 450)])
    assert near > 1.1 * far > 1.1


def test_a_history_and_the_typical_search_end_properly(scene):
    table = scene.sample(20, history=[(400, 300), (670, 450), (100, 100)]).to_frame()
    assert ends(table)["index"].min() >= 3
    (typical,) = ends(scene.sample(typical=True).to_frame()).itertuples()
    assert typical.outcome == "found"


def own_targets(folder):
    chances = np.zeros((150, 200), np.float32)
    chances[105:121, 160:176] = 1
    Image.fromarray((255 * chances).astype(np.uint8)).save(folder / "map.png")
    detector = gf.Target(check=lambda image: [BOX])
    return [chances, lambda image: chances, detector, folder / "map.png"]


def test_a_map_a_function_a_detector_and_a_file_come_through_one_door(tmp_path):
    for find in own_targets(tmp_path):
        scene = gf.Scene(street_with(), ppd=24, find=find)
        np.testing.assert_allclose(scene.targets.corners[:, [0, 2]].ravel(), BOX, atol=2)
        assert (ends(scene.sample(20).to_frame())["outcome"] == "found").mean() > 0.7


def test_the_network_finds_text_by_name():
    assert set(ends(gf.simulate(street_with(), find="Text").to_frame())["outcome"]) == {"found"}


def test_the_machines_search_takes_a_cue_too():
    (finding,) = gf.Search(street_with(thing(0)), gf.Cue(thing(0))).run().findings
    np.testing.assert_allclose(finding.corners[[0, 2]].ravel(), BOX, atol=4)


@pytest.mark.parametrize("suffix", [".csv", ".json", ".parquet"])
def test_a_batch_gives_the_scenes_table_and_reads_back(scene, tmp_path, suffix):
    for name, pixels in (("street.png", scene.image), ("cue.png", thing(0))):
        Image.fromarray(pixels).save(tmp_path / name)
    output = tmp_path / f"gaze{suffix}"
    summary = gf.simulate_to_file(tmp_path, output, cue=tmp_path / "cue.png", ppd=24, jobs=1)
    assert summary.inputs == 1  # the cue is no input
    expected = scene.sample().to_frame().assign(image="street.png")
    pd.testing.assert_frame_equal(gf.read_scanpaths(output).to_frame(), expected)


def test_another_cue_is_another_record_and_the_file_holds_no_task(scene, tmp_path):
    other = gf.Scene(scene.image, ppd=24, cue=thing(1))
    assert scene.sample(1).record["task"] != other.sample(1).record["task"]
    scene.model.save(tmp_path / "my.model")
    loaded = gf.load_model(tmp_path / "my.model")
    assert loaded.task is None and loaded.searching.readout == scene.model.searching.readout
    with pytest.raises(ValueError, match="readout must be"):
        replace(loaded.searching, readout=(1.0,))


def test_on_video_nobody_finds_the_target_before_it_appears(tmp_path):
    with VideoWriter(tmp_path / "clip.mp4") as writer:
        for frame in range(20):
            writer.write(street_with(thing(0) if frame >= 5 else None), frame / 5)
    video = gf.simulate_video(tmp_path / "clip.mp4", cue=thing(0), ppd=24, observers=10)
    last = ends(video.to_frame())
    found = last[last["outcome"] == "found"]
    assert len(found) >= 6 and on_target(found, slack=5).all()
    assert found["onset_ms"].min() >= 900  # a saccade in the 100 ms before a frame is made on it
    watched_ms = video.gaze_frame().groupby("observer")["time_ms"].max()[found["observer"]]
    assert (watched_ms.to_numpy() <= found["onset_ms"] + found["duration_ms"]).all()


def test_an_observer_holds_what_it_found_until_that_goes(scene, tmp_path):
    eye = gf.Observer(ppd=24)
    with eye.start_log(tmp_path / "run.log"):
        gazes = [eye.step(scene.image, 0)]
        eye.set_task(cue=thing(0))
        gazes += [eye.step(scene.image, number / 4) for number in range(1, 40)]
    first = [gaze.outcome for gaze in gazes].index("found")
    assert {(gaze.outcome, gaze.fixation) for gaze in gazes[first:]} == {
        ("found", gazes[-1].fixation)
    }
    assert [step.gaze for step in gf.replay(tmp_path / "run.log")] == gazes
    copy, empty = pickle.loads(pickle.dumps(eye)), street_with()
    later = [[one.step(empty, number / 4) for number in range(40, 50)] for one in (eye, copy)]
    assert later[0] == later[1] and later[0][-1].outcome != "found"


def test_an_observer_says_when_it_gives_up():
    hasty = gf.load_model("search").with_parameters({"searching.area_per_look_deg2": 1000})
    eye, image = gf.Observer(hasty, 24, cue=thing(0)), street_with()
    outcomes = [eye.step(image, number / 4).outcome for number in range(24)]
    assert outcomes[:3] == [None] * 3 and outcomes[-1] == "gave_up"


def test_the_environment_takes_the_task_and_the_model_solves_it():
    gymnasium = pytest.importorskip("gymnasium")
    from gazeforage.gym import ENVIRONMENT, baseline

    head = SimulatedHead(street_with(thing(0)), span_deg=80)
    env = gymnasium.make(ENVIRONMENT, hunts=lambda rng: Hunt(head, [(0, 0)]), cue=thing(0))
    (observation, info), policy, over = env.reset(seed=0), baseline(env), False
    np.testing.assert_allclose(env.unwrapped.hunt.targets, [(27.2, -15.2)], atol=0.2)
    while not over:
        observation, _, found, late, info = env.step(policy(observation, info))
        over = found or late
    assert found
