import json

import numpy as np
import pytest
from scipy.stats import ks_2samp

from gazeforage.evaluation import Geometry, compare

GEOMETRY = {"width": 400, "height": 300, "pixels_per_degree": 12}


def amplitudes(frame):
    steps = frame.groupby(["image", "observer"])[["x", "y"]].diff().dropna()
    return np.hypot(steps["x"], steps["y"])


def test_a_match_a_mismatch_and_the_two_reference_rows(scanpaths, dataset_folder):
    same, wide = scanpaths(1), scanpaths(1, spread=80)
    result = compare({"same": same, "wide": wide}, dataset_folder)
    found = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    expected = ks_2samp(amplitudes(same), amplitudes(scanpaths())).statistic
    assert found["amplitude"]["ks_distance"] == pytest.approx(expected)
    assert (
        found["amplitude"]["interval"][0] == 0 < found["models"]["wide"]["amplitude"]["interval"][0]
    )
    assert "of wide differ from people's:" in result.verdict
    human, blind = found["human"], found["blind"]
    assert blind["amplitude"]["per_scanpath"]["accepted"] > 0.9
    assert blind["maps"]["cc"]["mean"] < 0.5 < human["maps"]["cc"]["mean"]
    assert blind["similarity"]["scanmatch"]["mean"] < human["similarity"]["scanmatch"]["mean"]
    assert list(result.to_frame()) == ["same", "wide", "people", "image-blind"]
    assert compare({"wide": wide}, dataset_folder)["models"]["wide"] == found["models"]["wide"]


def test_a_match_is_declared_only_with_enough_data(scanpaths):
    def result(**size):
        return compare(scanpaths(1, **size), scanpaths(**size), ppd=12)

    assert "match people's to within a margin of 0.1" in result(images=40, observers=12).verdict
    few = result(images=6, observers=8)
    low, high = few["amplitude"]["interval"]
    assert low == 0 and high > 0.1
    assert "cannot settle" in few.verdict and "match" not in few.verdict


def test_the_right_amplitudes_on_the_wrong_images_are_no_match(scanpaths):
    def wide_on(parity, seed):
        narrow, wide = (scanpaths(seed, 30, 12, spread=spread) for spread in (20, 40))
        return narrow.mask(narrow["image"].str[-5].astype(int) % 2 == parity, wide, axis=0)

    result = compare(wide_on(0, seed=1), wide_on(1, seed=0), ppd=12)
    assert result["amplitude"]["interval"][0] == 0
    assert result["models"]["simulated"]["finding"] == "differ image by image"
    assert "differ from people's image by image" in result.verdict


def test_no_one_is_paired_with_themselves(scanpaths):
    twice = scanpaths(images=2, observers=3)
    twice = twice.loc[np.r_[twice.index, twice.index]].assign(trial=np.repeat([1, 2], len(twice)))
    human = compare(scanpaths(1, images=2), twice, ppd=12)["human"]
    assert human["amplitude"]["per_scanpath"]["tests"] == 2 * 6 * 4


def test_the_scale_of_human_data_is_never_guessed(scanpaths):
    with pytest.raises(ValueError, match=r"scale of the human data.*--ppd"):
        compare(scanpaths(1).assign(**GEOMETRY), scanpaths())


def test_a_simulation_at_another_resolution_is_rescaled(scanpaths, dataset_folder):
    same = scanpaths().assign(**GEOMETRY)
    same[["x", "y", *GEOMETRY]] *= 2
    result = compare(same, dataset_folder)
    assert result["amplitude"]["ks_distance"] == 0
    assert not result.notes
    assert "for 48.0 px/deg" in compare(same.assign(pixels_per_degree=48), dataset_folder).notes[0]
    with pytest.raises(ValueError, match=r"800x800.*400x300"):
        compare(same.assign(height=800), dataset_folder)


def test_screen_recordings_need_a_placement(scanpaths):
    simulated, human = scanpaths().assign(**GEOMETRY), scanpaths()
    human[["x", "y"]] = human[["x", "y"]] * 2 + [100, 0]
    with pytest.raises(ValueError, match="--placement"):
        compare(simulated, human, geometry=Geometry(24, (1000, 600)))
    with pytest.raises(ValueError, match="lie off their image"):
        compare(simulated, human, ppd=24)
    result = compare(simulated, human, geometry=Geometry(24, (1000, 600), placement="fit"))
    assert result["amplitude"]["ks_distance"] == 0


def test_the_fixation_at_onset_and_unshared_images_are_left_out(scanpaths, dataset_folder):
    simulated = scanpaths(1, images=3)
    result = compare(simulated.assign(index=simulated["index"] - 1), dataset_folder)
    assert result["models"]["simulated"]["dropped"] == {"at onset": 24}
    assert result["human"]["dropped"] == {"on images not in every set": 192}
    assert result["amplitude"]["count"] == 24 * 6


def test_different_images_are_pooled_only_on_request(scanpaths, dataset_folder):
    other = scanpaths().assign(image=lambda f: "other " + f["image"], **GEOMETRY)
    with pytest.raises(ValueError, match=r"share no image.*--unpaired"):
        compare(other, dataset_folder)
    result = compare(other, dataset_folder, unpaired=True)
    assert result["amplitude"]["ks_distance"] == 0
    assert result["amplitude"]["per_image"]["accepted"] is None


def test_one_observer_on_one_image_without_durations(scanpaths, tmp_path):
    tiny = scanpaths(images=1, observers=1, length=2).drop(columns="duration_ms")
    result = compare(tiny, tiny, ppd=12)
    assert "too few scanpaths" in result.verdict
    assert result["human"]["amplitude"]["ks_distance"] is None
    assert result["duration"]["ks_distance"] is None
    assert result["similarity"]["multimatch_vector"] == {
        "mean": None,
        "interval": [None, None],
        "count": 0,
        "undefined": 1,
    }
    result.save_report(tmp_path / "r.html")
    assert "evenly over the image" in (tmp_path / "r.html").read_text()
    with pytest.raises(ValueError, match="no saccades"):
        compare(tiny, tiny, ppd=12, first_fixation="drop")


def test_baselines_are_simulated_with_the_humans_lengths(scanpaths, dataset_folder):
    result = compare(scanpaths(1, images=2), dataset_folder, baselines=["human"])
    assert list(result["models"]) == ["simulated", "human"]
    assert result["models"]["human"]["fixations"] == result["human"]["fixations"] == 128
    with pytest.raises(FileNotFoundError, match="no file for the image"):
        compare(scanpaths(1), scanpaths(), ppd=12, baselines=["human"])
