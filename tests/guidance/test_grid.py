import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazeforage.guidance.grid import MAX_CELLS, Grid

SIDES = st.integers(1, 1500)


@pytest.mark.parametrize("shape", [(600, 800), (10, 800), (600, 10)])
def test_resampling_keeps_the_mass_of_a_thin_line(shape):
    values = np.zeros(shape)
    values[(slice(None), 101) if shape[1] > 10 else 101] = 1
    assert Grid.over(800, 600, 24).resample(values).mean() == pytest.approx(values.mean(), 1e-3)


@given(SIDES, SIDES, st.floats(0.5, 200))
def test_equal_cells_give_equal_pixels_and_corners_stay_inside(width, height, ppd):
    grid = Grid.over(width, height, ppd)
    assert grid.rows * grid.columns < 1.02 * MAX_CELLS
    cells = np.full((grid.rows, grid.columns), 1 / grid.rows / grid.columns)
    np.testing.assert_allclose(grid.spread_over_pixels(cells), 1 / width / height)
    assert (grid.to_pixels(grid.to_cells([1e9, 1e9])) < (width, height)).all()
