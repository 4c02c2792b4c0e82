from dataclasses import replace

import numpy as np
import pytest

import gazeforage as gf
from gazeforage.evaluation import read_dataset

CHANGES = {"flight_scale_deg": 2.7, "all.horizontal": -0.2, "all.duration": 5.7}


@pytest.fixture(scope="module")
def data(simulated_study, small_model):
    groups = {"controls": small_model, "patients": small_model.with_parameters(CHANGES)}
    return read_dataset(simulated_study(groups, images=20, observers=8, fixations=20))


@pytest.fixture(scope="module")
def by_group(data, small_model):
    return gf.fit(data, small_model, by="Group", folds=2)


def test_the_true_differences_are_found_and_no_others(by_group, small_model):
    findings = by_group.groups.findings.set_index("parameter")
    assert set(findings.index) == set(CHANGES)
    for name, value in CHANGES.items():
        assert findings.at[name, "low"] < small_model.walk[name] - value < findings.at[name, "high"]


def test_each_level_gets_a_model_with_its_estimates(by_group):
    estimates = by_group.groups.estimates.set_index(["level", "parameter"])["value"]
    for (level, name), value in estimates.items():
        assert by_group.groups.models[level].walk[name] == pytest.approx(value)
    assert estimates["patients", "flight_scale_deg"] == pytest.approx(2.7, rel=0.12)


def test_separate_parameters_predict_held_out_images_better(by_group):
    assert (by_group.held_out["separate"] - by_group.held_out["after"]).mean() > 0.01


def test_single_observers_are_drawn_towards_the_mean_but_still_told_apart(data, small_model):
    groups = gf.fit(data, small_model, by="observer").groups
    values = groups.estimates.pivot_table("value", "level", "parameter").drop("all").rename(int)
    patient = values.index > 8
    assert values["all.horizontal"][patient].max() < values["all.horizontal"][~patient].min()
    assert values["inhibition_time_s"].std() < 0.1  # they do not differ in it
    assert list(groups.models)[:4] == ["all", "1", "2", "3"]


def test_conditions_within_observers_are_compared(data, small_model):
    """Each of 8 people is now a control on one viewing and a patient on the other."""
    number = data.fixations["observer"].astype(int) - 1
    on_odd_image = data.fixations["image"].str[-5].astype(int) % 2
    half = data.without(number // 8 != (on_odd_image + number) % 2, "")
    fixations, trials = (
        table.assign(observer=(table["observer"].astype(int) % 8).astype(str))
        for table in (half.fixations, half.trials)
    )
    groups = gf.fit(
        replace(half, fixations=fixations, trials=trials), small_model, by="group"
    ).groups
    assert {"all.horizontal", "all.duration"} <= set(groups.findings["parameter"]) <= set(CHANGES)
    assert len(groups.observers) == 16 * groups.estimates["parameter"].nunique()


def test_the_figure_draws_each_differences_interval(by_group):
    drawn = [ax.collections[0].get_segments()[0][:, 0] for ax in by_group.plot().axes[1::2]]
    np.testing.assert_allclose(drawn, by_group.groups.differences[["low", "high"]])
