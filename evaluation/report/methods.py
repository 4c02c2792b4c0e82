"""How a comparison was made, as a paragraph to adapt for a paper."""

import math

from gazeforage.evaluation.metrics import classifier, permutation, video
from gazeforage.evaluation.metrics.bootstrap import ALPHA, REPLICATES
from gazeforage.evaluation.metrics.fixation_maps import MAP_SIGMA_DEG
from gazeforage.evaluation.metrics.scoring import LIKELIHOOD, PAIRS_PER_IMAGE
from gazeforage.evaluation.report.verdict import MARGIN_D, MARGIN_PER_IMAGE
from gazeforage.evaluation.results import Results
from gazeforage.version import VERSION

_FIRST_FIXATION = {
    "auto": "The fixation at stimulus onset, where recorded, was excluded",
    "drop": "The first fixation of each scanpath was excluded",
    "keep": "The first fixation of each scanpath was kept",
}
_BLIND = {
    True: "replays human scanpaths from other images",
    False: "draws positions evenly over the image",
}
_POOLED = (
    "Distributions were compared by the two-sample Kolmogorov-Smirnov distance D. Its 95% interval "
    f"is D plus or minus the 95th percentile, over {REPLICATES} bootstrap samples of images and of "
    "observers, of the largest change in the difference between the two distribution functions. "
    "The value for people is the median and central 95% of D between random halves of the "
    "observers. Other intervals, and those of paired differences, are Student's, with standard "
    f"errors from the same samples. Amplitudes were said to match if the interval of D ended by "
    f"{MARGIN_D:g}."
)
_PAIRED = (
    f"Pass rates are the shares of two-sided tests not rejected at {ALPHA}, between single "
    f"scanpaths on one image (up to {PAIRS_PER_IMAGE} pairs an image, never of one person) and "
    "between an image's pooled scanpaths. A match also needed the Wilson interval of the latter "
    f"to stay within {100 * MARGIN_PER_IMAGE:g} points of people's rate. The same pairs were "
    "scored with ScanMatch (16 x 12 bins, threshold 3.5, gap 0, 50 ms bins), MultiMatch "
    "(without simplification, and with thresholds of 10% of the diagonal, 45 degrees and 300 ms), "
    "the sequence score (mean-shift clusters of the human fixations), string edit distance (5 x 5 "
    "cells), dynamic time warping and scaled time-delay embedding. Fixation maps (Gaussian of "
    f"{MAP_SIGMA_DEG:g} degree) were scored against half of each image's observers. Undefined "
    "pairs were counted and left out."
)
_CLASSIFIER = (
    "A ridge discriminant told scanpaths from people's by nonlinear summaries of their saccades, "
    "durations, order and nearness to other observers' fixations. It was cross-validated in "
    f"{classifier.FOLDS} folds of images by {classifier.FOLDS} of observers."
)
_LIKELIHOOD = (
    "The likelihood is in bits per fixation over a uniform density, given the observer's earlier "
    "fixations, as a mean over images."
)
_LEVELS = (
    "Differences between the levels of {by} were tested with "
    f"{permutation.PERMUTATIONS:,} permutations of whole observers, after taking out each image's "
    "mean: Welch's t of observers' means, D between equally many observers, and the similarity of "
    "two observers within and across levels. Where levels had different images, those were "
    "permuted too, and the larger p-value was used. The q-values are Benjamini and "
    "Hochberg's, over all tests of a set."
)
_REGIONS = (
    "A fixation belonged to every region that held its position, and for transitions to the "
    "smallest. Means are over the trials whose image had the region. The time to the first "
    "fixation {clock}, in the trials that reached the region."
)


def methods(results: Results) -> str:
    (low, high), people, settings = results.scale_range(), results.human.dataset, results.settings
    first = _FIRST_FIXATION[settings.first_fixation]
    if settings.first:
        first += f", and the first {settings.first} fixations that remained were used"
    clock = "ran from stimulus onset" if results.onsets else "was the sum of the earlier durations"

    def has(key: str) -> bool:
        return any(not math.isnan(one.scores[key].value) for one in results.sets)

    sentences = {
        f"Scanpaths were compared with gazeforage {VERSION} (seed {settings.seed}).": True,
        f"The human data were {people.describe()}, at "
        f"{low:.1f}{f' to {high:.1f}' * (high - low >= 0.05)} pixels per degree.": True,
        f"Another {len(results.learnt):,} images were excluded because a model had been trained or "
        "fitted on them.": bool(results.learnt),
        **dict.fromkeys(people.methods, True),
        f"{first}. Fixations off the stimulus were excluded, and no saccade was measured across a "
        "blink or an excluded fixation.": True,
        _POOLED: True,
        f"The image-blind baseline {_BLIND[results.blind.replayed]}.": True,
        _PAIRED: results.paired,
        _CLASSIFIER: has("classifier.auc"),
        _LIKELIHOOD: has(LIKELIHOOD),
        _LEVELS.format(by=settings.by): bool(results.levels),
        _REGIONS.format(clock=clock): bool(results.regions),
        video.METHOD: bool(results.video),
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)
