import numpy as np
import pytest
from scipy import stats

from gazeforage.evaluation.fitting.uncertainty import clustered_errors, holm


def test_errors_of_a_mean_are_those_of_a_t_test_over_observers():
    rng = np.random.default_rng(0)
    means = rng.permutation(np.repeat([-1.0, 1.0], 5))
    values, people = np.repeat(means, 30), np.repeat(np.arange(10), 30)
    errors = clustered_errors(
        values[:, None] / 300, people, np.tile(np.arange(30), 10), np.zeros(1)
    )
    assert errors.margins[0] == pytest.approx(
        stats.ttest_1samp(means, 0).confidence_interval().high
    )


def test_intervals_cover_when_observers_and_images_both_vary():
    rng, covered = np.random.default_rng(0), []
    people, images = np.indices((12, 15)).reshape(2, -1)
    for _ in range(3):
        values = sum(
            rng.normal(size=(n.max() + 1, 300))[n] for n in (people, images, np.arange(180))
        )
        margins = clustered_errors(values / 180, people, images, np.zeros(300)).margins
        covered += list(np.abs(values.mean(0)) < margins)
    assert 0.93 < np.mean(covered) < 0.99


def test_holms_adjustment_of_a_worked_example():
    assert holm(np.array([0.01, 0.04, 0.03, 0.005])) == pytest.approx([0.03, 0.06, 0.06, 0.02])
