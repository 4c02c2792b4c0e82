import pandas as pd
import pytest

from gazeforage.evaluation import Geometry, read_dataset, read_recordings, write_dataset


@pytest.fixture
def study(scanpaths):
    frame = scanpaths(images=2, observers=3, length=4)
    return frame.assign(
        Group=frame["observer"].map({1: "old", 2: "young", 3: "old"}),
        viewing_time_ms=frame["image"].map({"0.png": 3000, "1.png": 5000}),
        pupil=range(len(frame)),
    )


def test_columns_that_hold_for_a_trial_are_kept(study):
    trials = read_recordings(study).trials
    assert list(trials) == ["image", "observer", "Group", "viewing_time_ms"]
    assert trials.iloc[4].tolist() == ["1.png", 2, "young", 5000]


def test_trials_follow_the_fixations(study):
    dataset = read_recordings(study)
    fewer = dataset.without(dataset.fixations["observer"] == 1, "unwanted")
    assert fewer.trials["Group"].tolist() == ["young", "old"] * 2
    groups = dataset.groups("group")
    assert {name: set(part.people()) for name, part in groups.items()} == {
        "old": {"1", "3"},
        "young": {"2"},
    }
    with pytest.raises(ValueError, match="no column age; they have image, observer, Group"):
        dataset.groups("age")


def test_trials_travel_with_a_data_set(tmp_path, study, dataset_folder):
    dataset = read_recordings(study, Geometry(12), images=dataset_folder / "images")
    write_dataset(dataset, tmp_path / "new")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "new/trials.csv"), dataset.trials)
    pd.testing.assert_frame_equal(read_dataset(tmp_path / "new").trials, dataset.trials)


@pytest.mark.parametrize("suffix", ["csv", "parquet", "json", "hdf5"])
def test_trials_travel_with_a_table(tmp_path, study, suffix):
    dataset = read_recordings(
        study.assign(cue=study["image"].map({"0.png": "None", "1.png": "07"}))
    )
    write_dataset(dataset, tmp_path / f"t.{suffix}")
    pd.testing.assert_frame_equal(read_recordings(tmp_path / f"t.{suffix}").trials, dataset.trials)
    assert set(dataset.trials["cue"]) == {"None", "07"}


def test_the_trials_of_a_search_experiment(real):
    trials = read_dataset(real / "data/interiors/val").trials
    assert trials.iloc[0].tolist() == ["11_kitchen.jpg", 1, 4, 1]
    assert trials.notna().all(axis=None)
