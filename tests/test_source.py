"""What holds for every module."""

import doctest
from importlib import import_module

import pytest


def test_the_examples_in_docstrings_run(module_with_examples, tmp_path, monkeypatch):
    """Each module's run in an empty folder, with the module's own names."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    needs_torch = ".training.network" in module_with_examples
    module = (pytest.importorskip if needs_torch else import_module)(module_with_examples)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    failed, attempted = doctest.testmod(module, verbose=False, optionflags=flags)
    assert attempted and not failed


def test_compiled_code_is_cached_only_through_cached_jit(sources):
    """Numba's own cache misses edits, and fails on a read-only installation."""
    assert [name for name, text in sources.items() if "cache=True" in text] == [
        "gazeforage.code_cache"
    ]
