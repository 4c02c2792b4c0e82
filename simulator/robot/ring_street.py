"""A made-up street all the way round, with one sign that has a word on it and many that do not."""

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from gazeforage.perception.images import resize

PIXELS_PER_DEGREE = 12
SPAN_DEG = (360, 80)
SIGN_TILT_DEG = 24  # signs hang within this of the horizon
DECOYS = 40
WORDS = "BAKERY EXIT HOTEL LIBRARY MARKET MUSEUM OPEN PARKING PHARMACY STATION STOP TICKETS"


def ring_street(rng: np.random.Generator) -> tuple[NDArray[np.uint8], NDArray[np.float64]]:
    """An equirectangular RGB picture of `SPAN_DEG`, and the word's middle as (1, 2) pixels."""
    width, height = (span * PIXELS_PER_DEGREE for span in SPAN_DEG)
    picture = Image.new("RGB", (width, height), (170, 200, 230))
    draw = ImageDraw.Draw(picture)
    draw.rectangle((0, 0.85 * height, width, height), (95, 95, 100))
    left = 0
    while left < width:
        right = left + int(rng.uniform(15, 40) * PIXELS_PER_DEGREE)
        _house(draw, (left, rng.uniform(0, 0.3) * height, right, 0.85 * height), rng)
        left = right
    margin, reach = 8 * PIXELS_PER_DEGREE, SIGN_TILT_DEG * PIXELS_PER_DEGREE
    corners = (margin, height / 2 - reach), (width - margin, height / 2 + reach)
    *decoys, place = rng.uniform(*corners, (DECOYS + 1, 2))
    for decoy in decoys:
        _sign(draw, decoy, None, rng)
    _sign(draw, place, str(rng.choice(WORDS.split())), rng)
    light = resize(rng.integers(215, 256, (height // 24, width // 24), np.uint8), width, height)
    shaded = cv2.multiply(np.asarray(picture), cv2.merge([light] * 3), scale=1 / 255)
    return cv2.GaussianBlur(shaded, (3, 3), 0.6), place[None]


def _colour(rng: np.random.Generator, least: int, most: int) -> tuple[int, ...]:
    return tuple(rng.integers(least, most, 3).tolist())


def _house(draw: ImageDraw.ImageDraw, box: tuple[float, ...], rng: np.random.Generator) -> None:
    left, top, right, bottom = box
    wall = _colour(rng, 120, 220)
    draw.rectangle(box, wall, (60, 55, 50), 3)
    across, down = rng.uniform((9, 12), (15, 18)) * PIXELS_PER_DEGREE
    for x in np.arange(left + across / 3, right - across, across):
        for y in np.arange(top + down / 3, bottom - down, down):
            glass = tuple((np.multiply(wall, rng.uniform(0.45, 0.9))).astype(int).tolist())
            draw.rectangle((x, y, x + 0.6 * across, y + 0.6 * down), glass, (225, 225, 220), 2)


def _sign(
    draw: ImageDraw.ImageDraw, middle: np.ndarray, word: str | None, rng: np.random.Generator
) -> None:
    """A board with the word or, without one, with an emblem."""
    size = rng.uniform(1.4, 2.6) * PIXELS_PER_DEGREE
    ink, board = (_colour(rng, 0, 90), _colour(rng, 170, 256))[:: rng.choice([1, -1])]
    font, (x, y) = ImageFont.load_default(size), middle
    half = (font.getlength(word) / 2 if word else size * rng.uniform(0.5, 2.5)) + size / 2
    draw.rectangle((x - half, y - size, x + half, y + size), board, ink, 2)
    if word:
        draw.text((x, y), word, ink, font, "mm", stroke_width=0.4)
    else:
        sides, turn = int(rng.integers(3, 9)), rng.uniform(0, 360)
        draw.regular_polygon((x, y, 0.7 * size), sides, turn, ink)
