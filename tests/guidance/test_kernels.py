import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from gazeforage.guidance.kernels import offset_tables, stable_log_density


def test_alpha_one_is_the_bivariate_cauchy():
    radius = np.geomspace(0.01, 300, 40)
    closed_form = -np.log(2 * np.pi) - 1.5 * np.log1p(radius**2)
    np.testing.assert_allclose(stable_log_density(radius, 1.0), closed_form, atol=2e-3)


@pytest.mark.parametrize("alpha", [0.6, 1.3, 1.9])
@pytest.mark.parametrize("x", [0.5, 4.0])
def test_its_marginal_is_scipys_stable_law(alpha, x):
    y = np.concatenate([[0], np.geomspace(1e-3, 1000, 4000)])
    marginal = 2 * integrate.trapezoid(np.exp(stable_log_density(np.hypot(x, y), alpha)), y)
    assert marginal == pytest.approx(stats.levy_stable.pdf(x, alpha, 0), rel=5e-3)


@given(st.floats(0.3, 1.95))
def test_it_falls_with_distance_and_has_a_power_law_tail(alpha):
    log_density = stable_log_density(np.geomspace(0.01, 1000, 51), alpha)
    assert (np.diff(log_density) < 0).all()
    slope = (log_density[-1] - log_density[-6]) / np.log(10**0.5)
    assert slope == pytest.approx(-2 - alpha, abs=0.07)


@pytest.mark.parametrize("alpha", [0.3, 1.0, 1.5, 2.0])
def test_the_tables_are_finite(alpha):
    assert np.isfinite(offset_tables(200, 0.35, 1.0, alpha, 3.0, 2.0, 1.0, 1.0)).all()


def test_a_table_that_is_not_finite_is_refused():
    with pytest.raises(ValueError, match="not finite"):
        offset_tables(8, 0.35, np.nan, 1.5, 3.0, 2.0, 1.0, 1.0)
