"""Know an image by its content, whatever its name, size or compression."""

import re
from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import NDArray

from gazeforage.perception.images import ImageSource, read_image

THUMBNAIL_SIDE = 32
FREQUENCIES = 8  # along each axis
DIGITS = FREQUENCIES**2 - 1
SIGNATURE = re.compile(f"[0-9a-f]{{{DIGITS}}}")
MATCH_DISTANCE = 6.0  # copies of a photograph lie within 5.3, and two photographs beyond 13
ROWS_AT_ONCE = 256


def image_signature(image: ImageSource) -> str:
    """The coarse pattern of an image's brightness, as 63 hexadecimal digits.

    Each digit is one of the lowest cosine coefficients, so a resized, stretched or recompressed
    copy has nearly the same digits. A cropped, padded or mirrored copy does not.

    Parameters
    ----------
    image : path, array or Pillow image

    Examples
    --------
    >>> image = np.kron(np.random.default_rng(0).random((6, 8)), np.ones((40, 40)))
    >>> known = [image_signature(image)]
    >>> is_among([image_signature(image[::2, ::2]), image_signature(image[::-1])], known).tolist()
    [True, False]
    """
    grey = cv2.cvtColor(read_image(image), cv2.COLOR_RGB2GRAY).astype(np.float32)
    thumbnail = cv2.resize(grey, (THUMBNAIL_SIDE,) * 2, interpolation=cv2.INTER_AREA)
    # Amplitudes in photographs fall with frequency; undoing that lets every digit count.
    frequency = np.hypot(*np.indices((FREQUENCIES, FREQUENCIES)))
    amplitudes = (cv2.dct(thumbnail)[:FREQUENCIES, :FREQUENCIES] * frequency).ravel()[1:]
    shares = amplitudes / (np.abs(amplitudes).max() + 1)
    # The root keeps stimuli apart that share a strong layout, such as pages of text.
    digits = np.rint(7 + 7 * np.sign(shares) * np.sqrt(np.abs(shares)))
    return "".join(f"{int(digit):x}" for digit in digits)


def is_among(
    signatures: Iterable[str], known: Iterable[str], within: float = MATCH_DISTANCE
) -> NDArray[np.bool_]:
    """For each signature, whether one of `known` is of the same image, or `within` so far."""
    asked, stored = _digits(signatures), _digits(known)
    found = np.zeros(len(asked), bool)
    for start in range(0, len(asked), ROWS_AT_ONCE):
        rows = asked[start : start + ROWS_AT_ONCE]
        squares = (rows**2).sum(1)[:, None] - 2 * rows @ stored.T + (stored**2).sum(1)
        found[start : start + ROWS_AT_ONCE] = (squares <= within**2).any(1)
    return found


def _digits(signatures: Iterable[str]) -> NDArray[np.float32]:
    digits = [[int(digit, 16) for digit in signature] for signature in signatures]
    return np.array(digits, np.float32).reshape(-1, DIGITS)
