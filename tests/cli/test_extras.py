import re
import sys

from typer.testing import CliRunner

from gazeforage.cli.main import app


def test_a_missing_package_names_its_extra(monkeypatch):
    monkeypatch.delitem(sys.modules, "gazeforage.experiments.training.gist", raising=False)
    monkeypatch.setitem(sys.modules, "sklearn.linear_model", None)
    error = CliRunner().invoke(app, ["train", "gist", "set", "-o", "a.npz"]).exception
    assert isinstance(error, ImportError) and 'pip install ".[experiments]"' in str(error)


def test_only_experiments_and_the_word_detector_import_the_heavy_extras(sources):
    imports = re.compile(r"^\s*(from|import) (sklearn|torch|transformers|onnx\b)", re.MULTILINE)
    modules = {name for name, text in sources.items() if imports.search(text)}
    others = {name for name in modules if not name.startswith("gazeforage.experiments.")}
    assert others == {"gazeforage.perception.targets.word"}
