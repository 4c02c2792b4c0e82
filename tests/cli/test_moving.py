import json

import cv2
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import gazeforage as gf
from gazeforage.cli.main import app
from gazeforage.perception.video import VideoWriter


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    """Two clips of a ball that crosses the street, and people who follow it in slow steps."""
    folder, rng, rows = tmp_path_factory.mktemp("clips"), np.random.default_rng(0), []
    for name, height in (("a.mp4", 30), ("b.mp4", 75)):
        with VideoWriter(folder / name) as writer:
            for time in np.arange(32) / 8:
                frame = cv2.resize(gf.sample_image(), (160, 96))
                cv2.circle(frame, (round(20 + 30 * time), height), 7, (255, 255, 0), -1)
                writer.write(frame, time)
        for observer in range(45):
            for index, onset in enumerate(np.arange(6) * 600 + rng.uniform(0, 400), 1):
                x, y = rng.normal((20 + 0.03 * onset, height), 3)
                rows.append((name, observer, index, x, y, onset, rng.uniform(500, 570)))
    columns = ["image", "observer", "index", "x", "y", "onset_ms", "duration_ms"]
    pd.DataFrame(rows, columns=columns).to_csv(folder / "fixations.csv", index=False)
    return folder


def test_a_fit_on_one_clip_carries_over_to_the_other(clips, tmp_path):
    figure = tmp_path / "video.png"
    scores = json.loads(run("reproduce", "video", clips, "--ppd", 8, "--json", "-o", figure))
    ours, people = scores["overall"]["video model"], scores["overall"]["people"]
    assert ours["nss"] > 1 + max(
        scores["overall"][n]["nss"] for n in ("first frame only", "centre bias")
    )
    assert ours["shifts_per_s"] == pytest.approx(people["shifts_per_s"], rel=0.3)
    assert cv2.imread(str(figure)).std() > 0


def test_training_learns_that_these_people_follow_motion(clips, tmp_path):
    run("train", "video", clips, "--ppd", 8, "-o", tmp_path / "fit.json")
    fitted = gf.Watching.load(tmp_path / "fit.json")
    assert fitted.motion_gain + fitted.motion_value > 10
    with pytest.raises(ValueError, match="is an input"):
        run("train", "video", clips, "--ppd", 8, "-o", clips / "fixations.csv")
    with pytest.raises(ValueError, match="--ppd"):
        run("train", "video", clips, "-o", tmp_path / "fit.json")


def test_simulate_then_compare(clips, tmp_path):
    table = tmp_path / "out.csv"
    run("simulate", clips / "a.mp4", "-o", table, "--ppd", 8, "--jobs", 1, "--observers", 5)
    arguments = (table, clips, "--ppd", 8, "--images", clips, "--baseline", "text", "--json")
    video = json.loads(run("compare", *arguments))["video"]
    assert list(video["clips"]["a.mp4"]) == ["out", "text", "people", "centre bias"]
    assert video["overall"]["people"]["nss"] > video["overall"]["out"]["nss"]
