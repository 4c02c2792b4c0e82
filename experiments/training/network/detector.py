"""Model-labelled masks of people and cars, from DETR."""

import re

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors.torch import load_file
from transformers import DetrConfig, DetrForObjectDetection, ResNetConfig

from gazeforage.experiments.training.network.architecture import as_batch, normalised
from gazeforage.experiments.training.network.precision import mixed_precision

DETECTOR = "facebook/detr-resnet-50"
COCO_CLASSES = {"person": (1,), "car": (3, 6, 8)}  # buses and lorries count as cars
CONFIDENCE = 0.8
# The checkpoint names its ResNet as timm does; these rules spare us timm and torchvision.
_RENAMES = (
    (r"conv_encoder\.model\.conv1", "model.embedder.embedder.convolution"),
    (r"conv_encoder\.model\.bn1", "model.embedder.embedder.normalization"),
    (r"conv_encoder\.model\.layer(\d)", lambda m: f"model.encoder.stages.{int(m[1]) - 1}.layers"),
    (r"\.conv(\d)\.", lambda m: f".layer.{int(m[1]) - 1}.convolution."),
    (r"\.bn(\d)\.", lambda m: f".layer.{int(m[1]) - 1}.normalization."),
    (r"downsample\.0", "shortcut.convolution"),
    (r"downsample\.1", "shortcut.normalization"),
)


def load_detector() -> DetrForObjectDetection:
    weights = {}
    for name, tensor in load_file(hf_hub_download(DETECTOR, "model.safetensors")).items():
        for pattern, replacement in _RENAMES:
            name = re.sub(pattern, replacement, name)  # type: ignore[call-overload]
        if not name.endswith("num_batches_tracked"):
            weights[name] = tensor
    config = DetrConfig(backbone_config=ResNetConfig(out_features=["stage4"]), num_labels=91)
    detector, report = DetrForObjectDetection.from_pretrained(
        None, config=config, state_dict=weights, output_loading_info=True
    )
    if report["missing_keys"]:
        raise ValueError(f"{DETECTOR} lacks {sorted(report['missing_keys'])[:3]}")
    return detector.eval()


def detect(
    detector: DetrForObjectDetection, image: NDArray[np.uint8]
) -> dict[str, NDArray[np.uint8]]:
    """The filled boxes of each class, as masks in 0..255 of the image's size."""
    with torch.inference_mode(), mixed_precision():
        found = detector(normalised(as_batch(image)))
    chances = found.logits[0].float().softmax(-1).numpy()
    height, width = image.shape[:2]
    boxes = found.pred_boxes[0].float().numpy() * [width, height, width, height]
    masks = {name: np.zeros((height, width), np.uint8) for name in COCO_CLASSES}
    for name, classes in COCO_CLASSES.items():
        for box in boxes[chances[:, classes].sum(1) > CONFIDENCE]:
            left, top = np.maximum(box[:2] - box[2:] / 2, 0).astype(int)
            right, bottom = (box[:2] + box[2:] / 2).astype(int)
            masks[name][top:bottom, left:right] = 255
    return masks
