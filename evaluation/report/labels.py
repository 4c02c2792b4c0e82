"""What each score and measure is called, and how its values are written."""

import math
from typing import NamedTuple

from gazeforage.evaluation.metrics.bootstrap import Estimate
from gazeforage.evaluation.metrics.measures import LONG_SACCADE_DEG, MEASURES
from gazeforage.evaluation.metrics.scoring import LIKELIHOOD
from gazeforage.evaluation.similarity import MultiMatch

UNDEFINED = "n/a"


class Label(NamedTuple):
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


def _each_measure(key: str, spec: str) -> dict[str, Label]:
    return {f"{name}.{key}": Label(name.capitalize(), spec) for name in MEASURES}


def _multimatch(prefix: str) -> dict[str, Label]:
    return {f"similarity.{prefix}_{n}.mean": Label(n.capitalize()) for n in MultiMatch._fields}


MAIN_SCORES = {
    "classifier.auc": Label("Classifier AUC"),
    LIKELIHOOD: Label("Likelihood, bits", ".2f"),
    "maps.cc.mean": Label("Map correlation"),
    "similarity.scanmatch.mean": Label("ScanMatch"),
    "amplitude.ks_distance": Label("Amplitude D"),
}
# A table has at most five scores, so that it fits on a narrow page.
DISTRIBUTION_TABLES = {
    "KS distance D, pooled over images": _each_measure("ks_distance", ".3f"),
    "KS tests passed, per image": _each_measure("per_image.accepted", ".0%"),
    "KS tests passed, per scanpath": _each_measure("per_scanpath.accepted", ".0%"),
    "Means and returns": {
        "amplitude.mean": Label("Amplitude, deg", ".2f"),
        "duration.mean": Label("Duration, ms", ".0f"),
        "turn.mean": Label("Turn, deg", ".1f"),
        "returns.immediate": Label("Immediate returns", ".1%"),
        "returns.any": Label("All returns", ".1%"),
    },
    "The tail of the amplitudes": {
        "tail.median_deg": Label("Median, deg", ".2f"),
        "tail.p90_deg": Label("90th centile", ".1f"),
        "tail.p99_deg": Label("99th centile", ".1f"),
        "tail.long_share": Label(f"Over {LONG_SACCADE_DEG:g} deg", ".1%"),
        "tail.exponent": Label("Hill's exponent", ".2f"),
    },
}
SIMILARITY_TABLES = {
    "Similarity of scanpaths": {
        "similarity.scanmatch.mean": Label("ScanMatch"),
        "similarity.scanmatch_duration.mean": Label("ScanMatch with durations"),
        "similarity.sequence_score.mean": Label("Sequence score"),
        "similarity.time_delay_embedding.mean": Label("Time-delay embedding"),
    },
    "MultiMatch": _multimatch("multimatch"),
    "MultiMatch after simplification": _multimatch("multimatch_simplified"),
    "Maps at people's fixations": {
        "maps.auc.mean": Label("AUC"),
        "maps.auc_judd.mean": Label("AUC-Judd"),
        "maps.auc_shuffled.mean": Label("Shuffled AUC"),
        "maps.nss.mean": Label("NSS", ".2f"),
        "maps.information_gain.mean": Label("Gain, bits", ".2f"),
    },
    "Maps against people's maps": {
        "maps.cc.mean": Label("CC"),
        "maps.sim.mean": Label("SIM"),
        "maps.hit_rate_top_10.mean": Label("Hits in the top 10%", ".1%"),
    },
    "Distances (lower is closer)": {
        "similarity.string_edit.mean": Label("String edits", ".2f"),
        "similarity.dtw_deg.mean": Label("DTW, deg", ".1f"),
        "maps.kl.mean": Label("Maps' KL"),
        "maps.emd_deg.mean": Label("Maps' EMD, deg", ".2f"),
    },
}
REGION_LABELS = {
    "fixation_share": Label("Share of fixations", ".1%"),
    "dwell_ms": Label("Dwell, ms", ".0f"),
    "fixated": Label("Trials that reach it", ".0%"),
    "first_fixation_ms": Label("First fixation, ms", ".0f"),
    "revisits": Label("Revisits", ".2f"),
}
TRIAL_LABELS = {
    "fixations": Label("Fixations per trial", ".1f"),
    "amplitude_deg": Label("Mean amplitude, deg", ".2f"),
    "duration_ms": Label("Mean duration, ms", ".0f"),
    "turn_deg": Label("Mean turn, deg", ".1f"),
    "return_share": Label("Returns", ".1%"),
    "off_centre_deg": Label("Distance from the centre, deg", ".2f"),
}
_LEVEL_TESTS = {
    **TRIAL_LABELS,
    **REGION_LABELS,
    **{name: Label(f"{name.capitalize()} D") for name in MEASURES},
    "cc_within": Label("Map correlation within a level"),
    "cc_across": Label("Map correlation lost across levels"),
    "scanmatch_within": Label("ScanMatch within a level"),
    "scanmatch_across": Label("ScanMatch lost across levels"),
}


def level_test_label(measure: str, region: str) -> Label:
    label = _LEVEL_TESTS[measure]
    return label._replace(text=f"{region}: {label.text.lower()}") if region else label
