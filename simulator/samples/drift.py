"""The slow movement within fixations, as a video tracker sees it."""

import math

import numpy as np

from gazeforage.guidance.compiled import compiled
from gazeforage.samples.constants import Array, Points, SampleConstants

STEP_MS = 5.0  # the gaze moves evenly between steps, which smooths it as a tracker's filter does
RETURN_MS = 500.0  # the time constant with which it is pulled back


def draw_drift(
    steps_ms: Array, landings_ms: Array, constants: SampleConstants, rng: np.random.Generator
) -> Points:
    """Positions at `steps_ms`: diffusion, and a glide that fades after each landing."""
    count = len(landings_ms) + 1
    step_sds = np.sqrt(2 * STEP_MS / 1000 * constants.diffusion_deg2_s.draw(count, rng))
    glides = rng.normal(0, constants.glide_deg_s * STEP_MS / 1000, 2 * count).view(complex)
    kicks = rng.standard_normal(2 * len(steps_ms)).view(complex)
    return _integrate(steps_ms, landings_ms, kicks, step_sds, glides, constants.glide_decay_ms)


@compiled
def _integrate(
    steps_ms: Array,
    landings_ms: Array,
    kicks: Points,
    step_sds: Array,
    glides: Points,
    decay_ms: float,
) -> Points:
    kept, fading = math.exp(-STEP_MS / RETURN_MS), math.exp(-STEP_MS / decay_ms)
    places = np.empty_like(kicks)
    fixation, place, glide = 0, 0j, 0j
    for step, now in enumerate(steps_ms):
        if fixation < len(landings_ms) and now >= landings_ms[fixation]:
            fixation += 1
            glide = glides[fixation]
        place = place * kept + kicks[step] * step_sds[fixation] + glide
        glide *= fading
        places[step] = place
    return places
