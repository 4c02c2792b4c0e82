import importlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from numba.core import caching

import gazeforage
from gazeforage import code_cache

SOURCES = {
    "made_up_constant": "STEP = 1\n",
    "made_up_inner": """
import numba
from gazeforage.made_up_constant import STEP
inner = numba.njit(lambda x: x + STEP)
""",
    "made_up_outer": """
from gazeforage import (
    made_up_inner,
)
from gazeforage.code_cache import cached_jit
@cached_jit()
def outer(pair):
    return made_up_inner.inner(pair[0])
""",
}


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Imports a compiled function as a new process would."""
    for name, source in SOURCES.items():
        (tmp_path / f"{name}.py").write_text(source)
    monkeypatch.setattr(gazeforage, "__path__", [*gazeforage.__path__, str(tmp_path)])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("numba.config.CACHE_DIR", "")

    def forget():
        for name in SOURCES:
            sys.modules.pop(f"gazeforage.{name}", None)
            vars(gazeforage).pop(name, None)
        for function in (code_cache._digest, code_cache._read_module, code_cache._private_folder):
            function.cache_clear()

    def load():
        forget()
        return importlib.import_module("gazeforage.made_up_outer").outer

    yield load
    forget()


def test_code_is_reused_until_a_file_two_imports_away_changes(load, tmp_path):
    assert load()((10,)) == 11
    again = load()
    assert again((10,)) == 11 and again.stats.cache_hits
    (tmp_path / "made_up_constant.py").write_text("STEP = 2\n")
    assert load()((10,)) == 12


def test_code_for_a_class_that_was_renamed_is_dropped(load, tmp_path):
    for name in ("Before", "After"):
        (tmp_path / "made_up_constant.py").write_text(
            f"import collections\nSTEP = 1\n{name} = collections.namedtuple('{name}', 'x')\n"
        )
        outer = load()
        assert outer(getattr(sys.modules["gazeforage.made_up_constant"], name)(10)) == 11


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_a_read_only_installation_uses_a_private_folder(load, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    for file in ("__pycache__", "home"):  # unlike permissions, a file in the way stops root too
        (tmp_path / file).touch()
    monkeypatch.setattr(caching.AppDirs, "user_cache_dir", str(tmp_path / "home"))
    assert load()((10,)) == 11
    again = load()
    assert again((10,)) == 11 and again.stats.cache_hits
    folder = Path(again.stats.cache_path).parent
    assert folder.parent == tmp_path
    folder.chmod(0o777)
    assert Path(load().stats.cache_path).parent != folder


def test_stored_code_runs_in_a_new_process_without_the_compiler(tmp_path):
    """It allocates, which needs Numba's runtime."""
    source = (
        "from gazeforage.code_cache import cached_jit\nlisted = cached_jit()(lambda n: [n] * n)"
    )
    (tmp_path / "made_up_list.py").write_text(source)
    code = "import sys, made_up_list as m; print(m.listed(2), 'numba.np.linalg' in sys.modules)"
    runs = [subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path) for _ in range(2)]
    assert [run.strip() for run in runs] == [b"[2, 2] True", b"[2, 2] False"]
