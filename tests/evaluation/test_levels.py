import json

import numpy as np
import pandas as pd
import pytest

from gazeforage.evaluation import compare

GEOMETRY = {"width": 400, "height": 300, "pixels_per_degree": 12}
LEFT = pd.DataFrame([{"region": "left side", "left": 0, "top": 0, "right": 200, "bottom": 300}])


@pytest.fixture(scope="module")
def study(scanpaths):
    """Patients look for longer, and further to the left."""
    rows = scanpaths(observers=16).assign(**GEOMETRY)
    patient = rows["observer"] <= 7
    return rows.assign(
        Group=np.where(patient, "patients", "controls"),
        duration_ms=rows["duration_ms"] + 100 * patient,
        x=rows["x"] * np.where(patient, 0.7, 1),
    )


def test_two_human_groups_alone(study):
    result = compare([], study, by="group", regions=LEFT)
    found = json.loads(json.dumps(result.to_dict(), allow_nan=False))["by"]
    assert [level["human"]["scanpaths"] for level in found["levels"].values()] == [54, 42]
    tests = pd.DataFrame(found["differences"]).set_index(["measure", "region"])
    assert tests["difference"]["duration_ms", ""] == pytest.approx(-100, abs=20)
    assert (
        tests["q_value"]["fixation_share", "left side"] < 0.05 < tests["q_value"]["fixations", ""]
    )
    assert "mean duration" in result.verdict
    assert "controls against patients" in str(result) and "people" not in str(result)


def test_a_simulation_is_split_if_it_has_the_column(study, scanpaths):
    plain = scanpaths(1, observers=16).assign(**GEOMETRY)
    only_patients = study[study["Group"] == "patients"]
    result = compare({"like": study, "plain": plain, "part": only_patients}, study, by="group")
    controls, patients = (level["models"] for level in result["by"]["levels"].values())
    assert [controls["like"]["scanpaths"], controls["plain"]["scanpaths"]] == [54, 96]
    assert (
        patients["like"]["duration"]["ks_distance"]
        == 0
        < patients["plain"]["duration"]["interval"][0]
    )
    assert "part" in patients and "part" not in controls
    assert set(result.tables()["level_differences"]["set"]) == {"people", "like"}
    assert any("plain has no column group" in note for note in result.notes)


def test_a_condition_within_observers_on_the_same_pictures(scanpaths):
    first, again = (scanpaths(seed, images=4, observers=10) for seed in (0, 1))
    again["duration_ms"] += 60
    both = pd.concat([first.assign(trial=1, task="free"), again.assign(trial=2, task="memory")])
    slow = 60 * both["observer"]  # hides the effect from any test that does not pair observers
    result = compare([], both.assign(duration_ms=both["duration_ms"] + slow), by="task", ppd=12)
    test = result.tables()["level_differences"].set_index("measure").loc["duration_ms"]
    assert test["low"] < -60 < test["high"] < -30 and test["p_value"] < 0.01


def test_one_observer_in_a_level_is_described_but_not_tested(study):
    result = compare([], study[study["observer"].isin([1, 8, 9])], by="group")
    assert "too few observers" in result.verdict


@pytest.mark.parametrize(
    ("simulated", "column", "message"),
    [
        (None, "age", "no column age"),
        (None, "lab", "every trial .* has the lab one"),
        (None, "serial", "96 levels"),
        ("other", "group", "make them agree"),
    ],
)
def test_columns_that_cannot_split(study, simulated, column, message):
    people = study.assign(lab="one", serial=study["image"] + study["observer"].astype(str))
    with pytest.raises(ValueError, match=message):
        compare(study.assign(Group=simulated) if simulated else [], people, by=column)
