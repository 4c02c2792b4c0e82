"""What the worlds of a live camera have in common, beyond the loop's needs."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from gazeforage.guidance.eye import Eye
from gazeforage.guidance.priority import Priority, Weights
from gazeforage.guidance.proto_objects import MAX_OBJECTS, ProtoObject
from gazeforage.loop import World
from gazeforage.perception.motion.key_frames import Change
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


class LiveWorld(World, Protocol):
    """A world with one eye, which a user steers from step to step."""

    stream: Stream
    in_range: Priority  # the cells that the head can point at
    standing: Priority  # those times the user's mask and standing priority

    def open_eye(self, seed: int, observer: int) -> Eye:
        """The eye, at its fixation at onset."""

    def steer(self, pose: Doubles | None, priority: Weights | None) -> None:
        """Take the pose of the coming frame, and a priority for that frame alone."""

    def advance(self, frame: NDArray[np.uint8], time_s: float, eyes: Sequence[Eye]) -> Change:
        """Take the next frame."""

    def enforce_priority(self, eyes: Sequence[Eye], time_s: float) -> None:
        """End a fixation that lies where the gaze may not be."""

    def forget_values(self) -> None:
        """Drop what was perceived for another task."""

    def aim(self, eye: Eye) -> Aim:
        """The eye's target in the last frame."""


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
