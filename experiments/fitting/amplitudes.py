"""Match a free-running walk's amplitudes to people's.

Likelihood judges each shift given a person's history. A model that lacks much of what people
do drifts away from such histories when it runs alone, and its amplitudes drift with it.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

from gazeforage.experiments.fitting.recorded import Recorded
from gazeforage.guidance.forager import sample_scanpaths
from gazeforage.guidance.landscape import Landscape
from gazeforage.guidance.parameters import SHAPES, WalkParameters

KNOBS = ("feed_scale_deg", "flight_scale_deg", "flight_alpha", "all.to_feed")
OBSERVERS, FIXATIONS = range(1, 6), 9


def match_amplitudes(walk: WalkParameters, recordings: Sequence[Recorded]) -> WalkParameters:
    """Adjust `KNOBS` by least squares on the distribution function of amplitudes."""
    lengths = [r.trials.shift_lengths_deg()[:, 1:][r.trials.scored[:, 1:-1]] for r in recordings]
    shares = np.linspace(0.05, 0.95, 19)
    marks = np.quantile(np.concatenate(lengths), shares)
    is_shape = np.isin(KNOBS, list(SHAPES))

    def moved(steps: NDArray[np.float64]) -> WalkParameters:
        now = np.array([walk[name] for name in KNOBS])
        values = dict(
            zip(KNOBS, np.where(is_shape, now * np.exp(steps), now + steps).tolist(), strict=True)
        )
        limited = {n: float(np.clip(values[n], *SHAPES[n][1:])) for n in KNOBS if n in SHAPES}
        return walk.updated(values | limited)

    def misfit(steps: NDArray[np.float64]) -> NDArray[np.float64]:
        simulated = _amplitudes(moved(steps), recordings)
        # The small penalty keeps what the amplitudes leave open where likelihood put it.
        return np.concatenate([(simulated[:, None] < marks).mean(0) - shares, 0.005 * steps])

    def slopes(steps: NDArray[np.float64]) -> NDArray[np.float64]:
        # Wide differences, as a simulation is not smooth at a small scale.
        nudges = 0.15 * np.eye(len(steps))
        return np.array([misfit(steps + d) - misfit(steps - d) for d in nudges]).T / 0.3

    return moved(least_squares(misfit, np.zeros(len(KNOBS)), slopes, max_nfev=8).x)


def _amplitudes(walk: WalkParameters, recordings: Sequence[Recorded]) -> NDArray[np.float64]:
    """Saliency is held as it looks from the start, which spares a pass at each fixation."""
    lengths = []
    for key, trials in enumerate(recorded.trials for recorded in recordings):
        grid = trials.landscape.grid
        still = Landscape(grid, trials.saliencies[trials.views[0, 0]], trials.landscape.value)
        rows = sample_scanpaths(walk, still, None, 0, np.uint64(key), OBSERVERS, FIXATIONS, None)
        points = grid.to_cells(rows[:, 2:4]).reshape(len(OBSERVERS), -1, 2)[:, 1:]
        lengths.append(np.linalg.norm(np.diff(points, axis=1), axis=2) * grid.cell_deg)
    return np.ravel(lengths)
