"""Find a thing from a picture of it, at any size and from a slightly different view.

A small copy of the cue is correlated with the image at many sizes. The best places are then
aligned with the cue by an affine map, and scored on their detail and their colour.
"""

import math
import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from gazeforage.perception.images import ImageSource, read_image, resize
from gazeforage.perception.text.boxes import Detections, upright_corners

# The mean side of the cue's copies, in pixels: for the correlation, and for the alignment.
COARSE_SIDE, FINE_SIDE = 14, 36
SHORTEST_SIDE = 4
SIZE_STEP = 2 ** (1 / 3)
# Other sizes than the cue's own go down to this many pixels and this share of the image's side.
SMALLEST_PX, SMALLEST_SHARE = 16, 1 / 36
PEAKS_PER_SIZE, CANDIDATES = 6, 16
MOST_STRETCH = 1.5
DETAIL_SIGMA = 4.0  # shading that is coarser than this, in the fine copy, says little
COLOUR_LEVELS = 40.0  # a difference in chroma of this many levels of 255 costs a whole score
GREY_LEVELS = 3.0
# Scores are correlations. Instances reach MATCH, and come within NEARLY of the best one.
MATCH, NEARLY, EXACT = 0.75, 0.06, 0.96
LOOKALIKE_FALL = 0.2  # in score, over which a lesser match's chance falls by a factor of e
ALIGNING = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 2e-3)

Pixels = NDArray[np.uint8]
Floats = NDArray[np.float32]


class Cue:
    """A thing shown by example. Called with an RGB image, it gives the boxes that are like it.

    An instance scores 1, and a thing that only looks like it less than a half.

    Parameters
    ----------
    image
        A path, an RGB array or a Pillow image: a crop of the scene, or the same thing in another
        frame or at another size. A grey cue matches things of any colour.

    Examples
    --------
    >>> import gazeforage as gf
    >>> street = gf.sample_image()
    >>> boxes = Cue(street[380:460, 100:220])(street)
    >>> (boxes.corners[0, 0] / 10).round().tolist(), float(boxes.scores[0])
    ([10.0, 38.0], 1.0)
    """

    def __init__(self, image: ImageSource) -> None:
        self.pixels = read_image(image)
        self.path = Path(image) if isinstance(image, str | os.PathLike) else None
        self._size = np.array(self.pixels.shape[1::-1])
        if self._size.min() < SHORTEST_SIDE or self._copy(COARSE_SIDE)[..., 0].std() < 1:
            raise ValueError(
                f"the cue {self.path or 'array'} shows no pattern to look for; crop the thing "
                "with a little of its surroundings"
            )

    def __call__(self, image: Pixels) -> Detections:
        levels = [cv2.cvtColor(image, cv2.COLOR_RGB2YCrCb)]
        levels[0] = levels[0] if self._coloured and _has_colour(levels[0]) else levels[0][..., :1]
        while min(levels[-1].shape[:2]) >= 2 * FINE_SIDE:
            height, width = levels[-1].shape[:2]
            levels.append(np.atleast_3d(resize(levels[-1], width // 2, height // 2)))
        found = self._best_at(levels, [1.0])
        if not found.scores.max(initial=0) >= EXACT:
            found = self._best_at(levels, list(self._zooms(image.shape[1::-1])))
        bar = max(MATCH, found.scores.max(initial=0) - NEARLY)
        lesser = 0.49 * np.exp((found.scores - bar) / LOOKALIKE_FALL)
        return Detections.of(found.corners, np.where(found.scores >= bar, 1, lesser))

    @cached_property
    def _coloured(self) -> bool:
        return _has_colour(self._copy(FINE_SIDE))

    def _copy(self, side: int) -> Pixels:
        """The cue in YCrCb, with about `side` squared pixels."""
        size = np.maximum(SHORTEST_SIDE, self._size * side / math.sqrt(self._size.prod()))
        return cv2.cvtColor(resize(self.pixels, *map(round, size)), cv2.COLOR_RGB2YCrCb)

    def _zooms(self, size: tuple[int, ...]) -> Iterator[float]:
        """The thing's possible sizes in an image of that (width, height), over the cue's."""
        side = math.sqrt(self._size.prod())
        least = max(SMALLEST_PX, SMALLEST_SHARE * math.sqrt(math.prod(size))) / side
        most = (size / self._size).min()
        first, last = (math.log(zoom, SIZE_STEP) for zoom in (least, most))
        for step in sorted({0, *range(math.ceil(first), math.floor(last) + 1)}):
            yield SIZE_STEP**step

    def _best_at(self, levels: list[Pixels], zooms: list[float]) -> Detections:
        coarse, fine = (self._copy(side) for side in (COARSE_SIDE, FINE_SIDE))
        most = PEAKS_PER_SIZE if len(zooms) > 1 else CANDIDATES
        peaks = [peak for zoom in zooms for peak in _peaks(levels, coarse, zoom * self._size, most)]
        peaks.sort(key=lambda peak: -peak[0])
        aligned = [_aligned(levels, fine, bounds) for _, bounds in peaks[:CANDIDATES]]
        corners = upright_corners(np.array([bounds for _, bounds in aligned]))
        return Detections.of(corners, [score for score, _ in aligned]).distinct(overlap=0.3)


def _has_colour(ycrcb: Pixels) -> bool:
    return bool(np.abs(ycrcb[::4, ::4, 1:].astype(int) - 128).max() > GREY_LEVELS)


def _level_for(levels: list[Pixels], reduction: float) -> Pixels:
    """The smallest level that is reduced by no more than that."""
    return levels[int(np.clip(math.log2(reduction), 0, len(levels) - 1))]


def _peaks(
    levels: list[Pixels], template: Pixels, extent: np.ndarray, count: int
) -> Iterator[tuple[float, np.ndarray]]:
    """The best correlations with a thing of that (width, height), each with its bounds."""
    size, (rows, columns) = np.array(levels[0].shape[1::-1]), template.shape[:2]
    if (extent > size + 0.5).any():
        return
    reduced = np.maximum(np.rint(size * (columns, rows) / extent), (columns, rows)).astype(int)
    view = np.atleast_3d(resize(_level_for(levels, (size / reduced).min()), *reduced.tolist()))
    scores = cv2.matchTemplate(view[..., 0], template[..., 0], cv2.TM_CCOEFF_NORMED)
    if view.shape[2] > 1:
        means = cv2.blur(view, (columns, rows), anchor=(0, 0))[: len(scores), : scores.shape[1]]
        gap = means[..., 1:] - template[..., 1:].mean(axis=(0, 1)).astype(np.float32)
        scores -= np.hypot(gap[..., 0], gap[..., 1]) / COLOUR_LEVELS
    for _ in range(count):
        _, score, _, (x, y) = cv2.minMaxLoc(scores)
        if score <= 0:
            return
        corner = np.array([x, y]) * size / reduced
        yield score, np.concatenate([corner, corner + extent])
        scores[
            max(0, y - rows // 2) : y + rows // 2, max(0, x - columns // 2) : x + columns // 2
        ] = 0


def _aligned(
    levels: list[Pixels], template: Pixels, bounds: np.ndarray
) -> tuple[float, np.ndarray]:
    """How well the cue matches near `bounds` once it is aligned, and its bounds then."""
    size, whole = np.array(template.shape[1::-1]), np.array(levels[0].shape[1::-1])
    step, rim = (bounds[2:] - bounds[:2]) / size, FINE_SIDE // 3
    origin, level = bounds[:2] - rim * step, _level_for(levels, step.min())
    scale = level.shape[1::-1] / whole
    to_level = np.column_stack([np.diag(step * scale), (origin + step / 2) * scale - 0.5])
    window = _warped(level, to_level, size + 2 * rim)
    warp = unmoved = np.array([[1, 0, rim], [0, 1, rim]], np.float32)
    try:
        grey = (np.ascontiguousarray(part[..., 0]) for part in (template, window))
        warp = cv2.findTransformECC(*grey, warp.copy(), cv2.MOTION_AFFINE, ALIGNING, None, 3)[1]
    except cv2.error:  # which is how it says that the two are not alike
        pass
    if not np.abs(np.log(np.linalg.svd(warp[:, :2])[1])).max() < math.log(MOST_STRETCH):
        warp = unmoved
    middle = origin + step * (warp @ [*(size - 1) / 2, 1] + 0.5)
    half = step * size / 2 * np.linalg.norm(warp[:, :2], axis=0)
    bounds = np.clip([middle - half, middle + half], 0, whole).ravel()
    return _score(template, _warped(window, warp, size)), bounds


def _warped(image: Pixels, to_image: np.ndarray, size: np.ndarray) -> Pixels:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    warped = cv2.warpAffine(image, to_image, size.tolist(), None, flags, cv2.BORDER_REPLICATE)
    return np.atleast_3d(warped)


def _score(template: Pixels, seen: Pixels) -> float:
    """The correlation of their detail, less their difference in colour.

    The middle counts most, since the thing may stand before another background.
    """
    weight = np.sqrt(np.outer(*(np.hanning(side + 2)[1:-1] for side in template.shape[:2])))
    first, second = (_detail(part[..., 0].astype(np.float32)) for part in (template, seen))
    spread = math.sqrt((weight * first**2).sum() * (weight * second**2).sum())
    score = (weight * first * second).sum() / (spread + 1e-6)
    if seen.shape[2] > 1:
        gap = np.average(seen[..., 1:] - template[..., 1:].astype(float), (0, 1), weight)
        score -= (np.hypot(*gap) / COLOUR_LEVELS) ** 2
    return float(score)


def _detail(grey: Floats) -> Floats:
    return cv2.GaussianBlur(grey, (0, 0), 0.7) - cv2.GaussianBlur(grey, (0, 0), DETAIL_SIGMA)
