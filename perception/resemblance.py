"""Self-resemblance saliency (Seo and Milanfar 2009): a place is salient if unlike its surround."""

from dataclasses import dataclass

import cv2
import numpy as np

from gazeforage.code_cache import cached_jit
from gazeforage.perception.images import fit_longer_side


@dataclass(frozen=True)
class ResemblanceSettings:
    """Lengths are pixels at the working size. The defaults best predict OSIE's training set."""

    longer_side: int = 96
    structure_exponent: float = 0.5  # alpha
    kernel_width: float = 0.2  # h
    chroma_gain: float = 4.0  # of Lab's a and b against lightness
    window_radius: int = 3  # of the descriptors that make one feature matrix
    falloff: float = 0.07  # sigma
    blur: float = 2.0


DEFAULTS = ResemblanceSettings()
# A disc of radius 1 on a 3x3 grid, squared, as weights of the gradients' outer products.
_DISC = np.array([[0.0788, 0.4566, 0.0788], [0.4566, 1, 0.4566], [0.0788, 0.4566, 0.0788]])
_DISC_SQUARED = (_DISC**2).astype(np.float32)
# Half of the eight neighbours as (down, across); the rest are their opposites.
_DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))


def self_resemblance(image: np.ndarray, settings: ResemblanceSettings = DEFAULTS) -> np.ndarray:
    """Saliency of a uint8 RGB image: float32 in [0, 1] at the working size, 0 if it is blank."""
    small = fit_longer_side(image, settings.longer_side, shortest=3)
    lab = cv2.cvtColor(small, cv2.COLOR_RGB2Lab).transpose(2, 0, 1)
    gains = np.array([1, settings.chroma_gain, settings.chroma_gain], np.float32) / 255
    saliency = unlikeness(np.ascontiguousarray(lab) * gains[:, None, None], settings)
    if settings.blur:
        saliency = cv2.GaussianBlur(saliency, (0, 0), settings.blur)
    low, high = saliency.min(), saliency.max()
    return (saliency - low) / (high - low) if high - low > 1e-4 else np.zeros_like(saliency)


def unlikeness(channels: np.ndarray, settings: ResemblanceSettings) -> np.ndarray:
    """1 / sum of exp((cosine - 1) / sigma^2) over each pixel and its surround, in [1/9, 1].

    `channels` is float32 (channels, height, width), and is mirrored past its edges. The cosine of
    two feature matrices is a box sum of products of descriptors, so no matrix is ever built.
    """
    height, width = channels.shape[1:]
    radius = settings.window_radius
    margin = radius + 4  # a pixel each for gradient, tensor, descriptor and surround
    padded = np.stack(
        [cv2.copyMakeBorder(plane, *[margin] * 4, cv2.BORDER_REFLECT_101) for plane in channels]
    )
    kernels = _steering_kernels(padded, settings)

    def window_products(down: int, across: int) -> np.ndarray:
        products = _descriptor_products(kernels, padded.shape[2], down * padded.shape[2] + across)
        return cv2.blur(products.reshape(padded.shape[1:]), (2 * radius + 1,) * 2)

    def inside(plane: np.ndarray, down: int = 0, across: int = 0) -> np.ndarray:
        return plane[margin + down :, margin + across :][:height, :width]

    norms = np.sqrt(window_products(0, 0))
    cosines = np.empty((8, height, width), np.float32)
    for index, (down, across) in enumerate(_DIRECTIONS):
        products = window_products(down, across)
        np.divide(inside(products), inside(norms, down, across), out=cosines[index])
        np.divide(
            inside(products, -down, -across), inside(norms, -down, -across), out=cosines[index + 4]
        )
    exponents = (cosines / inside(norms) - 1) / settings.falloff**2
    return 1 / (1 + np.exp(exponents.clip(-30, 0)).sum(axis=0))


def _steering_kernels(padded: np.ndarray, settings: ResemblanceSettings) -> np.ndarray:
    """exp(-d' C d / 2h^2) for each of `_DIRECTIONS`: shape (channels, 4, flattened pixels)."""
    count, _, width = padded.shape
    # The channels go through as one tall image; what spills between them stays in the margins.
    tall = padded.reshape(-1, width)
    dx = cv2.Sobel(tall, -1, 1, 0, ksize=1, scale=0.5)
    dy = cv2.Sobel(tall, -1, 0, 1, ksize=1, scale=0.5)
    xx, xy, yy = (cv2.filter2D(p, -1, _DISC_SQUARED).ravel() for p in (dx * dx, dx * dy, dy * dy))
    forms, strength = _elongations(xx, xy, yy)
    forms *= strength**settings.structure_exponent * (-0.5 / settings.kernel_width**2)
    # The floor keeps products of kernels clear of denormal numbers, which are slow.
    kernels = np.exp(np.maximum(forms, -30, out=forms), out=forms)
    return np.ascontiguousarray(kernels.reshape(4, count, -1).swapaxes(0, 1))


@cached_jit(fastmath=True, error_model="numpy")
def _elongations(xx: np.ndarray, xy: np.ndarray, yy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From the structure tensor: d' (e v1 v1' + v2 v2' / e) d, and (s1 s2 + 1e-7) / pi."""
    forms, strength = np.empty((4, xx.size), np.float32), np.empty(xx.size, np.float32)
    zero, half, one = np.float32(0), np.float32(0.5), np.float32(1)
    for i in range(xx.size):
        mean, skew = half * (xx[i] + yy[i]), half * (xx[i] - yy[i])
        spread = np.sqrt(skew * skew + xy[i] * xy[i])
        major, minor = np.sqrt(mean + spread), np.sqrt(max(mean - spread, zero))
        elongation = (major + one) / (minor + one)
        even = half * (elongation + one / elongation)
        odd = (elongation - even) / (spread + np.float32(1e-12))
        forms[0, i] = even + odd * skew
        forms[1, i] = even - odd * skew
        forms[2, i] = (even + odd * xy[i]) / half
        forms[3, i] = (even - odd * xy[i]) / half
        strength[i] = (major * minor + np.float32(1e-7)) / np.float32(np.pi)
    return forms, strength


@cached_jit(fastmath=True)
def _descriptor_products(kernels: np.ndarray, width: int, shift: int) -> np.ndarray:
    """The dot product of the descriptors at flat positions i and i + `shift`, over all channels."""
    size = kernels.shape[2]
    # Each descriptor's centre is 1; its other values are the kernels of its eight neighbours.
    products = np.full(size, np.float32(kernels.shape[0]))
    start = width + 1
    inner = products[start : size - start - shift]
    for channel in range(kernels.shape[0]):
        for index, offset in enumerate((1, width, width + 1, width - 1)):
            for first in (start + offset, start - offset):
                here = kernels[channel, index, first:]
                there = kernels[channel, index, first + shift :]
                for i in range(inner.size):
                    inner[i] += here[i] * there[i]
    return products
