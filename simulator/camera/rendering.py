"""What a camera sees of a picture that is spread evenly over pan and tilt."""

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazeforage.camera.intrinsics import MAX_SIDE, Camera
from gazeforage.camera.joints import rotation
from gazeforage.perception.images import resize

BEYOND = (128, 128, 128)  # the colour of directions that the picture does not cover


class ViewRenderer:
    """`span_deg` is the picture's (width, height) in degrees, with its middle straight ahead."""

    def __init__(self, image: NDArray[np.uint8], span_deg: ArrayLike, camera: Camera) -> None:
        self.span_deg, size = np.asarray(span_deg, float), np.array(image.shape[1::-1])
        # Detail that the camera cannot resolve would only alias.
        widest = min(1.5 * self.span_deg[0] * camera.pixels_per_degree, MAX_SIDE)
        scale = min(1, widest / size[0], MAX_SIDE / size[1])
        self.picture = resize(image, *np.maximum(1, (size * scale).round().astype(int)).tolist())
        pixels = np.moveaxis(np.indices((camera.height, camera.width))[::-1], 0, -1)
        self._rays = np.moveaxis(camera.rays(pixels), -1, 0).astype(np.float32, order="C")

    def view(self, pose: ArrayLike) -> NDArray[np.uint8]:
        """The RGB frame at that (pan, tilt)."""
        turn = rotation(*np.asarray(pose)).astype(np.float32)
        x, y, z = (turn @ self._rays.reshape(3, -1)).reshape(self._rays.shape)
        height, width = self.picture.shape[:2]
        across, down = ((width, height) / np.radians(self.span_deg)).tolist()
        columns = _arctan2(x, z) * across + (width - 1) / 2
        rows = _arctan2(y, np.sqrt(x * x + z * z)) * down + (height - 1) / 2
        # Within half a pixel of a seam or a pole, the last pixel stands for the gap.
        for values, length, span, whole in (
            (columns, width, self.span_deg[0], 360),
            (rows, height, self.span_deg[1], 180),
        ):
            if span >= whole:
                values.clip(0, length - 1, out=values)
        return cv2.remap(self.picture, columns, rows, cv2.INTER_LINEAR, borderValue=BEYOND)


def _arctan2(y: NDArray[np.float32], x: NDArray[np.float32]) -> NDArray[np.float32]:
    """OpenCV's rough angle and a step of Newton's method: as exact as NumPy's, in half the time."""
    rough = cv2.phase(-x, -y) - np.float32(np.pi)
    sin, cos = np.sin(rough), np.cos(rough)
    return rough + (y * cos - x * sin) / (x * cos + y * sin + np.float32(1e-30))
