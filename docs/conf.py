"""Builds the manual as a site: sphinx-build --fail-on-warning docs build/site."""

import re
from collections.abc import Iterator
from typing import Any

import typer
from sphinx.application import Sphinx

from gazeforage.cli.main import app as commands
from gazeforage.version import VERSION

project, release = "gazeforage", VERSION
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_heading_anchors = 3
smartquotes = False  # it would turn --option into a dash

default_role = "py:obj"  # so that `Scene` in a docstring is a link
add_module_names = False
autodoc_default_options = {"members": True}
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
autodoc_typehints = "none"
napoleon_use_ivar = True
napoleon_use_param = False  # keeps "x, y" as one entry
napoleon_use_rtype = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"gazeforage {VERSION}"
html_static_path = ["style.css"]
html_css_files = ["style.css"]
html_copy_source = html_show_copyright = False


def describe(command: Any, context: typer.Context, depth: int = 2) -> Iterator[str]:
    """Markdown for each of a group's commands, from what `--help` prints."""
    for name, child in command.commands.items():
        inner = typer.Context(child, parent=context, info_name=name)
        yield f"{'#' * depth} {inner.command_path.removeprefix('gazeforage ')}\n\n{child.help}\n"
        if hasattr(child, "commands"):
            yield from describe(child, inner, depth + 1)
            continue
        usage = " ".join([inner.command_path, *child.collect_usage_pieces(inner)])
        yield f"```text\n{usage}\n```\n\n| Argument or option | Meaning |\n|---|---|"
        for parameter in child.params:
            form, meaning = (cell.replace("|", r"\|") for cell in parameter.get_help_record(inner))
            yield f"| `{form}` | {meaning} |"
        yield ""


def add_commands(app: Sphinx, page: str, source: list[str]) -> None:
    if page == "commands":
        group = typer.main.get_command(commands)
        source[0] += "\n".join(["", *describe(group, typer.Context(group, info_name="gazeforage"))])


def link_pages(
    app: Sphinx, kind: str, name: str, item: Any, options: Any, lines: list[str]
) -> None:
    """Where a docstring names a page, as in docs/regions.md, the site has a link."""
    lines[:] = [re.sub(r"docs/([\w-]+)\.md", r":doc:`/\1`", line) for line in lines]


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_commands)
    app.connect("autodoc-process-docstring", link_pages)
