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
smartquotes_action = "D"  # dashes only, so that a quoted value can be copied
# Sphinx writes its own search.html, so our search.md is included by visual-search.md.
exclude_patterns = ["search.md"]

default_role = "py:obj"  # so that `Scene` in a docstring is a link
autodoc_default_options = {"members": True}
autodoc_member_order = "bysource"
autodoc_typehints = "none"
# These two keep "x, y" as one entry of a list.
napoleon_custom_sections = [("Attributes", "params_style")]
napoleon_use_param = False
napoleon_use_rtype = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"gazeforage {VERSION}"
html_static_path = ["style.css"]
html_css_files = ["style.css"]
html_copy_source = html_show_copyright = False


def as_code(text: str) -> str:
    """Put backticks round the options that lack them."""
    return re.sub(r"`[^`]*`|--[a-z-]+", lambda found: f"`{found[0].strip('`')}`", text)


def describe(command: Any, context: typer.Context, depth: int = 2) -> Iterator[str]:
    """Markdown for each of a group's commands, from what `--help` prints."""
    for name, child in command.commands.items():
        inner = typer.Context(child, parent=context, info_name=name)
        title = inner.command_path.removeprefix("gazeforage ")
        yield f"{'#' * depth} {title}\n\n{as_code(child.help)}\n"
        if hasattr(child, "commands"):
            yield from describe(child, inner, depth + 1)
            continue
        usage = " ".join([inner.command_path, *child.collect_usage_pieces(inner)])
        yield f"```text\n{usage}\n```\n\n| Argument or option | Meaning |\n|---|---|"
        for parameter in sorted(child.params, key=lambda item: item.param_type_name):
            form, meaning = (cell.replace("|", r"\|") for cell in parameter.get_help_record(inner))
            yield f"| `{form}` | {as_code(meaning)} |"
        yield ""


def prepare(app: Sphinx, page: str, source: list[str]) -> None:
    source[0] = source[0].replace("](search.md", "](visual-search.md")
    if page == "commands":
        group = typer.main.get_command(commands)
        source[0] += "\n".join(["", *describe(group, typer.Context(group, info_name="gazeforage"))])


def link_pages(
    app: Sphinx, kind: str, name: str, item: Any, options: Any, lines: list[str]
) -> None:
    """Where a docstring names a page, as in docs/regions.md, the site has a link."""
    lines[:] = [re.sub(r"docs/([\w-]+)\.md", r":doc:`/\1`", line) for line in lines]


def skip_member(app: Sphinx, kind: str, name: str, item: Any, skip: bool, options: Any) -> bool:
    """Python gives the fields of a named tuple docstrings that say nothing."""
    return skip or (item.__doc__ or "").startswith("Alias for field")


def setup(app: Sphinx) -> None:
    app.connect("source-read", prepare)
    app.connect("autodoc-skip-member", skip_member)
    app.connect("autodoc-process-docstring", link_pages)
