"""OpenCV's text detector: extremal regions (Neumann and Matas 2012), grouped into level lines."""

import os
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
import pooch

from gazeforage.perception.images import fit_longer_side, resize
from gazeforage.perception.rvm import text_probability
from gazeforage.perception.text.boxes import Detections, box_mask, upright_corners

FOLDER_VARIABLE = "GAZEFORAGE_ER_CLASSIFIERS"
URL = (
    "https://raw.githubusercontent.com/opencv/opencv_contrib/"
    "2a5154a4479e841aa1282ef83d139c4870d17b8f/modules/text/samples/"
)
CHECKSUMS = {
    "trained_classifierNM1.xml": "75e67b14a84b7a4982ec63aae42eb2ade9aec4cc94e72e1af5e2863d227794ce",
    "trained_classifierNM2.xml": "5e712fefc183584a9ac51544a291a53e070ba2ad785370168e774a905e2220a3",
}
# Each pass's step between grey levels, and the probability that makes a region a letter.
PASSES = ((16, 0.7), (8, 0.5))
LEAST_ASPECT = 1.6
LEAST_CHANCE = 0.25
LONGER_SIDE = 640
SHORTEST_SIDE = 8


def classifier_files(folder: Path | None = None) -> tuple[Path, ...]:
    """The two classifiers: from `folder`, or the one in `FOLDER_VARIABLE`, or else downloaded."""
    if named := folder or os.environ.get(FOLDER_VARIABLE):
        files = tuple(Path(named) / name for name in CHECKSUMS)
        for file in files:
            if not file.is_file() or pooch.file_hash(str(file)) != CHECKSUMS[file.name]:
                raise ValueError(f"{file} is missing or altered; copy it from {URL}{file.name}")
        return files
    cache = pooch.os_cache("gazeforage")
    try:
        return tuple(
            Path(pooch.retrieve(URL + name, checksum, name, cache))
            for name, checksum in CHECKSUMS.items()
        )
    except (OSError, ValueError) as error:
        raise OSError(
            f"could not fetch {' and '.join(CHECKSUMS)} from {URL} ({error}); put them in a folder"
            f" and name it with --classifiers or {FOLDER_VARIABLE}"
        ) from None


def detect_text(image: np.ndarray, classifiers: tuple[Path, ...]) -> Detections:
    """The lines of two passes, each scored by the RVM's mean probability of text within it.

    OpenCV gives no score, and half of its lines are bricks, windows and leaves.
    """
    scaled = fit_longer_side(image, LONGER_SIDE)
    chance = resize(text_probability(image), *scaled.shape[1::-1])
    if min(scaled.shape[:2]) < SHORTEST_SIDE or chance.max() < LEAST_CHANCE:
        return Detections.of()
    corners = np.concatenate([_lines(scaled, classifiers, *settings) for settings in PASSES])
    scores = np.array([chance[box_mask(box[None], chance.shape)].mean() for box in corners])
    width, height = (corners[:, 2] - corners[:, 0]).T
    kept = (scores >= LEAST_CHANCE) & (width > LEAST_ASPECT * height)
    # The longest version of a line stands for its parts.
    lines = Detections.of(corners[kept], scores[kept]).distinct(0.7, (width * height)[kept])
    return lines.scaled(scaled.shape, image.shape)


def _lines(image: np.ndarray, classifiers: tuple[Path, ...], step: int, sure: float) -> np.ndarray:
    found = cv2.text.detectRegions(image, *_filters(classifiers, step, sure), method=0)  # level
    rectangles = np.reshape(found, (-1, 4))
    return upright_corners(np.hstack([rectangles[:, :2], rectangles[:, :2] + rectangles[:, 2:]]))


@lru_cache(maxsize=len(PASSES))
def _filters(classifiers: tuple[Path, ...], step: int, sure: float) -> tuple[object, object]:
    first = cv2.text.loadClassifierNM1(str(classifiers[0]))
    second = cv2.text.loadClassifierNM2(str(classifiers[1]))
    return (
        cv2.text.createERFilterNM1(first, step, minArea=0.00015, maxArea=0.13, minProbability=0.2),
        cv2.text.createERFilterNM2(second, sure),
    )
