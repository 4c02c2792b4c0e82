"""What each score and measure is called, and how its values are written."""

import math
from typing import NamedTuple

from gazeforage.evaluation.metrics.bootstrap import Estimate
from gazeforage.evaluation.metrics.measures import LONG_SACCADE_DEG, MEASURES
from gazeforage.evaluation.metrics.scoring import LIKELIHOOD
from gazeforage.evaluation.similarity import MultiMatch

UNDEFINED = "n/a"


class ScoreLabel(NamedTuple):
    text: str
    spec: str = ".3f"

    @property
    def in_sentence(self) -> str:
        """Without the unit, or a capital that is no name's."""
        text = self.text.partition(",")[0]
        return text if text.startswith("ScanMatch") else text[0].lower() + text[1:]

    def number(self, value: float) -> str:
        return UNDEFINED if math.isnan(value) else format(value, "z" + self.spec)

    def interval(self, estimate: Estimate) -> str:
        if math.isnan(estimate.low):
            return ""
        return f"[{self.number(estimate.low)}, {self.number(estimate.high)}]"

    def estimate(self, estimate: Estimate) -> str:
        return f"{self.number(estimate.value)} {self.interval(estimate)}".strip()


def _each_measure(key: str, spec: str) -> dict[str, ScoreLabel]:
    return {f"{name}.{key}": ScoreLabel(name.capitalize(), spec) for name in MEASURES}


def _multimatch(prefix: str) -> dict[str, ScoreLabel]:
    return {f"similarity.{prefix}_{n}.mean": ScoreLabel(n.capitalize()) for n in MultiMatch._fields}


MAIN_SCORES = {
    "classifier.auc": ScoreLabel("Classifier AUC"),
    LIKELIHOOD: ScoreLabel("Likelihood, bits", ".2f"),
    "maps.cc.mean": ScoreLabel("Map correlation"),
    "similarity.scanmatch.mean": ScoreLabel("ScanMatch"),
    "amplitude.ks_distance": ScoreLabel("Amplitude D"),
}
# A table has at most five scores, so that it fits on a narrow page.
DISTRIBUTION_TABLES = {
    "KS distance D, pooled over images": _each_measure("ks_distance", ".3f"),
    "KS tests passed, per image": _each_measure("per_image.accepted", ".0%"),
    "KS tests passed, per scanpath": _each_measure("per_scanpath.accepted", ".0%"),
    "Means and returns": {
        "amplitude.mean": ScoreLabel("Amplitude, deg", ".2f"),
        "duration.mean": ScoreLabel("Duration, ms", ".0f"),
        "turn.mean": ScoreLabel("Turn, deg", ".1f"),
        "returns.immediate": ScoreLabel("Immediate returns", ".1%"),
        "returns.any": ScoreLabel("All returns", ".1%"),
    },
    "The tail of the amplitudes": {
        "tail.median_deg": ScoreLabel("Median, deg", ".2f"),
        "tail.p90_deg": ScoreLabel("90th centile", ".1f"),
        "tail.p99_deg": ScoreLabel("99th centile", ".1f"),
        "tail.long_share": ScoreLabel(f"Over {LONG_SACCADE_DEG:g} deg", ".1%"),
        "tail.exponent": ScoreLabel("Hill's exponent", ".2f"),
    },
}
SIMILARITY_TABLES = {
    "Similarity of scanpaths": {
        "similarity.scanmatch.mean": ScoreLabel("ScanMatch"),
        "similarity.scanmatch_duration.mean": ScoreLabel("ScanMatch with durations"),
        "similarity.sequence_score.mean": ScoreLabel("Sequence score"),
        "similarity.time_delay_embedding.mean": ScoreLabel("Time-delay embedding"),
    },
    "MultiMatch": _multimatch("multimatch"),
    "MultiMatch after simplification": _multimatch("multimatch_simplified"),
    "Maps at people's fixations": {
        "maps.auc.mean": ScoreLabel("AUC"),
        "maps.auc_judd.mean": ScoreLabel("AUC-Judd"),
        "maps.auc_shuffled.mean": ScoreLabel("Shuffled AUC"),
        "maps.nss.mean": ScoreLabel("NSS", ".2f"),
        "maps.information_gain.mean": ScoreLabel("Gain, bits", ".2f"),
    },
    "Maps against people's maps": {
        "maps.cc.mean": ScoreLabel("CC"),
        "maps.sim.mean": ScoreLabel("SIM"),
        "maps.hit_rate_top_10.mean": ScoreLabel("Hits in the top 10%", ".1%"),
    },
    "Distances (lower is closer)": {
        "similarity.string_edit.mean": ScoreLabel("String edits", ".2f"),
        "similarity.dtw_deg.mean": ScoreLabel("DTW, deg", ".1f"),
        "maps.kl.mean": ScoreLabel("Maps' KL"),
        "maps.emd_deg.mean": ScoreLabel("Maps' EMD, deg", ".2f"),
    },
}
REGION_LABELS = {
    "fixation_share": ScoreLabel("Share of fixations", ".1%"),
    "dwell_ms": ScoreLabel("Dwell, ms", ".0f"),
    "fixated": ScoreLabel("Trials that reach it", ".0%"),
    "first_fixation_ms": ScoreLabel("First fixation, ms", ".0f"),
    "revisits": ScoreLabel("Revisits", ".2f"),
}
TRIAL_LABELS = {
    "fixations": ScoreLabel("Fixations per trial", ".1f"),
    "amplitude_deg": ScoreLabel("Mean amplitude, deg", ".2f"),
    "duration_ms": ScoreLabel("Mean duration, ms", ".0f"),
    "turn_deg": ScoreLabel("Mean turn, deg", ".1f"),
    "return_share": ScoreLabel("Returns", ".1%"),
    "off_centre_deg": ScoreLabel("Distance from the centre, deg", ".2f"),
}
_LEVEL_TESTS = {
    **TRIAL_LABELS,
    **REGION_LABELS,
    **{name: ScoreLabel(f"{name.capitalize()} D") for name in MEASURES},
    "cc_within": ScoreLabel("Map correlation within a level"),
    "cc_across": ScoreLabel("Map correlation lost across levels"),
    "scanmatch_within": ScoreLabel("ScanMatch within a level"),
    "scanmatch_across": ScoreLabel("ScanMatch lost across levels"),
}


def level_test_label(measure: str, region: str) -> ScoreLabel:
    label = _LEVEL_TESTS[measure]
    return label._replace(text=f"{region}: {label.text.lower()}") if region else label
