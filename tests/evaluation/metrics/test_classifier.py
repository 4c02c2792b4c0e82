from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from gazeforage.evaluation import read_dataset
from gazeforage.evaluation.metrics import classifier
from gazeforage.evaluation.metrics.measures import ScanpathArrays
from gazeforage.evaluation.metrics.reference import HumanReference, blind_paths

IMAGES, PEOPLE, LENGTH = 25, 12, 8
SIZES = np.full((IMAGES, 2), (32.0, 24.0))


def viewers(seed, ordered=True, coupled=True, spread=0.7, individual=0.0):
    """They tour an image's places in order, and pause longer before a longer saccade."""
    rng = np.random.default_rng(seed)
    image, person = np.divmod(np.arange(IMAGES * PEOPLE), PEOPLE)
    places = np.random.default_rng(0).uniform(3, 21, (IMAGES, LENGTH, 2))[image]
    order = np.argsort(np.arange(LENGTH) * ordered + rng.normal(0, 1.5, places.shape[:2]))
    points = rng.normal(np.take_along_axis(places, order[..., None], 1), spread)
    lengths = np.linalg.norm(np.roll(points, -1, 1) - points, axis=2)
    lengths = lengths if coupled else rng.permuted(lengths, axis=1)
    durations = rng.lognormal(
        5 + 0.04 * lengths + rng.normal(0, individual, PEOPLE)[person, None], 0.2
    )
    joined, starts = np.tile(np.arange(LENGTH) > 0, len(image)), np.arange(len(image) + 1) * LENGTH
    return ScanpathArrays(points.reshape(-1, 2), durations.ravel(), joined, starts, image, person)


def auc(candidates, human=None):
    reference = HumanReference(human or viewers(1), SIZES, True, 0)
    return classifier.classify(candidates, reference).auc


@pytest.mark.parametrize("flaw", [{"ordered": False}, {"coupled": False}, {"spread": 1.1}])
def test_it_sees_order_the_coupling_of_time_and_space_and_places(flaw):
    assert auc(viewers(2, **flaw)).low > 0.65


def test_other_people_and_the_same_people_are_at_chance():
    assert (same := auc(viewers(2))).low < 0.5 < same.high < 0.62
    assert auc(viewers(1)).value == pytest.approx(0.5, abs=0.001)
    check = classifier.classify_halves(HumanReference(viewers(1), SIZES, True, 0))
    assert check.auc.value == pytest.approx(0.5, abs=0.04)


def test_knowing_the_observers_is_no_help():
    groups = [viewers(seed, individual=0.5) for seed in range(1, 9)]
    assert np.mean([auc(*groups[n : n + 2]).value for n in range(0, 8, 2)]) < 0.6


def test_durations_count_only_if_both_sides_have_them():
    uncoupled = viewers(2, coupled=False)
    untimed = replace(uncoupled, duration_ms=uncoupled.duration_ms * np.nan)
    result = classifier.classify(untimed, HumanReference(viewers(1), SIZES, True, 0))
    assert not result.durations and result.auc.low < 0.5


def test_the_weighted_auc_equals_scikit_learns():
    rng = np.random.default_rng(0)
    scores, labels, weights = rng.integers((9, 2, 4), size=(200, 3)).T
    found = classifier._auc(scores, (weights * labels)[:, None], (weights * (1 - labels))[:, None])
    assert found[0] == pytest.approx(roc_auc_score(labels, scores, sample_weight=weights))


def test_osies_people_pass_and_the_image_blind_do_not(real):
    people = read_dataset(real / "data/osie/val")
    paths, sizes = ScanpathArrays.of(people, people.images.index), np.full((62, 2), (800, 600)) / 24
    reference = HumanReference(paths, sizes, True, 0)
    assert classifier.classify_halves(reference).auc.value == pytest.approx(0.5, abs=0.05)
    assert classifier.classify(blind_paths(paths, sizes, reference), reference).auc.value > 0.98
