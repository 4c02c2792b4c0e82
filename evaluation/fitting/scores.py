"""How well models predict recorded fixations, in bits over a uniform density."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations
from os import PathLike as OsPath
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from gazeforage.evaluation.fitting.clips import bits_on_frames, clips_in, key_frames
from gazeforage.evaluation.fitting.recorded import (
    Recorded,
    as_dataset,
    by_image,
    in_threads,
    lay_out_all,
)
from gazeforage.evaluation.holdout import without_learnt
from gazeforage.evaluation.recordings.datasets import Dataset
from gazeforage.evaluation.video_clock import on_clip_clock
from gazeforage.guidance.likelihood import bits_in_turn
from gazeforage.guidance.parameters import WalkParameters
from gazeforage.io.outputs import PathLike
from gazeforage.model import Model, ModelLike, load_model

COLUMNS = {
    **{"image": str, "observer": str, "fixations": int, "bits": float},
    **{"durations": int, "duration_bits": float},
}


class MeanBits(NamedTuple):
    """A mean over images, and half the width of its 95% interval: NaN for a single image."""

    mean: float
    margin: float

    @classmethod
    def of(cls, by_image: pd.Series) -> "MeanBits":
        return cls(
            float(by_image.mean()), float(stdtrit(len(by_image) - 1, 0.975) * by_image.sem())
        )

    @property
    def interval(self) -> tuple[float, float] | None:
        return (
            None if math.isnan(self.margin) else (self.mean - self.margin, self.mean + self.margin)
        )

    def __str__(self) -> str:
        return f"{self.mean:.3f}" + (f" +/- {self.margin:.3f}" if self.interval else "")


@dataclass(frozen=True)
class Scores:
    """Models' likelihoods on the same fixations, in bits per fixation over uniform.

    Attributes
    ----------
    trials : DataFrame
        A row for each model and scanpath: `model`, `image`, `observer`, the count of scored
        `fixations`, and their mean `bits`. Where durations were recorded on pictures, it also has
        their count, `durations`, and their mean `duration_bits`.
    learnt : tuple of str
        The images that were left out because a model has learnt them.
    notes : tuple of str
        What was assumed in reading the data set, and which models need a new fit.
    """

    trials: pd.DataFrame
    learnt: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def by_image(self) -> pd.DataFrame:
        """A row for each image and a column for each model."""
        return self._by("image")

    @property
    def by_observer(self) -> pd.DataFrame:
        """A row for each observer and a column for each model."""
        return self._by("observer")

    @property
    def means(self) -> dict[str, MeanBits]:
        """Each model's mean over images."""
        return {str(name): MeanBits.of(bits) for name, bits in self.by_image.items()}

    @property
    def duration_means(self) -> dict[str, MeanBits]:
        """The same for the durations, over a density that is uniform in their logarithm from 20 ms
        to 10 s. It is empty if none were recorded."""
        timed = self.trials[self.trials["durations"] > 0].groupby("model", sort=False)
        return {
            str(name): MeanBits.of(mean_bits(rows, "image", "duration_bits", "durations"))
            for name, rows in timed
        }

    @property
    def differences(self) -> dict[tuple[str, str], MeanBits]:
        """For each pair of models, the first less the second, paired by image."""
        bits = self.by_image
        return {(a, b): MeanBits.of(bits[a] - bits[b]) for a, b in combinations(bits, 2)}

    def to_dict(self) -> dict[str, Any]:
        """What `gazeforage score --json` prints: an entry for each model."""
        by_image, by_observer, durations = self.by_image, self.by_observer, self.duration_means

        def entry(bits: pd.Series) -> dict[str, Any]:
            return {"bits_per_fixation": bits.mean(), "interval": MeanBits.of(bits).interval}

        return {
            name: {
                **entry(bits),
                "bits_per_duration": durations[name].mean if name in durations else None,
                "images": len(bits),
                "learnt_images_left_out": len(self.learnt),
                "minus": {b: entry(bits - by_image[b]) for b in by_image if b != name},
                "by_image": bits.to_dict(),
                "by_observer": by_observer[name].to_dict(),
            }
            for name, bits in by_image.items()
        }

    def _by(self, column: str) -> pd.DataFrame:
        models = self.trials.groupby("model", sort=False)
        return pd.DataFrame({name: mean_bits(rows, column) for name, rows in models})


def score(
    dataset: Dataset | PathLike,
    models: ModelLike | Iterable[ModelLike] | Mapping[str, ModelLike] | None = None,
    *,
    include_learnt: bool = False,
    first_is: str | None = None,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Scores:
    """Score models by the likelihood that they give to recorded fixations.

    Each fixation is predicted from the observer's earlier ones and, where they were recorded,
    from their durations, without knowing who it is. The durations get a score of their own.

    Parameters
    ----------
    dataset : path or Dataset
        A folder with images/, images.csv and fixations.csv, or recordings with their images.
    models : name, path or Model, or a list or dictionary of them
        A dictionary's keys label the models. All are scored on the same images. The default is
        "human" or, if the data set has targets, "search".
    include_learnt : bool
        Also use the images that a model's maps were trained on or its walk was fitted on.
        They raise its scores, and are left out by default.
    first_is : "onset" or "after", optional
        Whether a folder's scanpaths begin with the fixation at onset, if the data do not show it.
    on_progress : callable
        Called with the counts of finished and of all images, over all models.

    Returns
    -------
    Scores
        Bits per fixation over uniform: for each trial, image and observer, and as means and
        paired differences with 95% intervals.

    Examples
    --------
    >>> import tempfile
    >>> from PIL import Image
    >>> import gazeforage as gf
    >>> with tempfile.TemporaryDirectory() as photos:
    ...     Image.fromarray(gf.sample_image()).save(f"{photos}/street.png")
    ...     recordings = gf.read_recordings(gf.simulate(photos).to_frame(), images=photos)
    ...     scores = gf.score(recordings, ["human", "uniform"])
    >>> scores.by_image.columns.tolist()
    ['human', 'uniform']
    >>> scores.differences["human", "uniform"].mean > 1
    True
    """
    data = as_dataset(dataset, first_is)
    labelled = _labelled(data.usual_model if models is None else models)
    learnt: set[str] = set()
    if not include_learnt:
        data, learnt = without_learnt(data, labelled.values())
    data = on_clip_clock(data, clips_in(data))
    images, tables = data.fixations["image"].nunique(), []
    for number, (label, model) in enumerate(labelled.items()):
        for done, table in enumerate(_bits_by_stimulus(data, model), number * images + 1):
            tables.append(table.assign(model=label))
            on_progress(done, images * len(labelled))
    if not tables:
        raise ValueError(f"{data.name} has no two fixations in a row on an image: nothing to score")
    trials = pd.concat(tables, ignore_index=True).reindex(columns=["model", *COLUMNS])
    trials["durations"] = trials["durations"].fillna(0).astype(int)
    notes = [
        f"{label} was fitted on another network; `gazeforage fit` adapts it to this one."
        for label, model in labelled.items()
        if model.is_of_other_network
    ]
    return Scores(trials, tuple(sorted(learnt)), (*data.notes, *notes))


def _bits_by_stimulus(data: Dataset, model: Model) -> Iterator[pd.DataFrame]:
    """`bits_by_trial` for each picture, and then for each video."""
    stimuli, clips = by_image(data), clips_in(data)
    for recorded in lay_out_all(data, model, [item for item in stimuli if item[0] not in clips]):
        yield bits_by_trial(model.walk, [recorded])
    tables = in_threads(
        lambda clip: bits_on_frames(model, key_frames(data, *clip, model)),
        [item for item in stimuli if item[0] in clips],
    )
    yield from filter(len, tables)


def bits_by_trial(walk: WalkParameters, recordings: Iterable[Recorded]) -> pd.DataFrame:
    """A row of `COLUMNS` for each scanpath with a scored shift."""
    rows = []
    for recorded in recordings:
        trials = recorded.trials
        bits, timed = bits_in_turn(walk, trials), trials.durations_ms > 0
        for path in np.flatnonzero(trials.scored.any(1)):
            shifts, durations = (
                bits.shifts[path, trials.scored[path]],
                bits.durations[path, timed[path]],
            )
            of_durations = len(durations), durations.mean() if len(durations) else np.nan
            person = str(recorded.people[path])
            rows.append((recorded.image, person, len(shifts), shifts.mean(), *of_durations))
    return pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)


def mean_bits(
    trials: pd.DataFrame, by: str = "image", bits: str = "bits", count: str = "fixations"
) -> pd.Series:
    """The mean over fixations for each image, or each observer, from `bits_by_trial`'s rows."""
    sums = (trials[bits] * trials[count]).groupby(trials[by]).sum()
    return sums / trials[count].groupby(trials[by]).sum()


def _labelled(
    models: ModelLike | Iterable[ModelLike] | Mapping[str, ModelLike],
) -> dict[str, Model]:
    if isinstance(models, Mapping):
        pairs = list(models.items())
    else:
        listed = [models] if isinstance(models, str | OsPath | Model) else models
        pairs = [(m.name if isinstance(m, Model) else str(m), m) for m in listed]
    labelled = {label: load_model(model) for label, model in pairs}
    if not 0 < len(labelled) == len(pairs):
        raise ValueError(
            "give at least one model, and each once; label models of one name with a dictionary"
        )
    return labelled
