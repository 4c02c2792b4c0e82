"""Words found against fixations, pixels and time, for several ways of choosing where to look."""

import itertools
import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from gazeforage.experiments.text.boxes import TextImage, read_text_set
from gazeforage.experiments.text.looks import words_looked_at
from gazeforage.experiments.text.scores import TextScore, score_boxes
from gazeforage.experiments.threads import one_thread
from gazeforage.perception.glance import glance
from gazeforage.perception.images import read_image
from gazeforage.perception.targets import Pixels, Target
from gazeforage.scene import Scene
from gazeforage.search.searching import Search
from gazeforage.settings import pixels_per_degree
from gazeforage.worlds.examination import CONTEXT_PX, LEAST_WINDOW, examine

MODELS = ("paper", "human", "judd-wta")
NO_BOXES = np.zeros((0, 4, 2), np.float32)


class Step(NamedTuple):
    """A fixation (None for a pass without one), with all boxes and checked pixels so far."""

    gaze: tuple[float, float] | None
    corners: np.ndarray
    pixels: int


class Task(NamedTuple):
    image: Pixels
    target: Target
    ppd: float
    fixations: int
    seed: int


Strategy = Callable[[Task], Iterable[Step]]


def guided_search(task: Task, model: str = "text") -> Iterator[Step]:
    """What `find-text` does."""
    image, target, ppd, fixations, seed = task
    search = Search(image, target, fixations=fixations, model=model, ppd=ppd, seed=seed)
    while look := search.look():
        yield Step((look.x, look.y), search.detections.corners, look.pixels)


def model_looks(task: Task, model: str) -> Iterator[Step]:
    """The scanpath that `simulate` gives: the checks tell the walk nothing."""
    scene = Scene(task.image, model, task.ppd)
    eye = scene.forager(seed=task.seed)
    return _checked(
        task, (eye.shift(scene.landscape_from(eye.gaze))[:2] for _ in itertools.count())
    )


def random_looks(task: Task) -> Iterator[Step]:
    rng = np.random.default_rng([task.seed, *task.image[::97, ::97, 0].ravel()[:64].tolist()])
    return _checked(task, rng.uniform(0, task.image.shape[1::-1], (task.fixations, 2)).tolist())


def raster_looks(task: Task) -> Iterator[Step]:
    """Overlapping windows in reading order."""
    across, down = (
        (np.arange(count := math.ceil(side / (window - CONTEXT_PX))) + 0.5) * side / count
        for side, window in zip(task.image.shape[1::-1], LEAST_WINDOW, strict=True)
    )
    return _checked(task, ((x, y) for y in down for x in across))


def one_pass(task: Task, reduce: Callable[[Pixels], Pixels] = lambda image: image) -> list[Step]:
    view = reduce(task.image)
    boxes = task.target.boxes(view).scaled(view.shape, task.image.shape)
    return [Step(None, boxes.corners, math.prod(view.shape[:2]))]


def _checked(task: Task, gazes: Iterable[Sequence[float]]) -> Iterator[Step]:
    corners, pixels = NO_BOXES, 0
    for x, y in itertools.islice(gazes, task.fixations):
        examined = examine(task.image, task.target, np.array([x, y]), corners)
        corners = np.concatenate([corners, examined.whole.corners])
        pixels += examined.pixels
        yield Step((x, y), corners, pixels)


def strategies(models: Sequence[str] = MODELS) -> dict[str, Strategy]:
    return {
        "text": guided_search,
        "text, no feedback": partial(model_looks, model="text"),
        **{model: partial(model_looks, model=model) for model in models},
        "random": random_looks,
        "raster": raster_looks,
        "glance alone": partial(one_pass, reduce=glance),
        "whole image": one_pass,
    }


def reproduce(
    dataset: Path,
    target: Target,
    ways: dict[str, Strategy],
    fixations: int,
    ppd: float | None = None,
    limit: int | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """A row for each strategy and budget from 1 to `fixations`; passes have a budget of 0.

    Looks, the share of the image's pixels checked, and CPU time are means over images.
    """
    images = read_text_set(dataset)
    images = images[:: math.ceil(len(images) / limit)] if limit and images else images
    if not any(len(truth.words) for truth in images):
        raise ValueError(f"{dataset} has no legible word to find; see its boxes.csv")
    totals: dict[tuple[str, int], np.ndarray] = {}
    with one_thread():
        for number, truth in enumerate(images):
            image = read_image(truth.path)
            task = Task(image, target, pixels_per_degree(ppd, *image.shape[1::-1]), fixations, seed)
            for name, strategy in ways.items():
                if not number:  # loading and compiling are not part of a search
                    list(strategy(task._replace(fixations=1)))
                for budget, counts in _measure(strategy, task, truth):
                    totals[name, budget] = totals.get((name, budget), 0) + counts
    rows = []
    for (name, budget), (*counted, looked_at, looks, share) in totals.items():
        score = TextScore(*counted)
        rows.append(
            {
                "strategy": name,
                "budget": budget,
                "looks": looks / len(images),
                "looked_at": looked_at / score.words if budget else np.nan,
                "found": score.recall,
                "precision": score.precision,
                "f": score.f,
                "pixel_share": share / len(images),
                "cpu_ms": 1000 * score.cpu_seconds / len(images),
            }
        )
    return pd.DataFrame(rows)


def _measure(strategy: Strategy, task: Task, truth: TextImage) -> Iterator[tuple[int, np.ndarray]]:
    start = time.process_time()
    timed = [(step, time.process_time() - start) for step in strategy(task)]
    spent = time.process_time() - start
    gazes = np.reshape([step.gaze for step, _ in timed if step.gaze], (1, -1, 2))
    looked_at = [0, *words_looked_at(gazes, truth.words, task.ppd)[0]]
    is_pass = len(timed) > gazes.shape[1]
    for budget in [0] if is_pass else range(1, task.fixations + 1):
        looks = min(budget, gazes.shape[1])
        step, seconds = timed[looks - 1] if timed else (Step(None, NO_BOXES, 0), spent)
        score = score_boxes(step.corners, truth)
        counted = (score.words, score.found, score.detections, score.right, seconds)
        share = step.pixels / math.prod(task.image.shape[:2])
        yield budget, np.array([*counted, looked_at[looks], looks, share])
