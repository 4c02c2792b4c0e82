"""What `simulate`, `saliency` and `find-text` share."""

from pathlib import Path

import pytest
from PIL import Image
from typer.testing import CliRunner

import gazeforage as gf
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
