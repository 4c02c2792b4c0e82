"""A comparison in words and small tables."""

import math
import textwrap
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import pandas as pd

from gazeforage.evaluation.metrics import measures, scoring, video
from gazeforage.evaluation.metrics.ks import ALPHA
from gazeforage.evaluation.metrics.measures import MEASURES
from gazeforage.version import VERSION

if TYPE_CHECKING:
    from gazeforage.evaluation.results import Comparison, Row

Cell = Callable[[dict[str, Any]], str]
UNDEFINED = "n/a"
WIDEST_MATCH = 0.2  # an interval that reaches further shows too little data, not a match


def _number(value: float, spec: str) -> str:
    return UNDEFINED if math.isnan(value) else format(value, spec)


def _distance(measure: str) -> Cell:
    def cell(scores: dict[str, Any]) -> str:
        low, high = scores[measure]["interval"]
        interval = "" if math.isnan(low) else f" [{low:.3f}, {high:.3f}]"
        return _number(scores[measure]["ks_distance"], ".3f") + interval

    return cell


def _value(group: str, name: str, spec: str) -> Cell:
    return lambda scores: _number(scores[group][name], spec)


def _counted(group: str, name: str, field: str, spec: str) -> Cell:
    def cell(scores: dict[str, Any]) -> str:
        entry = scores[group][name]
        text, undefined = _number(entry[field], spec), entry["undefined"]
        return f"{text} ({undefined:,} undefined)" if undefined and text != UNDEFINED else text

    return cell


_SIMILARITY = {
    "ScanMatch": "scanmatch",
    "ScanMatch with durations": "scanmatch_duration",
    **{
        f"MultiMatch {part}": f"multimatch_{part}"
        for part in ("vector", "direction", "length", "position", "duration")
    },
    "String edit distance (lower is closer)": "string_edit",
    "Dynamic time warping, deg (lower is closer)": "dtw_deg",
    "Time-delay embedding": "time_delay_embedding",
}
_MAPS = {
    "AUC": "auc",
    "AUC-Judd": "auc_judd",
    "Shuffled AUC": "auc_shuffled",
    "NSS": "nss",
    "CC": "cc",
    "SIM": "sim",
    "KL (lower is closer)": "kl",
    "EMD, deg (lower is closer)": "emd_deg",
    "Information gain, bits": "information_gain",
    "Hit rate in the top 10%": "hit_rate_top_10",
}
SECTIONS: dict[str, dict[str, Cell]] = {
    "Pooled distributions: KS distance D with its 95% interval": {
        measure.label: _distance(name) for name, measure in MEASURES.items()
    },
    "KS tests passed": {
        f"{measure.label}, per {unit}": _counted(name, f"per_{unit}", "accepted", ".0%")
        for name, measure in MEASURES.items()
        for unit in ("scanpath", "image")
    },
    "Long saccades and returns": {
        "Median amplitude, deg": _value("tail", "median_deg", ".2f"),
        "90th percentile, deg": _value("tail", "p90_deg", ".2f"),
        "99th percentile, deg": _value("tail", "p99_deg", ".2f"),
        f"Saccades over {measures.LONG_SACCADE_DEG:g} deg": _value("tail", "long_share", ".1%"),
        "Tail exponent (Hill)": _value("tail", "exponent", ".2f"),
        "Immediate returns": _value("returns", "immediate", ".1%"),
        "Returns to any recent place": _value("returns", "any", ".1%"),
    },
    "Scanpath similarity to people on the same image": {
        label: _counted("similarity", name, "mean", ".3f") for label, name in _SIMILARITY.items()
    },
    "Fixation maps against half of the observers": {
        label: _counted("maps", name, "mean", ".3f") for label, name in _MAPS.items()
    },
}
_SHORT: dict[str, Cell] = {
    "amplitude D": _distance("amplitude"),
    "  tests passed, per scanpath": lambda s: _number(
        s["amplitude"]["per_scanpath"]["accepted"], ".0%"
    ),
    "  tests passed, per image": lambda s: _number(s["amplitude"]["per_image"]["accepted"], ".0%"),
    **{f"{name} D": _distance(name) for name in list(MEASURES)[1:]},
    "returns": _value("returns", "any", ".1%"),
    "ScanMatch": lambda s: _number(s["similarity"]["scanmatch"]["mean"], ".3f"),
    "map correlation": lambda s: _number(s["maps"]["cc"]["mean"], ".3f"),
}


def table(comparison: "Comparison", lines: dict[str, Cell]) -> pd.DataFrame:
    """The lines as text, less those that no row defines."""
    cells = pd.DataFrame(
        {row.name: [cell(row.scores) for cell in lines.values()] for row in comparison.rows},
        index=list(lines),
    )
    return cells[(cells != UNDEFINED).any(axis=1)]


def terminal_summary(comparison: "Comparison") -> str:
    paragraphs = [verdict(row, comparison) for row in comparison.models] + comparison.notes
    for row in comparison.rows:
        if row.dataset and row.dataset.dropped:
            paragraphs.append(f"Left out of {row.dataset.name}: {dropped(row)}.")
    wrapped = [textwrap.fill(text, 96, break_long_words=False) for text in paragraphs]
    timed = [f"On video\n{comparison.video.table().to_string()}", ""] if comparison.video else []
    return "\n".join([table(comparison, _SHORT).to_string(), "", *timed, *wrapped])


def dropped(row: "Row") -> str:
    counts = row.dataset.dropped if row.dataset else {}
    return ", ".join(f"{count:,} {reason}" for reason, count in counts.items()) or "nothing"


def verdict(row: "Row", comparison: "Comparison") -> str:
    """Whether the amplitudes differ from people's, by more than people differ among themselves."""
    ours, people = row.scores["amplitude"], comparison.human.scores["amplitude"]
    distance, (low, high), usual = ours["ks_distance"], ours["interval"], people["interval"][1]
    if math.isnan(low):
        return (
            f"There are too few scanpaths to judge the saccade amplitudes of {row.name} "
            f"(D = {distance:.3f})."
        )
    if low > 0 and distance <= usual:
        finding = "differ from people's, but no more than two groups of people do"
    elif low > 0:
        finding = "differ from people's"
    elif distance <= usual and high <= WIDEST_MATCH:
        finding = "cannot be told from people's"
    else:
        finding = "may differ from people's, but these data cannot settle it"
    text = (
        f"The saccade amplitudes of {row.name} {finding}: D = {distance:.3f} "
        f"(95% interval {low:.3f} to {high:.3f})"
    )
    if not math.isnan(usual):
        text += (
            f"; halves of the observers differ by {people['ks_distance']:.3f} (up to {usual:.3f})"
        )
    own, human, blind = (
        one.scores["maps"]["cc"]["mean"] for one in (row, comparison.human, comparison.blind)
    )
    if math.isnan(own + human + blind):
        return text + "."
    return (
        f"{text}. Where it looks correlates with people at {own:.2f}; other people reach "
        f"{human:.2f}, and the image-blind baseline {blind:.2f}."
    )


def methods(comparison: "Comparison") -> str:
    low, high = comparison.scale_range()
    people = comparison.human.dataset
    assert people is not None
    first = {
        "auto": "The fixation at stimulus onset, where recorded, was excluded",
        "drop": "The first fixation of each scanpath was excluded",
        "keep": "The first fixation of each scanpath was kept",
    }[comparison.first_fixation]
    if comparison.first:
        first += f", and the first {comparison.first} fixations that remained were used"
    sentences = [
        f"Scanpaths were compared with gazeforage {VERSION} (seed {comparison.seed}).",
        f"The human data were {people.describe()}, at "
        f"{low:.1f}{f' to {high:.1f}' * (high - low >= 0.05)} pixels per degree.",
        *people.methods,
        f"{first}. Fixations off the stimulus were excluded, and no saccade was measured across a "
        "blink or an excluded fixation.",
        "Distributions were compared by the two-sample Kolmogorov-Smirnov distance D. Its 95% "
        f"interval is D plus or minus the 95th percentile, over {scoring.REPLICATES} bootstrap "
        "samples of images and of observers, of the largest change in the difference between the "
        "two distribution functions.",
        "The value for people is the median and central 95% of D between random halves of the "
        "observers.",
        "The image-blind baseline replays human scanpaths from other images."
        if comparison.replayed
        else "The image-blind baseline draws positions evenly over the image.",
    ]
    if comparison.paired:
        sentences += [
            f"Pass rates are the shares of two-sided tests not rejected at {ALPHA}, between single "
            f"scanpaths on one image (up to {scoring.PAIRS_PER_IMAGE} pairs an image, never of one "
            "person) and between an image's pooled scanpaths.",
            "The same pairs were scored with ScanMatch (16 x 12 bins, threshold 3.5, gap 0, 50 ms "
            "bins), MultiMatch (no simplification), string edit distance (5 x 5 cells), dynamic "
            "time warping and scaled time-delay embedding.",
            f"Fixation maps (Gaussian of {scoring.MAP_SIGMA_DEG:g} degree) were scored against "
            "half of each image's observers. Undefined pairs were counted and left out.",
        ]
    return " ".join(sentences + [video.METHOD] * bool(comparison.video))
