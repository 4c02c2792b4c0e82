"""A tracker: it samples the eye's path at its rate, and adds its noise."""

import hashlib
import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real

import numpy as np

from gazeforage.samples.constants import SampleConstants, shipped_constants
from gazeforage.samples.eye import EyePath
from gazeforage.samples.pursuit import FrameGaze

DEFAULT_RATE_HZ, MAX_RATE_HZ = 500.0, 10_000
DEFAULT_BLINKS_PER_MINUTE, MAX_BLINKS_PER_MINUTE = 10.0, 60
MAX_NOISE_DEG = 10


@dataclass(frozen=True)
class Tracker:
    """How gaze samples are recorded.

    Parameters
    ----------
    rate_hz
        Samples a second.
    noise_deg
        The standard deviation of white Gaussian noise on each axis. By default the noise is a real
        tracker's: it has spikes, and its level differs between scanpaths and between fixations.
    blinks_per_minute
        With 0, no sample is lost.

    Examples
    --------
    >>> table = {"x": [100, 340], "y": [80, 80], "onset_ms": [0, 280], "duration_ms": [200, 220]}
    >>> samples = Tracker(rate_hz=10, noise_deg=0, blinks_per_minute=0).record(table, ppd=24)
    >>> samples["fixation"].tolist()
    [0, 0, 1, 1, 1]
    """

    rate_hz: float = DEFAULT_RATE_HZ
    noise_deg: float | None = None
    blinks_per_minute: float = DEFAULT_BLINKS_PER_MINUTE

    def __post_init__(self) -> None:
        _require_within("the rate", self.rate_hz, 1, MAX_RATE_HZ, "Hz")
        if self.noise_deg is not None:
            _require_within("the noise", self.noise_deg, 0, MAX_NOISE_DEG, "degrees")
        _require_within("blinks", self.blinks_per_minute, 0, MAX_BLINKS_PER_MINUTE, "a minute")

    def record(
        self,
        fixations: Mapping[str, np.ndarray],
        ppd: float,
        frames: FrameGaze | None = None,
        constants: SampleConstants | None = None,
    ) -> dict[str, np.ndarray]:
        """Record one scanpath. The same fixations give the same samples.

        Parameters
        ----------
        fixations
            The columns x and y in pixels, onset_ms and duration_ms.
        ppd
            Pixels per degree.
        frames
            On a video, the gaze in each frame, which the eye then pursues.
        constants
            A fit to use in place of the shipped one.

        Returns
        -------
        dict
            time_ms, x and y (NaN where lost), fixation, and event (a place in `EVENTS`).
        """
        constants = constants or shipped_constants()
        names = ("x", "y", "onset_ms", "duration_ms")
        table = np.array([fixations[name] for name in names], float)
        rng = np.random.default_rng(int.from_bytes(hashlib.sha256(table.tobytes()).digest()[:16]))
        columns = dict(zip(names, table, strict=True))
        eye = EyePath(columns, ppd, frames, self.blinks_per_minute, constants, rng)
        time = np.arange(math.ceil(eye.ends_ms[-1] * self.rate_hz / 1000)) * 1000 / self.rate_hz
        gaze, event = eye.at(time)
        fixation = np.searchsorted(eye.ends_ms[:-1], time, "right")
        if self.noise_deg is None:
            levels = constants.noise_deg.draw(len(eye.ends_ms), rng)
            gaze += levels[fixation] * rng.laplace(0, 0.5**0.5, 2 * len(time)).view(complex)
        else:
            gaze += rng.normal(0, self.noise_deg, 2 * len(time)).view(complex)
        x, y = gaze.real * ppd, gaze.imag * ppd
        return {"time_ms": time, "x": x, "y": y, "fixation": fixation, "event": event}


def _require_within(what: str, value: object, least: int, most: int, unit: str) -> None:
    if not isinstance(value, Real) or not least <= float(value) <= most:
        raise ValueError(f"{what} must be from {least} to {most:,} {unit}; got {value!r}")
