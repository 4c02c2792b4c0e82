import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

from gazeforage.evaluation import detect_fixations

PPD = 30
TARGETS = np.array([[100, 100], [400, 150], [340, 420], [700, 400]])


def recording(rate_hz, noise_px=0.3):
    """Four fixations of 360 ms, joined by smooth saccades of 40 ms."""
    time = np.arange(0, 1560, 1000 / rate_hz)
    progress = np.clip((time[:, None] - [360, 760, 1160]) / 40, 0, 1)
    gaze = TARGETS[0] + (1 - np.cos(np.pi * progress)) / 2 @ np.diff(TARGETS, axis=0)
    return time, gaze + np.random.default_rng(0).normal(0, noise_px, gaze.shape)


@pytest.mark.parametrize("method", ["adaptive", "acceleration"])
@pytest.mark.parametrize("rate_hz", [30, 60, 120, 240, 500, 2000])
def test_any_sampling_rate_finds_the_same_fixations(method, rate_hz):
    time, gaze = recording(rate_hz)
    found = detect_fixations(time, *gaze.T, PPD, method)
    np.testing.assert_allclose(found[["x", "y"]], TARGETS, atol=1)
    np.testing.assert_allclose(found["onset_ms"], [0, 400, 800, 1200], atol=15 + 1000 / rate_hz)
    assert not found["after_blink"].any()


def test_the_adaptive_threshold_follows_the_noise():
    time, gaze = recording(500, noise_px=8)
    assert len(detect_fixations(time, *gaze.T, PPD)) == 4


@pytest.mark.parametrize("method", ["adaptive", "acceleration"])
@pytest.mark.parametrize("lost", [np.nan, 0.0])
def test_a_blink_splits_a_fixation_and_a_dropped_sample_does_not(method, lost):
    time, gaze = recording(250)
    gaze[(time > 520) & (time < 640)] = gaze[30] = lost
    found = detect_fixations(time, *gaze.T, PPD, method)
    assert list(found["after_blink"]) == [False, False, True, False, False]
    assert found["onset_ms"][1] + found["duration_ms"][1] <= 524


def test_the_acceleration_method_by_hand_at_240_hz():
    # Steps of 1 degree at samples 50 to 54 raise the smoothed step over samples 50 to 57, so the
    # speed change five samples ahead is positive from 45 and negative up to 57.
    x = 100 + PPD * np.clip(np.arange(120) - 49, 0, 5)
    found = detect_fixations(np.arange(120) * 1000 / 240, x, np.full(120, 50), PPD, "acceleration")
    np.testing.assert_allclose(found[["onset_ms", "duration_ms"]] * 0.24, [[0, 45], [58, 62]])


def test_nothing_to_find_and_too_slow():
    assert detect_fixations([], [], [], PPD).empty
    assert detect_fixations(np.arange(99), np.zeros(99), np.zeros(99), PPD).empty
    with pytest.raises(ValueError, match="10 Hz"):
        detect_fixations(np.arange(20) * 100, np.ones(20), np.ones(20), PPD)


def test_agreement_with_the_lund_experts(real):
    kappas = []
    for path in (real / "data/lund2013").glob("*.csv"):
        samples = pd.read_csv(path)
        found = detect_fixations(samples["time_ms"], samples["x"], samples["y"], 31.5)
        since = samples["time_ms"].to_numpy()[:, None] - found["onset_ms"].to_numpy()
        ours = ((since >= 0) & (since < found["duration_ms"].to_numpy())).any(axis=1)
        kappas += [cohen_kappa_score(ours, samples[who] == 1) for who in ("label_mn", "label_ra")]
    print(f"mean kappa {np.mean(kappas):.3f}")
    assert np.mean(kappas) > 0.8
