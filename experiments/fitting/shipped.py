"""Fit a shipped walk from its outline."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from gazeforage.experiments.fitting import outlines
from gazeforage.experiments.fitting.adapt import fit
from gazeforage.experiments.fitting.free_running import AMPLITUDES_ONLY, LIKE_PEOPLE
from gazeforage.model import Model

ROUNDS = 24  # an outline starts far from the optimum
RECIPES = {
    "human": (outlines.human, (), LIKE_PEOPLE, "The default: scanpaths that pass for human"),
    "paper": (outlines.paper, outlines.PAPER_HOLDS, AMPLITUDES_ONLY, "Clavelli et al.'s model"),
}


def train_walk(
    name: str, dataset: Path, viewing_time: float, report: Callable[[str], None]
) -> Model:
    if name not in RECIPES:
        raise ValueError(f"no outline {name!r}; choose from {', '.join(RECIPES)}")
    outline, hold, matching, description = RECIPES[name]
    fitted = fit(
        dataset,
        outline(),
        viewing_time=viewing_time,
        hold=hold,
        matching=matching,
        name=name,
        rounds=ROUNDS,
        report=report,
    )
    return replace(fitted.model, description=description)
