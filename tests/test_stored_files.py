"""What earlier releases stored opens whole. The tests of tables and recordings read theirs."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

import gazeforage as gf
from gazeforage.perception.arrays import load_arrays

STORED = Path(__file__).parent / "stored" / "version_1"
NEXT_STEPS = json.loads((STORED / "next_steps.json").read_text())
STREET = gf.sample_image()


def entries_survive(stored, now):
    return {**stored, "version": None}.items() <= {
        **json.loads(json.dumps(now)),
        "version": None,
    }.items()


@pytest.mark.parametrize("name", ["lab.model", "paper.model"])
def test_a_model(name):
    model = gf.load_model(STORED / name)
    assert entries_survive(json.loads((STORED / name).read_text()), model.to_dict())
    assert model.moving_walk.values == model.walk.values  # its own walk, on video too
    assert (model.watching.motion_value > 0) == (name == "lab.model")
    assert len(gf.Scene(STREET[::4, ::4], model).sample(2, fixations=3).to_frame()) == 8


def test_a_fit_to_video():
    path = STORED / "watching.json"
    assert entries_survive(json.loads(path.read_text()), gf.Watching.load(path).to_dict())
    assert gf.Observer("text", watching=path).model.moving_walk["pause_ms"] == 4.9


def test_weights():
    with np.load(STORED / "judd.npz") as stored:
        weights = {name: stored[name] for name in stored if name not in ("kind", "version")}
    np.testing.assert_equal(dict(load_arrays(STORED / "judd.npz", "judd")), weights)
    assert gf.saliency_map(STREET[::4, ::4], STORED / "judd.npz").std() > 0


def assert_goes_on(gazes, expected):
    """Up to its next saccade, whose target it chooses on the present network's maps."""
    for gaze, then in zip(gazes, expected, strict=False):
        assert (gaze.fixation, gaze.shifted) == (then["fixation"], then["shifted"])
        if gaze.shifted:
            return
        now = asdict(gaze)
        for name in ("action", "arrived", "exploring"):
            assert now[name] == then[name]
        for name in ("x", "y", "dwell_ms", "remaining_ms", "pan_deg"):
            assert (now[name] or 0) == pytest.approx(then[name] or 0, rel=0.03, abs=1), name
    raise AssertionError("the eye never moved")


def test_a_fixed_observer_goes_on_as_it_did():
    eye, frames = gf.Observer.load(STORED / "fixed.state"), STREET[::4, ::4][10:130]
    assert (eye.ppd, eye.seed, eye.observer) == (8, 3, 2)
    gazes = (eye.step(frames[:, n : n + 160], 100 + n / 15) for n in range(20, 40))
    assert_goes_on(gazes, NEXT_STEPS["fixed"][1:])


def test_a_turning_observer_goes_on_as_it_did():
    eye = gf.Observer.load(STORED / "turning.state")
    head = gf.SimulatedHead(STREET, eye.camera, span_deg=50, limits=eye.limits)

    def step(then):
        head.reset(then["pose"])
        return eye.step(head.view(), then["time"], then["pose"])

    assert_goes_on(map(step, NEXT_STEPS["turning"][1:]), NEXT_STEPS["turning"][1:])


def test_an_observer_that_had_seen_nothing():
    eye = gf.Observer.load(STORED / "unstarted.state")
    assert (eye.model.name, eye.seed) == ("paper", 4)
    assert eye.step(STREET[::4, ::4], 0).action == "onset"


def test_an_observer_with_a_shorter_track_ends_its_fixation_as_it_did():
    eye = gf.Observer.load(path := STORED.with_name("version_3") / "fixed.state")
    with np.load(path) as stored:  # another Pillow would draw the street a little differently
        gazes = [eye.step(stored["key_frame.image"], n / 15) for n in range(14, 19)]
    assert [gaze.fixation for gaze in gazes] == [1, 1, 1, 1, 2]
    assert (gazes[0].x, gazes[0].y) == pytest.approx((44.4, 41.8), abs=0.1)


@pytest.mark.parametrize("version", ["version_2", "version_3"])
def test_a_model_of_an_earlier_network_says_so_and_a_search_gets_this_ones_readout(version):
    path = STORED.with_name(version) / "search.model"
    stored, model = json.loads(path.read_text()), gf.load_model(path)
    readout = list(gf.load_model("search").searching.readout)
    assert stored["searching"]["readout"] != readout
    stored["searching"]["readout"] = readout
    assert stored.pop("exploration").items() <= model.exploration.to_dict().items()
    assert entries_survive(stored, model.to_dict())
    assert model.is_of_other_network and gf.load_model(STORED / "lab.model").is_of_other_network
    assert not gf.load_model(STORED / "paper.model").is_of_other_network
