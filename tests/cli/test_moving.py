import json

import cv2
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import gazeforage as gf
from gazeforage.cli.main import app
from gazeforage.evaluation.recordings.geometry import Geometry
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
                frame = cv2.resize(gf.sample_image()[:, :: 1 if height < 50 else -1], (160, 96))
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


def test_video_is_a_data_set_like_any_other(clips, tmp_path):
    data, fitted, table = tmp_path / "set", tmp_path / "lab.model", tmp_path / "like.csv"
    run("convert", clips / "fixations.csv", "--images", clips, "--ppd", 8, "-o", data)
    fit = json.loads(run("fit", data, "--model", "levy", "-o", fitted, "--json"))
    assert fit["held_out"]["bits_after"] > fit["held_out"]["bits_before"] + 0.5
    model, levy = gf.load_model(fitted), gf.load_model("levy")
    assert model.walk.values == levy.walk.values != model.moving_walk.values
    assert fit["parameters"]["motion_contrast"]["value"] > levy.watching.cues["motion_contrast"]

    with pytest.raises(ValueError, match="--include-learnt"):
        run("score", data, "--model", fitted)
    both = ("--model", fitted, "--model", "uniform", "--include-learnt", "--json")
    ours, uniform = (
        one["bits_per_fixation"] for one in json.loads(run("score", data, *both)).values()
    )
    assert ours > 2 and uniform == pytest.approx(0, abs=0.01)

    run("simulate", "--like", data, "--model", fitted, "-o", table, "--jobs", 1)
    result = gf.compare(table, data, include_learnt=True, likelihood=True)
    scores = result["video"]["overall"]
    assert scores["like"]["nss"] > scores["people"]["nss"] / 2
    assert result["likelihood"]["bits_per_fixation"] == pytest.approx(ours, abs=0.05)


@pytest.mark.parametrize(
    ("options", "fault"),
    [
        ({"by": "observer"}, "--by"),
        ({"viewing_time": 4}, "--viewing-time"),
        ({"match_statistics": True}, "--match-statistics"),
        ({"folds": 3}, "3 folds need"),
    ],
)
def test_a_fit_to_video_refuses_what_it_cannot_do(clips, options, fault):
    data = gf.read_recordings(clips / "fixations.csv", Geometry(ppd=8), images=clips)
    with pytest.raises(ValueError, match=fault):
        gf.fit(data, **options)


def test_simulate_then_compare(clips, tmp_path):
    table = tmp_path / "out.csv"
    run("simulate", clips / "a.mp4", "-o", table, "--ppd", 8, "--jobs", 1, "--observers", 5)
    arguments = (table, clips, "--ppd", 8, "--images", clips, "--baseline", "text", "--json")
    video = json.loads(run("compare", *arguments))["video"]
    assert list(video["clips"]["a.mp4"]) == ["out", "text", "people", "centre bias"]
    assert video["overall"]["people"]["nss"] > video["overall"]["out"]["nss"]
