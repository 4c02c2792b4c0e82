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
from gazeforage.perception.targets.target import Pixels, Target
from gazeforage.scene import Scene
from gazeforage.search.searching import Search
from gazeforage.settings import pixels_per_degree
from gazeforage.worlds.examination import CONTEXT_PX, LEAST_WINDOW, examine

MODELS = ("paper", "human", "judd-wta")
NO_BOXES = np.zeros((0, 4, 2), np.float32)


class SearchProgress(NamedTuple):
    """A fixation (None for a pass without one), with all boxes and checked pixels so far."""

    gaze: tuple[float, float] | None
    corners: np.ndarray
    pixels: int


class SearchTrial(NamedTuple):
    image: Pixels
    target: Target
    ppd: float
    fixations: int
    seed: int


Strategy = Callable[[SearchTrial], Iterable[SearchProgress]]


def guided_search(trial: SearchTrial, model: str = "text") -> Iterator[SearchProgress]:
    """What `find-text` does."""
    image, target, ppd, fixations, seed = trial
    search = Search(image, target, fixations=fixations, model=model, ppd=ppd, seed=seed)
    while look := search.look():
        yield SearchProgress((look.x, look.y), search.detections.corners, look.pixels)


def model_looks(trial: SearchTrial, model: str) -> Iterator[SearchProgress]:
    """The scanpath that `simulate` gives: the checks tell the walk nothing."""
    scene = Scene(trial.image, model, trial.ppd)
    eye = scene.forager(seed=trial.seed)
    return _checked(
        trial, (eye.shift(scene.landscape_from(eye.gaze))[:2] for _ in itertools.count())
    )


def random_looks(trial: SearchTrial) -> Iterator[SearchProgress]:
    rng = np.random.default_rng([trial.seed, *trial.image[::97, ::97, 0].ravel()[:64].tolist()])
    return _checked(trial, rng.uniform(0, trial.image.shape[1::-1], (trial.fixations, 2)).tolist())


def raster_looks(trial: SearchTrial) -> Iterator[SearchProgress]:
    """Overlapping windows in reading order."""
    across, down = (
        (np.arange(count := math.ceil(side / (window - CONTEXT_PX))) + 0.5) * side / count
        for side, window in zip(trial.image.shape[1::-1], LEAST_WINDOW, strict=True)
    )
    return _checked(trial, ((x, y) for y in down for x in across))


def one_pass(
    trial: SearchTrial, reduce: Callable[[Pixels], Pixels] = lambda image: image
) -> list[SearchProgress]:
    view = reduce(trial.image)
    boxes = trial.target.boxes(view).scaled(view.shape, trial.image.shape)
    return [SearchProgress(None, boxes.corners, math.prod(view.shape[:2]))]


def _checked(trial: SearchTrial, gazes: Iterable[Sequence[float]]) -> Iterator[SearchProgress]:
    corners, pixels = NO_BOXES, 0
    for x, y in itertools.islice(gazes, trial.fixations):
        examined = examine(trial.image, trial.target, np.array([x, y]), corners)
        corners = np.concatenate([corners, examined.whole.corners])
        pixels += examined.pixels
        yield SearchProgress((x, y), corners, pixels)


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
    on_progress: Callable[[int, int], None] = lambda done, total: None,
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
            on_progress(number, len(images))
            image = read_image(truth.path)
            trial = SearchTrial(
                image, target, pixels_per_degree(ppd, *image.shape[1::-1]), fixations, seed
            )
            for name, strategy in ways.items():
                if not number:  # loading and compiling are not part of a search
                    list(strategy(trial._replace(fixations=1)))
                for budget, counts in _measure(strategy, trial, truth):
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


def _measure(
    strategy: Strategy, trial: SearchTrial, truth: TextImage
) -> Iterator[tuple[int, np.ndarray]]:
    start = time.process_time()
    timed = [(step, time.process_time() - start) for step in strategy(trial)]
    spent = time.process_time() - start
    gazes = np.reshape([step.gaze for step, _ in timed if step.gaze], (1, -1, 2))
    looked_at = [0, *words_looked_at(gazes, truth.words, trial.ppd)[0]]
    is_pass = len(timed) > gazes.shape[1]
    for budget in [0] if is_pass else range(1, trial.fixations + 1):
        looks = min(budget, gazes.shape[1])
        step, seconds = timed[looks - 1] if timed else (SearchProgress(None, NO_BOXES, 0), spent)
        score = score_boxes(step.corners, truth)
        counted = (score.words, score.found, score.detections, score.right, seconds)
        share = step.pixels / math.prod(trial.image.shape[:2])
        yield budget, np.array([*counted, looked_at[looks], looks, share])
