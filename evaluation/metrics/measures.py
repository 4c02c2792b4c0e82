"""Scanpaths as flat arrays, and what is measured on them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from gazeforage.evaluation.recordings.datasets import Dataset

RETURN_RADIUS_DEG = 1.0
RETURN_MEMORY = 20
LONG_SACCADE_DEG = 10.0
TAIL_SHARE = 0.1


@dataclass(frozen=True)
class ScanpathArrays:
    """Scanpath k is rows `starts[k]:starts[k + 1]`, made by `person[k]` on image `image[k]`."""

    points_deg: np.ndarray
    duration_ms: np.ndarray
    joined: np.ndarray  # whether a saccade leads to this row from the one before
    starts: np.ndarray
    image: np.ndarray
    person: np.ndarray

    @classmethod
    def of(cls, dataset: Dataset, images: pd.Index) -> "ScanpathArrays":
        """The data set in degrees, with its images numbered by their place in `images`."""
        rows = dataset.fixations
        scale = dataset.images["pixels_per_degree"].reindex(rows["image"]).to_numpy(float)
        keys = rows[["image", "observer"]]
        first = (keys != keys.shift()).any(axis=1).to_numpy()
        return cls(
            rows[["x", "y"]].to_numpy(float) / scale[:, None],
            rows["duration_ms"].to_numpy(float),
            (rows["index"].diff() == 1).to_numpy() & ~first,
            np.append(np.flatnonzero(first), len(rows)),
            images.get_indexer(rows["image"][first]),
            pd.factorize(dataset.people()[first], sort=True)[0],
        )

    def __len__(self) -> int:
        return len(self.image)

    @cached_property
    def owner(self) -> np.ndarray:
        """The scanpath of every row."""
        return np.repeat(np.arange(len(self)), np.diff(self.starts))

    @property
    def place(self) -> np.ndarray:
        """Every row's place in its scanpath, from 0."""
        return np.arange(len(self.joined)) - self.starts[self.owner]

    @property
    def gaps(self) -> int:
        """How often no saccade joins two successive fixations of a scanpath."""
        return int((~self.joined).sum()) - len(self)

    def rows(self, chosen: np.ndarray, longest: int | None = None) -> np.ndarray:
        """The rows of some scanpaths, one after the other, and at most `longest` of each."""
        lengths = (self.starts[chosen + 1] - self.starts[chosen]).clip(0, longest)
        offsets = self.starts[chosen] - (np.cumsum(lengths) - lengths)
        return np.repeat(offsets, lengths) + np.arange(lengths.sum())

    def take(self, chosen: np.ndarray, longest: int | None = None) -> "ScanpathArrays":
        rows = self.rows(chosen, longest)
        return replace(
            self,
            points_deg=self.points_deg[rows],
            duration_ms=self.duration_ms[rows],
            joined=self.joined[rows],
            starts=np.append(0, np.cumsum(np.diff(self.starts)[chosen].clip(0, longest))),
            image=self.image[chosen],
            person=self.person[chosen],
        )

    def sums(self, values: np.ndarray) -> np.ndarray:
        """The sum over each scanpath of `values`, which has a row for each fixation."""
        return np.add.reduceat(values, self.starts[:-1])

    def by_image(self, count: int) -> list[np.ndarray]:
        order = np.argsort(self.image, kind="stable")
        return np.split(order, np.searchsorted(self.image[order], np.arange(1, count)))

    def shifts(self) -> np.ndarray:
        """The saccade that leads to each row, as a complex number with y up; NaN for none."""
        points = self.points_deg[:, 0] - 1j * self.points_deg[:, 1]
        return np.where(self.joined, points - np.roll(points, 1), np.nan)


def amplitudes(paths: ScanpathArrays) -> np.ndarray:
    return abs(paths.shifts())


def directions(paths: ScanpathArrays) -> np.ndarray:
    """Degrees anticlockwise from the right, in [-180, 180)."""
    shifts = paths.shifts()
    return np.where(shifts == 0, np.nan, (np.angle(shifts, deg=True) + 180) % 360 - 180)


def turns(paths: ScanpathArrays) -> np.ndarray:
    """The angle between successive saccades: 0 goes straight on and 180 straight back."""
    heading = directions(paths)
    return abs((heading - np.roll(heading, 1) + 180) % 360 - 180)


class Measure(NamedTuple):
    label: str
    unit: str
    of: Callable[[ScanpathArrays], np.ndarray]  # one value for each row, NaN where it is undefined


MEASURES = {
    "amplitude": Measure("Saccade amplitude", "deg", amplitudes),
    "duration": Measure("Fixation duration", "ms", lambda paths: paths.duration_ms),
    "direction": Measure("Saccade direction", "deg", directions),
    "turn": Measure("Turn angle", "deg", turns),
}


class Measured(NamedTuple):
    """A measure's defined values, with the scanpath of each."""

    values: np.ndarray
    owner: np.ndarray


def sample(paths: ScanpathArrays, measure: str) -> Measured:
    values = MEASURES[measure].of(paths)
    defined = ~np.isnan(values)
    # Rounding keeps values that are equal in pixels equal in degrees.
    return Measured(values[defined].round(9), paths.owner[defined])


def returns(paths: ScanpathArrays) -> dict[str, np.ndarray]:
    """Whether the saccade to each row goes back to the fixation before last, or to a recent one."""
    points, place = paths.points_deg @ [1, 1j], paths.place

    def near(lag: int) -> np.ndarray:
        return (place >= lag) & (abs(points - np.roll(points, lag)) <= RETURN_RADIUS_DEG)

    leaves = ~near(1)
    earlier = np.zeros(len(points), bool)
    for lag in range(2, min(RETURN_MEMORY, place.max(initial=0)) + 1):
        earlier |= near(lag)
    return {
        "immediate": np.where(paths.joined & np.roll(paths.joined, 1), near(2) & leaves, np.nan),
        "any": np.where(paths.joined & (place >= 2), earlier & leaves, np.nan),
    }


def trial_measures(paths: ScanpathArrays, sizes_deg: np.ndarray) -> pd.DataFrame:
    """A row for each scanpath. `sizes_deg` is by image."""
    off_centre = paths.points_deg - sizes_deg[paths.image[paths.owner]] / 2
    by_fixation = {
        "amplitude_deg": amplitudes(paths),
        "duration_ms": paths.duration_ms,
        "turn_deg": turns(paths),
        "return_share": returns(paths)["any"],
        "off_centre_deg": np.hypot(*off_centre.T),
    }
    means = pd.DataFrame(by_fixation).groupby(paths.owner).mean()
    return means.assign(fixations=np.diff(paths.starts))[["fixations", *by_fixation]]


def tail(amplitude_deg: np.ndarray) -> dict[str, float]:
    """Quantiles, the share of long saccades, and Hill's exponent of the longest tenth."""
    median, p90, p99 = (
        np.quantile(amplitude_deg, [0.5, 1 - TAIL_SHARE, 0.99]).tolist()
        if amplitude_deg.size
        else [np.nan] * 3
    )
    longest = amplitude_deg[amplitude_deg > p90]
    return {
        "median_deg": median,
        "p90_deg": p90,
        "p99_deg": p99,
        "long_share": mean(amplitude_deg > LONG_SACCADE_DEG),
        "exponent": 1 / mean(np.log(longest / p90)) if len(longest) >= 10 and p90 else np.nan,
    }


def binned_tails(edges: np.ndarray, ecdfs: np.ndarray) -> dict[str, np.ndarray]:
    """`tail` for each column of cumulative shares at `edges`, as in bootstrap samples."""
    median, p90, p99 = (edges[(ecdfs < q).sum(axis=0)] for q in (0.5, 1 - TAIL_SHARE, 0.99))
    shares = np.diff(ecdfs, axis=0, prepend=0)
    longest = shares * (edges[:, None] > p90)
    with np.errstate(all="ignore"):
        excess = np.nansum(longest * np.log(edges[:, None] / p90), axis=0)
        exponent = longest.sum(axis=0) / excess
    long_share = shares[edges > LONG_SACCADE_DEG].sum(axis=0)
    names = ("median_deg", "p90_deg", "p99_deg", "long_share", "exponent")
    stacked = np.where(np.isnan(ecdfs[-1]), np.nan, [median, p90, p99, long_share, exponent])
    return dict(zip(names, stacked, strict=True))


def mean(values: np.ndarray) -> float:
    """The mean of the defined values; NaN if there are none."""
    defined = values[~np.isnan(values)]
    return float(defined.mean()) if defined.size else np.nan
