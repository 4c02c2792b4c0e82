"""The shipped models before fitting: which parameters each has, and where they start."""

import math

from gazeforage.guidance.density import TERMS
from gazeforage.guidance.memory import ACTIONS, CONTEXTS
from gazeforage.guidance.parameters import KERNEL_SHAPES, RECOVERY_SHAPES, SHAPES, WalkParameters
from gazeforage.model import Model


def _zeros(scopes: str, terms: str, contexts: str = "always") -> dict[str, float]:
    return {
        f"{scope}.{term}" + ("" if context == "always" else f"@{context}"): 0.0
        for scope in scopes.split()
        for term in terms.split()
        for context in contexts.split()
    }


# What the paper lays down stays: flights avoid depleted sites, and each action has its landscape.
PAPER_HOLDS = (
    "fly.inhibition",
    "feed.to_value",
    "fly.to_value",
    "inhibition_radius_deg",
    "inhibition_time_s",
)


def paper() -> Model:
    """Only the paper's parts: each landscape's map and proto-objects, two kernels, depletion."""
    shapes = (
        "feed_scale_deg",
        "flight_alpha",
        "flight_scale_deg",
        "inhibition_radius_deg",
        "inhibition_time_s",
    )
    values = {
        **{name: SHAPES[name].default for name in shapes},
        "saliency.saliency": 1.0,
        "value.value": 0.5,
        **_zeros("saliency value", "object"),
        "fly.inhibition": -1.0,
        "inhibition_radius_deg": 1.0,
        **_zeros("all feed", "to_feed"),
        "feed.to_value": -2.0,
        "fly.to_value": 2.0,
        "all.duration": math.log(200),
    }
    sources = {"saliency": ("foveated_resemblance", "gist"), "value": ("rvm_text", "gist")}
    return Model("paper", sources, WalkParameters(values))


def human() -> Model:
    every_context, actions = " ".join(CONTEXTS), " ".join(ACTIONS)
    # Flights keep a pure alpha-stable kernel, so that alpha can be read.
    not_length = " ".join(term for term in TERMS if term != "length")
    values = {
        **{name: shape.default for name, shape in (KERNEL_SHAPES | RECOVERY_SHAPES).items()},
        **_zeros("all feed", not_length),
        **_zeros("feed_saliency fly_saliency", not_length),
        **_zeros("feed", "length"),
        **_zeros(actions, "value length short", " ".join(CONTEXTS[1:])),
        **_zeros(
            "all",
            "value_early value_peak face text centre off_centre_x off_centre_y low "
            "horizontal rightward object acuity_value",
            "first second early",
        ),
        **_zeros(
            actions,
            "momentum in_line straight_on straight_back return inhibition familiarity",
            "second early last_length last_short last_turn value",
        ),
        **_zeros(
            "all",
            "face text horizontal rightward same_object object_depletion",
            "face text stay value",
        ),
        **_zeros("all", "to_feed", every_context),
        **_zeros("feed", "to_feed"),
        **_zeros(actions, "to_value", "always first early value"),
        **_zeros("all", "duration", every_context),
        "all.value": 1.0,
        "all.to_feed": -0.7,
        "feed.to_value": 0.5,
        "fly.to_value": 1.0,
        "feed_saliency.short": 0.5,
        "fly_saliency.value": -0.3,
        "all.duration": math.log(200),
    }
    traits = _zeros(
        "all", "value value_peak off_centre_x off_centre_y horizontal momentum familiarity to_feed"
    )
    traits |= _zeros(actions, "length") | _zeros("feed", "short") | _zeros("all", "length", "first")
    sources = {
        "saliency": ("resemblance",),
        "value": ("network_late",),
        "early_value": ("network_early",),
        "text": ("network_text",),
        "face": ("network_face",),
        "reach": ("network_reach",),
        "dwell": ("network_dwell",),
    }
    return Model("human", sources, WalkParameters(values, (traits,)))
