"""Search for a target of your own: here, anything red. Give an image, or use the sample street."""

import sys

import numpy as np

import gazeforage as gf


def redness(pixels: np.ndarray) -> np.ndarray:
    """The chance of the target at each pixel. It sees the glance first, and then each window."""
    red, green, blue = pixels.transpose(2, 0, 1) / 255
    return np.clip(3 * (red - 2 * np.maximum(green, blue)), 0, 1)


search = gf.Search(sys.argv[1] if sys.argv[1:] else gf.sample_image(), redness, fixations=5)
for finding in search:
    print(f"fixation {finding.fixation.index}: {np.round(finding.bounds)}")
print(search.stopped)
search.picture().save("red-things.png")
