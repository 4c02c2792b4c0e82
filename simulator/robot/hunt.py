"""The task of finding a target with a head, and the ways of going about it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazeforage.camera.joints import Limits, wrapped
from gazeforage.model import ModelLike
from gazeforage.perception.targets.target import Target
from gazeforage.robot.head import DEFAULT_SPEED_DEG_S, SimulatedHead
from gazeforage.robot.observer import Observer
from gazeforage.robot.ring_street import ring_street

Pose = tuple[float, float]
Doubles = NDArray[np.float64]
# From a function that gives the frame, the time and the pose, to the pose to command.
Policy = Callable[[Callable[[], NDArray[np.uint8]], float, Pose], Pose]


@dataclass(frozen=True)
class HuntRules:
    """What counts as finding a target.

    Parameters
    ----------
    window_deg
        The side in degrees of a square about the camera's axis: the part of the view that a zoom
        lens or a costly reader would get.
    hold_s
        The seconds for which a target must stay in that window.
    frame_s
        The seconds between two frames.
    limit_s
        The seconds after which a search has failed.

    Examples
    --------
    >>> HuntRules(window_deg=5).hold_s
    0.2
    """

    window_deg: float = 10.0
    hold_s: float = 0.2
    frame_s: float = 1 / 30
    limit_s: float = 60.0

    def __post_init__(self) -> None:
        if not all(1e-3 <= value <= 1e5 for value in vars(self).values()):
            raise ValueError(f"every rule must be a number from 0.001 to 100,000; got {self}")


class Hunt:
    """The task of turning a head until any target is in the middle of its view.

    Parameters
    ----------
    head
        The head, which starts from the pose that it has. `path` lists its poses since then.
    targets
        (n, 2) directions as (pan, tilt) in degrees.
    rules
        By default, a target must stay for 0.2 s in the central 10 degrees, within 60 s.

    Examples
    --------
    A policy takes a function that gives the frame, the time in seconds and the pose. It returns
    the pose to command.

    >>> import gazeforage as gf
    >>> hunt = Hunt(SimulatedHead(gf.sample_image(), span_deg=100), targets=[(30, 5)])
    >>> round(hunt.run(lambda view, time, pose: (30, 5)), 1)
    0.5
    """

    def __init__(
        self, head: SimulatedHead, targets: ArrayLike, rules: HuntRules | None = None
    ) -> None:
        self.head, self.rules = head, rules or HuntRules()
        self.targets = np.asarray(targets, float)
        if self.targets.shape[1:] != (2,) or not len(self.targets):
            raise ValueError(f"targets are (n, 2) angles, with n > 0; got {self.targets.shape}")
        self.reset(head.pose)

    @classmethod
    def for_target(
        cls, head: SimulatedHead, target: Target, rules: HuntRules | None = None
    ) -> "Hunt":
        """The hunt for the instances of a target in the head's picture."""
        instances = target.sighting(head.world).instances
        if not len(instances):
            raise ValueError("the target is nowhere in the head's picture, so no hunt could end")
        middles = instances.corners.mean(axis=1) * head.size / head.world.shape[1::-1]
        return cls(head, head.angles_of(middles), rules)

    def reset(self, pose: ArrayLike) -> None:
        """Start again at time 0, from that (pan, tilt)."""
        self.head.reset(pose)
        self._held_s = np.zeros(len(self.targets))
        self.path = [self.head.pose]

    def random_start(self, rng: np.random.Generator) -> Doubles:
        """A pose in range: of a few drawn, the first with no target in its window."""
        least, most = self.head.limits.ranges
        poses = rng.uniform(least, most, (100, 2))
        return next((pose for pose in poses if not self._in_window(pose).any()), poses[0])

    @property
    def found(self) -> bool:
        return bool(self._held_s.max() >= self.rules.hold_s - 1e-9)

    @property
    def out_of_time(self) -> bool:
        return self.head.time >= self.rules.limit_s - 1e-9

    def step(self, pan_deg: float, tilt_deg: float) -> None:
        """Command a pose, and let one frame's time pass."""
        self.head.command(pan_deg, tilt_deg)
        self.head.advance(self.rules.frame_s)
        self._held_s = (self._held_s + self.rules.frame_s) * self._in_window(self.head.pose)
        self.path.append(self.head.pose)

    def run(self, policy: Policy) -> float:
        """The seconds that the policy takes to find a target; infinite if it runs out of time."""
        while not (self.found or self.out_of_time):
            self.step(*policy(self.head.view, self.head.time, self.head.pose))
        return self.head.time if self.found else math.inf

    def _in_window(self, pose: ArrayLike) -> NDArray[np.bool_]:
        return np.abs(wrapped(self.targets - pose)).max(axis=1) <= self.rules.window_deg / 2


class ModelPolicy:
    """One of our models. `settings` go to `Observer`."""

    def __init__(
        self, head: SimulatedHead, model: ModelLike = "text", seed: int = 0, **settings: Any
    ) -> None:
        self.observer = Observer(
            model, seed=seed, camera=head.camera, limits=head.limits, **settings
        )

    def __call__(self, view: Callable[[], NDArray[np.uint8]], time: float, pose: Pose) -> Pose:
        gaze = self.observer.step(view(), time, pose)
        assert gaze.pan_deg is not None and gaze.tilt_deg is not None
        return gaze.pan_deg, gaze.tilt_deg


class RasterPolicy:
    """Sweeps the window along rows without stopping, as fast as still holds every target.

    It starts on the nearest row, so that no time goes on reaching a corner.
    """

    def __init__(self, head: SimulatedHead, rules: HuntRules | None = None) -> None:
        rules = rules or HuntRules()
        (left, bottom), (right, top) = head.limits.ranges
        count = max(1, math.ceil((top - bottom) / rules.window_deg - 1e-9))
        rows = bottom + (np.arange(count) + 0.5) * (top - bottom) / count
        rows = np.roll(rows, -np.abs(rows - head.pose[1]).argmin())
        pan, endless = head.pose[0], head.limits.pan_deg is None
        ends = (pan, pan + 360 + rules.window_deg) if endless else (left, right)
        route = [
            (end, tilt)
            for number, tilt in enumerate(np.tile(rows, 2))
            for end in ends[:: -1 if number % 2 else 1]
        ]
        route[0] = (pan, rows[0])
        speeds = np.array(head.limits.speed_deg_s or (1e6, 1e6))
        speeds[0] = min(speeds[0], rules.window_deg / (rules.hold_s + 1e-6))
        self._route, self._reach = np.array(route), speeds * rules.frame_s
        self._at, self._next, self._left_s = np.array(head.pose), 0, 0.0
        # A target right at a stop is swept by only half of the window.
        self._rest_s = 0 if endless else rules.hold_s / 2

    def __call__(self, view: Callable[[], NDArray[np.uint8]], time: float, pose: Pose) -> Pose:
        if (self._at != self._route[self._next]).any():
            self._left_s = time + self._rest_s
        elif time >= self._left_s:
            self._next = (self._next + 1) % len(self._route)
        self._at = self._route[self._next].clip(self._at - self._reach, self._at + self._reach)
        return float(self._at[0]), float(self._at[1])


class RandomPolicy:
    """Goes to poses drawn evenly from the range, and rests at each for long enough."""

    def __init__(self, head: SimulatedHead, rules: HuntRules | None = None, seed: int = 0) -> None:
        self._limits, self._hold_s = head.limits, (rules or HuntRules()).hold_s
        self._rng, self._goal, self._left_s = np.random.default_rng(seed), np.array(head.pose), 0.0

    def __call__(self, view: Callable[[], NDArray[np.uint8]], time: float, pose: Pose) -> Pose:
        if np.abs(self._limits.gap(np.array(pose), self._goal)).max() > 0.5:
            self._left_s = time + self._hold_s
        elif time >= self._left_s:
            least, most = self._limits.ranges
            self._goal, self._left_s = self._rng.uniform(least, most, 2), time + self._hold_s
        return float(self._goal[0]), float(self._goal[1])


def street_hunt(rng: np.random.Generator, rules: HuntRules | None = None) -> Hunt:
    """The word in a made-up street, for a head that turns without end and tilts by 25 degrees."""
    picture, words = ring_street(rng)
    head = SimulatedHead(picture, limits=Limits(None, (-25, 25), DEFAULT_SPEED_DEG_S))
    return Hunt(head, head.angles_of(words), rules)
