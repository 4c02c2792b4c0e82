"""A model is data: the names of its maps' sources and all of its numbers, in one JSON file."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from gazeforage.baselines import baseline
from gazeforage.catalogue import OTHER_NAMES, SHIPPED, model_names
from gazeforage.constants import (
    MAX_FILE_BYTES,
    Examination,
    Exploration,
    Searching,
    Watching,
    WatchingLike,
)
from gazeforage.guidance.parameters import WalkParameters
from gazeforage.io.outputs import OutputGuard, PathLike, own_format
from gazeforage.perception.images import ImageSource
from gazeforage.perception.network import network_digest
from gazeforage.perception.signatures import SIGNATURE
from gazeforage.perception.stored_formats import Entries, StoredFormat, loading, read_json
from gazeforage.perception.targets.target import TargetLike
from gazeforage.sources import GAZE_SOURCES, SOURCES, WITHOUT_NETWORK
from gazeforage.task import TASK_SOURCES, Task

ROLES = ("saliency", "value", "early_value", "text", "face", "reach", "dwell")
MAX_OBSERVER_KINDS = 256
FIRST_NETWORK = "d7f2ab2fe712"  # of all files before version 3


def _with_constants(version_1: Entries) -> Entries:
    """Version 1 left these to the code, which let motion add to the network's value map."""
    watching = Watching()
    if version_1["sources"].get("value") == ["network_late"]:
        watching = Watching(motion_gain=7.14, motion_value=0.6, value_sources=("network_late",))
    return version_1 | {
        "watching": watching.to_dict(),
        "exploration": Exploration().to_dict(),
        "examination": Examination().to_dict(),
        "learnt_images": [],
    }


def _with_network(version_2: Entries) -> Entries:
    return version_2 | {"network": FIRST_NETWORK if _use_network(version_2["sources"]) else ""}


def _searching(stored: Entries) -> Searching:
    """A readout weighs one network's channels, so that of another gives way to the shipped one."""
    entries = stored["searching"]
    if stored["network"] not in ("", network_digest()):
        shipped = read_json(SHIPPED / "search.model", MAX_FILE_BYTES)["searching"]
        entries = entries | {"readout": shipped["readout"]}
    return Searching.from_dict(entries)


def _use_network(sources: Mapping[str, Sequence[str]]) -> bool:
    return any(name not in WITHOUT_NETWORK for names in sources.values() for name in names)


MODEL_FORMAT = StoredFormat(
    "gazeforage-model", "a gazeforage model", "`gazeforage fit`", [_with_constants, _with_network]
)


@dataclass(frozen=True, eq=False)
class Model:
    """Which maps an observer has, and how it moves its eyes over them.

    Parameters
    ----------
    name, description
        What records and reports call it.
    sources
        For each role, such as "value", the maps whose product it is. A role without any is flat.
    walk
        The weights, kernels and durations of the walk, and its observer types.
    watching, exploration, examination
        The constants for moving scenes, for a pan-tilt head and for `Search`.
    learnt_images
        The signatures of the images that the walk was fitted on.
    searching
        The constants for a task, if the model `searches`.
    network
        The digest of the network on whose maps the walk was fitted, or "" if there was none.
    task
        What it is looking for. `model_for` sets that for a run, and no file holds it.

    Examples
    --------
    >>> model = load_model("human").with_parameters({"flight_alpha": 1.5})
    >>> model.walk["flight_alpha"], model.foveates
    (1.5, False)
    """

    name: str
    sources: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    walk: WalkParameters = field(default_factory=WalkParameters)
    description: str = ""
    watching: Watching = field(default_factory=Watching)
    exploration: Exploration = field(default_factory=Exploration)
    examination: Examination = field(default_factory=Examination)
    learnt_images: tuple[str, ...] = ()
    searching: Searching = field(default_factory=Searching)
    task: Task | None = None
    network: str = ""

    def __post_init__(self) -> None:
        if not all(map(SIGNATURE.fullmatch, self.learnt_images)):
            raise ValueError("learnt_images holds something other than images' signatures")
        for role, names in self.sources.items():
            if role not in ROLES:
                raise ValueError(f"unknown map {role!r}; the maps are {', '.join(ROLES)}")
            known = [*SOURCES, *TASK_SOURCES, *(GAZE_SOURCES if role == "saliency" else ())]
            if unknown := [name for name in names if name not in known]:
                raise ValueError(f"{role} cannot come from {unknown[0]!r}; use {', '.join(known)}")

    @property
    def foveates(self) -> bool:
        """Whether its saliency is computed anew at each fixation, from the foveated image."""
        return any(name in GAZE_SOURCES for name in self.sources.get("saliency", ()))

    @property
    def searches(self) -> bool:
        """Whether its maps come from a task, so that it needs a target."""
        return any(name in TASK_SOURCES for names in self.sources.values() for name in names)

    @property
    def is_of_other_network(self) -> bool:
        """Whether it was fitted on another network than the one that it now runs on."""
        return bool(self.network) and self.network != network_digest()

    def fitted_here(self) -> "Model":
        """A copy which records that it was fitted on the shipped network, if it uses that."""
        return replace(self, network=network_digest() if _use_network(self.sources) else "")

    @property
    def constant_groups(self) -> tuple[str, ...]:
        """The names of the groups of constants that it has."""
        return ("watching", "exploration", "examination", *["searching"] * self.searches)

    @cached_property
    def moving_walk(self) -> WalkParameters:
        """The walk in a scene where things move."""
        return self.watching.walk_from(self.walk)

    def on_frame(self, is_moving: bool) -> tuple[WalkParameters, Watching]:
        """The walk and the fit to video that hold in a moving scene, or in a still one."""
        if is_moving:
            return self.moving_walk, self.watching
        return self.walk, self.watching.motion_only()

    def with_parameters(self, values: Mapping[str, float]) -> "Model":
        """A copy with other values.

        Parameters
        ----------
        values
            By name: the walk's, such as "flight_alpha" or "all.inhibition", or a group's, such
            as "exploration.glance_ms".
        """
        changes: dict[str, Any] = {}
        of_walk = {}
        for name, value in values.items():
            group, _, constant = name.partition(".")
            if group not in self.constant_groups:
                of_walk[name] = value
                continue
            constants = changes.get(group, getattr(self, group))
            if constant not in (known := constants.meanings()):
                raise ValueError(f"unknown parameter {name!r}; {group} has {', '.join(known)}")
            changes[group] = replace(constants, **{constant: value})
        return replace(self, walk=self.walk.updated(of_walk), **changes)

    def without(self, *parts: str) -> "Model":
        """A copy with these terms, such as "momentum", or contexts, such as "@first", left out."""
        offsets = WalkParameters(self.watching.offsets).without(*parts).values
        watching = replace(self.watching, offsets=offsets)
        return replace(self, walk=self.walk.without(*parts), watching=watching)

    def for_warming_up(self) -> "Model":
        """Itself or, if it searches, a copy whose target takes no time to perceive."""
        return model_for(self, find=np.zeros((1, 1))) if self.searches else self

    def with_watching(self, watching: WatchingLike) -> "Model":
        """A copy with that fit to video, or the one in that file. None leaves its own."""
        if watching is None:
            return self
        fit = watching if isinstance(watching, Watching) else Watching.load(watching)
        return replace(self, watching=fit)

    def to_dict(self) -> Entries:
        """The entries of its file."""
        return MODEL_FORMAT.stamp | {
            "name": self.name,
            "description": self.description,
            "sources": {role: list(names) for role, names in self.sources.items()},
            "network": self.network,
            "parameters": dict(self.walk.values),
            "fixed": list(self.walk.fixed),
            "observers": [dict(offsets) for offsets in self.walk.observers],
            "duration_quantiles": list(self.walk.duration_quantiles),
            **{group: getattr(self, group).to_dict() for group in self.constant_groups},
            "learnt_images": list(self.learnt_images),
        }

    @classmethod
    def from_dict(cls, stored: Any, source: object = "the model") -> "Model":
        """From the entries of a file of any version. Errors name the `source`."""
        with loading(source):
            stored = MODEL_FORMAT.upgraded(stored)
            if len(stored["observers"]) > MAX_OBSERVER_KINDS:
                raise ValueError(f"it has more than {MAX_OBSERVER_KINDS} kinds of observer")
            values, *observers = (
                {name: float(value) for name, value in named.items()}
                for named in (stored["parameters"], *stored["observers"])
            )
            quantiles = tuple(map(float, stored["duration_quantiles"]))
            fixed = tuple(map(str, stored.get("fixed", ())))
            model = cls(
                str(stored["name"]),
                {role: tuple(map(str, names)) for role, names in stored["sources"].items()},
                WalkParameters(values, tuple(observers), quantiles, fixed),
                str(stored.get("description", "")),
                Watching.from_dict(stored["watching"]),
                Exploration.from_dict(stored["exploration"]),
                Examination.from_dict(stored["examination"]),
                tuple(map(str, stored["learnt_images"])),
                network=str(stored["network"]),
            )
            if model.searches:
                model = replace(model, searching=_searching(stored))
            model.watching.walk_from(model.walk)  # a wrong offset shows now, and not in a video
            return model

    @cached_property
    def fingerprint(self) -> str:
        """A digest that differs between any two models."""
        return hashlib.sha256(json.dumps(self.to_dict(), sort_keys=True).encode()).hexdigest()[:16]

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write the model as JSON. Without `force`, only another model's file is replaced."""
        with OutputGuard(force=force).writing(path, MODEL_FILE) as scratch:
            scratch.write_text(json.dumps(self.to_dict(), indent=1) + "\n", encoding="utf-8")


MODEL_FILE = own_format(MODEL_FORMAT.name)
ModelLike = Model | PathLike


def load_model(model: ModelLike) -> Model:
    """A shipped model or a baseline by name, or the model in a file.

    Parameters
    ----------
    model
        A name such as "human", "paper", "text" or "centre", a path, or a `Model`.

    Examples
    --------
    >>> load_model("paper").sources["value"]
    ('rvm_text', 'gist')
    """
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


def model_for(
    model: ModelLike | None, find: TargetLike | None = None, cue: ImageSource | None = None
) -> Model:
    """The model for a run, with its task: by default `search` with a target, and else `human`."""
    task = Task.of(find, cue)
    loaded = load_model(("search" if task else "human") if model is None else model)
    if task and not loaded.searches:
        raise ValueError(
            f"the model {loaded.name} views freely and would ignore the target; leave the model "
            "out, or give `search` or one that was fitted from it"
        )
    if loaded.searches and not (task or loaded.task):
        raise ValueError(
            f"the model {loaded.name} needs a target: give --cue IMAGE or --find WORD (cue= or "
            "find= in Python), or a data set with targets.csv"
        )
    return replace(loaded, task=task) if task else loaded


@cache
def _shipped(name: str) -> Model:
    if name in OTHER_NAMES:
        return replace(_shipped(OTHER_NAMES[name]), name=name)
    return _read(SHIPPED / f"{name}.model")


def _read(path: Path) -> Model:
    with loading(path):
        stored = read_json(path, MAX_FILE_BYTES)
    return Model.from_dict(stored, path)
