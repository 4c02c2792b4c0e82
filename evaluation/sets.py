"""The sets of a comparison: read or simulated, named, and cut to the same trials and images."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import pandas as pd

from gazeforage.evaluation import alignment
from gazeforage.evaluation.metrics.video import CENTRE, video_names
from gazeforage.evaluation.recordings.datasets import Dataset
from gazeforage.evaluation.recordings.formats.recording import SCANPATH, ReadOptions
from gazeforage.evaluation.recordings.reading import Source, files_read, read_recordings
from gazeforage.evaluation.video_clock import on_clip_clock
from gazeforage.io.delimited import column_key

if TYPE_CHECKING:
    from gazeforage.model import Model, ModelLike

PEOPLE, BLIND = "people", "image-blind"
MOST_LEVELS = 30

Sources: TypeAlias = Source | Sequence[Source] | Mapping[str, Source]
Progress: TypeAlias = Callable[[str, int, int], None]  # a step, and how much of it is done


@dataclass(frozen=True)
class ComparisonSettings:
    """The options of `compare` that apply to every set."""

    first_fixation: str = "auto"
    first: int | None = None
    unpaired: bool = False
    seed: int = 0
    by: str | None = None

    def __post_init__(self) -> None:
        if self.seed < 0:
            raise ValueError(f"seed must be 0 or more, not {self.seed}")

    def select(self, dataset: Dataset) -> Dataset:
        return alignment.selected(dataset, self.first_fixation, self.first)


class CandidateSet(NamedTuple):
    """A set to score. `whole` keeps the fixations that `selected` lacks, which count on video.

    `model` made it, if that is known, and it follows that model's density if `has_density`.
    `likelihood` is the model's on each human trial: image, observer, fixations and bits.
    """

    name: str
    whole: Dataset
    selected: Dataset
    model: "Model | None" = None
    has_density: bool = False
    likelihood: pd.DataFrame | None = None


@dataclass(frozen=True)
class MatchedSets:
    """`donors` are the human scanpaths for the image-blind baseline, on any images."""

    candidates: list[CandidateSet]
    human: CandidateSet
    donors: Dataset
    paired: bool
    clips: set[str]
    learnt: list[str]
    notes: list[str]

    def levels(self, column: str) -> dict[str, "MatchedSets"]:
        """The sets of each level. One that lacks the column stands whole in every level."""
        whole, selected = self.human.whole.groups(column), self.human.selected.groups(column)
        split = [_levels_of(candidate, column, list(selected)) for candidate in self.candidates]
        result = {}
        for level, people in selected.items():
            candidates = [levels[level] for levels in split if level in levels]
            human = CandidateSet(PEOPLE, whole[level], people)
            matched = replace(self, human=human, candidates=candidates, donors=people, notes=[])
            result[level] = matched.on_shared_images() if self.paired else matched
        return result

    def on_shared_images(self) -> "MatchedSets":
        sets = [self.human, *self.candidates]
        cut = alignment.on_shared_images([one.selected for one in sets])
        human, *candidates = (s._replace(selected=c) for s, c in zip(sets, cut, strict=True))
        return replace(self, human=human, candidates=candidates)


def read_candidates(
    simulated: Sources, first_is: str | None
) -> tuple[list[CandidateSet], list[Path]]:
    """The sets as they are, and the files that were read."""
    candidates, files, taken = [], [], {PEOPLE, BLIND, CENTRE}
    for name, source in _named(simulated):
        name = _unused(name, taken)
        dataset = replace(_read(source, first_is), name=name)
        model, record, record_files = _origin(source)
        if record.get("projection", "flat") != "flat":
            raise ValueError(f"{name} is of 360-degree pictures, and compare measures on flat ones")
        candidates.append(CandidateSet(name, dataset, dataset, model, _is_plain_sample(record)))
        files += [*files_read(source, ReadOptions()), *record_files]
    return candidates, files


def match_sets(
    candidates: list[CandidateSet], people: Dataset, ppd: float | None, settings: ComparisonSettings
) -> MatchedSets:
    """Bring the sets into the human data's pixels and degrees, and apply the rules to all."""
    alignment.require_scale(people)
    datasets = [candidate.whole for candidate in candidates]
    paired = not settings.unpaired and all(map(alignment.names_images, [people, *datasets]))
    clips = video_names(people, datasets) if paired else set()
    if paired:
        datasets = [alignment.onto_human_images(dataset, people) for dataset in datasets]
    else:
        datasets = [alignment.with_own_scale(dataset, ppd) for dataset in datasets]
    people, *datasets = (on_clip_clock(dataset, clips) for dataset in (people, *datasets))
    candidates = [
        candidate._replace(whole=dataset, selected=settings.select(dataset))
        for candidate, dataset in zip(candidates, datasets, strict=True)
    ]
    human = CandidateSet(PEOPLE, people, settings.select(people))
    if settings.by is not None:
        _check_levels(human.selected, settings.by)
    sets = MatchedSets(candidates, human, human.selected, paired, clips, [], list(people.notes))
    return sets.on_shared_images() if paired else sets


def without_learnt_images(sets: MatchedSets, baselines: Sequence["Model"]) -> MatchedSets:
    """The sets less the images that any of their models, or of the `baselines`, has learnt."""
    models = [*baselines, *(c.model for c in sets.candidates if c.model and sets.paired)]
    if not models:
        return sets
    from gazeforage.evaluation.holdout import LEARNT_REASON, without_learnt

    people = sets.human.selected
    if not people.image_files:
        note = (
            "Without the stimuli it is not known whether a model has learnt them; give their "
            "folder with --images."
        )
        return replace(sets, notes=[*sets.notes, note])
    people, learnt = without_learnt(people, models)
    if not learnt:
        return sets

    def cut(one: CandidateSet) -> CandidateSet:
        whole, selected = (
            data.without(data.fixations["image"].isin(learnt), LEARNT_REASON)
            for data in (one.whole, one.selected)
        )
        return one._replace(whole=whole, selected=selected)

    return replace(
        sets,
        human=cut(sets.human),
        candidates=[cut(one) if sets.paired else one for one in sets.candidates],
        learnt=sorted(learnt),
        notes=[*sets.notes, learnt_note(learnt, people)],
    )


def learnt_note(learnt: Collection[str], rest: Dataset) -> str:
    return (
        f"{len(learnt):,} of {len(learnt) + rest.fixations['image'].nunique():,} images were left "
        "out, because a model was trained or fitted on them; --include-learnt keeps them."
    )


def load_baselines(baselines: Sequence["ModelLike"]) -> list["Model"]:
    if not baselines:
        return []
    from gazeforage.model import load_model

    return [load_model(model) for model in baselines]


def with_baselines(
    sets: MatchedSets,
    baselines: Sequence["Model"],
    settings: ComparisonSettings,
    on_progress: Progress,
) -> MatchedSets:
    """Each of `baselines` simulated on the human trials, as a further set."""
    candidates = list(sets.candidates)
    taken = {PEOPLE, BLIND, CENTRE, *(candidate.name for candidate in candidates)}
    for model in baselines:
        from gazeforage.evaluation.replication import simulate_like

        images = sets.human.selected.fixations["image"].unique()
        trials = alignment.on_images(sets.human.whole, images, "unused")
        name = _unused(model.name, taken)
        counted = partial(on_progress, f"Simulating {name}")
        dataset = replace(simulate_like(trials, model, settings.seed, counted), name=name)
        candidates.append(CandidateSet(name, dataset, settings.select(dataset), model, True))
    return replace(sets, candidates=candidates)


def with_likelihoods(sets: MatchedSets, required: bool, on_progress: Progress) -> MatchedSets:
    """The likelihood of the compared human fixations, under each model that has a density."""
    people = sets.human.selected
    is_wanted = required or not sets.clips  # on video it takes several times as long as the rest
    has_pictures = is_wanted and people.fixations["image"].isin(people.image_files).all()
    if not (has_pictures and any(candidate.has_density for candidate in sets.candidates)):
        if required:
            raise ValueError(
                "a likelihood needs the stimuli (a data set, or --images) and a model: "
                "--baseline, or a table from `gazeforage simulate` with its record, and without "
                "maps of your own, --temperature or --typical"
            )
        return sets
    from gazeforage.evaluation.fitting.scores import score

    trials, candidates = _numbered_trials(sets.human.whole, people), []
    for one in sets.candidates:
        if one.model and one.has_density and _has_its_task(one.model, people):
            counted = partial(on_progress, f"Likelihood of {one.name}")
            scored = score(trials, one.model, include_learnt=True, on_progress=counted).trials
            bits = scored[["fixations", "bits"]].set_axis(scored["observer"].astype(int))
            one = one._replace(likelihood=people.trials[SCANPATH].join(bits))
        candidates.append(one)
    return replace(sets, candidates=candidates)


def has_column(dataset: Dataset, column: str) -> bool:
    return column_key(column) in map(column_key, dataset.trials)


def _has_its_task(model: "Model", people: Dataset) -> bool:
    return not model.searches or bool(model.task) or len(people.targets) > 0


def _numbered_trials(whole: Dataset, selected: Dataset) -> Dataset:
    """The selected fixations after their start, with each trial's number as its observer."""
    starts = whole.fixations[whole.fixations["index"] == 0]
    numbers = selected.trials[SCANPATH].reset_index(names="number")
    rows = pd.concat([starts, selected.fixations[selected.fixations["index"] > 0]])
    rows = rows.merge(numbers).sort_values(["number", "index"], ignore_index=True)
    rows["observer"] = rows.pop("number").astype(str)
    trials = selected.trials.assign(observer=selected.trials.index.astype(str))
    return replace(selected, fixations=rows, trials=trials)


def _check_levels(people: Dataset, column: str) -> None:
    levels = list(people.groups(column))
    if len(levels) < 2:
        raise ValueError(
            f"every trial of {people.name} has the {column} {levels[0]}; leave out --by"
        )
    if len(levels) > MOST_LEVELS:
        raise ValueError(
            f"{column} has {len(levels):,} levels, past the limit of {MOST_LEVELS}; add a column "
            "that puts them into a few groups"
        )


def _levels_of(one: CandidateSet, column: str, levels: list[str]) -> dict[str, CandidateSet]:
    if not has_column(one.selected, column):
        return dict.fromkeys(levels, one)
    whole, selected = one.whole.groups(column), one.selected.groups(column)
    if not set(selected) & set(levels):
        raise ValueError(
            f"the {column} of {one.name} is {', '.join(list(selected)[:3])}, but that of the human "
            f"data is {', '.join(levels[:3])}; make them agree"
        )
    return {name: one._replace(whole=whole[name], selected=selected[name]) for name in selected}


def _named(simulated: Sources) -> list[tuple[str, Source]]:
    if isinstance(simulated, Mapping):
        return [(str(name), source) for name, source in simulated.items()]
    listed: list = list(simulated) if isinstance(simulated, list | tuple) else [simulated]
    stems = [Path(source).stem for source in listed if isinstance(source, str | os.PathLike)]

    def name(source: Source) -> str:
        if isinstance(source, str | os.PathLike):
            return str(source) if len(set(stems)) < len(stems) else Path(source).stem or str(source)
        if isinstance(source, pd.DataFrame):
            return "simulated"
        described = source if isinstance(source, Dataset) else getattr(source, "model", None)
        return getattr(described, "name", "simulated")

    return [(name(source), source) for source in listed]


def _unused(name: str, taken: set[str]) -> str:
    numbered = (f"{name} ({number})" for number in range(2, len(taken) + 2))
    unique = next(candidate for candidate in (name, *numbered) if candidate not in taken)
    taken.add(unique)
    return unique


def _read(source: Source, first_is: str | None) -> Dataset:
    """`first_is` is for the human data, and for a table that cannot be read without it."""
    try:
        return read_recordings(source)
    except ValueError:
        if first_is is None:
            raise
        return read_recordings(source, options=ReadOptions(first_is=first_is))


def _origin(source: Source) -> tuple["Model | None", Mapping[str, Any], list[Path]]:
    """A simulation's model and record, and the file that holds them."""
    if isinstance(source, pd.DataFrame):
        return None, {}, []
    if not isinstance(source, str | os.PathLike):
        return getattr(source, "model", None), getattr(source, "record", {}), []
    from gazeforage.records import read_record, record_path

    if not (Path(source).is_file() and (path := record_path(Path(source))).is_file()):
        return None, {}, []
    record = read_record(Path(source))
    return record.model, record.entries, [path]


def _is_plain_sample(record: Mapping[str, Any]) -> bool:
    """Whether the scanpaths follow their model's density, and nothing of the user's."""
    return (
        record.get("maps") == {} and record.get("temperature", 1) == 1 and not record.get("typical")
    )
