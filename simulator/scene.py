"""One image under one model: perception done once, then any number of scanpaths."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazeforage import loop
from gazeforage.guidance.eye import Eye
from gazeforage.guidance.fixations import Fixation
from gazeforage.guidance.grid import Grid
from gazeforage.guidance.landscape import Landscape
from gazeforage.guidance.likelihood import Trials, bits_over_uniform, next_cell_chances
from gazeforage.guidance.priority import log_density_off_zeros
from gazeforage.guidance.streams import stream_key
from gazeforage.io.inputs import dataset_ppd
from gazeforage.maps import ImageMaps, MapLike, OwnMaps, priority_over
from gazeforage.model import ModelLike, model_for
from gazeforage.perception.images import ImageSource, read_image
from gazeforage.perception.targets.target import TargetLike
from gazeforage.perception.text.boxes import Detections
from gazeforage.scanpaths import ImageScanpaths, Scanpaths
from gazeforage.schedules import Schedule, StillSampler
from gazeforage.settings import (
    Viewing,
    check_durations,
    check_on_image,
    pixels_per_degree,
    whole_number,
)
from gazeforage.sources import Percept
from gazeforage.variety import tempered
from gazeforage.worlds.still import StillWorld

DIGEST_SIDE = 512


class Forager(Eye):
    """An eye on a scene, for stepping through the loop from Python. `Scene.forager` makes one."""

    world: StillWorld

    def fixate(self) -> Fixation:
        """The next fixation of the scanpath that `Scene.sample` gives, from the one at onset on."""
        return (loop.fixate if self.end_ms else loop.begin)(self, self.world)

    def shift(self, landscape: Landscape) -> loop.Shift:
        """Make one shift on any landscape. With `dwell` before each, that is the same scanpath."""
        return loop.shift(self, landscape, real_time=False)


class Scene:
    """An image as a model perceives it. Perception is done once, for any number of scanpaths.

    Parameters
    ----------
    image
        A file, an RGB array or a Pillow image.
    model
        A name, a file or a `Model`: by default "human" or, with a target, "search".
    ppd
        Pixels per degree. Without it, a file in a data set has the scale that its images.csv
        gives, and any other image's longer side spans 33 degrees.
    cue
        A picture of the thing to search for: a file, an RGB array or a Pillow image.
    find
        Instead, its name, such as "face" or "red mug"; a `Word`; a map of its chance from 0 to 1,
        or a function from the RGB image to that; or a `Target` with your own detector.
    saliency, value
        Your own maps instead of the model's. Each is not negative and covers the whole image, at
        any resolution; or it is a function from the RGB image to such a map. One that the model
        gives no weight takes the place of the other, so that it steers the gaze.
    priority
        Such a map that multiplies the density of landing points. None lands where it is 0.
    name
        What tables call the image; by default, its file's name.

    Examples
    --------
    >>> import gazeforage as gf
    >>> scene = Scene(gf.sample_image(), ppd=24)
    >>> table = scene.sample(observers=2, fixations=3, start=(120, 80)).to_frame()
    >>> len(table), table[["x", "y"]].to_numpy()[0].tolist()
    (8, [120.0, 80.0])
    """

    def __init__(
        self,
        image: ImageSource,
        model: ModelLike | None = None,
        ppd: float | None = None,
        *,
        cue: ImageSource | None = None,
        find: TargetLike | None = None,
        saliency: MapLike | None = None,
        value: MapLike | None = None,
        priority: ArrayLike | None = None,
        name: str | None = None,
    ) -> None:
        self.model, self.image = model_for(model, find, cue), read_image(image)
        self.path = Path(image) if isinstance(image, str | os.PathLike) else None
        self.name = name or (self.path.name if self.path else "image")
        self.height, self.width = self.image.shape[:2]
        if ppd is None and self.path:
            ppd = dataset_ppd(self.path)
        self.ppd = pixels_per_degree(ppd, self.width, self.height)
        self.grid = Grid.over(self.width, self.height, self.ppd)
        self.percept = Percept(self.image, self.ppd)
        own = OwnMaps().updated(
            self.model, (self.width, self.height), saliency=saliency, value=value
        )
        maps = ImageMaps(self.model, self.percept, self.grid, own)
        self.world = StillWorld(maps, priority_over(self.grid, priority))
        self.landscape = self.world.fixed
        given = {"saliency": saliency, "value": value, "priority": priority}
        self._own_roles = [role for role, values in given.items() if values is not None]

    @property
    def targets(self) -> Detections:
        """The instances of the target that the model perceives: none, if it has no task."""
        task = self.world.maps.task
        return task.sighting.instances if task else Detections.of()

    def landscape_from(self, gaze: ArrayLike) -> Landscape:
        """Saliency, value and their proto-objects while the eye is at `gaze`, (x, y)."""
        return self.world.landscape_from(gaze)

    def sample(
        self,
        observers: int | None = None,
        *,
        duration: float | None = None,
        fixations: int | None = None,
        seed: int = 0,
        start: ArrayLike | None = None,
        history: ArrayLike | None = None,
        temperature: float = 1.0,
        typical: bool = False,
    ) -> Scanpaths:
        """Simulate observers who view the image.

        Parameters
        ----------
        observers
            How many scanpaths: by default 15, or 1 if `typical`.
        duration, fixations
            The viewing time in seconds (3 by default), within which every fixation that begins is
            kept whole; or the number of fixations after the one at onset, or after the history.
            A search ends sooner, on its target or by giving up, and by default has 60 seconds.
        seed
            The same seed gives the same scanpaths.
        start
            The fixation at onset as (x, y) in pixels; by default, the middle.
        history
            Rows of (x, y) or of (x, y, duration in ms), from the fixation at onset on. Every
            scanpath begins with these, and goes on as `log_density` says. Durations that are
            missing or NaN are drawn, and the viewing time includes the history.
        temperature
            Below 1, observers keep closer to the best places than people do; above 1, they stray.
        typical
            Give, as each scanpath, the one of 150 that is most like all the others. That predicts
            people well, but lacks their variety.
        """
        viewing = Viewing.of(
            observers,
            self.model.searches,
            duration=duration,
            fixations=fixations,
            seed=seed,
            start=start,
            history=history,
            temperature=temperature,
            typical=typical,
        )
        part = self.sample_observers(viewing, range(1, viewing.observers + 1))
        return Scanpaths([part], self.model, viewing, dict.fromkeys(self._own_roles, "array"))

    def sample_observers(self, viewing: Viewing, observers: range) -> ImageScanpaths:
        """What `sample` gives these observers, so that workers can share a large request."""
        return self.sample_schedule(Schedule.of(viewing, observers), viewing)

    def sample_schedule(self, schedule: Schedule, viewing: Viewing) -> ImageScanpaths:
        """Scanpaths whose starts and lengths are the schedule's, and not the viewing's."""
        history = np.array(viewing.history) if viewing.history else None
        for name, points in (("start", schedule.starts), ("history", history)):
            if points is not None:
                check_on_image(name, points, self.width, self.height)
        walk, key = (
            tempered(self.model, viewing.temperature).walk,
            stream_key(viewing.seed, self.digest),
        )
        stopping = task.stopping(self.grid) if (task := self.world.maps.task) else None
        if stopping and viewing.typical:
            stopping = replace(stopping, spread=0)
        sampler = StillSampler(walk, self.world, viewing.seed, key, history, stopping)
        rows = sampler.typical(schedule, self.ppd) if viewing.typical else sampler.sample(schedule)
        source, outcomes = self.path or self.image, sampler.outcomes(schedule, rows)
        size = (self.width, self.height)
        return ImageScanpaths(self.name, *size, self.ppd, rows, source, outcomes=outcomes)

    def forager(
        self,
        observer: int = 1,
        seed: int = 0,
        *,
        start: ArrayLike | None = None,
        temperature: float = 1.0,
    ) -> Forager:
        """An eye at the start of the scanpath that `sample` gives this observer."""
        viewing = Viewing.of(seed=seed, start=start, temperature=temperature)
        walk, key = tempered(self.model, viewing.temperature).walk, stream_key(seed, self.digest)
        eye = Forager(walk, self.grid, seed, key, whole_number("observer", observer, 1))
        eye.world = self.world
        if viewing.start:
            check_on_image("start", viewing.start, self.width, self.height)
            eye.start_at(viewing.start)
        return eye

    def log_density(self, history: ArrayLike, *, on_grid: bool = False) -> NDArray[np.float64]:
        """The natural log of each pixel's chance of the next fixation, as (height, width).

        Parameters
        ----------
        history
            Rows of (x, y) or of (x, y, duration in ms), from the fixation at onset on. Without
            any, the eye is in the middle. A duration that is not known is NaN.
        on_grid
            Give the chances of the cells of `grid` instead, as (rows, columns), which is faster.
            The cells are about 0.35 degrees wide, and tile the image exactly.
        """
        if not np.size(history):
            history = [(self.width / 2, self.height / 2)]
        chances = next_cell_chances(self.model.walk, self.trials([history]))
        if not on_grid:
            return log_density_off_zeros(chances, self.world.priority, self.grid)
        with np.errstate(divide="ignore"):
            return np.log(chances)

    def information_gain(self, scanpaths: Sequence[ArrayLike]) -> NDArray[np.float64]:
        """Bits over a uniform density for each fixation after the first of each scanpath.

        Each scanpath has the form of a history in `log_density`.
        """
        return bits_over_uniform(self.model.walk, self.trials(scanpaths))

    def trials(self, scanpaths: Sequence[ArrayLike]) -> Trials:
        """Scanpaths like the history of `log_density`, ready to be scored or fitted."""
        paths = [np.asarray(path, float) for path in scanpaths]
        for path in paths:
            if path.ndim != 2 or path.shape[1] not in (2, 3) or not len(path):
                raise ValueError(
                    f"a scanpath is an (n, 2) array of x and y, or (n, 3) with durations in ms, "
                    f"not {path.shape}"
                )
            if not np.isfinite(path[:, :2]).all():
                raise ValueError("a scanpath holds a position that is not a number; drop it first")
            check_durations(path[:, 2:])
        return Trials.of(paths, self.landscape, self.world.view)

    @cached_property
    def digest(self) -> bytes:
        """Identifies the image's content, at a cost that does not grow with its size."""
        step = max(1, max(self.width, self.height) // DIGEST_SIDE)
        sample = self.image[::step, ::step].tobytes() if step > 1 else self.image.data
        return hashlib.sha256(sample).digest() + b"%dx%d" % (self.width, self.height)
