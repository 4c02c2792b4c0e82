"""A data set's scanpaths, laid on a model's landscapes."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazeforage.evaluation.holdout import file_signature
from gazeforage.evaluation.recordings.datasets import Dataset, read_dataset
from gazeforage.evaluation.recordings.formats.recording import SCANPATH, VIEWING_TIME
from gazeforage.evaluation.recordings.targets import START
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
    # Of each scanpath on a still image: its group or condition, and its viewing time.
    levels: NDArray[np.str_] = field(default_factory=lambda: np.zeros(0, str))
    viewing_ms: NDArray[np.float64] = field(default_factory=lambda: np.zeros(0))
    signature: str = ""  # of the image's file

    def only(self, kept: NDArray[np.bool_]) -> "Recorded":
        """Some of the scanpaths."""
        arrays = ("people", "onsets_ms", "durations_ms", "levels", "viewing_ms")
        parts = {name: getattr(self, name)[kept] for name in arrays}
        return replace(self, trials=self.trials.take(kept), **parts)


def count_shifts(recordings: Iterable[Recorded]) -> int:
    return sum(int(recorded.trials.scored.sum()) for recorded in recordings)


def in_threads(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """`map` on all cores, in order, with only a few results waiting at a time."""
    threads = min(os.cpu_count() or 1, MAX_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        for start in range(0, len(items), 8 * threads):
            yield from pool.map(work, items[start : start + 8 * threads])


def as_dataset(dataset: Dataset | PathLike, first_is: str | None = None) -> Dataset:
    """A data set, or the one in a folder, less its fixations off the image."""
    if not isinstance(dataset, Dataset):
        return read_dataset(dataset, first_is=first_is)
    if first_is is not None:
        raise ValueError(f"{dataset.name} has been read already; give first_is when reading it")
    return dataset.on_image()


def by_image(dataset: Dataset, by: str | None = None) -> list[tuple[str, pd.DataFrame]]:
    """Each image's fixations, with their person, start, viewing time and level of `by`."""
    levels = dataset.groups(by) if by else {"": dataset}
    trials = pd.concat(
        part.trials[SCANPATH].assign(level=level, viewing_ms=part.trials.get(VIEWING_TIME, np.nan))
        for level, part in levels.items()
    )
    fixations = dataset.fixations.assign(person=dataset.people().to_numpy())
    trials[START] = dataset.starts(trials["image"])
    fixations = fixations.merge(trials, "left", SCANPATH)
    groups = fixations.groupby("image", sort=True)
    return [(str(name), rows) for name, rows in groups if (rows["index"] > 0).any()]


def scene_of(dataset: Dataset, name: str, model: Model) -> Scene:
    width, height, ppd = dataset.images.loc[name, ["width", "height", "pixels_per_degree"]]
    target = dataset.target_of(name) if model.searches and not model.task else {}
    scene = Scene(dataset.image_path(name), model, ppd, name=name, **target)
    if (scene.width, scene.height) != (width, height):
        raise ValueError(
            f"{scene.path} is {scene.width}x{scene.height} but images.csv says "
            f"{width:.0f}x{height:.0f}; use the images at the size that the positions refer to"
        )
    return scene


def lay_out(scene: Scene, rows: pd.DataFrame) -> Recorded:
    """A scanpath without a fixation at onset has its trial's start, usually the middle.

    A shift across a gap in the indices moves the eye, but is not scored.
    """
    values = rows[["index", "x", "y", "onset_ms", "duration_ms"]].to_numpy(float)
    start = [[0, *rows[START].iloc[0], np.nan, np.nan]]
    members = list(rows.groupby("observer", sort=False).indices.values())
    paths = [values[m] if values[m[0], 0] == 0 else np.vstack([start, values[m]]) for m in members]
    trials = Trials.of([path[:, [1, 2, 4]] for path in paths], scene.landscape, scene.world.view)
    padded = np.full((*trials.views.shape, 5), np.nan)
    padded[trials.views >= 0] = np.concatenate(paths)
    joined = np.diff(padded[..., 0], append=np.nan) == 1
    firsts = rows.iloc[[m[0] for m in members]]
    return Recorded(
        scene.name,
        replace(trials, scored=joined),
        firsts["person"].to_numpy(str),
        padded[..., 3],
        padded[..., 4],
        firsts["level"].to_numpy(str),
        firsts["viewing_ms"].to_numpy(float),
        file_signature(scene.path) if scene.path else "",
    )


def lay_out_all(
    dataset: Dataset, model: Model, images: Sequence[tuple[str, pd.DataFrame]] | None = None
) -> Iterator[Recorded]:
    """All images, or these of `by_image`, a few at a time. Those without a shift are left out."""
    images = by_image(dataset) if images is None else images
    laid = in_threads(lambda item: lay_out(scene_of(dataset, item[0], model), item[1]), images)
    return (recorded for recorded in laid if recorded.trials.scored.any())
