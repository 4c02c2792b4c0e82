import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazeforage.guidance.grid import Grid
from gazeforage.guidance.landscape import Landscape
from gazeforage.guidance.proto_objects import MAX_OBJECTS

GRID = Grid.over(800, 600, 24)
Y, X = np.mgrid[:600, :800] + 0.5


def test_an_elliptical_plateau_gives_its_ellipse():
    cos, sin = np.cos(np.radians(30)), np.sin(np.radians(30))
    along, across = (X - 500) * cos + (Y - 200) * sin, (Y - 200) * cos - (X - 500) * sin
    radius = np.hypot(along / 120, across / 50)
    (found,) = Landscape.from_maps(GRID, value=(radius < 1) * (2 - radius)).proto_objects()
    assert (found.x, found.y) == pytest.approx((500, 200), abs=2)
    assert (found.semi_major, found.semi_minor) == pytest.approx((120, 50), abs=4)
    assert found.angle_deg == pytest.approx(30, abs=1)
    assert found.value > 0.95


def test_touching_hills_are_two_objects_in_order_of_value():
    def hill(x):
        return np.exp(-((X - x) ** 2 + (Y - 300) ** 2) / 2 / 30**2)

    first, second = Landscape.from_maps(GRID, value=hill(300) + 1.5 * hill(400)).proto_objects()
    assert first.x > 380 > 320 > second.x
    assert first.value > second.value


@pytest.mark.parametrize("level", [0, 1])
def test_a_flat_map_has_no_objects(level):
    assert Landscape.from_maps(GRID, value=np.full((5, 7), level)).proto_objects() == []


@given(st.integers(0, 1000), st.integers(1, 900), st.integers(1, 900))
def test_objects_lie_on_the_image_and_share_out_its_value(seed, width, height):
    values = np.random.default_rng(seed).random((20, 20)) ** 4
    objects = Landscape.from_maps(Grid.over(width, height, 24), value=values).proto_objects()
    assert [o.label for o in objects] == list(range(1, len(objects) + 1))
    assert len(objects) <= MAX_OBJECTS
    assert all(0 < o.x < width and 0 < o.y < height for o in objects)
    assert sum(o.value for o in objects) <= 1
