"""The defaults and limits of a simulation, checked in one place."""

from dataclasses import dataclass
from numbers import Integral, Real

DEFAULT_SPAN_DEG = 33.0
DEFAULT_OBSERVERS = 15
DEFAULT_DURATION_S = 3.0
MAX_FIXATIONS_PER_IMAGE = 50_000_000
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


@dataclass(frozen=True)
class Viewing:
    """How many observers look, and for how long: `duration` in seconds, or `fixations`."""

    observers: int = DEFAULT_OBSERVERS
    duration: float | None = None
    fixations: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        checked: dict[str, float] = {
            "observers": whole_number("observers", self.observers, 1),
            "seed": whole_number("seed", self.seed, 0),
        }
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
        if checked["observers"] * each > MAX_FIXATIONS_PER_IMAGE:
            raise ValueError(
                f"that is more than {MAX_FIXATIONS_PER_IMAGE:,} fixations on one image; ask for "
                "fewer observers or shorter scanpaths"
            )
        for name, value in checked.items():
            object.__setattr__(self, name, value)
