"""The search model against people who searched for a cue, by cross-validation over images."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from gazeforage.evaluation import alignment
from gazeforage.evaluation.fitting.scores import MeanBits, bits_by_trial, mean_bits
from gazeforage.evaluation.metrics.search import SearchScores, score_searches
from gazeforage.evaluation.recordings.datasets import Dataset
from gazeforage.evaluation.replication import simulate_like
from gazeforage.evaluation.sets import PEOPLE
from gazeforage.experiments.search import training

if TYPE_CHECKING:
    from matplotlib.figure import Figure

WHOLE = "search"
# The terms and contexts that each ablation drops before the rest is fitted.
ABLATIONS = {"no foveation": ("acuity_value", "acuity_surround", "@patch")}
REPEATS = 3  # simulations of each trial


@dataclass(frozen=True)
class CrossValidation:
    """`bits` has a row for each image, and a column for each model."""

    bits: pd.DataFrame
    scores: SearchScores

    @property
    def losses(self) -> dict[str, MeanBits]:
        """The bits that each ablation loses, paired by image."""
        return {name: MeanBits.of(self.bits[WHOLE] - self.bits[name]) for name in ABLATIONS}

    def __str__(self) -> str:
        table = self.scores.table()
        table.loc["bits per fixation"] = self.bits.mean().map("{:.3f}".format)
        lines = [f"With {name}, {loss} bit is lost." for name, loss in self.losses.items()]
        return "\n".join([table.fillna("").to_string(), "", *lines])

    def to_dict(self) -> dict[str, Any]:
        return {
            "bits_per_fixation": self.bits.mean().to_dict(),
            "bits_lost": {name: loss._asdict() for name, loss in self.losses.items()},
            "search": self.scores.to_dict(),
        }

    def figure(self) -> "Figure":
        from matplotlib.figure import Figure

        colours = zip(self.scores.found, ("#D55E00", "#0072B2", "black"), strict=True)
        figure = Figure(layout="constrained")
        self.scores.draw(figure, {name: {"color": colour} for name, colour in colours}, str)
        return figure


def cross_validate(
    datasets: Sequence[Dataset], folds: int, on_status: training.OnStatus
) -> CrossValidation:
    """Fit everything without each part of the images in turn, and measure on that part."""
    people = _joined(datasets)
    if people.targets["left"].isna().all():
        raise ValueError(f"{people.name} has no targets' boxes; give them in its targets.csv")
    images = list(training.searched_images(people, on_status))
    if not 2 <= folds <= len(images):
        raise ValueError(f"the number of folds is from 2 to {len(images)}; got {folds}")
    bits, simulated = [], {name: list[Dataset]() for name in (WHOLE, *ABLATIONS)}
    for fold in range(folds):
        on_status(f"Fitting without part {fold + 1} of {folds}")
        held = images[fold::folds]
        others = [image for place, image in enumerate(images) if place % folds != fold]
        models = {
            name: training.fit_search(others, parts)
            for name, parts in {WHOLE: (), **ABLATIONS}.items()
        }
        recordings = [image.guided(models[WHOLE].searching.readout) for image in held]
        scored = {name: mean_bits(bits_by_trial(m.walk, recordings)) for name, m in models.items()}
        bits.append(pd.DataFrame(scored))
        trials = alignment.on_images(people, [recorded.image for recorded in recordings], "unused")
        for name, model in models.items():
            simulated[name].append(simulate_like(trials, model, repeats=REPEATS))
    sets = {name: _joined(parts) for name, parts in simulated.items()}
    scores = score_searches(sets, people, PEOPLE, people.images.index)
    assert scores
    return CrossValidation(pd.concat(bits), scores)


def _joined(parts: Sequence[Dataset]) -> Dataset:
    """Sets on different images, as one."""
    fixations, trials = (
        pd.concat([getattr(part, table) for part in parts], ignore_index=True)
        for table in ("fixations", "trials")
    )
    if trials.duplicated(["image", "observer"]).any():
        raise ValueError("the data sets share an image's name; give each image once")
    images, targets = (
        pd.concat([getattr(part, table) for part in parts]).groupby(level=0).first()
        for table in ("images", "targets")
    )
    files = {name: file for part in parts for name, file in part.image_files.items()}
    return Dataset(fixations, images, parts[0].name, None, files, trials=trials, targets=targets)
