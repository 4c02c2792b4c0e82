"""What each part of the loop adds: take it out, refit the rest, and measure again."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from gazeforage.evaluation.comparison import compare
from gazeforage.evaluation.fitting.adapt import refit_shifts
from gazeforage.evaluation.fitting.recorded import by_image, lay_out_all
from gazeforage.evaluation.fitting.scores import score
from gazeforage.evaluation.holdout import is_held_out
from gazeforage.evaluation.recordings.datasets import Dataset, read_dataset
from gazeforage.evaluation.replication import simulate_like
from gazeforage.model import Model, ModelLike, load_model

WHOLE = "whole model"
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
        sources = {role: s for role, s in model.sources.items() if role not in self.maps.split()}
        return replace(
            model, sources=sources, walk=replace(walk, observers=({},)) if self.observers else walk
        )


PARTS = {
    WHOLE: Part(),
    "value network": Part(maps="value early_value text face reach dwell"),
    "self-resemblance saliency": Part(maps="saliency"),
    "early map": Part(maps="early_value"),
    "text and face maps": Part(maps="text face"),
    "reach and dwell maps": Part(maps="reach dwell"),
    "acuity": Part("acuity_value acuity_surround"),
    "proto-objects": Part("object same_object object_depletion @in_object @stay"),
    "depletion of places": Part("inhibition inhibition_value"),
    "returns": Part("familiarity return"),
    "leaving a patch by its value": Part("@value @patch @stay @in_object"),
    "feeding": Part("to_feed", pinned={"all.to_feed": -CERTAIN}),
    "choice of landscape": Part("to_value", pinned={"all.to_value": CERTAIN}),
    "direction biases": Part(
        "horizontal horizontal_length oblique level upright rightward downward"
    ),
    "momentum": Part("momentum momentum_length in_line straight_on straight_back"),
    "centre and edge": Part("centre off_centre_x off_centre_y low edge"),
    "first saccades": Part("@first @second @early"),
    "observer differences": Part(observers=True),
}


def ablation(
    train: Path, test: Path, model: ModelLike, report: Callable[[str], None]
) -> pd.DataFrame:
    """One row for each part left out, then people and the image-blind baseline.

    Every row, the whole model's too, is refitted by likelihood to the sixth of `train` that the
    value network has not seen, and measured on `test`.
    """
    start, teaching, testing = load_model(model), read_dataset(train), read_dataset(test)
    images = [(name, rows) for name, rows in by_image(teaching) if is_held_out(name)]
    if len(images) < 2:
        raise ValueError(f"{train} has too few images to refit on; it needs about 50")
    bits: dict[str, pd.Series] = {}
    simulated: dict[str, Dataset] = {}
    with threadpool_limits(1):
        for name, part in PARTS.items():
            report(name)
            reduced = part.taken_from(start)
            recordings = list(lay_out_all(teaching, reduced, images))
            reduced = replace(reduced, walk=refit_shifts(reduced.walk, recordings, part.pinned))
            bits[name] = score(testing, {name: reduced}, include_learnt=True).by_image[name]
            simulated[name] = simulate_like(testing, reduced)
    report("Comparing")
    table = compare(simulated, testing).to_frame().T[list(STATISTICS.values())]
    table = table.set_axis(list(STATISTICS), axis=1).astype(float)
    by_part = pd.DataFrame(bits)
    lost = by_part.rsub(by_part[WHOLE], axis=0)
    likelihood = {
        "bits": by_part.mean(),
        "bits_added": lost.mean(),
        "plus_minus": 1.96 * lost.sem(),
    }
    return pd.DataFrame(likelihood).reindex(table.index).join(table).rename_axis("without")
