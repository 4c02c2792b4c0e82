"""A camera: which ray each pixel sees. The optical frame has x right, y down and z forward."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazeforage.camera import lens
from gazeforage.io.outputs import PathLike
from gazeforage.settings import whole_number

MAX_SIDE = 32_000
COEFFICIENTS = 12

Doubles = NDArray[np.float64]


@dataclass(frozen=True)
class Camera:
    """A camera's intrinsics, as in OpenCV and ROS. `from_fov` and `from_file` also make one.

    Parameters
    ----------
    width, height
        The size of a frame in pixels.
    fx, fy
        The focal lengths in pixels.
    cx, cy
        The principal point in pixels, from the top left.
    distortion
        k1, k2, p1, p2[, k3[, k4, k5, k6[, s1 to s4]]] or, for a fisheye, k1 to k4.
    fisheye
        Whether the lens follows the equidistant model, and not the pinhole's.

    Examples
    --------
    >>> camera = Camera.from_fov(1280, 720, horizontal_deg=90)
    >>> camera.rays((1280, 360)).round(3).tolist()
    [0.707, 0.0, 0.707]
    >>> camera.pixels((0, 0, 1)).tolist(), round(camera.fov_deg[1])
    ([640.0, 360.0], 59)
    """

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()
    fisheye: bool = False

    def __post_init__(self) -> None:
        checked: dict[str, Any] = {
            **{name: whole_number(name, getattr(self, name), 1) for name in ("width", "height")},
            **{name: float(getattr(self, name)) for name in ("fx", "fy", "cx", "cy")},
            "distortion": tuple(np.asarray(self.distortion, float).ravel().tolist()),
            "fisheye": bool(self.fisheye),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        if max(self.width, self.height) > MAX_SIDE:
            raise ValueError(f"a camera has up to {MAX_SIDE:,} pixels a side")
        if not all(1 < focal < 1e7 for focal in (self.fx, self.fy)):
            raise ValueError(
                f"fx and fy are focal lengths in pixels, above 1; got {self.fx:g} and {self.fy:g}. "
                "If the camera is not calibrated, use Camera.from_fov"
            )
        if not (0 <= self.cx <= self.width and 0 <= self.cy <= self.height):
            raise ValueError(
                f"the principal point ({self.cx:g}, {self.cy:g}) is outside the "
                f"{self.width}x{self.height} frame; give the size at which it was calibrated"
            )
        counts = (0, 4) if self.fisheye else (0, 4, 5, 8, 12, 14)
        if len(self.distortion) not in counts or not np.isfinite(self.distortion).all():
            raise ValueError(
                f"distortion has {' or '.join(map(str, counts))} finite coefficients for this "
                f"lens; got {list(self.distortion)}"
            )
        if any(self.distortion[COEFFICIENTS:]):
            raise ValueError("a tilted sensor is not supported; undistort the frames first")

    @classmethod
    def from_fov(
        cls, width: int, height: int, horizontal_deg: float, *, fisheye: bool = False
    ) -> "Camera":
        """An ideal lens with square pixels: a pinhole, or an equidistant fisheye."""
        widest = 300 if fisheye else 170
        if not 2 <= horizontal_deg <= widest:
            raise ValueError(
                f"horizontal_deg is in degrees, from 2 to {widest}; got {horizontal_deg}"
            )
        half = math.radians(horizontal_deg) / 2
        focal = width / 2 / (half if fisheye else math.tan(half))
        return cls(width, height, focal, focal, width / 2, height / 2, (), fisheye)

    @classmethod
    def from_matrix(
        cls,
        width: int,
        height: int,
        matrix: ArrayLike,
        distortion: ArrayLike = (),
        *,
        fisheye: bool = False,
    ) -> "Camera":
        """From the 3x3 camera matrix and the coefficients that `cv2.calibrateCamera` returns."""
        k = np.asarray(matrix, float).ravel()
        if k.size != 9 or k[[3, 6, 7]].any():
            raise ValueError(
                f"a camera matrix is [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]; got {k.tolist()}"
            )
        fx, fy, cx, cy = k[[0, 4, 2, 5]]
        return cls(width, height, fx, fy, cx, cy, tuple(np.ravel(distortion)), fisheye)

    @classmethod
    def from_file(cls, path: PathLike, *, rectified: bool = False) -> "Camera":
        """Read a ROS calibration (YAML) or an OpenCV one (YAML, XML or JSON).

        With `rectified`, describe ROS's undistorted frames (`image_rect`) instead of the raw ones.
        """
        from gazeforage.camera.calibration import read_calibration

        entries = read_calibration(path)
        try:
            return cls._calibrated(entries, rectified)
        except ValueError as error:
            raise ValueError(f"cannot use the calibration {path}: {error}") from None

    @classmethod
    def from_camera_info(cls, message: Any, *, rectified: bool = False) -> "Camera":
        """From a `sensor_msgs/CameraInfo` message, with its binning and region of interest."""
        from gazeforage.camera.calibration import message_entries

        return cls._calibrated(message_entries(message), rectified)

    @classmethod
    def _calibrated(cls, entries: Mapping[str, Any], rectified: bool) -> "Camera":
        from gazeforage.camera.calibration import calibration_of  # its YAML parser is slow to load

        size, matrix, distortion, fisheye, region, binning = calibration_of(entries, rectified)
        camera = cls.from_matrix(*size, matrix, distortion, fisheye=fisheye)
        (left, top, width, height), (across, down) = region, binning
        if width and height:
            cx, cy = camera.cx - left, camera.cy - top
            camera = replace(camera, width=width, height=height, cx=cx, cy=cy)
        if across == down == 1:
            return camera
        return camera.resized(camera.width // across, camera.height // down)

    def resized(self, width: int, height: int) -> "Camera":
        """The same camera, for frames that were scaled to another size."""
        across, down = width / self.width, height / self.height
        cx, cy = (self.cx + 0.5) * across - 0.5, (self.cy + 0.5) * down - 0.5
        fx, fy = self.fx * across, self.fy * down
        return replace(self, width=width, height=height, fx=fx, fy=fy, cx=cx, cy=cy)

    def rays(self, pixels: ArrayLike) -> Doubles:
        """Convert (..., 2) pixels to (..., 3) unit rays."""
        plane = (np.asarray(pixels, float) - (self.cx, self.cy)) / (self.fx, self.fy)
        rays = lens.unproject(plane.reshape(-1, 2), self._k, self.fisheye, self._furthest)
        return rays.reshape(*plane.shape[:-1], 3)

    def pixels(self, rays: ArrayLike) -> Doubles:
        """Convert (..., 3) rays to (..., 2) pixels, which are NaN where the lens sees nothing."""
        given = np.ascontiguousarray(rays, float)
        angle = self._furthest if self.fisheye else math.atan(self._furthest)
        plane = lens.project(given.reshape(-1, 3), self._k, self.fisheye, math.cos(angle))
        for axis, (focal, centre) in enumerate(((self.fx, self.cx), (self.fy, self.cy))):
            plane[:, axis] = plane[:, axis] * focal + centre
        return plane.reshape(*given.shape[:-1], 2)

    def holds(self, pixels: Doubles) -> NDArray[np.bool_]:
        """Which of (..., 2) pixels are on the frame."""
        x, y = pixels[..., 0], pixels[..., 1]
        return (x >= 0) & (x < self.width) & (y >= 0) & (y < self.height)

    def lattice(self, columns: int, rows: int) -> Doubles:
        """(rows, columns, 3): the rays through the middles of cells that tile the frame."""
        x = (np.arange(columns) + 0.5) * self.width / columns
        y = (np.arange(rows) + 0.5) * self.height / rows
        return self.rays(np.stack(np.meshgrid(x, y), axis=-1))

    @cached_property
    def fov_deg(self) -> tuple[float, float]:
        """The horizontal and the vertical field of view, through the principal point."""
        edges = [(0, self.cy), (self.width, self.cy), (self.cx, 0), (self.cx, self.height)]
        left, right, top, bottom = np.degrees(np.arccos(self.rays(edges)[:, 2])).tolist()
        return left + right, top + bottom

    @property
    def pixels_per_degree(self) -> float:
        """The mean scale across the frame's width."""
        return self.width / self.fov_deg[0]

    @cached_property
    def _k(self) -> Doubles:
        return np.array([*self.distortion, *[0.0] * COEFFICIENTS][:COEFFICIENTS])

    @cached_property
    def _furthest(self) -> float:
        return lens.furthest_radius(self._k, self.fisheye)
