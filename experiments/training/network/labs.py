"""What belongs to a lab and not to the image: its centre bias, and how sharp its maps are."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from gazeforage.experiments.training.network.examples import GAZE_SETS, Example


class Labs(nn.Module):
    """For the early and the late map. An image that nobody viewed counts as the first lab's."""

    def __init__(self) -> None:
        super().__init__()
        self.centre = nn.Parameter(torch.zeros(len(GAZE_SETS), 2, 4))
        self.log_sharpness = nn.Parameter(torch.zeros(len(GAZE_SETS), 2))

    @classmethod
    def mean(cls, members: list["Labs"]) -> "Labs":
        labs, states = cls(), [member.state_dict() for member in members]
        labs.load_state_dict({k: torch.stack([s[k] for s in states]).mean(0) for k in states[0]})
        return labs

    def sharpness(self, example: Example) -> Tensor:
        """The factor on each map. The first lab's is 1, which sets the maps' scale."""
        return (self.log_sharpness[_lab(example)] - self.log_sharpness[0]).exp()

    def centre_bias(self, example: Example, rows: int, columns: int) -> Tensor:
        y, x = torch.meshgrid(
            *((torch.arange(n) + 0.5) / n * 2 - 1 for n in (rows, columns)), indexing="ij"
        )
        terms = torch.stack([x**2, y**2, torch.exp(-6 * (x**2 + y**2)), x**12 + y**12])
        return torch.einsum("pk,khw->phw", self.centre[_lab(example)], terms)

    def bits(self, maps: Tensor, example: Example) -> Tensor:
        """Bits per fixation over uniform, of the early and late maps in the example's lab."""
        assert example.fixations is not None
        rows, columns = maps.shape[1:]
        logits = maps[:2] * self.sharpness(example)[:, None, None]
        logits = logits + self.centre_bias(example, rows, columns)
        density = logits.flatten(1).log_softmax(1).view(2, rows, columns)
        height, width = example.image.shape[:2]
        column, row, phase = (example.fixations * [columns / width, rows / height, 1]).astype(int).T
        return (density[phase, row, column].mean() + np.log(rows * columns)) / np.log(2)

    @torch.no_grad()
    def describe(self, examples: list[Example], predict: Callable[[Example], Tensor]) -> str:
        bits = {
            name: np.mean([float(self.bits(predict(e), e)) for e in examples if e.dataset == name])
            for name in GAZE_SETS
        }
        return ", ".join(f"{name} {value:.3f} bits" for name, value in bits.items())


def _lab(example: Example) -> int:
    return GAZE_SETS.index(example.dataset) if example.dataset in GAZE_SETS else 0
