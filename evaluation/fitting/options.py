"""The choices of a fit."""

from collections.abc import Collection
from dataclasses import dataclass

from gazeforage.evaluation.fitting.free_parameters import FEW_PARAMETERS, has_few_parameters
from gazeforage.evaluation.fitting.groups import EACH_OBSERVER
from gazeforage.evaluation.fitting.matching import Matching
from gazeforage.evaluation.fitting.shifts import TOLERANCE
from gazeforage.guidance.parameters import TIMING_SHAPES
from gazeforage.io.delimited import column_key
from gazeforage.model import Model

MOST_FOLDS = 20
LONGEST_VIEWING_S = 3600


@dataclass(frozen=True)
class FitOptions:
    """See `gazeforage.fit`. `rounds` bounds the steps of the first, rough fit; see
    `ShiftFit` for the `tolerance`."""

    by: str | None = None
    folds: int | None = None
    viewing_time: float | None = None
    hold: Collection[str] = ()
    matching: Matching | None = None
    rounds: int = 12
    tolerance: float = TOLERANCE

    def __post_init__(self) -> None:
        if self.viewing_time is not None and not 0 < self.viewing_time <= LONGEST_VIEWING_S:
            raise ValueError(
                f"the viewing time is in seconds, from 0 to {LONGEST_VIEWING_S}; "
                f"got {self.viewing_time}"
            )
        if self.folds is not None and self.folds not in range(2, MOST_FOLDS + 1):
            raise ValueError(f"the number of folds is from 2 to {MOST_FOLDS}; got {self.folds}")
        if self.by is not None and self.matching:
            raise ValueError(
                "matching statistics moves parameters from their estimates, so groups cannot be "
                "compared with it; leave out --by or --match-statistics"
            )

    @property
    def by_observer(self) -> bool:
        return self.by is not None and column_key(self.by) == EACH_OBSERVER

    def check(self, start: Model) -> None:
        """Raise unless the options suit the model to start from."""
        if unknown := set(self.hold) - {*start.walk.values, *TIMING_SHAPES}:
            raise ValueError(
                f"cannot hold {min(unknown)}: {start.name} has no such parameter; "
                "`gazeforage model` lists a model's parameters"
            )
        if self.by is not None and not has_few_parameters(start.walk):
            raise ValueError(
                f"{start.name} has too many overlapping parameters to compare between groups; "
                f"use --model levy, or another model with at most {FEW_PARAMETERS}"
            )
