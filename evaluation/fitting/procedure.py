"""Fit a model to a data set, and say how much that gained."""

import zlib
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from gazeforage.evaluation.fitting import pace
from gazeforage.evaluation.fitting.clip_procedure import fit_clips
from gazeforage.evaluation.fitting.clips import clips_in
from gazeforage.evaluation.fitting.durations import has_durations
from gazeforage.evaluation.fitting.free_parameters import has_few_parameters
from gazeforage.evaluation.fitting.groups import EACH_OBSERVER, GroupFitter, check_levels
from gazeforage.evaluation.fitting.matching import LIKE_PEOPLE, match_statistics
from gazeforage.evaluation.fitting.options import FitOptions
from gazeforage.evaluation.fitting.recorded import (
    Recorded,
    as_dataset,
    by_image,
    count_shifts,
    in_threads,
    lay_out_all,
)
from gazeforage.evaluation.fitting.results import Fit
from gazeforage.evaluation.fitting.scores import bits_by_trial, mean_bits
from gazeforage.evaluation.fitting.shifts import Evaluation, ShiftFit
from gazeforage.evaluation.holdout import ONE_IN, learnt_by_maps
from gazeforage.evaluation.recordings.datasets import Dataset
from gazeforage.guidance.parameters import WalkParameters
from gazeforage.io.outputs import PathLike
from gazeforage.model import Model, ModelLike, load_model
from gazeforage.perception.signatures import is_among

# Larger sets are thinned to this many fixations. A foveated model keeps a map for each one.
MOST_FIXATIONS, MOST_FOVEATED_FIXATIONS = 150_000, 10_000
MOST_IMAGES = 1500
FEWEST_FIXATIONS = 50
FEWEST_TO_CORRECT = 8000
MOST_KINDS = 40
ROUGH_SHIFTS = 15_000
LATER_ROUNDS = 6  # of a fit that starts from an earlier one

OnStatus = Callable[[str], None]


def fit(
    dataset: Dataset | PathLike,
    model: ModelLike | None = None,
    *,
    by: str | None = None,
    folds: int | None = None,
    viewing_time: float | None = None,
    hold: Collection[str] = (),
    match_statistics: bool = False,
    first_is: str | None = None,
    name: str | None = None,
    on_status: OnStatus = lambda step: None,
) -> Fit:
    """Fit a model's walk, durations and observers to recordings. Its maps stay as they are.

    On a data set of videos, it fits how the model watches moving scenes instead.

    Parameters
    ----------
    dataset : path or Dataset
        A folder with images/, images.csv and fixations.csv, or recordings with their images.
    model : name, path or Model, optional
        The model to start from: by default "human", "search" if the data set has targets, or "levy"
        with `by`. The parameters that it names are the ones fitted.
    by : str, optional
        A column of the trials, such as a group or a condition, or "observer". Each of its levels
        gets its own parameters, with partial pooling, and their differences are tested.
    folds : int, optional
        Cross-validate over this many parts of the images. By default one sixth is held out.
    viewing_time : float, optional
        Seconds that each image was shown; by default, each trial's `viewing_time_ms` if known.
        The model then makes as many fixations in that time as the observers did.
    hold : collection of str
        Parameters to leave as they are.
    match_statistics : bool
        Give up a little likelihood, so that simulated observers have the recorded amplitudes,
        turns and returns, and agree with the people as well as those do with each other.
    first_is : "onset" or "after", optional
        Whether a folder's scanpaths begin with the fixation at onset, if the data do not show it.
    name : str, optional
        The fitted model's name.
    on_status : callable
        Called with the name of each step as it begins.

    Returns
    -------
    Fit
        The `model`, its `estimates` with 95% intervals, its `held_out` likelihood, and `groups`.

    Examples
    --------
    >>> import tempfile
    >>> from PIL import Image
    >>> import gazeforage as gf
    >>> level = gf.load_model("levy").with_parameters({"fly.horizontal": 3.0})
    >>> with tempfile.TemporaryDirectory() as photos:
    ...     Image.fromarray(gf.sample_image()).save(f"{photos}/street.png")
    ...     Image.fromarray(gf.sample_image()[:, ::-1]).save(f"{photos}/mirrored.png")
    ...     table = gf.simulate(photos, level, observers=30).to_frame()
    ...     result = gf.fit(gf.read_recordings(table, images=photos), "levy")
    >>> round(result.model.walk["fly.horizontal"]), result.gain.mean > 0
    (3, True)
    """
    held = [hold] if isinstance(hold, str) else hold
    options = FitOptions(by, folds, viewing_time, held, LIKE_PEOPLE if match_statistics else None)
    data = as_dataset(dataset, first_is)
    start = load_model(model or (data.usual_model if by is None else "levy"))
    return fit_dataset(data, start, options, on_status, name or f"{start.name}-fitted")


def fit_dataset(
    data: Dataset, start: Model, options: FitOptions, on_status: OnStatus, name: str
) -> Fit:
    """`fit`, with its options in one object."""
    options.check(start)
    renamed = replace(start, name=name, description=f"{start.name}, fitted to {data.name}")
    if clips_in(data):
        return fit_clips(data, renamed, options, on_status)
    images = by_image(data, None if options.by_observer else options.by)
    if options.by is not None:
        check_levels([rows for _, rows in images], options.by, options.by_observer)
    notes = list(data.notes)
    recordings = _perceived(data, start, images, notes, on_status)
    with threadpool_limits(1, "blas"):  # our own threads fill the cores, and its would spin
        fitted = fit_recordings(recordings, renamed, options, on_status)
    return replace(fitted, notes=(*notes, *fitted.notes))


def fit_recordings(
    recordings: list[Recorded], start: Model, options: FitOptions, on_status: OnStatus
) -> Fit:
    """`fit`, on images that `start` has perceived."""
    notes: list[str] = []
    walk = replace(start.walk, fixed=(*start.walk.fixed, *options.hold))
    recordings = _with_viewing_times(recordings, walk, options.viewing_time, notes)
    signatures = [recorded.signature for recorded in recordings]
    by_maps, by_walk = (
        is_among(signatures, s) for s in (learnt_by_maps(start), start.learnt_images)
    )
    folds = _folds([r.image for r in recordings], 2 * by_maps + by_walk, options.folds, notes)

    fitter = ShiftFit(pace.with_interval(walk, recordings), _kinds(recordings), options.tolerance)
    best, held_out = _cross_validate(fitter, walk, recordings, folds, options.rounds, on_status)
    # Maps are sharper and truer on the images that they have learnt than on new ones.
    unseen = list(compress(recordings, ~by_maps))
    biased = by_maps.mean() > 0.5 and count_shifts(unseen) >= FEWEST_TO_CORRECT
    if biased:
        on_status("Correcting on images that the maps have not learnt")
        best = fitter.corrected(best, unseen)
    walk = _without_average(fitter.parameters(best.point))
    if options.matching:
        on_status("Matching statistics")
        walk = pace.with_pace(walk, recordings, fitter.kinds, matching=False)
        learnt = list(compress(recordings, by_maps & biased))
        walk = match_statistics(walk, unseen if biased else recordings, options.matching, learnt)
    walk = pace.with_pace(walk, recordings, fitter.kinds, bool(options.matching))
    fitted = replace(
        start.fitted_here(),
        walk=replace(walk, fixed=start.walk.fixed),
        watching=start.watching.motion_only(),  # the rest of it was fitted to the old walk
        learnt_images=tuple(dict.fromkeys([*start.learnt_images, *signatures])),
    )

    groups = None
    if options.by is not None:
        on_status(f"Fitting by {options.by}")
        group_fitter = GroupFitter(walk, recordings)
        groups = group_fitter.result(EACH_OBSERVER if options.by_observer else options.by, fitted)
        held_out["separate"] = group_fitter.held_out_bits(folds)
    return Fit(
        fitted,
        fitter.estimates(best, recordings),
        held_out,
        len(recordings),
        count_shifts(recordings),
        has_durations(recordings),
        groups,
        tuple(notes),
    )


def refit_shifts(start: WalkParameters, recordings: Sequence[Recorded]) -> WalkParameters:
    """Only the durations and where the gaze goes, on all of `recordings`."""
    fitter = ShiftFit(start, _kinds(recordings))
    fitter.time_by(recordings)
    best = fitter.maximise(fitter.prior_mean, recordings, FitOptions.rounds)
    return _without_average(fitter.parameters(best.point))


def _perceived(
    data: Dataset,
    model: Model,
    images: list[tuple[str, pd.DataFrame]],
    notes: list[str],
    on_status: OnStatus,
) -> list[Recorded]:
    """The scanpaths on their landscapes; of a large set only some, to bound time and memory."""
    rng, total = np.random.default_rng(0), sum(len(rows) for _, rows in images)
    images = [images[i] for i in sorted(rng.permutation(len(images))[:MOST_IMAGES])]
    most = MOST_FOVEATED_FIXATIONS if model.foveates else MOST_FIXATIONS
    share = most / max(most, sum(len(rows) for _, rows in images))
    kept = []
    for name, rows in images:
        observers = rows["observer"].unique()
        rows = rows[rows["observer"].isin(observers[rng.random(len(observers)) < share])]
        if len(rows):
            kept.append((name, rows))
    if (used := sum(len(rows) for _, rows in kept)) < total:
        notes.append(f"The set is large, so a random {used / total:.0%} of it was used.")
    on_status(f"Perceiving {len(kept)} images")
    recordings = list(lay_out_all(data, model, kept))
    if len(recordings) < 2 or count_shifts(recordings) < FEWEST_FIXATIONS:
        raise ValueError(
            f"fitting needs 2 images and {FEWEST_FIXATIONS} fixations; this set has "
            f"{len(recordings)} and {count_shifts(recordings)}"
        )
    return recordings


def _with_viewing_times(
    recordings: list[Recorded], walk: WalkParameters, seconds: float | None, notes: list[str]
) -> list[Recorded]:
    """A time that the user gave replaces the trials' own, and is refused if it cannot be used."""

    def viewed_for(ms: float) -> list[Recorded]:
        return [replace(r, viewing_ms=np.full(len(r.people), ms)) for r in recordings]

    if seconds is None:
        if fault := pace.viewing_time_fault(recordings):
            notes.append(f"The trials' viewing time was not used: {fault}.")
            return viewed_for(np.nan)
        return recordings
    recordings = viewed_for(1000 * seconds)
    if (name := pace.pace_parameter(recordings)) in walk.fixed:
        raise ValueError(f"the viewing time sets {name}, which is held; leave out one of the two")
    if fault := pace.viewing_time_fault(recordings):
        raise ValueError(f"cannot use a viewing time of {seconds:g} s: {fault}")
    return recordings


def _folds(
    images: list[str], familiarity: NDArray[np.int64], count: int | None, notes: list[str]
) -> list[set[str]]:
    """The images to hold out in turn: those that the starting model knows least. Their
    `familiarity` is 0 if it has not learnt them, and highest if its maps have."""
    fresh = list(compress(images, familiarity == familiarity.min()))
    fresh.sort(key=lambda image: zlib.crc32(image.encode()))
    if familiarity.all():
        notes.append(
            "The starting model was trained or fitted on all of these images, which flatters the "
            "held-out likelihood; score it on other images."
        )
    elif len(fresh) < len(images):
        notes.append(
            f"The starting model has learnt {len(images) - len(fresh)} of the images, so only "
            "others were held out."
        )
    if count is None:
        return [set(fresh[: max(1, round(len(images) / ONE_IN))])]
    if count > len(fresh):
        raise ValueError(f"{count} folds need as many images to hold out; there are {len(fresh)}")
    return [set(fresh[start::count]) for start in range(count)]


def _cross_validate(
    fitter: ShiftFit,
    start: WalkParameters,
    recordings: Sequence[Recorded],
    folds: Sequence[set[str]],
    rounds: int,
    on_status: OnStatus,
) -> tuple[Evaluation, pd.DataFrame]:
    """The fit to all images, and each fold's bits before and after a fit to the other images."""
    point, tables = fitter.prior_mean, []
    for number, fold in enumerate(folds):
        on_status(f"Fitting without held-out part {number + 1} of {len(folds)}")
        others = [recorded for recorded in recordings if recorded.image not in fold]
        fitter.time_by(others)
        if number == 0:  # some of the images take the fit most of the way, in less time
            # A few parameters are read one by one, and a rougher start would leave them on a ridge.
            one_in = 2 if has_few_parameters(start) else count_shifts(others) // ROUGH_SHIFTS
            point = fitter.maximise(point, others[:: max(2, one_in)], rounds).point
        point = fitter.maximise(point, others, LATER_ROUNDS).point
        held = [recorded for recorded in recordings if recorded.image in fold]
        after = _without_average(fitter.parameters(point))
        tables.append(pd.DataFrame({"before": _bits(start, held), "after": _bits(after, held)}))
    on_status("Fitting to all images")
    fitter.time_by(recordings)
    return fitter.maximise(point, recordings, LATER_ROUNDS), pd.concat(tables).sort_index()


def _bits(walk: WalkParameters, recordings: Sequence[Recorded]) -> pd.Series:
    return mean_bits(pd.concat(in_threads(lambda r: bits_by_trial(walk, [r]), recordings)))


def _kinds(recordings: Sequence[Recorded]) -> dict[str, int]:
    people = Counter(person for recorded in recordings for person in recorded.people.tolist())
    return {person: kind for kind, (person, _) in enumerate(people.most_common(MOST_KINDS))}


def _without_average(walk: WalkParameters) -> WalkParameters:
    return replace(walk, observers=walk.observers[:-1])
