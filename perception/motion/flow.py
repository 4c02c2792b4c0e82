"""How the picture moved between two frames, and whether it is still the same shot."""

import math
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazeforage.perception.images import resize

WORKING_PIXELS = 256 * 144
SHORTEST_SIDE, LONGEST_SIDE = 48, 768
FIGURE_BLUR = 6.0  # working pixels
CUT_SHARE = 0.4  # of the picture that the flow must fail to explain
CUT_OVER_USUAL = 0.75  # of the share that it failed to explain just before, on top of that
CUT_BLOCK = 8

Grey = NDArray[np.uint8]
Flow = NDArray[np.float32]  # (height, width, 2): x and y in working pixels


def working_grey(image: NDArray[np.uint8]) -> Grey:
    """An RGB image in grey, at the size at which flow is measured."""
    height, width = image.shape[:2]
    scale = math.sqrt(WORKING_PIXELS / (height * width))
    size = (min(max(round(n * scale), SHORTEST_SIDE), LONGEST_SIDE) for n in (width, height))
    return resize(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), *size)


def dense_flow(before: Grey, after: Grey, rough: bool = False) -> Flow:
    """Where each pixel of `before` went, by dense inverse search (Kroeger et al. 2016)."""
    if np.array_equal(before, after):
        return np.zeros((*before.shape, 2), np.float32)
    search = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    search.setFinestScale(int(rough))
    search.setPatchStride(5)
    return search.calc(before, after, None)


def figure_flow(flow: Flow, before: Grey) -> Flow:
    """The flow that an eye would follow: near a thing that moves against its ground, the thing's.

    Flow is only known where there is texture, so it spreads from there over plain parts.
    """
    size = (before.shape[1] // 2, before.shape[0] // 2)
    texture = cv2.morphologyEx(before, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    texture = np.minimum(cv2.resize(texture, size, interpolation=cv2.INTER_AREA), 24)
    x, y = cv2.split(cv2.resize(flow, size, interpolation=cv2.INTER_AREA))
    # Not cv2.magnitude: its last bit depends on where in memory the arrays lie.
    apart = np.square(x - _middle(x)) + np.square(y - _middle(y))
    weight = (np.square(np.minimum(apart, 64)) + 0.1) * np.square(texture, dtype=np.float32)
    sums = cv2.GaussianBlur(cv2.merge([x * weight, y * weight, weight]), (0, 0), FIGURE_BLUR / 2)
    return sums[..., :2] / (sums[..., 2:] + 0.5)


def _middle(plane: NDArray[np.float32]) -> np.float32:
    """The median of a sample. `np.median` takes ten times as long."""
    values = np.sort(plane[::4, ::4], axis=None)
    return (values[len(values) // 2] + values[(len(values) - 1) // 2]) / 2


def flow_at(flow: Flow, places: ArrayLike) -> NDArray[np.float64]:
    """The flow at (n, 2) places, given as fractions of the width and the height."""
    size = np.array(flow.shape[1::-1])
    x, y = (np.asarray(places) * size).astype(int).clip(0, size - 1).T
    return flow[y, x].astype(float)


@lru_cache(maxsize=8)
def _pixel_places(height: int, width: int) -> Flow:
    return np.ascontiguousarray(np.indices((width, height), np.float32).T)


def pulled(image: np.ndarray, flow: Flow) -> np.ndarray:
    """For each pixel, the value of `image` where the flow points."""
    places = flow + _pixel_places(*flow.shape[:2])
    return cv2.remap(image, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def resized_flow(flow: Flow, shape: tuple[int, ...]) -> Flow:
    """The same motion on a map of that (height, width), in its pixels."""
    shrink = np.divide(shape[::-1], flow.shape[1::-1]).astype(np.float32)
    return cv2.resize(flow, shape[::-1]) * shrink


def is_cut(unexplained: float, usual: float = 0.0) -> bool:
    """Whether that share is too large for one shot. Fast action leaves much unexplained too, but
    builds up to it, so the share of the frame before counts against it."""
    return unexplained > CUT_SHARE + CUT_OVER_USUAL * usual


def unexplained_share(before: Grey, after: Grey, flow: Flow) -> float:
    """How much of `after` is neither `before` moved, nor `before` under another light."""
    old, new = before.astype(np.float32), pulled(after, flow).astype(np.float32)
    (old_mean, old_spread), (new_mean, new_spread) = (
        (float(value[0, 0]) for value in cv2.meanStdDev(plane)) for plane in (old, new)
    )
    gain = np.float32(np.clip(old_spread / max(new_spread, 1e-3), 0.5, 2))
    blocks = (before.shape[1] // CUT_BLOCK, before.shape[0] // CUT_BLOCK)
    residual = np.minimum(
        resize(cv2.absdiff(old, new), *blocks),
        resize(cv2.absdiff(old - old_mean, (new - new_mean) * gain), *blocks),
    )
    tolerance = np.clip(0.3 * max(old_spread, new_spread), 6, 16)
    return float((residual > tolerance).mean())


def camera_shift(flow: Flow) -> NDArray[np.float64]:
    """The (2, 3) turn, zoom and shift that most of the picture shares."""
    rows, columns = np.mgrid[4 : flow.shape[0] : 10, 4 : flow.shape[1] : 10]
    points = np.stack([columns, rows], -1).reshape(-1, 2).astype(np.float32)
    moved = points + flow[rows, columns].reshape(-1, 2)
    shared, _ = cv2.estimateAffinePartial2D(points, moved, method=cv2.LMEDS)
    return np.eye(2, 3) if shared is None else shared


def camera_flow(camera: NDArray[np.float64], shape: tuple[int, ...]) -> Flow:
    """The flow that a `camera_shift` alone makes."""
    return cv2.transform(_pixel_places(*shape), camera - np.eye(2, 3))


def steadied(before: Grey, after: Grey, camera: NDArray[np.float64]) -> Grey:
    """`before` as the camera of `after` would have seen it; what it missed is from `after`."""
    return cv2.warpAffine(
        before, camera, after.shape[::-1], dst=after.copy(), borderMode=cv2.BORDER_TRANSPARENT
    )
