"""Made-up signs, drawn onto photographs with the fonts that the machine has."""

import string
from functools import cache

import cv2
import numpy as np
from matplotlib import font_manager
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

FONT_SIZE = 40
SYMBOL_FONTS = ("cmex", "cmsy", "cmmi", "STIXSiz", "STIXNonUni", "Display", "LastResort", "Math")
LETTERS = "eeeetttaaaooiinnsshrrdlcumwfgypbvkjxqz"


@cache
def _fonts() -> list[ImageFont.FreeTypeFont]:
    paths = sorted({entry.fname for entry in font_manager.fontManager.ttflist})
    usable = (path for path in paths if not any(word in path for word in SYMBOL_FONTS))
    return [ImageFont.truetype(path, FONT_SIZE) for path in usable]


def _word(rng: np.random.Generator, style: int) -> str:
    alphabet = string.digits if rng.random() < 0.1 else LETTERS
    word = "".join(rng.choice(list(alphabet), rng.integers(2, 9)))
    return (word.upper(), word.upper(), word.title(), word)[style]


def _lettering(rng: np.random.Generator) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
    """A few lines of words: the ink's coverage, and each word's corners."""
    font, style = _fonts()[rng.integers(len(_fonts()))], int(rng.integers(4))
    canvas = Image.new("L", (1000, 220))
    draw, corners = ImageDraw.Draw(canvas), []
    for line in range(rng.choice([1, 1, 2, 3])):
        x = 20.0
        for _ in range(rng.choice([1, 1, 2, 3])):
            word, at = _word(rng, style), (x, 12 + line * 54)
            draw.text(at, word, 255, font)
            left, top, right, bottom = np.add(draw.textbbox(at, word, font), [-3, -3, 3, 3])
            corners.append([[left, top], [right, top], [right, bottom], [left, bottom]])
            x = right + rng.uniform(12, 24)
    quads = np.array(corners, np.float32)
    width, height = quads.max((0, 1)).astype(int) + 16
    return np.asarray(canvas)[:height, :width], quads


def add_sign(image: NDArray[np.uint8], rng: np.random.Generator) -> NDArray[np.float64]:
    """Draw a sign on `image`, in place; return its words as rows of corners and legibility."""
    ink, quads = _lettering(rng)
    scale = np.exp(rng.uniform(np.log(0.22), np.log(1.5)))
    slope, shear, squeeze = rng.normal(0, 0.15), rng.normal(0, 0.1), rng.uniform(0.55, 1.1)
    linear = scale * np.array([[squeeze, shear], [slope * squeeze, 1]])
    size = image.shape[1::-1]
    offset = rng.uniform(0, size) - linear @ np.array(ink.shape[::-1]) / 2
    affine = np.column_stack([linear, offset])
    dark, light = rng.uniform(0, 110, 3), rng.uniform(130, 255, 3)
    colour, board = (dark, light) if rng.random() < 0.5 else (light, dark)
    layers = [(np.full_like(ink, 255), board)] if rng.random() < 0.7 else []
    for coverage, paint in [*layers, (cv2.GaussianBlur(ink, (0, 0), 0.45 / scale), colour)]:
        alpha = cv2.warpAffine(coverage, affine, size)[..., None] * np.float32(
            rng.uniform(0.7, 1) / 255
        )
        image[:] = image + alpha * (paint.astype(np.float32) - image)
    return np.column_stack([(quads @ linear.T + offset).reshape(-1, 8), np.ones(len(quads))])
