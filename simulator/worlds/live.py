"""What the worlds of a live camera have in common, beyond the loop's needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from gazeforage.guidance.eye import Eye
from gazeforage.guidance.landscape import LANDSCAPES, Landscape
from gazeforage.guidance.priority import Priority, Weights
from gazeforage.guidance.proto_objects import MAX_OBJECTS, ProtoObject
from gazeforage.loop import World
from gazeforage.perception.motion.key_frames import Change
from gazeforage.worlds.boxes import Boxes, HeldBox
from gazeforage.worlds.frame_maps import Stream

Doubles = NDArray[np.float64]


class Aim(NamedTuple):
    """Where an eye's target is in the present frame. `Gaze` explains the fields."""

    x: float
    y: float
    proto_objects: tuple[ProtoObject, ...]
    in_view: bool = True
    arrived: bool = True
    exploring: bool = False
    ray: tuple[float, float, float] | None = None
    known_worth: float | None = None
    new_view_worth: float | None = None


@dataclass(frozen=True, eq=False)
class ObserverMaps:
    """What an observer would go by if its fixation ended now. Each map is (rows, columns).

    Attributes
    ----------
    saliency, value
        The two landscapes, each with a mean of about 1.
    depletion, object_depletion
        What looks have left at places and on proto-objects: each adds 1, which then fades.
    memory
        How well each cell is known, from 1 (just seen) to 0 (unseen or forgotten).
    priority
        The product of the joints' ranges, your mask and your priorities. Its zeros forbid.
    next_gaze
        The chance that the next target lies in each cell. It sums to 1.
    extent
        (left, right, bottom, top), as Matplotlib's `imshow` takes it: the frame in pixels or, for
        a head that turns, pan and tilt in degrees.
    chance_of_exploring
        The part of `next_gaze` that is a turn to a new view.
    """

    saliency: Weights
    value: Weights
    depletion: Weights
    object_depletion: Weights
    memory: Weights
    priority: Weights
    next_gaze: Doubles
    extent: tuple[float, float, float, float]
    chance_of_exploring: float


class LiveWorld(World, Protocol):
    """A world with one eye, which a user steers from step to step."""

    stream: Stream
    boxes: Boxes
    in_range: Priority  # the cells that the head can point at
    standing: Priority  # those times the user's mask and standing priority

    def open_eye(self, seed: int, observer: int) -> Eye:
        """The eye, at its fixation at onset."""

    def steer(self, pose: Doubles | None, priority: Weights | None) -> None:
        """Take the pose of the coming frame, and a priority for that frame alone."""

    def advance(self, frame: NDArray[np.uint8], time_s: float, eyes: Sequence[Eye]) -> Change:
        """Take the next frame."""

    def take_boxes(self, found: list[HeldBox], eye: Eye) -> None:
        """Take a detector's report on the last frame, and keep the gaze on the box that it has."""

    def enforce_priority(self, eyes: Sequence[Eye], time_s: float) -> None:
        """End a fixation that lies where the gaze may not be."""

    def forget_values(self) -> None:
        """Drop what was perceived for another task."""

    def aim(self, eye: Eye) -> Aim:
        """The eye's target in the last frame."""

    def forecast(self, eye: Eye) -> ObserverMaps:
        """The maps of a shift by this eye, which is a copy. The world stays as it is."""


def maps_of_shift(eye: Eye, options: list[tuple[float, Landscape]]) -> dict[str, np.ndarray]:
    """The eye's part of `ObserverMaps`, for landscapes that each have a chance."""
    eye.deplete(landscape := options[0][1], real_time=True)
    return {
        **{name: landscape.height(name) for name in LANDSCAPES},
        "depletion": eye.depletion,
        "object_depletion": eye.object_depletion,
        "next_gaze": np.sum([chance * eye.shift_chances(one) for chance, one in options], axis=0),
    }


def object_table(objects: list[ProtoObject]) -> Doubles:
    """A row for each proto-object, then rows of zeros."""
    table = np.zeros((MAX_OBJECTS, len(ProtoObject._fields)))
    table[: len(objects)] = np.reshape(objects, (-1, table.shape[1]))
    return table


def objects_at(
    table: Doubles, pixels: Doubles, shown: NDArray[np.bool_]
) -> tuple[ProtoObject, ...]:
    """The table's objects that are `shown`, with their middles at `pixels`."""
    rows = np.column_stack([table[:, 0], pixels, table[:, 3:]])[shown & (table[:, 0] > 0)]
    return tuple(ProtoObject(int(label), *rest) for label, *rest in rows.tolist())


def object_middles(table: Doubles) -> Doubles:
    return table[:, 1:3]
