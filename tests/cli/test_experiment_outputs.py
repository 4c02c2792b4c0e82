"""No `train` or `reproduce` command replaces a user's file, and each says so before it starts."""

from pathlib import Path

import pytest
from typer.testing import CliRunner

from gazeforage.cli.main import app

COMMANDS = {
    "train gist empty -o a.npz": "a.npz",
    "train judd empty -o a.npz": "a.npz",
    "train rvm empty -o a.npz": "a.npz",
    "train network empty --work work -o a.onnx": "a.onnx",
    "train network empty --work work -o b.onnx": "learnt_images.json",
    "train text-walk empty -o a.model": "a.model",
    "reproduce text-search empty -o .": "text-search.csv",
    "reproduce robot empty -o a.png": "a.png",
    "reproduce video empty -o a.png": "a.png",
    "reproduce schwarz empty --detector swt -o .": "schwarz_weights.png",
}


@pytest.mark.parametrize(("command", "name"), COMMANDS.items())
def test_a_users_file_is_kept(command, name, tmp_path, monkeypatch):
    if "network" in command:
        pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    Path("empty").mkdir()
    Path(name).write_text("mine")
    refused = CliRunner().invoke(app, command.split()).exception
    assert isinstance(refused, FileExistsError) and name in str(refused)
    # With --force the command goes on, until it finds that it has no data.
    failed = CliRunner().invoke(app, [*command.split(), "--force"]).exception
    assert isinstance(failed, ValueError | FileNotFoundError) and "empty" in str(failed)
    assert Path(name).read_text() == "mine"
