"""The numbers of a model beside its walk: how it watches, explores and searches."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self

from gazeforage.guidance.parameters import WalkParameters
from gazeforage.io.outputs import PathLike
from gazeforage.motion_cues import CUES, MOTION_CUES
from gazeforage.perception.motion.key_frames import MOST_PIXELS
from gazeforage.perception.stored_formats import Entries, StoredFormat, loading, read_json
from gazeforage.perception.targets.features import FEATURE_COUNT
from gazeforage.stopping import MARGIN_DEG

MAX_FILE_BYTES = 2**24


def _number(default: float, lowest: float, highest: float, meaning: str) -> Any:
    return field(default=float(default), metadata={"bounds": (lowest, highest), "meaning": meaning})


@dataclass(frozen=True, eq=False)
class Constants:
    """A group of numbers, each with its bounds and its meaning."""

    def __post_init__(self) -> None:
        for entry in fields(self):
            if "bounds" in entry.metadata:
                (lowest, highest), value = entry.metadata["bounds"], getattr(self, entry.name)
                if not lowest <= value <= highest:
                    raise ValueError(
                        f"{entry.name} must be between {lowest:g} and {highest:g}, not {value}"
                    )

    @classmethod
    def meanings(cls) -> dict[str, str]:
        """What each number does, by name."""
        return {entry.name: entry.metadata["meaning"] for entry in fields(cls) if entry.metadata}

    def to_dict(self) -> Entries:
        return asdict(self)

    @classmethod
    def from_dict(cls, stored: Any) -> Self:
        return cls(**{name: float(stored[name]) for name in cls.meanings()})


@dataclass(frozen=True, eq=False)
class Exploration(Constants):
    """How an eye on a pan-tilt head weighs unseen directions, and waits for the head."""

    new_view_worth: float = _number(10, 0, 1e6, "an unseen view's best value, over a view's mean")
    nearly_best: float = _number(0.9, 0, 1, "share of the best rate of new view that is as good")
    glance_ms: float = _number(60, 1, 1e4, "duration of a look at a new view")
    stop_s: float = _number(0.25, 1e-3, 60, "cost of a stop, beside the time to get there")
    usual_speed_deg_s: float = _number(120, 0.1, 1e4, "speed of a head that states none")
    unseen_weight: float = _number(0.01, 1e-6, 1, "weight of unseen places when not exploring")
    arrived_share: float = _number(0.04, 0, 1, "share of the field of view that counts as there")
    patience_s: float = _number(1, 0, 3600, "a head that gets no nearer for so long has arrived")
    progress_deg: float = _number(0.2, 0, 90, "how much nearer counts as nearer")
    look_away_s: float = _number(1, 0, 3600, "time allowed for each look away from a detection")
    decisiveness: float = _number(2, 0.1, 50, "power of the two worths in the odds of exploring")
    recall: float = _number(0, 0, 1, "weight of places out of view as a reason not to explore")
    peak_share: float = _number(0, 0, 1, "weight of a cell's best value, beside its mean value")
    certain_worth: float = _number(0, 0, 1e6, "worth of a value of 1; with 0, a view's mean is 1")
    value_power: float = _number(1, 0.1, 20, "power of a value, on the scale of certain_worth")

    @classmethod
    def from_dict(cls, stored: Any) -> Self:
        return cls(**{name: float(value) for name, value in stored.items()})


@dataclass(frozen=True, eq=False)
class Examination(Constants):
    """How the close looks of a `Search` change what is left to find."""

    fovea_radius_deg: float = _number(1, 0.01, 90, "radius that a look takes in")
    evidence_power: float = _number(8, 0, 100, "power of the share of value that a place keeps")
    least_chance: float = _number(0.015, 1e-6, 1, "chance below which a place gets no look")
    region_share: float = _number(0.65, 0.01, 1, "share of its peak at which a candidate ends")
    confirmed_share: float = _number(0.8, 0, 1, "value kept by a find away from the gaze")
    rejected_share: float = _number(0.15, 0, 1, "value kept by the rest of an examined window")
    group_chance: float = _number(0.5, 0, 1, "chance above which neighbours are examined too")
    gap_heights: float = _number(3, 0, 100, "how far those may be, in the candidate's heights")
    span_heights: float = _number(0.8, 0, 100, "how far a look reads along a find, in its heights")


@dataclass(frozen=True, eq=False)
class Searching(Constants):
    """How an observer with a task weighs places, and when its search ends.

    `readout` weighs `gazeforage.perception.targets.features.FEATURES` in the log of the guidance.
    """

    evidence_gain: float = _number(20, 0, 1e6, "value of a sure target, over that of other places")
    colour_weight: float = _number(2, 0, 10, "log guidance lost by a place of another colour")
    recognition_weight: float = _number(6, 0, 20, "log guidance added on a target known by kind")
    margin_deg: float = _number(MARGIN_DEG, 0, 90, "distance from a target's box that finds it")
    area_per_look_deg2: float = _number(
        20, 0.01, 1e6, "scene's area for each look before giving up"
    )
    fewest_looks: float = _number(8, 1, 1e4, "looks before giving up, however small the scene")
    patience_spread: float = _number(0.2, 0, 1, "spread of observers' log patience")
    readout: tuple[float, ...] = (0.0,) * FEATURE_COUNT

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.readout) != FEATURE_COUNT or not all(abs(w) < 1e6 for w in self.readout):
            raise ValueError(f"the readout must be {FEATURE_COUNT} modest numbers")

    @classmethod
    def from_dict(cls, stored: Any) -> Self:
        return replace(super().from_dict(stored), readout=tuple(map(float, stored["readout"])))


def _with_cues(version_1: Entries) -> Entries:
    """Version 1 had no cues and no capture, and left its times and sizes to the code."""
    timing = {"reaction_s": 0.2, "reaction_spread": 0, "motion_fades_s": 0.5, "still_after_s": 5}
    cues = {"cues": {}, "scene_tendencies": False, "capture_odds": 0}
    return version_1 | timing | cues | {"network_pixels": 544 * 306}


WATCHING_FORMAT = StoredFormat(
    "gazeforage-watching", "a fit to video", "an earlier release", [_with_cues]
)


@dataclass(frozen=True, eq=False)
class Watching(Constants):
    """How a model watches a scene in which things move.

    With motion m from 0 to 1, and M, saliency and value scaled to a mean of about 1, its maps are

        saliency + motion_saliency * M
        (value * (1 + motion_gain * m) + motion_value * M) * (1 + face_gain * face) * exp(E)

    where E is the sum of the `cues` of motion, each times its weight. A fit sets those weights,
    and leaves the three gains at 0. An onset captures a shift with the odds
    `capture_odds` times its surprise.

    `offsets` are added to the walk's weights, and `pause_ms` and `duration_quantiles` replace its
    own. With `scene_tendencies`, its reach and dwell maps are those of the scene's motion.
    `value_sources` names the value map on which they were fitted.
    """

    motion_saliency: float = _number(3.0, 0, 1e6, "weight of motion in the saliency map")
    motion_gain: float = _number(0.0, 0, 1e6, "how much motion multiplies the value")
    motion_value: float = _number(0.0, 0, 1e6, "value of motion by itself")
    face_gain: float = _number(0.0, 0, 1e6, "how much a face multiplies the value")
    cues: Mapping[str, float] = field(default_factory=dict)
    capture_odds: float = _number(0.0, 0, 1e6, "odds of capture by an onset of surprise 1")
    value_sources: tuple[str, ...] = ()
    offsets: Mapping[str, float] = field(default_factory=dict)
    scene_tendencies: bool = False
    pause_ms: float | None = None
    duration_quantiles: tuple[float, ...] = ()
    reaction_s: float = _number(0.2, 0.01, 60, "median time from a cut or an onset to a shift")
    reaction_spread: float = _number(0.0, 0, 2, "standard deviation of that time's logarithm")
    motion_fades_s: float = _number(0.5, 0.01, 60, "time constant of the motion map")
    still_after_s: float = _number(5.0, 0, 1e9, "time without motion after which a scene is still")
    network_pixels: float = _number(
        MOST_PIXELS, 96 * 96, MOST_PIXELS, "most pixels of a changing picture that the network sees"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, weight in self.cues.items():
            if name not in CUES or not math.isfinite(weight):
                raise ValueError(
                    f"cannot weigh the cue {name!r} by {weight}; give a number for any of "
                    f"{', '.join(CUES)}"
                )

    def capture_chance(self, surprise: float) -> float:
        """The chance that a shift goes to an onset of that surprise."""
        odds = self.capture_odds * surprise
        return odds / (1 + odds)

    def walk_from(self, still: WalkParameters) -> WalkParameters:
        """The walk in a moving scene, from the one on still images."""
        values = {name: still[name] + offset for name, offset in self.offsets.items()}
        if self.pause_ms is not None:
            values["pause_ms"] = self.pause_ms
        quantiles = self.duration_quantiles or still.duration_quantiles
        return replace(still.updated(values), duration_quantiles=quantiles)

    def motion_only(self) -> "Watching":
        """What holds for any walk: the pull of motion, without what was fitted with the walk."""
        cues = {name: weight for name, weight in self.cues.items() if name in MOTION_CUES}
        own_walk = replace(self, offsets={}, pause_ms=None, duration_quantiles=())
        return replace(own_walk, face_gain=0.0, cues=cues, scene_tendencies=False)

    def to_dict(self) -> Entries:
        return WATCHING_FORMAT.stamp | asdict(self)

    @classmethod
    def from_dict(cls, stored: Any) -> Self:
        stored = WATCHING_FORMAT.upgraded(stored)
        return replace(
            super().from_dict(stored),
            cues={name: float(weight) for name, weight in stored["cues"].items()},
            scene_tendencies=bool(stored["scene_tendencies"]),
            value_sources=tuple(map(str, stored["value_sources"])),
            offsets={name: float(offset) for name, offset in stored["offsets"].items()},
            pause_ms=None if stored["pause_ms"] is None else float(stored["pause_ms"]),
            duration_quantiles=tuple(map(float, stored["duration_quantiles"])),
        )

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a fit to video from a file of its own, as the first release wrote it."""
        with loading(path):
            return cls.from_dict(read_json(Path(path), MAX_FILE_BYTES))


WatchingLike = Watching | PathLike | None
