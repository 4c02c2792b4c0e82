import inspect
import json
import re

import pytest
from typer.testing import CliRunner

from gazeforage.cli.main import app
from gazeforage.experiments.benchmark import calls
from gazeforage.experiments.benchmark.cases import CASES, Case, Target
from gazeforage.experiments.benchmark.material import Material
from gazeforage.experiments.benchmark.runner import Result, _run, choose_cases


def test_every_case_names_things_that_exist():
    commands = {command.callback.__name__.replace("_", "-") for command in app.registered_commands}
    for place, case in enumerate(CASES):
        assert case.name not in [other.name for other in CASES[:place]]
        assert case.against in ["", *(other.name for other in CASES[:place])]
        if case.command:
            assert case.command.split()[0] in {*commands, "--help"}
            for method, *numbers in (p.split(":") for p in re.findall("{(.*?)}", case.command)):
                inspect.signature(getattr(Material, method)).bind(None, *numbers)
        else:
            inspect.signature(getattr(calls, case.call)).bind(None, **case.arguments)


def test_a_ratio_brings_its_other_case_along():
    assert [case.name[-6:] for case in choose_cases(only=["images, 2 jobs"])] == [
        " 1 job",
        "2 jobs",
    ]
    assert len(choose_cases()) < len(choose_cases(full=True)) == len(CASES)
    with pytest.raises(ValueError, match="no case"):
        choose_cases(only=["juggle"])


def test_targets_are_judged_in_their_own_direction():
    case = Case("a", targets=(Target("per_second", 5), Target("wall_s", 5), Target("speed_up", 5)))
    assert Result(case, {"per_second": 6, "wall_s": 6}).verdicts() == [True, False, None]


def test_memory_and_failures_are_the_child_s():
    assert _run(["-c", "b'x' * 200_000_000"])[1]["peak_mb"] > 200
    with pytest.raises(ChildProcessError, match="ZeroDivisionError"):
        _run(["-c", "1 / 0"])


def test_the_command_reports_a_call_and_a_command():
    result = CliRunner().invoke(app, ["benchmark", "--only", "320x240", "--only", "help", "--json"])
    call, command = json.loads(result.stdout)
    assert call["yardsticks"] == pytest.approx(call["cpu_s"] / call["yardstick_s"])
    assert command["targets"][0]["met"] == (command["wall_s"] <= 0.3)
    assert "$ --help" in result.stderr
