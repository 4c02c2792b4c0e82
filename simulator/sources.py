"""The maps that a model can name, computed from one image and only when asked for."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gazeforage.perception import foveation, gist, network, resemblance, rvm
from gazeforage.perception.glance import glance
from gazeforage.perception.images import resize
from gazeforage.perception.judd.model import judd_map
from gazeforage.perception.text import network_text

# The network sees very wide and very small scenes at another scale than its own.
NETWORK_PIXELS = (96 * 96, 1280 * 720)
NETWORK_LONGEST_SIDE = 2560

Map = NDArray[np.floating]


class Percept:
    """An RGB image at a known scale, with the results that several sources share."""

    def __init__(self, image: NDArray[np.uint8], ppd: float) -> None:
        self.image, self.ppd = image, ppd

    @cached_property
    def reduced(self) -> NDArray[np.uint8]:
        """The image at the network's pixels per degree."""
        height, width = self.image.shape[:2]
        least, most = (math.sqrt(pixels / (height * width)) for pixels in NETWORK_PIXELS)
        scale = max(network.PIXELS_PER_DEGREE / self.ppd, least)
        scale = min(scale, most, NETWORK_LONGEST_SIDE / max(height, width))
        stride = network.STRIDE
        return resize(
            self.image, *(max(1, round(n * scale / stride)) * stride for n in (width, height))
        )

    @cached_property
    def pyramid(self) -> list[NDArray[np.uint8]]:
        return foveation.pyramid(self.image)

    @cached_property
    def network(self) -> dict[str, NDArray[np.float32]]:
        return network.network_maps(self.reduced)

    def density(self, output: str) -> Map:
        """One of the network's maps of where people look, with a peak of 1."""
        return np.exp(self.network[output] - self.network[output].max())

    def foveated(self, gaze: NDArray[np.float64]) -> NDArray[np.uint8]:
        """The image as it looks from `gaze`, in pixels."""
        x, y = (gaze / self.image.shape[1::-1]).tolist()
        return foveation.foveate(self.pyramid, (x, y))


def _density(output: str) -> Callable[[Percept], Map]:
    return lambda percept: percept.density(output)


def _chance(output: str) -> Callable[[Percept], Map]:
    return lambda percept: 0.5 + 0.5 * np.tanh(percept.network[output] / 2)


def _factor(output: str) -> Callable[[Percept], Map]:
    return lambda percept: np.exp(percept.network[output])


SOURCES: dict[str, Callable[[Percept], Map]] = {
    "resemblance": lambda percept: resemblance.self_resemblance(percept.reduced),
    "gist": lambda percept: gist.location_prior(percept.pyramid[-1]),
    "judd": lambda percept: judd_map(percept.image),
    "rvm_text": lambda percept: rvm.text_probability(percept.image),
    "text_glance": lambda percept: network_text.text_guess(glance(percept.image)),
    **{f"network_{output}": _density(output) for output in network.OUTPUTS[:2]},
    **{f"network_{output}": _chance(output) for output in network.OUTPUTS[2:]},
    **{f"network_{output}": _factor(output) for output in network.TENDENCIES},
}
WITHOUT_NETWORK = ("resemblance", "foveated_resemblance", "gist", "rvm_text")
# These are computed again at each fixation, and can serve only as saliency.
GAZE_SOURCES: dict[str, Callable[[Percept, NDArray[np.float64]], Map]] = {
    "foveated_resemblance": lambda percept, gaze: resemblance.self_resemblance(
        percept.foveated(gaze)
    ),
}
