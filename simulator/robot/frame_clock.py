"""The times of a live camera's frames, checked."""

import math
from numbers import Real
from time import monotonic
from typing import NamedTuple

LONGEST_RUN_S = 1e9
# In milliseconds, the frames of any camera up to 250 a second are this far apart.
LONG_INTERVAL, MOST_LONG_INTERVALS = 4.0, 2


class FrameClock(NamedTuple):
    """`span_s` holds the times of the first and the last frame, on the user's clock."""

    span_s: tuple[float, float] = (0.0, 0.0)
    started: bool = False
    wall_s: float | None = None  # when the last frame was given
    long_intervals: int = 0  # in a row, that did not pass on the wall clock

    @property
    def elapsed_s(self) -> float:
        return self.span_s[1] - self.span_s[0]

    def advanced(self, time_s: float | None, time_lapse: bool) -> "FrameClock":
        """The clock at the next frame, which was taken at `time_s`, or else now."""
        (first_s, last_s), wall_s = self.span_s, monotonic()
        waited_s = wall_s - (self.wall_s or wall_s)
        time_s = last_s + waited_s if time_s is None else time_s
        if not isinstance(time_s, Real) or not math.isfinite(time_s):
            raise ValueError(f"time must be a number of seconds; got {time_s!r}")
        if not self.started:
            return FrameClock((float(time_s), float(time_s)), True, wall_s)
        if not last_s <= time_s <= first_s + LONGEST_RUN_S:
            raise ValueError(
                f"time went from {last_s} to {time_s}; give seconds that do not run "
                "backwards, or call reset() when the clock starts again"
            )
        is_long = not time_lapse and time_s - last_s >= max(LONG_INTERVAL, 2 * waited_s)
        if is_long and self.long_intervals >= MOST_LONG_INTERVALS:
            raise ValueError(
                f"time went from {last_s} to {time_s}, and frames have been that far apart "
                "several times in a row. If these are milliseconds, give seconds and call "
                "reset(); for frames that really are, use Observer(time_lapse=True)"
            )
        return FrameClock(
            (first_s, float(time_s)), True, wall_s, is_long * (self.long_intervals + 1)
        )
