"""Fit the `text` model's walk to reach many words in few fixations."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from gazeforage.constants import Exploration
from gazeforage.experiments.text.boxes import read_text_set
from gazeforage.experiments.text.looks import words_looked_at
from gazeforage.guidance.batch import plan_scanpaths, sample_scanpaths
from gazeforage.guidance.fixations import positions
from gazeforage.guidance.landscape import Landscape
from gazeforage.guidance.parameters import SHAPES, WalkParameters
from gazeforage.model import Model
from gazeforage.perception.images import read_image
from gazeforage.scene import Scene
from gazeforage.settings import pixels_per_degree

FIXATIONS = 10
MOST_IMAGES = 1000  # their landscapes stay in memory, at under 2 MB each
POPULATION, ELITE, BATCH = 24, 6, 128
# The value is the chance of text, and a head should look at every sure word before it turns away.
# Windows and emblems often reach a chance of 0.7 to 0.9, so a high power sets them apart.
EXPLORATION = Exploration(
    decisiveness=20, recall=0.5, peak_share=1, certain_worth=50, value_power=8
)
# Where each fitted parameter starts, and its first step. A shape's step is in its logarithm.
FITTED = {
    "all.value": (4.0, 1.5),
    "all.value_above_mean": (0.0, 1.0),
    "all.value_peak": (0.0, 1.0),
    "all.value_nearby": (2.0, 2.0),
    "all.value_surround": (0.0, 1.0),
    "all.inhibition": (-20.0, 8.0),
    "all.inhibition_value": (-4.0, 3.0),
    "all.familiarity": (-10.0, 6.0),
    "all.object_depletion": (-5.0, 4.0),
    "all.same_object": (0.0, 2.0),
    "all.edge": (0.0, 2.0),
    "all.to_feed": (-4.0, 1.0),
    "inhibition_radius_deg": (1.2, 0.3),
    "fovea_radius_deg": (0.8, 0.3),
    "flight_scale_deg": (20.0, 0.5),
}
# A search forgets nothing and follows the value. Its durations are those usual in scene search.
FIXED = {
    "inhibition_time_s": 30.0,
    "familiarity_time_s": 30.0,
    "object_time_s": 30.0,
    "all.to_value": 30.0,
    "all.duration": math.log(220),
}
LOG_DURATION_SPREAD = 0.35


class Trial(NamedTuple):
    landscape: Landscape
    words: np.ndarray
    ppd: float


def text_model(steps: np.ndarray) -> Model:
    """The model whose `FITTED` parameters are so many steps from where they start."""
    values = dict(FIXED)
    for (name, (start, step)), count in zip(FITTED.items(), steps.tolist(), strict=True):
        if shape := SHAPES.get(name):
            value = min(max(start * math.exp(step * count), shape.lowest), shape.highest)
        else:
            value = start + step * count
        values[name] = round(value, 3)
    spread = NormalDist(0, LOG_DURATION_SPREAD)
    quantiles = tuple(round(spread.inv_cdf((i + 0.5) / 21), 3) for i in range(21))
    return Model(
        "text",
        {"value": ("text_glance",)},
        WalkParameters(values, duration_quantiles=quantiles),
        "Finds text in few looks. The walk is fitted for search, and not to people.",
        exploration=EXPLORATION,
    )


def read_trials(folders: Sequence[Path], ppd: float | None) -> list[Trial]:
    """The images that have words, mirrored: the network has learnt them the right way round."""
    images = [image for folder in folders for image in read_text_set(folder) if len(image.words)]
    if not images:
        raise ValueError(f"no legible word in {', '.join(map(str, folders))}; see boxes.csv")
    model, trials = text_model(np.zeros(len(FITTED))), []
    for image in images[:: math.ceil(len(images) / MOST_IMAGES)]:
        pixels = read_image(image.path)[:, ::-1]
        height, width = pixels.shape[:2]
        scale = pixels_per_degree(ppd, width, height)
        words = image.words * [-1, 1] + [width, 0]
        trials.append(Trial(Scene(pixels, model, scale).landscape, words, scale))
    return trials


def share_reached(model: Model, trials: Sequence[Trial], key: int = 0) -> np.ndarray:
    """The share of all words that has been looked at after each of `FIXATIONS`."""
    reached = np.zeros(FIXATIONS)
    for number, (landscape, words, ppd) in enumerate(trials):
        stream = np.uint64(key * len(trials) + number)
        plan = plan_scanpaths(model.walk, landscape, 0, [1], FIXATIONS)
        rows = sample_scanpaths(model.walk, landscape, plan, stream)
        reached += words_looked_at(positions(rows)[None, 1:], words, ppd)[0]
    return reached / sum(len(trial.words) for trial in trials)


def train_text_walk(
    trials: Sequence[Trial], generations: int, seed: int, report: Callable[[str], None]
) -> Model:
    """An evolution strategy, since the count of words reached has no gradient."""
    rng = np.random.default_rng(seed)
    mean = np.zeros(len(FITTED))
    for generation in range(generations):
        batch = [trials[i] for i in rng.permutation(len(trials))[:BATCH]]
        noise = rng.normal(size=(POPULATION // 2, len(mean))) * (1 - 0.7 * generation / generations)
        candidates = mean + np.vstack([noise, -noise])
        curves = np.array([share_reached(text_model(c), batch, generation) for c in candidates])
        # The whole curve counts, so that a shorter search does well too.
        merit = curves.mean(axis=1) + curves[:, -1]
        mean = candidates[np.argsort(-merit)[:ELITE]].mean(axis=0)
        if (generation + 1) % 10 == 0 or generation + 1 == generations:
            share = share_reached(text_model(mean), trials)[-1]
            report(f"generation {generation + 1}: {share:.3f} of words in {FIXATIONS} fixations")
    return text_model(mean)
