"""The training images, with whatever each data set knows about them."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazeforage.evaluation.holdout import is_held_out
from gazeforage.perception.images import read_image, resize
from gazeforage.perception.network import PIXELS_PER_DEGREE

# How often training draws on each set. FIGRIM has most images, but few fixations on each.
GAZE_SET_SHARES = {"osie": 0.4, "mit1003": 0.25, "figrim": 0.35}
GAZE_SETS = tuple(GAZE_SET_SHARES)
TEXT_SETS = ("icdar2015", "icdar2003", "msra_td500")
EARLY_FIXATIONS = 2
ASSUMED_SPAN_DEG = 33.0


@dataclass
class Example:
    dataset: str
    name: str
    image: NDArray[np.uint8]
    ppd: float
    fixations: NDArray[np.float64] | None = None  # rows of x, y, and 0 for early or 1 for late
    words: NDArray[np.float64] | None = None  # rows of four corners and legibility
    masks: dict[str, NDArray[np.uint8]] = field(default_factory=dict)  # 0..255, any resolution
    teacher_maps: NDArray[np.float32] | None = None
    teacher_features: NDArray[np.float16] | None = None

    @property
    def key(self) -> str:
        return f"{self.dataset}-{self.name}"

    def at_scale(self, ppd: float = PIXELS_PER_DEGREE, multiple: int = 1) -> NDArray[np.uint8]:
        height, width = (
            round(side * ppd / self.ppd / multiple) * multiple for side in self.image.shape[:2]
        )
        return resize(self.image, width, height)


class Pool:
    """Examples to draw from, each data set with its share of the draws."""

    def __init__(self, examples: list[Example], shares: dict[str, float]) -> None:
        self.sets = [[e for e in examples if e.dataset == name] for name in shares]
        self.shares = list(shares.values())

    def draw(self, rng: np.random.Generator) -> Example:
        examples = self.sets[rng.choice(len(self.sets), p=self.shares)]
        return examples[rng.integers(len(examples))]


def gaze_examples(data: Path, *, held_out: bool) -> list[Example]:
    """The eye-tracked training images: those that teach the network, or those kept from it."""
    examples = []
    for dataset in GAZE_SETS:
        folder = data / dataset / "train"
        scales = pd.read_csv(folder / "images.csv", index_col="image")["pixels_per_degree"]
        for name, rows in pd.read_csv(folder / "fixations.csv").groupby("image"):
            if is_held_out(str(name)) != held_out:
                continue
            image = read_image(folder / "images" / str(name))
            fixations = np.column_stack([rows["x"], rows["y"], rows["index"] > EARLY_FIXATIONS])
            example = Example(dataset, str(name), image, scales[name], fixations)
            for kind in ("text", "face"):
                if (folder / kind).is_dir():
                    path = folder / kind / f"{Path(str(name)).stem}.png"
                    marked = read_image(path) > 0 if path.exists() else np.zeros_like(image)
                    example.masks[kind] = marked[..., 0].astype(np.uint8) * 255
            examples.append(example)
    return examples


def text_examples(data: Path) -> list[Example]:
    examples = []
    for dataset in TEXT_SETS:
        folder = data / dataset / "train"
        for name, rows in pd.read_csv(folder / "boxes.csv").groupby("image"):
            image = read_image(folder / "images" / str(name))
            words = rows.drop(columns="image").to_numpy(float)
            ppd = max(image.shape) / ASSUMED_SPAN_DEG
            examples.append(Example(dataset, str(name), image, ppd, words=words))
    return examples
