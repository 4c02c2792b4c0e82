"""The manual and the help name what the code has."""

import re
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

import gazeforage
from gazeforage import evaluation
from gazeforage.catalogue import model_names
from gazeforage.cli.main import app

DOCS = Path(__file__).parent.parent / "docs"


def test_the_table_of_models_has_a_row_for_each_and_no_other():
    rows = re.findall(r"^\| `([\w-]+)` \|", (DOCS / "models.md").read_text("utf-8"), re.MULTILINE)
    assert sorted(rows) == model_names()


@pytest.mark.parametrize("command", ["", "simulate", "compare", "fit", "score", "model"])
def test_the_help_names_every_model(command):
    text = CliRunner().invoke(app, [*command.split(), "--help"]).output
    assert "".join(text.split()).count(",".join(model_names())) == 1


def test_every_option_has_help():
    commands, missing = [typer.main.get_command(app)], []
    for command in commands:
        commands += getattr(command, "commands", {}).values()
        missing += [(command.name, option.name) for option in command.params if not option.help]
    assert len(commands) > 1 and not missing


def test_the_python_reference_has_every_public_name():
    listed = re.findall(r"^\.\. auto\w+:: (\S+)", (DOCS / "api.rst").read_text("utf-8"), re.M)
    public = {*gazeforage.__all__, *evaluation.__all__}
    assert public - {name.rpartition(".")[2] for name in listed} == set()
