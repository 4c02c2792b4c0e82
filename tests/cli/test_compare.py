"""Every option of `compare` has its effect, or is refused."""

import json
import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from typer.main import get_command
from typer.testing import CliRunner

import gazeforage as gf
from gazeforage.cli.main import app
from gazeforage.evaluation.holdout import file_signature


def run(command):
    return CliRunner().invoke(app, command.split(), catch_exceptions=False).stdout


def found(arguments):
    return json.loads(run(f"compare {arguments} --json"))


@cache
def plain():
    return found("sim.csv study")


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    """Six observers in two groups saw two pictures, and a model has learnt the first."""
    monkeypatch.chdir(tmp_path)
    Path("study/images").mkdir(parents=True)
    street = Image.fromarray(gf.sample_image()).resize((200, 150))
    street.save("study/images/a.png")
    street.rotate(180).save("study/images/b.png")
    Path("study/images.csv").write_text(
        "image,width,height,pixels_per_degree\na.png,200,150,8\nb.png,200,150,8"
    )
    rows = gf.simulate("study", "uniform", observers=6, fixations=5, seed=1).to_frame()
    rows = rows[["image", "observer", "index", "x", "y", "duration_ms"]]
    rows.assign(group=np.where(rows["observer"] > 3, "old", "young")).to_csv(
        "study/fixations.csv", index=False
    )
    gf.simulate("study", "centre", observers=6, fixations=5).save("sim.csv")
    learnt = (file_signature(Path("study/images/a.png")),)
    replace(gf.load_model("centre"), learnt_images=learnt).save("lab.model")
    Path("boxes.csv").write_text("region,x,y,w,h\nsky,0,0,200,50")


@pytest.mark.parametrize(
    ("option", "key"),
    [
        ("--baseline uniform", "models"),
        ("--by group", "by"),
        ("--regions boxes.csv", "regions"),
        ("--first-fixation keep", "amplitude"),
        ("--first 3", "amplitude"),
        ("--unpaired", "paired"),
        ("--seed 1", "amplitude"),
        ("--ppd 20", "pixels_per_degree"),
        ("--screen-px 1000x600 --screen-cm 50x30 --distance-cm 60", "pixels_per_degree"),
        ("--first-is after", "human"),
        ("--origin bottom-left", "direction"),
        ("--column x=y --column y=x --trust-positions", "direction"),
    ],
)
def test_an_option_changes_the_result(option, key):
    assert found(f"sim.csv study {option}")[key] != plain().get(key)


@pytest.mark.parametrize(
    "option",
    [
        "--placement fit",
        "--observer anna",
        "--image a.png",
        "--eye left",
        "--detector adaptive",
        "--fractions",
        "--time-unit s",
        "--onset GO",
        "--offset STOP",
    ],
)
def test_options_for_raw_recordings_are_refused_for_a_data_set(option):
    with pytest.raises(ValueError, match=option.split()[0]):
        run(f"compare sim.csv study {option}")


def test_the_pictures_may_lie_elsewhere():
    Path("study/images").rename("pictures")
    assert list(found("study --baseline centre --images pictures")["models"]) == ["centre"]


def test_no_option_is_left_untested():
    tested = re.findall(r"--[\w-]+", Path(__file__).read_text())
    options = [name for one in get_command(app).commands["compare"].params for name in one.opts]
    assert [name for name in options if name.startswith("--") and name not in tested] == []


def test_the_likelihood_comes_with_a_ranking_or_on_request():
    run("simulate study -o other.csv --model uniform --observers 6 --fixations 5")
    assert "likelihood" not in found("other.csv study")
    assert found("other.csv study --likelihood")["likelihood"][
        "bits_per_fixation"
    ] == pytest.approx(0, abs=0.02)
    assert "likelihood" in found("other.csv sim.csv study")
    assert "likelihood" in found("study --baseline centre")
    assert "likelihood" not in found("study --baseline centre --no-likelihood")
    np.save("map.npy", np.eye(9))
    run("simulate study -o mapped.csv --model independent --value map.npy")
    gf.Scene("study/images/a.png", "centre").sample(temperature=0.5).save("tempered.csv")
    for table in ("mapped.csv", "tempered.csv"):
        with pytest.raises(ValueError, match="without maps of your own"):
            run(f"compare {table} study --likelihood")


@pytest.mark.parametrize(
    "command", ["compare study --baseline", "reproduce clavelli study --model"]
)
def test_learnt_images_are_left_out_unless_included(command):
    default, included = (
        json.loads(run(f"{command} lab.model --json {o}")) for o in ("", "--include-learnt")
    )
    assert (default["images"], included["images"]) == (1, 2)
    assert "1 of 2 images were left out" in default["notes"][0]


def test_outputs_replace_only_their_own_kind():
    command = "compare sim.csv study --tables out"
    for _ in range(2):
        run(command)
    Path("out/scores.csv").write_text("my own notes")
    Path("mine.html").write_text("my own page")
    for refused in (command, "compare sim.csv study --report mine.html"):
        with pytest.raises(FileExistsError, match="--force"):
            run(refused)
    assert Path("out/scores.csv").read_text() == "my own notes"
    run(f"{command} --force --figures out --figure-format PDF")
    assert "value" in pd.read_csv("out/scores.csv") and Path("out/ranking.pdf").exists()
    for given in ("sim.csv", "boxes.csv", "study/images/a.png"):
        with pytest.raises(ValueError, match="is an input"):
            run(f"compare sim.csv study --regions boxes.csv --report {given} --force")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("study", "--baseline MODEL"),
        ("study --baseline centre --unpaired", "--unpaired is for"),
        ("sim.csv study --figure-format pdf", "give that too"),
        ("sim.csv study --figures out --figure-format gif", "svg, pdf, png"),
        ("sim.csv study --tables sim.csv", "is a file"),
        ("sim.csv study --first-fixation last", "auto, keep or drop"),
        ("sim.csv study --regions nowhere", "does not exist"),
        ("sim.csv study --seed -1", "0 or more"),
        ("sim.csv study --percent", "lie off their image"),
    ],
)
def test_what_cannot_work_is_refused(arguments, message):
    with pytest.raises((ValueError, OSError), match=message):
        run(f"compare {arguments}")
