"""One video, many observers, one pass of decoding."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from gazeforage.guidance.grid import Grid
from gazeforage.io.outputs import PathLike, refuse_overwrite, replacing
from gazeforage.io.tables import to_frame
from gazeforage.model import ModelLike, load_model
from gazeforage.perception.video import VideoReader, VideoWriter
from gazeforage.scanpaths import ImageScanpaths
from gazeforage.settings import DEFAULT_OBSERVERS, Viewing, pixels_per_degree
from gazeforage.video.audience import DURATION, INDEX, LATE_S, OBSERVER, ONSET, Audience
from gazeforage.video.overlay import Overlay
from gazeforage.video.watching import WatchingLike, watching_for

if TYPE_CHECKING:
    import pandas as pd

MAX_OBSERVERS = 2000
DECODED_SIDE = 1920


@dataclass(frozen=True, repr=False)
class VideoScanpaths:
    """The fixations on one video, and `gaze` as (frames, observers, 2) pixels at `times_ms`.

    `scanpaths.source` is the first frame. `damage` says what ended the video early, or is None.
    """

    scanpaths: ImageScanpaths
    times_ms: NDArray[np.float64]
    gaze: NDArray[np.float32]
    cuts_ms: tuple[float, ...]
    damage: str | None

    def __repr__(self) -> str:
        frames, observers = self.gaze.shape[:2]
        return f"<{observers} scanpaths on {frames} frames of {self.scanpaths.name}>"

    def to_frame(self) -> "pd.DataFrame":
        """The scanpath table. A fixation's position is where it began; pursuit is in `gaze`."""
        return to_frame([self.scanpaths.columns()])

    def gaze_frame(self) -> "pd.DataFrame":
        """One row for each observer and frame: image, observer, frame, time_ms, x, y."""
        import pandas as pd

        observer, frame = np.nonzero(np.isfinite(self.gaze[..., 0].T))
        x, y = (np.floor(self.gaze[frame, observer].astype(float) * 100) / 100).T
        columns = {"observer": observer + 1, "frame": frame, "time_ms": self.times_ms[frame]}
        return pd.DataFrame({"image": self.scanpaths.name, **columns, "x": x, "y": y})


def simulate_video(
    path: PathLike,
    model: ModelLike = "human",
    *,
    observers: int = DEFAULT_OBSERVERS,
    duration: float | None = None,
    fixations: int | None = None,
    ppd: float | None = None,
    seed: int = 0,
    name: str | None = None,
    overlay: PathLike | None = None,
    watching: WatchingLike = None,
    keep_damaged: bool = False,
    progress: Callable[[float], None] | None = None,
) -> VideoScanpaths:
    """Simulate observers who watch a video to its end, for `duration` seconds, or for `fixations`.

    `overlay` is a video file to write, with the gaze drawn in. `progress` is called with each
    frame's time in seconds. A file that has no frame raises ValueError. So does one that is
    damaged further on, unless `keep_damaged`: then the result and the overlay reach as far as
    the damage, and `damage` is the message to give the user.
    """
    viewing = Viewing(observers, duration, fixations, seed)
    if viewing.observers > MAX_OBSERVERS:
        raise ValueError(f"a video takes up to {MAX_OBSERVERS:,} observers; use several seeds")
    model, reader = load_model(model), VideoReader(path, DECODED_SIDE)
    end_s, last_index = duration or np.inf, fixations or np.inf
    first = next(frames := reader.frames())
    scale = pixels_per_degree(ppd, reader.width, reader.height)
    grid, numbers = Grid.over(reader.width, reader.height, scale), range(1, observers + 1)
    audience = Audience(
        first.image, model, watching_for(model, watching), grid, scale, viewing.seed, numbers
    )
    ended, times_ms, gaze, cuts_ms = [], list[float](), [], []
    with ExitStack() as stack:
        stack.callback(frames.close)
        if overlay is not None:
            refuse_overwrite(overlay, [path])
            writer = stack.enter_context(VideoWriter(stack.enter_context(replacing(overlay))))
            painter, zoom = Overlay(), first.image.shape[1] / reader.width
        for time_s, image in chain([first], frames):
            if time_s >= end_s:
                break
            ended += audience.catch_up(time_s - LATE_S)
            if times_ms and audience.show(image, time_s):
                cuts_ms.append(round(1000 * time_s, 3))
            ended += audience.catch_up(time_s)
            points = audience.gaze().astype(np.float32)
            points[audience.fixations[:, INDEX] > last_index] = np.nan
            if np.isnan(points).all():
                break
            times_ms.append(round(1000 * time_s, 3))
            gaze.append(points)
            if overlay is not None:
                writer.write(painter.draw(image, time_s, points * zoom), time_s)
            if progress:
                progress(time_s)
        if reader.damage and not keep_damaged:
            raise ValueError(f"{reader.damage}, or pass keep_damaged=True for the part before")
    end_s = min(end_s, reader.end_s)
    rows = np.concatenate([*ended, *audience.catch_up(end_s), audience.fixations])
    rows = _within(rows, 1000 * end_s, last_index)
    part = ImageScanpaths(
        name or Path(path).name, grid.width, grid.height, scale, rows, first.image
    )
    return VideoScanpaths(part, np.array(times_ms), np.array(gaze), tuple(cuts_ms), reader.damage)


def _within(rows: NDArray[np.float64], end_ms: float, last_index: float) -> NDArray[np.float64]:
    """The fixations that began in time, by observer. The last of each ends with the viewing."""
    rows = rows[(rows[:, ONSET] < end_ms - 1) & (rows[:, INDEX] <= last_index)]
    rows[:, DURATION] = rows[:, DURATION].clip(None, end_ms - rows[:, ONSET])
    return rows[np.lexsort((rows[:, INDEX], rows[:, OBSERVER]))]
