import numpy as np
import pytest

import gazeforage as gf
from gazeforage.evaluation import ConditionalDensity, pysaliency_model

IMAGES = list(np.random.default_rng(0).integers(0, 256, (2, 88, 120, 3), np.uint8))


def test_histories_with_and_without_the_fixation_at_onset():
    adapter = ConditionalDensity(ppd=6)
    for image in IMAGES:
        expected = gf.Scene(image, ppd=6).log_density([(60, 44), (100, 20)])
        for xs, ys in (([100], [20]), ([60, 100, np.nan], [44, 20, np.nan])):
            np.testing.assert_array_equal(adapter.conditional_log_density(image, xs, ys), expected)


@pytest.mark.filterwarnings("ignore")
def test_pysaliency_computes_our_information_gain(pysaliency):
    path = np.array([(60, 44), (100.5, 20.5), (20.5, 70.5), (30.5, 11.5)])
    fixations = pysaliency.FixationTrains.from_fixation_trains(
        [path[1:, 0]], [path[1:, 1]], [np.arange(3.0)], [1], [0]
    )
    theirs = pysaliency_model(ppd=120 / 30 / 0.35).information_gains(
        pysaliency.Stimuli(IMAGES), fixations
    )
    # At this scale every cell is 4 by 4 pixels, so that no pixel lies in two.
    ours = gf.Scene(IMAGES[1], ppd=120 / 30 / 0.35).information_gain([path])
    np.testing.assert_allclose(theirs, ours, atol=1e-3)
