"""A model's maps of one image: the products of its sources, or the user's own."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazeforage.guidance.grid import Grid
from gazeforage.guidance.priority import Priority
from gazeforage.model import Model
from gazeforage.perception.images import MAX_PIXELS
from gazeforage.sources import GAZE_SOURCES, SOURCES, Percept
from gazeforage.task import TASK_SOURCES, TaskMaps

Layer = NDArray[np.float32]
# A map of the whole image at any resolution, or a function from an RGB image to one.
MapLike = ArrayLike | Callable[[NDArray[np.uint8]], ArrayLike]
SMALLEST_BOX_PX = 4


class OwnMaps(NamedTuple):
    """The user's maps, which replace a model's. An array among them has been checked."""

    saliency: MapLike | None = None
    value: MapLike | None = None

    def updated(
        self, model: Model, size: tuple[int, ...] | None, **maps: MapLike | None
    ) -> "OwnMaps":
        """With those of `maps` that are not None, for that model and that (width, height)."""
        given = {
            role: values if callable(values) else checked_map(role, values, size)
            for role, values in maps.items()
            if values is not None
        }
        if given and not model.walk.guides:
            raise ValueError(
                f"the model {model.name} follows no map, so your {min(given)} map would change "
                "nothing; give it as the priority, or use the model `independent`"
            )
        return self._replace(**given) if given else self

    def on(self, grid: Grid, image: NDArray[np.uint8]) -> dict[str, Layer]:
        """Those that were given, by role, for this image."""
        return {
            role: grid.resample(
                checked_map(role, given(image), image.shape[1::-1]) if callable(given) else given
            )
            for role, given in self._asdict().items()
            if given is not None
        }


def checked_map(role: str, values: ArrayLike, size: tuple[int, ...] | None = None) -> Layer:
    """A user's map of an image of that (width, height), as a copy with a maximum of 1, or of 0."""
    array = np.asarray(values)
    if array.ndim == 3 and len(array) == 1:  # one channel, as networks give it
        array = array[0]
    if array.ndim != 2 or not 0 < array.size <= MAX_PIXELS or array.dtype.kind not in "biuf":
        raise ValueError(
            f"the {role} map must be a 2-D array of up to {MAX_PIXELS:,} numbers, [y, x], not "
            f"{array.dtype} of shape {array.shape}"
        )
    if size and array.shape == tuple(size) and size[0] != size[1]:
        raise ValueError(f"the {role} map is [x, y]; transpose it to [y, x]")
    if not 0 <= array.min() <= (top := float(array.max())) < np.inf:
        raise ValueError(
            f"the {role} map must be finite and not negative; take exp() of a log density"
        )
    if _are_boxes(array):
        raise ValueError(
            f"the {role} map looks like boxes in pixels, such as {array[0].tolist()}. Give "
            "boxes to an Observer as step(..., detections=[gazeforage.Detection(box, label, "
            "share)]), or paint them into an array that covers the image. If it is a map, divide "
            "it by its maximum"
        )
    return np.divide(array, top or 1, out=np.empty(array.shape, np.float32), casting="unsafe")


def priority_over(grid: Grid, values: ArrayLike | None) -> Priority | None:
    """A user's priority map of the grid's image, checked."""
    if values is None:
        return None
    return Priority.even(grid).times(checked_map("priority", values, (grid.width, grid.height)))


def _are_boxes(array: np.ndarray) -> bool:
    """Rows of left, top, right, bottom or of left, top, width, height; then a score and a class."""
    if not 4 <= array.shape[1] <= 6 or (array == array[0, 0]).all():
        return False
    return bool((array[:, 2:4] >= SMALLEST_BOX_PX).all() and array[:, :4].max() > 20)


class ImageMaps:
    """Each role's map on a grid. `fixed` holds those that do not depend on the gaze."""

    def __init__(self, model: Model, percept: Percept, grid: Grid, own: OwnMaps) -> None:
        self.percept, self.grid = percept, grid
        self.own = _in_weighed_roles(own.on(grid, percept.image), model)
        sources = dict(model.sources)
        if "value" in self.own:  # the other maps refine our value map, and go with it
            sources = {"saliency": sources.get("saliency", ())}
        self.fixed = dict(self.own)
        self.task = TaskMaps(percept, grid, model.task, model.searching) if model.task else None
        for role, names in sources.items():
            if role not in self.own and (fixed := [n for n in names if n not in GAZE_SOURCES]):
                self.fixed[role] = np.prod([self._layer(name) for name in fixed], axis=0)
        self.foveates = model.foveates and "saliency" not in self.own
        self._foveal = [GAZE_SOURCES[n] for n in sources.get("saliency", ()) if n in GAZE_SOURCES]

    def saliency_from(self, gaze: NDArray[np.float64]) -> Layer:
        """The saliency while the eye is at `gaze`, in the grid's pixels."""
        grid = self.grid
        saliency = self.fixed.get("saliency", np.ones((grid.rows, grid.columns), np.float32))
        point = gaze * (self.percept.image.shape[1] / grid.width)
        for source in self._foveal if self.foveates else ():
            saliency = saliency * grid.resample(source(self.percept, point))
        return saliency

    def _layer(self, source: str) -> Layer:
        if self.task and source in TASK_SOURCES:
            return TASK_SOURCES[source](self.task)
        return self.grid.resample(SOURCES[source](self.percept))


def _in_weighed_roles(own: dict[str, Layer], model: Model) -> dict[str, Layer]:
    """A map for a role that the walk hardly weighs takes the place of the other, so it steers."""
    guides = model.walk.guides if own else ()
    if own.keys() <= set(guides):
        return own
    return own | {guides[0]: np.prod(list(own.values()), axis=0)}
