"""Two ordinary event classifiers, which know nothing of how our samples are made."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter, uniform_filter1d
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from gazeforage.experiments.samples.labelled import LabelledRecording
from gazeforage.samples.constants import Array, Points

WINDOW_MS = 30.0  # how far the network sees to either side
LOSS_REACH_MS = 200.0


def velocity_features(recording: LabelledRecording) -> Array:
    """Speeds at several scales and lags, acceleration, and the nearness of lost samples."""
    gaze, step = _bridged(recording), recording.step_ms

    def samples(ms: float) -> int:
        return max(1, round(ms / step))

    velocity = np.gradient(gaze) * 1000 / step
    speed = np.abs(velocity)
    columns = [speed, np.abs(np.gradient(velocity)), median_filter(speed, samples(100))]
    for reach in map(samples, (4, 10, 20, 40)):
        before, after = gaze - _delayed(gaze, reach), _delayed(gaze, -reach) - gaze
        columns += [np.abs(before), np.abs(after), np.abs(before + after)]
        columns += [uniform_filter1d(speed, 2 * reach + 1)]
        peak = maximum_filter1d(speed, 2 * reach + 1)
        columns += [_delayed(peak, reach), _delayed(peak, -reach)]
    return np.column_stack([*columns, *_nearness_of_loss(recording)])


def raw_windows(recording: LabelledRecording) -> Array:
    """The steps in x and y around each sample, compressed, and the nearness of lost samples."""
    gaze, reach = _bridged(recording), round(WINDOW_MS / recording.step_ms)
    steps = np.diff(gaze, prepend=gaze[0]) * 1000 / recording.step_ms
    window = np.column_stack([_delayed(steps, lag) for lag in range(-reach - 1, reach + 1)])
    return np.column_stack([np.arcsinh(window.view(float) / 20), *_nearness_of_loss(recording)])


def _bridged(recording: LabelledRecording) -> Points:
    seen = np.flatnonzero(np.isfinite(recording.gaze))
    return np.interp(np.arange(len(recording.gaze)), seen, recording.gaze[seen])


def _delayed(values: np.ndarray, lag: int) -> np.ndarray:
    return values.take(np.arange(len(values)) - lag, mode="clip")


def _nearness_of_loss(recording: LabelledRecording) -> list[Array]:
    """From 1 at a lost sample to 0 at `LOSS_REACH_MS` after it; and the same before it."""
    time, lost = np.arange(len(recording.gaze)) * recording.step_ms, np.isnan(recording.gaze)
    since = time - np.maximum.accumulate(np.where(lost, time, -np.inf))
    until = np.minimum.accumulate(np.where(lost, time, np.inf)[::-1])[::-1] - time
    return [np.maximum(1 - wait / LOSS_REACH_MS, 0) for wait in (since, until)]


def _forest(seed: int) -> Any:
    return RandomForestClassifier(40, min_samples_leaf=5, max_samples=0.4, random_state=seed)


def _network(seed: int) -> Any:
    network = MLPClassifier((64, 32), learning_rate_init=0.003, max_iter=12, random_state=seed)
    return make_pipeline(StandardScaler(), network)


class EventClassifier(NamedTuple):
    features: Callable[[LabelledRecording], Array]
    make: Callable[[int], Any]

    def label(
        self, training: Sequence[LabelledRecording], tests: Sequence[LabelledRecording], seed: int
    ) -> list[np.ndarray]:
        """Learn from `training`, and return a label for each sample of each of `tests`."""
        features = np.concatenate([self.features(r) for r in training], dtype=np.float32)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            fitted = self.make(seed).fit(features, np.concatenate([r.labels[0] for r in training]))
        return [fitted.predict(self.features(r).astype(np.float32)) for r in tests]


CLASSIFIERS = {
    "forest": EventClassifier(velocity_features, _forest),
    "network": EventClassifier(raw_windows, _network),
}
