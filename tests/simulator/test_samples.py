import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazeforage.evaluation.recordings.detection import detect_fixations
from gazeforage.samples import FIXATION, MICROSACCADE, SACCADE, SETTLING, Tracker

PPD = 24.0


def scanpath(amplitudes_deg, duration_ms=300.0, pause_ms=30.0):
    """Saccades along a line at 30 degrees to the horizontal, back and forth."""
    amplitudes = np.asarray(amplitudes_deg, float)
    along = np.r_[0, np.cumsum(amplitudes * (-1) ** np.arange(len(amplitudes)))] * PPD
    onsets = np.r_[0, np.cumsum(duration_ms + 21 + 2.2 * amplitudes + pause_ms)]
    return {
        "x": 400 + along * 3**0.5 / 2,
        "y": 300 + along / 2,
        "onset_ms": onsets,
        "duration_ms": np.full(len(onsets), duration_ms),
    }


def speeds(samples):
    return (
        np.hypot(np.diff(samples["x"]), np.diff(samples["y"]))
        / PPD
        / np.diff(samples["time_ms"])
        * 1000
    )


@given(st.lists(st.floats(0, 30), max_size=6), st.floats(20, 2000), st.sampled_from([0, 50]))
def test_samples_agree_with_their_fixations(amplitudes, duration, pause):
    path = scanpath(amplitudes, duration, pause)
    samples = Tracker(2000, 0).record(path, PPD)
    still = np.isin(samples["event"], [FIXATION, MICROSACCADE])
    for index, onset in enumerate(path["onset_ms"]):
        within = still & (samples["fixation"] == index)
        assert samples["time_ms"][within][0] == pytest.approx(onset, abs=0.51)
        assert within.sum() / 2 == pytest.approx(duration, abs=1)
        for axis in "xy":
            assert samples[axis][within].mean() == pytest.approx(path[axis][index], abs=0.5)
    assert speeds(samples).max() < 800  # the eye never jumps


@pytest.mark.parametrize("amplitude", [2, 10, 20])
def test_saccades_follow_the_main_sequence(amplitude):
    samples = Tracker(1000, 0).record(scanpath([amplitude], duration_ms=100), PPD)
    duration = 21 + 2.2 * amplitude
    assert (samples["event"] == SACCADE).sum() == pytest.approx(duration, abs=1)
    assert (samples["event"] == SETTLING).sum() == pytest.approx(30, abs=1)
    assert speeds(samples).max() == pytest.approx(1875 * amplitude / duration, rel=0.1)


def test_fixations_drift_and_flick():
    samples = Tracker(200, 0).record(scanpath([], duration_ms=200_000), PPD)
    flicking = samples["event"] == MICROSACCADE
    assert 1.1 < np.count_nonzero(np.diff(flicking.astype(int)) == 1) / 200 < 1.6
    drift = np.diff(samples["x"])[~flicking[1:] & ~flicking[:-1]] / PPD * 60
    assert drift.var() / (2 * 0.005) == pytest.approx(40, rel=0.05)
    assert np.abs(samples["x"] - 400).max() < 1.5 * PPD


def test_the_rate_and_the_noise_leave_the_eye_alone():
    path = scanpath([5, 3, 8])
    fast, slow, noisy = (Tracker(*t).record(path, PPD) for t in [(1000, 0), (250, 0), (1000, 0.5)])
    np.testing.assert_allclose(fast["x"][::4], slow["x"])
    assert np.std(noisy["x"] - fast["x"]) == pytest.approx(0.5 * PPD, rel=0.1)


@pytest.mark.parametrize("rate", [60, 500])
def test_a_detector_finds_the_fixations_again(rate):
    path = scanpath([5, 3, 8, 12, 2.5], duration_ms=200)
    samples = Tracker(rate).record(path, PPD)
    found = detect_fixations(samples["time_ms"], samples["x"], samples["y"], PPD)
    np.testing.assert_allclose(found[["x", "y"]], np.c_[path["x"], path["y"]], atol=PPD / 4)


@pytest.mark.parametrize("settings", [(0, 0), (np.nan, 0), (1e6, 0), (500, -1)])
def test_impossible_trackers_are_refused(settings):
    with pytest.raises(ValueError, match="must be from"):
        Tracker(*settings)
