"""Images in, scanpaths out, in one call."""

from gazeforage.model import ModelLike
from gazeforage.perception.images import ImageSource
from gazeforage.scanpaths import Scanpaths
from gazeforage.scene import Scene
from gazeforage.settings import DEFAULT_OBSERVERS


def simulate(
    image: ImageSource,
    model: ModelLike = "human",
    *,
    observers: int = DEFAULT_OBSERVERS,
    duration: float | None = None,
    fixations: int | None = None,
    ppd: float | None = None,
    seed: int = 0,
) -> Scanpaths:
    """Simulate observers who view an image for `duration` seconds (default 3) or `fixations`."""
    scene = Scene(image, model, ppd)
    return scene.sample(observers, duration=duration, fixations=fixations, seed=seed)
