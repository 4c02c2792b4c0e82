import gzip
import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.io import savemat

from gazeforage.evaluation import (
    Geometry,
    read_dataset,
    read_recordings,
    write_dataset,
)
from gazeforage.io.names import match_names

SCREEN = Geometry(screen_px=(1000, 800))


@pytest.mark.parametrize(
    ("name", "images", "observer", "expected"),
    [
        (
            "eyelink.asc",
            ["dog.png", "my cat.png"],
            "eyelink",
            [
                [1, 500, 300, 130, 200],
                [0, 512, 384, -100, 300],
                [1, 612, 384, 230, 200],
                [3, 412, 284, 530, 200],
            ],
        ),
        (
            "report.xls",
            ["trial 1", "trial 2"],
            "s1",
            [
                [0, 10.5, 20, 5, 200],
                [1, 30, 40, 230, 100],
                [3, 50, 60, 400, 100],
                [0, 70, 80, 8, 300],
            ],
        ),
        (
            "tobii.tsv",
            ["cat"],
            "Ada",
            [[0, 10, 20, 0, 60], [1, 30, 40, 80, 40], [3, 50, 60, 180, 40]],
        ),
        ("gazepoint.csv", ["cat"], "gazepoint", [[0, 250, 200, 0, 200], [1, 500, 600, 250, 300]]),
        ("pupil.csv", ["trial 1"], "pupil", [[0, 250, 200, 0, 200], [1, 500, 600, 250, 300]]),
        ("begaze.txt", ["cat.jpg"], "Ada", [[0, 10.5, 20, 0, 200], [2, 30, 40, 300, 100]]),
        ("iview.txt", ["cat.jpg"], 7, [[0, 100, 200, 0, 190], [1, 400, 200, 210, 190]]),
    ],
)
def test_tracker_formats(read, rows, exports, name, images, observer, expected):
    dataset = read(exports[name], name, SCREEN if name.endswith(".csv") else None)
    assert list(dataset.images.index) == images
    assert set(dataset.fixations["observer"]) == {observer}
    assert rows(dataset) == expected
    assert dataset.screen is not None


def test_a_files_own_scale_is_used_named_and_can_be_overruled(read, exports):
    stated = read(exports["iview.txt"])
    assert stated.images["pixels_per_degree"].item() == pytest.approx(31.5, abs=0.05)
    assert "31.5 px/deg" in stated.notes[0]
    nearer = read(exports["iview.txt"], geometry=Geometry(distance_cm=33.5))
    assert nearer.images["pixels_per_degree"].item() == pytest.approx(15.76, abs=0.05)
    assert read(exports["tobii.tsv"]).images["pixels_per_degree"].isna().all()


def test_a_fixation_may_have_begun_before_its_stimulus(read, rows, exports):
    longer = exports["tobii.tsv"].replace("Fixation\t60", "Fixation\t900")
    assert rows(read(longer), "index duration_ms") == [[0, 900], [1, 40], [3, 40]]


def test_the_other_eye(read, rows, exports):
    assert rows(read(exports["eyelink.asc"], eye="right"), "x") == [[515]]
    assert rows(read(exports["begaze.txt"], eye="right"), "x") == [[12.5]]


def test_asc_samples_are_used_without_events(read, rows):
    lines = [
        f"{1000 + 2 * n}\t{'.' if 100 < n < 150 else 50 + n // 150 * 99}\t60\t9" for n in range(250)
    ]
    text = "\n".join(["START\t1000 LEFT SAMPLES", *lines, "END\t1500 RES 30 30"])
    assert rows(read(text), "index x") == [[0, 50], [2, 149]]


def test_bids_inherits_sidecars_and_splits_by_stimulus(rows, bids_folder):
    dataset = read_recordings(bids_folder)
    assert rows(dataset, "index x y onset_ms") == [[0, 100, 68, 0], [1, 500, 68, 310]]
    assert list(dataset.images.index) == ["pics/cat.png"]
    assert dataset.images["pixels_per_degree"].item() == pytest.approx(31.5, abs=0.05)

    about = {"Columns": ["onset", "duration", "trial_type"], "OnsetSource": "timestamp"}
    (bids_folder / "task-look_physioevents.json").write_text(json.dumps(about))
    marked = bids_folder / "sub-01/beh/sub-01_task-look_recording-eye1_physioevents.tsv.gz"
    marked.write_bytes(
        gzip.compress(b"5000\t0.3\tfixation\n5320\t0.05\tblink\n5420\t0.2\tfixation\n")
    )
    assert rows(read_recordings(bids_folder)) == [[0, 100, 68, -100, 300], [2, 500, 68, 320, 200]]


def test_coco_repeats_stay_apart_but_are_one_person(read, rows, exports):
    dataset = read(exports["coco.json"], "t.json")
    assert list(dataset.fixations["observer"]) == ["2", "2", "2 (viewing 2)"]
    assert rows(dataset, "index y duration_ms") == [[0, 525, 200], [1, 50.5, 300], [0, 520, 90]]
    assert set(dataset.people()) == {"2"}


def test_osie_layout_is_one_based(rows, tmp_path):
    subjects = [
        {"fix_x": [11.0, 21], "fix_y": [5.0, 6], "fix_duration": [200, 300]},
        {"fix_x": [], "fix_y": [], "fix_duration": []},
        {"fix_x": 31.0, "fix_y": 7.0, "fix_duration": 100},
    ]
    entry = {"img": "a.jpg", "subjects": np.array(subjects, object)}
    savemat(tmp_path / "t.mat", {"fixations": np.array([entry], object)})
    found = rows(read_recordings(tmp_path / "t.mat"), "observer index x y duration_ms")
    assert found == [[1, 1, 10, 4, 200], [1, 2, 20, 5, 300], [3, 1, 30, 6, 100]]


def test_row_order_names_and_units_do_not_matter(read, scanpaths):
    clean = scanpaths().assign(
        onset_ms=lambda f: f.groupby(["image", "observer"]).duration_ms.cumsum() - f.duration_ms
    )
    messy = clean.assign(onset_ms=clean["onset_ms"] / 1000, duration_ms=clean["duration_ms"] / 1000)
    messy = messy.drop(columns="index").sample(frac=1, random_state=0)
    messy.columns = ["Bild", "SUBJECT", "Fix X [px]", "hoch", "Duration", "Start Time"]
    text = "Study 1\n\n" + messy.to_csv(sep=";", decimal=",", index=False)
    found = read(text, columns={"image": "bild", "y": "Hoch"})
    pd.testing.assert_frame_equal(found.fixations, read_recordings(clean).fixations)


def test_long_pauses_and_lost_positions_leave_gaps(read, rows):
    text = "x,y,onset,duration\n5,5,0,200\n9,9,230,200\n5,5,900,200\n,,1130,200\n9,9,1360,200\n"
    dataset = read(text)
    assert rows(dataset, "index") == [[1], [2], [4], [6]]
    assert dataset.dropped == {"without a position": 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("image,index,x,y\na,1,5,5\na,1,6,6\n", "line 3.*same index.*--column observer"),
        ("vp,onset,duration,x,y\n1,0,200,5,5\n1,230,200,9,9\n2,4,200,6,6\n", "begins during"),
        ("image,index,x,y\na,1.5,5,5\n", "line 2.*whole number"),
        ("image,index,x,y\n,1,5,5\n", "line 2: image '' is empty"),
        ("x,y,duration\n5,5,-3\n", "line 2.*negative"),
        ("x,y,duration\n5,5,12\n", "--time-unit"),
        ("x,y\n5,5\n1e308,5\n", "line 3.*out of range"),
        ("x,y\n0.1,0.2\n0.5,0.9\n0.3,0.3\n", "--fractions"),
        ("image,left,top\na,1,2\n", "image, left, top.*--column x=NAME"),
        ("x,y\n", "no fixations"),
        ("time_ms,x,y\n" + "".join(f"{n * 4},50,50\n" for n in range(50)), "--ppd"),
        ("FPOGX,FPOGY,FPOGS,FPOGD\n0.1,0.1,0,0.2\n", "--screen-px"),
        ("START\t1 LEFT\nEFIX L 1 200 200 5\n", "line 2.*cut short"),
        ("START\t1 LEFT\nEVENTS HREF LEFT\nEFIX L 1 2 2 5 5\n", "line 2.*not screen gaze"),
    ],
)
def test_bad_recordings_name_the_cause(read, text, message):
    with pytest.raises(ValueError, match=f"p1.csv.*{message}"):
        read(text)


@pytest.fixture
def stimuli(tmp_path):
    (tmp_path / "pics").mkdir()
    Image.new("RGB", (400, 200)).save(tmp_path / "pics" / "Cat.png")
    return tmp_path / "pics"


@pytest.mark.parametrize(
    ("placement", "point", "ppd"),
    [
        ("centre", [300, 50], 30),
        ("fit", [240, 80], 12),
        ((100, 50, 800, 400), [250, 150], 15),
        ("image", [600, 350], 30),
    ],
)
def test_placement_takes_the_screen_to_the_image(read, rows, stimuli, placement, point, ppd):
    geometry = Geometry(30, (1000, 800), placement=placement)
    dataset = read("image,x,y\ncat,600,350\ninstructions,5,5\n", "p1.csv", geometry, stimuli)
    assert rows(dataset, "x y") == [point]
    assert dataset.images.loc["Cat.png"].tolist() == [400, 200, ppd]
    assert dataset.dropped == {"on other stimuli": 1}


def test_screen_pixels_are_never_taken_for_image_pixels(read, tmp_path, exports, stimuli):
    write_dataset(read(exports["tobii.tsv"]), tmp_path / "converted.csv")
    for name in ("p1.csv", "converted.csv"):
        with pytest.raises(ValueError, match="--placement"):
            read_recordings(tmp_path / name, images=stimuli)
    with pytest.raises(ValueError, match="stretched"):
        read_recordings(tmp_path / "p1.csv", Geometry(placement=(0, 0, 400, 400)), images=stimuli)


def test_a_centred_origin_has_y_up(read, rows):
    assert rows(read("x,y\n100,300\n", geometry=SCREEN, origin="centre"), "x y") == [[600, 100]]


def test_incomplete_geometry_says_what_is_missing(read):
    with pytest.raises(ValueError, match="--screen-px and --distance-cm"):
        read("x,y\n5,5\n", geometry=Geometry(screen_cm=(50, 30)))
    with pytest.raises(ValueError, match="ppd must be a positive"):
        Geometry(ppd=float("nan"))


def test_files_of_one_name_are_different_observers(tmp_path, exports):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "fixations.csv").write_text(exports["pupil.csv"])
    dataset = read_recordings([tmp_path / folder / "fixations.csv" for folder in "ab"], SCREEN)
    assert dataset.people().nunique() == 2


def test_the_rules_apply_in_order_and_are_counted(rows):
    frame = pd.DataFrame(
        {"index": range(6), "x": [5, 5, 100, 5, 5, 5], "y": 5, "width": 100, "height": 50}
    )
    dataset = read_recordings(frame)
    chosen = dataset.select(first=3)
    assert rows(chosen, "index") == [[1], [3]]
    assert chosen.dropped == {"at onset": 1, "after the first 3": 2, "off the image": 1}
    assert len(dataset.select("keep").fixations) == 5
    assert rows(dataset.select().select("drop"), "index") == [[3], [4], [5]]


def test_names_match_loosely_only_where_that_is_safe():
    among = ["pics/Cat.JPG", "a/x.png", "b/x.png", "1.5.png", "dog.png"]
    names = ["cat", "x.png", "b\\x.png", "1.5", "dog.png", "dog.jpg"]
    expected = {
        "cat": "pics/Cat.JPG",
        "b\\x.png": "b/x.png",
        "1.5": "1.5.png",
        "dog.png": "dog.png",
    }
    assert match_names(names, among) == expected


def test_a_data_set_folder(dataset_folder):
    with (dataset_folder / "fixations.csv").open("a") as file:
        file.write("0.png,1,9,400,10,200\n0.png,1,10,399,10,200\n")
    dataset = read_dataset(dataset_folder)
    assert dataset.dropped == {"off the image": 1}
    assert list(dataset.fixations["index"][7:9]) == [8, 10]
    assert dataset.image_path("0.png").is_file()
    with (dataset_folder / "images.csv").open("a") as file:
        file.write("../other.png,4,3,1\n")
    with pytest.raises(ValueError, match=r"line 8.*below images/"):
        read_dataset(dataset_folder)


@pytest.mark.parametrize(
    ("name", "count", "first"),
    [
        ("bids", 3, None),
        ("eyelink_bino1000.asc", 12, [496.7, 402.8, 733]),
        ("eyelink_mono500.asc", 12, [515.1, 396.3, 400]),
        ("eyelink_monoRemote250.asc", 4, [508.9, 403.3, 5116]),
        ("eyelink_fixation_report.xls", 799, [511.8, 417.5, 786]),
        ("gazepoint_fixations.csv", 48, [439.88, 359.928, 230.07]),
        ("osie_layout.mat", 547, [394.5, 264.7, 246]),
        ("pupil_core_fixations.csv", 34, [499.819, 417.506, 377.993]),
        ("smi_begaze_events.txt", 190, [951.83, 791.4, 241.786]),
        ("smi_iview_samples.txt", pytest.approx(110, abs=15), None),
        ("tobii_pro_lab.tsv", 45, [1301, 639, 916]),
        ("tobii_studio.tsv", 84, [662, 761, 117]),
    ],
)
def test_real_exports(rows, real, name, count, first):
    dataset = read_recordings(
        real / "data/exports" / name, SCREEN if name.endswith(".csv") else None
    )
    assert len(dataset.fixations) == count
    assert first in (None, rows(dataset, "x y duration_ms")[0])
