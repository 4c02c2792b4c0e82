"""`reproduce robot` and `replay`."""

import json
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import gazeforage as gf
from gazeforage.cli.main import app
from gazeforage.experiments.reproductions.robot import RASTER, SearchTimes
from gazeforage.robot.hunt import Hunt, HuntRules

EXAMPLE = Path(__file__).parents[2] / "examples" / "own_policy.py"
POLICIES = """
def knowing(head, rules, seed):
    return lambda view, time, pose: (30, 15)

def idle(head, rules, seed):
    return lambda view, time, pose: pose

def reckless(head, rules, seed):
    return lambda view, time, pose: (0, 89)
"""


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture
def photograph(tmp_path, monkeypatch):
    """A data set of one picture that spans 120 degrees, with a word at pan 30 and tilt 15."""
    monkeypatch.chdir(tmp_path)
    Path("set/images").mkdir(parents=True)
    cv2.imwrite("set/images/a.png", cv2.resize(gf.sample_image(), (120, 60)))
    corners = "85,13,95,13,95,17,85,17"
    Path("set/boxes.csv").write_text(f"image,x1,y1,x2,y2,x3,y3,x4,y4\na.png,{corners}\n")
    Path("mine.py").write_text(POLICIES)
    return "reproduce", "robot", "set", "--scenes", 1, "--model", "uniform", "--json"


def test_your_own_policies_are_timed_beside_ours(photograph):
    own = ("--policy", "mine.py:knowing", "--policy", "mine.py:idle")
    rows = json.loads(run(*photograph, "--limit", 1.5, *own))["policies"]
    assert list(rows)[2:] == [RASTER, "random looks", "knowing", "idle"]
    # The latency, at most 85 degrees at 120 a second, and the hold.
    assert rows["knowing"]["found"] == 1 and 0.3 <= rows["knowing"]["mean_s"] <= 1.05
    assert (rows["idle"]["found"], rows["idle"]["mean_s"]) == (0, 1.5)
    assert cv2.imread("robot.png").std() > 0


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        ("mine.py", "FILE.py:NAME"),
        ("mine.py:absent", "no class or function absent"),
        ("mine.py:reckless", "'reckless' failed in scene 1.*outside"),
    ],
)
def test_a_bad_policy_is_named(photograph, policy, cause):
    with pytest.raises(ValueError, match=cause):
        run(*photograph, "--limit", 0.1, "--policy", policy)


def test_the_example_policy_runs_in_a_street(tmp_path):
    options = ("--scenes", 1, "--limit", 0.5, "--policy", f"{EXAMPLE}:Colourful")
    table = run("reproduce", "robot", *options, "-o", tmp_path / "robot.png")
    assert "text model" in table and "Colourful" in table


def test_times_are_compared_with_the_rasters_scene_by_scene():
    hunt = Hunt(gf.SimulatedHead(np.zeros((9, 18, 3), np.uint8)), [(0, 0)], HuntRules(limit_s=10))
    seconds = {RASTER: [2, 4, 8, 6], "half": [1, 2, 4, 3], "mixed": [1, np.inf, 2, 3]}
    times = SearchTimes(
        {name: np.array(row, float) for name, row in seconds.items()}, 0, hunt, {}, 0
    )
    half, mixed = (times.to_dict()["policies"][name] for name in ("half", "mixed"))
    assert (half["mean_over_raster"], half["interval"]) == (0.5, [0.5, 0.5])
    assert (mixed["found"], mixed["median_s"], mixed["mean_over_raster"]) == (0.75, 2.5, 0.8)
    assert mixed["interval"][0] < 0.5 and mixed["interval"][1] > 1.2


def test_a_log_becomes_a_table_and_a_video(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with (eye := gf.Observer("centre")).start_log("run.log"):
        gazes = [eye.step(gf.sample_image()[::8, ::8], number / 3) for number in range(5)]
    assert "as logged" in run("replay", "run.log", "-o", "steps.csv", "--video", "steps.mp4")
    assert pd.read_csv("steps.csv")["x"].tolist() == [gaze.x for gaze in gazes]
    assert cv2.VideoCapture("steps.mp4").get(cv2.CAP_PROP_FRAME_COUNT) == 5
    assert "differ" in run("replay", "run.log", "--model", "uniform", "-o", "steps.csv")
    table = pd.read_csv("steps.csv")
    assert table["logged_x"].tolist() == [gaze.x for gaze in gazes] != table["x"].tolist()
    Path("mine.csv").write_text("a,b\n")
    with pytest.raises(FileExistsError):
        run("replay", "run.log", "-o", "mine.csv")
