"""Find a thing by any name, with an open-vocabulary detector from a model hub or a folder."""

import importlib.util
import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from gazeforage.perception.glance import glance
from gazeforage.perception.network import OUTPUTS
from gazeforage.perception.text.boxes import Detections, upright_corners

DEFAULT_DETECTOR = "google/owlvit-base-patch32"
DETECTOR_PIXELS = 1e6
MOST_LETTERS, MOST_BOXES = 200, 50
# In the detector's scores. An instance reaches SURE, and a share of the best one's score.
FAINT, SURE, SHARE_OF_BEST = 0.005, 0.03, 0.85


@dataclass(frozen=True)
class Word:
    """A thing named in English. Called with an RGB image, it gives the boxes that are like it.

    An instance scores 1, and a thing that may be one less than a half. It needs the extra `find`.

    Parameters
    ----------
    text
        Such as "red mug".
    detector
        A zero-shot object detector for Hugging Face's `transformers`: its name on the hub, from
        which it is downloaded on first use, or its folder.
    """

    text: str
    detector: str | os.PathLike[str] = DEFAULT_DETECTOR

    def __post_init__(self) -> None:
        if not any(map(str.isalnum, self.text)) or len(self.text) > MOST_LETTERS:
            raise ValueError(
                f"name the target in a few words, such as 'red mug'; got {self.text!r}"
            )
        folder = Path(self.detector)
        on_disk = folder.is_absolute() or os.fspath(self.detector).startswith(".")
        if on_disk and not folder.is_dir():
            raise FileNotFoundError(f"{self.detector} is no folder, so it holds no detector")
        if not all(map(importlib.util.find_spec, ("torch", "transformers"))):
            raise ValueError(
                f"finding {self.text!r} needs an open-vocabulary detector; in the source folder "
                f'run: pip install ".[find]". Without it you can find {", ".join(OUTPUTS[2:])}, '
                "or anything of which you have a picture (--cue)"
            )

    def __call__(self, image: NDArray[np.uint8]) -> Detections:
        view = glance(image, DETECTOR_PIXELS)
        found = _pipeline(os.fspath(self.detector))(
            Image.fromarray(view), [f"a photo of a {self.text}"], threshold=FAINT, top_k=MOST_BOXES
        )
        bounds = [[each["box"][end] for end in ("xmin", "ymin", "xmax", "ymax")] for each in found]
        boxes = Detections.of(upright_corners(np.array(bounds)), [each["score"] for each in found])
        boxes = boxes.scaled(view.shape, image.shape).distinct()
        bar = max(SURE, SHARE_OF_BEST * boxes.scores.max(initial=0))
        chances = np.where(boxes.scores >= bar, 1, 0.49 * np.sqrt(boxes.scores / bar))
        return Detections.of(boxes.corners, chances)


@lru_cache(maxsize=1)
def _pipeline(detector: str) -> Any:
    import transformers

    transformers.logging.disable_progress_bar()
    try:
        return transformers.pipeline(
            "zero-shot-object-detection",
            detector,
            trust_remote_code=False,
            model_kwargs={"use_safetensors": True},
        )
    except (OSError, ValueError) as error:
        raise ValueError(
            f"cannot load the detector {detector}: {str(error).splitlines()[0]} Give the name of a "
            "zero-shot object detector on the Hugging Face hub or, without a network, its folder"
        ) from error
