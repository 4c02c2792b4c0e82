"""Our models in pysaliency's terms."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazeforage.model import ModelLike, load_model
from gazeforage.perception.images import read_image
from gazeforage.scene import Scene

ONSET_RADIUS_DEG = 1.0


class ConditionalDensity:
    """A model with pysaliency's `conditional_log_density`, which works without pysaliency.

    Its data sets come with or without the fixation at onset. `has_onset` says which; by default
    a history has it if it starts within a degree of the middle. If not, the middle is put first.
    """

    def __init__(
        self, model: ModelLike = "human", ppd: float | None = None, has_onset: bool | None = None
    ) -> None:
        self.model, self.ppd, self.has_onset = load_model(model), ppd, has_onset
        self._scene: Scene | None = None

    def conditional_log_density(
        self,
        stimulus: Any,
        x_hist: ArrayLike,
        y_hist: ArrayLike,
        t_hist: ArrayLike = (),
        attributes: Any = None,
        out: NDArray[np.floating] | None = None,
    ) -> NDArray[np.floating]:
        image = read_image(getattr(stimulus, "stimulus_data", stimulus))
        if self._scene is None or not np.array_equal(self._scene.image, image):
            self._scene = Scene(image.copy(), self.model, self.ppd)
        scene = self._scene
        history = np.column_stack([np.asarray(x_hist, float), np.asarray(y_hist, float)])
        history, middle = history[~np.isnan(history).any(1)], (scene.width / 2, scene.height / 2)
        has_onset = self.has_onset
        if has_onset is None and len(history):
            has_onset = math.dist(history[0], middle) < ONSET_RADIUS_DEG * scene.ppd
        density = scene.log_density(history if has_onset else np.vstack([middle, history]))
        if out is None:
            return density
        out[:] = density
        return out


def pysaliency_model(
    model: ModelLike = "human", ppd: float | None = None, has_onset: bool | None = None
) -> Any:
    """A `ConditionalDensity` that is also a `pysaliency.ScanpathModel`, with all its methods."""
    try:
        from pysaliency import ScanpathModel
    except ImportError as error:
        raise ImportError(
            f'{error}; in the source folder run: pip install ".[pysaliency]"'
        ) from error
    return type("Gazeforage", (ConditionalDensity, ScanpathModel), {})(model, ppd, has_onset)
