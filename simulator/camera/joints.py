"""A pan-tilt head's angles and limits. Pan is positive to the right, and tilt upwards."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Doubles = NDArray[np.float64]


def direction(pan_deg: ArrayLike, tilt_deg: ArrayLike) -> Doubles:
    """Unit rays (..., 3) in the optical frame of a head at pan 0 and tilt 0."""
    pan, tilt = np.radians(pan_deg), np.radians(tilt_deg)
    level = np.cos(tilt)
    return np.stack(
        np.broadcast_arrays(level * np.sin(pan), -np.sin(tilt), level * np.cos(pan)), -1
    )


def pan_and_tilt(rays: Doubles) -> Doubles:
    """The inverse of `direction`, as (..., 2) degrees."""
    x, y, z = rays[..., 0], rays[..., 1], rays[..., 2]
    return np.degrees(np.stack([np.arctan2(x, z), np.arctan2(-y, np.sqrt(x * x + z * z))], -1))


def rotation(pan_deg: float, tilt_deg: float, roll_deg: float = 0.0) -> Doubles:
    """Takes rays of a camera at this pose to the world. Roll is clockwise, seen from behind."""
    angles = np.radians([pan_deg, tilt_deg, roll_deg])
    (sp, st, sr), (cp, ct, cr) = np.sin(angles), np.cos(angles)
    pan = np.array([[cp, 0, sp], [0, 1, 0], [-sp, 0, cp]])
    tilt = np.array([[1, 0, 0], [0, ct, -st], [0, st, ct]])
    return pan @ tilt @ np.array([[cr, -sr, 0], [sr, cr, 0], [0, 0, 1]])


def wrapped(angle_deg: ArrayLike) -> Doubles:
    """The same angle, from -180 up to 180."""
    return (np.asarray(angle_deg, float) + 180) % 360 - 180


def checked_pose(pose: ArrayLike) -> Doubles:
    """(pan, tilt) or (pan, tilt, roll), as the latter."""
    angles = np.asarray(pose, float)
    if angles.shape not in ((2,), (3,)) or not np.isfinite(angles).all():
        raise ValueError(f"a pose is (pan, tilt) or (pan, tilt, roll) in degrees; got {pose!r}")
    return np.append(angles, 0.0)[:3]


@dataclass(frozen=True)
class Limits:
    """How far and how fast a head's joints turn.

    Parameters
    ----------
    pan_deg
        (least, most) in degrees, positive to the right. Without it the head turns without end.
    tilt_deg
        (least, most) in degrees, positive upwards. Equal ends lock a joint.
    speed_deg_s
        In degrees a second: one number for both joints, or (pan, tilt). Without it, any speed.

    Examples
    --------
    >>> limits = Limits(pan_deg=(-90, 90), tilt_deg=(-20, 30), speed_deg_s=100)
    >>> goal = limits.nearest((120, 10), now=(0, 0))
    >>> goal.tolist(), limits.towards(np.zeros(2), goal, seconds=0.5).tolist()
    ([90.0, 10.0], [50.0, 10.0])
    """

    pan_deg: tuple[float, float] | None = None
    tilt_deg: tuple[float, float] = (-90.0, 90.0)
    speed_deg_s: float | tuple[float, float] | None = None

    def __post_init__(self) -> None:
        for name, bound in (("pan_deg", 3600), ("tilt_deg", 90)):
            if name == "pan_deg" and self.pan_deg is None:
                continue
            ends = np.asarray(getattr(self, name), float)
            if ends.shape != (2,) or not -bound <= ends[0] <= ends[1] <= bound:
                raise ValueError(
                    f"{name} is (least, most) in degrees, within {bound} of 0; "
                    f"got {getattr(self, name)!r}"
                )
            object.__setattr__(self, name, tuple(ends.tolist()))
        if self.speed_deg_s is not None:
            speeds = np.asarray(self.speed_deg_s, float)
            if speeds.shape not in ((), (2,)) or not ((speeds > 0) & (speeds < math.inf)).all():
                raise ValueError(
                    f"speed_deg_s is a positive number, or (pan, tilt); got {self.speed_deg_s!r}"
                )
            object.__setattr__(self, "speed_deg_s", tuple(np.resize(speeds, 2).tolist()))

    @property
    def ranges(self) -> Doubles:
        """[[least pan, least tilt], [most pan, most tilt]]; an endless pan is -180 to 180."""
        return np.array([self.pan_deg or (-180.0, 180.0), self.tilt_deg]).T

    def nearest(self, angles: ArrayLike, now: ArrayLike) -> Doubles:
        """The pose in range that points closest to `angles`, by the least turn from `now`."""
        (pan, tilt), start = np.asarray(angles, float), np.asarray(now, float)[0]
        tilt = min(max(tilt, self.tilt_deg[0]), self.tilt_deg[1])
        if self.pan_deg is None:
            return np.array([wrapped(pan), tilt])
        low, high = self.pan_deg
        fewest, most = math.ceil((low - pan) / 360), math.floor((high - pan) / 360)
        turns = min(max(round((start - pan) / 360), fewest), most)
        if fewest > most:  # in the gap between the two stops
            turns = round(((low + high) / 2 - pan) / 360)
        return np.array([min(max(pan + 360 * turns, low), high), tilt])

    def gap(self, start: Doubles, goal: Doubles) -> Doubles:
        """How far each joint has to turn."""
        turn = goal - start
        return turn if self.pan_deg else np.array([wrapped(turn[0]), turn[1]])

    def towards(self, start: Doubles, goal: Doubles, seconds: float) -> Doubles:
        """How far the head gets in that time. Both poses are in range, and so is the result."""
        if self.speed_deg_s is None:
            return goal
        turn, reach = self.gap(start, goal), np.multiply(self.speed_deg_s, seconds)
        pose = np.where(np.abs(turn) <= reach, goal, start + np.sign(turn) * reach)
        return self.nearest(pose, pose)
