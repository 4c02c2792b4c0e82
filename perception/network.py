"""The network: what people look at, and where text, faces, people and cars are."""

import hashlib
from functools import cache, lru_cache
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
from numpy.typing import NDArray

from gazeforage.perception.images import resize

OUTPUTS = ("early", "late", "text", "face", "person", "car")
TENDENCIES = ("reach", "dwell")
PIXELS_PER_DEGREE = 14.0
STRIDE = 4
SIDE_MULTIPLE = 32
# The text output marks each word's box, less this share of its height on every side.
TEXT_MARGIN = 0.15
WEIGHTS = Path(__file__).parent / "assets" / "network.onnx"
# The trunk at strides 4, 8, 16 and 32, then the decoder at 16 and 8.
LAYERS = (
    "/to_4/to_4.4/Add_output_0",
    "/trunk.0/trunk.0.2/Add_output_0",
    "/trunk.1/trunk.1.5/Add_output_0",
    "/trunk.2/trunk.2.2/Add_output_0",
    "/at_16/at_16.2/at_16.2.3/Relu_output_0",
    "/at_8/at_8.4/at_8.4.3/Relu_output_0",
)


@lru_cache(maxsize=2)
def _session(weights: Path, layers: tuple[str, ...] = ()) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # One thread gives the same sums on any number of cores; batches run in parallel instead.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # it would keep a block of memory for each image size
    model = weights.read_bytes() + b"".join(map(_as_output, layers))
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


@cache
def network_digest() -> str:
    """What tells the shipped network from any other. A model records the one it was fitted on."""
    return hashlib.sha256(WEIGHTS.read_bytes()).hexdigest()[:12]


def _as_output(layer: str) -> bytes:
    """A model that only names an output. Protocol buffers that are joined are merged."""
    message = layer.encode()
    for field in (1, 12, 7):  # ValueInfoProto.name, in GraphProto.output, in ModelProto.graph
        message = bytes([field << 3 | 2, len(message)]) + message
    return message


def padded(image: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The image with its last row and column repeated up to a size that the network takes."""
    below, right = (-side % SIDE_MULTIPLE for side in image.shape[:2])
    return cv2.copyMakeBorder(image, 0, below, 0, right, cv2.BORDER_REPLICATE)


def network_maps(
    image: NDArray[np.uint8], weights: Path = WEIGHTS
) -> dict[str, NDArray[np.float32]]:
    """Run the network on an RGB image at the size that it has.

    Each map has a quarter of the image's resolution. `early` (the first two
    fixations) and `late` are log densities up to a constant, best at `PIXELS_PER_DEGREE`; the
    other `OUTPUTS` are logits. `reach` and `dwell` are standard scores of how long the next
    saccade and the fixation tend to be at each place.
    """
    batch = np.ascontiguousarray(padded(image).transpose(2, 0, 1)[None], np.float32)
    maps = _session(weights).run(None, {"image": batch})[0][0]
    rows, columns = (max(1, round(side / STRIDE)) for side in image.shape[:2])
    return dict(
        zip(OUTPUTS + TENDENCIES, np.ascontiguousarray(maps[:, :rows, :columns]), strict=False)
    )


def network_layers(image: NDArray[np.uint8], scale: float) -> list[NDArray[np.float32]]:
    """The network's maps, then its `LAYERS`, each as (channels, rows, columns).

    The image is resized by about `scale`, and stretched a little so that every layer covers it.
    """
    size = (max(1, round(n * scale / SIDE_MULTIPLE)) * SIDE_MULTIPLE for n in image.shape[1::-1])
    batch = np.ascontiguousarray(resize(image, *size).transpose(2, 0, 1)[None], np.float32)
    return [layer[0] for layer in _session(WEIGHTS, LAYERS).run(None, {"image": batch})]
