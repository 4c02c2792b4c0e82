"""The shipped models before fitting: which parameters each has, and where they start."""

import math

from gazeforage.guidance.density import TERMS
from gazeforage.guidance.memory import ACTIONS, CONTEXTS
from gazeforage.guidance.parameters import KERNEL_SHAPES, RECOVERY_SHAPES, SHAPES, WalkParameters
from gazeforage.model import Model, load_model


def zero_weights(scopes: str, terms: str, contexts: str = "always") -> dict[str, float]:
    return {
        f"{scope}.{term}" + ("" if context == "always" else f"@{context}"): 0.0
        for scope in scopes.split()
        for term in terms.split()
        for context in contexts.split()
    }


def paper() -> Model:
    """Only the paper's parts: each landscape's map and proto-objects, two kernels, depletion."""
    # What the paper lays down: flights go to proto-objects and avoid depleted sites, and each
    # action has its landscape.
    fixed = {
        "fly.object": 3.0,
        "fly.inhibition": -1.0,
        "inhibition_radius_deg": 1.0,
        "inhibition_time_s": 1.0,
        "feed.to_value": -2.0,
        "fly.to_value": 2.0,
    }
    values = {
        **{n: SHAPES[n].default for n in ("feed_scale_deg", "flight_alpha", "flight_scale_deg")},
        "saliency.saliency": 1.0,
        "value.value": 0.5,
        **zero_weights("feed", "object"),
        **zero_weights("all feed", "to_feed"),
        "all.duration": math.log(200),
        **zero_weights("all", "duration", "first"),
    }
    sources = {"saliency": ("foveated_resemblance", "gist"), "value": ("rvm_text", "gist")}
    walk = WalkParameters(values | fixed, fixed=tuple(fixed))
    return Model("paper", sources, walk, "Clavelli et al.'s model")


def levy() -> Model:
    """The paper's loop on the network's value map, with few enough parameters to read them."""
    values = {
        "flight_alpha": 1.0,
        "flight_scale_deg": 6.0,
        "feed_scale_deg": 1.0,
        "all.to_feed": -1.5,
        "all.inhibition": -1.0,
        "inhibition_radius_deg": 5.0,
        "inhibition_time_s": 1.0,
        "all.value": 1.0,
        "fly.value_early@early": 1.0,
        "fly.horizontal": 0.7,
        "all.edge@early": -10.0,
        "yield_count": 0.3,
        "fly.object": 2.0,
        "all.duration": math.log(200),
    }
    sources = {
        "saliency": ("resemblance",),
        "value": ("network_late",),
        "early_value": ("network_early",),
    }
    walk = WalkParameters(values, fixed=("fly.object",))
    description = "The paper's loop with few parameters: for comparing groups"
    return Model("levy", sources, walk, description, load_model("human").watching.motion_only())


def human() -> Model:
    every_context, actions = " ".join(CONTEXTS), " ".join(ACTIONS)
    # Flights keep a pure alpha-stable kernel, so that alpha can be read.
    not_length = " ".join(term for term in TERMS if term != "length")
    values = {
        **{name: shape.default for name, shape in (KERNEL_SHAPES | RECOVERY_SHAPES).items()},
        **zero_weights("all feed", not_length),
        **zero_weights("feed_saliency fly_saliency", not_length),
        **zero_weights("feed", "length"),
        **zero_weights(actions, "value length short", " ".join(CONTEXTS[1:])),
        **zero_weights(
            "all",
            "value_early value_peak face text centre off_centre_x off_centre_y low "
            "horizontal rightward object acuity_value",
            "first second early",
        ),
        **zero_weights(
            actions,
            "momentum in_line straight_on straight_back return inhibition familiarity",
            "second early last_length last_short last_turn value",
        ),
        **zero_weights(
            "all",
            "face text horizontal rightward same_object object_depletion",
            "face text stay value",
        ),
        **zero_weights("all", "to_feed", every_context),
        **zero_weights("feed", "to_feed"),
        **zero_weights(actions, "to_value", "always first early value"),
        **zero_weights("all", "duration", every_context),
        "all.value": 1.0,
        "all.to_feed": -0.7,
        "feed.to_value": 0.5,
        "fly.to_value": 1.0,
        "feed_saliency.short": 0.5,
        "fly_saliency.value": -0.3,
        "all.duration": math.log(200),
    }
    traits = zero_weights(
        "all", "value value_peak off_centre_x off_centre_y horizontal momentum familiarity to_feed"
    )
    traits |= (
        zero_weights(actions, "length")
        | zero_weights("feed", "short")
        | zero_weights("all", "length", "first")
    )
    sources = {
        "saliency": ("resemblance",),
        "value": ("network_late",),
        "early_value": ("network_early",),
        "text": ("network_text",),
        "face": ("network_face",),
        "reach": ("network_reach",),
        "dwell": ("network_dwell",),
    }
    description = "The default: scanpaths that pass for human"
    return Model(
        "human",
        sources,
        WalkParameters(values, (traits,)),
        description,
        load_model("human").watching,
    )
