"""Writing the weights that a training run ends with."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from gazeforage.evaluation.holdout import LEARNT_KEY
from gazeforage.io.outputs import OutputGuard
from gazeforage.perception.arrays import Arrays, save_arrays
from gazeforage.perception.images import IMAGE_SUFFIXES
from gazeforage.perception.signatures import image_signature


@contextmanager
def weights_writer(
    output: Path, kind: str, datasets: Sequence[Path], force: bool = False
) -> Iterator[Callable[[Arrays], None]]:
    """Refuse a bad `output` before the training in the block starts, not after it.

    The weights are stored with the signatures of the data sets' images.
    """
    if output.suffix.lower() != ".npz":  # which also keeps it from being one of the inputs
        raise ValueError(f"{output}: weights are NumPy archives; give a name that ends in .npz")
    with OutputGuard(force=force).writing(output, f"file of {kind} weights") as scratch:
        scratch.touch()
        yield lambda arrays: save_arrays(scratch, kind, {**arrays, LEARNT_KEY: _signed(datasets)})


def _signed(datasets: Sequence[Path]) -> np.ndarray:
    files = sorted(file for folder in datasets for file in (folder / "images").rglob("*"))
    images = [file for file in files if file.suffix.lower() in IMAGE_SUFFIXES]
    return np.array([image_signature(file) for file in images], bytes)
