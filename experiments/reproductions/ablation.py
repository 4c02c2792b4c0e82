"""What each part of the loop adds: take it out, refit the rest, and measure again."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import pandas as pd

from gazeforage.evaluation.comparison import compare
from gazeforage.evaluation.fitting.procedure import refit_shifts
from gazeforage.evaluation.fitting.recorded import by_image, lay_out_all
from gazeforage.evaluation.fitting.scores import MeanBits, score
from gazeforage.evaluation.holdout import (
    ONE_IN,
    file_signature,
    images_among,
    learnt_by_maps,
    learnt_images,
    without_learnt,
)
from gazeforage.evaluation.recordings.datasets import Dataset
from gazeforage.evaluation.replication import simulate_like
from gazeforage.model import Model

WHOLE = "whole model"
MOST_IMAGES = 100  # to refit on
CERTAIN = 30.0  # log odds
STATISTICS = {
    "ks_image": "amplitude.per_image.accepted",
    "d_amplitude": "amplitude.ks_distance",
    "d_direction": "direction.ks_distance",
    "d_turn": "turn.ks_distance",
    "cc": "maps.cc.mean",
}


@dataclass(frozen=True)
class Part:
    """The terms and contexts to drop, the maps to flatten, and the parameters to pin."""

    weights: str = ""
    maps: str = ""
    pinned: dict[str, float] = field(default_factory=dict)
    observers: bool = False

    def taken_from(self, model: Model) -> Model:
        walk = model.walk.without(*self.weights.split()).updated(self.pinned)
        walk = replace(walk, fixed=(*walk.fixed, *self.pinned))
        sources = {role: s for role, s in model.sources.items() if role not in self.maps.split()}
        return replace(
            model, sources=sources, walk=replace(walk, observers=({},)) if self.observers else walk
        )


PARTS = {
    WHOLE: Part(),
    "network": Part(maps="value early_value text face reach dwell"),
    "self-resemblance saliency": Part(maps="saliency"),
    "early map": Part(maps="early_value"),
    "text and face maps": Part(maps="text face"),
    "reach and dwell maps": Part(maps="reach dwell"),
    "acuity": Part("acuity_value acuity_surround"),
    "proto-objects": Part("object same_object object_depletion @in_object @stay"),
    "depletion of places": Part("inhibition inhibition_value"),
    "returns": Part("familiarity familiarity_value return"),
    "undershoot": Part("undershoot_x undershoot_y undershoot_length @slope_x @slope_y"),
    "offset of the recording": Part("slope_x slope_y"),
    "leaving a patch by its value": Part("@value @patch @stay @in_object"),
    "feeding": Part("to_feed", pinned={"all.to_feed": -CERTAIN}),
    "choice of landscape": Part("to_value", pinned={"all.to_value": CERTAIN}),
    "direction biases": Part(
        "horizontal horizontal_length oblique level upright rightward downward"
    ),
    "momentum": Part("momentum momentum_length in_line straight_on straight_back"),
    "centre and edge": Part("centre off_centre_x off_centre_y low edge"),
    "first saccades": Part("@first @second @early"),
    "durations in the choices": Part("@brief @lasting"),
    "observer differences": Part(observers=True),
}


def ablation(
    teaching: Dataset,
    testing: Dataset,
    start: Model,
    include_learnt: bool = False,
    on_status: Callable[[str], None] = lambda step: None,
) -> tuple[pd.DataFrame, set[str]]:
    """One row for each of the model's parts, then people and the image-blind baseline; and the
    images of `testing` that were left out because the model or the refit has learnt them.

    Every row, the whole model's too, is refitted by likelihood on `teaching`.
    """
    images = _refitting_images(teaching, testing, start)
    learnt: set[str] = set()
    if not include_learnt:
        refitted_on = [file_signature(teaching.image_path(name)) for name, _ in images]
        refitted = replace(start, learnt_images=(*start.learnt_images, *refitted_on))
        testing, learnt = without_learnt(testing, [refitted])
    models = {}
    for name, part in PARTS.items():
        reduced = part.taken_from(start)
        if name != WHOLE and reduced.fingerprint == Part().taken_from(start).fingerprint:
            continue  # the model lacks this part
        on_status(f"Refitting: {name}")
        recordings = list(lay_out_all(teaching, reduced, images))
        models[name] = replace(reduced, walk=refit_shifts(reduced.walk, recordings))
    on_status("Scoring")
    bits = score(testing, models, include_learnt=True).by_image
    on_status("Comparing")
    simulated = {name: simulate_like(testing, model) for name, model in models.items()}
    table = compare(simulated, testing).to_frame().T[list(STATISTICS.values())]
    table = table.set_axis(list(STATISTICS), axis=1).astype(float)
    likelihood = pd.DataFrame(
        [(bits[name].mean(), *MeanBits.of(bits[WHOLE] - bits[name])) for name in models],
        list(models),
        ["bits", "bits_added", "plus_minus"],
    )
    return likelihood.reindex(table.index).join(table).rename_axis("without"), learnt


def _refitting_images(
    teaching: Dataset, testing: Dataset, start: Model
) -> list[tuple[str, pd.DataFrame]]:
    """Images that the maps have not learnt, and that the test does not need, as far as can be."""
    images = by_image(teaching)
    by_maps = images_among(teaching, learnt_by_maps(start))
    images = [image for image in images if image[0] not in by_maps] or images
    fresh = set(testing.image_files) - learnt_images(testing, [start])
    tested = images_among(teaching, {file_signature(testing.image_path(name)) for name in fresh})
    images = [image for image in images if image[0] not in tested] or images[::ONE_IN]
    if len(images) < 2:
        raise ValueError(f"{teaching.name} has too few images to refit on; it needs about 50")
    return images[:: math.ceil(len(images) / MOST_IMAGES)]
