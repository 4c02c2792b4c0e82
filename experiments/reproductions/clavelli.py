"""The test of Clavelli et al.: how often simulated and human amplitudes pass a KS test."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gazeforage.evaluation.comparison import Comparison, compare
from gazeforage.evaluation.holdout import without_learnt
from gazeforage.evaluation.recordings.datasets import read_dataset
from gazeforage.evaluation.sets import learnt_note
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
    include_learnt: bool = False,
    first_is: str | None = None,
) -> Comparison:
    """Compare `models` with a data set's first `observers`, on `images` evenly spaced images.

    Unless `include_learnt`, they are chosen among those that no model has learnt.
    """
    if observers < 1 or (images is not None and images < 1):
        raise ValueError("the numbers of images and of observers must be at least 1")
    human = read_dataset(folder, first_is=first_is)
    if not include_learnt:
        human, learnt = without_learnt(human, models)
        human = replace(human, notes=human.notes + (learnt_note(learnt, human),) * bool(learnt))
    people = human.people()
    human = human.without(~people.isin(people.unique()[:observers]), "of other observers")
    names = np.asarray(human.fixations["image"].unique())
    chosen = names[
        np.linspace(0, len(names) - 1, min(images or len(names), len(names))).astype(int)
    ]
    human = human.without(~human.fixations["image"].isin(chosen), "on other images")
    return compare([], human, baselines=models, seed=seed, likelihood=False, include_learnt=True)


def beside_the_paper(comparison: Comparison) -> str:
    rates = ", ".join(
        f"{one.label} {one.scores['amplitude.per_scanpath.accepted'].value:.0%}"
        for one in comparison.results.sets
    )
    return (
        f"Clavelli et al. report {PUBLISHED_ACCEPTANCE:.0%} of tests passed, on their own images "
        f"and observers.\nHere, per scanpath: {rates}."
    )
