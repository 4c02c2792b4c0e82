"""Every option of the batch commands changes what is written, or is refused."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import typer
from PIL import Image
from typer.testing import CliRunner

import gazeforage as gf
from gazeforage.cli.main import app
from gazeforage.perception.video import VideoWriter

# A command, and options that each change its results.
EFFECTS = {
    "simulate ../a.png -o o.csv": [
        *("--model paper", "--observers 2", "--duration 1", "--fixations 2", "--ppd 5", "--seed 1"),
        *("--start 10,20", "--temperature 0.5", "--typical", "--cue ../cue.png", "--find text"),
        *("--output o.parquet", "--samples s.csv", "--graph g"),
        *("--value ../map.npy", "--saliency ../map.npy", "--priority ../map.npy"),
    ],
    "simulate ../a.png -o o.csv --fixations 6 --samples s.csv": [
        *("--rate 60", "--noise 0.5", "--blinks 0"),
    ],
    "simulate ../a.png -o o.csv --fixations 1 --plot p --no-animate": [
        *("--plot q", "--plot-format svg", "--animate"),
    ],
    "simulate ../clip.mp4 -o o.csv": [
        *("--model paper", "--observers 2", "--duration 0.5", "--fixations 1", "--ppd 5"),
        *("--start 10,20", "--temperature 0.5"),
        *("--seed 1", "--samples s.csv", "--frame-gaze f.csv", "--plot p"),
        *("--value ../map.npy", "--saliency ../map.npy", "--priority ../map.npy"),
    ],
    "simulate --like ../study -o o.csv": [
        *("--repeats 2", "--model paper", "--seed 1", "--temperature 0.5", "--typical"),
        *("--first-is onset", "--samples s.csv", "--graph g", "--plot p", "--value ../map.npy"),
    ],
    "simulate ../room.png -o o.csv --model centre --observers 1": ["--projection equirectangular"],
    "saliency ../a.png -o m": ["--output n", "--model centre", "--features", "--size 9x7"],
    "saliency ../a.png -o m --model human": ["--ppd 5"],
    "find-text ../a.png -o b.csv --looks l.csv": [
        *("--output c.csv", "--looks m.csv", "--fixations 1", "--seconds 0.00001", "--crops c"),
        *("--plot p", "--detector swt", "--glance 0.02", "--model uniform", "--ppd 50", "--seed 1"),
    ],
    "find-text ../clip.mp4 -o b.csv --looks l.csv --fixations 1": ["--every 0.5"],
    "demo -o d --model centre": ["--output e", "--model uniform", "--seed 1"],
}
REFUSALS = {
    "simulate ../a.png -o o.csv": {
        "--rate 500": "add --samples",
        "--noise 0": "add --samples",
        "--blinks 0": "add --samples",
        "--plot-format png": "add --plot",
        "--no-animate": "add --plot",
        "--frame-gaze f.csv": "for videos",
        "--duration 1 --fixations 2": "not both",
        "--like ../study": "not both",
        "--repeats 2": "for --like",
        "--first-is onset": "for --like",
        "--projection cube": "flat or equirectangular",
        "--projection equirectangular --ppd 5": "its own scale",
        "--projection equirectangular --samples s.csv": "for flat pictures",
        "--projection equirectangular --graph g": "for flat pictures",
        "--projection equirectangular --find car": "for flat pictures",
        "--detector folder": "add --find",
        "--find car --cue ../cue.png": "not both",
        "--find car --model human": "would ignore the target",
        "--model search": "needs a target",
        "--start 10": "X,Y in pixels",
        "--typical --plot p --no-animate": "not drawn",
    },
    "simulate --like ../study -o o.csv": dict.fromkeys(
        ["--observers 2", "--duration 1", "--fixations 2", "--start 1,1", "--ppd 5"],
        "trials decide",
    ),
    "simulate ../clip.mp4 -o o.csv": {
        "--graph g": "for still images",
        "--typical": "for still images",
        "--plot p --plot-format pdf": "for still images",
        "--plot p --no-animate": "for still images",
    },
    "saliency ../a.png -o m": {
        "--ppd 24": "any scale",
        "--size 224": "a width and a height",
        "--size 0x5": "whole pixels",
        "--classifiers .": "er detector",
        "--model human --features": "only a Judd map",
    },
    "find-text ../a.png": {
        "--every 2": "for videos",
        "--classifiers .": "--detector er",
        "--jobs 2": "add -o",
        "--restart": "add -o",
    },
}
# These change how a batch runs, and not its results. They have tests of their own.
RUNNING = {"--jobs", "--scheduler", "--restart", "--force"}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder, street = tmp_path_factory.mktemp("inputs"), gf.sample_image()
    Image.fromarray(street[::2, ::2]).save(folder / "a.png")
    Image.fromarray(street[380:460:2, 100:220:2]).save(folder / "cue.png")
    (folder / "study" / "images").mkdir(parents=True)
    shutil.copy(folder / "a.png", folder / "study" / "images")
    (folder / "study" / "images.csv").write_text(
        "image,width,height,pixels_per_degree\na.png,400,300,12"
    )
    rows = [f"a.png,anna,{index},{40 * index},30" for index in range(1, 6)]
    (folder / "study" / "fixations.csv").write_text("\n".join(["image,observer,index,x,y", *rows]))
    Image.fromarray(street[:400:4, ::4]).save(folder / "room.png")
    np.save(folder / "map.npy", np.eye(3))
    with VideoWriter(folder / "clip.mp4") as writer:
        for frame in range(8):
            writer.write(np.roll(street[:576:6, :768:6], frame, axis=1), frame / 5)
    return folder


@pytest.fixture
def run(inputs, monkeypatch):
    """Runs a command in an empty folder, and returns its result and the files that it wrote."""

    def run(command):
        monkeypatch.chdir(inputs)
        shutil.rmtree("out", ignore_errors=True)
        Path("out").mkdir()
        monkeypatch.chdir("out")
        result = CliRunner().invoke(app, command.split())
        files = {path: path.read_bytes() for path in Path().rglob("[!.]*.*")}
        # A record repeats the options, and the last column of the looks is the time taken.
        return result, {
            path: [line.rpartition(b",")[0] for line in content.splitlines()]
            if path.name == "l.csv"
            else content
            for path, content in files.items()
            if not path.name.endswith(".record.json")
        }

    return run


@pytest.mark.parametrize("command", EFFECTS)
def test_each_option_changes_the_results(run, command):
    plain = run(command)[1]
    assert plain
    if "--plot" not in command and "demo" not in command:  # drawing is slow
        assert run(command)[1] == plain
    for option in EFFECTS[command]:
        result, files = run(f"{command} {option}")
        assert result.exit_code == 0, (option, result.exception, result.stderr)
        assert files != plain, option


@pytest.mark.parametrize(
    ("command", "options"),
    [(command, options) for command in REFUSALS for options in REFUSALS[command]],
)
def test_an_option_without_effect_is_refused(run, command, options):
    result, files = run(f"{command} {options}")
    assert isinstance(result.exception, ValueError)
    assert REFUSALS[command][options] in str(result.exception)
    assert not files


@pytest.mark.parametrize("name", ["simulate", "saliency", "find-text", "demo"])
def test_no_option_goes_untested(name):
    cases = [(c, o) for table in (EFFECTS, REFUSALS) for c in table for o in table[c]]
    tried = {
        word for command, option in cases if command.startswith(name) for word in option.split()
    }
    parameters = typer.main.get_command(app).commands[name].params
    options = [set(p.opts) for p in parameters if p.opts[0].startswith("-")]
    assert [names for names in options if not names & (tried | RUNNING)] == []
