"""What a comparison shows, in sentences that claim no more than the intervals allow."""

import math
from enum import StrEnum

from gazeforage.evaluation.metrics.bootstrap import ALPHA
from gazeforage.evaluation.report.labels import MAIN_SCORES, level_test_label
from gazeforage.evaluation.results import RANKED_BY, Results, ScoredSet

MARGIN_D = 0.1
MARGIN_PER_IMAGE = 0.2  # below the share of per-image tests that people pass
MARGIN_AUC = 0.6
PER_IMAGE = "amplitude.per_image.accepted"
MOST_NAMED = 6


class AmplitudeFinding(StrEnum):
    """How a set's saccade amplitudes stand to people's."""

    TOO_FEW = "too few scanpaths"
    DIFFER = "differ"
    DIFFER_BY_IMAGE = "differ image by image"
    MATCH = "match"
    UNSETTLED = "unsettled"


def amplitude_finding(model: ScoredSet, results: Results) -> AmplitudeFinding:
    distance = model.scores["amplitude.ks_distance"]
    passed, usual = model.scores[PER_IMAGE], results.human.scores[PER_IMAGE]
    if math.isnan(distance.low):
        return AmplitudeFinding.TOO_FEW
    if distance.low > 0 and distance.high > MARGIN_D:
        return AmplitudeFinding.DIFFER
    if (passed - usual).high < 0:
        return AmplitudeFinding.DIFFER_BY_IMAGE
    least = (1 - ALPHA if math.isnan(usual.value) else usual.value) - MARGIN_PER_IMAGE
    holds_by_image = not results.paired or len(results.images) == 1 or passed.low >= least
    return (
        AmplitudeFinding.MATCH
        if distance.high <= MARGIN_D and holds_by_image
        else AmplitudeFinding.UNSETTLED
    )


def headline(results: Results) -> list[str]:
    """The paragraphs of the one verdict: on the ranking, the closest model and the levels."""
    return _paragraphs(results, results.ranking[:1])


def whole(results: Results) -> str:
    return " ".join(_paragraphs(results, results.models))


def of_model(model: ScoredSet, results: Results) -> str:
    parts = [_amplitudes(model, results), _places(model, results), _classifier(model, results)]
    return " ".join(filter(None, parts))


def _paragraphs(results: Results, models: list[ScoredSet]) -> list[str]:
    parts = [_ranking(results), *(of_model(model, results) for model in models), _levels(results)]
    return [part for part in parts if part]


def _amplitudes(model: ScoredSet, results: Results) -> str:
    distance, usual = (one.scores["amplitude.ks_distance"] for one in (model, results.human))
    finding = amplitude_finding(model, results)
    if finding == AmplitudeFinding.TOO_FEW:
        return (
            f"There are too few scanpaths to judge the saccade amplitudes of {model.label} "
            f"(D = {distance.value:.3f})."
        )
    claim = {
        AmplitudeFinding.DIFFER: "differ from people's",
        AmplitudeFinding.DIFFER_BY_IMAGE: "differ from people's image by image",
        AmplitudeFinding.MATCH: f"match people's to within a margin of {MARGIN_D:g}",
        AmplitudeFinding.UNSETTLED: "may differ from people's, but these data cannot settle it",
    }[finding]
    text = (
        f"The saccade amplitudes of {model.label} {claim}: D = {distance.value:.3f} over all "
        f"images (95% interval {distance.low:.3f} to {distance.high:.3f})"
    )
    passed, people_pass = (one.scores[PER_IMAGE].value for one in (model, results.human))
    by_image = len(results.images) > 1 and not math.isnan(passed)
    text += f", and {passed:.0%} of per-image tests pass" * by_image
    if not math.isnan(usual.value):
        text += f". Halves of the observers differ by {usual.value:.3f}"
        text += f" and pass {people_pass:.0%}" * (by_image and not math.isnan(people_pass))
    return text + "."


def _places(model: ScoredSet, results: Results) -> str:
    own, human, blind = (
        one.scores["maps.cc.mean"].value for one in (model, results.human, results.blind)
    )
    if math.isnan(own + human + blind):
        return ""
    return (
        f"Where it looks correlates with people at {own:.2f}; other people reach {human:.2f}, and "
        f"the image-blind baseline {blind:.2f}."
    )


def _classifier(model: ScoredSet, results: Results) -> str:
    auc, check = (one.scores["classifier.auc"] for one in (model, results.human))
    if math.isnan(auc.low):
        return ""
    if auc.high <= MARGIN_AUC:
        claim = "A classifier can hardly tell its scanpaths from people's"
    elif auc.low > 0.5:
        claim = "A classifier tells its scanpaths from people's"
    else:
        claim = "These data cannot settle whether a classifier tells its scanpaths from people's"
    beside = (
        ""
        if math.isnan(check.value)
        else f", where halves of the observers reach {check.value:.2f}"
    )
    return f"{claim}: AUC {auc.value:.2f} ({auc.low:.2f} to {auc.high:.2f}){beside}."


def _ranking(results: Results) -> str:
    if len(results.models) < 2:
        return ""
    (best, *others), key = results.ranking, results.ranked_by
    leads = [best.scores[key] - other.scores[key] for other in others]
    level = [
        other.label
        for other, lead in zip(others, leads, strict=True)
        if not (lead.low > 0 if RANKED_BY[key] > 0 else lead.high < 0)
    ]
    text = (
        f"Of the {len(results.models)} sets, {best.label} is the closest to people by "
        f"{MAIN_SCORES[key].in_sentence}"
    )
    if level:
        return f"{text}, but these data do not separate it from {_listed(level)}."
    return f"{text}, and its lead is beyond chance."


def _levels(results: Results) -> str:
    """The recorded levels, with the false discovery rate held at `ALPHA`."""
    if not results.levels:
        return ""
    tests = results.level_tests[results.level_tests["set"] == results.human.name]
    levels = _listed(list(results.levels)) if len(results.levels) <= MOST_NAMED else "all"
    subject = f"the levels of {results.settings.by} ({levels})"
    if not (count := tests["q_value"].count()):
        return f"There are too few observers or images to test differences between {subject}."
    found = tests[tests["q_value"] <= ALPHA].sort_values("q_value", kind="stable")
    if found.empty:
        return (
            f"None of {count} tests shows a difference between {subject}; the "
            "intervals say how large one could still be."
        )
    names = [
        level_test_label(measure, "").in_sentence + f" ({region})" * bool(region)
        for measure, region in dict.fromkeys(zip(found["measure"], found["region"], strict=True))
    ]
    shown = names if len(names) <= MOST_NAMED else [*names[:MOST_NAMED], "more"]
    return (
        f"In the recordings, {len(found)} of {count} tests show a difference between {subject}, at "
        f"a false discovery rate of {ALPHA:.0%}: {_listed(shown)}."
    )


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
