import io

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw, ImageFont
from typer.testing import CliRunner

import gazeforage as gf
from gazeforage.cli.main import app
from gazeforage.experiments.text.boxes import CORNER_COLUMNS
from gazeforage.perception.text.boxes import upright_corners
from gazeforage.perception.video import VideoWriter


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


@pytest.fixture
def dataset(tmp_path):
    """Two images with two words each, and a blank one."""
    (folder := tmp_path / "set" / "images").mkdir(parents=True)
    font, rows = ImageFont.load_default(30), []
    for name, places in {"=a.png": [(30, 40), (500, 300)], "b.png": [(480, 30), (60, 310)]}.items():
        pen = ImageDraw.Draw(page := Image.new("RGB", (640, 360), "#345"))
        for place in places:
            pen.text(place, "HOTEL", "white", font)
            box = upright_corners(np.add(pen.textbbox(place, "HOTEL", font), (-3, -3, 3, 3)))
            rows.append((name, *box.ravel(), 1))
        page.save(folder / name)
    Image.new("RGB", (64, 48)).save(folder / "blank.png")
    labels = pd.DataFrame(rows, columns=["image", *CORNER_COLUMNS, "legible"])
    labels.to_csv(folder.parent / "boxes.csv", index=False)
    return folder.parent


def test_a_folder_gives_boxes_looks_crops_and_pictures(dataset, tmp_path):
    boxes, looks, crops, plots = (tmp_path / name for name in ("b.csv", "l.csv", "crops", "plots"))
    options = ["-o", boxes, "--looks", looks, "--crops", crops, "--plot", plots]
    assert run("find-text", dataset / "images", *options).exit_code == 0
    table = pd.read_csv(boxes)
    assert list(table)[:11] == ["image", *CORNER_COLUMNS, "score", "fixation"]
    assert table["image"].tolist() == ["'=a.png"] * 2 + ["b.png"] * 2
    own = gf.find_text(dataset / "images" / "b.png").to_frame()
    assert table.iloc[2:, 1:-1].to_numpy() == pytest.approx(own.iloc[:, 1:].to_numpy())
    assert sorted(table["crop"].str.lstrip("'")) == sorted(path.name for path in crops.iterdir())
    joined = table.merge(pd.read_csv(looks), on=["image", "fixation"])
    assert joined["x"].tolist() == table["fixation_x"].tolist()
    assert len(list(plots.glob("*.search.jpg"))) == 3


def test_printed_rows_are_those_of_the_file_for_any_number_of_jobs(dataset, tmp_path):
    run("find-text", dataset / "images", "-o", tmp_path / "b.csv", "--jobs", 2)
    assert run("find-text", dataset / "images").stdout == (tmp_path / "b.csv").read_text()


def test_a_video_is_searched_at_intervals(dataset, tmp_path):
    with VideoWriter(tmp_path / "clip.mp4") as writer:
        for frame in range(9):
            writer.write(gf.Search(dataset / "images" / "b.png").image, frame / 4)
    table = pd.read_csv(io.StringIO(run("find-text", tmp_path / "clip.mp4").stdout))
    assert table["time_s"].tolist() == [0, 0, 1, 1, 2, 2]


def test_a_bad_image_is_reported_and_the_others_are_kept(dataset, tmp_path):
    (dataset / "images" / "bad.jpg").write_text("not an image")
    result = run("find-text", dataset / "images", "-o", tmp_path / "b.csv")
    assert "skipped bad.jpg: is not an image" in result.stderr
    assert result.exit_code == 1
    before = (tmp_path / "b.csv").read_text()
    assert before.count("\n") == 5
    assert run("find-text", dataset / "images" / "bad.jpg", "-o", tmp_path / "b.csv").exit_code
    assert (tmp_path / "b.csv").read_text() == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o boxes.csv", "no table of boxes"),
        ("-o out.json", "ends in .csv"),
        ("-o x.csv --looks x.csv", "the same name"),
        ("--detector tesseract", "network, swt, er"),
        ("--seconds -1", "seconds must be"),
        ("--ppd 0", "pixels per degree"),
    ],
)
def test_mistakes_change_no_file(dataset, monkeypatch, options, message):
    monkeypatch.chdir(dataset)
    before = {path: path.read_bytes() for path in dataset.rglob("*.*")}
    assert message in str(run("find-text", "images", *options.split()).exception)
    assert {path: path.read_bytes() for path in dataset.rglob("*.*")} == before


def test_a_crop_never_replaces_an_input(dataset):
    (taken := dataset / "images" / "b.001.png").write_bytes(
        content := (dataset / "images" / "blank.png").read_bytes()
    )
    assert "is an input" in run("find-text", dataset / "images", "--crops", taken.parent).stderr
    assert taken.read_bytes() == content


def test_the_experiment_ranks_guided_search_above_blind_search(dataset, tmp_path):
    options = ["--fixations", 4, "--model", "uniform", "-o", tmp_path / "out"]
    assert run("reproduce", "text-search", dataset, *options).exit_code == 0
    curves = pd.read_csv(tmp_path / "out" / "text-search.csv").set_index(["strategy", "budget"])
    assert curves.loc["text", "looked_at"].iloc[[0, -1]].tolist() == [0.5, 1]
    assert curves.loc["text", "found"].iloc[[0, -1]].tolist() == [0.5, 1]
    assert curves.loc[("raster", 4), "found"] <= 0.5
    assert curves.loc[("whole image", 0), ["found", "pixel_share"]].tolist() == [1, 1]
    assert (tmp_path / "out" / "text-search.png").is_file()


def test_a_refitted_walk_serves_as_a_model(dataset, tmp_path):
    model = tmp_path / "mine.model"
    assert (
        "generation 2" in run("train", "text-walk", dataset, "-o", model, "--generations", 2).stdout
    )
    assert len(gf.find_text(dataset / "images" / "b.png", model=model).findings) == 2
