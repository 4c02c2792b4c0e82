"""Images in: any file, array or Pillow image becomes 8-bit RGB as a viewer would show it."""

import math
import os
import warnings
from typing import BinaryIO

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

ImageSource = str | os.PathLike[str] | np.ndarray | Image.Image

MAX_PIXELS = 160_000_000
# Naming the formats keeps Pillow from those that it hands to other programs, such as EPS.
_FORMAT_SUFFIXES = {
    "JPEG": (".jpg", ".jpeg", ".jpe", ".jfif"),
    "PNG": (".png",),
    "BMP": (".bmp",),
    "GIF": (".gif",),
    "PPM": (".pbm", ".pgm", ".ppm", ".pnm"),
    "TIFF": (".tif", ".tiff"),
    "WEBP": (".webp",),
    "JPEG2000": (".jp2",),
    "AVIF": (".avif",),
}
IMAGE_SUFFIXES = frozenset(suffix for group in _FORMAT_SUFFIXES.values() for suffix in group)
_TOO_LARGE = f"is past the limit of {MAX_PIXELS // 10**6} megapixels; shrink it first"


def read_image(source: ImageSource) -> np.ndarray:
    """Return `source` as C-contiguous uint8 RGB of shape (height, width, 3).

    EXIF rotation is applied, transparent parts lie on white, and 16-bit values keep their high
    byte. Arrays are (height, width) or (height, width, 1 to 4), with floats in 0 to 1. An array
    that is already right is returned as it is, not copied.
    """
    if isinstance(source, np.ndarray):
        return _from_array(source, "the image array")
    if isinstance(source, Image.Image):
        return _from_pillow(source, "the image")
    if not isinstance(source, str | os.PathLike):
        raise TypeError(
            f"an image is a path, a NumPy array or a Pillow image, not {type(source).__name__}"
        )
    name = os.fspath(source)
    with open(name, "rb") as file, warnings.catch_warnings():  # noqa: PTH123
        # Pillow warns of odd metadata, and of sizes that are within our own limit.
        warnings.simplefilter("ignore")
        try:
            with Image.open(file, formats=list(_FORMAT_SUFFIXES)) as picture:
                _check_size(*picture.size, name)
                pixels = _decode_plain_jpeg(picture, file)
                return _from_pillow(picture, name) if pixels is None else pixels
        except Image.DecompressionBombError:
            raise ValueError(f"{name} {_TOO_LARGE}") from None
        except UnidentifiedImageError:
            raise ValueError(
                f"{name} is not an image that can be read; save it as JPEG, PNG or TIFF"
            ) from None
        except (OSError, SyntaxError, EOFError) as error:
            raise _damaged(name, error) from None


def resize(image: np.ndarray, width: int, height: int) -> np.ndarray:
    """Resample an image or a map, averaging over what it drops; the same size is not copied.

    OpenCV averages areas quickly only at whole ratios, so this interpolates to the nearest
    power-of-two multiple of the target and then halves.
    """
    while _can_halve(image.shape[1], width) and _can_halve(image.shape[0], height):
        half_height, half_width = image.shape[0] // 2, image.shape[1] // 2
        even = image[: 2 * half_height, : 2 * half_width]
        image = cv2.resize(even, (half_width, half_height), interpolation=cv2.INTER_AREA)
    across = max(0, round(math.log2(image.shape[1] / width)))
    down = max(0, round(math.log2(image.shape[0] / height)))
    if image.shape[:2] != (height << down, width << across):
        image = cv2.resize(image, (width << across, height << down))
    while across or down:
        across, down = max(0, across - 1), max(0, down - 1)
        image = cv2.resize(image, (width << across, height << down), interpolation=cv2.INTER_AREA)
    return image


def fit_longer_side(image: np.ndarray, side: int, shortest: int = 1) -> np.ndarray:
    """Resample so that the longer side is `side` pixels and the other at least `shortest`."""
    height, width = image.shape[:2]
    scale = side / max(height, width)
    return resize(image, max(shortest, round(width * scale)), max(shortest, round(height * scale)))


def _can_halve(length: int, target: int) -> bool:
    # An odd length loses its last pixel, which must be a small part of a target pixel.
    return length >= (12 if length % 2 else 3) * target


def _damaged(name: str, error: Exception) -> ValueError:
    return ValueError(f"{name} is damaged or cut short ({error}); copy or export it again")


def _check_size(width: int, height: int, name: str) -> None:
    if width * height == 0:
        raise ValueError(f"{name} has no pixels ({width}x{height})")
    if width * height > MAX_PIXELS:
        raise ValueError(f"{name} ({width}x{height}) {_TOO_LARGE}")


def _decode_plain_jpeg(picture: Image.Image, file: BinaryIO) -> np.ndarray | None:
    """OpenCV gives Pillow's pixels in a third of the time, but may accept a cut-off file."""
    if picture.format != "JPEG" or picture.mode != "RGB" or _is_turned(picture):
        return None
    file.seek(0)
    content = file.read()
    if not content.endswith(b"\xff\xd9"):  # the end-of-image marker
        return None
    flags = cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION
    pixels = cv2.imdecode(np.frombuffer(content, np.uint8), flags)
    return None if pixels is None else cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB, dst=pixels)


def _is_turned(picture: Image.Image) -> bool:
    return picture.getexif().get(ExifTags.Base.Orientation, 1) != 1


def _from_pillow(picture: Image.Image, name: str) -> np.ndarray:
    _check_size(*picture.size, name)
    try:
        picture.load()
    except (OSError, ValueError) as error:
        raise _damaged(name, error) from None
    if _is_turned(picture):
        picture = ImageOps.exif_transpose(picture)
    if picture.mode == "I":  # how Pillow holds 16-bit PGM
        pixels = np.asarray(picture)
        sixteen_bit = picture.format == "PPM" or pixels.max() > 255
        return _from_array(pixels >> 8 if sixteen_bit else pixels, name)
    if picture.mode != "F" and not picture.mode.startswith("I;16"):
        mode = "RGBA" if picture.has_transparency_data else "RGB"
        picture = picture if picture.mode == mode else picture.convert(mode)
    return _from_array(np.array(picture), name)


def _from_array(pixels: np.ndarray, name: str) -> np.ndarray:
    if pixels.ndim not in (2, 3) or (pixels.ndim == 3 and not 1 <= pixels.shape[2] <= 4):
        raise ValueError(
            f"{name} has shape {pixels.shape}; give (height, width) or (height, width, channels)"
            " with 1 to 4 channels"
        )
    _check_size(pixels.shape[1], pixels.shape[0], name)
    pixels = np.ascontiguousarray(_to_bytes(pixels, name))
    channels = pixels.shape[2] if pixels.ndim == 3 else 1
    if channels in (2, 4):
        ink = cv2.cvtColor(
            ~pixels[..., [0, 0, 0, 1]] if channels == 2 else ~pixels, cv2.COLOR_RGBA2RGB
        )
        opacity = cv2.cvtColor(pixels[..., -1], cv2.COLOR_GRAY2RGB)
        return ~cv2.multiply(ink, opacity, scale=1 / 255)
    return pixels if channels == 3 else cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)


def _to_bytes(pixels: np.ndarray, name: str) -> np.ndarray:
    kind = pixels.dtype.kind
    if pixels.dtype == np.uint8:
        return pixels
    if kind == "b":
        return np.where(pixels, np.uint8(255), np.uint8(0))
    if kind == "u" and pixels.itemsize == 2:
        return (pixels >> 8).astype(np.uint8)
    if kind not in "iuf":
        raise ValueError(f"{name} has dtype {pixels.dtype}; give uint8, uint16, bool or floats")
    low, high = pixels.min(), pixels.max()
    if kind == "f" and low >= -0.01 and high <= 1.01:  # resampling overshoots a little
        return np.rint(pixels.clip(0, 1) * np.float32(255)).astype(np.uint8)
    if low >= 0 and high <= 255 and np.array_equal(pixels, whole := pixels.astype(np.uint8)):
        return whole
    raise ValueError(
        f"{name} has values from {low:g} to {high:g}; give floats from 0 to 1 or whole numbers"
        " from 0 to 255"
    )
