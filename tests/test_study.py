"""The commands of the worked study run as they are written, and find what its page says."""

import re
import runpy
import shlex
from pathlib import Path

import pandas as pd
from typer.testing import CliRunner

from gazeforage.cli.main import app

ROOT = Path(__file__).parent.parent


def test_from_exports_to_figures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/study.md").read_text("utf-8")
    commands = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)).replace("\\\n", "")
    for program, *arguments in map(shlex.split, commands.splitlines()):
        if program == "python":
            runpy.run_path(str(ROOT / arguments[0]))
        else:
            run = CliRunner().invoke(app, arguments, catch_exceptions=False)
            assert run.exit_code == 0, run.output
    named = re.findall(r"`([\w-]+/[\w./-]*)`", page)
    assert len(named) > 10 and [name for name in named if not Path(name).exists()] == []

    tests = pd.read_csv("tables/level_differences.csv")
    shown = tests[tests["q_value"] <= 0.05].set_index("measure")
    assert set(shown["set"]) == {"people"}
    controls_less_patients = shown["difference"]
    assert controls_less_patients["duration_ms"] < 0
    assert controls_less_patients[["fixations", "amplitude_deg"]].min() > 0

    fitted = pd.read_csv("street-by-group/differences.csv").query("p_holm < 0.05")
    assert list(fitted["parameter"]) == ["all.to_feed", "all.duration"]
    assert (fitted["difference"] < 0).all()
