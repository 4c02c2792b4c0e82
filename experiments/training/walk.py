"""Fit a shipped walk from its initial values."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from gazeforage.evaluation.fitting.matching import AMPLITUDES_ONLY, LIKE_PEOPLE
from gazeforage.evaluation.fitting.options import FitOptions
from gazeforage.evaluation.fitting.procedure import OnStatus, fit_dataset
from gazeforage.evaluation.recordings.datasets import read_dataset
from gazeforage.experiments.training import initial_models
from gazeforage.model import Model

ROUNDS, TOLERANCE = 24, 0.2  # the initial values are far from the optimum
MATCHED = FitOptions(matching=LIKE_PEOPLE)
RECIPES: dict[str, tuple[Callable[[], Model], FitOptions]] = {
    "human": (initial_models.human, MATCHED),
    "human-mit1003": (partial(initial_models.lab, "Free viewing as in MIT1003"), MATCHED),
    "human-figrim": (partial(initial_models.lab, "Memorising scenes as in FIGRIM"), MATCHED),
    "levy": (initial_models.levy, FitOptions(hold=["interval_s"])),
    "paper": (initial_models.paper, FitOptions(matching=AMPLITUDES_ONLY)),
}


def train_walk(name: str, dataset: Path, viewing_time: float, on_status: OnStatus) -> Model:
    """The shipped model of that name, as these recordings give it."""
    if name not in RECIPES:
        raise ValueError(f"no recipe {name!r}; choose from {', '.join(RECIPES)}")
    initial, options = RECIPES[name]
    start = initial()
    options = replace(options, viewing_time=viewing_time, rounds=ROUNDS, tolerance=TOLERANCE)
    fitted = fit_dataset(read_dataset(dataset), start, options, on_status, name).model
    return replace(fitted, description=start.description, watching=start.watching)
