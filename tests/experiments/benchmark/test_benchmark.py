import inspect
import json
import re

import pytest
from typer.testing import CliRunner

from gazeforage.cli.main import app
from gazeforage.experiments.benchmark import calls, runner
from gazeforage.experiments.benchmark.cases import CASES, Case, Goal
from gazeforage.experiments.benchmark.material import Material
from gazeforage.experiments.benchmark.runner import Measurement, _run, choose_cases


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
    assert len(choose_cases(only=["1,521"])) == 3
    assert len(choose_cases()) < len(choose_cases(full=True)) == len(CASES)
    with pytest.raises(ValueError, match="no case"):
        choose_cases(only=["juggle"])


def test_a_data_set_of_one_s_own_is_fitted(tmp_path, monkeypatch):
    def run(arguments, cold=False):
        if "$ fit a whole data set" in arguments:
            calls.main(*arguments[2:])
        return json.dumps({"yardstick_s": 1, "cpu_s": 1, "arguments": []}), usage

    usage, command = {"cpu_s": 1, "wall_s": 1, "peak_mb": 1}, ["benchmark", "--only", "help"]
    monkeypatch.setattr(runner, "_run", run)
    refused = CliRunner().invoke(app, [*command, "--dataset", str(tmp_path)])
    assert "has no images.csv" in str(refused.exception)
    (tmp_path / "images.csv").touch()
    result = CliRunner().invoke(app, [*command, "--dataset", str(tmp_path)])
    assert json.dumps(["fit", str(tmp_path.resolve()), "-o", "o.model"]) in result.stdout


def test_targets_are_judged_in_their_own_direction():
    case = Case("a", targets=(Goal("speed_up", 5), Goal("wall_s", 5), Goal("growth", 5)))
    assert Measurement(case, {"speed_up": 6, "wall_s": 6}).verdicts() == [True, False, None]


def test_memory_and_failures_are_the_child_s():
    assert _run(["-c", "b'x' * 200_000_000"])[1]["peak_mb"] > 200
    with pytest.raises(ChildProcessError, match="ZeroDivisionError"):
        _run(["-c", "1 / 0"])


def test_the_command_reports_figures_in_yardsticks_ratios_and_verdicts(monkeypatch):
    """With made-up timings: the second case meets a machine that is half as fast."""
    timings = iter([(0.5, 0.01, 2.0), (3.0, 0.02, 8.0)])

    def run(arguments, cold=False):
        if arguments[0] == "-m":  # the yardstick, which is timed before the command
            run.cpu_s, yardstick_s, run.wall_s = next(timings)
            return json.dumps({"yardstick_s": yardstick_s, "arguments": []}), {}
        return "", {"cpu_s": run.cpu_s, "wall_s": run.wall_s, "peak_mb": 100}

    goals = (Goal("growth", 4), Goal("speed_up", 1))
    cases = (Case("a", command="x"), Case("b", command="x", targets=goals, against="a"))
    monkeypatch.setattr(runner, "CASES", cases)
    monkeypatch.setattr(runner, "_run", run)
    result = CliRunner().invoke(app, ["benchmark", "--json"])
    first, second = json.loads(result.stdout)
    assert (first["yardsticks"], second["yardsticks"]) == (50, 150)
    assert (second["growth"], second["speed_up"]) == (3, 0.25)
    assert [goal["met"] for goal in second["targets"]] == [True, False]
    assert "1 of 2 targets met" in result.stderr


def test_a_real_call_and_a_real_command_run():
    result = CliRunner().invoke(app, ["benchmark", "--only", "320x240", "--only", "help", "--json"])
    rows = [(row["case"], row["error"], row["cpu_s"] > 0) for row in json.loads(result.stdout)]
    assert rows == [("simulate 320x240", "", True), ("$ --help", "", True)]
