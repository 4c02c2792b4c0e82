"""An observer's camera and head, and the kind of world that they make."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gazeforage.camera.intrinsics import Camera
from gazeforage.camera.joints import Limits
from gazeforage.guidance.grid import Grid
from gazeforage.maps import OwnMaps
from gazeforage.model import Model
from gazeforage.robot.frame_clock import LONGEST_RUN_S
from gazeforage.settings import pixels_per_degree
from gazeforage.worlds.fixed_camera import FixedCameraWorld
from gazeforage.worlds.frame_maps import Stream
from gazeforage.worlds.live import LiveWorld
from gazeforage.worlds.pan_tilt import Mount, PanTiltWorld

Doubles = NDArray[np.float64]


@dataclass(frozen=True)
class Rig:
    """`Observer`'s arguments of the same names."""

    camera: Camera | None
    limits: Limits
    ppd: float | None
    exploration: float
    memory_s: float

    @classmethod
    def checked(
        cls,
        camera: Camera | None,
        limits: Limits | None,
        ppd: float | None,
        exploration: float,
        memory_s: float,
    ) -> "Rig":
        if not isinstance(camera, Camera | None) or not isinstance(limits, Limits | None):
            raise TypeError("camera is a gazeforage.Camera, and limits a gazeforage.Limits")
        if camera and ppd is not None:
            raise ValueError("give ppd or a camera, not both: a camera has its own scale")
        if limits and not camera:
            raise ValueError("limits are angles, and need a camera; try Camera.from_fov")
        if not (0 <= exploration <= 1e6 and 0 <= memory_s <= LONGEST_RUN_S):
            raise ValueError("exploration and memory_s must be finite, and 0 or more")
        ppd = None if ppd is None else pixels_per_degree(ppd, 1, 1)
        return cls(camera, limits or Limits(), ppd, float(exploration), float(memory_s))

    def open_world(
        self, image: NDArray[np.uint8], pose: Doubles | None, model: Model, own: OwnMaps
    ) -> LiveWorld:
        """The world at its first frame: that of a turning head if there is a pose."""
        (height, width), camera = image.shape[:2], self.camera
        if pose is not None and not camera:
            raise ValueError("a pose needs a camera: Observer(camera=Camera.from_fov(...))")
        self.check_size(width, height)
        ppd = pixels_per_degree(camera.pixels_per_degree if camera else self.ppd, width, height)
        stream = Stream(image, model, own, Grid.over(width, height, ppd), ppd)
        if camera and pose is not None:
            mount = Mount(camera, self.limits, self.exploration, self.memory_s)
            return PanTiltWorld(stream, pose, mount)
        return FixedCameraWorld(stream, camera, self.limits)

    def check_size(self, width: int, height: int) -> None:
        if self.camera and (width, height) != (self.camera.width, self.camera.height):
            raise ValueError(
                f"the frame is {width}x{height} and the camera {self.camera.width}x"
                f"{self.camera.height}; for scaled frames, use camera.resized{width, height}"
            )
