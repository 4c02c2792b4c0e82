"""How rare each pixel's value or colour is within its image."""

import cv2
import numpy as np

BINS = 100
JOINT_BINS = 10
MEDIAN_SIDES = (1, 3, 5, 9, 17)


def rarity(bins: np.ndarray, count: int) -> np.ndarray:
    """-ln p of each element's bin, from a histogram of `count` bins with 1 added to each."""
    histogram = np.bincount(bins.ravel(), minlength=count) + 1
    return np.log(histogram.sum() / histogram).astype(np.float32)[bins]


def colour_features(image: np.ndarray) -> list[np.ndarray]:
    """Of a uint8 RGB image: the channels, their rarities, and joint rarity after median filters."""
    channels = cv2.split(image)
    features = [channel * np.float32(1 / 255) for channel in channels]
    for channel in channels:
        surprise = rarity(channel.astype(np.intp) * BINS >> 8, BINS)
        features.append((surprise - surprise.min()) / surprise.max())
    for side in MEDIAN_SIDES:
        bins = cv2.medianBlur(image, side).astype(np.intp) * JOINT_BINS >> 8
        features.append(rarity(bins @ JOINT_BINS ** np.arange(3), JOINT_BINS**3))
    return features
