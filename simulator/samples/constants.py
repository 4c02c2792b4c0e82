"""The distributions that `gazeforage train samples` fits to labelled recordings."""

import json
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Points = NDArray[np.complex128]  # x + iy in degrees, so that a product turns and scales a path

FORMAT = "gazeforage-samples"
SHIPPED = Path(__file__).parents[1] / "assets" / "samples.json"
# No draw lies further out than this: a Gaussian's far tails are movements that no eye makes.
MOST_SIGMAS = 2.5
NORMAL_SCORES = np.linspace(-MOST_SIGMAS, MOST_SIGMAS, 11)
AMPLITUDE_RANGE_DEG = (0.25, 20.0)  # beyond it, a movement has the shape that it has at the ends


def bounded_normal(rng: np.random.Generator, shape: int | tuple[int, int]) -> Array:
    return np.minimum(np.maximum(rng.standard_normal(shape), -MOST_SIGMAS), MOST_SIGMAS)


def amplitude_terms(amplitudes_deg: Array) -> Array:
    """What a movement's measures are regressed on: a constant and the log amplitude."""
    terms = np.ones((len(amplitudes_deg), 2))
    terms[:, 1] = np.log(amplitudes_deg.clip(*AMPLITUDE_RANGE_DEG))
    return terms


@dataclass(frozen=True)
class ShapeDistribution:
    """A Gaussian over a movement's log duration and waypoints, given the saccade's amplitude.

    `mean` and `log_sd` weigh `amplitude_terms`. `between` and `within` are factors of the
    covariance of the standardised measures: between people, and among one person's movements.
    """

    mean: Array
    log_sd: Array
    between: Array
    within: Array

    def median_ms(self, terms: Array) -> Array:
        return np.exp(terms @ self.mean[:, 0])

    def draw(self, amplitudes_deg: Array, rng: np.random.Generator) -> tuple[Array, Points]:
        """The durations and the waypoints of one person's movements."""
        terms = amplitude_terms(amplitudes_deg)
        person = bounded_normal(rng, len(self.between)) @ self.between
        scores = person + bounded_normal(rng, (len(terms), len(self.within))) @ self.within
        measures = terms @ self.mean + np.exp(terms @ self.log_sd) * scores
        return np.exp(measures[:, 0]), measures[:, 1::2] + 1j * measures[:, 2::2]


@dataclass(frozen=True)
class LevelDistribution:
    """A size that differs between people, and between one person's fixations.

    `quantiles` are its values at `NORMAL_SCORES`, and `person_share` is the part of the scores'
    variance that lies between people.
    """

    quantiles: Array
    person_share: float

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """The sizes in one person's fixations."""
        person = rng.normal(0, self.person_share**0.5)
        scores = rng.normal(person, (1 - self.person_share) ** 0.5, count)
        return np.interp(scores, NORMAL_SCORES, self.quantiles)


@dataclass(frozen=True)
class LogNormal:
    median: float
    log_sd: float

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        return self.median * np.exp(self.log_sd * bounded_normal(rng, count))


@dataclass(frozen=True)
class SampleConstants:
    """All that is fitted, and the names of the `recordings` that it was fitted to."""

    recordings: list[str]
    saccade: ShapeDistribution
    oscillation: ShapeDistribution
    oscillation_share: float  # of saccades that have one
    microsaccades_per_s: float  # of fixation
    microsaccade_deg: LogNormal
    diffusion_deg2_s: LevelDistribution
    glide_deg_s: float  # the SD on each axis of the eye's velocity as a fixation begins
    glide_decay_ms: float
    noise_deg: LevelDistribution
    blink_closing_ms: LogNormal
    blink_closed_ms: LogNormal
    blink_opening_ms: LogNormal
    blink_error_deg: LogNormal  # as the pupil is lost, and as it is found again
    blink_slant_rad: float  # the SD of that error's direction about straight down

    def to_json(self) -> str:
        """One line for each constant, with arrays to five decimals."""
        lines = [
            f" {json.dumps(name)}: {json.dumps(value, default=lambda a: a.round(5).tolist())}"
            for name, value in ({"format": FORMAT} | asdict(self)).items()
        ]
        return "{\n" + ",\n".join(lines) + "\n}\n"


def read_constants(path: Path) -> SampleConstants:
    """Read what `gazeforage train samples` wrote."""
    try:
        stored = json.loads(path.read_bytes())
        del stored["format"]
        for name, kind in SampleConstants.__annotations__.items():
            if kind in (ShapeDistribution, LevelDistribution, LogNormal):
                parts = stored[name].items()
                stored[name] = kind(**{k: np.array(v) if np.ndim(v) else v for k, v in parts})
        return SampleConstants(**stored)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"{path} is not from `gazeforage train samples`: {error}") from None


@cache
def shipped_constants() -> SampleConstants:
    return read_constants(SHIPPED)
