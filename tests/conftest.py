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


@pytest.fixture(scope="session")
def simulated_study(tmp_path_factory):
    """Makes a data set in which the observers of each group, given as name=model, view mosaics."""
    import numpy as np
    import pandas as pd
    from PIL import Image

    import gazeforage as gf

    def make(groups, images=40, observers=12, fixations=25, seed=0):
        folder, rng = tmp_path_factory.mktemp("study"), np.random.default_rng(seed)
        (folder / "images").mkdir()
        for number in range(images):
            mosaic = Image.fromarray(rng.integers(0, 256, (6, 8, 3), np.uint8))
            mosaic.resize((160, 120), Image.NEAREST).save(folder / "images" / f"{number}.png")
        options = {"observers": observers, "fixations": fixations, "ppd": 8}
        table = pd.concat(
            gf.simulate(folder / "images", model, seed=number, **options)
            .to_frame()
            .assign(group=group, observer=lambda t, n=number: t["observer"] + n * observers)
            for number, (group, model) in enumerate(groups.items())
        )
        files = {
            "images": ["image", "width", "height", "pixels_per_degree"],
            "trials": ["image", "observer", "group"],
            "fixations": ["image", "observer", "index", "x", "y", "onset_ms", "duration_ms"],
        }
        for name, columns in files.items():
            table[columns].drop_duplicates().to_csv(folder / f"{name}.csv", index=False)
        return folder

    return make


@pytest.fixture(scope="session")
def small_model():
    """A walk with few parameters on a quick map, whose durations spread evenly in their log."""
    import gazeforage as gf
    from gazeforage.guidance.parameters import WalkParameters

    values = {
        "flight_alpha": 1.4,
        "flight_scale_deg": 1.8,
        "feed_scale_deg": 0.6,
        "inhibition_radius_deg": 1.3,
        "inhibition_time_s": 0.8,
        "fly.inhibition": -2.0,
        "all.saliency": 0.8,
        "all.horizontal": 0.6,
        "all.to_feed": -1.0,
        "all.duration": 5.5,
        "pause_ms": 20,
        "interval_s": 0.31,
    }
    walk = WalkParameters(values, duration_quantiles=(-0.5, 0.5))
    return gf.Model("small", {"saliency": ("resemblance",)}, walk)
