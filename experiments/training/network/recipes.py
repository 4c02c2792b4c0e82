"""The two students. They share a decoder and a teacher, and err in different places."""

from collections.abc import Callable
from dataclasses import dataclass

from torch import nn

from gazeforage.perception.network import GAZE_PIXELS_PER_DEGREE, PIXELS_PER_DEGREE

Layer = Callable[[], nn.Module]


@dataclass(frozen=True)
class Recipe:
    backbone: str
    stage_strides: tuple[int, ...]
    activations: tuple[Layer, Layer]  # of the first three stages, and of the stem and the rest
    gate: tuple[Layer, Layer]
    norm_epsilon: float
    ppd: float
    crop: tuple[int, int]
    # Crops in a batch: of eye-tracked images, of other images at the same scale, and of text.
    crops: tuple[int, int, int]
    trunk_rate: float
    block_drop: float
    steps: int


RECIPES = {
    "value": Recipe(
        backbone="timm/mobilenetv3_large_100.ra_in1k",
        stage_strides=(1, 2, 2, 2, 1, 2),
        activations=(nn.ReLU, nn.Hardswish),
        gate=(nn.ReLU, nn.Hardsigmoid),
        norm_epsilon=1e-5,
        ppd=PIXELS_PER_DEGREE,
        crop=(384, 320),
        crops=(5, 0, 3),
        trunk_rate=3e-4,
        block_drop=0.0,
        steps=13_500,
    ),
    "gaze": Recipe(
        backbone="timm/tf_efficientnet_b0.ns_jft_in1k",
        stage_strides=(1, 2, 2, 2, 1, 2, 1),
        activations=(nn.SiLU, nn.SiLU),
        gate=(nn.SiLU, nn.Sigmoid),
        norm_epsilon=1e-3,
        ppd=GAZE_PIXELS_PER_DEGREE,
        crop=(320, 256),
        crops=(6, 2, 0),
        trunk_rate=1.2e-4,
        block_drop=0.1,
        steps=5000,
    ),
}
