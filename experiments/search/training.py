"""Fit the search model: first where a target is expected, then the walk on that."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from gazeforage.evaluation.fitting.pace import with_interval
from gazeforage.evaluation.fitting.recorded import Recorded, by_image, lay_out, scene_of
from gazeforage.evaluation.fitting.shifts import ShiftFit
from gazeforage.evaluation.recordings.datasets import Dataset
from gazeforage.experiments.search import initial
from gazeforage.experiments.search.readout import SearchedImage, fit_readout
from gazeforage.guidance.parameters import WalkParameters
from gazeforage.model import Model
from gazeforage.stopping import within

KINDS = 16  # the people with the most trials
FEWEST_IMAGES = 6
ROUGH_ROUNDS, ROUNDS = 8, 4
# A person's weight of the evidence also varies from trial to trial, which the walk cannot show.
# Without kinds that differ by this much, too few searches are quick and too few are slow.
EVIDENCE, EVIDENCE_SPREAD = "all.value", 0.35

OnStatus = Callable[[str], None]


def train_search(dataset: Dataset, on_status: OnStatus) -> Model:
    """The shipped model `search`, as these recordings give it."""
    images = list(searched_images(dataset, on_status))
    on_status("Fitting")
    return fit_search(images)


def searched_images(dataset: Dataset, on_status: OnStatus) -> Iterator[SearchedImage]:
    """Each image as the model before fitting perceives it."""
    start, images = initial.search(), by_image(dataset)
    on_status(f"Perceiving {len(images)} images")
    for name, rows in images:
        scene = scene_of(dataset, name, start)
        yield SearchedImage.of(scene, lay_out(scene, rows))


def fit_search(images: Sequence[SearchedImage], without: Sequence[str] = ()) -> Model:
    """The readout, the walk, its kinds of observer and its durations, `without` some terms."""
    if len(images) < FEWEST_IMAGES:
        raise ValueError(f"fitting a search model needs {FEWEST_IMAGES} images, and better 60")
    start, readout = initial.search().without(*without), fit_readout(images)
    recordings = [_timed_while_searching(image, image.guided(readout)) for image in images]
    return replace(
        start.fitted_here(),
        walk=_fit_walk(with_interval(start.walk, recordings), recordings),
        searching=replace(start.searching, readout=readout),
        learnt_images=tuple(recorded.signature for recorded in recordings),
    )


def _fit_walk(start: WalkParameters, recordings: Sequence[Recorded]) -> WalkParameters:
    people = Counter(person for recorded in recordings for person in recorded.people.tolist())
    kinds = {person: kind for kind, (person, _) in enumerate(people.most_common(KINDS))}
    fitter = ShiftFit(start, kinds, tolerance=0)
    fitter.time_by(recordings)
    point = fitter.maximise(fitter.prior_mean, recordings[::3], ROUGH_ROUNDS).point
    walk = fitter.parameters(fitter.maximise(point, recordings, ROUNDS).point)
    observers = walk.observers[:-1]  # the last one stands for everybody else
    weights = np.array([offsets.get(EVIDENCE, 0.0) for offsets in observers])
    weights = (weights - weights.mean()) * EVIDENCE_SPREAD / (weights.std() or 1)
    pairs = zip(observers, weights.tolist(), strict=True)
    return replace(walk, observers=tuple({**own, EVIDENCE: weight} for own, weight in pairs))


def _timed_while_searching(image: SearchedImage, recorded: Recorded) -> Recorded:
    """Less the last duration of a search that failed: by then the picture had been taken away."""
    trials, grid = recorded.trials, image.scene.grid
    last = (np.arange(len(trials.views)), (trials.views >= 0).sum(axis=1) - 1)
    found = within(grid.to_pixels(trials.points[last]), image.maps.stopping(grid).targets)
    durations = recorded.durations_ms.copy()
    durations[last] = np.where(found, durations[last], np.nan)
    trials = replace(trials, durations_ms=np.nan_to_num(durations))
    return replace(recorded, trials=trials, durations_ms=durations)
