import numpy as np
import pytest
from scipy.stats import wasserstein_distance_nd
from sklearn.metrics import roc_auc_score

from gazeforage.evaluation import map_metrics as metrics

RNG = np.random.default_rng(0)
MAP, OTHER = RNG.random((2, 30, 40)) ** 3
POINTS = RNG.uniform(0, (40, 30), (12, 2))
AT_POINTS = MAP[POINTS[:, 1].astype(int), POINTS[:, 0].astype(int)]


def test_auc_is_the_area_under_the_roc_curve_with_ties():
    coarse, hits = MAP.round(1), AT_POINTS.round(1)
    labels = np.r_[np.ones(12), np.zeros(MAP.size)]
    assert metrics.auc(coarse, POINTS) == pytest.approx(
        roc_auc_score(labels, np.r_[hits, coarse.ravel()])
    )
    shuffled = roc_auc_score(np.arange(12) < 5, AT_POINTS)
    assert metrics.auc_shuffled(MAP, POINTS[:5], POINTS[5:]) == pytest.approx(shuffled)


def test_closed_forms_on_a_map_that_is_high_on_its_right_quarter():
    step = np.ones((10, 40))
    step[:, 30:] = 5
    points = [(35, 2), (39.9, 9.9)]
    assert metrics.nss(step, points) == pytest.approx(np.sqrt(3))
    assert metrics.auc(step, points) == pytest.approx(0.875)
    assert metrics.auc_judd(step, points) == pytest.approx(1 - 98 / 398 / 2)
    assert metrics.information_gain(step, points) == pytest.approx(np.log2(2.5))
    assert metrics.information_gain(step, points, baseline=step) == 0
    np.testing.assert_allclose(metrics.hit_rate(step, points, [5, 25, 100]), [0.2, 1, 1])
    flat = np.ones_like(step)
    assert metrics.sim(flat, step) == pytest.approx(0.625)
    assert metrics.kl(flat, step) == pytest.approx(0.625 * np.log(2.5) + 0.375 * np.log(0.5))


def test_a_flat_map_scores_chance_and_no_points_score_nothing():
    flat = np.full((30, 40), 0.1)
    assert [f(flat, POINTS) for f in (metrics.auc, metrics.auc_judd, metrics.nss)] == [0.5, 0.5, 0]
    assert metrics.hit_rate(flat, POINTS, 20) == pytest.approx(0.2)
    assert metrics.cc(flat, MAP) == 0
    for metric in (metrics.auc, metrics.auc_judd, metrics.nss, metrics.information_gain):
        assert np.isnan(metric(MAP, []))


def test_emd_against_a_linear_program_and_a_shift():
    first, second = MAP[:4, :6], OTHER[:4, :6]
    cells = np.argwhere(first >= 0)
    expected = wasserstein_distance_nd(cells, cells, first.ravel(), second.ravel())
    assert metrics.emd(first, second) == pytest.approx(expected, rel=1e-4)
    here, there = (metrics.fixation_density([p], (120, 240), 5) for p in ((60, 40), (100, 70)))
    assert metrics.emd(here, there) == pytest.approx(50, rel=0.01)


def test_swapped_axes_and_bad_maps_are_refused():
    with pytest.raises(ValueError, match="order of x and y"):
        metrics.nss(MAP, [(10, 35)])
    with pytest.raises(ValueError, match="shapes"):
        metrics.cc(MAP, MAP.T)
    with pytest.raises(ValueError, match="finite"):
        metrics.auc(MAP * np.nan, POINTS)


@pytest.mark.filterwarnings("ignore")
def test_against_pysaliency(pysaliency):
    theirs = pytest.importorskip("pysaliency.metrics")
    roc = pytest.importorskip("pysaliency.roc")
    assert metrics.nss(MAP, POINTS) == pytest.approx(theirs.NSS(MAP, *POINTS.T).mean())
    assert metrics.cc(MAP, OTHER) == pytest.approx(theirs.CC(MAP, OTHER))
    assert metrics.sim(MAP, OTHER) == pytest.approx(theirs.SIM(MAP, OTHER))
    assert metrics.kl(MAP, OTHER) == pytest.approx(theirs.MIT_KLDiv(MAP, OTHER))
    assert metrics.auc(MAP, POINTS) == pytest.approx(roc.general_roc(AT_POINTS, MAP.ravel())[0])
    judd = roc.general_roc(AT_POINTS, MAP[~np.isin(MAP, AT_POINTS)], judd=1)[0]
    assert metrics.auc_judd(MAP, POINTS) == pytest.approx(judd)
