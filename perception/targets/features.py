"""Where a searcher expects a target: features of each place, for a linear readout."""

import cv2
import numpy as np
from numpy.typing import NDArray

from gazeforage.perception.images import resize
from gazeforage.perception.network import LAYERS, network_layers

SCALE = 0.82  # of the network's usual one: the layout of a scene needs less detail
DECODER_CHANNELS = (96, 40)
REGION_DEG, LEVEL_DEG, SURROUND_DEG = (3.0, 7.0), 2.0, 3.0
# The features in their order, and how many of each there are.
FEATURES = {
    "free_viewing": 2,  # the network's early and late maps
    "likeness": len(LAYERS),  # to the target, in each layer
    "region": len(REGION_DEG) + 1,  # the target's part of the scene, and its height in it
    "conspicuity": 5,  # on the target: 1, its brightness, height, and two contrasts to its surround
    "content": sum(DECODER_CHANNELS),  # the kinds of place where things are looked for
}
FEATURE_COUNT = sum(FEATURES.values())
FOCUS = 4  # the power of the evidence, by which the likeliest places stand for the target
COLOUR_LEVELS, CHROMA_DEG = 30.0, 0.35

Layer = NDArray[np.float32]


def place_features(image: NDArray[np.uint8], evidence: Layer, width_deg: float) -> Layer:
    """The `FEATURES` as (features, rows, columns), in cells of about 0.7 degrees.

    Parameters
    ----------
    image
        In RGB, at the network's pixels per degree.
    evidence
        The target's chance over the image, at any resolution.
    width_deg
        The image's width.
    """
    maps, *layers = network_layers(image, SCALE)
    rows, columns = layers[-1].shape[1:]

    def cells(layer: Layer) -> Layer:
        return resize(layer, columns, rows)

    def spread(layer: Layer, across_deg: float, down_deg: float) -> Layer:
        """Blurred, and as high as the evidence again."""
        across, down = (
            min(deg * columns / width_deg, 2 * columns) for deg in (across_deg, down_deg)
        )
        blurred = cv2.GaussianBlur(layer, (0, 0), across, None, down, cv2.BORDER_CONSTANT)
        return blurred * (strength / (blurred.max() + 1e-12))

    focus, strength = _focus(evidence), evidence.max()
    target = cells(focus)
    likeness = [strength * cells(_likeness(layer, focus)) for layer in layers]
    regions = [spread(target, deg, deg) for deg in REGION_DEG]
    level = spread(np.broadcast_to(target.max(1, keepdims=True), target.shape), 0.1, LEVEL_DEG)
    surround = spread(target, SURROUND_DEG, SURROUND_DEG) * (target < 0.1 * target.max())
    brightness = cells(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)) / np.float32(255) - 0.5
    traits = [
        1,
        _mean(brightness, target),
        _mean(np.linspace(0.5, -0.5, rows, dtype=np.float32)[:, None], target),
        *(_mean(each, target) - _mean(each, surround) for each in likeness[:2]),
    ]
    return np.stack(
        [
            *map(cells, maps[:2]),
            *likeness,
            *regions,
            level,
            *(np.float32(trait) * cells(evidence) for trait in traits),
            *(cells(channel) for layer in layers[-2:] for channel in layer),
        ]
    )


def colour_unlikeness(image: NDArray[np.uint8], evidence: Layer, width_deg: float) -> Layer:
    """From 0 where the image has the target's colour, towards 1. A grey image has 0 all over."""
    columns = int(np.clip(width_deg / CHROMA_DEG, 1, image.shape[1]))
    size = (columns, max(1, round(columns * image.shape[0] / image.shape[1])))
    chroma = cv2.cvtColor(resize(image, *size), cv2.COLOR_RGB2YCrCb)[..., 1:].astype(np.float32)
    chroma = chroma.transpose(2, 0, 1)
    # What sets the target apart is its rarer colours, and not the background within its box.
    rarity = np.square(chroma - np.median(chroma, axis=(1, 2), keepdims=True)).sum(0) + 1
    weights = resize(_focus(evidence), *size) * rarity
    if not weights.any():
        return np.zeros_like(rarity)
    gap = np.hypot(*(channel - _mean(channel, weights) for channel in chroma))
    return np.tanh(gap / COLOUR_LEVELS)


def _focus(evidence: Layer) -> Layer:
    return (evidence / (evidence.max() + np.float32(1e-12))) ** FOCUS


def _mean(layer: Layer, weights: Layer) -> float:
    return float((layer * weights).sum() / (weights.sum() + 1e-12))


def _likeness(layer: Layer, focus: Layer) -> Layer:
    """The cosine between each place's features and the target's, as standard scores."""
    features = layer.reshape(len(layer), -1)
    features = features - features.mean(1, keepdims=True)
    spreads = features.std(1, keepdims=True)
    features /= spreads + 0.01 * spreads.mean() + np.float32(1e-3)
    target = features @ resize(focus, *layer.shape[:0:-1]).ravel()
    lengths = (np.linalg.norm(features, axis=0) + 0.1) * (np.linalg.norm(target) + 1e-12)
    return (target @ features / lengths).reshape(layer.shape[1:])
