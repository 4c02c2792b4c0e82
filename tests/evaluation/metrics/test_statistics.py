import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ks_2samp

from gazeforage.evaluation import Geometry, read_recordings
from gazeforage.evaluation.metrics import ks, measures
from gazeforage.evaluation.metrics.bootstrap import Draws, redraw
from gazeforage.evaluation.metrics.measures import Measured, ScanpathArrays


def paths_of(points, index=None):
    frame = pd.DataFrame(points, columns=["x", "y"]).assign(index=index or range(len(points)))
    dataset = read_recordings(frame, Geometry(10))
    return ScanpathArrays.of(dataset, dataset.images.index)


def test_amplitudes_directions_and_turns_of_a_known_path():
    paths = paths_of([(100, 100), (130, 100), (130, 60), (130, 100), (130, 100)])
    assert list(measures.sample(paths, "amplitude").values) == [3, 4, 4, 0]
    assert list(measures.sample(paths, "direction").values) == [0, 90, -90]
    assert list(measures.sample(paths, "turn").values) == [90, 180]


def test_nothing_is_measured_across_a_gap():
    paths = paths_of([(100, 100), (130, 100), (900, 900), (900, 940)], [1, 2, 4, 5])
    assert list(measures.sample(paths, "amplitude").values) == [3, 4]
    assert not measures.sample(paths, "turn").values.size
    assert paths.gaps == 1


def test_return_rates():
    a, b, c = (100, 100), (200, 100), (200, 200)
    returns = measures.returns(paths_of([a, b, a, c, b, b]))
    rates = {name: np.nanmean(values) for name, values in returns.items()}
    assert rates == {"immediate": 1 / 4, "any": 2 / 4}


def test_the_tail_exponent_of_a_pareto_law():
    values = 1 + np.random.default_rng(0).pareto(1.5, 50_000)
    assert measures.tail(values)["exponent"] == pytest.approx(1.5, rel=0.05)


@pytest.mark.filterwarnings("ignore:ks_2samp")
@given(*[st.lists(st.integers(0, 30), min_size=1, max_size=40)] * 2)
def test_distance_and_exact_p_equal_scipys(a, b):
    expected = ks_2samp(a, b)
    assert ks.largest_gap(np.array(a), np.array(b)).distance == pytest.approx(expected.statistic)
    sides = [Measured(np.array(v, float), np.ones(len(v), int)) for v in (a, b)]
    p_values = ks.group_p_values(*sides, np.array([[1, 1], [0, 1]]))
    assert p_values[0] == pytest.approx(expected.pvalue)
    assert np.isnan(p_values[1])


def test_large_samples_are_close_to_the_exact_test():
    rng = np.random.default_rng(0)
    sides = [
        Measured(rng.normal(mean, 1, n), np.zeros(n, int)) for mean, n in ((0, 700), (0.15, 900))
    ]
    expected = ks_2samp(sides[0].values, sides[1].values).pvalue
    assert ks.group_p_values(*sides, np.zeros((1, 2), int))[0] == pytest.approx(expected, rel=0.1)


def test_kuipers_statistic_ignores_where_the_circle_is_cut():
    a, b = np.random.default_rng(0).vonmises(0, [[1], [3]], (2, 200))
    assert ks.largest_gap(a, b).kuiper == pytest.approx(ks.largest_gap(a % 7, b % 7).kuiper)


def test_the_interval_covers_the_truth_where_the_plain_test_fails():
    """Two groups come from one population, in which people and images differ."""
    rng, images, people, length = np.random.default_rng(0), 12, 12, 8
    image, person = np.divmod(np.arange(images * people), people)
    owner = np.repeat(np.arange(len(image)), length)
    covered, plain = [], []
    for _ in range(40):
        shared = rng.normal(0, 0.5, images)[image]
        sides = [
            Measured(rng.normal((shared + rng.normal(0, 0.5, people)[person])[owner]), owner)
            for _ in range(2)
        ]
        result = ks_2samp(sides[0].values, sides[1].values, method="asymp")
        on_images = (image, redraw(images, rng))
        draws = [Draws((on_images, (person, redraw(people, rng)))) for _ in sides]
        distance, _ = ks.pooled_test(sides[0], draws[0], sides[1], draws[1])
        covered.append(distance.low == 0)
        plain.append(result.pvalue > 0.05)
        assert distance.high - distance.value < 0.3
    assert np.mean(covered) >= 0.9 > 0.6 > np.mean(plain)
