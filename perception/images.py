"""Images in: any file, array or Pillow image becomes 8-bit RGB as a viewer would show it."""

import math
import os
import re
import struct
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BufferedReader
from typing import Any, BinaryIO, Protocol, TypeGuard

import cv2
import numpy as np
from PIL import ExifTags, Image, TiffImagePlugin, UnidentifiedImageError

from gazeforage.perception.bit_depth import restore_counts, to_bytes


class Tensor(Protocol):
    """An array of NumPy, PyTorch, JAX or a like library."""

    def __dlpack__(self, /, *, stream: None = None) -> Any: ...


ImageSource = str | os.PathLike[str] | Tensor | Image.Image

MAX_PIXELS = 160_000_000
# Naming the formats keeps Pillow from those that it hands to other programs, such as EPS.
_FORMAT_SUFFIXES = {
    "JPEG": (".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"),
    "PNG": (".png",),
    "BMP": (".bmp",),
    "GIF": (".gif",),
    "PPM": (".pbm", ".pgm", ".ppm", ".pnm"),
    "TIFF": (".tif", ".tiff"),
    "WEBP": (".webp",),
    "JPEG2000": (".jp2",),
    "AVIF": (".avif",),
    "PSD": (".psd",),
}
IMAGE_SUFFIXES = frozenset(suffix for group in _FORMAT_SUFFIXES.values() for suffix in group)
TIFF_WHITE_IS_ZERO, TIFF_RGB = 0, 2
MOST_TINT = 8 / 255  # between the channels of a grey pixel, which JPEG can leave
# What the decoders raise when a file's header makes no sense.
_DAMAGE = (OSError, SyntaxError, EOFError, TypeError, OverflowError, struct.error, cv2.error)
_TOO_LARGE = f"is past the limit of {MAX_PIXELS // 10**6} megapixels; shrink it first"


def is_tensor(source: object) -> TypeGuard[Tensor]:
    return hasattr(source, "__dlpack__")


def read_image(source: ImageSource) -> np.ndarray:
    """Return `source` as C-contiguous uint8 RGB of shape (height, width, 3).

    EXIF rotation is applied and transparent parts lie on white. An array that is already right
    is returned as it is, not copied.

    Parameters
    ----------
    source
        A path, a Pillow image, or an array or CPU tensor of shape (height, width), (height, width,
        channels) or (channels, height, width), with 1 to 4 channels in RGB order. If both readings
        fit, the channels are last. Floats run from 0 to 1. In 16-bit data, white is the top of the
        smallest range of 8, 10, 12, 14 or 16 bits that holds every value.

    Examples
    --------
    >>> read_image(np.array([[0, 512, 1023]], np.uint16))[0, :, 0].tolist()
    [0, 128, 255]
    >>> read_image(np.zeros((3, 480, 640), np.float32)).shape
    (480, 640, 3)
    """
    if is_tensor(source):
        return _from_array(np.asarray(source), "the image array")
    if isinstance(source, Image.Image):
        name, pixels = "the image", _from_pillow(source, "the image")
    elif isinstance(source, str | os.PathLike):
        name, pixels = os.fspath(source), _decode(os.fspath(source))
    else:
        raise TypeError(
            f"an image is a path, an array or a Pillow image, not {type(source).__name__}"
        )
    return _from_array(restore_counts(pixels, name), name)


def read_grey_map(path: str | os.PathLike[str]) -> np.ndarray:
    """Read a grey image as a map, with the values and the type that the file stores.

    Parameters
    ----------
    path
        An image of any depth, such as a 16-bit PNG or a floating-point TIFF. One in colour or
        with transparent parts is refused, since its values would be a guess.

    Returns
    -------
    numpy.ndarray
        Of shape (height, width), after EXIF rotation.

    Examples
    --------
    >>> Image.fromarray(np.array([[0, 3, 200]], np.uint16)).save("map.png")
    >>> read_grey_map("map.png").tolist()
    [[0, 3, 200]]
    """
    pixels = np.atleast_3d(_decode(os.fspath(path)))
    if pixels.shape[2] in (2, 4):
        pixels, opacity = pixels[..., :-1], pixels[..., -1]
        if opacity.min() < opacity.max():
            raise ValueError(f"{path} has transparent parts; save it on a black background")
    sample = pixels[::4, ::4]
    white = 255 if pixels.dtype == np.uint8 else np.abs(sample).max()
    if np.ptp(sample, axis=2).max() > MOST_TINT * white:
        raise ValueError(f"{path} is in colour; a map is a grey image or a .npy array")
    return np.ascontiguousarray(pixels[..., pixels.shape[2] // 2])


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


def checked_size(size: Sequence[int]) -> tuple[int, int]:
    """The (width, height) that a user asks of a map."""
    sides = np.asarray(size)
    if sides.shape != (2,) or sides.dtype.kind not in "iu" or sides.min() < 1:
        raise ValueError(f"size is (width, height) in whole pixels, such as (320, 240); got {size}")
    width, height = sides.tolist()
    if width * height > MAX_PIXELS:
        raise ValueError(f"size is at most {MAX_PIXELS // 10**6} megapixels; got {width}x{height}")
    return width, height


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


def _decode(name: str) -> np.ndarray:
    """A file's upright pixels at their full depth, with 1 to 4 channels."""
    with open(name, "rb") as file, _without_pillow_warnings():  # noqa: PTH123
        try:
            if (pixels := _decode_deep_tiff(file, name)) is not None:
                return pixels
            with Image.open(file, formats=list(_FORMAT_SUFFIXES)) as picture:
                _check_size(*picture.size, name)
                pixels = _decode_with_opencv(file) if _suits_opencv(picture, file) else None
                return _from_pillow(picture, name) if pixels is None else _upright(pixels, picture)
        except Image.DecompressionBombError:
            raise ValueError(f"{name} {_TOO_LARGE}") from None
        except UnidentifiedImageError:
            raise ValueError(
                f"{name} is not an image that can be read; save it as JPEG, PNG or TIFF"
            ) from None
        except _DAMAGE as error:
            raise _damaged(name, error) from None


@contextmanager
def _without_pillow_warnings() -> Iterator[None]:
    """Pillow warns of odd metadata, and of sizes that are within our own limit.

    `warnings.catch_warnings` would do, but two threads in it can leave its filter on for good.
    """
    filters: Any = warnings.filters
    filters.insert(0, entry := ("ignore", None, Warning, re.compile(r"PIL\."), 0))
    try:
        yield
    finally:
        filters.remove(entry)


def _decode_deep_tiff(file: BufferedReader, name: str) -> np.ndarray | None:
    """Those that Pillow gets wrong: it keeps only 8 bits of a colour, opens no doubles, and swaps
    the bytes of compressed big-endian floats twice."""
    header = file.peek(16)[:16]
    if header[:4] not in TiffImagePlugin.PREFIXES:
        return None
    tags = TiffImagePlugin.ImageFileDirectory_v2(header if header[2] == 43 else header[:8])
    file.seek(tags.next)
    tags.load(file)
    field = ExifTags.Base
    bits = max(tags.get(field.BitsPerSample, (1,)))
    meaning = tags.get(field.PhotometricInterpretation)
    if bits <= 8:
        return None
    is_rgb = meaning == TIFF_RGB
    if meaning == TIFF_WHITE_IS_ZERO or (is_rgb and tags.get(field.PlanarConfiguration) == 2):
        # Both libraries would return wrong values for these.
        raise ValueError(
            f"{name} is a {bits}-bit TIFF with inverted values or separate colour planes, which"
            " cannot be read; save it as PNG, or as an ordinary TIFF"
        )
    is_swapped_twice = bits == 32 and header[:2] == b"MM" and tags.get(field.Compression, 1) != 1
    if not (is_rgb or bits > 32 or is_swapped_twice):
        return None
    _check_size(tags.get(field.ImageWidth, 0), tags.get(field.ImageLength, 0), name)
    pixels = _decode_with_opencv(file)
    has_unused_channel = tags.get(field.ExtraSamples) == (0,)
    return pixels[..., :3] if pixels is not None and has_unused_channel else pixels


def _suits_opencv(picture: Any, file: BinaryIO) -> bool:
    """OpenCV keeps all 16 bits of a colour, and decodes a JPEG in a third of Pillow's time."""
    if picture.format == "JPEG":
        file.seek(-2, os.SEEK_END)
        # OpenCV may accept a file that is cut short, without its end-of-image marker.
        return picture.mode == "RGB" and file.read() == b"\xff\xd9"
    stored_as = picture.tile[0].args if picture.format in ("PNG", "PPM") and picture.tile else None
    return stored_as in ("RGB;16B", "RGBA;16B", "LA;16B", ("RGB", 65535))


def _decode_with_opencv(file: BinaryIO) -> np.ndarray | None:
    file.seek(0)
    pixels = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None or pixels.ndim == 2:
        return pixels
    if pixels.dtype == np.uint8 and pixels.shape[2] == 3:
        return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB, dst=pixels)
    return pixels[..., [2, 1, 0, 3][: pixels.shape[2]]]


def _upright(pixels: np.ndarray, picture: Image.Image) -> np.ndarray:
    """Apply the EXIF orientation, whose values 5 to 8 exchange the rows and the columns."""
    orientation = picture.getexif().get(ExifTags.Base.Orientation)
    if orientation in (5, 6, 7, 8):
        pixels = cv2.transpose(pixels)
    flip = {2: 1, 6: 1, 3: -1, 7: -1, 4: 0, 8: 0}.get(orientation or 1)
    return pixels if flip is None else cv2.flip(pixels, flip)


def _from_pillow(picture: Image.Image, name: str) -> np.ndarray:
    _check_size(*picture.size, name)
    try:
        picture.load()
    except (OSError, ValueError) as error:
        raise _damaged(name, error) from None
    if picture.mode == "F" or picture.mode.startswith("I"):
        stored = np.asarray(picture)
        return _upright(stored.astype(stored.dtype.newbyteorder("=")), picture)
    mode = "RGBA" if picture.has_transparency_data else "RGB"
    return _upright(np.array(picture if picture.mode == mode else picture.convert(mode)), picture)


def _from_array(pixels: np.ndarray, name: str) -> np.ndarray:
    if pixels.ndim == 3 and 1 <= len(pixels) <= 4 < pixels.shape[2]:
        pixels = np.moveaxis(pixels, 0, 2)
    if pixels.ndim not in (2, 3) or (pixels.ndim == 3 and not 1 <= pixels.shape[2] <= 4):
        raise ValueError(
            f"{name} has shape {pixels.shape}; give one image as (height, width), (height, width,"
            " channels) or (channels, height, width), with 1 to 4 channels"
            + "; `simulate` takes a batch as list(batch)"
            * (pixels.ndim == 4)
        )
    _check_size(pixels.shape[1], pixels.shape[0], name)
    pixels = np.ascontiguousarray(to_bytes(pixels, name))
    channels = pixels.shape[2] if pixels.ndim == 3 else 1
    if channels in (2, 4):
        ink = cv2.cvtColor(
            ~pixels[..., [0, 0, 0, 1]] if channels == 2 else ~pixels, cv2.COLOR_RGBA2RGB
        )
        opacity = cv2.cvtColor(pixels[..., -1], cv2.COLOR_GRAY2RGB)
        return ~cv2.multiply(ink, opacity, scale=1 / 255)
    return pixels if channels == 3 else cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
