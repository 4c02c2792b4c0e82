"""`compare`: sets of scanpaths against human ones, beside a human and an image-blind row."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from gazeforage.evaluation import alignment
from gazeforage.evaluation.metrics.measures import ScanpathArrays
from gazeforage.evaluation.metrics.scoring import Reference, blind_paths, score
from gazeforage.evaluation.metrics.video import CENTRE, score_videos, video_names
from gazeforage.evaluation.recordings.datasets import Dataset
from gazeforage.evaluation.recordings.formats.recording import ReadOptions
from gazeforage.evaluation.recordings.geometry import Geometry
from gazeforage.evaluation.recordings.reading import Source, files_read, read_recordings
from gazeforage.evaluation.results import BLIND_ROW, HUMAN_ROW, Comparison, Row
from gazeforage.io.outputs import PathLike

if TYPE_CHECKING:
    from gazeforage.model import ModelLike

LENGTH_TOLERANCE = 1.3


def compare(
    simulated: Source | Sequence[Source] | Mapping[str, Source],
    human: Source,
    *,
    ppd: float | None = None,
    geometry: Geometry | None = None,
    options: ReadOptions | None = None,
    images: PathLike | None = None,
    baselines: Sequence["ModelLike"] = (),
    first_fixation: str = "auto",
    first: int | None = None,
    unpaired: bool = False,
    seed: int = 0,
) -> Comparison:
    """Compare one set of scanpaths, a list of them, or a dict of named ones with `human`.

    A set is a path, a DataFrame or anything with `to_frame()`. `ppd`, `geometry`, `options` and
    `images` describe the human data (see `read_recordings`); `first_fixation` and `first` apply to
    every set (see `Dataset.select`). Each of `baselines` is a model to simulate as a further row.
    With `unpaired`, the sets need not share images, and only pooled statistics are computed.
    """
    if seed < 0:
        raise ValueError(f"seed must be 0 or more, not {seed}")
    geometry = geometry or Geometry()
    if ppd is not None:
        geometry = replace(geometry, ppd=ppd)
    sources = _named(simulated)
    models = [replace(read_recordings(source), name=name) for name, source in sources.items()]
    sizes = None
    if models and not unpaired:
        sizes = pd.concat([model.images[["width", "height"]] for model in models]).dropna()
        sizes = sizes[~sizes.index.duplicated()]
    people = read_recordings(human, geometry, options, images=images, sizes=sizes)
    if people.name == "table":
        people = replace(people, name="the human data")
    alignment.require_scale(people)

    paired = not unpaired and all(map(alignment.names_images, [people, *models]))
    clips = video_names(people, models) if paired else set()
    if paired:
        models = [alignment.onto_human_images(model, people) for model in models]
    else:
        models = [_with_own_scale(model, geometry) for model in models]
    whole = list(models)  # on video, the fixation at onset counts like any other
    models = [alignment.selected(model, first_fixation, first) for model in models]
    recorded, people = people, alignment.selected(people, first_fixation, first)
    everyone = people
    if paired:
        people, *models = _on_shared_images([people, *models])
    for baseline in baselines:
        from gazeforage.evaluation.replication import simulate_like

        unused = ~recorded.fixations["image"].isin(people.fixations["image"].unique())
        extra = simulate_like(recorded.without(unused, "unused"), baseline, seed)
        whole.append(extra)
        models.append(alignment.selected(extra, first_fixation, first))
    if not models:
        raise ValueError("give at least one set of scanpaths to compare with the human ones")

    shown = pd.Index(people.fixations["image"].unique())
    known = shown.append(everyone.images.index.difference(shown))
    extents = alignment.extents_deg(everyone, known)
    reference = Reference(_paths(people, shown), extents[: len(shown)], paired, seed)
    rows, taken = [], {HUMAN_ROW, BLIND_ROW, CENTRE}
    for model in models:
        paths = _paths(model, shown if paired else model.images.index)
        name = _unused(model.name, taken)
        rows.append(Row(name, paths, score(paths, reference), model))
    blind = blind_paths(ScanpathArrays.of(everyone, known), extents, reference)
    replayed = everyone.fixations["image"].nunique() > 1
    inputs = [file for source in sources.values() for file in files_read(source, ReadOptions())]
    return Comparison(
        models=rows,
        human=Row(HUMAN_ROW, reference.paths, score(reference.paths, reference), people),
        blind=Row(BLIND_ROW, blind, score(blind, reference, same_people=replayed)),
        images=shown,
        paired=paired,
        replayed=replayed,
        first_fixation=first_fixation,
        first=first,
        seed=seed,
        video=score_videos(dict(zip((r.name for r in rows), whole, strict=True)), recorded, clips),
        notes=_notes(rows, people, reference),
        inputs=[*inputs, *files_read(human, options or ReadOptions())],
    )


def _named(simulated: Source | Sequence[Source] | Mapping[str, Source]) -> dict[str, Source]:
    if isinstance(simulated, Mapping):
        return {str(name): source for name, source in simulated.items()}
    listed: list = list(simulated) if isinstance(simulated, list | tuple) else [simulated]
    paths = [Path(source) for source in listed if isinstance(source, str | os.PathLike)]
    clash = len({path.stem for path in paths}) < len(paths)
    named, taken = {}, set[str]()
    for source in listed:
        if isinstance(source, str | os.PathLike):
            name = str(source) if clash else Path(source).stem or str(source)
        else:
            described = source if isinstance(source, Dataset) else getattr(source, "model", None)
            name = (
                "simulated"
                if isinstance(source, pd.DataFrame)
                else getattr(described, "name", "simulated")
            )
        named[_unused(name, taken)] = source
    return named


def _unused(name: str, taken: set[str]) -> str:
    unique = next(
        candidate
        for number in range(1, len(taken) + 2)
        if (candidate := name if number == 1 else f"{name} ({number})") not in taken
    )
    taken.add(unique)
    return unique


def _with_own_scale(model: Dataset, geometry: Geometry) -> Dataset:
    scale = model.images["pixels_per_degree"].fillna(geometry.ppd or float("nan"))
    model = replace(model, images=model.images.assign(pixels_per_degree=scale))
    alignment.require_scale(model)
    return model


def _on_shared_images(sets: list[Dataset]) -> list[Dataset]:
    shared = list(set.intersection(*(set(one.fixations["image"].unique()) for one in sets)))
    if not shared:
        raise ValueError(
            "no image has fixations in every set; compare the sets one at a time, and see "
            "--first-fixation"
        )
    return [
        one.without(~one.fixations["image"].isin(shared), "on images not in every set")
        for one in sets
    ]


def _paths(dataset: Dataset, images: pd.Index) -> ScanpathArrays:
    if not dataset.fixations.empty and (paths := ScanpathArrays.of(dataset, images)).joined.any():
        return paths
    raise ValueError(
        f"{dataset.name} has no saccades: no two fixations of a scanpath have successive indices "
        f"once {dataset.dropped.total():,} are left out; check the index column, or try "
        "--first-fixation keep"
    )


def _notes(rows: list[Row], people: Dataset, reference: Reference) -> list[str]:
    human, notes = reference.paths, list(people.notes)
    if not reference.paired:
        notes.append(
            "The sets are not matched by image, so only pooled distributions are compared, and "
            "different pictures may explain a difference."
        )
    if human.person.max() == 0:
        notes.append("With one observer there is no value for people against people.")
    for row in rows:
        notes += row.dataset.notes if row.dataset else ()
        lengths = [len(paths.joined) / len(paths) for paths in (row.paths, human)]
        if max(lengths) > LENGTH_TOLERANCE * min(lengths):
            notes.append(
                f"Scanpaths of {row.name} have {lengths[0]:.1f} fixations and human ones "
                f"{lengths[1]:.1f}, which by itself lowers their similarity; --first N evens them."
            )
        if reference.paired and len(row.paths) < 0.9 * len(human):
            notes.append(
                f"{row.name} has fewer scanpaths than the human data, so it passes the per-image "
                "test more easily, and its maps are noisier."
            )
    return notes
