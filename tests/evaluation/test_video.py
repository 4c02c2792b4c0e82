import numpy as np
import pandas as pd
import pytest

from gazeforage.evaluation import compare
from gazeforage.evaluation.metrics.video import gaze_at, nss_by_moment

SIZE = np.array([30.0, 20.0])


def drawn_nss(makers, judges):
    x, y = np.meshgrid((np.arange(600) + 0.5) / 20, (np.arange(400) + 0.5) / 20)

    def height(x, y):
        return sum(np.exp(-((x - a) ** 2 + (y - b) ** 2) / 2) for a, b in makers)

    whole = height(x, y)
    return np.mean((height(*judges.T) - whole.mean()) / whole.std())


def table(first_side, image="clip.mp4", seed=0):
    """Six observers who change sides together after 2 s, in fixations of 400 ms."""
    rng = np.random.default_rng(seed)
    rows = [
        (image, observer, n + 1, 100 + 400 * ((n >= 4) ^ first_side), 200, 500 * n, 400)
        for observer in range(6)
        for n in range(8)
    ]
    frame = pd.DataFrame(
        rows, columns=["image", "observer", "index", "x", "y", "onset_ms", "duration_ms"]
    )
    frame[["x", "y"]] += rng.normal(0, 8, (len(frame), 2))
    return frame.assign(width=600, height=400, pixels_per_degree=20)


def test_nss_agrees_with_a_map_that_is_drawn():
    makers, judges = np.random.default_rng(0).uniform(0, (6, 5), (2, 5, 2))
    absent = np.vstack([judges, [[np.nan, np.nan]]])[None]
    assert nss_by_moment(makers[None], absent, SIZE, False) == pytest.approx(
        [drawn_nss(makers, judges)], rel=2e-3
    )
    left_out = [drawn_nss(np.delete(judges, n, 0), judges[n : n + 1]) for n in range(5)]
    assert nss_by_moment(absent, absent, SIZE, True) == pytest.approx([np.mean(left_out)], rel=2e-3)
    assert np.isnan(nss_by_moment(absent[:, :1], absent[:, :1], SIZE, True))


def test_nobody_looks_anywhere_between_two_fixations():
    gaze = gaze_at(table(0), np.array([-10.0, 0, 399, 450, 2100, 9000]))[:, 0, 0]
    assert gaze == pytest.approx([np.nan, 100, 100, np.nan, 500, np.nan], abs=30, nan_ok=True)


def test_the_right_places_at_the_wrong_times_score_nothing(tmp_path):
    result = compare({"timely": table(0, seed=1), "late": table(1, seed=2)}, table(0, "CLIP"))
    scores = result["video"]["overall"]
    assert scores["timely"]["nss"] == pytest.approx(scores["people"]["nss"], rel=0.1)
    assert scores["late"]["nss"] < 0 < 8 < scores["late"]["nss_other_moment"]
    assert scores["people"]["shifts_per_s"] == pytest.approx(7 / 3.9)
    assert 0.3 < scores["people"]["median_amplitude_deg"] < 1.2
    assert "NSS at the same moment" in str(result) and "On videos" in result["methods"]
    result.save_report(tmp_path / "report.html")
    assert 'alt="NSS over time"' in (tmp_path / "report.html").read_text()


def test_images_and_tables_without_times_are_not_scored_as_video():
    assert "video" not in compare(table(0, "a.jpg"), table(0, "a.jpg", 1)).to_dict()
    assert "video" not in compare(table(0), table(0, seed=1).drop(columns="onset_ms")).to_dict()


@pytest.mark.parametrize("clock", ["session", "trial", "before"])
def test_onsets_on_another_clock_give_the_same_scores(clock):
    human = table(0)
    start_ms = {"session": 1e6 + 6e4 * human["observer"], "trial": 1500, "before": -5000}[clock]
    result = compare(table(0, seed=1), human.assign(onset_ms=human["onset_ms"] + start_ms))
    assert result["video"] == compare(table(0, seed=1), human)["video"]


def test_a_scanpath_that_lacks_its_beginning_keeps_its_times():
    ours, human = (pd.concat([table(0, c, seed) for c in ("a.mp4", "b.mp4")]) for seed in (0, 1))
    scores = compare(ours, human.query("index > 4"))["video"]["overall"]
    assert scores["simulated"]["nss"] > 8
