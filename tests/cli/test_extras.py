import re
import sys

from typer.testing import CliRunner

from gazeforage.cli.main import app


def test_a_missing_package_names_its_extra(monkeypatch):
    monkeypatch.delitem(sys.modules, "gazeforage.experiments.training.gist", raising=False)
    monkeypatch.setitem(sys.modules, "sklearn.linear_model", None)
    error = CliRunner().invoke(app, ["train", "gist", "set", "-o", "a.npz"]).exception
    assert isinstance(error, ImportError) and 'pip install ".[experiments]"' in str(error)


def test_only_experiments_import_what_the_training_extras_bring(sources):
    imports = re.compile(r"^\s*(from|import) (sklearn|torch|transformers|onnx\b)", re.MULTILINE)
    folders = {name.split(".")[1] for name, text in sources.items() if imports.search(text)}
    assert folders == {"experiments"}
