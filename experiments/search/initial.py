"""The search model before fitting: which parameters it has, and where they start."""

import math

from gazeforage.experiments.training.initial_models import zero_weights
from gazeforage.guidance.density import TERMS
from gazeforage.guidance.parameters import KERNEL_SHAPES, RECOVERY_SHAPES, WalkParameters
from gazeforage.model import Model

# Terms of maps that it lacks, and the one that would hide the flights' alpha.
UNUSED_TERMS = ("value_early", "text", "face", "length", "value_above_mean", "value_peak")


def search() -> Model:
    """Saliency is where the target is expected, and value is the evidence that it is there."""
    terms = " ".join(term for term in TERMS if term not in UNUSED_TERMS)
    shapes = KERNEL_SHAPES | RECOVERY_SHAPES
    history = "first second early last_length last_short last_turn"
    values = {
        **{name: shape.default for name, shape in shapes.items()},
        **zero_weights("all feed", terms),
        **zero_weights("feed", "length"),
        **zero_weights("fly_saliency", "saliency value object length horizontal momentum centre"),
        **zero_weights("feed fly", "length short", history + " patch"),
        **zero_weights(
            "all",
            "saliency value acuity_value centre off_centre_x off_centre_y low horizontal rightward",
            "first second early",
        ),
        **zero_weights(
            "all",
            "momentum in_line straight_on straight_back return inhibition familiarity",
            "second early last_length last_short",
        ),
        **zero_weights("all", "to_feed", f"always {history} patch"),
        **zero_weights("feed", "to_feed"),
        **zero_weights("feed fly", "to_value", "always first early"),
        **zero_weights("all", "duration", f"always {history} value patch"),
        "pause_ms": 30.0,
        "all.saliency": 1.0,
        "all.value": 0.4,
        "all.acuity_value": 0.5,
        "all.horizontal": 1.0,
        "all.momentum": 0.3,
        "all.off_centre_x@first": -2.5,
        "all.off_centre_y@first": -2.5,
        "all.off_centre_x@early": -0.6,
        "all.off_centre_y@early": -0.6,
        "all.to_feed": -1.5,
        "fly_saliency.value": -0.3,
        "all.duration": math.log(200),
    }
    traits = zero_weights("all", "value saliency horizontal momentum to_feed")
    traits |= zero_weights("feed fly", "length") | zero_weights("all", "length", "first")
    sources = {"saliency": ("target_guidance",), "value": ("target_evidence",)}
    description = "People looking for a target"
    return Model("search", sources, WalkParameters(values, (traits,)), description)
