"""Check the working copy: its style, its types, and that its imports run one way.

The top-level folders become one package only when they are installed, and neither mypy nor
import-linter can follow an editable install of them. So both get a fresh copy, laid out as a wheel.
"""

import graphlib
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import grimp

ROOT = Path(__file__).resolve().parent.parent
COPY = ROOT / "build" / "lint"
SETTINGS = ROOT / "pyproject.toml"
FOLDERS = tomllib.loads(SETTINGS.read_text("utf-8"))["tool"]["setuptools"]["package-dir"]


def copy_package() -> None:
    shutil.rmtree(COPY / "gazeforage", ignore_errors=True)
    for package, folder in FOLDERS.items():
        unwanted = shutil.ignore_patterns("assets", "__pycache__")
        shutil.copytree(ROOT / folder, COPY.joinpath(*package.split(".")), ignore=unwanted)


def passes(folder: Path, *arguments: str | Path) -> bool:
    """Run Python, and print what it says with the paths of the working copy."""
    result = subprocess.run(
        [sys.executable, *arguments],
        cwd=folder,
        env=os.environ | {"PYTHONUTF8": "1"},
        stdout=subprocess.PIPE,
        encoding="utf-8",
    )
    text = result.stdout
    for package, source in sorted(FOLDERS.items(), reverse=True):
        text = text.replace(package.replace(".", os.sep) + os.sep, source + os.sep)
    print(text, end="", flush=True)
    return result.returncode == 0


def has_no_import_circle() -> bool:
    """Imports inside functions count; those under TYPE_CHECKING do not."""
    sys.path.insert(0, str(COPY))
    graph = grimp.build_graph("gazeforage", exclude_type_checking_imports=True, cache_dir=None)
    importers = {name: graph.find_modules_that_directly_import(name) for name in graph.modules}
    try:
        graphlib.TopologicalSorter(importers).prepare()
    except graphlib.CycleError as error:
        print("Imports run in a circle:", " -> ".join(error.args[1]))
        return False
    return True


if __name__ == "__main__":
    copy_package()
    lint_imports = "from importlinter.cli import lint_imports_command; lint_imports_command()"
    results = [
        passes(ROOT, "-m", "ruff", "check", "."),
        passes(ROOT, "-m", "ruff", "format", "--check", "."),
        passes(COPY, "-m", "mypy", "--config-file", SETTINGS, "-p", "gazeforage"),
        passes(COPY, "-c", lint_imports, "--no-cache", "--config", SETTINGS),
        has_no_import_circle(),
    ]
    sys.exit(not all(results))
