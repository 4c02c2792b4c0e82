"""Fit the readout that tells where a searcher expects its target."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gazeforage.evaluation.fitting.recorded import Recorded
from gazeforage.guidance.likelihood import Trials, next_cell_chances
from gazeforage.perception.images import resize
from gazeforage.perception.targets.features import FEATURES
from gazeforage.scene import Scene
from gazeforage.task import TaskMaps

# The prior's precision, for features of unit spread. The many channels of content need a firm one.
RIDGE = np.repeat(
    [3000.0 if name == "content" else 30.0 for name in FEATURES], [*FEATURES.values()]
)
NEWTON_STEPS, FIRST_STEP = 4, 0.6

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class SearchedImage:
    """An image with people's searches of it, as a model without a readout perceives it.

    `features` is (cells, features). For each scored shift, `chances` has that model's chance of
    every cell, and `chosen` the cell that the person went to.
    """

    scene: Scene
    maps: TaskMaps
    recorded: Recorded
    features: Floats
    chances: Floats
    chosen: NDArray[np.int64]

    @classmethod
    def of(cls, scene: Scene, recorded: Recorded) -> "SearchedImage":
        maps = scene.world.maps.task
        assert maps
        trials, size = recorded.trials, np.array(maps.features.shape[:0:-1])
        paths, steps = np.nonzero(trials.scored)
        chances = [
            resize(next_cell_chances(scene.model.walk, _until(trials, *shift)), *size.tolist())
            for shift in zip(paths.tolist(), steps.tolist(), strict=True)
        ]
        grid_size = (scene.grid.columns, scene.grid.rows)
        x, y = (trials.points[paths, steps + 1] / grid_size * size).astype(int).T
        features = maps.features.reshape(len(maps.features), -1).T
        flat = np.array(chances, np.float32).reshape(len(paths), -1)
        return cls(scene, maps, recorded, features - features.mean(0), flat, y * size[0] + x)

    def guided(self, readout: Sequence[float]) -> Recorded:
        """The searches on the landscape that a readout gives."""
        trials = self.recorded.trials
        landscape = trials.landscape.with_saliency(self.maps.guidance(readout))
        trials = replace(trials, landscape=landscape, saliencies=landscape.saliency[None])
        return replace(self.recorded, trials=trials)


def fit_readout(images: Sequence[SearchedImage]) -> tuple[float, ...]:
    """The most probable weights, when each shift's chances are multiplied by exp(readout)."""
    spread = np.sqrt(np.mean([np.square(image.features).mean(0) for image in images], 0)) + 1e-6
    precision, weights = RIDGE * spread**2, np.zeros(len(spread))
    for step in range(NEWTON_STEPS):
        gradient, information = -precision * weights, np.diag(precision)
        for image in images:
            features, factor = image.features, np.exp(image.features @ weights.astype(np.float32))
            shares = 1 / (image.chances @ factor)
            expected = shares @ image.chances * factor
            means = image.chances @ (features * factor[:, None]) * shares[:, None]
            gradient += features[image.chosen].sum(0) - expected @ features
            information += (features.T * expected) @ features - means.T @ means
        weights += np.linalg.solve(information, gradient) * (1 if step else FIRST_STEP)
    return tuple(weights.round(6).tolist())


def _until(trials: Trials, path: int, step: int) -> Trials:
    """One scanpath up to a fixation. Its earlier shifts move the eye, but are not weighed."""
    return trials.take(np.s_[path : path + 1, : step + 1]).unscored()
