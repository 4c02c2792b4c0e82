"""Data sets with targets: reading, converting, simulating, scoring, fitting and comparing."""

import json

import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import gazeforage as gf
from gazeforage.evaluation.metrics.search import score_searches
from gazeforage.evaluation.recordings.datasets import Dataset, read_dataset
from gazeforage.evaluation.recordings.geometry import Geometry
from gazeforage.evaluation.recordings.writing import write_dataset
from gazeforage.experiments.search.rooms import cross_validate

HEADER = "image,cue,name,left,top,right,bottom,start_x,start_y"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Twelve small pictures, which the shipped model has searched from (20, 20)."""
    folder, tables, targets = tmp_path_factory.mktemp("study"), [], [HEADER]
    for part in ("images", "cues"):
        (folder / part).mkdir()
    for number in range(12):
        noise = np.random.default_rng(number).integers(0, 256, (15, 20, 3), np.uint8)
        image, name, left = cv2.resize(noise, (160, 120)), f"{number}.png", 60 + 5 * number
        Image.fromarray(image).save(folder / "images" / name)
        Image.fromarray(cue := image[70:102, left : left + 32]).save(folder / "cues" / name)
        scene = gf.Scene(image, ppd=12, cue=cue, name=name)
        tables.append(scene.sample(8, fixations=6, start=(20, 20), seed=1).to_frame())
        targets.append(f"{name},cues/{name},,{left},70,{left + 32},102,20,20")
    table = pd.concat(tables)
    table[["image", "observer", "index", "x", "y", "duration_ms"]].to_csv(
        folder / "fixations.csv", index=False
    )
    images = table[["image", "width", "height", "pixels_per_degree"]].drop_duplicates()
    images.to_csv(folder / "images.csv", index=False)
    trials = table[["image", "observer"]].assign(saccades_allowed=6, found=1).drop_duplicates()
    trials.to_csv(folder / "trials.csv", index=False)
    (folder / "targets.csv").write_text("\n".join(targets))
    return folder


def test_like_takes_the_task_and_the_limit_but_not_the_box_or_the_result(study):
    people = read_dataset(study)
    simulated = gf.simulate_like(people)
    last = simulated.to_frame().groupby(["image", "observer"]).tail(1)
    assert simulated.name == "search" and "found" not in last
    assert set(last.loc[last["outcome"] == "limit", "index"]) == {6}
    assert (last["outcome"] == "found").mean() > 0.5
    people.targets[["left", "top", "right", "bottom"]] = np.nan
    pd.testing.assert_frame_equal(gf.simulate_like(people).fixations, simulated.fixations)


def test_scoring_and_fitting_take_the_task(study):
    means = gf.score(study, ["search", "human"]).means
    assert means["search"].mean > means["human"].mean + 0.5
    assert list(gf.score(study).means) == ["search"]
    fitted = gf.fit(study).model
    assert fitted.searches and fitted.searching.readout == gf.load_model("search").searching.readout


def test_compare_reports_on_search(study, tmp_path):
    result = gf.compare([], study, baselines=["search", "uniform"], likelihood=False)
    search = result["search"]
    assert search["search"]["largest_gap"] < 0.25 < search["uniform"]["largest_gap"]
    assert "found by 4 saccades" in str(result)
    result.save_report(tmp_path / "report.html")
    assert "path efficiency" in (tmp_path / "report.html").read_text("utf-8")


def test_cross_validation_runs_from_the_initial_values(study):
    result = cross_validate([read_dataset(study)], 2, lambda step: None)
    assert result.bits.shape == (12, 2) and result.bits["search"].mean() > 1
    assert "no foveation" in str(result) and len(result.figure().axes) == 2


def test_the_scores_equal_their_definitions():
    paths = {
        ("a", 1): [(0, 0), (30, 40), (60, 0), (0, 0)],  # found after 2, by a path of 100 for 60
        ("a", 2): [(0, 0), (66, 0)],  # just outside the margin of 4.5, and allowed only 1
        ("b", 1): [(0, 0), (64, 0)],
        ("b", 2): [(60, 0), (0, 0), (0, 9), (0, 20)],  # the start does not count
        ("c", 1): [(0, 0), (60, 0)],
    }
    rows = [(*key, index, *point) for key in paths for index, point in enumerate(paths[key])]
    images = pd.DataFrame({"width": 99, "height": 99, "pixels_per_degree": 10}, list("abc"))
    people = Dataset(
        pd.DataFrame(rows, columns=["image", "observer", "index", "x", "y"]),
        images,
        trials=pd.DataFrame(list(paths), columns=["image", "observer"]).assign(
            saccades_allowed=[3, 1, 3, 3, 3]
        ),
        targets=images[[]].assign(
            left=50, top=0, right=60, bottom=5, start_x=np.nan, start_y=np.nan
        ),
    )
    scores = score_searches({"same": people}, people, "people", images.index)
    assert scores.found["people"].tolist() == pytest.approx([2 / 5, 3 / 4, 3 / 4])
    assert scores.by_image["people"].tolist() == [0.5, 0.5, 1]
    assert scores.efficiency["people"] == pytest.approx((0.6 + 1 + 1) / 3)
    assert scores.largest_gap["same"] == 0 and scores.agreement["same"] == pytest.approx(1)


def test_a_data_set_keeps_its_targets_and_cues_when_it_is_written(study, tmp_path):
    write_dataset(before := read_dataset(study), tmp_path / "copy")
    after = read_dataset(tmp_path / "copy").targets
    pd.testing.assert_frame_equal(after.drop(columns="cue"), before.targets.drop(columns="cue"))
    assert after["cue"]["3.png"].read_bytes() == (study / "cues" / "3.png").read_bytes()


def with_targets(study, folder, text):
    write_dataset(read_dataset(study), folder)
    (folder / "targets.csv").write_text(text, encoding="utf-8-sig")
    return read_dataset(folder)


def test_targets_as_a_spreadsheet_saves_them(study, tmp_path):
    text = "My targets\n\nImage;Cue;Left;Top;Right;Bottom\n3.PNG;cues\\3.png;1,5;2;30;40\n;;;;;\n"
    dataset = with_targets(study, tmp_path / "copy", text)
    assert dataset.targets.loc["3.png", "left"] == 1.5
    assert dataset.target_of("3.png")["cue"].is_file()
    with pytest.raises(ValueError, match=r"no cue or name for 4\.png"):
        dataset.target_of("4.png")


@pytest.mark.parametrize(
    ("rows", "problem"),
    [
        ("1.png,,cup,50,50,20,20,,", "line 2: right '20' must lie past left"),
        ("1.png,,cup,,,,,,\n1.png,,fork,,,,,,", "line 3: image '1.png' is listed twice"),
        ("other.png,,cup,,,,,,", "none of the images"),
    ],
)
def test_wrong_targets_are_refused(study, tmp_path, rows, problem):
    with pytest.raises(ValueError, match=problem):
        with_targets(study, tmp_path / "copy", f"{HEADER}\n{rows}")


def test_coco_search18_gives_tasks_and_boxes(study, tmp_path):
    path = {"subject": 2, "X": [80, 100, 40], "Y": [60, 30, 90], "T": [200, 150, 300]}
    records = [
        {"name": "1.png", "task": "cup", "bbox": [10, 20, 30, 40], "condition": "present", **path},
        {"name": "1.png", "task": "fork", "bbox": [50, 60, 5, 5], "condition": "present", **path},
        {"name": "2.png", "task": "car", "bbox": [1, 1, 1, 1], "condition": "absent", **path},
    ]
    (tmp_path / "coco.json").write_text(json.dumps(records))
    geometry = Geometry(ppd=12)
    recordings = gf.read_recordings(tmp_path / "coco.json", geometry, images=study / "images")
    write_dataset(recordings, tmp_path / "set")
    dataset = read_dataset(tmp_path / "set")
    boxes = dataset.targets[["left", "top", "right", "bottom"]].dropna()
    assert boxes.T.to_dict("list") == {
        "cup/1.png": [10, 20, 40, 60],
        "fork/1.png": [50, 60, 55, 65],
    }
    assert dataset.target_of("2.png") == {"find": "car"} and len(dataset.image_files) == 3
    write_dataset(dataset, tmp_path / "table.csv")
    assert gf.read_recordings(tmp_path / "table.csv").targets.loc["cup/1.png", "bottom"] == 60


def test_the_shipped_model_on_rooms_that_it_has_not_learnt(real):
    rooms = read_dataset(real / "data/interiors/val")
    simulated = gf.simulate_like(rooms, repeats=3)
    scores = score_searches({"search": simulated}, rooms, "people", rooms.images.index)
    assert scores.largest_gap["search"] <= 0.1  # 22 rooms are few; over all 89 it is 0.05
    assert gf.score(rooms).means["search"].mean >= 1.8
