"""Whether positions are in another frame or scale than their images."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from gazeforage.evaluation.recordings.formats.recording import VIDEO_FILE

MIN_FIXATIONS, MANY_FIXATIONS = 20, 150
FEWEST_IMAGES, FIRST_IMAGES, MOST_IMAGES = 6, 10, 48
SIDE = 128  # of the maps of detail, in pixels
MIN_GAIN, MAX_P = 0.1, 0.005  # of a mirrored frame, in standard deviations of a map

_SWAP = "x and y seem to be swapped; give --column x=NAME --column y=NAME the other way round"
_SCREEN = (
    "they may be a screen's pixels, or refer to the images at another size; give --screen-px WxH "
    "and --placement centre, fit or LEFT,TOP,WIDTH,HEIGHT"
)
# How to undo each mistake, on positions from 0 to 1, and how to tell the user.
_MIRRORS = {
    "y seems to point up; give --origin bottom-left": lambda u, v, aspect: (u, 1 - v),
    "they seem mirrored from left to right; check the images": lambda u, v, aspect: (1 - u, v),
    "they seem turned by half a circle; check the images": lambda u, v, aspect: (1 - u, 1 - v),
    _SWAP: lambda u, v, aspect: (v / aspect, u * aspect),
}


def wrong_frame(
    fixations: pd.DataFrame, sizes: np.ndarray, files: Mapping[str, Path]
) -> str | None:
    """What seems wrong with the positions, and the remedy.

    `sizes` has the width and height of each fixation's image or screen, or NaN.
    """
    points = fixations[["x", "y"]].to_numpy()
    if len(points) >= MIN_FIXATIONS and (share := (points < 0).any(axis=1).mean()) > 0.5:
        return (
            f"{share:.0%} of the positions are negative: they may count from the centre (give "
            "--origin centre) or be degrees (turn them into pixels), or --placement may be wrong"
        )
    known = ~np.isnan(sizes).any(axis=1)
    if known.sum() < MIN_FIXATIONS:
        return None
    images = fixations["image"][known]
    if problem := _wrong_extent(points[known], sizes[known], images.nunique()):
        return problem
    stills = [name for name, file in files.items() if not re.search(VIDEO_FILE, file.name)]
    problem = _mirrored(images, points[known] / sizes[known], stills, lambda n: _detail(files[n]))
    return problem and f"the fixations miss what the images show: {problem}"


def mirrored_against(
    fixations: pd.DataFrame, others: pd.DataFrame, images: pd.DataFrame
) -> str | None:
    """What would bring `fixations` onto `others`, on the same `images`, if they are mirrored."""
    sizes = images[["width", "height"]].dropna()
    members = others.groupby("image").indices
    points = others[["x", "y"]].to_numpy()

    def density(name: str) -> tuple[np.ndarray, float]:
        width, height = sizes.loc[name]
        x, y = points[members[name]].T
        return np.histogram2d(y, x, SIDE, [(0, height), (0, width)])[0], width / height

    places = fixations[["x", "y"]].to_numpy() / sizes.reindex(fixations["image"]).to_numpy(float)
    names = [name for name in sizes.index if name in members]
    return _mirrored(fixations["image"], places, names, density)


def _wrong_extent(points: np.ndarray, sizes: np.ndarray, images: int) -> str | None:
    def off(where: np.ndarray) -> float:
        return float(((where < 0) | (where >= sizes)).any(axis=1).mean())

    outside, many = off(points), len(points) >= MANY_FIXATIONS and images >= 3
    lie_off = f"{outside:.0%} of the fixations lie off their image or screen"
    (low_u, low_v), (high_u, high_v) = np.quantile(points / sizes, [0.01, 0.99], axis=0)
    if outside > (0.03 if many else 0.15) and off(points[:, ::-1]) < outside / 5:
        return f"{lie_off}: {_SWAP}"
    shifted = outside > 0.02 and min(low_u, low_v) > 0.1 and min(high_u, high_v) > 0.95
    enlarged = min(low_u, low_v) > 0 and (points >= sizes).mean(axis=0).min() > 0.035
    if outside > 1 / 3 or (many and (shifted or enlarged)):
        return f"{lie_off}: {_SCREEN}"
    if (
        np.quantile(points, 0.98) <= 105
        and np.median(sizes.max(axis=1)) >= 250
        and points.std() > 8
    ):
        return "the positions hardly pass 100: they may be per cent (give --percent) or degrees"
    if many and max(high_u, high_v) < 0.7 and np.median(points / sizes, axis=0).max() < 0.37:
        return (
            f"the fixations keep to the top left {max(high_u, high_v):.0%} of their images: they "
            "may refer to smaller copies; give their size with --placement 0,0,WIDTH,HEIGHT"
        )
    return None


def _mirrored(
    images: pd.Series,
    places: np.ndarray,
    names: list[str],
    map_of: Callable[[str], tuple[np.ndarray, float]],
) -> str | None:
    """The mistake whose undoing puts the `places` higher on the maps of most of these images."""
    members = images.groupby(images.to_numpy()).indices
    names = [name for name in names if name in members]
    if len(names) < FEWEST_IMAGES:
        return None
    import cv2

    gains = []
    for name in np.random.default_rng(0).permutation(names)[:MOST_IMAGES]:
        try:
            values, aspect = map_of(name)
        except (ValueError, OSError):  # whoever needs the image reports it
            continue
        values = cv2.GaussianBlur(values, (0, 0), 3)
        detail = (values - values.mean()) / (values.std() + 1e-6)
        u, v = places[members[name]].T
        frames = [(u, v), *(undo(u, v, aspect) for undo in _MIRRORS.values())]
        cells = np.clip(np.array(frames) * SIDE, 0, SIDE - 1).astype(int)
        found = detail[cells[:, 1], cells[:, 0]].mean(axis=1)
        gains.append(found[1:] - found[0])
        if len(gains) == FIRST_IMAGES and np.mean(gains, axis=0).max() < -MIN_GAIN / 2:
            return None
    if len(gains) < FEWEST_IMAGES or (gain := np.mean(gains, axis=0)).max() < MIN_GAIN:
        return None
    from scipy.special import stdtr

    best = int(gain.argmax())
    error = np.std(gains, axis=0, ddof=1)[best] / np.sqrt(len(gains))
    certain = stdtr(len(gains) - 1, -gain[best] / max(error, 1e-9)) < MAX_P
    return list(_MIRRORS)[best] if certain else None


def _detail(file: Path) -> tuple[np.ndarray, float]:
    """An image's edges, at which people look, and its width over its height."""
    import cv2

    from gazeforage.perception.images import read_image, resize

    image = read_image(file)
    colours = cv2.cvtColor(resize(image, SIDE, SIDE), cv2.COLOR_RGB2LAB).astype(np.float32)
    edges = np.square(np.gradient(colours, axis=(0, 1))).sum(axis=(0, 3)) ** 0.25
    return edges, image.shape[1] / image.shape[0]
