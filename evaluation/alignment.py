"""Bringing several sets of scanpaths onto the same images, pixels and degrees."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from gazeforage.evaluation.recordings.datasets import Dataset
from gazeforage.evaluation.recordings.formats.recording import UNNAMED_IMAGE
from gazeforage.evaluation.recordings.frames import mirrored_against
from gazeforage.evaluation.recordings.geometry import MISSING_SCALE, size_ratio
from gazeforage.io.names import match_names

SCALE_TOLERANCE = 0.03
MAX_OFF_IMAGE_SHARE = 1 / 3


def names_images(dataset: Dataset) -> bool:
    return not dataset.images.index.str.fullmatch(UNNAMED_IMAGE + r"\d+").all()


def require_scale(dataset: Dataset) -> None:
    if dataset.images["pixels_per_degree"].isna().any():
        raise ValueError(
            f"the scale of {dataset.name} is unknown, and is never guessed; {MISSING_SCALE}, or "
            "give a data set's folder with its images.csv"
        )


def onto_human_images(model: Dataset, human: Dataset) -> Dataset:
    """`model` under the names, in the pixels and at the scale of the human data."""
    names = match_names(model.images.index, human.images.index)
    if not names:
        raise ValueError(
            f"{model.name} and {human.name} share no image: one has {_some(model)}, the other "
            f"{_some(human)}; make the names agree (--column image=NAME), or compare the "
            "distributions alone with --unpaired"
        )
    if bool(model.screen) != bool(human.screen):
        raise ValueError(
            f"{(model if model.screen else human).name} is in a screen's pixels and the other set "
            "in the images'; give --images and --placement, or compare with --unpaired"
        )
    model = on_images(model, names, "on images not in every set")
    own, theirs = model.images.loc[list(names)], human.images.loc[list(names.values())]
    width, height, scale = theirs.to_numpy(float).T
    zoom = pd.Series(
        size_ratio(own.reset_index(), width, height, model.name, human.name), own.index
    )
    notes = model.notes
    mismatch = (own["pixels_per_degree"] * zoom / scale - 1).abs().fillna(0).to_numpy()
    if mismatch.max() > SCALE_TOLERANCE:
        at = int(mismatch.argmax())
        notes += (
            f"{model.name} was made for {own['pixels_per_degree'].iloc[at]:.1f} px/deg, but people "
            f"saw {own.index[at]} at {scale[at] / zoom.iloc[at]:.1f}. Both are measured as people "
            "saw it; simulate with that --ppd for a fair test.",
        )
    rows = model.fixations
    factor = zoom.reindex(rows["image"]).to_numpy()
    rows = rows.assign(image=rows["image"].map(names), x=rows["x"] * factor, y=rows["y"] * factor)
    trials = model.trials.assign(image=model.trials["image"].map(names))
    return replace(model, fixations=rows, images=human.images, notes=notes, trials=trials)


def with_own_scale(model: Dataset, ppd: float | None) -> Dataset:
    """A set on images of its own, at `ppd` where it states no scale."""
    scale = model.images["pixels_per_degree"].fillna(ppd or np.nan)
    model = replace(model, images=model.images.assign(pixels_per_degree=scale))
    require_scale(model)
    return model


def on_shared_images(sets: list[Dataset]) -> list[Dataset]:
    shared = list(set.intersection(*(set(one.fixations["image"].unique()) for one in sets)))
    if not shared:
        raise ValueError(
            "no image has fixations in every set; compare the sets one at a time, and see "
            "--first-fixation"
        )
    return [on_images(one, shared, "on images not in every set") for one in sets]


def on_images(dataset: Dataset, images: Collection[str], reason: str) -> Dataset:
    return dataset.without(~dataset.fixations["image"].isin(list(images)), reason)


def selected(dataset: Dataset, first_fixation: str, first: int | None) -> Dataset:
    """`Dataset.select`, refusing what can only be a mistake in the geometry."""
    chosen = dataset.select(first_fixation, first)
    place = "screen" if dataset.screen else "image"
    off = (chosen.dropped - dataset.dropped)[f"off the {place}"]
    is_trusted = "trust_positions" in dataset.trials
    if not is_trusted and off > max(MAX_OFF_IMAGE_SHARE * (off + len(chosen.fixations)), 5):
        raise ValueError(
            f"{off:,} of {off + len(chosen.fixations):,} fixations of {dataset.name} lie off the "
            f"{place}; check --placement, --screen-px and --origin, and the order of x and y"
        )
    return chosen


def extents_deg(dataset: Dataset, images: pd.Index) -> np.ndarray:
    """The width and height in degrees of each image, or of the screen that stands in for it."""
    table = dataset.images.loc[images].to_numpy(float)
    return np.array(dataset.screen or table[:, :2]) / table[:, 2:]


def _some(dataset: Dataset) -> str:
    return ", ".join(map(repr, dataset.images.index[:3]))


def refuse_mirrored(human: Dataset, other: Dataset) -> None:
    """Raise if one of two sets on the same images is a mirror image of the other."""
    if "trust_positions" in human.trials:
        return
    if problem := mirrored_against(human.fixations, other.fixations, human.images):
        raise ValueError(
            f"{human.name} and {other.name} are in different frames. If {other.name} is right, "
            f"then in {human.name} {problem}. --trust-positions compares them as they are"
        )
