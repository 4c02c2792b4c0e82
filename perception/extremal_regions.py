"""OpenCV's text detector: extremal regions (Neumann and Matas 2012), grouped into level lines."""

import os
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
import pooch

from gazeforage.perception.boxes import Detections, box_areas, shared_areas, upright_corners
from gazeforage.perception.images import fit_longer_side

FOLDER_VARIABLE = "GAZEFORAGE_ER_CLASSIFIERS"
URL = (
    "https://raw.githubusercontent.com/opencv/opencv_contrib/"
    "2a5154a4479e841aa1282ef83d139c4870d17b8f/modules/text/samples/"
)
CHECKSUMS = {
    "trained_classifierNM1.xml": "75e67b14a84b7a4982ec63aae42eb2ade9aec4cc94e72e1af5e2863d227794ce",
    "trained_classifierNM2.xml": "5e712fefc183584a9ac51544a291a53e070ba2ad785370168e774a905e2220a3",
}
LONGEST_SIDE = 800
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
    """Lines of text. OpenCV gives no confidence, so a score grows with the passes that agree."""
    small = fit_longer_side(image, LONGEST_SIDE) if max(image.shape) > LONGEST_SIDE else image
    if min(small.shape[:2]) < SHORTEST_SIDE:
        return Detections.of()
    found = cv2.text.detectRegions(small, *_filters(classifiers), method=0)  # level lines
    rectangles = np.reshape(found, (-1, 4))
    corners = upright_corners(np.hstack([rectangles[:, :2], rectangles[:, :2] + rectangles[:, 2:]]))
    areas = box_areas(corners)
    support = shared_areas(corners, corners).sum(axis=1) / areas
    size = areas / np.prod(small.shape[:2])
    scores = 1 - 0.5 ** (np.round(support) + size)
    return Detections.of(corners, scores).distinct(0.7).scaled(small.shape, image.shape)


@lru_cache(maxsize=1)
def _filters(classifiers: tuple[Path, ...]) -> tuple[object, object]:
    first, second = map(str, classifiers)
    return (
        cv2.text.createERFilterNM1(
            cv2.text.loadClassifierNM1(first), 16, 0.00015, 0.13, 0.2, True, 0.1
        ),
        cv2.text.createERFilterNM2(cv2.text.loadClassifierNM2(second), 0.5),
    )
