"""The test of Clavelli et al.: how often simulated and human amplitudes pass a KS test."""

from collections.abc import Sequence

import numpy as np

from gazeforage.evaluation.comparison import compare
from gazeforage.evaluation.recordings.datasets import read_dataset
from gazeforage.evaluation.results import Comparison
from gazeforage.io.outputs import PathLike
from gazeforage.model import ModelLike

PUBLISHED_ACCEPTANCE = 0.71
PUBLISHED_OBSERVERS = 6


def reproduce(
    folder: PathLike,
    models: Sequence[ModelLike] = ("paper",),
    images: int | None = None,
    observers: int = PUBLISHED_OBSERVERS,
    seed: int = 0,
) -> Comparison:
    """Compare `models` with a data set's first `observers`, on `images` evenly spaced images."""
    if observers < 1 or (images is not None and images < 1):
        raise ValueError("the numbers of images and of observers must be at least 1")
    human = read_dataset(folder)
    people = human.people()
    human = human.without(~people.isin(people.unique()[:observers]), "of other observers")
    names = np.asarray(human.fixations["image"].unique())
    chosen = names[
        np.linspace(0, len(names) - 1, min(images or len(names), len(names))).astype(int)
    ]
    human = human.without(~human.fixations["image"].isin(chosen), "on other images")
    return compare([], human, baselines=models, seed=seed)


def beside_the_paper(comparison: Comparison) -> str:
    def passed(scores: dict) -> str:
        return f"{scores['amplitude']['per_scanpath']['accepted']:.0%}"

    rates = ", ".join(f"{row.name} {passed(row.scores)}" for row in comparison.rows)
    return (
        f"Clavelli et al. report {PUBLISHED_ACCEPTANCE:.0%} of tests passed, on their own images "
        f"and observers.\nHere, per scanpath: {rates}."
    )
