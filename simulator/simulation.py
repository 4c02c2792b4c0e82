"""Images in, scanpaths out, in one call."""

import os
from collections.abc import Iterable
from contextlib import closing
from functools import partial
from typing import Any

import numpy as np
from PIL import Image

from gazeforage.batches.tasks import (
    Job,
    Task,
    open_scene,
    plan_tasks,
    simulate_task,
    warm_up,
)
from gazeforage.batches.workers import run_tasks
from gazeforage.io.inputs import list_inputs
from gazeforage.io.map_files import MapSource, given_maps
from gazeforage.model import ModelLike, load_model
from gazeforage.perception.images import ImageSource
from gazeforage.scanpaths import ImageScanpaths, Scanpaths
from gazeforage.settings import DEFAULT_OBSERVERS, Viewing


def simulate(
    image: ImageSource | Iterable[ImageSource],
    model: ModelLike = "human",
    *,
    observers: int = DEFAULT_OBSERVERS,
    duration: float | None = None,
    fixations: int | None = None,
    ppd: float | None = None,
    seed: int = 0,
    saliency: MapSource | None = None,
    value: MapSource | None = None,
    priority: MapSource | None = None,
    jobs: int | None = 1,
) -> Scanpaths:
    """Simulate observers who view images for `duration` seconds (default 3) or `fixations`.

    `image` is a file, a folder, an RGB array or a Pillow image, or a list of these. Files come
    first, sorted by name; arrays follow, named by their place in the list. The maps are as in
    `Scene`, or a file, or a folder with one for each image. `jobs` processes (None: one for each
    core) share the files. A bad file raises; `simulate_to_file` skips it, and holds no results
    in memory.
    """
    model, viewing = load_model(model), Viewing(observers, duration, fixations, seed)
    maps = given_maps(saliency=saliency, value=value, priority=priority)
    job = Job(model, viewing, duration is None, maps)
    alone = isinstance(image, str | os.PathLike | np.ndarray | Image.Image)
    sources: list[Any] = list(image) if not alone and isinstance(image, Iterable) else [image]
    paths = [source for source in sources if isinstance(source, str | os.PathLike)]
    parts: dict[str, ImageScanpaths] = {}
    if paths or not sources:
        inputs = list_inputs(paths, ppd, exclude=job.map_paths)
        tasks = plan_tasks(job, inputs, split=False)
        with closing(
            run_tasks(partial(_scanpaths, job), tasks, jobs, None, partial(warm_up, job))
        ) as results:
            for task, result in results:
                if isinstance(result, Exception):
                    if task.input.file not in str(result):
                        result.add_note(f"while simulating {task.input.file}")
                    raise result
                parts[task.input.name] = result
    ordered = [parts[name] for name in sorted(parts)]
    for place, source in enumerate(sources):
        if not isinstance(source, str | os.PathLike):
            scene = open_scene(job, source, "image" if alone else f"image_{place}", ppd, maps)
            ordered.append(scene.sample_observers(viewing, range(1, viewing.observers + 1)))
    return Scanpaths(ordered, model, viewing)


def _scanpaths(job: Job, task: Task) -> ImageScanpaths:
    return simulate_task(job, task).part
