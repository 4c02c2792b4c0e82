import cv2
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import stats

import gazeforage as gf
from gazeforage import sources
from gazeforage.guidance.fixations import as_rows

MODELS = ["human", "paper"]


def picture(width=400, height=300):
    """A sign at the top right of a grey wall."""
    image = np.full((300, 400, 3), 120, np.uint8)
    cv2.rectangle(image, (270, 40), (380, 90), (20, 90, 30), -1)
    cv2.putText(image, "EXIT", (285, 78), cv2.FONT_HERSHEY_SIMPLEX, 1.1, (255, 255, 255), 3)
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_CUBIC)


@pytest.fixture(scope="module")
def scene():
    return gf.Scene(picture(), ppd=12)


@pytest.mark.parametrize("model", MODELS)
def test_a_sign_draws_the_gaze(model):
    table = gf.Scene(picture(), model, 12).sample(20, fixations=5).to_frame().query("index > 0")
    on_sign = table.x.between(260, 390) & table.y.between(30, 100)
    assert on_sign.mean() > 0.3  # it covers 8% of the image


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("size", [(1, 1), (40, 30), (3000, 200), (200, 3000)])
@pytest.mark.parametrize("ppd", [None, 24])
def test_blank_images_of_any_shape(model, size, ppd):
    blank = gf.Scene(np.zeros(size[::-1], np.uint8), model, ppd)
    table = blank.sample(2, fixations=4).to_frame()
    assert table["index"].tolist() == [0, 1, 2, 3, 4] * 2
    points = table[["x", "y"]].to_numpy()
    assert ((points >= 0) & (points < size)).all()
    assert np.exp(blank.log_density(table[["x", "y"]][:3])).sum() == pytest.approx(1, abs=1e-4)


def test_log_density_is_what_is_sampled(scene):
    table = scene.sample(15_000, fixations=1).to_frame().query("index == 1")
    chances = np.exp(scene.log_density([(200, 150)]))
    assert chances.shape == (300, 400)
    for axis, column in enumerate("xy"):
        cumulative = np.cumsum([0, *chances.sum(axis)])
        shares = np.interp(table[column], np.arange(len(cumulative)), cumulative)
        assert stats.kstest(shares, "uniform").pvalue > 0.001
    assert table.duplicated(["x", "y"]).mean() < 0.001  # continuous, not cell centres


@pytest.mark.parametrize("model", MODELS)
def test_stepping_gives_the_sampled_scanpath(model):
    scene = gf.Scene(picture(), model, 12)
    table = scene.sample(3, fixations=6, seed=5).to_frame().query("observer == 3")
    eye = scene.forager(observer=3, seed=5)
    for row in table.itertuples():
        assert eye.gaze.tolist() == [row.x, row.y]
        landscape = scene.landscape_from(eye.gaze)
        assert eye.dwell(landscape) == pytest.approx(row.duration_ms, abs=0.01)
        eye.shift(landscape)


@pytest.mark.parametrize("model", [*MODELS, "text", "judd-wta"])
def test_the_compiled_batch_gives_what_the_loop_gives(model):
    scene = gf.Scene(picture(), model, 12, priority=np.tile([1, 0, 3], (5, 70)))
    rows = scene.sample(3, fixations=20, seed=5).images[0].rows
    eyes = [scene.forager(observer, seed=5) for observer in (1, 2, 3)]
    np.testing.assert_array_equal(as_rows(eye.fixate() for eye in eyes for _ in range(21)), rows)


@given(st.integers(0, 2**40), st.integers(1, 20), st.floats(0.01, 20))
def test_scanpaths_fill_the_viewing_time_in_order(scene, seed, observers, duration):
    table = scene.sample(observers, duration=duration, seed=seed).to_frame()
    assert table.observer.unique().tolist() == list(range(1, observers + 1))
    assert table.onset_ms.max() <= duration * 1000
    for _, path in table.groupby("observer"):
        ends = (path.onset_ms + path.duration_ms).to_numpy()
        assert (path.onset_ms.to_numpy()[1:] > ends[:-1] + 20).all()
        assert ends[-1] > duration * 1000 - 650  # a saccade and the longest pause


def test_a_scanpath_depends_on_seed_pixels_and_observer_only(scene, tmp_path):
    many = scene.sample(700, fixations=8, seed=3).to_frame().drop(columns="image")
    Image.fromarray(picture()).save(tmp_path / "same.png")
    few = gf.Scene(tmp_path / "same.png", ppd=12).sample(2, fixations=4, seed=3).to_frame()
    first = many.query("observer <= 2 and index <= 4").reset_index(drop=True)
    pd.testing.assert_frame_equal(first, few.drop(columns="image"))
    assert not np.isin(scene.sample(2, fixations=4, seed=4).to_frame().x[1:5], many.x[:18]).any()


def test_twice_the_resolution_gives_the_same_density(scene):
    fine = gf.Scene(picture(800, 600), ppd=24).log_density([(400, 300), (650, 130)])
    coarse = np.exp(scene.log_density([(200, 150), (325, 65)]))
    assert np.abs(np.exp(fine).reshape(300, 2, 400, 2).sum((1, 3)) - coarse).sum() < 0.15


def test_own_maps_replace_ours_and_zero_priority_forbids():
    value = np.zeros((30, 40))
    value[22:27, 3:8] = 1
    own = gf.Scene(picture(), value=value, saliency=value).sample(30).to_frame().query("index > 0")
    assert (own.x.between(20, 90) & own.y.between(210, 280)).mean() > 0.6
    left = np.tile(np.arange(400) < 100, (300, 1))
    assert gf.Scene(picture(), priority=left).sample(50).to_frame().query("index > 0").x.max() < 100


@pytest.mark.parametrize("model", ["human", "text", "judd-wta"])
def test_a_saliency_map_steers_a_model_that_weighs_only_value(model):
    blob = np.zeros((30, 40))
    blob[20:27, 3:10] = 1
    as_saliency, as_value = (
        gf.Scene(picture(), model, **{role: blob}).sample(30, fixations=2).to_frame()
        for role in ("saliency", "value")
    )
    shares = [
        (t.x.between(20, 110) & t.y.between(190, 280)).mean() for t in (as_saliency, as_value)
    ]
    assert shares[0] > 0.5 and shares[0] == pytest.approx(shares[1], abs=0.05)


def test_thin_parts_of_a_priority_count_by_their_area_and_its_zeros_forbid():
    priority = np.zeros((300, 400))
    priority[:, 1:200:2] = 1  # 30,000 pixels in stripes
    priority[:100, 300:] = 1  # 10,000 in a block
    scene = gf.Scene(picture(), "uniform", 12, priority=priority)
    table = scene.sample(400, fixations=10).to_frame().query("index > 0")
    assert priority[table.y.astype(int), table.x.astype(int)].all()
    assert (table.x < 200).mean() == pytest.approx(0.75, abs=0.03)
    density = np.exp(scene.log_density([]))
    assert not density[priority == 0].any()
    assert density[:, :200].sum() == pytest.approx(0.75, abs=0.02)


def test_a_map_that_is_not_finite_raises(monkeypatch):
    monkeypatch.setitem(sources.SOURCES, "gist", lambda seen: np.full((4, 4), np.nan))
    with pytest.raises(ValueError, match="not a finite number"):
        gf.Scene(picture(), "gist-independent")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "centre", "value": np.ones((3, 4))}, "follows no map"),
        ({"ppd": 0}, "ppd"),
        ({"ppd": float("nan")}, "ppd"),
        ({"model": "humane"}, "one of .*human"),
        ({"value": -np.ones((3, 4))}, "not negative"),
        ({"value": np.ones((400, 300))}, "transpose"),
        ({"priority": np.zeros((3, 4))}, "nowhere to look"),
    ],
)
def test_bad_scenes_say_why(options, message):
    with pytest.raises(ValueError, match=message):
        gf.Scene(picture(), **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"observers": 0}, "observers"),
        ({"seed": -1}, "seed"),
        ({"duration": 3, "fixations": 3}, "not both"),
        ({"duration": float("nan")}, "duration"),
        ({"duration": float("inf")}, "fixations on one image"),
        ({"fixations": 2.5}, "whole number"),
    ],
)
def test_bad_requests_say_why(scene, options, message):
    with pytest.raises(ValueError, match=message):
        scene.sample(**options)


def test_a_history_may_leave_the_image_but_must_be_numbers(scene):
    assert np.isfinite(scene.log_density([(200, 150), (-30, 900)])).all()
    with pytest.raises(ValueError, match="not a number"):
        scene.log_density([(1, np.nan)])
    with pytest.raises(ValueError, match=r"\(n, 2\)"):
        scene.log_density([1, 2, 3])
