import filecmp
import importlib.util
import os
import tomllib
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=25, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


ROOT = Path(__file__).parent.parent


def source_files(*patterns):
    """Each matching file of this working copy, with its package and its path within that."""
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    for package, folder in settings["tool"]["setuptools"]["package-dir"].items():
        for pattern in patterns:
            for file in sorted((ROOT / folder).rglob(pattern)):
                yield package, file.relative_to(ROOT / folder), file


@pytest.fixture(scope="session")
def sources():
    """The text of every module, by its name."""
    return dict(module_sources())


def module_sources():
    for package, name, file in source_files("*.py"):
        module = ".".join([package, *name.with_suffix("").parts]).removesuffix(".__init__")
        yield module, file.read_text("utf-8")


def pytest_generate_tests(metafunc):
    if "module_with_examples" in metafunc.fixturenames:
        modules = [module for module, text in module_sources() if ">>> " in text]
        metafunc.parametrize("module_with_examples", modules)


def pytest_sessionstart():
    """The tests import the installed package, so stop if that is not the code in this folder."""
    for package, name, file in source_files("*.py", "*.pyi", "assets/[!.]*"):
        installed = Path(importlib.util.find_spec(package).origin).parent / name
        if not (installed.exists() and filecmp.cmp(installed, file)):
            raise pytest.UsageError(
                f"{installed} is not the same as {file}, so the tests would miss your changes. Run"
                " `pip install -e .`; a new subpackage must also be listed in pyproject.toml."
            )


@pytest.fixture(scope="session")
def real():
    """The folder that holds `data/` (the research data sets) and `models/`."""
    folder = os.environ.get("GAZEFORAGE_TEST_DATA")
    if not folder:
        pytest.skip("set GAZEFORAGE_TEST_DATA to run the tests on real data")
    return Path(folder)
