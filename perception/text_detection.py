"""Text detectors behind one interface: a callable from a uint8 RGB image to `Detections`."""

import importlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from gazeforage.perception.text.boxes import Detections

TextDetector = Callable[[np.ndarray], Detections]

# Each module has `detect_text(image) -> Detections`, and is imported only when it is chosen.
DETECTORS = {
    "network": "gazeforage.perception.text.network_text",
    "swt": "gazeforage.perception.text.swt",
    "er": "gazeforage.perception.text.extremal_regions",
}


def text_detector(name: str, classifiers: Path | None = None) -> TextDetector:
    """The network's detector, the Stroke Width Transform, or extremal regions (`er`).

    `classifiers` is a folder with the two files that `er` needs and otherwise downloads.
    """
    if name not in DETECTORS:
        raise ValueError(f"no text detector {name!r}; choose one of {', '.join(DETECTORS)}")
    module = importlib.import_module(DETECTORS[name])
    if name == "er":
        return partial(module.detect_text, classifiers=module.classifier_files(classifiers))
    return module.detect_text
