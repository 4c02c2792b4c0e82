"""Every parameter of a walk in words: a plain name, a unit, and what a larger value does."""

import math
from typing import NamedTuple

from gazeforage.guidance.memory import CONTEXTS
from gazeforage.guidance.parameters import ROWS, SHAPES, locate

NO_UNIT = "no unit"


class Meaning(NamedTuple):
    """`effect` says what values do, and what their sign means if they can have either."""

    name: str
    unit: str
    effect: str

    @property
    def label(self) -> str:
        """The name with its unit."""
        return f"{self.name}, {self.unit}" if self.unit != NO_UNIT else self.name


_SHAPES = {
    "feed_scale_deg": ("scale of feeding", "deg", "lengthens the local shifts"),
    "flight_alpha": (
        "Levy exponent (alpha)",
        NO_UNIT,
        "makes very long flights rarer; at 2 they would be Gaussian",
    ),
    "flight_scale_deg": ("scale of flights", "deg", "lengthens all flights"),
    "acuity_half_deg": ("eccentricity of half acuity", "deg", "lets far detail count for more"),
    "fovea_radius_deg": ("radius of returns", "deg", "widens what counts as a return"),
    "inhibition_radius_deg": (
        "radius of inhibition",
        "deg",
        "widens the region that each fixation inhibits",
    ),
    "inhibition_time_s": (
        "decay of inhibition",
        "s",
        "makes it last longer: after this time 37% is left",
    ),
    "familiarity_time_s": ("memory for returns", "s", "keeps fixated spots familiar for longer"),
    "object_time_s": ("recovery of proto-objects", "s", "keeps a visited one depleted for longer"),
    "yield_count": (
        "memory of yields",
        "counts",
        "lets earlier looks weigh more in the choice of landscape; each adds this much to the "
        "Beta's count for value if it found a proto-object of value, or else to that for saliency",
    ),
    "interval_s": ("mean interval", "s", "lets depletion fade more between two fixations"),
    "pause_ms": ("pause", "ms", "adds time between fixations, beyond the saccade itself"),
    "pause_spread": ("spread of pauses", "log ms", "makes pauses more unequal, at the same mean"),
}
# Each term's name, and what a positive weight favours.
_TERMS = {
    "saliency": ("pull of saliency", "salient places"),
    "value": ("pull of value", "places of high value"),
    "value_above_mean": ("pull of value above its mean", "places of more than average value"),
    "value_peak": ("pull of peaks of value", "the highest peaks of value"),
    "value_early": ("pull of first sight", "what people look at first rather than later"),
    "value_nearby": ("pull of nearby value", "places beside higher value"),
    "value_surround": ("pull of surrounding value", "places with higher value within 2 degrees"),
    "text": ("pull of text", "text"),
    "face": ("pull of faces", "faces"),
    "acuity_value": ("acuity for value", "value near the gaze"),
    "acuity_surround": ("acuity for patches", "rich patches near the gaze"),
    "object": ("pull of proto-objects", "the chosen landscape's proto-objects"),
    "same_object": ("pull of the present proto-object", "staying on the same proto-object"),
    "slope_x": ("offset to the left", "the left side of things"),
    "slope_y": ("offset upwards", "the upper side of things"),
    "undershoot_x": ("horizontal undershoot", "the near side of things to the left or right"),
    "undershoot_y": ("vertical undershoot", "the near side of things above or below"),
    "undershoot_length": ("undershoot by length", "falling short on long shifts"),
    "inhibition": ("strength of inhibition", "places near recent fixations"),
    "inhibition_value": ("inhibition of value", "value near recent fixations"),
    "familiarity": ("pull of familiar spots", "the very spots fixated before"),
    "familiarity_value": ("pull of familiar value", "value at the very spots fixated before"),
    "object_depletion": ("depletion of proto-objects", "proto-objects visited before"),
    "return": ("pull of the last fixation", "going straight back to the previous fixation"),
    "centre": ("centre bias", "the middle of the image"),
    "off_centre_x": ("pull of the sides", "the left and right of the image"),
    "off_centre_y": ("pull of top and bottom", "the top and bottom of the image"),
    "low": ("pull of the lower half", "the lower half of the image"),
    "edge": ("pull of the border", "the last degree before the image's border"),
    "length": ("length bias", "longer shifts"),
    "short": ("bias to tiny shifts", "shifts of under a degree"),
    "horizontal": ("horizontal bias", "horizontal shifts rather than vertical ones"),
    "horizontal_length": ("horizontal bias by length", "long horizontal and short vertical shifts"),
    "oblique": ("oblique bias", "diagonal shifts"),
    "level": ("bias to level shifts", "shifts within 10 degrees of horizontal"),
    "upright": ("bias to upright shifts", "shifts within 10 degrees of vertical"),
    "rightward": ("rightward bias", "shifts to the right"),
    "downward": ("downward bias", "shifts downwards"),
    "momentum": ("momentum", "going on in the last shift's direction"),
    "momentum_length": ("momentum by length", "long shifts onwards and short ones back"),
    "in_line": ("bias to the last axis", "shifts along the last one, either way"),
    "straight_on": ("bias straight on", "shifts within 10 degrees of the last one"),
    "straight_back": ("bias straight back", "shifts within 10 degrees of the way back"),
    "to_feed": ("share of feeding", "feeding rather than flying"),
    "to_value": ("prior for the value landscape", "the value landscape rather than saliency"),
}
_TIMES = {
    "duration": ("fixation duration", "log ms", "lengthens fixations"),
    "spread": ("spread of durations", "log factor", "makes durations more unequal"),
    "pause": ("length of pauses", "log factor", "lengthens the pause after a fixation"),
}
_POWERS = ("saliency", "value")  # the density holds these maps to the power of their weight
_SCOPES = {
    "all": "",
    "feed": " when feeding",
    "fly": " in flights",
    "saliency": " on the saliency landscape",
    "value": " on the value landscape",
}
_LAST_ACTIONS = {"all": "", "feed": " after feeding", "fly": " after a flight"}
_CONTEXTS = {
    "always": "",
    "first": "at the first fixation",
    "second": "at the second fixation",
    "early": "early in the scanpath",
    "last_length": "after longer shifts",
    "last_short": "after a tiny shift",
    "last_turn": "after going straight on",
    "last_downward": "after a shift downwards",
    "recent_length": "after a run of longer shifts",
    "offset_x": "after landing on the left of things",
    "offset_y": "after landing on the upper side of things",
    "last_duration": "after a longer fixation",
    "recent_duration": "after a run of longer fixations",
    "brief": "at the end of a very brief fixation",
    "lasting": "at the end of a longer fixation",
    "value": "from places of higher value",
    "patch": "from richer patches",
    "face": "from a face",
    "text": "from text",
    "in_object": "from a proto-object",
    "stay": "after staying on a proto-object",
    "reach": "from where people go far",
    "dwell": "from where people dwell",
    "slope_x": "from the left side of something",
    "slope_y": "from the upper side of something",
}


def meaning_of(name: str) -> Meaning:
    """What a parameter of the walk is.

    Examples
    --------
    >>> meaning_of("fly.inhibition").name
    'strength of inhibition in flights'
    """
    if name in SHAPES:
        words, unit, effect = _SHAPES[name]
        return Meaning(words, unit, f"A larger value {effect}.")
    scope, row, context = locate(name)
    term, when = ROWS[row], _CONTEXTS[CONTEXTS[context]]
    scopes = _LAST_ACTIONS if term in ("to_feed", *_TIMES) else _SCOPES
    where = "".join(scopes[part] for part in scope.split("_")) + (when and f", {when}")
    if term in _TIMES:
        words, unit, effect = _TIMES[term]
        return Meaning(words + where, unit, f"A larger value {effect}.")
    words, favoured = _TERMS[term]
    unit = "power" if term in _POWERS else "log odds"
    return Meaning(words + where, unit, f"Above 0 it favours {favoured}; below 0, the opposite.")


def plain_reading(name: str, value: float) -> str:
    """A value on a more familiar scale, if it has one.

    Examples
    --------
    >>> plain_reading("all.to_feed", 0.0), plain_reading("flight_alpha", 1.5)
    ('50%', '')
    """
    if name in ("all.to_feed", "all.to_value"):
        return f"{0.5 + 0.5 * math.tanh(value / 2):.0%}"
    return f"{math.exp(min(value, 10)):.0f} ms" if name == "all.duration" else ""
