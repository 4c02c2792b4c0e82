"""The student's batches of crops, and its losses on them."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gazeforage.experiments.training.network import crops
from gazeforage.experiments.training.network.examples import GAZE_SET_SHARES, Example, Pool
from gazeforage.experiments.training.network.labs import Labs

CROP_SIZE = (384, 320)
GAZE_CROPS = 5  # beside two crops of text, and a mosaic of four smaller ones
TEXT_SET_SHARES = {"icdar2015": 0.5, "icdar2003": 0.2, "msra_td500": 0.12, "osie": 0.18}
UNVIEWED_SHARE = 0.1  # of the gaze crops come from the text sets, where only the teacher speaks

Batch = dict[str, Tensor]


class Batches:
    def __init__(self, gaze: list[Example], text: list[Example], labs: Labs) -> None:
        wordless = [e for e in gaze if "text" in e.masks and not e.masks["text"][::8, ::8].any()]
        self.gaze, self.text = Pool(gaze, GAZE_SET_SHARES), Pool(text + wordless, TEXT_SET_SHARES)
        self.labs = labs

    def draw(self, rng: np.random.Generator) -> Batch:
        def text_crop(divisor: int) -> crops.Crop:
            size = (CROP_SIZE[0] // divisor, CROP_SIZE[1] // divisor)
            return crops.text_crop(self.text.draw(rng), size, rng, self.labs)

        pools = [self.text if x < UNVIEWED_SHARE else self.gaze for x in rng.random(GAZE_CROPS)]
        batch = [crops.gaze_crop(pool.draw(rng), CROP_SIZE, rng, self.labs) for pool in pools]
        # Each half of the batch is normalised on its own, so each has some text.
        batch = [text_crop(1), *batch, text_crop(1), crops.mosaic([text_crop(2) for _ in range(4)])]
        stacks = {name: np.stack([vars(crop)[name] for crop in batch]) for name in vars(batch[0])}
        return {n: torch.from_numpy(s).float().permute(0, 3, 1, 2) for n, s in stacks.items()}


def losses(maps: Tensor, features: Tensor, batch: Batch) -> Tensor:
    """For gaze, text, objects, and the likeness of the student's features to the teacher's."""
    targets, weights = batch["targets"], batch["weights"]
    trust = weights[:, :2].amax((2, 3), keepdim=True)
    outside = weights[:, :2] <= 0.5 * trust
    logits = maps[:, :2] * batch["sharpness"] + batch["centre_bias"] - 30 * outside
    wanted = (targets[:, :2] * trust).flatten(2)
    gaze = -(wanted * logits.flatten(2).log_softmax(2)).sum(2).mean(0) @ torch.tensor([0.3, 0.7])
    entropy = functional.binary_cross_entropy_with_logits(
        maps[:, 2:], targets[:, 2:], weights[:, 2:], reduction="none"
    ).mean((0, 2, 3))
    chance, text, counted = maps[:, 2].sigmoid(), targets[:, 2], weights[:, 2]
    # Dice for each crop, so that small words count beside large ones.
    overlap, total = ((x * counted).sum((1, 2)) for x in (chance * text, chance**2 + text**2))
    dice = (1 - (2 * overlap + 5) / (total + 5)).mean()
    objects = entropy[1:] @ torch.tensor([3.0, 0.7, 0.7])
    miss = ((features - batch["features"]).square() * batch["feature_weights"]).mean()
    return torch.stack([1.5 * gaze, 6 * entropy[0] + dice, objects, 1.5 * miss])
