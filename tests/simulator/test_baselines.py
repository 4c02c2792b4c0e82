import numpy as np
import pytest

import gazeforage as gf
from gazeforage.perception.judd.model import judd_map

BLANK = np.zeros((120, 160, 3), np.uint8)


def points(scene, observers, fixations):
    frame = scene.sample(observers, fixations=fixations).to_frame().query("index > 0")
    return frame[["x", "y"]].to_numpy().reshape(observers, fixations, 2)


def test_uniform_is_flat_whatever_came_before():
    density = gf.Scene(BLANK, "uniform").log_density([(80, 60), (3, 5)])
    np.testing.assert_allclose(density, -np.log(120 * 160), atol=0.01)


def test_centre_is_a_gaussian_whatever_came_before():
    scene = gf.Scene(BLANK, "centre")
    density = scene.log_density([(80, 60), (3, 5)])
    np.testing.assert_allclose(density, scene.log_density([(150, 100)]), atol=1e-4)
    assert density[60, 80] - density[60, 120] == pytest.approx(2.71 / 4, abs=0.05)


def test_independent_draws_follow_the_map():
    value = np.ones((120, 160))
    value[:, 80:] = 3
    right = points(gf.Scene(BLANK, "independent", value=value), 200, 20)[..., 0] >= 80
    assert right.mean() == pytest.approx(0.75, abs=0.02)
    assert abs(np.corrcoef(right[:, 1:].ravel(), right[:, :-1].ravel())[0, 1]) < 0.05


def test_the_winner_takes_the_peaks_in_order_and_returns_when_they_recover():
    peaks = np.array([(130, 20), (25, 95), (30, 25), (135, 100)])
    rows, columns = np.indices((120, 160)) + 0.5
    bumps = [np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / 18) for x, y in peaks]
    scene = gf.Scene(BLANK, "wta", value=np.tensordot([1, 0.8, 0.6, 0.4], bumps, 1))
    paths = points(scene, 5, 60)
    assert np.abs(paths[:, :4] - peaks).max() < 3
    assert (np.abs(paths[:, 4:] - peaks[0]).max(axis=2) < 10).any(axis=1).all()


def test_the_judd_models_run_on_the_judd_map():
    image = BLANK.copy()
    image[20:40, 110:130] = (255, 0, 0)
    sharpened = gf.load_model("independent").with_parameters({"all.value": 4})
    for name, sampler in (
        ("judd", sharpened),
        ("judd-independent", "independent"),
        ("judd-wta", "wta"),
    ):
        own, given = gf.Scene(image, name), gf.Scene(image, sampler, value=judd_map(image))
        np.testing.assert_allclose(points(own, 2, 5), points(given, 2, 5))


def test_any_source_takes_either_sampler():
    assert gf.load_model("resemblance-wta").sources == {"value": ("resemblance",)}
    with pytest.raises(ValueError, match="judd-wta"):
        gf.load_model("nothing-wta")
