import numpy as np
from scipy.interpolate import CubicHermiteSpline

from gazeforage.samples.saccades import SEGMENTS, Movements


def test_movements_are_cubic_splines_laid_end_to_end():
    steps = np.random.default_rng(0).normal(size=(2, 2 * SEGMENTS)).view(complex)
    waypoints = np.c_[np.zeros(2), steps.cumsum(axis=1)]
    starts, durations, time = np.array([10.0, 50]), np.array([20.0, 35]), np.arange(0, 100, 0.25)
    expected, under_way = np.zeros(len(time), complex), np.zeros(len(time), bool)
    for start, duration, points in zip(starts, durations, waypoints, strict=True):
        knots = np.linspace(start, start + duration, SEGMENTS + 1)
        slopes = np.r_[0, np.gradient(points, knots)[1:-1], 0]
        expected += CubicHermiteSpline(knots, points, slopes)(time.clip(start, start + duration))
        under_way |= (time >= start) & (time < start + duration)
    places, moving = Movements(starts, durations, waypoints).at(time)
    np.testing.assert_allclose(places, expected, atol=1e-9)
    np.testing.assert_array_equal(moving, under_way)
