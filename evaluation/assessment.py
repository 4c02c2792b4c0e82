"""Scoring matched sets: as a whole, in each level of a column, and between those levels."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from gazeforage.evaluation import alignment
from gazeforage.evaluation.metrics.measures import ScanpathArrays, trial_measures
from gazeforage.evaluation.metrics.permutation import LevelDifference, level_differences
from gazeforage.evaluation.metrics.reference import HumanReference, blind_paths
from gazeforage.evaluation.metrics.scoring import score_set
from gazeforage.evaluation.metrics.search import score_searches
from gazeforage.evaluation.metrics.video import score_videos
from gazeforage.evaluation.recordings.datasets import Dataset
from gazeforage.evaluation.recordings.formats.recording import SCANPATH
from gazeforage.evaluation.regions.reading import StudyRegions
from gazeforage.evaluation.regions.visits import has_onsets, visit_regions
from gazeforage.evaluation.results import BlindBaseline, Results, ScoredSet
from gazeforage.evaluation.sets import (
    BLIND,
    PEOPLE,
    CandidateSet,
    ComparisonSettings,
    MatchedSets,
    Progress,
    has_column,
)

LENGTH_TOLERANCE = 1.3
TESTED_REGIONS = 12
TESTED_REGION_MEASURES = ("fixation_share", "dwell_ms", "first_fixation_ms", "revisits")


def assess(
    sets: MatchedSets,
    regions: StudyRegions | None,
    settings: ComparisonSettings,
    on_progress: Progress,
) -> Results:
    onsets = all(has_onsets(one.selected) for one in (sets.human, *sets.candidates))
    results = _score_sets(sets, regions, settings, onsets)
    if regions and not results.regions:
        raise ValueError("no region is on the images that are compared; leave out --regions")
    if settings.by is None:
        return results
    levels, split = {}, sets.levels(settings.by)
    for done, (level, matched) in enumerate(split.items()):
        on_progress("Levels", done, len(split))
        part = _score_sets(matched, regions, settings, onsets)
        levels[level] = replace(part, human=replace(part.human, label=level))
    whole = [one for one in results.models if not has_column(one.dataset, settings.by)]
    tested = [results.human, *(m for m in results.models if sets.paired and m not in whole)]
    tests = [_test_levels(one, results, settings.by, list(levels)) for one in tested]
    notes = [
        f"{one.label} has no column {settings.by}, so all of its scanpaths stand in every level; "
        "`simulate --like` gives each its trial's."
        for one in whole
    ]
    table = pd.concat([one for one in tests if len(one)], ignore_index=True)
    return replace(results, levels=levels, level_tests=table, notes=results.notes + notes)


def _score_sets(
    sets: MatchedSets, regions: StudyRegions | None, settings: ComparisonSettings, onsets: bool
) -> Results:
    people = sets.human.selected
    shown = pd.Index(people.fixations["image"].unique())
    known = shown.append(sets.donors.images.index.difference(shown))
    extents = alignment.extents_deg(sets.donors, known)
    reference = HumanReference(
        _paths(people, shown), extents[: len(shown)], sets.paired, settings.seed
    )

    def scored(one: CandidateSet) -> ScoredSet:
        dataset = one.selected
        images = shown if sets.paired or one is sets.human else dataset.images.index
        paths = reference.paths if one is sets.human else _paths(dataset, images)
        likelihood = one.likelihood
        if likelihood is not None:
            likelihood = people.trials[SCANPATH].merge(likelihood, "left", SCANPATH)
        sizes = reference.sizes_deg if sets.paired else alignment.extents_deg(dataset, images)
        visits = None
        if regions:
            visits = visit_regions(dataset, paths, regions, reference.draws(paths), onsets)
        scores = score_set(paths, reference, likelihood=likelihood)
        return ScoredSet(
            one.name, _label(one), paths, scores, dataset, trial_measures(paths, sizes), visits
        )

    models, human = [scored(one) for one in sets.candidates], scored(sets.human)
    blind = blind_paths(ScanpathArrays.of(sets.donors, known), extents, reference)
    replayed = sets.donors.fixations["image"].nunique() > 1
    visited = set(human.visits.trials["region"]) if human.visits else set()
    searched = {one.name: one.whole for one in sets.candidates if sets.paired}
    return Results(
        models=models,
        human=human,
        blind=BlindBaseline(BLIND, blind, score_set(blind, reference, replayed), replayed),
        images=shown,
        sizes_deg=reference.sizes_deg,
        paired=sets.paired,
        settings=settings,
        notes=[*sets.notes, *(regions.notes if regions else ()), *_notes(models, reference)],
        learnt=sets.learnt,
        video=score_videos(
            {c.name: c.whole for c in sets.candidates}, sets.human.whole, sets.clips
        ),
        search=score_searches(searched, sets.human.whole, PEOPLE, shown),
        regions=[name for name in regions.names if name in visited] if regions else [],
        onsets=onsets,
    )


def _label(one: CandidateSet) -> str:
    """A model with a name like `human` must not be taken for the people beside it."""
    misleading = one.name == "human" or (one.model and one.name.casefold().startswith("human"))
    return f"{one.name} (model)" if misleading else one.name


def _paths(dataset: Dataset, images: pd.Index) -> ScanpathArrays:
    if not dataset.fixations.empty and (paths := ScanpathArrays.of(dataset, images)).joined.any():
        return paths
    raise ValueError(
        f"{dataset.name} has no saccades: no two fixations of a scanpath have successive indices "
        f"once {dataset.dropped.total():,} are left out; check the index column, or try "
        "--first-fixation keep"
    )


def _test_levels(one: ScoredSet, results: Results, column: str, levels: list[str]) -> pd.DataFrame:
    """Every pair of levels in one set, with the false discovery rate held over all its tests."""
    from scipy.stats import false_discovery_control

    measures, level = _tested_measures(one, results.regions), _level_of_trials(one.dataset, column)
    rows = []
    for first, second in combinations([name for name in levels if name in level], 2):
        chosen = np.flatnonzero(np.isin(level, [first, second]))
        rng = np.random.default_rng([results.settings.seed, 20])
        found = level_differences(
            one.paths.take(chosen),
            level[chosen] == first,
            measures.iloc[chosen],
            results.sizes_deg,
            rng,
        )
        rows += [(one.name, first, second, *difference) for difference in found]
    tests = pd.DataFrame(
        rows, columns=["set", "first_level", "second_level", *LevelDifference._fields]
    )
    p_values = tests["p_value"].dropna()
    q_values = false_discovery_control(p_values.to_numpy(float)) if len(p_values) else []
    tests["q_value"] = pd.Series(q_values, p_values.index, float)
    # A region's measures are named "measure region".
    names = tests["measure"].str.partition(" ").reindex(columns=range(3))
    return tests.assign(measure=names[0], region=names[2])


def _level_of_trials(dataset: Dataset, column: str) -> np.ndarray:
    """The level of each scanpath."""
    parts = [
        part.trials[SCANPATH].assign(level=name) for name, part in dataset.groups(column).items()
    ]
    return (
        dataset.trials[SCANPATH].merge(pd.concat(parts), "left", SCANPATH)["level"].to_numpy(object)
    )


def _tested_measures(one: ScoredSet, regions: list[str]) -> pd.DataFrame:
    if one.visits is None:
        return one.measures
    by_region = one.visits.trials.set_index("scanpath").groupby("region")
    return one.measures.assign(
        **{
            f"{measure} {region}": by_region.get_group(region)[measure]
            for region in regions[:TESTED_REGIONS]
            for measure in TESTED_REGION_MEASURES
        }
    )


def _notes(models: list[ScoredSet], reference: HumanReference) -> list[str]:
    human, notes = reference.paths, []
    if not reference.paired:
        notes.append(
            "The sets are not matched by image, so only pooled distributions are compared, and "
            "different pictures may explain a difference."
        )
    if human.person.max() == 0:
        notes.append("With one observer there is no value for people against people.")
    timed = any(model.scores.details["classifier.durations"] for model in models)
    for model in models:
        notes += model.dataset.notes
        lengths = [len(paths.joined) / len(paths) for paths in (model.paths, human)]
        if max(lengths) > LENGTH_TOLERANCE * min(lengths):
            notes.append(
                f"Scanpaths of {model.label} have {lengths[0]:.1f} fixations and human ones "
                f"{lengths[1]:.1f}, which by itself lowers their similarity and gives them away to "
                "the classifier; --first N evens them."
            )
        if reference.paired and len(model.paths) < 0.9 * len(human):
            notes.append(
                f"{model.label} has fewer scanpaths than the human data, so it passes the "
                "per-image test more easily, and its maps are noisier."
            )
        details = model.scores.details
        if timed and details["classifier.scanpaths"] and not details["classifier.durations"]:
            notes.append(
                f"{model.label} has no durations, so the classifier has less to tell it by."
            )
    return notes
