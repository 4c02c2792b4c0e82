import json
import shutil

import pandas as pd
import pytest
from typer.testing import CliRunner

import gazeforage as gf
from gazeforage.cli.main import app
from gazeforage.perception.images import read_image


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture(scope="module")
def folder(simulated_study, small_model):
    level = small_model.with_parameters({"all.horizontal": 2.0, "all.saliency": 2.0})
    groups = {"=CON/1": level, "$b$": level.with_parameters({"all.horizontal": -1.0})}
    return simulated_study(groups, images=8, observers=4, fixations=15)


@pytest.fixture
def start(small_model, tmp_path):
    small_model.save(tmp_path / "start.model")
    return tmp_path / "start.model"


def test_a_fitted_file_scores_better_and_only_on_request_on_its_own_images(folder, start, tmp_path):
    printed = run("fit", folder, "--model", start, "-o", mine := tmp_path / "my.model")
    assert "Levy exponent" in printed and "before" in printed
    with pytest.raises(ValueError, match="--include-learnt"):
        run("score", folder, "--model", mine)
    both = ["score", folder, "--model", start, "--model", mine, "--include-learnt"]
    assert json.loads(run(*both, "--json"))[str(mine)]["minus"][str(start)]["interval"][0] > 0
    assert f"{start} less {mine}: -0." in run(*both)


def test_each_option_of_fit_changes_the_result(folder, start, tmp_path):
    def result(*options):
        summary = run(
            "fit", folder, "--model", start, "-o", tmp_path / "m.model", "--json", *options
        )
        return json.loads(summary), dict(gf.load_model(tmp_path / "m.model").walk.values)

    plain, values = result()
    assert result("--folds", 2)[0]["held_out"]["images"] == 8 > plain["held_out"]["images"]
    assert (
        result("--hold", "all.horizontal")[1]["all.horizontal"] == 0.6 != values["all.horizontal"]
    )
    assert result("--viewing-time", 8)[1]["pause_ms"] > values["pause_ms"] + 100
    assert result("--match-statistics")[1]["all.momentum"] != 0


def test_first_is_settles_the_fixation_at_onset(folder, start, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    table = pd.read_csv(copy / "fixations.csv")
    table.assign(index=table["index"] + 1).to_csv(copy / "fixations.csv", index=False)
    score, fit = ["score", "--model", start], ["fit", "--model", start, "-o", tmp_path / "m.model"]
    for command in (score, fit):
        onset, after = (run(*command, copy, "--json", "--first-is", a) for a in ("onset", "after"))
        assert onset != after
    assert run(*score, copy, "--first-is", "onset") == run(*score, folder)


def test_by_writes_tables_a_figure_and_a_model_for_each_level(folder, start, tmp_path):
    command = ["fit", folder, "--model", start, "-o", tmp_path / "m.model", "--by", "group"]
    assert "horizontal bias, log odds: $b$ less =CON/1 is" in run(*command)
    written = tmp_path / "m-by-group"
    assert read_image(written / "parameters.png").shape[1] > 1000
    assert "'=CON/1" in (written / "differences.csv").read_text()
    assert gf.load_model(written / "group-_b_.model").walk["all.horizontal"] < 0
    assert len(json.loads(run(*command, "--json"))["groups"]["differences"]) == 10


def test_no_input_is_replaced_and_another_file_only_by_force(folder, start, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("mine")
    for target in (folder / "trials.csv", start):
        with pytest.raises(ValueError, match="is an input"):
            run("fit", folder, "--model", start, "-o", target, "--force")
    with pytest.raises(FileExistsError, match="--force"):
        run("fit", folder, "--model", start, "-o", notes)
    assert notes.read_text() == "mine"
    run("fit", folder, "--model", start, "-o", notes, "--force")
    assert gf.load_model(notes).name == "notes"


def test_model_lists_parameters_in_words(start):
    assert "strength of inhibition in flights: -2 log odds  [fly.inhibition]" in run("model", start)
    levy = json.loads(run("model", "levy", "--json"))["parameters"]
    assert len(levy) == len(gf.load_model("levy").walk.values) <= 15
    assert levy["fly.object"]["fixed"] and not levy["flight_alpha"]["fixed"]
    assert "[exploration.glance_ms]" in run("model", "human", "--constants")
