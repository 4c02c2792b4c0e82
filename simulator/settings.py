"""The defaults and limits of a simulation, checked in one place."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

DEFAULT_SPAN_DEG = 33.0
DEFAULT_OBSERVERS = 15
DEFAULT_DURATION_S = 3.0
SEARCH_DURATION_S = 60.0  # a search ends by itself, usually long before this
MAX_FIXATIONS_PER_IMAGE = 50_000_000
TEMPERATURES = (0.05, 20.0)
MAX_HISTORY = 10_000
PROJECTIONS = ("flat", "equirectangular")
MOST_FIXATIONS_PER_SECOND = 5  # on average, for the size of a request


def pixels_per_degree(ppd: float | None, width: int, height: int) -> float:
    """`ppd`, checked; without it the longer side spans `DEFAULT_SPAN_DEG`."""
    if ppd is None:
        return max(width, height) / DEFAULT_SPAN_DEG
    if not isinstance(ppd, Real) or not 0.01 <= ppd <= 1e5:
        raise ValueError(f"ppd is pixels per degree, from 0.01 to 100,000; got {ppd!r}")
    return float(ppd)


def whole_number(name: str, value: object, lowest: int) -> int:
    if not isinstance(value, Integral) or not lowest <= int(value) < 2**63:
        raise ValueError(f"{name} must be a whole number, {lowest} or more; got {value!r}")
    return int(value)


def checked_temperature(temperature: object) -> float:
    least, most = TEMPERATURES
    if not isinstance(temperature, Real) or not least <= float(temperature) <= most:
        raise ValueError(
            f"temperature must be from {least} to {most:g}, where 1 is people's variety; "
            f"got {temperature!r}"
        )
    return float(temperature)


def check_on_image(name: str, points: ArrayLike, width: int, height: int) -> None:
    """Raise unless all rows of (x, y, ...) lie on an image of that size."""
    places = np.atleast_2d(points)[:, :2]
    if len(off := places[~((places >= 0) & (places < (width, height))).all(axis=1)]):
        raise ValueError(
            f"the {name} has the point ({off[0, 0]:g}, {off[0, 1]:g}), which is off the "
            f"{width}x{height} image; give x and y in its pixels, from the top left"
        )


def _numbers(values: Any) -> np.ndarray:
    try:
        return np.array(values, float)
    except (TypeError, ValueError):
        return np.zeros(0)


def _start(start: Any) -> tuple[float, ...]:
    if (point := _numbers(start)).shape != (2,) or not np.isfinite(point).all():
        raise ValueError(f"start is (x, y) in pixels; got {start!r}")
    return tuple(point.tolist())


def check_durations(durations_ms: np.ndarray) -> None:
    """Of a scanpath that the user gave. NaN stands for an unknown one."""
    known = np.nan_to_num(durations_ms, posinf=-1)
    if known.min(initial=0) < 0:
        raise ValueError("a history holds a negative duration, or an infinite one")
    if 0 < known.max(initial=0) < 10:
        raise ValueError("a history's durations look like seconds; give milliseconds")


def _history(history: Any) -> tuple[tuple[float, ...], ...]:
    rows = _numbers(history)
    if rows.ndim != 2 or rows.shape[1] not in (2, 3) or not 0 < len(rows) <= MAX_HISTORY:
        raise ValueError(
            f"history is up to {MAX_HISTORY:,} rows of (x, y) in pixels, or of (x, y, duration in "
            f"ms), from the fixation at onset on; got an array of shape {rows.shape}"
        )
    if not np.isfinite(rows[:, :2]).all():
        raise ValueError("history holds a position that is not a number")
    check_durations(rows[:, 2:])
    durations = np.nan_to_num(rows[:, 2]) if rows.shape[1] == 3 else np.zeros(len(rows))
    return tuple(map(tuple, np.column_stack([rows[:, :2], durations]).tolist()))


@dataclass(frozen=True)
class Viewing:
    """How many observers look, for how long and from where. `Scene.sample` explains the fields."""

    observers: int = DEFAULT_OBSERVERS
    duration: float | None = None
    fixations: int | None = None
    seed: int = 0
    start: tuple[float, ...] | None = None
    history: tuple[tuple[float, ...], ...] | None = None  # x, y and ms, which is 0 if unknown
    temperature: float = 1.0
    typical: bool = False
    projection: str = "flat"

    @property
    def spherical(self) -> bool:
        return self.projection == "equirectangular"

    @classmethod
    def of(cls, observers: int | None = None, searches: bool = False, **others: Any) -> "Viewing":
        """Without a number of `observers` there are 15, or one typical scanpath."""
        if searches and others.get("duration") is None and others.get("fixations") is None:
            others["duration"] = SEARCH_DURATION_S
        default = 1 if others.get("typical") else DEFAULT_OBSERVERS
        return cls(default if observers is None else observers, **others)

    def __post_init__(self) -> None:
        checked: dict[str, Any] = {
            "observers": whole_number("observers", self.observers, 1),
            "seed": whole_number("seed", self.seed, 0),
            "temperature": checked_temperature(self.temperature),
            "typical": bool(self.typical),
            "projection": (projection := str(self.projection).lower()),
        }
        if projection not in PROJECTIONS:
            raise ValueError(f"projection is {' or '.join(PROJECTIONS)}; got {self.projection!r}")
        if projection != "flat" and (self.typical or self.history is not None):
            raise ValueError("typical scanpaths and histories are for flat pictures")
        if self.start is not None:
            if self.history is not None:
                raise ValueError("give a start or a history, not both: a history has its own start")
            checked["start"] = _start(self.start)
        if self.history is not None:
            checked["history"] = _history(self.history)
        if self.fixations is not None:
            if self.duration is not None:
                raise ValueError("give a duration or a number of fixations, not both")
            each = checked["fixations"] = whole_number("fixations", self.fixations, 1)
        else:
            duration = DEFAULT_DURATION_S if self.duration is None else self.duration
            if not isinstance(duration, Real) or not duration > 0:
                raise ValueError(f"duration must be a positive number of seconds; got {duration!r}")
            checked["duration"] = float(duration)
            each = max(1, checked["duration"] * MOST_FIXATIONS_PER_SECOND)
        if (
            checked["observers"] * (each + len(checked.get("history", ())))
            > MAX_FIXATIONS_PER_IMAGE
        ):
            raise ValueError(
                f"that is more than {MAX_FIXATIONS_PER_IMAGE:,} fixations on one image; ask for "
                "fewer observers or shorter scanpaths"
            )
        for name, value in checked.items():
            object.__setattr__(self, name, value)
