"""Photographs with one clear instance of a thing, model-labelled by DETR."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from huggingface_hub import hf_hub_download

from gazeforage.experiments.training.network.architecture import as_batch, normalised
from gazeforage.experiments.training.network.detector import DETECTOR, load_detector
from gazeforage.perception.images import fit_longer_side, read_image

SIDE_PX = 512
SURE, RIVAL = 0.9, 0.3  # the chance of the instance, and the most that another of its kind has
# A target is small and is not where the eye starts.
AREA_SHARES, CLEAR_OF_MIDDLE = (0.003, 0.15), 0.02


class Instance(NamedTuple):
    """A thing's name, and its bounds in the pixels of the image in that file."""

    image: str
    name: str
    left: float
    top: float
    right: float
    bottom: float


def clear_instances(files: Iterable[Path]) -> Iterator[Instance]:
    """The surest such instance in each file that has one."""
    detector = load_detector()
    names = json.loads(Path(hf_hub_download(DETECTOR, "config.json")).read_bytes())["id2label"]
    for file in files:
        image = read_image(file)
        with torch.inference_mode():
            found = detector(normalised(as_batch(fit_longer_side(image, SIDE_PX))))
        chances = found.logits[0].softmax(-1).numpy()[:, :-1]
        middles, sizes = np.split(found.pred_boxes[0].numpy(), 2, axis=1)
        kinds, areas = chances.argmax(1), sizes.prod(1)
        clear = (chances.max(1) > SURE) & ((chances > RIVAL).sum(0)[kinds] == 1)
        clear &= (AREA_SHARES[0] < areas) & (areas < AREA_SHARES[1])
        clear &= (np.abs(middles - 0.5) > sizes / 2 + CLEAR_OF_MIDDLE).any(1)
        if clear.any():
            best = np.argmax(chances.max(1) * clear)
            bounds = (middles[best] + np.outer([-0.5, 0.5], sizes[best])) * image.shape[1::-1]
            yield Instance(str(file), names[str(kinds[best])], *bounds.ravel().tolist())
