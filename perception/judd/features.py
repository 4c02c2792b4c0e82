"""The 34 features of the Judd map, each a float32 map of 200x200 whatever the image's shape."""

import cv2
import numpy as np

from gazeforage.perception.foveation import pyramid
from gazeforage.perception.gist import location_prior
from gazeforage.perception.images import fit_longer_side, resize
from gazeforage.perception.judd import itti_koch, rarity, subbands
from gazeforage.perception.network import network_maps
from gazeforage.perception.text.text_saliency import text_saliency
from gazeforage.perception.text_detection import TextDetector

SIDE = 200
NETWORK_SIDE = 480
TEXT_SIDE = 800  # bounds time and memory on large images
FEWEST_OBJECT_PIXELS = 6
HORIZON_SIGMA = 24.0  # rows: Judd's low-pass filter at 2 cycles

# In the thesis's order.
GROUPS = {
    "subbands": (
        "subband_highpass",
        *(f"subband_{scale}_{angle}deg" for scale in (1, 2, 3) for angle in (0, 45, 90, 135)),
    ),
    "itti": ("itti_colour", "itti_intensity", "itti_orientation"),
    "colour": (
        *("red", "green", "blue", "red_rarity", "green_rarity", "blue_rarity"),
        *(f"colour_rarity_{side}" for side in rarity.MEDIAN_SIDES),
    ),
    "torralba": ("torralba",),
    "horizon": ("horizon",),
    "objects": ("car", "person", "face"),
    "centre": ("centre_distance",),
    "text": ("text",),
}
NAMES = tuple(name for group in GROUPS.values() for name in group)

Features = dict[str, np.ndarray]


def all_features(image: np.ndarray, detector: TextDetector, text_form: str) -> Features:
    """Every feature of a uint8 RGB image, by name and in the order of `NAMES`."""
    features = scene_features(image) | object_features(image)
    features["text"] = text_saliency(image, text_boxes(image, detector), text_form, (SIDE, SIDE))
    return {name: features[name] for name in NAMES}


def scene_features(image: np.ndarray) -> Features:
    """The 30 features that need no detector."""
    levels = pyramid(image)
    square = resize(image, SIDE, SIDE)
    bands = subbands.steerable_pyramid(square.mean(axis=2, dtype=np.float32) / 255)
    maps = {
        "subbands": subbands.subband_energies(bands),
        "itti": [resize(plane, SIDE, SIDE) for plane in itti_koch.conspicuity_maps(levels[0])],
        "colour": rarity.colour_features(square),
        "torralba": [subbands.torralba_saliency(bands)],
        "horizon": [_horizon(levels[-1])],
        "centre": [centre_distance(*image.shape[1::-1])],
    }
    return {
        name: plane
        for group, planes in maps.items()
        for name, plane in zip(GROUPS[group], planes, strict=True)
    }


def object_features(image: np.ndarray) -> Features:
    """Filled boxes round the cars, people and faces that the network finds."""
    logits = network_maps(fit_longer_side(image, NETWORK_SIDE))
    return {
        name: filled_boxes(cv2.resize(logits[name], (SIDE, SIDE))) for name in GROUPS["objects"]
    }


def text_boxes(image: np.ndarray, detector: TextDetector) -> np.ndarray:
    """The corners of what `detector` finds, in the image's pixels."""
    small = fit_longer_side(image, min(TEXT_SIDE, max(image.shape[:2])))
    return detector(small).scaled(small.shape, image.shape).corners


def filled_boxes(log_odds: np.ndarray) -> np.ndarray:
    """1 within the bounds of each region that is more likely than not, and 0 elsewhere.

    The probabilities themselves would not do: the network has also learnt where people look,
    their faint values carry that, and the SVM would read it there in place of the other features.
    """
    boxes = np.zeros(log_odds.shape, np.float32)
    statistics = cv2.connectedComponentsWithStats((log_odds > 0).view(np.uint8))[2]
    for left, top, width, height, area in statistics[1:]:
        if area >= FEWEST_OBJECT_PIXELS:
            boxes[top : top + height, left : left + width] = 1
    return boxes


def centre_distance(width: int, height: int) -> np.ndarray:
    """The distance to the middle in the image's own proportions, with maximum 1."""
    offsets = (np.arange(SIDE, dtype=np.float32) + 0.5) / SIDE - 0.5
    distance = np.hypot(offsets * width, offsets[:, None] * height)
    return distance / distance.max()


def _horizon(coarsest_level: np.ndarray) -> np.ndarray:
    """A soft stripe at the mean height at which the gist expects people to look."""
    rows = location_prior(coarsest_level).mean(axis=1)
    height = np.average((np.arange(len(rows)) + 0.5) / len(rows), weights=rows) * SIDE
    stripe = np.exp(-0.5 * ((np.arange(SIDE) + 0.5 - height) / HORIZON_SIGMA) ** 2)
    return np.repeat(stripe[:, None], SIDE, axis=1).astype(np.float32)
