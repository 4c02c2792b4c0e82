"""Random numbers for compiled code: one SplitMix64 stream for each scanpath."""

import hashlib
import math

import numpy as np
from numpy.typing import NDArray

from gazeforage.guidance.compiled import inlined

Stream = NDArray[np.uint64]  # one element: the counter


def stream_key(seed: int, content: bytes) -> np.uint64:
    """The key from which the observers of one stimulus take their streams."""
    digest = hashlib.sha256(b"%d:" % seed + content).digest()
    return np.uint64(int.from_bytes(digest[:8], "little"))


@inlined
def _scramble(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def open_stream(stream: Stream, key: np.uint64, observer: int) -> None:
    stream[0] = _scramble(key ^ _scramble(np.uint64(observer)))


@inlined
def uniform(stream: Stream) -> float:
    """A number strictly between 0 and 1."""
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    return (float(_scramble(stream[0]) >> np.uint64(12)) + 0.5) * 2.0**-52


@inlined
def normal(stream: Stream) -> float:
    """A standard normal variate, by Box and Muller's method."""
    return math.sqrt(-2 * math.log(uniform(stream))) * math.cos(2 * math.pi * uniform(stream))


@inlined
def beta(stream: Stream, a: float, b: float) -> float:
    """A Beta variate by Johnk's method, which is quick while a + b is small."""
    while True:
        log_x, log_y = math.log(uniform(stream)) / a, math.log(uniform(stream)) / b
        top = max(log_x, log_y)
        x, y = math.exp(log_x - top), math.exp(log_y - top)
        if top + math.log(x + y) <= 0:
            return x / (x + y)
