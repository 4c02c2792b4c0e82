"""A simulated pan-tilt head, with latency and limits, that looks into a picture."""

from collections import deque

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazeforage.camera.intrinsics import Camera
from gazeforage.camera.joints import Limits, checked_pose, wrapped
from gazeforage.camera.rendering import ViewRenderer
from gazeforage.perception.images import ImageSource, read_image

DEFAULT_CAMERA = Camera.from_fov(544, 408, 40.0)
DEFAULT_SPEED_DEG_S = 120.0
DEFAULT_LATENCY_S = 0.1

Doubles = NDArray[np.float64]


class SimulatedHead:
    """A camera on a pan-tilt head, in a picture. `time` is its clock in seconds.

    Parameters
    ----------
    world
        A file, an RGB array or a Pillow image. It is spread evenly over pan and tilt, with its
        middle straight ahead.
    camera
        By default 544x408 pixels, and 40 degrees wide.
    span_deg
        The picture's width in degrees. The default suits an equirectangular panorama.
    limits
        By default the head can point anywhere in the picture, at 120 degrees a second.
    latency_s
        The seconds from a command until the head acts on it.

    Examples
    --------
    >>> import gazeforage as gf
    >>> head = SimulatedHead(gf.sample_image(), span_deg=100, latency_s=0.25)
    >>> head.command(pan_deg=40, tilt_deg=-10)
    >>> head.advance(0.5)
    >>> head.pose, head.view().shape
    ((30.0, -10.0), (408, 544, 3))
    """

    def __init__(
        self,
        world: ImageSource,
        camera: Camera = DEFAULT_CAMERA,
        *,
        span_deg: float = 360.0,
        limits: Limits | None = None,
        latency_s: float = DEFAULT_LATENCY_S,
    ) -> None:
        image = read_image(world)
        self.size = np.array(image.shape[1::-1])
        self.span_deg = span_deg * self.size / self.size[0]
        if not 0 < span_deg <= 360 or self.span_deg[1] > 181:
            raise ValueError(
                f"a picture can span up to 360 by 180 degrees, not {span_deg:g} by "
                f"{self.span_deg[1]:g}; give its width as span_deg"
            )
        if not 0 <= latency_s <= 60:
            raise ValueError(f"latency_s is in seconds, from 0 to 60; got {latency_s}")
        pan, tilt = np.minimum(self.span_deg / 2, (180, 90))
        self.camera, self.latency_s = camera, latency_s
        self.limits = limits or Limits(
            None if span_deg == 360 else (-pan, pan), (-tilt, tilt), DEFAULT_SPEED_DEG_S
        )
        self._renderer = ViewRenderer(image, self.span_deg, camera)
        self.world = self._renderer.picture
        self._shown: tuple[tuple[float, float], NDArray[np.uint8]] | None = None
        self.reset()

    def reset(self, pose: ArrayLike = (0.0, 0.0)) -> None:
        """Rest at the nearest pose in range, at time 0."""
        start = checked_pose(pose)[:2]
        self.time, self._pose = 0.0, self.limits.nearest(start, start)
        self._goal, self._pending = self._pose, deque[tuple[float, Doubles]]()

    @property
    def pose(self) -> tuple[float, float]:
        """(pan, tilt) in degrees."""
        return float(self._pose[0]), float(self._pose[1])

    def command(self, pan_deg: float, tilt_deg: float) -> None:
        """Send the head to a pose. One outside its limits raises an error."""
        goal = checked_pose((pan_deg, tilt_deg))[:2]
        if self.limits.pan_deg is None:
            goal[0] = wrapped(goal[0])
        least, most = self.limits.ranges
        if (goal < least).any() or (goal > most).any():
            raise ValueError(f"pan {pan_deg:g}, tilt {tilt_deg:g} is outside {self.limits}")
        self._pending.append((self.time + self.latency_s, goal))

    def advance(self, seconds: float) -> None:
        """Let that time pass, in which the head follows its commands."""
        if not 0 <= seconds < np.inf:
            raise ValueError(f"time runs forwards, by a finite number of seconds; got {seconds}")
        end = self.time + seconds
        while self._pending and self._pending[0][0] <= end + 1e-9:
            heard, goal = self._pending.popleft()
            self._move_until(min(heard, end))
            self._goal = goal
        self._move_until(end)

    def view(self) -> NDArray[np.uint8]:
        """The RGB frame that the camera takes now."""
        if self._shown is None or self._shown[0] != self.pose:
            self._shown = self.pose, self._renderer.view(self.pose)
        return self._shown[1].copy()

    def angles_of(self, pixels: ArrayLike) -> Doubles:
        """Convert (..., 2) pixels of the picture to (pan, tilt) in degrees."""
        return (np.asarray(pixels) / self.size - 0.5) * self.span_deg * (1, -1)

    def _move_until(self, time_s: float) -> None:
        self._pose = self.limits.towards(self._pose, self._goal, time_s - self.time)
        self.time = time_s
