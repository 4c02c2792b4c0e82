import itertools

import numpy as np
import pytest
from scipy import stats

import gazeforage as gf
from gazeforage.evaluation.similarity import scanmatch
from gazeforage.guidance.fixations import FIXATION_ROW
from gazeforage.guidance.parameters import WalkParameters
from gazeforage.variety import most_typical, tempered

STREET = gf.sample_image()[::2, ::2]
HISTORY = [(120.25, 80, 210), (130, 84, 95), (139, 88, np.nan), (150, 90.5, 400)]


@pytest.fixture(scope="module")
def scene():
    return gf.Scene(STREET, ppd=12)


def test_a_start_is_the_fixation_at_onset(scene):
    table = scene.sample(200, fixations=2, start=(30, 271)).to_frame()
    assert table.query("index == 0")[["x", "y"]].drop_duplicates().values.tolist() == [[30, 271]]
    usual = scene.sample(200, fixations=2).to_frame()
    from_the_right = scene.sample(200, fixations=2, start=(370, 271)).to_frame()
    assert table.query("index == 1").x.mean() < from_the_right.query("index == 1").x.mean() - 10
    in_the_middle = scene.sample(200, fixations=2, start=(200, 150)).to_frame()
    np.testing.assert_allclose(in_the_middle[["x", "y"]], usual[["x", "y"]], atol=0.002)


@pytest.mark.parametrize("model", ["human", "paper"])
def test_a_history_is_kept_with_its_durations_and_continued(model):
    table = gf.Scene(STREET, model, 12).sample(3, fixations=5, history=HISTORY).to_frame()
    for _, path in table.groupby("observer"):
        assert path["index"].tolist() == list(range(9))
        assert path[["x", "y"]][:4].values.tolist() == [list(row[:2]) for row in HISTORY]
        assert path.duration_ms.iloc[[0, 1, 3]].tolist() == [210, 95, 400]
        assert (path.onset_ms.diff()[1:].to_numpy() > path.duration_ms[:-1].to_numpy()).all()
    assert table.query("index == 2").duration_ms.nunique() == 3


def test_a_history_goes_on_by_the_density_given_that_history():
    """Short shifts tell that this observer is the one who feeds, and that it is feeding now."""
    values = {"all.to_feed": -2, "feed.to_feed": 2.5, "feed_scale_deg": 0.7}
    model = gf.Model(
        "sticky", walk=WalkParameters(values, ({"all.to_feed": 1}, {"all.to_feed": -2}))
    )
    scene, points = gf.Scene(STREET, model, 12), [row[:2] for row in HISTORY]
    chances = np.exp(scene.log_density(points)).sum(axis=0)

    def fit(table):
        shares = np.interp(table.x, np.arange(401), np.cumsum([0, *chances]))
        return stats.kstest(shares, "uniform").pvalue

    assert (
        fit(scene.sample(4000, fixations=1, history=points).to_frame().query("index == 4")) > 0.01
    )
    restarted = scene.sample(4000, fixations=1, start=points[-1]).to_frame().query("index == 1")
    assert fit(restarted) < 1e-6


def test_the_viewing_time_includes_the_history(scene):
    table = scene.sample(20, duration=2, history=HISTORY).to_frame()
    assert 1700 < table.onset_ms.max() < 2000
    with pytest.raises(ValueError, match="history alone lasts longer"):
        scene.sample(duration=0.3, history=HISTORY)


def test_a_temperature_is_a_power_of_the_map():
    value = np.array([[1.0, 3.0]])
    scene = gf.Scene(STREET, "independent", 12, value=np.repeat(value, 200, axis=1))
    for temperature in (0.5, 1, 2):
        table = scene.sample(500, fixations=10, temperature=temperature).to_frame()
        odds = 3 ** (1 / temperature)
        assert (table.query("index > 0").x > 200).mean() == pytest.approx(
            odds / (1 + odds), abs=0.02
        )


def test_a_temperature_leaves_saccades_and_durations_alone():
    human = gf.load_model("human")
    cold = tempered(human, 0.5)
    assert cold.moving_walk["all.value"] == pytest.approx(2 * human.moving_walk["all.value"])
    for name in ("all.momentum", "all.duration", "all.to_feed", "flight_alpha"):
        assert cold.walk[name] == human.walk[name]


def test_the_most_typical_is_the_one_between_the_others():
    rows = [
        (observer, index, 100 * index + offset, 50, 0, 200, 0, 0)
        for observer, offset in enumerate([0, 70, 30, 45, 20], 1)
        for index in range(4)
    ]
    assert set(most_typical(np.array(rows, FIXATION_ROW), 20)["observer"]) == {3}


def test_a_typical_scanpath_is_more_like_samples_than_they_are_like_each_other(scene):
    def arrays(paths):
        later = paths.to_frame().query("index > 0").groupby("observer")
        return [rows[["x", "y", "duration_ms"]].to_numpy() for _, rows in later]

    def likeness(pairs):
        return np.mean([scanmatch(a, b, (400, 300), bin_ms=50) for a, b in pairs])

    typical, samples = arrays(scene.sample(typical=True)), arrays(scene.sample(30, seed=1))
    assert len(typical) == 1
    among = likeness(itertools.combinations(samples, 2))
    assert likeness(itertools.product(typical, samples)) > 1.1 * among


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": (400, 10)}, r"\(400, 10\), which is off the 400x300"),
        ({"start": (1, 2, 3)}, r"start is \(x, y\)"),
        ({"start": (1, 2), "history": HISTORY}, "not both"),
        ({"history": [(1, 2), (-5, 2)]}, "off the"),
        ({"history": [(1, 2, 0.25)]}, "look like seconds"),
        ({"history": [(1, np.nan)]}, "not a number"),
        ({"history": [1, 2]}, "rows of"),
        ({"temperature": 0}, "temperature must be"),
    ],
)
def test_bad_requests_say_why(scene, options, message):
    with pytest.raises(ValueError, match=message):
        scene.sample(**options)
