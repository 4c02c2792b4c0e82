import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gazeforage.guidance.fixations import FIXATION_ROW
from gazeforage.stopping import Stopping

RULE = Stopping(np.array([[10.0, 0, 20, 5], [40, 0, 50, 5]]), saccades=30, spread=0.2)


def test_a_find_comes_before_giving_up_and_the_onset_finds_nothing():
    points = [(15, 2), (15, 2), (45, 5), (2, 15), (30, 2)]
    outcomes = RULE.outcomes(points, [0, 1, 9, 8, 9], patience=9)
    assert outcomes.tolist() == ["limit", "found", "found", "limit", "gave_up"]


def test_patience_has_a_log_logistic_law_and_belongs_to_the_observer():
    patience = RULE.patience(3, np.arange(1, 2001))
    quartiles = 30 * 3.0 ** (0.2 * np.array([-1, 0, 1]))
    np.testing.assert_allclose(np.quantile(patience, [0.25, 0.5, 0.75]), quartiles + 0.5, atol=0.6)
    assert RULE.patience(3, 17) == patience[16]


@given(st.lists(st.lists(st.sampled_from([5, 15, 30]), min_size=1), min_size=1), st.integers(0, 2))
def test_cutting_equals_a_plain_loop(paths, given_until):
    listed = [(n, index, x) for n, path in enumerate(paths) for index, x in enumerate(path)]
    rows = np.zeros(len(listed), FIXATION_ROW)
    rows[["observer", "index", "x"]] = listed
    expected = [(n, i, x) for n, i, x in listed if 15 not in paths[n][given_until + 1 : i]]
    assert RULE.cut(rows, given_until)[["observer", "index", "x"]].tolist() == expected
