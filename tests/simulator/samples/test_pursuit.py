import numpy as np
import pytest

from gazeforage.samples import FrameGaze, Tracker
from gazeforage.samples.eye import FIXATION, PURSUIT, SACCADE, SETTLING
from gazeforage.samples.pursuit import follow_frames

PPD = 30.0
# The eye pursues to the right at 10 deg/s, rests, and pursues upwards at 5 deg/s.
TABLE = {
    "x": np.array([100.0, 700, 300]),
    "y": np.array([200.0, 250, 500]),
    "onset_ms": np.array([0.0, 1080, 2080]),
    "duration_ms": np.array([1000.0, 920, 920]),
}
POINTS, ENDS = TABLE["x"] + 1j * TABLE["y"], TABLE["onset_ms"] + TABLE["duration_ms"]


def true_gaze(time_ms):
    index = np.searchsorted(ENDS[:-1], time_ms, "right")
    since = time_ms - np.r_[0, ENDS][index]
    return POINTS[index] + np.array([10, 0, -5j])[index] * PPD * since / 1000


def frames_at(times_ms):
    return FrameGaze(times_ms, true_gaze(times_ms).view(float).reshape(-1, 2))


@pytest.mark.parametrize(
    "times",
    [np.arange(0, 3000, 40.0), np.arange(0, 3000, 250.0), np.linspace(0, 54, 60) ** 2],
    ids=["25 a second", "4 a second", "uneven"],
)
def test_steady_pursuit_is_recovered_between_frames(times):
    steps = np.arange(0, 3000, 5.0)
    path, levels, pursuing = follow_frames(frames_at(times), PPD, POINTS / PPD, ENDS, steps)
    index = np.searchsorted(ENDS[:-1], steps, "right")
    np.testing.assert_allclose(path + levels[index], true_gaze(steps) / PPD, atol=1e-3)
    np.testing.assert_array_equal(pursuing, index != 1)


def test_samples_follow_the_frames_and_say_when_they_pursue():
    samples = Tracker(500, 0, 0).record(TABLE, PPD, frames_at(np.arange(0, 3000, 40.0)))
    time, event = samples["time_ms"], samples["event"]
    error = (samples["x"] + 1j * samples["y"] - true_gaze(time)) / PPD
    for onset, end, kind in zip(TABLE["onset_ms"], ENDS, (PURSUIT, FIXATION, PURSUIT), strict=True):
        within = (time >= onset) & (time < end)
        assert abs(error[within].mean()) < 0.02
        assert np.abs(error[within]).mean() < 0.6
        assert np.mean(event[within] == kind) > 0.9
    assert (event[np.isin(time, ENDS[:-1])] == SACCADE).all()


@pytest.mark.parametrize("frames", [1, 3])
def test_a_fixation_that_no_frame_shows_stays_where_the_table_has_it(frames):
    gaze = np.full((frames, 2), np.nan)
    gaze[0] = 100, 200
    samples = Tracker(500, 0, 0).record(TABLE, PPD, FrameGaze(40.0 * np.arange(frames), gaze))
    still = Tracker(500, 0, 0).record(TABLE, PPD)
    resting = samples["event"] == FIXATION
    assert resting.mean() > 0.85
    for column in ("x", "y"):
        np.testing.assert_allclose(samples[column][resting], still[column][resting])


def test_oscillations_run_into_the_fixation_where_the_gap_is_the_saccade():
    onsets = 330.0 * np.arange(100)
    x = 100 + 5 * PPD * (np.arange(100) % 2)
    table = {"x": x, "y": 0 * x, "onset_ms": onsets, "duration_ms": np.full(100, 300.0)}
    samples = Tracker(1000, 0, 0).record(table, PPD, FrameGaze(onsets, np.c_[x, 0 * x]))
    assert 12 < np.sum(samples["event"] == SETTLING) / 99 < 35
    assert (samples["time_ms"][samples["event"] == SACCADE] % 330 >= 300).all()
