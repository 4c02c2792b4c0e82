from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import gazeforage as gf
from gazeforage.evaluation import read_dataset
from gazeforage.perception.signatures import image_signature


@pytest.fixture(scope="module")
def data(simulated_study, small_model):
    return read_dataset(simulated_study({"all": small_model}, images=6, observers=3, fixations=5))


def test_a_trials_bits_are_the_scenes_information_gain(data, small_model):
    path = data.fixations.query("image == '2.png' and observer == 2")[["x", "y"]]
    gain = gf.Scene(data.image_path("2.png"), small_model, 8).information_gain([path])
    row = gf.score(data, small_model).trials.set_index(["image", "observer"]).loc["2.png", "2"]
    assert (row["fixations"], row["bits"]) == (5, pytest.approx(gain.mean()))


def test_intervals_and_differences_are_those_of_t_tests_over_images(data, small_model):
    scores = gf.score(data, [small_model, "centre", "uniform"])
    bits = scores.by_image
    assert np.abs(scores.by_observer["uniform"]).max() < 1e-3
    assert scores.means["small"].interval == pytest.approx(
        stats.ttest_1samp(bits["small"], 0).confidence_interval()
    )
    assert scores.differences["small", "centre"].interval == pytest.approx(
        stats.ttest_rel(bits["small"], bits["centre"]).confidence_interval()
    )


def test_all_models_are_judged_on_the_images_that_none_has_learnt(data, small_model):
    first, second = (
        replace(small_model, learnt_images=(image_signature(data.image_path(name)),))
        for name in ("0.png", "3.png")
    )
    scores = gf.score(data, {"first": first, "second": second})
    assert scores.learnt == ("0.png", "3.png")
    assert scores.by_image.notna().all(axis=None) and len(scores.by_image) == 4
    assert scores.to_dict()["first"]["learnt_images_left_out"] == 2
    assert len(gf.score(data, first, include_learnt=True).by_image) == 6


def test_two_models_of_one_name_are_not_merged(data, small_model):
    with pytest.raises(ValueError, match="label models of one name"):
        gf.score(data, [small_model, small_model.with_parameters({"flight_alpha": 1})])


def test_the_shipped_models_predict_real_observers(real):
    scores = gf.score(real / "data" / "osie" / "val", ["human", "levy"])
    assert scores.means["human"].mean > 3.2 and not scores.learnt
    assert scores.differences["human", "levy"].mean < 0.35
