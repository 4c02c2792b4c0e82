"""The steerable pyramid (Simoncelli and Freeman 1995), its energy, and Torralba's saliency."""

from functools import cache

import cv2
import numpy as np

from gazeforage.perception.judd.rarity import BINS, rarity

SCALES, ORIENTATIONS = 4, 4
ENERGY_SCALES = 3
_PAD = 24


def steerable_pyramid(grey: np.ndarray) -> list[np.ndarray]:
    """The high-pass band, then 4 orientations at each of 4 scales, each half the size of the last.

    `grey` is square, with a side that 8 divides; it is mirrored past its edges.
    """
    import scipy.fft  # thrice as fast as NumPy's, but slow to import for models that need none

    spectrum = scipy.fft.fft2(np.pad(grey, _PAD, mode="reflect"), norm="forward")
    bands = []
    for filters in _filters(len(spectrum)):
        side = filters.shape[1]
        kept = np.r_[: side // 2, -side // 2 : 0]
        responses = scipy.fft.ifft2(spectrum[np.ix_(kept, kept)] * filters, norm="forward").real
        pad = _PAD * side // len(spectrum)
        bands += list(np.ascontiguousarray(responses[:, pad:-pad, pad:-pad]))
    return bands


def subband_energies(bands: list[np.ndarray]) -> list[np.ndarray]:
    """The blurred magnitude of the 13 finest bands, each over its own mean."""
    energies = []
    for band in bands[: 1 + ENERGY_SCALES * ORIENTATIONS]:
        energy = cv2.GaussianBlur(np.abs(band), (7, 7), 2)
        # The floor keeps the rounding noise of a blank image from being scaled up.
        energies.append(cv2.resize(energy / max(energy.mean(), 1e-4), bands[0].shape))
    return energies


def torralba_saliency(bands: list[np.ndarray]) -> np.ndarray:
    """How improbable each place's oriented responses are within the image, with maximum 1."""
    total = np.ones_like(bands[0])
    for index, band in enumerate(bands[1:]):
        bins = (band - band.min()) * (BINS / max(np.ptp(band), 1e-2))
        inverse_chance = np.exp(rarity(np.minimum(bins.astype(np.intp), BINS - 1), BINS))
        # The published code steps the weight every 6 bands, though a scale has 4.
        total += 2 ** (1 + index // 6) * np.log(cv2.resize(inverse_chance, total.shape))
    return total / total.max()


@cache
def _filters(side: int) -> list[np.ndarray]:
    """Transfer functions: those of a scale on the spectrum of that scale's size."""

    def above(octave: np.ndarray, edge: float) -> np.ndarray:
        return np.cos(np.pi / 2 * np.clip(edge - octave, 0, 1))

    groups = []
    for scale in range(SCALES):
        frequency = 2 * np.fft.fftfreq(side >> scale)
        octave = np.log2(np.hypot(frequency, frequency[:, None]) + 1e-9)
        angle = np.arctan2(frequency[:, None], frequency)
        turns = np.pi / ORIENTATIONS * np.arange(ORIENTATIONS)[:, None, None]
        ring = np.sqrt(1 - above(octave, 0) ** 2) * above(octave, -1)
        # Third derivatives; the four cos^6 sum to 5/4.
        oriented = 1j * np.sqrt(4 / 5) * np.cos(angle - turns) ** 3 * ring
        groups.append(oriented if scale else np.concatenate([above(octave, 0)[None], oriented]))
    return [group.astype(np.complex64) for group in groups]
