"""A model is data: the names of its maps' sources and the walk's parameters, in one JSON file."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from gazeforage.baselines import BASELINE_NAMES, baseline
from gazeforage.guidance.parameters import WalkParameters
from gazeforage.io.outputs import PathLike, replacing
from gazeforage.sources import GAZE_SOURCES, SOURCES

FORMAT, FORMAT_VERSION = "gazeforage-model", 1
ROLES = ("saliency", "value", "early_value", "text", "face", "reach", "dwell")
SHIPPED = Path(__file__).parent / "assets"
MAX_FILE_BYTES = 2**24
MAX_OBSERVER_KINDS = 256


@dataclass(frozen=True, eq=False)
class Model:
    """Each role's map is the product of its `sources`; a role without any is flat."""

    name: str
    sources: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    walk: WalkParameters = field(default_factory=WalkParameters)
    description: str = ""

    def __post_init__(self) -> None:
        for role, names in self.sources.items():
            if role not in ROLES:
                raise ValueError(f"unknown map {role!r}; the maps are {', '.join(ROLES)}")
            known = [*SOURCES, *(GAZE_SOURCES if role == "saliency" else ())]
            if unknown := [name for name in names if name not in known]:
                raise ValueError(f"{role} cannot come from {unknown[0]!r}; use {', '.join(known)}")

    def with_parameters(self, values: Mapping[str, float]) -> "Model":
        """A copy with other values, such as `{"flight_alpha": 1.5, "all.inhibition": -2}`."""
        return replace(self, walk=self.walk.updated(values))

    def without(self, *parts: str) -> "Model":
        """A copy with these terms or contexts switched off."""
        return replace(self, walk=self.walk.without(*parts))

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "version": FORMAT_VERSION,
            "name": self.name,
            "description": self.description,
            "sources": {role: list(names) for role, names in self.sources.items()},
            "parameters": dict(self.walk.values),
            "observers": [dict(offsets) for offsets in self.walk.observers],
            "duration_quantiles": list(self.walk.duration_quantiles),
        }

    @classmethod
    def from_dict(cls, stored: Any) -> "Model":
        if not isinstance(stored, dict) or stored.get("format") != FORMAT:
            raise ValueError("it is not a gazeforage model; `gazeforage fit` writes one")
        if stored.get("version") != FORMAT_VERSION:
            raise ValueError(
                f"it has format version {stored.get('version')!r} and this release reads "
                f"{FORMAT_VERSION}; upgrade gazeforage"
            )
        try:
            if len(stored["observers"]) > MAX_OBSERVER_KINDS:
                raise ValueError(f"it has more than {MAX_OBSERVER_KINDS} kinds of observer")
            values, *observers = (
                {name: float(value) for name, value in named.items()}
                for named in (stored["parameters"], *stored["observers"])
            )
            quantiles = tuple(map(float, stored["duration_quantiles"]))
            sources = {role: tuple(map(str, names)) for role, names in stored["sources"].items()}
            walk = WalkParameters(values, tuple(observers), quantiles)
            return cls(str(stored["name"]), sources, walk, str(stored.get("description", "")))
        except KeyError as error:
            raise ValueError(f"it lacks the entry {error}") from None
        except (TypeError, AttributeError, OverflowError) as error:
            raise ValueError(f"an entry is of the wrong kind ({error})") from None

    @cached_property
    def fingerprint(self) -> str:
        """A digest that differs between any two models."""
        return hashlib.sha256(json.dumps(self.to_dict(), sort_keys=True).encode()).hexdigest()[:16]

    def save(self, path: PathLike) -> None:
        with replacing(path) as scratch:
            scratch.write_text(json.dumps(self.to_dict(), indent=1) + "\n", encoding="utf-8")


ModelLike = Model | PathLike


def model_names() -> list[str]:
    return sorted([*BASELINE_NAMES, *(path.stem for path in SHIPPED.glob("*.model"))])


def load_model(model: ModelLike) -> Model:
    """A shipped model by name, or a model's file."""
    if isinstance(model, Model):
        return model
    if isinstance(model, str) and (parts := baseline(model.lower())):
        return Model(model.lower(), *parts)
    if isinstance(model, str) and model.lower() in model_names():
        return _shipped(model.lower())
    if not Path(model).is_file():
        raise ValueError(
            f"no model {str(model)!r}; give a file or one of {', '.join(model_names())}"
        )
    return _read(Path(model))


@cache
def _shipped(name: str) -> Model:
    return _read(SHIPPED / f"{name}.model")


def _read(path: Path) -> Model:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ValueError(f"it is larger than any model ({MAX_FILE_BYTES >> 20} MB)")
        return Model.from_dict(json.loads(path.read_bytes()))
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ValueError(f"{path} is not a model's file, or is damaged: {error}") from None
    except ValueError as error:
        raise ValueError(f"cannot load {path}: {error}") from None
