import numpy as np
import pandas as pd
import pytest

from gazeforage.evaluation import Geometry, read_dataset, read_recordings, write_dataset


@pytest.fixture
def dataset(scanpaths):
    frame = scanpaths(images=2, observers=2, length=4).drop(index=[2, 15])
    return read_recordings(
        frame.assign(observer="=p" + frame["observer"].astype(str)), Geometry(12)
    )


@pytest.mark.parametrize("suffix", ["csv", "parquet", "json", "hdf5"])
def test_round_trips_keep_names_gaps_and_scale(tmp_path, dataset, suffix):
    write_dataset(dataset, tmp_path / f"t.{suffix}")
    pd.testing.assert_frame_equal(
        read_recordings(tmp_path / f"t.{suffix}").to_frame(), dataset.to_frame()
    )


def test_multimatch_files_are_in_seconds(tmp_path, dataset):
    write_dataset(dataset, tmp_path / "out", "multimatch")
    files = sorted((tmp_path / "out").glob("*.tsv"))
    assert len(files) == 4
    expected = dataset.fixations[["x", "y", "duration_ms"]][:3] / [1, 1, 1000]
    np.testing.assert_allclose(
        pd.read_csv(files[0], sep="\t")[["start_x", "start_y", "duration"]], expected
    )


def test_a_data_set_is_written_whole_or_not_at_all(tmp_path, dataset_folder):
    source, images = dataset_folder / "fixations.csv", dataset_folder / "images"
    with pytest.raises(ValueError, match="--ppd"):
        write_dataset(read_recordings(source, images=images), tmp_path / "new")
    assert not (tmp_path / "new").exists()
    dataset = read_recordings(source, Geometry(12), images=images)
    write_dataset(dataset, tmp_path / "new")
    new, old = read_dataset(tmp_path / "new"), read_dataset(dataset_folder)
    pd.testing.assert_frame_equal(new.to_frame(), old.to_frame())
    assert new.image_path("0.png").read_bytes() == old.image_path("0.png").read_bytes()
    with pytest.raises(FileExistsError):
        write_dataset(dataset, dataset_folder)


@pytest.mark.filterwarnings("ignore")
def test_pysaliency_reads_our_files_and_we_read_its(tmp_path, dataset, dataset_folder, pysaliency):
    write_dataset(dataset, tmp_path / "ours.hdf5")
    theirs = pysaliency.read_hdf5(str(tmp_path / "ours.hdf5"))
    np.testing.assert_allclose(theirs.x, dataset.fixations["x"])
    np.testing.assert_allclose(theirs.duration * 1000, dataset.fixations["duration_ms"])
    assert list(theirs.train_ns) == [0, 0, 1, 1]

    trains = pysaliency.FixationTrains.from_fixation_trains(
        [[10, 20], [30]],
        [[1, 2], [3]],
        [[0, 1], [0]],
        [1, 0],
        [4, 5],
        scanpath_fixation_attributes={"durations": [[0.2, 0.3], [0.1]]},
    )
    trains.to_hdf5(str(tmp_path / "fixations.hdf5"))
    files = [str(dataset_folder / "images" / name) for name in ("3.png", "4.png")]
    pysaliency.FileStimuli(files).to_hdf5(str(tmp_path / "stimuli.hdf5"))
    found = read_recordings(tmp_path / "fixations.hdf5").to_frame()
    assert found[["image", "observer", "x", "duration_ms", "width"]].to_numpy().tolist() == [
        ["3.png", 5, 30, 100, 400],
        ["4.png", 4, 10, 200, 400],
        ["4.png", 4, 20, 300, 400],
    ]


def test_the_newer_pysaliency_layout(tmp_path):
    h5py = pytest.importorskip("h5py")
    with h5py.File(tmp_path / "t.hdf5", "w") as file:
        group = file.create_group("scanpaths")
        group["xs"] = group["ys"] = [[10, 20], [30, np.nan]]
        group["fixation_attributes/ts"] = [[0, 0.25], [0, np.nan]]
        group["n"], group["scanpath_attributes/subject"] = [0, 1], [4, 4]
    found = read_recordings(tmp_path / "t.hdf5").fixations[["image", "x", "onset_ms"]]
    assert found.to_numpy().tolist() == [["0", 10, 0], ["0", 20, 250], ["1", 30, 0]]
