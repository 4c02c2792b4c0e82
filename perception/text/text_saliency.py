"""Text saliency from detected boxes: the boxes, the characters in them, or those blurred."""

from collections.abc import Callable

import cv2
import numpy as np

from gazeforage.perception.images import fit_longer_side, resize
from gazeforage.perception.text.boxes import box_heights, box_mask

FORMS = ("boxes", "kasar", "mser", "blurred", "blurred-mser")
# Of the longer side: Judd's low-pass filter at 8 cycles, which also blurs fixations.
BLUR_SHARE = 24 / 1024
LONGER_SIDE = 1024
TALLEST_TEXT = 64  # pixels; taller boxes are shrunk before they are segmented

Segmenter = Callable[[np.ndarray], np.ndarray]


def text_saliency(
    image: np.ndarray, corners: np.ndarray, form: str, size: tuple[int, int]
) -> np.ndarray:
    """A float32 map from 0 to 1 of `size` (width, height), from boxes (n, 4, 2) on an RGB image."""
    if form not in FORMS:
        raise ValueError(f"no text form {form!r}; choose one of {', '.join(FORMS)}")
    if not len(corners):
        return np.zeros(size[::-1], np.float32)
    scaled = fit_longer_side(image, LONGER_SIDE)
    corners = corners * (np.array(scaled.shape[1::-1]) / image.shape[1::-1])
    mask = box_mask(corners, scaled.shape)
    if form != "boxes":
        mask &= _characters(
            scaled, corners, mser_characters if "mser" in form else kasar_characters
        )
    saliency = resize(mask.astype(np.float32), *size)
    if form.startswith("blurred") and saliency.any():
        sigma_x, sigma_y = BLUR_SHARE * LONGER_SIDE * np.array(size) / scaled.shape[1::-1]
        # A very thin image has a blur far wider than itself.
        saliency = cv2.GaussianBlur(
            saliency, (0, 0), min(sigma_x, size[0]), None, min(sigma_y, size[1])
        )
        saliency /= saliency.max()
    return saliency


def kasar_characters(image: np.ndarray) -> np.ndarray:
    """Kasar, Kumar and Ramakrishnan 2007: a threshold and a polarity for each edge's box."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    smooth = cv2.GaussianBlur(cv2.normalize(image, None, 0, 255, cv2.NORM_MINMAX), (3, 3), 0)
    edges = np.maximum.reduce([cv2.Canny(channel, 100, 250) for channel in cv2.split(smooth)])
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(edges)
    left, top, width, height, pixels = statistics.T
    levels = np.bincount(labels.ravel(), grey.ravel()) / np.maximum(pixels, 1)
    plausible = (width * height > 15) & (width < 10 * height) & (height < 10 * width)
    boxes = np.flatnonzero(plausible[1:]) + 1
    right, bottom = left + width, top + height
    encloses = np.ones((len(boxes), len(boxes)), bool)
    for side in (left[boxes], top[boxes], -right[boxes], -bottom[boxes]):
        encloses &= side[:, None] < side
    # One or two inner edges are a letter's holes; more make the outer edge a frame round letters.
    is_frame = encloses.sum(axis=1) > 2
    is_hole = encloses[~is_frame].any(axis=0)
    padded, characters = np.pad(grey, 1, mode="edge"), np.zeros(grey.shape, bool)
    for box in boxes[~is_frame & ~is_hole]:
        region = np.s_[top[box] : bottom[box], left[box] : right[box]]
        outer = padded[top[box] : bottom[box] + 2, left[box] : right[box] + 2]
        # The three pixels outside each corner.
        corners = np.r_[
            outer[[0, -1]][:, [0, 1, -2, -1]].ravel(), outer[[1, -2]][:, [0, -1]].ravel()
        ]
        dark = levels[box] < np.median(corners)
        characters[region] |= grey[region] < levels[box] if dark else grey[region] > levels[box]
    return characters


def mser_characters(image: np.ndarray) -> np.ndarray:
    """The maximally stable extremal regions on the side of the median that the ink is on."""
    grey = cv2.normalize(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), None, 0, 255, cv2.NORM_MINMAX)
    # Stability is judged between nested regions, and perfectly sharp print would have none.
    grey = cv2.GaussianBlur(grey, (3, 3), 0)
    background = np.median(grey)
    ink = np.sign(grey.mean() - background) * (grey - background)
    finder = cv2.MSER_create(
        min_area=8, max_area=max(9, grey.size // 2), max_variation=0.5, min_diversity=0
    )
    characters = np.zeros(grey.shape, bool)
    for region in finder.detectRegions(grey)[0]:
        pixels = region[:, 1], region[:, 0]
        if ink[pixels].min() > 0.3 * ink.max():
            characters[pixels] = True
    return characters


def _characters(image: np.ndarray, corners: np.ndarray, segment: Segmenter) -> np.ndarray:
    characters = np.zeros(image.shape[:2], bool)
    for box, text_height in zip(corners, box_heights(corners), strict=True):
        margin = 2 + 0.1 * text_height
        left, top = np.maximum(box.min(axis=0) - margin, 0).astype(int)
        right, bottom = np.maximum(box.max(axis=0) + margin, 0).astype(int)
        crop = image[top:bottom, left:right]
        height, width = crop.shape[:2]
        if min(height, width) >= 3:
            scale = min(1, TALLEST_TEXT / max(text_height, 1))
            found = segment(resize(crop, *(max(3, round(n * scale)) for n in (width, height))))
            characters[top:bottom, left:right] |= resize(found.astype("f"), width, height) > 0.5
    return characters
