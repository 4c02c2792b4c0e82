"""OpenCV's two lens models, between rays and the plane z = 1.

OpenCV's own functions work out derivatives as well, and take too long for a frame's worth of rays.
"""

import math

import numpy as np
from numpy.typing import NDArray

from gazeforage.code_cache import cached_jit

NEWTON_STEPS = 30
Doubles = NDArray[np.float64]
_compiled = cached_jit(error_model="numpy", nogil=True)


@_compiled
def _distorted(x: float, y: float, k: Doubles, fisheye: bool) -> tuple[float, float]:
    """For a fisheye, (x, y) is as long as the ray's angle to the axis; otherwise its tangent."""
    r2 = x * x + y * y
    if fisheye:
        radial = 1 + r2 * (k[0] + r2 * (k[1] + r2 * (k[2] + r2 * k[3])))
        return x * radial, y * radial
    radial = (1 + r2 * (k[0] + r2 * (k[1] + r2 * k[4]))) / (
        1 + r2 * (k[5] + r2 * (k[6] + r2 * k[7]))
    )
    return (
        x * radial + 2 * k[2] * x * y + k[3] * (r2 + 2 * x * x) + r2 * (k[8] + r2 * k[9]),
        y * radial + k[2] * (r2 + 2 * y * y) + 2 * k[3] * x * y + r2 * (k[10] + r2 * k[11]),
    )


@_compiled
def project(rays: Doubles, k: Doubles, fisheye: bool, least_cosine: float) -> Doubles:
    """(n, 3) rays to (n, 2) points. Far from the axis the polynomials fold back: NaN there."""
    points = np.full((len(rays), 2), np.nan)
    for i in range(len(rays)):
        x, y, z = rays[i, 0], rays[i, 1], rays[i, 2]
        if z >= least_cosine * math.sqrt(x * x + y * y + z * z):
            radius = math.sqrt(x * x + y * y) + 1e-300
            scale = math.atan2(radius, z) / radius if fisheye else 1 / z
            points[i, 0], points[i, 1] = _distorted(x * scale, y * scale, k, fisheye)
    return points


@_compiled
def unproject(points: Doubles, k: Doubles, fisheye: bool, furthest: float) -> Doubles:
    """(n, 2) points to (n, 3) unit rays, by Newton's method within `furthest` of the axis."""
    rays, h = np.empty((len(points), 3)), 1e-7
    for i in range(len(points)):
        x = y = 0.0
        for _ in range(NEWTON_STEPS):
            u, v = _distorted(x, y, k, fisheye)
            miss_u, miss_v = points[i, 0] - u, points[i, 1] - v
            if abs(miss_u) + abs(miss_v) < 1e-12:
                break
            u_x, v_x = _distorted(x + h, y, k, fisheye)
            u_y, v_y = _distorted(x, y + h, k, fisheye)
            a, b, c, d = (u_x - u) / h, (u_y - u) / h, (v_x - v) / h, (v_y - v) / h
            dx, dy = d * miss_u - b * miss_v, a * miss_v - c * miss_u
            step = 1 / max(a * d - b * c, 1e-9)
            while math.hypot(x + step * dx, y + step * dy) > furthest and step > 1e-12:
                step /= 2
            x, y = x + step * dx, y + step * dy
        radius = math.hypot(x, y) + 1e-300
        angle = radius if fisheye else math.atan(radius)
        sine = math.sin(angle) / radius
        rays[i, 0], rays[i, 1], rays[i, 2] = x * sine, y * sine, math.cos(angle)
    return rays


def furthest_radius(k: Doubles, fisheye: bool) -> float:
    """How far from the axis the distortion keeps on growing, in the units of `_distorted`."""
    angles = np.linspace(1e-6, np.radians(179 if fisheye else 89), 2000)
    radial = k.copy()
    if not fisheye:
        radial[[2, 3, 8, 9, 10, 11]] = 0
    rays = np.column_stack([np.sin(angles), 0 * angles, np.cos(angles)])
    grows = np.diff(project(rays, radial, fisheye, -1.0)[:, 0]) > 0
    angle = angles[-1] if grows.all() else angles[grows.argmin()]
    return float(angle if fisheye else np.tan(angle))
