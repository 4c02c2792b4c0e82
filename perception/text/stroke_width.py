"""The Stroke Width Transform (Epshtein, Ofek and Wexler 2010) and its connected components."""

import math

import cv2
import numpy as np

from gazeforage.code_cache import cached_jit

LONGEST_STROKE = 32
NEIGHBOUR_RATIO = 3.0  # of the widths at adjacent pixels of one component
OPPOSITE_COSINE = 0.5  # how nearly the gradient at a ray's end must point back
CANNY_THRESHOLDS = (40, 100)
# The columns of `components`: bounds in pixel edges, then statistics over the pixels.
LEFT, TOP, RIGHT, BOTTOM, AREA, STROKE, SPREAD, RED, GREEN, BLUE = range(10)


def stroke_widths(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The width of the dark, and of the bright, stroke through each pixel; 0 where none is."""
    smooth = cv2.GaussianBlur(grey, (3, 3), 0.6)
    dx, dy = cv2.spatialGradient(smooth)
    edges = cv2.Canny(dx, dy, *CANNY_THRESHOLDS, L2gradient=True)
    return _cast_rays(edges, dx, dy, -1), _cast_rays(edges, dx, dy, 1)


@cached_jit()
def _cast_rays(edges: np.ndarray, dx: np.ndarray, dy: np.ndarray, sign: int) -> np.ndarray:
    height, width = edges.shape
    widths = np.zeros((height, width), np.float32)
    flat = widths.reshape(-1)
    ray = np.empty(2 * LONGEST_STROKE + 4, np.int64)
    rays = []
    for y, x in zip(*np.nonzero(edges)):  # noqa: B905
        count = _trace(edges, dx, dy, sign, x, y, ray)
        if count:
            length = math.hypot(ray[count - 1] % width - x, ray[count - 1] // width - y)
            rays.append((x, y))
            for pixel in ray[:count]:
                flat[pixel] = min(flat[pixel], length) if flat[pixel] else length
    # Rays are too long in corners, so none of a ray's pixels may exceed its median.
    for x, y in rays:
        pixels = ray[: _trace(edges, dx, dy, sign, x, y, ray)]
        median = np.median(flat[pixels])
        for pixel in pixels:
            flat[pixel] = min(flat[pixel], median)
    return widths


@cached_jit(error_model="numpy")
def _trace(
    edges: np.ndarray, dx: np.ndarray, dy: np.ndarray, sign: int, x: int, y: int, ray: np.ndarray
) -> int:
    """Fill `ray` with the pixels up to the facing edge and return their number, or 0 if none."""
    height, width = edges.shape
    norm = sign * math.sqrt(float(dx[y, x]) ** 2 + float(dy[y, x]) ** 2)
    along_x, along_y = dx[y, x] / norm, dy[y, x] / norm
    # One axis at a time: a diagonal step could slip between the pixels of an edge.
    per_x, per_y = 1 / abs(along_x), 1 / abs(along_y)
    next_x, next_y = per_x / 2, per_y / 2
    ray[0], count = y * width + x, 1
    while min(next_x, next_y) < LONGEST_STROKE:
        travelled = min(next_x, next_y)
        if next_x < next_y:
            x, next_x = x + (1 if along_x > 0 else -1), next_x + per_x
        else:
            y, next_y = y + (1 if along_y > 0 else -1), next_y + per_y
        if not (0 <= x < width and 0 <= y < height):
            break
        ray[count], count = y * width + x, count + 1
        if edges[y, x]:
            there = sign * math.sqrt(float(dx[y, x]) ** 2 + float(dy[y, x]) ** 2)
            if (along_x * dx[y, x] + along_y * dy[y, x]) / there < -OPPOSITE_COSINE:
                return count
            if travelled > 1.5:  # any nearer, and it is the edge that the ray started on
                break
    return 0


@cached_jit()
def components(widths: np.ndarray, image: np.ndarray, fewest_pixels: int) -> np.ndarray:
    """One row for each connected region of like stroke width; see the column names above."""
    height, width = widths.shape
    seen = widths == 0
    queue = np.empty((widths.size, 2), np.int32)
    rows = np.zeros((widths.size // fewest_pixels + 1, 10))
    found = 0
    for start_y, start_x in zip(*np.nonzero(widths)):  # noqa: B905
        if seen[start_y, start_x]:
            continue
        seen[start_y, start_x], queue[0, 0], queue[0, 1] = True, start_y, start_x
        done, count = 0, 1
        while done < count:
            y, x, done = queue[done, 0], queue[done, 1], done + 1
            for v in range(max(y - 1, 0), min(y + 2, height)):
                for u in range(max(x - 1, 0), min(x + 2, width)):
                    own, other = widths[y, x], widths[v, u]
                    if not seen[v, u] and max(own, other) <= NEIGHBOUR_RATIO * min(own, other):
                        seen[v, u], queue[count, 0], queue[count, 1] = True, v, u
                        count += 1
        if count < fewest_pixels:
            continue
        ys, xs, strokes, row = queue[:count, 0], queue[:count, 1], np.empty(count), rows[found]
        for i in range(count):
            strokes[i] = widths[ys[i], xs[i]]
            for channel in range(3):
                row[RED + channel] += image[ys[i], xs[i], channel] / count
        row[LEFT], row[TOP], row[RIGHT], row[BOTTOM] = (
            xs.min(),
            ys.min(),
            xs.max() + 1,
            ys.max() + 1,
        )
        row[AREA], row[STROKE], row[SPREAD] = (
            count,
            np.median(strokes),
            strokes.std() / strokes.mean(),
        )
        found += 1
    return rows[:found].copy()
