"""What a comparison found, as data. The package `report` puts it into words, tables and figures."""

from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
import pandas as pd

from gazeforage.evaluation.metrics.measures import ScanpathArrays
from gazeforage.evaluation.metrics.scoring import SetScores
from gazeforage.evaluation.metrics.search import SearchScores
from gazeforage.evaluation.metrics.video import VideoScores
from gazeforage.evaluation.recordings.datasets import Dataset
from gazeforage.evaluation.regions.visits import RegionVisits
from gazeforage.evaluation.sets import ComparisonSettings

# Models are ranked by the first of these that all of them have; 1 if higher is closer to people.
RANKED_BY = {"classifier.auc": -1, "maps.cc.mean": 1, "amplitude.ks_distance": -1}
HOPELESS_AUC = 0.99  # beyond it, the classifier no longer tells a bad model from a worse one


@dataclass(frozen=True, eq=False)
class ScoredSet:
    """`measures` has a row for each scanpath. `label` is the name as tables and figures show it."""

    name: str
    label: str
    paths: ScanpathArrays
    scores: SetScores
    dataset: Dataset
    measures: pd.DataFrame
    visits: RegionVisits | None = None


@dataclass(frozen=True)
class BlindBaseline:
    """People's scanpaths from other images if `replayed`, or else points drawn evenly."""

    name: str
    paths: ScanpathArrays
    scores: SetScores
    replayed: bool

    @property
    def label(self) -> str:
        return self.name


@dataclass(frozen=True)
class Results:
    """With `settings.by`, `levels` has the results of each, and `level_tests` their differences.

    `regions` are the regions' names, and `onsets` says whether their times are true onsets.
    """

    models: list[ScoredSet]
    human: ScoredSet
    blind: BlindBaseline
    images: pd.Index
    sizes_deg: np.ndarray
    paired: bool
    settings: ComparisonSettings
    notes: list[str]
    learnt: list[str]
    video: VideoScores | None
    search: SearchScores | None
    regions: list[str]
    onsets: bool
    levels: dict[str, "Results"] = field(default_factory=dict)
    level_tests: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def sets(self) -> list[ScoredSet | BlindBaseline]:
        return [*self.models, self.human, self.blind]

    @property
    def ranked_by(self) -> str:
        """The first score that all models have; not the classifier's if all are hopeless."""
        distances = self._distances()
        if (distances.get("classifier.auc", np.ones(1)) >= HOPELESS_AUC).all():
            distances.pop("classifier.auc", None)
        return next(iter(distances))

    @property
    def ranking(self) -> list[ScoredSet]:
        """The models, beginning with the closest to people. Later scores break ties."""
        distances = self._distances().values()
        order = sorted(range(len(self.models)), key=lambda n: [values[n] for values in distances])
        return [self.models[n] for n in order]

    @property
    def pairs(self) -> list[tuple[ScoredSet, ScoredSet]]:
        """Every two models in the order of the ranking, and then each model with people."""
        ranking = self.ranking
        return [*combinations(ranking, 2), *((model, self.human) for model in ranking)]

    def _distances(self) -> dict[str, np.ndarray]:
        """The scores of `RANKED_BY` that all models have, with lower values closer to people."""
        found = {
            key: -sign * np.array([model.scores[key].value for model in self.models])
            for key, sign in RANKED_BY.items()
        }
        found["classifier.auc"] = found["classifier.auc"].clip(max=HOPELESS_AUC)
        return {key: values for key, values in found.items() if np.isfinite(values).all()}

    def scale_range(self) -> list[float]:
        """The least and the greatest px/deg of the human data."""
        scale = self.human.dataset.images.loc[self.images, "pixels_per_degree"]
        return [float(scale.min()), float(scale.max())]
