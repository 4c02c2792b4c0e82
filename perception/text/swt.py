"""Text detection by stroke width: letter candidates, pairs of like letters, and chains of pairs."""

from dataclasses import dataclass

import cv2
import networkx as nx
import numpy as np
from scipy.spatial import KDTree

from gazeforage.perception.images import fit_longer_side
from gazeforage.perception.text import stroke_width as sw
from gazeforage.perception.text.boxes import Detections, enclosing_box, upright_corners

# Small letters need enlarging before their strokes have two edges; large ones need shrinking.
LONGER_SIDES = (1024, 512, 256)
FEWEST_PIXELS = 20


@dataclass(frozen=True)
class StrokeLimits:
    """The thesis's filters, with limits tuned on the training sets of ICDAR 2003 and OSIE."""

    # A letter
    height: tuple[float, float] = (10, 300)
    aspect: float = 10.0
    stroke_spread: float = 0.6  # deviation over mean
    diameter_in_strokes: float = 22.0
    enclosed_letters: int = 2
    # A pair
    stroke_ratio: float = 1.7
    height_ratio: float = 1.8
    colour_distance: float = 60.0
    gap_in_heights: float = 1.0
    misalignment: float = 0.3  # of tops or of bottoms, in heights
    # A chain
    turn_cosine: float = 0.85
    spread_cost: float = 2.0
    mismatch_cost: float = 0.5
    contrast_gain: float = 0.5
    sliver_cost: float = 0.9
    pair_worth: float = 1.3
    least_evidence: float = 2.0
    margin: float = 0.1  # in heights
    overlap: float = 0.3


DEFAULTS = StrokeLimits()


def detect_text(image: np.ndarray, limits: StrokeLimits = DEFAULTS) -> Detections:
    """Lines of three or more letters, dark on bright or bright on dark."""
    corners, scores = [], []
    for side in LONGER_SIDES:
        scaled = fit_longer_side(image, side)
        grey = cv2.cvtColor(scaled, cv2.COLOR_RGB2GRAY)
        for widths in sw.stroke_widths(grey):
            letters = letter_candidates(sw.components(widths, scaled, FEWEST_PIXELS), limits)
            lines = text_lines(letters, grey, limits).scaled(grey.shape, image.shape)
            corners += list(lines.corners)
            scores += list(lines.scores)
    return Detections.of(corners, scores).distinct(limits.overlap)


def letter_candidates(components: np.ndarray, limits: StrokeLimits) -> np.ndarray:
    """The components that have the size, shape and even stroke of a letter, and frame no others."""
    width, height = _sizes(components).T
    letters = components[
        (height >= limits.height[0])
        & (height <= limits.height[1])
        & (np.maximum(width / height, height / width) <= limits.aspect)
        & (components[:, sw.SPREAD] <= limits.stroke_spread)
        & (np.hypot(width, height) <= limits.diameter_in_strokes * components[:, sw.STROKE])
    ]
    left, top, right, bottom = letters[:, :4].T
    inside = (left > left[:, None]) & (top > top[:, None])
    inside &= (right < right[:, None]) & (bottom < bottom[:, None])
    return letters[inside.sum(axis=1) <= limits.enclosed_letters]


def text_lines(letters: np.ndarray, grey: np.ndarray, limits: StrokeLimits) -> Detections:
    """A box round each chain whose pairs give enough evidence of text."""
    pairs, mismatch = letter_pairs(letters, limits)
    sizes = _sizes(letters)
    contrast = np.zeros(len(letters))
    for index in np.unique(pairs):
        left, top, right, bottom = letters[index, :4].astype(int)
        surround = grey[max(top - 2, 0) : bottom + 2, max(left - 2, 0) : right + 2]
        contrast[index] = cv2.meanStdDev(surround)[1].item()
    merit = (
        limits.pair_worth
        - limits.spread_cost * letters[:, sw.SPREAD]
        + limits.contrast_gain * np.log(np.maximum(contrast, 1) / 30)
        # Railings and windows are rows of plain bars; letters have more stroke than that.
        - limits.sliver_cost
        * (letters[:, sw.AREA] < 1.6 * (letters[:, sw.STROKE] + 1) * sizes[:, 1])
    )
    worth = merit[pairs].mean(axis=1) - limits.mismatch_cost * mismatch
    corners, scores = [], []
    for chain in _chains(pairs, _centres(letters), limits.turn_cosine):
        evidence = worth[chain].sum()
        if evidence >= limits.least_evidence:
            members = np.unique(pairs[chain])
            margin = limits.margin * np.median(sizes[members, 1]) * np.array([-1, -1, 1, 1])
            corners.append(
                enclosing_box(upright_corners(letters[members, :4] + margin).reshape(-1, 2))
            )
            scores.append(evidence / (evidence + 2))
    return Detections.of(corners, scores)


def letter_pairs(letters: np.ndarray, limits: StrokeLimits) -> tuple[np.ndarray, np.ndarray]:
    """Each letter with its nearest like neighbour to the right: indices (n, 2), and mismatches."""
    if len(letters) < 2:
        return np.zeros((0, 2), int), np.zeros(0)
    centres, heights = _centres(letters), _sizes(letters)[:, 1]
    nearest = KDTree(centres).query(centres, min(len(letters), 20))[1]
    first, second = np.repeat(np.arange(len(letters)), nearest.shape[1]), nearest.ravel()
    a, b = letters[first], letters[second]
    taller = np.maximum(heights[first], heights[second])
    gap = (b[:, sw.LEFT] - a[:, sw.RIGHT]) / taller
    # Each as a share of its limit.
    differences = np.array(
        [
            np.abs(np.log(heights[first] / heights[second])) / np.log(limits.height_ratio),
            np.abs(np.log((a[:, sw.STROKE] + 1) / (b[:, sw.STROKE] + 1)))
            / np.log(limits.stroke_ratio),
            np.linalg.norm((a - b)[:, sw.RED :], axis=1) / limits.colour_distance,
            np.abs(a - b)[:, [sw.TOP, sw.BOTTOM]].min(axis=1) / taller / limits.misalignment,
            gap / limits.gap_in_heights,
        ]
    )
    beside = (gap > -0.25) & (b[:, sw.LEFT] > centres[first, 0])
    alike = np.flatnonzero(beside & (differences <= 1).all(axis=0))
    closest = alike[np.unique(first[alike], return_index=True)[1]]
    return np.stack([first[closest], second[closest]], axis=1), differences[:, closest].mean(axis=0)


def _chains(pairs: np.ndarray, centres: np.ndarray, turn_cosine: float) -> list[list[int]]:
    """Groups of pairs, joined where two share a letter and run in a similar direction."""
    steps = centres[pairs[:, 1]] - centres[pairs[:, 0]]
    directions = steps / np.linalg.norm(steps, axis=1, keepdims=True)
    starting_at = np.full(len(centres), -1)
    starting_at[pairs[:, 0]] = np.arange(len(pairs))
    following = starting_at[pairs[:, 1]]
    joined = (following >= 0) & ((directions * directions[following]).sum(axis=1) >= turn_cosine)
    graph = nx.Graph()
    graph.add_edges_from(
        zip(np.flatnonzero(joined).tolist(), following[joined].tolist(), strict=True)
    )
    return [sorted(chain) for chain in nx.connected_components(graph)]


def _sizes(letters: np.ndarray) -> np.ndarray:
    return letters[:, 2:4] - letters[:, :2]


def _centres(letters: np.ndarray) -> np.ndarray:
    return (letters[:, 2:4] + letters[:, :2]) / 2
