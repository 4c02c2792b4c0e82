"""Take up the weights of a network that was exported before, to train it further."""

from pathlib import Path

import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from gazeforage.experiments.training.network.architecture import ScaledConv, Student


@torch.no_grad()
def load_exported(student: Student, path: Path) -> None:
    """The file has each batch norm folded into its convolution, so the norms must stay frozen."""
    graph = onnx.load(path).graph
    stored = {
        tensor.name.removesuffix("_half"): torch.tensor(numpy_helper.to_array(tensor)).float()
        for tensor in graph.initializer
    }
    convolutions = (
        [stored[n] for n in node.input[1:]] for node in graph.node if node.op_type == "Conv"
    )
    layers = _layers_as_run(student)
    for layer, following in zip(layers, [*layers[1:], None], strict=True):
        if isinstance(layer, nn.BatchNorm2d):
            continue
        weight, *bias = next(convolutions, [torch.zeros(0)])
        if weight.shape != layer.get_parameter("weight").shape:
            raise ValueError(f"{path} is not a network that `gazeforage train network` wrote")
        if isinstance(following, nn.BatchNorm2d):
            weight = _unfolded(weight, bias.pop(), following)
        elif isinstance(layer, ScaledConv):
            weight = weight / layer.get_buffer("size")
        for name, values in zip(("weight", "bias"), (weight, *bias), strict=False):
            layer.get_parameter(name).copy_(values)


def _layers_as_run(student: Student) -> list[nn.Module]:
    """The convolutions and norms in the order of the exported graph."""
    layers: list[nn.Module] = []
    hooks = [
        module.register_forward_pre_hook(lambda layer, _: layers.append(layer))
        for module in student.modules()
        if isinstance(module, ScaledConv | nn.Conv2d | nn.BatchNorm2d)
    ]
    student.eval()(torch.zeros(1, 3, 64, 64))
    for hook in hooks:
        hook.remove()
    return layers


def _unfolded(weight: Tensor, bias: Tensor, norm: nn.BatchNorm2d) -> Tensor:
    """Weights of the size that the optimiser's steps suit; the norm takes the rest."""
    scale = 10 * weight.square().mean((1, 2, 3)).sqrt().clamp(1e-4)
    norm.get_buffer("running_var").copy_(scale**-2 - norm.eps)
    norm.bias.copy_(bias)
    return weight / scale.view(-1, 1, 1, 1)
