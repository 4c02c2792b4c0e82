"""The Python in the manual and the examples runs as it is written, in an empty folder."""

import re
import runpy
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
# A block after a comment such as <!-- needs: a camera --> is only compiled.
BLOCK = re.compile(
    r"(<!-- needs:[^\n]*-->\s*)?^( *)```python\n(.*?)^\2```", re.DOTALL | re.MULTILINE
)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
GUIDES = [page for page in PAGES if "```python" in page.read_text("utf-8")]
EXAMPLES = sorted(ROOT.glob("examples/*.py"))


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")


@pytest.mark.parametrize("page", GUIDES, ids=lambda page: page.name)
def test_the_blocks_of_a_page_run_in_order(page):
    text, names = page.read_text("utf-8"), {"__name__": "__main__"}
    blocks = list(BLOCK.finditer(text))
    assert len(blocks) == text.count("```python")
    for block in blocks:
        # Blank lines make a traceback point into the page.
        source = "\n" * text.count("\n", 0, block.start(3)) + textwrap.dedent(block[3])
        code = compile(source, page, "exec")
        if not block[1]:
            exec(code, names)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_an_example_runs(example, monkeypatch):
    """One that opens a camera or a ROS node is only compiled. That for PyTorch has its own test."""
    source = example.read_text("utf-8")
    compile(source, example, "exec")
    if not re.search(r"VideoCapture\(|^import (rclpy|torch)", source, re.MULTILINE):
        monkeypatch.setattr(sys, "argv", [str(example)])
        runpy.run_path(str(example), run_name="__main__")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!\w+:|#)([^)#\s]+)", page.read_text("utf-8"))
    assert not [target for target in targets if not (page.parent / target).exists()]
