import numpy as np
import pandas as pd
import pytest
from scipy import stats

import gazeforage as gf
from gazeforage.evaluation.metrics.bootstrap import Draws, redraw, share_of_images
from gazeforage.evaluation.recordings.formats.recording import ReadOptions
from gazeforage.evaluation.recordings.geometry import Geometry


def test_a_mean_over_images_has_students_interval():
    rng = np.random.default_rng(0)
    values = rng.normal(3, 2, 12)
    (mean,) = Draws(((np.arange(12), redraw(12, rng)),)).means(values[:, None])
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert mean.value == pytest.approx(values.mean())
    assert mean.high - mean.low == pytest.approx(expected.high - expected.low, rel=0.1)


def test_intervals_cover_the_truth_and_pairing_narrows_a_difference():
    rng, (image, person) = np.random.default_rng(0), np.divmod(np.arange(20 * 8), 8)
    draws, found = Draws(((image, redraw(20, rng)), (person, redraw(8, rng)))), []
    for _ in range(200):
        shared = rng.normal(0, 1, 20)[image] + rng.normal(0, 1, 8)[person]
        first, second = draws.means(rng.normal(shared[:, None] + (0.3, 0), 0.2))
        lead = first - second
        found.append([one.low < 0.3 < one.high for one in (first, lead)] + [lead.low > 0])
    assert np.mean(found, axis=0).min() > 0.93


@pytest.mark.parametrize("passed", [0, 13, 20])
def test_a_share_of_images_has_wilsons_interval(passed):
    draws = Draws(((np.arange(21), redraw(21, np.random.default_rng(0))),))
    share = share_of_images(np.append(np.arange(20) < passed, np.nan), draws)
    expected = stats.binomtest(passed, 20).proportion_ci(method="wilson")
    assert (share.low, share.high) == pytest.approx(expected)


def test_no_interval_of_a_rare_event_reaches_below_zero():
    rows = [
        (f"{image}.png", person, index, 100.0 + 30 * index, 100.0 + image + person)
        for image in range(4)
        for person in range(4)
        for index in range(1, 6)
    ]
    table = pd.DataFrame(rows, columns=["image", "observer", "index", "x", "y"])
    table.loc[2, "x"], table.loc[1, "x"] = 130, 700  # one long saccade, and one return
    people = gf.read_recordings(table, Geometry(ppd=10), ReadOptions(first_is="after"))
    estimates = gf.compare(people, people).results.human.scores.estimates
    for key in ("returns.immediate", "returns.any", "tail.long_share"):
        assert 0 == estimates[key].low < estimates[key].value < estimates[key].high
