"""Baselines as settings of the one walk: two samplers for any map, and two that see no image."""

import math
from collections.abc import Mapping
from statistics import NormalDist
from typing import NamedTuple

from gazeforage.guidance.parameters import WalkParameters
from gazeforage.sources import SOURCES

# Every shift is a flight with a kernel far wider than any image, so distance does not matter.
_ANYWHERE = {"all.to_feed": -30.0, "all.to_value": 30.0, "flight_scale_deg": 1e6}
# Durations are log-normal. They and the centre bias fit OSIE's and MIT1003's training sets.
_MEDIAN_DURATION_MS, _LOG_DURATION_DEVIATION = 209.0, 0.62
_CENTRE_BIAS = {"all.off_centre_x": -2.71, "all.off_centre_y": -3.22}
# The Judd map is a score; this power of it is the likeliest density on the training sets.
_JUDD_POWER = 4.0
# At this power of the map the best cell all but always wins.
_GREED = 2000.0
_INHIBITION_NATS = 20.0

SAMPLERS = {
    "independent": ("Independent draws in proportion to", {"all.value": 1.0}),
    "wta": (
        "Winner-take-all with inhibition of return on",
        {
            "all.value": _GREED,
            "all.inhibition": -_GREED * _INHIBITION_NATS,
            "inhibition_radius_deg": 1.0,
            "inhibition_time_s": 1.5,
        },
    ),
}


class Baseline(NamedTuple):
    """A model, less its name."""

    sources: Mapping[str, tuple[str, ...]]
    walk: WalkParameters
    description: str


def baseline(name: str) -> Baseline | None:
    """A baseline by name, or `SOURCE-independent` or `SOURCE-wta` for any map source.

    `independent` and `wta` alone have no map of their own, and take the user's as `value`.
    """
    if name == "uniform":
        return Baseline({}, _walk({}), "Independent draws from anywhere in the image.")
    if name in ("centre", "center"):
        return Baseline({}, _walk(_CENTRE_BIAS), "Independent draws from a central Gaussian.")
    if name == "judd":
        walk = _walk({"all.value": _JUDD_POWER})
        return Baseline({"value": ("judd",)}, walk, "Independent draws from the Judd map.")
    source, _, sampler = name.rpartition("-")
    if sampler not in SAMPLERS or source not in ("", *SOURCES):
        return None
    does, values = SAMPLERS[sampler]
    sources = {"value": (source,)} if source else {}
    return Baseline(sources, _walk(values), f"{does} the {source or 'given value'} map.")


def _walk(values: Mapping[str, float]) -> WalkParameters:
    spread = NormalDist(0, _LOG_DURATION_DEVIATION)
    quantiles = tuple(spread.inv_cdf((step + 0.5) / 64) for step in range(64))
    timing = {"all.duration": math.log(_MEDIAN_DURATION_MS)}
    return WalkParameters({**_ANYWHERE, **timing, **values}, duration_quantiles=quantiles)
