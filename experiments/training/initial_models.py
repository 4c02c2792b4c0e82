"""The shipped models before fitting: which parameters each has, and where they start."""

import math
from dataclasses import replace

from gazeforage.guidance.density import TERM_SETS
from gazeforage.guidance.memory import ACTIONS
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


def lab(description: str) -> Model:
    """`human`, as the start of a fit to another lab."""
    human = load_model("human")
    return replace(human, description=description, watching=human.watching.motion_only())


def human() -> Model:
    """Its second landscape has no map of its own: it is a second way of using the value map,
    which a fit takes for the saccades that follow brief fixations."""
    actions, shapes = " ".join(ACTIONS), KERNEL_SHAPES | RECOVERY_SHAPES
    # Beside the weights of all regimes, these are the ones that OSIE's training set supports.
    values = {
        **{n: shapes[n].default for n in shapes if n not in ("acuity_half_deg", "object_time_s")},
        # Flights keep a pure alpha-stable kernel, so that alpha can be read.
        **zero_weights("all", " ".join(term for term in TERM_SETS[1] if term != "length")),
        **zero_weights("feed", "value value_nearby value_surround off_centre_x off_centre_y"),
        **zero_weights("feed", "horizontal horizontal_length level in_line"),
        **zero_weights("feed feed_saliency", "length rightward momentum_length"),
        **zero_weights("feed feed_saliency fly_saliency", "value_early short downward momentum"),
        **zero_weights(
            "fly_saliency", "value value_nearby value_surround centre off_centre_x edge"
        ),
        **zero_weights("fly_saliency", "inhibition inhibition_value return horizontal_length"),
        **zero_weights(actions, "length", "second recent_length face text dwell"),
        **zero_weights(actions, "length short", "last_length value patch reach"),
        **zero_weights(actions, "value", "first early value reach dwell"),
        **zero_weights(actions, "momentum", "last_length value"),
        **zero_weights("feed", "length", "stay"),
        **zero_weights("fly", "length", "first last_short"),
        **zero_weights("fly", "momentum return", "last_turn"),
        **zero_weights("fly", "in_line to_value", "last_length"),
        **zero_weights("fly", "inhibition", "early"),
        **zero_weights("all", "value_early centre value_peak", "first second"),
        **zero_weights("all", "rightward low off_centre_x off_centre_y", "first early"),
        **zero_weights("all", "rightward text", "text"),
        **zero_weights("all", "slope_x", "offset_x"),
        **zero_weights("all", "slope_y", "offset_y"),
        **zero_weights("feed", "undershoot_x undershoot_y"),
        **zero_weights(actions, "rightward", "slope_x"),
        **zero_weights(actions, "downward", "slope_y last_downward"),
        **zero_weights("all", "to_feed", "first last_length value patch reach brief lasting"),
        **zero_weights("feed", "to_feed"),
        **zero_weights(actions, "to_value", "value brief lasting"),
        **zero_weights("fly", "to_value", "first early"),
        **zero_weights("all", "duration", "first second last_length value patch face stay dwell"),
        **zero_weights("all", "duration", "last_duration"),
        **zero_weights("all", "duration spread", "early last_short text recent_duration"),
        "all.value": 1.0,
        "all.to_feed": -1.0,
        "all.to_feed@lasting": -0.7,
        "feed.to_value": 2.0,
        "fly.to_value": 0.3,
        "fly.to_value@lasting": 0.7,
        "feed.to_value@brief": -1.0,
        "feed_saliency.momentum": 0.5,
        "fly_saliency.momentum": 0.3,
        "fly_saliency.inhibition": -1.5,
        "feed_scale_deg": 2.5,
        "all.duration": math.log(200),
        "pause_spread": 0.0,
    }
    # Observers weigh places alike in three regimes, so scoring sums over those cells only once.
    traits = zero_weights("fly_value", "value off_centre_x off_centre_y horizontal momentum")
    traits |= zero_weights("fly_value", "length familiarity slope_x slope_y")
    traits |= zero_weights("all", "to_feed", "always first") | zero_weights(actions, "to_value")
    sources = {
        "value": ("network_late",),
        "early_value": ("network_early",),
        "text": ("network_text",),
        "face": ("network_face",),
        "reach": ("network_reach",),
        "dwell": ("network_dwell",),
    }
    description = "The default: free viewing as in OSIE"
    return Model(
        "human",
        sources,
        WalkParameters(values, (traits,)),
        description,
        load_model("human").watching.motion_only(),
    )
