"""The loop of Clavelli et al.'s figure 1, which every eye runs in every world.

    frame -> foveate at the gaze -> saliency S and value V -> action (feed or fly)
          -> Beta-Bernoulli choice of landscape -> proto-objects -> gaze shift -> deplete -> ...

The world perceives and the eye decides. Only `gazeforage.guidance.batch` runs the same stages in
compiled code, for many scanpaths on a still image.
"""

from typing import NamedTuple, Protocol

from gazeforage.guidance.eye import Eye, Landing
from gazeforage.guidance.fixations import Fixation
from gazeforage.guidance.landscape import Landscape


class World(Protocol):
    """What an eye looks at. One that changes also has `advance(frame, time_s, eyes)`."""

    real_time: bool  # whether depletion recovers by the clock, or by the model's mean interval

    def landscape(self, eye: Eye) -> Landscape:
        """Foveate at the gaze: saliency, value and their proto-objects, with any priority."""

    def landed(self, eye: Eye) -> Landing:
        """Hear where the eye has landed: examine the place, or turn the head towards it."""


class Shift(NamedTuple):
    """Where a saccade led, in the grid's pixels, what chose it, and how long it took."""

    x: float
    y: float
    action: str
    landscape: str
    travel_ms: float


def fixate(eye: Eye, world: World) -> Fixation:
    """One turn of the loop: from the end of a fixation to the next one."""
    landscape = world.landscape(eye)
    shift(eye, landscape, world.real_time)
    return eye.settle(landscape, world.landed(eye))


def shift(eye: Eye, landscape: Landscape, real_time: bool) -> Shift:
    """The eye's half of the turn."""
    eye.deplete(landscape, real_time)  # inhibition of return
    action = eye.choose_action()  # feed nearby, or fly
    guide = eye.choose_landscape(action)  # saliency or value, by a Beta-Bernoulli draw
    travel_ms = eye.saccade(landscape, action, guide)  # among that landscape's proto-objects
    x, y = eye.gaze.tolist()
    return Shift(x, y, action, guide, travel_ms)


def begin(eye: Eye, world: World) -> Fixation:
    """The fixation at onset, which no shift has led to."""
    return eye.settle(world.landscape(eye), world.landed(eye))


def run_until(eye: Eye, world: World, time_s: float) -> list[Fixation]:
    """Make every shift that is due by then, and return the fixations that ended."""
    ended = []
    while eye.end_ms <= 1000 * time_s:
        ended.append(eye.fixation)
        fixate(eye, world)
    return ended
