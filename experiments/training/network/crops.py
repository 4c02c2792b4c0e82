"""Augmented crops, with a target and a weight for each output at the output's resolution."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from gazeforage.experiments.training.network.examples import Example
from gazeforage.experiments.training.network.labs import Labs
from gazeforage.experiments.training.network.rendered_text import add_sign
from gazeforage.experiments.training.network.teacher import FEATURE_COMPONENTS
from gazeforage.perception.images import resize
from gazeforage.perception.network import OUTPUTS, PIXELS_PER_DEGREE, STRIDE, TEXT_MARGIN

FEATURE_STRIDE = 16
TEXT = OUTPUTS.index("text")
FIXATION_SHARE = 0.25  # of the gaze target; the teacher gives the rest
FIXATION_BLUR_DEG = 0.4
SMALLEST_TEXT_PX = 4.5

Array = NDArray[np.float32]


@dataclass
class Crop:
    """Arrays of (rows, columns, channels)."""

    image: NDArray[np.uint8]
    targets: Array
    weights: Array
    centre_bias: Array
    sharpness: Array
    features: Array
    feature_weights: Array

    @classmethod
    def unlabelled(cls, image: NDArray[np.uint8]) -> "Crop":
        def zeros(stride: int, channels: int) -> Array:
            return np.zeros((image.shape[0] // stride, image.shape[1] // stride, channels), "f4")

        return cls(
            image,
            zeros(STRIDE, len(OUTPUTS)),
            zeros(STRIDE, len(OUTPUTS)),
            zeros(STRIDE, 2),
            zeros(STRIDE, 2),
            zeros(FEATURE_STRIDE, FEATURE_COMPONENTS),
            zeros(FEATURE_STRIDE, 1),
        )


class View:
    """An affine window on an example, through which maps of any resolution can be seen."""

    def __init__(
        self, example: Example, linear: Array, middle: Array, size: tuple[int, int]
    ) -> None:
        self.source_size, self.size = np.array(example.image.shape[1::-1]), size
        self.linear, self.offset = linear, np.array(size) / 2 - linear @ middle

    def points(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        return points @ self.linear.T + self.offset

    def of(self, values: np.ndarray, stride: int, border: int = cv2.BORDER_REPLICATE) -> np.ndarray:
        linear = self.linear * (self.source_size / values.shape[1::-1]) / stride
        # OpenCV counts from the middle of the first pixel, and we from its corner.
        affine = np.column_stack([linear, self.offset / stride + linear.sum(1) / 2 - 0.5])
        size = (self.size[0] // stride, self.size[1] // stride)
        return cv2.warpAffine(values, affine, size, borderMode=border)

    def inside(self, stride: int) -> Array:
        return self.of(np.ones((90, 120), np.float32), stride, cv2.BORDER_CONSTANT)[..., None]


def _view(
    example: Example,
    scale: float,
    size: tuple[int, int],
    rng: np.random.Generator,
    around: np.ndarray | None = None,
) -> View:
    angle, stretch = rng.normal(0, 0.06), np.exp(rng.normal(0, 0.07))
    mirror = -1 if example.words is None and rng.random() < 0.4 else 1
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    half, window = np.array(example.image.shape[1::-1]) / 2, np.array(size) / 2 / scale
    slack = np.abs(half - window) + 8 / scale
    middle = half + slack * rng.uniform(-1, 1, 2)
    if around is not None:
        middle = np.clip(around + window * rng.uniform(-0.8, 0.8, 2), half - slack, half + slack)
    return View(example, scale * turn * [mirror * stretch, 1 / stretch], middle, size)


def _recolour(image: NDArray[np.uint8], rng: np.random.Generator) -> NDArray[np.uint8]:
    saturation = 0 if rng.random() < 0.05 else rng.uniform(0.7, 1.25)
    mix = saturation * np.eye(3) + (1 - saturation) * np.array([0.3, 0.59, 0.11])
    mix *= np.exp(rng.normal(0, 0.15) + rng.normal(0, 0.04, (3, 1)))
    image = cv2.transform(image, np.column_stack([mix, np.full(3, rng.normal(0, 10))]))
    return cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 1)) if rng.random() < 0.1 else image


def _mark_words(crop: Crop, words: NDArray[np.float64]) -> None:
    """Fill each word's shrunken box. Words that are illegible or too small count for nothing."""
    height, width = crop.image.shape[:2]
    filled, counted = np.zeros((height, width), np.uint8), np.full((height, width), 255, np.uint8)
    for word in words:
        quad = word[:8].reshape(4, 2)
        along, across = quad[1] - quad[0], quad[3] - quad[0]
        lengths = np.maximum([np.hypot(*along), np.hypot(*across)], 1)
        if word[8] and lengths.min() >= SMALLEST_TEXT_PX:
            u, v = TEXT_MARGIN * lengths.min() * np.array([along, across]) / lengths[:, None]
            shrunk = quad + np.array([u + v, v - u, -u - v, u - v]) - 0.5
            cv2.fillPoly(filled, [np.round(shrunk * 8).astype(np.int32)], 255, shift=3)
        else:
            outline = [np.round(quad).astype(np.int32)]
            cv2.polylines(cv2.fillPoly(counted, outline, 0), outline, True, 0, 3)
    size = crop.targets.shape[1::-1]
    crop.targets[..., TEXT] = cv2.resize(filled, size, interpolation=cv2.INTER_AREA) / 255
    crop.weights[..., TEXT] = cv2.resize(counted | filled, size, interpolation=cv2.INTER_AREA) / 255


def _crop(example: Example, view: View, rng: np.random.Generator, labs: Labs) -> Crop:
    """Everything that is known about the view, the teacher's word where nothing better is."""
    assert example.teacher_maps is not None and example.teacher_features is not None
    scale = float(np.sqrt(abs(np.linalg.det(view.linear))))
    source = example.image
    if scale < 0.85:
        source = resize(source, *np.maximum(view.source_size * scale * 1.1, 1).astype(int).tolist())
    crop = Crop.unlabelled(_recolour(view.of(source, 1), rng))
    # The teacher saw one scale, and speaks only for crops that are near it.
    trust = np.exp(-((np.log(scale * example.ppd / PIXELS_PER_DEGREE) / 0.7) ** 4))
    inside = view.inside(STRIDE)
    logits = np.dstack([view.of(m, STRIDE) for m in cv2.split(example.teacher_maps)])
    crop.targets[:] = 1 / (1 + np.exp(-logits))
    crop.weights[:] = inside * trust
    crop.weights[..., TEXT] = 0
    for name, mask in example.masks.items():
        crop.targets[..., OUTPUTS.index(name)] = view.of(mask, STRIDE) / 255
    if "text" in example.masks:
        # These masks are loose and miss small print, so they say most about what is not text.
        crop.weights[..., TEXT] = 0.4 - 0.3 * crop.targets[..., TEXT]
    if example.words is not None:
        corners = view.points(example.words[:, :8].reshape(-1, 2)).reshape(-1, 8)
        _mark_words(crop, np.column_stack([corners, example.words[:, 8]]))
        crop.weights[..., TEXT] *= inside[..., 0]
    features = example.teacher_features.astype(np.float32)
    parts = np.split(features, FEATURE_COMPONENTS // 4, axis=2)
    crop.features[:] = np.dstack([view.of(np.ascontiguousarray(p), FEATURE_STRIDE) for p in parts])
    crop.feature_weights[:] = view.inside(FEATURE_STRIDE) * trust
    _mark_gaze(crop, example, view, logits[..., :2], labs)
    return crop


def _mark_gaze(crop: Crop, example: Example, view: View, logits: Array, labs: Labs) -> None:
    bias = labs.centre_bias(example, 45, 60).permute(1, 2, 0).numpy()
    crop.sharpness[:] = labs.sharpness(example).numpy()
    crop.centre_bias[:] = view.of(np.ascontiguousarray(bias), STRIDE)
    density = np.exp(logits * crop.sharpness + crop.centre_bias) * view.inside(STRIDE)
    density /= density.sum((0, 1)) + 1e-20
    if example.fixations is not None:
        cells = np.floor(view.points(example.fixations[:, :2]) / STRIDE).astype(int)
        seen = ((cells >= 0) & (cells < density.shape[1::-1])).all(1)
        counts = np.zeros_like(density)
        np.add.at(counts, (*cells[seen].T[::-1], example.fixations[seen, 2].astype(int)), 1)
        blurred = cv2.GaussianBlur(counts, (0, 0), FIXATION_BLUR_DEG * PIXELS_PER_DEGREE / STRIDE)
        density += FIXATION_SHARE * (blurred / (blurred.sum((0, 1)) + 1) - density)
    crop.targets[..., :2] = density * (crop.weights[..., :2] > 0.5 * crop.weights[..., :2].max())


def gaze_crop(
    example: Example, size: tuple[int, int], rng: np.random.Generator, labs: Labs
) -> Crop:
    scale = PIXELS_PER_DEGREE / example.ppd * np.exp(rng.uniform(-0.33, 0.3))
    return _crop(example, _view(example, scale, size, rng), rng, labs)


def text_crop(
    example: Example, size: tuple[int, int], rng: np.random.Generator, labs: Labs
) -> Crop:
    """A crop at a scale where text can be read; examples without boxes get rendered signs."""
    around, scale = None, np.exp(rng.uniform(np.log(0.45), np.log(1.3)))
    if example.words is not None and example.words[:, 8].any() and rng.random() < 0.85:
        quad = rng.choice(example.words[example.words[:, 8] > 0])[:8].reshape(4, 2)
        height = max(min(np.hypot(*(quad[i] - quad[0])) for i in (1, 3)), 4)
        wanted = np.exp(rng.uniform(np.log(8), np.log(size[1] / 3.5)))
        around = quad.mean(0)
        if example.dataset != "icdar2015":
            scale = np.clip(wanted / height, 0.25, 1.3)
    crop = _crop(example, _view(example, scale, size, rng, around), rng, labs)
    if example.words is None and rng.random() < 0.7:
        _mark_words(crop, add_sign(crop.image, rng))
        crop.weights[..., TEXT + 1 :] = crop.feature_weights[:] = crop.targets[..., :2] = 0
    return crop


def mosaic(tiles: list[Crop]) -> Crop:
    """Four crops as one. A density over the whole would mean nothing, so gaze is left out."""
    joined = (
        np.vstack([np.hstack(parts[:2]), np.hstack(parts[2:])])
        for parts in zip(*(vars(tile).values() for tile in tiles), strict=True)
    )
    crop = Crop(*joined)
    crop.targets[..., :2] = 0
    return crop
