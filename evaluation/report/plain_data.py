"""A comparison as the data of its JSON."""

import math
from typing import Any

import numpy as np

from gazeforage.evaluation.metrics.scoring import SetScores
from gazeforage.evaluation.report import tidy, verdict
from gazeforage.evaluation.report.methods import methods
from gazeforage.evaluation.results import BlindBaseline, Results, ScoredSet
from gazeforage.version import VERSION

FORMAT_VERSION = 1
# These scores are the main number of their group, whose `interval` is theirs.
_MAIN_NUMBERS = ("ks_distance", "auc", "bits_per_fixation")


def to_dict(results: Results) -> dict[str, Any]:
    data = {
        "format_version": FORMAT_VERSION,
        "gazeforage": VERSION,
        "verdict": verdict.whole(results),
        **_scores(results),
        "paired": results.paired,
        "pixels_per_degree": results.scale_range(),
        "learnt_images": results.learnt,
        "methods": methods(results),
    }
    if results.levels:
        data["by"] = {
            "column": results.settings.by,
            "levels": {name: _scores(level) for name, level in results.levels.items()},
            "differences": tidy.level_differences(results).to_dict("records"),
        }
    return _plain(data)


def nested(scores: SetScores) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, estimate in scores.estimates.items():
        *group, name = key.split(".")
        interval = "interval" if len(group) > 1 or name in _MAIN_NUMBERS else f"{name}_interval"
        flat |= {key: estimate.value, ".".join([*group, interval]): [estimate.low, estimate.high]}
    tree: dict[str, Any] = {}
    for key, value in (flat | scores.details).items():
        *group, name = key.split(".")
        branch = tree
        for part in group:
            branch = branch.setdefault(part, {})
        branch[name] = value
    return tree


def _scores(results: Results) -> dict[str, Any]:
    models = {
        model.name: _described(model) | {"finding": str(verdict.amplitude_finding(model, results))}
        for model in results.models
    }
    data = {
        **(nested(results.models[0].scores) if models else {}),
        "human": _described(results.human),
        "blind": _described(results.blind),
        "models": models,
        "ranking": {"by": results.ranked_by, "order": [model.name for model in results.ranking]},
        "differences": tidy.differences(results).to_dict("records"),
        "images": len(results.images),
        "notes": results.notes,
    }
    if results.video:
        data["video"] = results.video.to_dict()
    if results.search:
        data["search"] = results.search.to_dict()
    if results.regions:
        data["regions"] = tidy.regions(results).to_dict("records")
        data["transitions"] = tidy.transitions(results).to_dict("records")
    return data


def _described(one: ScoredSet | BlindBaseline) -> dict[str, Any]:
    return nested(one.scores) | {
        "scanpaths": len(one.paths),
        "fixations": len(one.paths.joined),
        "gaps": one.paths.gaps,
        "dropped": dict(one.dataset.dropped) if isinstance(one, ScoredSet) else {},
    }


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
