import numpy as np
import pandas as pd
import pytest
from scipy import stats

from gazeforage.evaluation.metrics import permutation
from gazeforage.evaluation.metrics.measures import ScanpathArrays, trial_measures

LENGTH = 6
DESIGNS = {
    "between": lambda image, person: person < 5,
    "counterbalanced": lambda image, person: (image + person) % 2 == 0,
    "by image": lambda image, person: image % 2 == 0,
}


def study(rng, design, longer=0.0, moved=0.0, images=12, people=14):
    """People and images differ. The first level's fixations may be `longer`, or `moved` right."""
    image, person = np.divmod(np.arange(images * people), people)
    first = DESIGNS[design](image, person)
    log_ms = rng.normal(0, 0.15, images)[image] + rng.normal(5.4, 0.1, people)[person]
    spots = rng.uniform(8, 16, (images, 2))[image] + np.outer(first, (moved, 0))
    paths = ScanpathArrays(
        rng.normal(np.repeat(spots, LENGTH, axis=0), 2),
        rng.lognormal(np.repeat(log_ms + longer * first, LENGTH), 0.3),
        np.tile(np.arange(LENGTH) > 0, len(image)),
        np.arange(len(image) + 1) * LENGTH,
        image,
        person,
    )
    return paths, first, np.full((images, 2), 24.0)


def differences(rng, paths, first, sizes):
    found = permutation.level_differences(paths, first, trial_measures(paths, sizes), sizes, rng)
    return pd.DataFrame(found).set_index("measure")


@pytest.mark.parametrize("design", DESIGNS)
def test_few_false_alarms_where_people_and_images_differ(design, monkeypatch):
    monkeypatch.setattr(permutation, "PERMUTATIONS", 199)
    rng = np.random.default_rng(0)
    tests = pd.concat(differences(rng, *study(rng, design, images=8)) for _ in range(20))
    assert (tests["p_value"] <= 0.05).mean() < 0.09
    assert (tests["p_value"][["duration_ms", "duration"]] <= 0.05).mean() <= 0.15


@pytest.mark.parametrize("design", DESIGNS)
def test_a_true_difference_is_found_in_its_own_measures(design):
    rng = np.random.default_rng(0)
    found = differences(rng, *study(rng, design, longer=0.4))
    assert found["p_value"][["duration_ms", "duration"]].max() < 0.02
    assert (
        found["low"]["duration_ms"] > 0
        and found["p_value"].drop(["duration_ms", "duration"]).median() > 0.2
    )
    assert ("cc_across" in found.index) == (design != "by image")


def test_groups_that_look_at_different_places():
    rng = np.random.default_rng(0)
    found = differences(rng, *study(rng, "between", moved=2)).loc[["cc_across", "scanmatch_across"]]
    assert (found["p_value"] < 0.01).all() and (found["difference"] > 0.03).all()


def test_a_group_whose_observers_agree_less():
    rng = np.random.default_rng(0)
    paths, first, sizes = study(rng, "between")
    paths.points_deg[first[paths.owner]] += rng.normal(0, 2, (first.sum() * LENGTH, 2))
    found = differences(rng, paths, first, sizes).loc["cc_within"]
    assert found["first"] - found["second"] == found["difference"] < -0.1
    assert found["p_value"] < 0.01


def test_a_mean_agrees_with_welchs_permutation_test():
    rng = np.random.default_rng(1)
    paths, first, sizes = study(rng, "between", longer=0.1)
    means = paths.duration_ms.reshape(12, 14, LENGTH).mean(axis=(0, 2))
    expected = stats.permutation_test(
        (means[:5], means[5:]),
        lambda a, b, axis: abs(stats.ttest_ind(a, b, axis=axis, equal_var=False).statistic),
        alternative="greater",
    )
    found = differences(rng, paths, first, sizes).loc["duration_ms"]
    assert found["difference"] == pytest.approx(means[:5].mean() - means[5:].mean())
    assert found["p_value"] == pytest.approx(expected.pvalue, abs=0.03)


def test_distances_are_between_equally_many_observers():
    """So a larger control group does not shrink the distance that chance gives."""
    rng = np.random.default_rng(0)
    small, large = (
        differences(rng, *study(rng, "between", people=people))["by_chance"][
            ["amplitude", "direction"]
        ]
        for people in (10, 60)
    )
    assert large.mean() / small.mean() > 0.87  # 0.74 with all observers
