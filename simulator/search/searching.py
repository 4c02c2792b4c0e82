"""Search by looking: glance, let the walk choose a place, examine it, deplete it, go on."""

import math
import os
import time
from collections.abc import Iterator
from functools import cache
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from gazeforage import loop
from gazeforage.guidance.eye import Eye
from gazeforage.guidance.streams import stream_key
from gazeforage.io.inputs import dataset_ppd
from gazeforage.model import ModelLike, load_model
from gazeforage.perception.glance import GLANCE_PIXELS, glance
from gazeforage.perception.images import ImageSource, read_image
from gazeforage.perception.targets.target import Check, Target, TargetLike, as_target, text_target
from gazeforage.perception.text.boxes import Detections
from gazeforage.search.findings import FINDING_COLUMNS, Finding, Look
from gazeforage.search.picture import draw_search
from gazeforage.settings import pixels_per_degree, whole_number
from gazeforage.worlds.search import SearchWorld

if TYPE_CHECKING:
    import pandas as pd

DEFAULT_FIXATIONS = 10
MOST_FIXATIONS = 10_000
GLANCE_MEGAPIXELS = (0.01, 16.0)


class Search:
    """The search of one image. Iterating runs it, and yields each `Finding` as it is confirmed.

    It stops after `fixations` or `seconds`, whichever comes first (with neither: 10 fixations),
    or when nothing promising is left; `stopped` then says which.

    Parameters
    ----------
    image
        A file, an RGB array or a Pillow image.
    target
        What to find: text by default, or anything that `Scene` takes as `find`.
    fixations, seconds
        The most fixations, and the time limit.
    glance_megapixels
        The resolution of the first look at the whole image. Raise it for fine print.
    model
        The model whose walk chooses the fixations.
    ppd, seed, name
        As for `Scene` and `Scene.sample`.
    """

    def __init__(
        self,
        image: ImageSource,
        target: TargetLike = "text",
        *,
        fixations: int | None = None,
        seconds: float | None = None,
        glance_megapixels: float = GLANCE_PIXELS / 1e6,
        model: ModelLike = "text",
        ppd: float | None = None,
        seed: int = 0,
        name: str | None = None,
    ) -> None:
        self.fixations, self.seconds = checked_budget(fixations, seconds, glance_megapixels)
        self.target, self.image = as_target(target), read_image(image)
        seed, model = whole_number("seed", seed, 0), load_model(model)
        if seconds is not None:
            _warm_up()
        path = Path(image) if isinstance(image, str | os.PathLike) else None
        self.name = name or (path.name if path else "image")
        if ppd is None and path:
            ppd = dataset_ppd(path)
        height, width = self.image.shape[:2]
        self.ppd = pixels_per_degree(ppd, width, height)
        started = time.perf_counter()
        overview = glance(self.image, glance_megapixels * 1e6)
        guess = self.target.guess(overview)
        self._world = SearchWorld(self.image, self.target, guess, self.ppd, model.examination)
        key = stream_key(seed, overview[::8, ::8].tobytes())
        self._eye = Eye(model.walk, self._world.grid, seed, key)
        self.looks: list[Look] = []
        self.findings: list[Finding] = []
        self.stopped: str | None = None
        self.pixels_examined = 0
        self.glance_seconds = self.seconds_spent = time.perf_counter() - started

    def __iter__(self) -> Iterator[Finding]:
        given = 0
        while given < len(self.findings) or self.look():
            while given < len(self.findings):
                yield self.findings[given]
                given += 1

    def __repr__(self) -> str:
        state = self.stopped or "under way"
        return f"<search: {len(self.findings)} found in {len(self.looks)} fixations; {state}>"

    @property
    def guess(self) -> np.ndarray:
        """The probability of the target over the whole image, from the first coarse look."""
        return self._world.evidence.guess

    def run(self) -> "Search":
        """Search to the end."""
        while self.look():
            pass
        return self

    def look(self) -> Look | None:
        """Make one more fixation, or return None if the search is over."""
        started = time.perf_counter()
        self.stopped = self._reason_to_stop()
        if self.stopped:
            return None
        fixation, examined = loop.fixate(self._eye, self._world), self._world.examined
        self.pixels_examined += examined.pixels
        self.seconds_spent += time.perf_counter() - started
        place = (fixation.x, fixation.y, fixation.action, tuple(examined.window.ravel().tolist()))
        look, new = (
            Look(fixation.index, *place, self.pixels_examined, self.seconds_spent),
            examined.whole,
        )
        self.looks.append(look)
        self.findings += [
            Finding(corners, score, look, self.image)
            for corners, score in zip(new.corners, new.scores.tolist(), strict=True)
        ]
        return look

    @property
    def detections(self) -> Detections:
        """The findings so far, as arrays."""
        return Detections.of([f.corners for f in self.findings], [f.score for f in self.findings])

    def to_frame(self) -> "pd.DataFrame":
        """One row for each finding so far, in the order found."""
        import pandas as pd

        rows = [(self.name, *finding.row) for finding in self.findings]
        return pd.DataFrame(rows, columns=["image", *FINDING_COLUMNS])

    def picture(self) -> Image.Image:
        """The image, bright where it was examined, with the fixations and the findings."""
        return Image.fromarray(draw_search(self.image, self.looks, self.findings))

    def _reason_to_stop(self) -> str | None:
        look_seconds = (self.seconds_spent - self.glance_seconds) / max(len(self.looks), 1)
        if self._world.exhausted:
            return "nothing promising is left"
        if len(self.looks) >= self.fixations:
            return "the fixations are spent"
        return "the time is spent" if self.seconds_spent + look_seconds > self.seconds else None


def checked_budget(
    fixations: int | None, seconds: float | None, glance_megapixels: float
) -> tuple[int, float]:
    """The most fixations and the most seconds that a search may take."""
    least, most = GLANCE_MEGAPIXELS
    if not isinstance(glance_megapixels, Real) or not least <= glance_megapixels <= most:
        raise ValueError(f"a glance has {least} to {most:g} megapixels; got {glance_megapixels!r}")
    if seconds is not None and not (isinstance(seconds, Real) and seconds > 0):
        raise ValueError(f"seconds must be a positive number; got {seconds!r}")
    if fixations is None:
        fixations = DEFAULT_FIXATIONS if seconds is None else MOST_FIXATIONS
    if whole_number("fixations", fixations, 1) > MOST_FIXATIONS:
        raise ValueError(f"a search makes at most {MOST_FIXATIONS:,} fixations; got {fixations}")
    return int(fixations), math.inf if seconds is None else float(seconds)


@cache
def _warm_up() -> None:
    """Load the network and the compiled walk, so that no budget in seconds pays for it."""
    blank = np.zeros((32, 32, 3), np.uint8)
    Search(blank, Target(np.ones((1, 1)), text_target().check), fixations=1).run()


def find_text(
    image: ImageSource,
    *,
    fixations: int | None = None,
    seconds: float | None = None,
    detector: str | Check = "network",
    glance_megapixels: float = GLANCE_PIXELS / 1e6,
    model: ModelLike = "text",
    ppd: float | None = None,
    seed: int = 0,
) -> Search:
    """Run a whole `Search` for text. `detector` examines each fixated place."""
    return Search(
        image,
        text_target(detector),
        fixations=fixations,
        seconds=seconds,
        glance_megapixels=glance_megapixels,
        model=model,
        ppd=ppd,
        seed=seed,
    ).run()
