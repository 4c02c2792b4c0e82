import json
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image
from typer.testing import CliRunner

from gazeforage.cli.main import app

POINTS = [(200, 150), (50, 40), (300, 250), (320, 60), (90, 200)]


def run(command):
    return CliRunner().invoke(app, command.split(), catch_exceptions=False).stdout


@pytest.fixture(autouse=True)
def lab(tmp_path, monkeypatch):
    """Three people saw two 400x300 pictures, magnified to fit a 1000x600 screen."""
    monkeypatch.chdir(tmp_path)
    for folder in ("pictures", "recordings"):
        Path(folder).mkdir()
    for name in "ab":
        Image.radial_gradient("L").resize((400, 300)).save(f"pictures/{name}.png")
    for person in range(3):
        lines = ["** CONVERTED FROM x.edf", "MSG 0 DISPLAY_COORDS 0 0 999 599"]
        for start, name in ((1000, "a"), (5000, "b")):
            lines += [f"START {start} LEFT", f"MSG {start} !V IMGLOAD FILL {name}.png"]
            lines += [
                f"EFIX L {start + 250 * n} 0 220 {2 * (x + person) + 100} {2 * y} 900"
                for n, (x, y) in enumerate(POINTS)
            ]
            lines.append(f"END {start + 2000}")
        Path(f"recordings/p{person}.asc").write_text("\n".join(lines))


SETUP = "--images pictures --placement fit --screen-cm 50x30 --distance-cm 68.76"


def test_from_recordings_to_a_data_set_and_a_report():
    assert "30 fixations, 6 scanpaths, 3 observers" in run(f"convert recordings -o study {SETUP}")
    assert pd.read_csv("study/images.csv")["pixels_per_degree"][0] == pytest.approx(12, abs=0.01)
    assert (
        pd.read_csv("study/fixations.csv")[["x", "y"]][:5].apply(tuple, axis=1).tolist() == POINTS
    )
    run("convert study -o same.json")
    found = json.loads(run(f"compare same.json recordings --json --report r.html {SETUP}"))
    assert found["amplitude"]["ks_distance"] == 0
    assert "same against 3 recordings" in Path("r.html").read_text()
    table = run("compare same.json study --first 3")
    assert all(text in table for text in ("people", "image-blind", "6 after the first 3"))


def test_inputs_are_never_overwritten():
    run(f"convert recordings -o study {SETUP}")
    before = Path("study/fixations.csv").read_bytes()
    for command in (
        "convert study -o study/fixations.csv",
        "compare study/fixations.csv study --report study/images.csv",
    ):
        with pytest.raises(ValueError, match="is an input"):
            run(command)
    assert Path("study/fixations.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o t.csv --screen-px wide", "like 1920x1080"),
        ("-o t.csv --column x", "ROLE=NAME"),
        ("-o t.csv --placement left", "centre, fit"),
        ("-o t.csv --eye right", "no data of the right eye"),
        ("-o t.xlsx", "end its name with .csv"),
        ("-o study", "--images"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        run(f"convert recordings {options}")


def test_the_papers_experiment():
    run(f"convert recordings -o study {SETUP}")
    found = json.loads(run("reproduce clavelli study --limit 1 --observers 2 --json"))
    assert found["models"]["paper"]["amplitude"]["per_scanpath"]["tests"] == 4
    assert found["human"]["fixations"] == 8


def test_data_lists_the_sets_with_their_credit():
    assert "Judd" in run("data")
