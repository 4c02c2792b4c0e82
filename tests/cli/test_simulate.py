import resource
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image
from typer.testing import CliRunner

import gazeforage as gf
from gazeforage.cli.main import app, main

COMMAND = "simulate in -o out.csv --observers 300 --ppd 10 --jobs 2"
# The real command, which sends itself a signal when three images are done.
INTERRUPTED = """
import os, sys
from gazeforage.batches import spool
from gazeforage.cli import main, progress
number, spool.COMMIT_EVERY_S = int(sys.argv.pop(1)), 0
progress.ProgressBar.update = lambda _, done, total: done == 3 and number and os.killpg(0, number)
main.main()
"""


@pytest.fixture(autouse=True)
def photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    for number in range(6):
        Image.fromarray(gf.sample_image()[number::8, ::8]).save(f"in/{number}.png")


def run(command):
    return CliRunner().invoke(app, command.split(), catch_exceptions=False)


def python(code, *arguments, **options):
    command = [sys.executable, "-c", code, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


def test_a_bad_image_is_named_and_the_status_tells():
    assert run("simulate in -o clean.csv --fixations 2").exit_code == 0
    Path("in/bad.jpg").write_text("no image")
    result = run("simulate in -o out.csv --fixations 2")
    assert result.exit_code == 1
    assert "skipped bad.jpg: is not an image" in result.stderr
    assert "90 scanpaths (270 fixations) on 6 inputs" in result.stdout
    assert Path("out.csv").read_bytes() == Path("clean.csv").read_bytes()


@pytest.mark.parametrize("cause", ["ctrl-c", "kill", "full disk"])
def test_the_same_command_resumes(cause):
    def limit_files():
        if cause == "full disk":
            resource.setrlimit(resource.RLIMIT_FSIZE, (800_000, 800_000))

    run(COMMAND.replace("out.csv", "unbroken.csv"))
    number = {"ctrl-c": signal.SIGINT, "kill": signal.SIGKILL}.get(cause, 0)
    options = {"start_new_session": True, "preexec_fn": limit_files}
    broken = python(INTERRUPTED, str(int(number)), *COMMAND.split(), **options)
    assert broken.returncode == {"ctrl-c": 130, "kill": -9, "full disk": 1}[cause]
    assert "Traceback" not in broken.stderr
    assert cause == "kill" or "again to resume" in broken.stderr
    assert not Path("out.csv").exists()
    assert "Resuming" in run(COMMAND).stderr
    assert Path("out.csv").read_bytes() == Path("unbroken.csv").read_bytes()
    assert len(list(Path().iterdir())) == 5


def test_samples_convert_like_a_recording():
    run("simulate in/0.png -o out.csv --ppd 4 --samples gaze.csv --rate 250")
    run("convert gaze.csv -o found.csv")
    made, found = pd.read_csv("out.csv"), pd.read_csv("found.csv")
    assert len(found) == pytest.approx(len(made), rel=0.15)
    assert found["x"].mean() == pytest.approx(made["x"].mean(), abs=3)


def test_a_missing_file_is_named_in_words(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["gazeforage", *COMMAND.split(), "--cue", "cup.png"])
    monkeypatch.setattr("gc.freeze", lambda: None)
    with pytest.raises(SystemExit, match=r"cup\.png does not exist"):
        main()


def test_the_loop_of_a_search_ends_with_its_last_shift():
    with Image.open("in/0.png") as image:
        image.crop((10, 10, 50, 50)).save("cue.png")
    run("simulate in/0.png --cue cue.png -o out.csv --observers 1 --fixations 3 --plot figs")
    last = pd.read_csv("out.csv").iloc[-1]
    with Image.open("figs/0.loop.gif") as film:
        assert film.n_frames == last["index"] + (last["outcome"] == "limit")


def test_the_demo_writes_what_it_lists():
    listed = {line.split()[0] for line in run("demo -o demo").stdout.splitlines()[:-1]}
    assert listed == {str(path) for path in Path("demo").glob("[!.]*")}
    paths = gf.read_scanpaths("demo/scanpaths.csv", images="demo")
    assert paths.to_frame().equals(gf.simulate("demo/street.png", ppd=24).to_frame())
    assert (paths.images[0].picture() == gf.sample_image()).all()


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("--help", "numpy"),
        ("simulate in/0.png -o out.csv", "pandas matplotlib networkx av"),
        ("simulate in/0.png -o out.parquet", "pandas"),
    ],
)
def test_start_up_imports_no_more_than_it_needs(command, unwanted):
    code = (
        "import atexit, sys, gazeforage.cli.main as m; atexit.register(lambda: print(*sys.modules))"
    )
    loaded = python(code + "; m.main()", *command.split()).stdout.split()
    assert "typer" in loaded
    assert not set(unwanted.split()) & set(loaded)
