"""Every file and row is kept, or counted under a reason."""

import gzip
import shutil

import pandas as pd
import pytest

from gazeforage.evaluation import Geometry, ReadOptions, read_recordings, write_dataset

SCREEN = Geometry(screen_px=(1000, 800))


def accounted(dataset):
    return len(dataset.fixations) + dataset.dropped.total() + dataset.account.other_rows.total()


@pytest.mark.parametrize(
    ("name", "header_lines"),
    [
        ("plain.csv", 1),
        ("eyelink.asc", 0),
        ("report.xls", 1),
        ("tobii.tsv", 1),
        ("gazepoint.csv", 1),
        ("pupil.csv", 1),
        ("begaze.txt", 4),
        ("iview.txt", 6),
    ],
)
def test_the_rows_of_text_formats_add_up(read, exports, name, header_lines):
    dataset = read(exports[name], name, SCREEN if name in ("gazepoint.csv", "pupil.csv") else None)
    lines = sum(bool(line.strip()) for line in exports[name].splitlines())
    assert accounted(dataset) == accounted(dataset.select()) == lines - header_lines


@pytest.mark.parametrize("suffix", ["parquet", "json", "hdf5", "xlsx"])
def test_the_rows_of_other_formats_add_up(tmp_path, scanpaths, suffix):
    frame, path = scanpaths(images=2, observers=2), tmp_path / f"t.{suffix}"
    frame.loc[3, ["x", "y"]] = -1
    if suffix == "xlsx":
        frame.to_excel(path, index=False, startrow=2)
    else:
        whole = read_recordings(scanpaths(images=2, observers=2))
        whole.fixations.loc[3, ["x", "y"]] = -1
        write_dataset(whole, path)
    dataset = read_recordings(path)
    assert accounted(dataset) == dataset.account.rows == 32
    assert dataset.dropped == {"without a position": 1}


def test_the_rows_of_bids_add_up(bids_folder):
    dataset = read_recordings(bids_folder)
    assert accounted(dataset) == 90
    assert [name[-18:] for name in dataset.account.passed_over] == ["eye2_physio.tsv.gz"]


def test_the_rows_of_real_exports_add_up(real):
    headers = {".asc": 0, ".xls": 1, ".csv": 1, ".tsv": 1}
    for path in (real / "data/exports").iterdir():
        if path.suffix in headers:
            dataset = read_recordings(path, SCREEN if path.suffix == ".csv" else None)
            lines = sum(bool(line.strip()) for line in path.read_bytes().splitlines())
            assert accounted(dataset) == lines - headers[path.suffix], path.name


def test_the_other_eye_and_empty_rows_are_counted(read, rows):
    text = "eye,x,y,start,dur,block\nleft,5,6,0,200,b\nright,7,8,0,200,a\nright,70,80,250,90,a\n"
    dataset = read(text + "right,NA,NA,NA,NA,a\nTotal,,,,490,\n")
    assert rows(dataset, "x") == [[7], [70]]
    assert dataset.dropped == {"of the left eye": 1}
    assert dataset.account.other_rows["rows without position or time"] == 1
    assert dataset.trials["block"].item() == "a"


def gazepoint(places, every_sample):
    lines = ["MEDIA_NAME,FPOGX,FPOGY,FPOGS,FPOGD,FPOGID,FPOGV"]
    for number, (x, y) in enumerate(places):
        so_far = (0.1, 0.2, 0.3) if every_sample else (0.3,)
        lines += [f"mill.png,{x},{y},{0.35 * number:.2f},{s},{number},1" for s in so_far]
    return "\n".join(lines)


def test_two_exports_of_one_recording_are_one_person(tmp_path):
    for name, places in {"Ann": [(0.5, 0.5), (0.1, 0.9)], "Bo": [(0.4, 0.5), (0.8, 0.2)]}.items():
        (tmp_path / f"{name}_all_gaze.csv").write_text(gazepoint(places, True))
        (tmp_path / f"{name}_fixations.csv").write_text(gazepoint(places, False))
    (tmp_path / "summary.csv").write_text("Media Name,AOI Name,Fixations (#)\nmill.png,wheel,3\n")
    (tmp_path / "areas.csv").write_text("name,x,y\nwheel,.3,.4\nroof,.2,.1\ndoor,.5,.9\n")
    dataset = read_recordings(tmp_path, SCREEN)
    assert dataset.fixations["observer"].tolist() == ["Ann", "Ann", "Bo", "Bo"]
    assert len(dataset.account.files) == 2
    assert len(dataset.account.passed_over) == 4
    for name in ("summary.csv", "areas.csv", "Bo_all_gaze.csv"):
        assert name in " ".join(dataset.notes)


def test_samples_beside_their_fixations_need_no_scale(tmp_path, exports):
    gaze = "gaze_timestamp,confidence,norm_pos_x,norm_pos_y\n"
    gaze += "".join(f"{1000 + n / 100},0.9,0.3,0.6\n" for n in range(30))
    for person in ("p1", "p2"):
        folder = tmp_path / person / "exports" / "000"
        folder.mkdir(parents=True)
        (folder / "fixations.csv").write_text(exports["pupil.csv"])
        (folder / "gaze_positions.csv").write_text(gaze)
    assert set(read_recordings(tmp_path, SCREEN).people()) == {"p1/000", "p2/000"}
    detected = read_recordings(
        tmp_path, Geometry(20, (1000, 800)), ReadOptions(detector="adaptive")
    )
    assert detected.fixations["x"].tolist() == [300, 300]


def test_a_copy_under_another_name_is_no_second_person(tmp_path, scanpaths):
    one = scanpaths(images=2, observers=1).drop(columns="observer")
    one.to_csv(tmp_path / "kim.csv", index=False)
    shutil.copy(tmp_path / "kim.csv", tmp_path / "old.csv")
    assert read_recordings(tmp_path).describe().startswith("16 fixations, 2 scanpaths, 1 observer")


def test_every_file_below_a_folder_is_read_or_named(tmp_path, scanpaths):
    people = [rows.drop(columns="observer") for _, rows in scanpaths(images=2).groupby("observer")]
    (tmp_path / "site" / "late").mkdir(parents=True)
    people[0].to_csv(tmp_path / "a.csv", index=False)
    people[1].to_parquet(tmp_path / "site" / "b.parquet")
    people[2].to_csv(tmp_path / "site" / "late" / "c.csv.gz", index=False)
    with pd.ExcelWriter(tmp_path / "site" / "book.xlsx") as book:
        people[3].to_excel(book, sheet_name="d", index=False)
        pd.DataFrame({"mean": [3]}).to_excel(book, sheet_name="notes")
    (tmp_path / "e.csv").write_text("x,y\n5,five\n")
    (tmp_path / "f.csv.gz").write_bytes(gzip.compress(b"x,y\n5,5\n" * 99)[:-12])
    (tmp_path / "g.edf").write_bytes(b"SR_RESEARCH")
    (tmp_path / "site" / "consent.pdf").write_bytes(b"%PDF")
    dataset = read_recordings(tmp_path)
    assert set(dataset.people()) == set("abcd")
    assert len(dataset.account.files) + len(dataset.account.passed_over) == 9
    notes = " ".join(dataset.notes)
    assert all(word in notes for word in ("line 2", "damaged", "edf2asc", "consent", "sheet notes"))


def test_one_slow_tracker_does_not_stop_the_rest(read, rows):
    lines = [
        f"{name},{step * n},{200 + 400 * (n > 14)},90"
        for name, step in (("fast", 30), ("slow", 60))
        for n in range(30)
    ]
    dataset = read("\n".join(["subject,time,x,y", *lines]), geometry=Geometry(30))
    assert rows(dataset, "observer x") == [["fast", 200], ["fast", 600]]
    assert "slow" in dataset.notes[0]


def test_pysaliency_stimuli_keep_the_folders_that_tell_them_apart(tmp_path):
    h5py = pytest.importorskip("h5py")
    with h5py.File(tmp_path / "fixations_train.hdf5", "w") as file:
        file["train_xs"] = file["train_ys"] = file["train_ts"] = [[10, 300], [30, 400]]
        file["train_ts"][:] = [[0, 1], [0, 1]]
        file["train_ns"], file["train_subjects"] = [0, 1], [4, 4]
    with h5py.File(tmp_path / "stimuli_train.hdf5", "w") as file:
        file.attrs["type"] = "FileStimuli"
        file["filenames"] = ["Stimuli/Indoor/007.jpg", "Stimuli/Sketch/007.jpg"]
        file["shapes"] = [[1080, 1920, 3]] * 2
    dataset = read_recordings(tmp_path)
    assert list(dataset.images.index) == ["Indoor/007.jpg", "Sketch/007.jpg"]
    assert dataset.images["width"].tolist() == [1920, 1920]
