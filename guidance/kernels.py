"""Tables of everything that depends only on the offset between two cells."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

# The first two are indexed by the action.
FEED_KERNEL, FLY_KERNEL, LOG_LENGTH, INVERSE_LENGTH, ACUITY, FOVEA, INHIBITION = range(7)
TYPICAL_SHIFT_DEG = 4.0


@lru_cache(maxsize=8)
def _stable_profile(alpha: float) -> tuple[NDArray[np.floating], NDArray[np.floating]]:
    from scipy.special import hankel1e  # slow to import, and not needed by every model

    # The Hankel transform of exp(-k**alpha), along a ray on which it hardly oscillates.
    step = 0.05
    log_r, log_k = np.arange(-140, 140) * step, np.arange(-360, 240) * step
    ray = np.exp(0.2j * np.pi / max(alpha, 1))
    products = np.exp(log_r[0] + log_k[0] + step * np.arange(len(log_r) + len(log_k) - 1))
    phases = np.minimum(products, 1e4) * ray
    # This is hankel1, for which SciPy 1.14 to 1.16 return NaN where it underflows.
    waves = hankel1e(0, phases) * np.exp(1j * phases)
    k = np.exp(log_k) * ray
    density = np.correlate(waves, np.conj(k**2 * np.exp(-(k**alpha)))).real * step / (2 * np.pi)
    return log_r, np.log(np.maximum(density, 1e-300))


def stable_log_density(radius: NDArray[np.floating], alpha: float) -> NDArray[np.float64]:
    """The isotropic alpha-stable law in the plane, with characteristic function exp(-|k|^alpha)."""
    return np.interp(np.log(radius), *_stable_profile(alpha))


@lru_cache(maxsize=32)
def offset_tables(
    reach: int,
    cell_deg: float,
    feed_scale_deg: float,
    flight_alpha: float,
    flight_scale_deg: float,
    acuity_half_deg: float,
    fovea_radius_deg: float,
    inhibition_radius_deg: float,
) -> NDArray[np.float32]:
    """(tables, 2 reach, 2 reach), with no offset at [reach, reach]."""
    steps = np.arange(reach + 1)
    # A shift within one cell is short, but not of length zero.
    length = np.sqrt(steps**2 + steps[:, None] ** 2 + 0.3) * cell_deg
    quadrant = np.array(
        [
            -0.5 * (length / feed_scale_deg) ** 2,
            stable_log_density(length / flight_scale_deg, flight_alpha),
            np.log(length / TYPICAL_SHIFT_DEG),
            cell_deg / length,
            acuity_half_deg / (acuity_half_deg + length),
            _bump(length, fovea_radius_deg),
            _bump(length, inhibition_radius_deg),
        ],
        np.float32,
    )
    if not np.isfinite(quadrant).all():
        raise ValueError(
            "the density of gaze shifts is not finite; check that the model's scales and radii "
            "are positive numbers"
        )
    mirrored = np.abs(np.arange(-reach, reach))
    return np.ascontiguousarray(quadrant[:, mirrored][:, :, mirrored])


def _bump(length: NDArray[np.float64], radius: float) -> NDArray[np.float64]:
    height = np.exp(-0.5 * (length / radius) ** 2)
    return np.where(height > 1e-6, height, 0)  # subnormal numbers would slow the loops
