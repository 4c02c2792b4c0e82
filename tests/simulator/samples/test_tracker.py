import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazeforage.evaluation.recordings.detection import detect_fixations
from gazeforage.samples import Tracker
from gazeforage.samples.blinks import IN_VIEW_MS
from gazeforage.samples.eye import BLINK, FIXATION, MICROSACCADE, SACCADE, SETTLING

PPD = 24.0


def scanpath(amplitudes_deg, duration_ms=300.0, pause_ms=50.0):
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


def degrees(samples):
    return (samples["x"] + 1j * samples["y"]) / PPD


def runs(mask):
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


@given(
    st.lists(st.floats(0, 30), max_size=6),
    st.floats(20, 2000),
    st.sampled_from([0, 50, 400]),
    st.sampled_from([0, 60]),
)
def test_samples_agree_with_their_fixations(amplitudes, duration, pause, blinks):
    path = scanpath(amplitudes, duration, pause)
    samples = Tracker(2000, 0, blinks).record(path, PPD)
    time, event = samples["time_ms"], samples["event"]
    for index, onset in enumerate(path["onset_ms"]):
        within = (time >= onset + 1e-6) & (time < onset + duration - 1e-6)
        assert (samples["fixation"][within] == index).all()
        assert np.isin(event[within], [FIXATION, MICROSACCADE, BLINK]).all()
        within &= event != BLINK
        assert within.sum() / 2 >= min(duration, IN_VIEW_MS) - 1
        for axis in "xy":
            assert samples[axis][within].mean() == pytest.approx(path[axis][index], abs=0.7)
    seen = (event[1:] != BLINK) & (event[:-1] != BLINK)
    assert np.abs(np.diff(degrees(samples)))[seen].max() * 2000 < 1200  # the eye never jumps


def test_fixations_that_touch_leave_no_time_for_a_saccade():
    path = scanpath([5, 5]) | {"onset_ms": np.array([0.0, 300, 600])}
    samples = Tracker(500, 0, 0).record(path, PPD)
    assert not np.isin(samples["event"], [SACCADE, SETTLING]).any()
    np.testing.assert_allclose(samples["x"].reshape(3, -1).mean(axis=1), path["x"], atol=0.5)


@pytest.mark.parametrize(("amplitude", "duration", "peak"), [(3, 25, 280), (10, 42, 500)])
def test_saccades_are_like_those_of_the_fitted_recordings(amplitude, duration, peak):
    rows = []
    for person in range(60):
        samples = Tracker(1000, 0, 0).record(scanpath([amplitude] * 5, 100.0 + person), PPD)
        gaze, event = degrees(samples), samples["event"]
        settling = dict(runs(event == SETTLING).tolist())
        for start, stop in runs(event == SACCADE):
            flight = gaze[start - 1 : stop + 1] - gaze[start - 1]
            speed, across = 1000 * np.abs(np.diff(flight)).max(), (flight / flight[-1]).imag
            swerve = across[np.abs(across).argmax()]
            rows.append((stop - start, speed, swerve, settling.get(stop, stop) - stop))
    durations, peaks, swerves, oscillations = np.transpose(rows)
    assert np.median(durations) == pytest.approx(duration, rel=0.12)
    assert np.median(peaks) == pytest.approx(peak, rel=0.12)
    assert 0.17 < peaks.std() / peaks.mean() < 0.3
    assert 0.03 < np.median(np.abs(swerves)) < 0.1
    assert 0.4 < np.mean(swerves > 0) < 0.6
    assert 0.8 < np.mean(oscillations > 0) < 0.95
    assert 19 < oscillations[oscillations > 0].mean() < 29
    assert 6 < oscillations[oscillations > 0].std() < 12


def test_a_long_fixation_has_microsaccades_and_stays_in_place():
    samples = Tracker(200, 0, 0).record(scanpath([], duration_ms=400_000), PPD)
    assert 0.4 < len(runs(samples["event"] == MICROSACCADE)) / 400 < 0.6
    assert np.abs(samples["x"] - 400).mean() < 0.7 * PPD


@pytest.mark.parametrize("per_minute", [0, 10, 30])
def test_blinks_come_as_often_as_asked_and_lose_samples(per_minute):
    samples = Tracker(100, 0, per_minute).record(scanpath([4] * 3000, 250), PPD)
    blinking, lost = samples["event"] == BLINK, np.isnan(samples["x"])
    minutes = samples["time_ms"][-1] / 60_000
    assert len(runs(blinking)) / minutes == pytest.approx(per_minute, rel=0.2)
    assert len(runs(lost)) == len(runs(blinking))
    assert (lost == np.isnan(samples["y"])).all()
    assert blinking[lost].all()


def test_the_rate_and_the_noise_leave_the_eye_alone():
    path = scanpath([5, 3, 8] * 5)
    settings = [(1000, 0), (250, 0), (1000, 0.5)]
    fast, slow, noisy = (Tracker(*t, 60).record(path, PPD) for t in settings)
    assert np.isnan(slow["y"]).any()
    for column in ("x", "y", "event"):
        np.testing.assert_allclose(fast[column][::4], slow[column])
    assert np.nanstd(noisy["x"] - fast["x"]) == pytest.approx(0.5 * PPD, rel=0.05)


def test_the_default_noise_differs_between_scanpaths():
    levels = []
    for person in range(100):
        path = scanpath([5], 200.0 + person)
        noisy, clean = (Tracker(500, noise, 0).record(path, PPD) for noise in (None, 0))
        levels.append(np.std(noisy["x"] - clean["x"]) / PPD)
    low, middle, high = np.percentile(levels, [10, 50, 90])
    assert 0.005 < middle < 0.012
    assert high > 3 * low


@pytest.mark.parametrize("rate", [60, 500])
def test_a_detector_finds_the_fixations_again(rate):
    path = scanpath([5, 3, 8, 12, 2.5] * 20, duration_ms=250)
    samples = Tracker(rate).record(path, PPD)
    found = detect_fixations(samples["time_ms"], samples["x"], samples["y"], PPD)
    middles = found["onset_ms"] + found["duration_ms"] / 2
    index = np.searchsorted(path["onset_ms"] + path["duration_ms"], middles)
    assert len(set(index)) >= 98
    assert len(found) <= 120  # a microsaccade can split one
    errors = np.hypot(found["x"] - path["x"][index], found["y"] - path["y"][index])
    assert np.median(errors) < 0.1 * PPD


@pytest.mark.parametrize(
    "settings", [(0, 0), (np.nan, 0), (1e6, 0), (500, -1), (500, "1"), (500, 0, -1), (500, 0, 61)]
)
def test_impossible_trackers_are_refused(settings):
    with pytest.raises(ValueError, match="must be from"):
        Tracker(*settings)
