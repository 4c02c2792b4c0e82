"""The student: a pretrained trunk with a light decoder, and its export to ONNX."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from gazeforage.perception.network import OUTPUTS

IMAGENET_MEAN = torch.tensor([0.485, 0.456, 0.406]).view(1, 3, 1, 1) * 255
IMAGENET_STD = torch.tensor([0.229, 0.224, 0.225]).view(1, 3, 1, 1) * 255
BACKBONE = "timm/mobilenetv3_large_100.ra_in1k"
STAGE_STRIDES = (1, 2, 2, 2, 1, 2)
FIRST_DEEP_STAGE = 3
BLOCK_DROP = 0.05  # the chance that training skips a deep block
NORM_EPSILON = 1e-5
CONTEXT_WIDTH = 96
DETAIL_WIDTH = 40

Weights = dict[str, Tensor]


def normalised(image: Tensor) -> Tensor:
    """RGB in 0..255, (n, 3, h, w), as networks pretrained on ImageNet expect it."""
    return (image - IMAGENET_MEAN) / IMAGENET_STD


def as_batch(image: NDArray[np.uint8]) -> Tensor:
    return torch.from_numpy(image.astype(np.float32)).permute(2, 0, 1)[None]


class HalvingDepthwise(torch.autograd.Function):
    """A frozen depthwise convolution of stride 2. PyTorch's own backward pass is far slower."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        ctx.save_for_backward(weight)
        return functional.conv2d(x, weight, bias, 2, weight.shape[-1] // 2, 1, len(weight))

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        flipped = ctx.saved_tensors[0].flip(2, 3).to(gradient.dtype)
        count, channels, rows, columns = gradient.shape
        spread = gradient.new_zeros(count, 2 * rows, 2 * columns, channels).permute(0, 3, 1, 2)
        spread[:, :, ::2, ::2] = gradient
        return functional.conv2d(spread, flipped, padding="same", groups=channels), None, None


class ScaledConv(nn.Module):
    """A pretrained convolution with its batch norm frozen and folded in.

    Folding spares a pass over the activations, and keeping the scale apart from the weight
    keeps the optimiser's steps the size that they have under batch norm.
    """

    def __init__(self, weights: Weights, conv: str, norm: str, stride: int = 1) -> None:
        super().__init__()
        weight = weights[f"{conv}.weight"]
        spread = (weights[f"{norm}.running_var"] + NORM_EPSILON).sqrt()
        scale = weights[f"{norm}.weight"] / spread
        folded = weight * scale.view(-1, 1, 1, 1)
        size = folded.square().mean((1, 2, 3), keepdim=True).sqrt() + 1e-12
        self.register_buffer("size", size * 10)
        self.weight = nn.Parameter(folded / (size * 10))
        self.bias = nn.Parameter(weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * scale)
        self.groups = len(weight) if weight.shape[1] == 1 else 1
        self.stride, self.padding = stride, weight.shape[-1] // 2
        # On a CPU the gradient of the depthwise filters costs more than all the rest together.
        self.requires_grad_(self.groups == 1)

    def forward(self, x: Tensor) -> Tensor:
        weight = self.weight * self.size
        if self.stride == 2 and x.requires_grad and self.training:
            return HalvingDepthwise.apply(x, weight, self.bias)
        return functional.conv2d(x, weight, self.bias, self.stride, self.padding, 1, self.groups)


class Block(nn.Module):
    """An inverted residual block, shaped by the pretrained weights under `name`."""

    def __init__(self, weights: Weights, name: str, stride: int, deep: bool) -> None:
        super().__init__()
        activation = nn.Hardswish() if deep else nn.ReLU(inplace=True)
        self.drop = BLOCK_DROP if deep else 0.0
        expands = f"{name}.conv_pwl.weight" in weights
        parts = ["conv_pw", "conv_dw", "conv_pwl"] if expands else ["conv_dw", "conv_pw"]
        *body, self.project = (
            ScaledConv(weights, f"{name}.{p}", f"{name}.bn{i}", stride if p == "conv_dw" else 1)
            for i, p in enumerate(parts, 1)
        )
        self.body = nn.Sequential(*(layer for conv in body for layer in (conv, activation)))
        self.gate = None
        if f"{name}.se.conv_reduce.weight" in weights:
            reduce, expand = (
                _pointwise(weights, f"{name}.se.conv_{part}") for part in ("reduce", "expand")
            )
            self.gate = nn.Sequential(
                nn.AdaptiveAvgPool2d(1), reduce, nn.ReLU(), expand, nn.Hardsigmoid()
            )
        self.residual = stride == 1 and len(self.project.bias) == (
            body[0].weight.shape[1] * body[0].groups
        )

    def forward(self, x: Tensor) -> Tensor:
        y = self.body(x)
        y = self.project(y if self.gate is None else y * self.gate(y))
        if self.residual and self.drop and self.training:
            y = y * functional.dropout(y.new_ones(len(y), 1, 1, 1), self.drop)
        return x + y if self.residual else y


def _stage(weights: Weights, stage: int) -> list[Block]:
    count = len({key.split(".")[2] for key in weights if key.startswith(f"blocks.{stage}.")})
    strides = [STAGE_STRIDES[stage]] + [1] * (count - 1)
    deep = stage >= FIRST_DEEP_STAGE
    return [Block(weights, f"blocks.{stage}.{i}", s, deep) for i, s in enumerate(strides)]


def _pointwise(weights: Weights, name: str) -> nn.Conv2d:
    outputs, inputs = weights[f"{name}.weight"].shape[:2]
    conv = nn.Conv2d(inputs, outputs, 1)
    conv.load_state_dict({key: weights[f"{name}.{key}"] for key in ("weight", "bias")})
    return conv


def _separable(width: int, kernel: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(width, width, kernel, padding=kernel // 2, groups=width, bias=False),
        nn.Conv2d(width, width, 1, bias=False),
        nn.BatchNorm2d(width),
        nn.ReLU(),
    )


def _lateral(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, stride, stride, bias=False), nn.BatchNorm2d(outputs)
    )


def _double(x: Tensor) -> Tensor:
    return functional.interpolate(x, scale_factor=2.0)


class Student(nn.Module):
    """RGB in 0..255, (n, 3, h, w) with sides a multiple of 32, to (n, outputs, h / 4, w / 4)."""

    def __init__(self) -> None:
        super().__init__()
        weights = load_file(hf_hub_download(BACKBONE, "model.safetensors"))
        stages = [_stage(weights, stage) for stage in range(len(STAGE_STRIDES))]
        stem = ScaledConv(weights, "conv_stem", "bn1", stride=2)
        # The first layers stay as pretrained: they are generic, and the dearest to train.
        self.to_4 = nn.Sequential(stem, nn.Hardswish(), *stages[0], *stages[1])
        self.to_4.requires_grad_(False)
        self.trunk = nn.ModuleList(
            nn.Sequential(*blocks) for blocks in (stages[2], stages[3] + stages[4], stages[5])
        )
        self.from_32 = nn.Sequential(
            _lateral(len(stages[5][-1].project.bias), CONTEXT_WIDTH),
            nn.ReLU(),
            _separable(CONTEXT_WIDTH, 7),
        )
        self.whole = nn.Sequential(
            nn.AdaptiveAvgPool2d(1), nn.Conv2d(CONTEXT_WIDTH, CONTEXT_WIDTH, 1)
        )
        self.from_16 = _lateral(112, CONTEXT_WIDTH)
        self.at_16 = nn.Sequential(
            nn.ReLU(), _separable(CONTEXT_WIDTH, 5), _separable(CONTEXT_WIDTH, 5)
        )
        self.narrow = _lateral(CONTEXT_WIDTH, DETAIL_WIDTH)
        self.from_8 = _lateral(40, DETAIL_WIDTH)
        self.from_4 = _lateral(24, DETAIL_WIDTH, stride=2)
        self.at_8 = nn.Sequential(
            nn.ReLU(),
            nn.Conv2d(DETAIL_WIDTH, DETAIL_WIDTH, 3, padding=1, bias=False),
            nn.BatchNorm2d(DETAIL_WIDTH),
            nn.ReLU(),
            _separable(DETAIL_WIDTH, 3),
        )
        self.head = nn.Conv2d(DETAIL_WIDTH, 4 * len(OUTPUTS), 1)
        nn.init.zeros_(self.head.weight)
        nn.init.constant_(self.head.bias, -3.0)

    def features(self, image: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The maps, and the decoder's features at strides 16 and 8."""
        x4 = self.to_4(normalised(image))
        x8 = self.trunk[0](x4)
        x16 = self.trunk[1](x8)
        context = self.from_32(self.trunk[2](x16))
        middle = self.at_16(self.from_16(x16) + _double(context + self.whole(context)))
        fine = self.at_8(self.from_8(x8) + self.from_4(x4) + _double(self.narrow(middle)))
        return functional.pixel_shuffle(self.head(fine), 2), middle, fine

    def forward(self, image: Tensor) -> Tensor:
        return self.features(image)[0]


def export(network: nn.Module, path: Path) -> None:
    """Write ONNX with half-precision weights, which the runtime widens once, as it loads."""
    axes = {0: "batch", 2: "height", 3: "width"}
    torch.onnx.export(
        network.eval(),
        (torch.zeros(1, 3, 64, 64),),
        path,
        input_names=["image"],
        output_names=["maps"],
        dynamic_axes={"image": axes, "maps": {k: f"{v}_out" for k, v in axes.items()}},
        opset_version=17,
        dynamo=False,
    )
    model = onnx.load(path)
    for tensor in model.graph.initializer:
        array = numpy_helper.to_array(tensor)
        if array.dtype == "float32" and array.size > 1000:
            name = tensor.name
            tensor.CopyFrom(numpy_helper.from_array(array.astype("float16"), f"{name}_half"))
            widen = helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, widen)
    onnx.save(model, path)
