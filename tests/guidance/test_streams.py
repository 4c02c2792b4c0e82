import numba
import numpy as np
import pytest
from scipy import stats

from gazeforage.guidance.streams import beta, open_stream, stream_key, uniform


@numba.njit
def first_draws(key, a, b):
    stream, draws = np.zeros(1, np.uint64), np.empty((5000, 2))
    for observer in range(len(draws)):
        open_stream(stream, key, observer)
        draws[observer, 0], draws[observer, 1] = uniform(stream), beta(stream, a, b)
    return draws


@pytest.mark.parametrize(("a", "b"), [(1.0, 1.0), (0.3, 1.7), (1.5, 0.5)])
def test_successive_observers_draw_independent_uniform_and_beta_numbers(a, b):
    flat, shaped = first_draws(stream_key(0, b"image"), a, b).T
    assert stats.kstest(flat, "uniform").pvalue > 0.01
    assert stats.kstest(shaped, stats.beta(a, b).cdf).pvalue > 0.01
    assert abs(np.corrcoef(flat[1:], flat[:-1])[0, 1]) < 0.04
