"""Whether a pan-tilt head stays with what it knows, or turns to where it has not looked."""

import numpy as np
from numpy.typing import NDArray

from gazeforage.camera.joints import Limits, wrapped
from gazeforage.constants import Exploration
from gazeforage.guidance.eye import Eye
from gazeforage.guidance.priority import Weights
from gazeforage.worlds.panorama import Panorama

Doubles = NDArray[np.float64]


def best_unvisited(eye: Eye, values: Weights, labels: Weights) -> float:
    """The greatest value among the cells that the eye has not visited, and is not visiting."""
    column, row = eye.cell.astype(int)
    fresh = (1 - np.maximum(eye.depletion, eye.object_depletion)).clip(0)
    fresh *= (labels != labels[row, column]) | (labels == 0)
    fresh[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2] = 0
    return float((values * fresh).max())


def chance_of_exploring(known: float, new_view: float, constants: Exploration) -> float:
    """Its odds are the ratio of the two worths, to the power of the model's decisiveness."""
    if not new_view:
        return 0.0
    ratio = min(known / new_view, 1e3)
    return 1 / (1 + ratio**constants.decisiveness)


def best_new_views(
    panorama: Panorama, unseen: Weights, pose: Doubles, limits: Limits, constants: Exploration
) -> NDArray[np.bool_]:
    """The cells from which the head would see most that is `unseen`, for the time that it takes."""
    pan_speed, tilt_speed = np.resize(limits.speed_deg_s or constants.usual_speed_deg_s, 2)
    across, up = panorama.pans - pose[0], panorama.tilts - pose[1]
    across = wrapped(across) if panorama.wraps else across
    rate = unseen / (constants.stop_s + np.maximum(abs(across) / pan_speed, abs(up) / tilt_speed))
    return rate >= constants.nearly_best * rate.max()
