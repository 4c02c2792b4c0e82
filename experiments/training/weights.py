"""Writing the weights that a training run ends with."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from gazeforage.io.outputs import replacing
from gazeforage.perception.arrays import Arrays, save_arrays


@contextmanager
def weights_writer(output: Path, kind: str) -> Iterator[Callable[[Arrays], None]]:
    """Refuse a bad `output` before the training in the block starts, not after it."""
    if output.suffix.lower() != ".npz":  # which also keeps it from being one of the inputs
        raise ValueError(f"{output}: weights are NumPy archives; give a name that ends in .npz")
    with replacing(output) as scratch:
        scratch.touch()
        yield partial(save_arrays, scratch, kind)
