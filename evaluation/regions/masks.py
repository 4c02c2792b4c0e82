"""Regions painted in pictures: white on black, on a transparent layer, or a colour for each."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from gazeforage.evaluation.regions.shapes import Mask, Region

MOST_LABELS = 64
WHITE = 0xFFFFFF
NOISE = 16  # grey levels that JPEG or a soft brush leaves beside black and white


def read_masks(path: Path, name: str, image: str | None) -> list[Region]:
    """One region called `name`, or one for each colour, with that colour after the name."""
    try:
        with Image.open(path) as picture:
            colours, is_grey, opaque = _colours(ImageOps.exif_transpose(picture))
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise ValueError(f"cannot read the mask {path}: {error}") from None
    if opaque is not None:
        colours = np.where(opaque, np.maximum(colours, 1), 0)
    elif not is_grey and colours.all() and (colours == WHITE).any():
        colours = np.where(colours == WHITE, 0, colours)  # painted on white
    elif is_grey and colours.max() == 255:
        colours = np.where(colours >= 255 - NOISE, 255, colours * (colours > NOISE))
    # The shades along a smoothed edge fill no area, and are no labels.
    levels = colours.astype(np.float32)
    flat = cv2.morphologyEx(levels, cv2.MORPH_GRADIENT, np.ones((3, 3))) == 0
    labels = np.unique(colours[flat & (colours > 0)])
    if flat.mean() < 0.5 or len(labels) > MOST_LABELS:
        raise ValueError(
            f"{path} is not a mask; paint the region white on black, or each of up to "
            f"{MOST_LABELS} regions in one flat colour, and save it as PNG"
        )
    if len(labels) > 1:
        written = "{} {}" if is_grey else "{} #{:06x}"
        parts = {written.format(name, label): colours == label for label in labels}
    else:
        parts = {name: colours > (colours.max() / 2 if is_grey and opaque is None else 0)}
    return [Region(n, image, Mask.of(part), str(path)) for n, part in parts.items() if part.any()]


def _colours(picture: Image.Image) -> tuple[np.ndarray, bool, np.ndarray | None]:
    """Each pixel as one number; whether those are grey levels; and where a layer is opaque."""
    if picture.mode.startswith(("I", "F")):
        return np.asarray(picture), True, None
    red, green, blue, alpha = np.moveaxis(np.asarray(picture.convert("RGBA")), 2, 0)
    opaque = alpha > alpha.max() / 2 if not alpha.all() else None
    if np.array_equal(red, green) and np.array_equal(green, blue):
        return red, True, opaque
    return red.astype(np.int32) << 16 | green.astype(np.int32) << 8 | blue, False, opaque
