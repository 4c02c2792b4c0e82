"""Fit a shipped walk from its initial values."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from gazeforage.evaluation.fitting.adapt import fit
from gazeforage.evaluation.fitting.free_running import AMPLITUDES_ONLY, LIKE_PEOPLE
from gazeforage.experiments.training import initial_models
from gazeforage.model import Model

ROUNDS = 24  # the initial values are far from the optimum
RECIPES = {
    "human": (initial_models.human, (), LIKE_PEOPLE, "The default: scanpaths that pass for human"),
    "paper": (
        initial_models.paper,
        initial_models.PAPER_HOLDS,
        AMPLITUDES_ONLY,
        "Clavelli et al.'s model",
    ),
}


def train_walk(
    name: str, dataset: Path, viewing_time: float, report: Callable[[str], None]
) -> Model:
    if name not in RECIPES:
        raise ValueError(f"no recipe {name!r}; choose from {', '.join(RECIPES)}")
    initial, hold, matching, description = RECIPES[name]
    fitted = fit(
        dataset,
        initial(),
        viewing_time=viewing_time,
        hold=hold,
        matching=matching,
        name=name,
        rounds=ROUNDS,
        report=report,
    )
    return replace(fitted.model, description=description)
