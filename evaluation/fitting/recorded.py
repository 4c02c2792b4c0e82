"""A data set's scanpaths, laid on a model's landscapes."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazeforage.evaluation.recordings.datasets import Dataset, read_dataset
from gazeforage.guidance.likelihood import Trials
from gazeforage.io.outputs import PathLike
from gazeforage.model import Model
from gazeforage.scene import Scene

Item = TypeVar("Item")
Result = TypeVar("Result")
MAX_THREADS = 8


@dataclass(frozen=True)
class Recorded:
    """The scanpaths on one image. Arrays are (scanpaths, fixations), with NaN where unknown."""

    image: str
    trials: Trials
    people: NDArray[np.str_]
    onsets_ms: NDArray[np.float64]
    durations_ms: NDArray[np.float64]


def count_shifts(recordings: Iterable[Recorded]) -> int:
    return sum(int(recorded.trials.scored.sum()) for recorded in recordings)


def in_threads(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """`map` on all cores, in order, with only a few results waiting at a time."""
    threads = min(os.cpu_count() or 1, MAX_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        for start in range(0, len(items), 8 * threads):
            yield from pool.map(work, items[start : start + 8 * threads])


def as_dataset(dataset: Dataset | PathLike) -> Dataset:
    """A data set, or the one in a folder, less its fixations off the image."""
    return dataset.on_image() if isinstance(dataset, Dataset) else read_dataset(dataset)


def by_image(dataset: Dataset) -> list[tuple[str, pd.DataFrame]]:
    fixations = dataset.fixations.assign(person=dataset.people().to_numpy())
    groups = fixations.groupby("image", sort=True)
    return [(str(name), rows) for name, rows in groups if (rows["index"] > 0).any()]


def scene_of(dataset: Dataset, name: str, model: Model) -> Scene:
    width, height, ppd = dataset.images.loc[name, ["width", "height", "pixels_per_degree"]]
    scene = Scene(dataset.image_path(name), model, ppd, name=name)
    if (scene.width, scene.height) != (width, height):
        raise ValueError(
            f"{scene.path} is {scene.width}x{scene.height} but images.csv says "
            f"{width:.0f}x{height:.0f}; use the images at the size that the positions refer to"
        )
    return scene


def lay_out(scene: Scene, rows: pd.DataFrame) -> Recorded:
    """A scanpath without a fixation at onset starts in the middle of the image.

    A shift across a gap in the indices moves the eye, but is not scored.
    """
    values = rows[["index", "x", "y", "onset_ms", "duration_ms"]].to_numpy(float)
    middle = [[0, scene.width / 2, scene.height / 2, np.nan, np.nan]]
    members = list(rows.groupby("observer", sort=False).indices.values())
    paths = [values[m] if values[m[0], 0] == 0 else np.vstack([middle, values[m]]) for m in members]
    trials = scene.trials([path[:, 1:3] for path in paths])
    padded = np.full((*trials.views.shape, 5), np.nan)
    padded[trials.views >= 0] = np.concatenate(paths)
    joined = np.diff(padded[..., 0], append=np.nan) == 1
    people = rows["person"].to_numpy(str)[[m[0] for m in members]]
    return Recorded(
        scene.name, replace(trials, scored=joined), people, padded[..., 3], padded[..., 4]
    )


def lay_out_all(
    dataset: Dataset, model: Model, images: Sequence[tuple[str, pd.DataFrame]] | None = None
) -> Iterator[Recorded]:
    """All images, or these of `by_image`, a few at a time. Those without a shift are left out."""
    images = by_image(dataset) if images is None else images
    laid = in_threads(lambda item: lay_out(scene_of(dataset, item[0], model), item[1]), images)
    return (recorded for recorded in laid if recorded.trials.scored.any())
