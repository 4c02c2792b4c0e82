import numpy as np
import pandas as pd
import pytest

from gazeforage.evaluation import ReadOptions, read_dataset, read_recordings


def with_start(frame, place, noise=3.0):
    """The scanpaths with a fixation at onset in front, numbered 1."""
    starts = frame[frame["index"] == 1].copy()
    starts[["x", "y"]] = place + np.random.default_rng(1).normal(0, noise, (len(starts), 2))
    return pd.concat([starts, frame.assign(index=frame["index"] + 1)], ignore_index=True)


def first_index(source, **options):
    return read_recordings(source, options=ReadOptions(**options)).fixations["index"].min()


@pytest.mark.parametrize("place", [(200, 150), (30, 250)])
def test_a_start_on_a_cross_is_index_0(scanpaths, place):
    frame = with_start(scanpaths(), place)
    dataset = read_recordings(frame)
    starts = dataset.fixations.query("index == 0")
    assert len(starts) == 48
    np.testing.assert_allclose(starts[["x", "y"]].mean(), place, atol=2)
    assert "index 0" in dataset.notes[-1]
    assert first_index(frame.drop(columns="index").sort_values(["image", "observer"])) == 0
    assert first_index(frame, first_is="after") == 1


def test_scanpaths_without_it_keep_their_numbers(scanpaths):
    assert first_index(scanpaths()) == 1
    assert first_index(scanpaths(images=10).assign(x=200, y=150)) == 1
    assert first_index(scanpaths(), first_is="onset") == 0
    assert first_index(scanpaths().eval("index = index - 1"), first_is="after") == 1


def test_starts_that_differ_by_trial_are_asked_about(scanpaths):
    frame = scanpaths(images=20, spread=15)
    frame = with_start(frame, np.random.default_rng(0).uniform(20, 280, (160, 2)))
    with pytest.raises(ValueError, match=r"--first-is onset.*--first-is after"):
        read_recordings(frame)
    assert first_index(frame, first_is="onset") == 0
    timed = frame.assign(onset_ms=(frame["index"] - 1) * 250, duration_ms=200)
    assert first_index(timed) == 0
    assert first_index(timed.eval("onset_ms = onset_ms + 220")) == 1


def test_a_fixation_that_began_before_the_stimulus_is_at_onset():
    frame = pd.DataFrame({"x": [50, 90], "y": 40, "onset": [-120, 200], "duration": 280})
    assert first_index(frame) == 0


def test_a_data_set_gets_the_same_rule(dataset_folder, scanpaths):
    with_start(scanpaths(), (200, 150)).to_csv(dataset_folder / "fixations.csv", index=False)
    assert read_dataset(dataset_folder).fixations["index"].min() == 0
    assert read_dataset(dataset_folder, first_is="after").fixations["index"].min() == 1


@pytest.mark.parametrize("name", ["osie/val", "mit1003/val", "figrim/val", "hevc", "interiors/val"])
def test_public_sets_keep_their_numbers(real, name):
    stored = pd.read_csv(real / "data" / name / "fixations.csv")
    assert first_index(real / "data" / name) == stored["index"].min()
