"""What `simulate`, `saliency` and `find-text` share."""

from pathlib import Path
from types import SimpleNamespace

import pytest
from PIL import Image
from typer.testing import CliRunner

import gazeforage as gf
from gazeforage.cli import progress
from gazeforage.cli.main import app
from gazeforage.cli.progress import ProgressBar

COMMANDS = [
    "saliency in -o OUT/maps --jobs 1",
    "find-text in -o OUT/boxes.csv --crops OUT/crops --plot OUT/plots --fixations 2 --jobs 1",
]


@pytest.fixture(autouse=True)
def photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    for number in range(3):
        Image.fromarray(gf.sample_image()[number::2, ::2]).save(f"in/{number}.png")


def run(command, folder):
    return CliRunner().invoke(app, command.replace("OUT", folder).split())


def results(folder):
    files = (path for path in Path(folder).rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


@pytest.mark.parametrize("command", COMMANDS)
def test_an_interrupted_command_resumes(command, monkeypatch):
    def interrupt(bar, done, total):
        if done == 2:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(ProgressBar, "update", interrupt)
        assert run(command, "broken").exit_code == 130
    assert "other settings" in str(run(command + " --model centre", "broken").exception)
    next(Path("broken").rglob("0.*g")).unlink()
    assert "Resuming: 1 of 3" in run(command, "broken").stderr
    assert run(command, "unbroken").exit_code == 0
    assert results("broken") == results("unbroken")


@pytest.mark.parametrize("command", COMMANDS)
def test_results_inside_the_input_folder_are_no_inputs(command):
    assert run(command, "in/out").exit_code == 0
    first = results("in")
    assert run(command, "in/out").exit_code == 0
    assert results("in") == first


def test_an_edited_crop_is_kept():
    command = "find-text in/0.png --crops OUT"
    run(command, "crops")
    crop = next(Path("crops").iterdir())
    with Image.open(crop) as picture:
        turned = picture.rotate(180)
    turned.save(crop)
    edited, result = crop.read_bytes(), run(command, "crops")
    assert result.exit_code == 1 and "--force" in result.stderr
    assert crop.read_bytes() == edited


def test_the_time_left_is_judged_without_what_was_resumed(monkeypatch, capsys):
    clock = iter([0, 0, 1, 60])
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    with ProgressBar("Images") as bar:
        for done in (50, 51, 70):
            bar.update(done, 100)
    assert capsys.readouterr().err == "Images 70/100 (70%), 1:30 left\n"


def test_a_log_gets_a_count_only_now_and_then(monkeypatch, capsys):
    clock = iter(range(13))
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    with ProgressBar() as bar:
        for step in range(1, 13):
            bar.count(f"step {step}")
    assert capsys.readouterr().err == "step 5\nstep 10\n"
