"""Several models in one comparison: intervals, differences, likelihood and learnt images."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import gazeforage as gf
from gazeforage.evaluation import compare, read_dataset
from gazeforage.evaluation.holdout import file_signature

STORED = Path(__file__).parents[1] / "stored/version_1/comparison.json"


@pytest.fixture(scope="module")
def ranked(scanpaths):
    spreads = {"wide": 60, "same": 30, "twin": 30}
    sets = {
        name: scanpaths(n + 1, 12, spread=spread)
        for n, (name, spread) in enumerate(spreads.items())
    }
    return compare(sets, scanpaths(0, 12).assign(width=400, height=300), ppd=12)


def leaves(tree, path=()):
    if not isinstance(tree, dict):
        return {path: tree}
    return {
        key: leaf
        for name, part in tree.items()
        for key, leaf in leaves(part, (*path, name)).items()
    }


def test_every_key_of_the_first_release_keeps_its_place_and_meaning(scanpaths):
    stored = leaves(json.loads(STORED.read_text()))
    simulated, people = (
        scanpaths(seed, 1, 6, length=9).assign(
            index=lambda f: f["index"] - 1, width=400, height=300
        )
        for seed in (1, 0)
    )
    found = leaves(json.loads(json.dumps(compare({"human": simulated}, people, ppd=24).to_dict())))
    assert set(stored) <= set(found)
    for key, value in stored.items():
        assert type(found[key]) is type(value), key
        # Both are six scanpaths of nine fixations on one image, so whatever is counted agrees.
        if isinstance(value, int) or key == ("pixels_per_degree",):
            assert found[key] == value, key


def test_the_ranking_and_what_it_cannot_separate(ranked):
    assert ranked["ranking"]["by"] == "classifier.auc" and ranked["ranking"]["order"][-1] == "wide"
    first, second, _ = ranked["ranking"]["order"]
    assert f"{first} is the closest to people by classifier AUC" in ranked.verdict
    assert f"do not separate it from {second}." in ranked.verdict
    assert ranked["classifier"]["auc"] == ranked["models"]["wide"]["classifier"]["auc"] > 0.9
    assert "of wide differ" in ranked.verdict and "of wide" not in str(ranked)


def test_hopeless_models_are_ranked_by_their_maps(scanpaths):
    sets = {name: scanpaths(1, 8, spread=spread) for name, spread in (("worse", 150), ("bad", 90))}
    result = compare(sets, scanpaths(0, 8).assign(width=400, height=300), ppd=12)
    assert result["ranking"] == {"by": "maps.cc.mean", "order": ["bad", "worse"]}


def test_every_score_has_an_interval_and_every_pair_a_difference(ranked):
    scores, differences = (ranked.tables()[name] for name in ("scores", "differences"))
    assert (scores["low"] <= scores["value"] + 1e-12).all()
    assert (scores["value"] <= scores["high"] + 1e-12).all()
    values = scores.set_index(["set", "score"])["value"]
    counts = differences.groupby(["first", "second"]).size()
    assert len(counts) == 6 and counts["same", "wide"] == len(values["same"])
    for row in differences.itertuples():
        assert row.difference == values[row.first, row.score] - values[row.second, row.score]
    between_models = differences[differences["second"] != "people"]
    shown = (between_models["low"] > 0) | (between_models["high"] < 0)
    assert between_models["low"].notna().all()
    assert shown[between_models["second"] != "wide"].mean() < 0.05
    assert shown[between_models["second"] == "wide"].mean() > 0.5


def test_the_tidy_tables_add_up_to_the_scores(ranked, tmp_path):
    tables = {file.stem: pd.read_csv(file) for file in ranked.save_tables(tmp_path)}
    assert list(tables) == ["scores", "differences", "by_image", "by_observer", "by_trial"]
    by_image, by_observer, by_trial = (
        tables[name].query("set == 'wide'") for name in list(tables)[2:]
    )
    assert (len(by_image), len(by_observer), len(by_trial)) == (12, 8, 96)
    assert by_image["maps.cc.mean"].mean() == pytest.approx(ranked["maps"]["cc"]["mean"])
    assert by_trial["amplitude_deg"].mean() == pytest.approx(ranked["amplitude"]["mean"])
    for table in (by_image, by_observer):
        expected = ranked["similarity"]["scanmatch"]["mean"]
        assert table["similarity.scanmatch.mean"].mean() == pytest.approx(expected)


def test_an_odd_observer_shows_in_the_table_by_observer(scanpaths):
    people = scanpaths(observers=11)
    people.loc[people["observer"] == 10, "x"] = 399 - people["x"]
    table = (
        compare(scanpaths(1), people, ppd=12).tables()["by_observer"].query("set == 'simulated'")
    )
    assert str(table.set_index("observer")["similarity.dtw_deg.mean"].idxmax()) == "10"


def test_the_likelihood_is_that_of_score(dataset_folder):
    result = compare([], dataset_folder, baselines=["centre", "uniform"])
    expected = gf.score(dataset_folder, "centre")
    assert result["likelihood"]["bits_per_fixation"] == pytest.approx(expected.means["centre"].mean)
    assert result["models"]["uniform"]["likelihood"]["bits_per_fixation"] == pytest.approx(
        0, abs=0.01
    )
    by_observer = result.tables()["by_observer"].query("set == 'centre'")
    np.testing.assert_allclose(
        by_observer["likelihood.bits_per_fixation"], expected.by_observer["centre"]
    )
    assert "likelihood, bits" in str(result)


def test_images_that_a_tables_model_has_learnt_are_left_out(dataset_folder, tmp_path):
    Image.fromarray(gf.sample_image()).resize((400, 300)).save(dataset_folder / "images/2.png")
    Image.fromarray(gf.sample_image()).save(tmp_path / "larger, with another name.jpg")
    learnt = (file_signature(tmp_path / "larger, with another name.jpg"),)
    model = replace(gf.load_model("centre"), name="human-lab", learnt_images=learnt)
    gf.simulate(dataset_folder, model, observers=8, fixations=8).save(
        table := tmp_path / "human.csv"
    )
    result = compare(table, dataset_folder)
    assert result["learnt_images"] == ["2.png"] and result["images"] == 5
    assert "1 of 6 images were left out" in result.notes[0] and "human (model)" in str(result)
    assert compare(table, dataset_folder, include_learnt=True)["images"] == 6
    assert compare([], dataset_folder, baselines=[model], likelihood=False)["images"] == 5
    assert "not known whether" in compare(table, read_dataset(dataset_folder).to_frame()).notes[0]
