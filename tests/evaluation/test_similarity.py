from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.cluster import MeanShift

from gazeforage.evaluation import Geometry, read_dataset, read_recordings, similarity
from gazeforage.evaluation.metrics import clusters, multimatch
from gazeforage.evaluation.metrics.measures import ScanpathArrays

SIZE = (320, 240)
paths = st.builds(
    lambda seed, length: np.random.default_rng(seed).uniform((0, 0, 50), (*SIZE, 400), (length, 3)),
    st.integers(0, 10**6),
    st.integers(3, 12),
)


@pytest.mark.filterwarnings("ignore")
@given(paths, paths)
def test_multimatch_equals_multimatch_gaze(a, b):
    theirs = pytest.importorskip("multimatch_gaze")
    records = [np.rec.fromarrays(p.T, names="start_x,start_y,duration") for p in (a, b)]
    expected = theirs.docomparison(*records, screensize=SIZE)
    np.testing.assert_allclose(similarity.multimatch(a, b, SIZE), expected, atol=1e-12)


@pytest.mark.filterwarnings("ignore")
def test_simplified_multimatch_equals_multimatch_gaze():
    theirs, rng, changed = pytest.importorskip("multimatch_gaze"), np.random.default_rng(0), 0
    for _ in range(150):
        a, b = rng.uniform((0, 0, 50), (*SIZE, 500), (2, rng.integers(8, 16), 3))
        limits = similarity.Simplification(*rng.uniform((0, 0, 100), (0.3, 70, 400)))
        records = [np.rec.fromarrays(p.T, names="start_x,start_y,duration") for p in (a, b)]
        expected = theirs.docomparison(
            *records, SIZE, True, limits.direction_deg, limits.duration_ms, 400 * limits[0]
        )
        found = similarity.multimatch(a, b, SIZE, limits)
        np.testing.assert_allclose(found, expected, atol=1e-12)
        changed += found != similarity.multimatch(a, b, SIZE)
    assert changed > 120


def test_no_saccades_are_joined_across_a_gap():
    line = np.c_[np.arange(6.0), np.zeros(6), np.full(6, 100.0)]
    saccades = multimatch.saccade_vectors(line, np.array([0, 1, 1, 0, 1, 1], bool))
    assert multimatch.simplified(saccades, 9.0, 45.0, 300.0)[:, [0, 2]].tolist() == [[2, 0], [2, 3]]


@pytest.mark.parametrize("bandwidth", [15.0, 40.0, 90.0])
def test_mean_shift_equals_scikit_learns(scanpaths, bandwidth):
    points = scanpaths(images=3, observers=3)[["x", "y"]].to_numpy()
    expected = MeanShift(bandwidth=bandwidth).fit(points).cluster_centers_
    np.testing.assert_allclose(clusters.mean_shift(points, bandwidth), expected)


@given(paths, paths, paths)
def test_the_sequence_score_against_its_recursion(a, b, centres):
    u, v = (cdist(p[:, :2], centres[:, :2]).argmin(axis=1) for p in (a, b))
    best = best_alignment(len(u), len(v), lambda i, j: int(u[i] == v[j]), 0, max)
    assert similarity.sequence_score(a, b, centres[:, :2]) == best / max(len(u), len(v))


def test_clusters_are_the_places_between_which_people_move():
    places = np.array([(50, 50), (250, 60), (150, 200), (60, 180)])
    found = similarity.fixation_clusters(places + np.random.default_rng(0).normal(0, 5, (15, 4, 2)))
    assert len(found) == 4 and cdist(places, found).min(axis=1).max() < 4
    np.testing.assert_allclose(similarity.fixation_clusters([[(0.1, 0.7)] * 30]), [(0.1, 0.7)])


def best_alignment(n, m, match, skip, choose):
    @cache
    def best(i, j):
        if not i or not j:
            return skip * (i + j)
        return choose(
            best(i - 1, j - 1) + match(i - 1, j - 1), best(i - 1, j) + skip, best(i, j - 1) + skip
        )

    return best(n, m)


@given(paths, paths, st.sampled_from([0, -0.5]))
def test_scanmatch_and_string_edit_against_their_recursions(a, b, gap):
    u, v = (np.repeat(p[:, :2] // 20, np.rint(p[:, 2] / 50).astype(int), axis=0) for p in (a, b))
    best = best_alignment(len(u), len(v), lambda i, j: 3.5 - np.hypot(*(u[i] - v[j])), gap, max)
    expected = best / 3.5 / max(len(u), len(v))
    assert similarity.scanmatch(a, b, SIZE, gap=gap, bin_ms=50) == pytest.approx(expected)
    u, v = (p[:, :2] // (64, 48) for p in (a, b))
    edits = best_alignment(len(u), len(v), lambda i, j: int((u[i] != v[j]).any()), 1, min)
    assert similarity.string_edit(a, b, SIZE) == edits


@given(paths, paths)
def test_time_delay_embedding_against_its_definition(a, b):
    def runs(path, k):
        return [path[i : i + k, :2] / 320 for i in range(len(path) - k + 1)]

    distances = [
        np.mean([min(np.hypot(*(u - v).T).mean() for v in runs(b, k)) for u in runs(a, k)])
        for k in range(1, min(len(a), len(b)) + 1)
    ]
    assert similarity.time_delay_embedding(a, b, SIZE) == pytest.approx(
        np.exp(-np.array(distances)).mean()
    )


def test_dtw_absorbs_repeats_and_adds_up_offsets():
    line = np.array([(0, 0), (100, 0), (200, 0)])
    assert similarity.dtw(line, line[[0, 1, 1, 1, 2]]) == 0
    assert similarity.dtw(line, line[[0, 0, 1, 2]] + (3, 4)) == 20


def test_undefined_pairs_are_nan_not_padded():
    long, short = [(10, 10), (50, 50), (90, 20)], [(10, 10), (50, 50)]
    assert np.isnan(similarity.multimatch(long, short, SIZE)).all()
    assert similarity.multimatch(long, long, SIZE)[:4] == (1, 1, 1, 1)
    assert np.isnan(similarity.multimatch(long, long, SIZE).duration)
    assert np.isnan(similarity.scanmatch(long, long, SIZE, bin_ms=50))
    assert np.isnan([similarity.string_edit(long, [], SIZE), similarity.dtw([], long)]).all()


def test_the_batch_equals_the_single_calls(scanpaths):
    dataset = read_recordings(scanpaths(images=1, observers=2), Geometry(1))
    both, size = ScanpathArrays.of(dataset, dataset.images.index), (400.0, 300.0)
    a, b = np.split(dataset.fixations[["x", "y", "duration_ms"]].to_numpy(), 2)
    centres = similarity.fixation_clusters([a, b])
    expected = [
        similarity.scanmatch(a, b, size),
        similarity.scanmatch(a, b, size, bin_ms=50),
        *similarity.multimatch(a, b, size),
        *similarity.multimatch(a, b, size, similarity.Simplification()),
        similarity.string_edit(a, b, size),
        similarity.time_delay_embedding(a, b, size),
        similarity.dtw(a, b),
        similarity.sequence_score(a, b, centres),
    ]
    found = similarity.score_pairs(both, both, np.array([[0, 1]]), np.array([size]), [centres])
    np.testing.assert_allclose(found[0], expected)


def test_osie_observers_agree_as_published(real):
    scores = []
    for _, rows in read_dataset(real / "data/osie/val").fixations.groupby("image"):
        seen = [path[["x", "y"]].to_numpy() for _, path in rows.groupby("observer")]
        scores += [
            (similarity.scanmatch(a, b, (800, 600)), similarity.string_edit(a, b, (800, 600)))
            for n, a in enumerate(seen)
            for b in seen[:n]
        ]
    np.testing.assert_allclose(np.mean(scores, axis=0), (0.39, 7.5), rtol=0.04)
