"""How a model watches moving pictures: what motion adds, and how its walk differs."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from gazeforage.guidance.parameters import WalkParameters
from gazeforage.io.outputs import PathLike, replacing
from gazeforage.model import SHIPPED, Model

FORMAT, FORMAT_VERSION = "gazeforage-watching", 1
GAINS = ("motion_saliency", "motion_gain", "motion_value", "face_gain")
SHIPPED_FILE = SHIPPED / "watching.json"


@dataclass(frozen=True, eq=False)
class Watching:
    """With motion m from 0 to 1, and M, saliency and value scaled to a mean of about 1:

        saliency + motion_saliency * M
        (value * (1 + motion_gain * m) + motion_value * M) * (1 + face_gain * face)

    `offsets` are added to the walk's weights. They were fitted on the value map of
    `value_sources`, and mean nothing on another.
    """

    motion_saliency: float = 3.0
    motion_gain: float = 0.0
    motion_value: float = 0.0
    face_gain: float = 0.0
    value_sources: tuple[str, ...] = ()
    offsets: Mapping[str, float] = field(default_factory=dict)
    pause_ms: float | None = None
    duration_quantiles: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        for name in GAINS:
            if not 0 <= getattr(self, name) <= 1e6:
                raise ValueError(f"{name} must be between 0 and 1e6, not {getattr(self, name)}")

    def walk_of(self, model: Model) -> WalkParameters:
        values = {name: model.walk[name] + offset for name, offset in self.offsets.items()}
        if self.pause_ms is not None:
            values["pause_ms"] = self.pause_ms
        quantiles = self.duration_quantiles or model.walk.duration_quantiles
        return replace(model.walk.updated(values), duration_quantiles=quantiles)

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT, "version": FORMAT_VERSION, **asdict(self)}

    @classmethod
    def from_dict(cls, stored: Any) -> "Watching":
        try:
            if (stored["format"], stored["version"]) != (FORMAT, FORMAT_VERSION):
                raise ValueError(f"it is not of format {FORMAT} {FORMAT_VERSION}")
            return cls(
                **{name: float(stored[name]) for name in GAINS},
                value_sources=tuple(map(str, stored["value_sources"])),
                offsets={name: float(offset) for name, offset in stored["offsets"].items()},
                pause_ms=None if stored["pause_ms"] is None else float(stored["pause_ms"]),
                duration_quantiles=tuple(map(float, stored["duration_quantiles"])),
            )
        except (KeyError, TypeError, AttributeError, OverflowError) as error:
            raise ValueError(f"an entry is missing or of the wrong kind ({error})") from None

    def save(self, path: PathLike) -> None:
        with replacing(path) as scratch:
            scratch.write_text(json.dumps(self.to_dict(), indent=1) + "\n", encoding="utf-8")

    @classmethod
    def load(cls, path: PathLike) -> "Watching":
        try:
            return cls.from_dict(json.loads(Path(path).read_bytes()))
        except (ValueError, RecursionError) as error:
            raise ValueError(
                f"cannot load {path}: {error}; `gazeforage train video` writes such a file"
            ) from None


WatchingLike = Watching | PathLike | None


def watching_for(model: Model, watching: WatchingLike = None) -> Watching:
    """What was asked for; or else the shipped fit, if it was made on this model's value map."""
    if watching is not None:
        return watching if isinstance(watching, Watching) else Watching.load(watching)
    fitted = _shipped()
    return fitted if fitted.value_sources == model.sources.get("value") else Watching()


@cache
def _shipped() -> Watching:
    return Watching.load(SHIPPED_FILE)
