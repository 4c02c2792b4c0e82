"""Images in, scanpaths out, in one call."""

import os
from collections.abc import Iterable
from contextlib import closing
from functools import partial
from typing import Any

from numpy.typing import ArrayLike
from PIL import Image

from gazeforage.batches.scanpath_work import ScanpathWork
from gazeforage.batches.work import BatchOptions, BatchTask, run_tasks
from gazeforage.image_scanpaths import ImageScanpaths
from gazeforage.io.inputs import list_inputs
from gazeforage.io.map_files import MapSource, describe_maps, given_maps
from gazeforage.io.outputs import PathLike
from gazeforage.model import ModelLike, model_for
from gazeforage.perception.images import ImageSource, is_tensor
from gazeforage.perception.targets.target import TargetLike
from gazeforage.scanpaths import Scanpaths
from gazeforage.settings import Viewing


def simulate(
    image: ImageSource | Iterable[ImageSource],
    model: ModelLike | None = None,
    *,
    cue: ImageSource | None = None,
    find: TargetLike | None = None,
    observers: int | None = None,
    duration: float | None = None,
    fixations: int | None = None,
    ppd: float | None = None,
    seed: int = 0,
    start: ArrayLike | None = None,
    history: ArrayLike | None = None,
    temperature: float = 1.0,
    typical: bool = False,
    projection: str = "flat",
    saliency: MapSource | None = None,
    value: MapSource | None = None,
    priority: MapSource | None = None,
    jobs: int | None = 1,
) -> Scanpaths:
    """Simulate observers who view images or videos.

    A file that cannot be read raises an error. For large batches use `simulate_to_file`, which
    skips such files and keeps no results in memory.

    Parameters
    ----------
    image
        A file, a folder, an RGB array or tensor with its channels last or first, or a Pillow
        image; or a list of these. Files come first, sorted by name. Arrays follow, named by their
        place in the list.
    model
        A model's name or file, or a `Model`: by default "human" or, with a target, "search".
    cue, find
        What to search for, by example or by name, as in `Scene`. The table then has an `outcome`.
    observers
        The number of scanpaths on each image: by default 15, or 1 if `typical`.
    duration
        The viewing time in seconds. The default is 3, or a whole video, or a whole search.
    fixations
        Instead of a duration, the number of fixations after the one at onset.
    ppd
        Pixels per degree of visual angle. The default is a data set's own, or else such that the
        longer side spans 33 degrees.
    seed
        The same seed gives the same scanpaths.
    start, history
        The fixation at onset as (x, y) in pixels, or a scanpath to continue, as in `Scene.sample`.
    temperature
        Below 1, observers vary less than people do, and above 1 they vary more.
    typical
        Give the most typical of 150 scanpaths instead of a random one.
    projection
        "flat", or "equirectangular" for pictures of the whole sphere. The gaze then crosses the
        seam and the poles, and the table also has `longitude` and `latitude` in degrees.
    saliency, value, priority
        Your own maps, as in `Scene`: an array, a file, or a folder with a file for each image.
    jobs
        The number of processes that share the files. None means one for each core.

    Returns
    -------
    Scanpaths
        With positions in pixels from the top left, and times in ms.

    Examples
    --------
    >>> import gazeforage as gf
    >>> paths = gf.simulate(gf.sample_image(), observers=4, fixations=10, ppd=24)
    >>> paths.to_frame()[["observer", "x", "y", "duration_ms"]].shape
    (44, 4)
    """
    model = model_for(model, find, cue)
    viewing = Viewing.of(
        observers,
        model.searches,
        duration=duration,
        fixations=fixations,
        seed=seed,
        start=start,
        history=history,
        temperature=temperature,
        typical=typical,
        projection=projection,
    )
    maps = given_maps(saliency=saliency, value=value, priority=priority)
    work, options = ScanpathWork(model, viewing, duration is None, ppd, maps), BatchOptions(jobs)
    alone = isinstance(image, str | os.PathLike | Image.Image) or is_tensor(image)
    sources: list[Any] = list(image) if not alone and isinstance(image, Iterable) else [image]
    paths = [source for source in sources if isinstance(source, str | os.PathLike)]
    parts = _simulate_files(work, paths, options) if paths or not sources else []
    for place, source in enumerate(sources):
        if not isinstance(source, str | os.PathLike):
            scene = work.open_scene(source, "image" if alone else f"image_{place}", ppd, maps)
            parts.append(scene.sample_observers(viewing, range(1, viewing.observers + 1)))
    return Scanpaths(parts, model, viewing, describe_maps(maps))


def _simulate_files(
    work: ScanpathWork, paths: list[PathLike], options: BatchOptions
) -> list[ImageScanpaths]:
    tasks, parts = work.tasks(list_inputs(paths, work.ppd, exclude=work.map_paths)), []
    with closing(run_tasks(work, partial(_scanpaths, work), tasks, options)) as results:
        for task, result in results:
            if isinstance(result, Exception):
                if task.input.file not in str(result):
                    result.add_note(f"while simulating {task.input.file}")
                raise result
            parts.append(result)
    return sorted(parts, key=lambda part: part.name)


def _scanpaths(work: ScanpathWork, task: BatchTask) -> ImageScanpaths:
    task.input.require_file()
    return work.simulate(task).part
