"""The Judd map: a linear score of standardised features."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from gazeforage.perception.arrays import ASSETS, Arrays, load_arrays
from gazeforage.perception.images import ImageSource, read_image
from gazeforage.perception.judd.features import NAMES, Features, all_features
from gazeforage.perception.text.text_saliency import FORMS
from gazeforage.perception.text_detection import DETECTORS, text_detector


@dataclass(frozen=True)
class JuddModel:
    """A mean, a deviation and a weight for each of `NAMES`, and how its text feature is made."""

    mean: np.ndarray
    deviation: np.ndarray
    weights: np.ndarray
    detector: str
    text_form: str

    @classmethod
    def load(cls, path: str | Path | None = None) -> "JuddModel":
        """A file from `gazeforage train judd`; the default is the shipped one."""
        arrays = load_arrays(Path(path or ASSETS / "judd.npz"), "judd")
        *numbers, detector, form = (arrays.get(field.name, np.zeros(0)) for field in fields(cls))
        if not (
            all(a.shape == (len(NAMES),) and a.dtype.kind == "f" for a in numbers)
            and np.isfinite(numbers).all()
            and (numbers[1] > 0).all()
            and str(detector) in DETECTORS
            and str(form) in FORMS
        ):
            raise ValueError(f"{path} is damaged; make it again with `gazeforage train judd`")
        return cls(numbers[0], numbers[1], numbers[2], str(detector), str(form))

    def to_arrays(self) -> Arrays:
        return {field.name: np.asarray(getattr(self, field.name)) for field in fields(self)}

    def features(self, image: ImageSource, classifiers: Path | None = None) -> Features:
        """The 34 named features. `classifiers` matters to the `er` detector only."""
        detector = text_detector(self.detector, classifiers)
        return all_features(read_image(image), detector, self.text_form)

    def combine(self, features: Mapping[str, np.ndarray]) -> np.ndarray:
        """The map from its features, float32 from 0 to 1."""
        slopes = (self.weights / self.deviation).astype(np.float32)
        return unit_range(np.tensordot(slopes, [features[name] for name in NAMES], axes=1))


def judd_map(image: ImageSource, weights: str | Path | None = None) -> np.ndarray:
    """The Judd map of an image: float32 (200, 200) from 0 to 1."""
    model = JuddModel.load(weights)
    return model.combine(model.features(image))


def unit_range(score: np.ndarray) -> np.ndarray:
    """Shift and scale to 0 to 1, which also takes away the SVM's bias."""
    return (score - score.min()) / (np.ptp(score) or 1)
