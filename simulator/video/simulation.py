"""One video, many observers, one pass of decoding."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazeforage import loop
from gazeforage.constants import WatchingLike
from gazeforage.guidance.fixations import Fixations, as_rows
from gazeforage.guidance.grid import Grid
from gazeforage.image_scanpaths import ImageScanpaths
from gazeforage.io.inputs import dataset_ppd
from gazeforage.io.outputs import OutputGuard, PathLike
from gazeforage.io.tables import to_frame
from gazeforage.maps import MapLike, OwnMaps, priority_over
from gazeforage.model import ModelLike, model_for
from gazeforage.perception.images import ImageSource
from gazeforage.perception.targets.target import TargetLike
from gazeforage.perception.video import VideoReader, VideoWriter
from gazeforage.samples import DEFAULT_BLINKS_PER_MINUTE, DEFAULT_RATE_HZ, FrameGaze, Tracker
from gazeforage.settings import DEFAULT_OBSERVERS, Viewing, check_on_image, pixels_per_degree
from gazeforage.variety import tempered
from gazeforage.video.overlay import Overlay
from gazeforage.worlds.frame_maps import Stream
from gazeforage.worlds.video import LATE_S, VideoWorld
from gazeforage.worlds.video_search import VideoSearchWorld

if TYPE_CHECKING:
    import pandas as pd

MAX_OBSERVERS = 2000
DECODED_SIDE = 1920
OVERLAY = "video overlay"  # the kind of result, for the guard on outputs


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

    def samples(
        self,
        rate_hz: float = DEFAULT_RATE_HZ,
        noise_deg: float | None = None,
        blinks_per_minute: float = DEFAULT_BLINKS_PER_MINUTE,
    ) -> "pd.DataFrame":
        """Gaze samples, pursuit included. The arguments are those of `Scanpaths.samples`."""
        tracker = Tracker(rate_hz, noise_deg, blinks_per_minute)
        return to_frame([self.scanpaths.samples(tracker, FrameGaze(self.times_ms, self.gaze))])

    def gaze_frame(self) -> "pd.DataFrame":
        """One row for each observer and frame: image, observer, frame, time_ms, x, y."""
        import pandas as pd

        observer, frame = np.nonzero(np.isfinite(self.gaze[..., 0].T))
        x, y = (np.floor(self.gaze[frame, observer].astype(float) * 100) / 100).T
        columns = {"observer": observer + 1, "frame": frame, "time_ms": self.times_ms[frame]}
        return pd.DataFrame({"image": self.scanpaths.name, **columns, "x": x, "y": y})


def simulate_video(
    path: PathLike,
    model: ModelLike | None = None,
    *,
    cue: ImageSource | None = None,
    find: TargetLike | None = None,
    observers: int = DEFAULT_OBSERVERS,
    duration: float | None = None,
    fixations: int | None = None,
    ppd: float | None = None,
    seed: int = 0,
    start: ArrayLike | None = None,
    temperature: float = 1.0,
    name: str | None = None,
    saliency: MapLike | None = None,
    value: MapLike | None = None,
    priority: ArrayLike | None = None,
    overlay: PathLike | None = None,
    watching: WatchingLike = None,
    keep_damaged: bool = False,
    force: bool = False,
    progress: Callable[[float], None] | None = None,
) -> VideoScanpaths:
    """Simulate observers who watch a video.

    Parameters
    ----------
    path
        The video file. One that has no readable frame raises ValueError.
    model, observers, ppd, seed
        As for `simulate`.
    cue, find
        What to search for, as for `Scene`. Each observer stops on finding it, or on giving up.
    duration, fixations
        The seconds, or the fixations after the one at onset, at which each observer stops. With
        neither, they watch to the end.
    start, temperature
        As for `Scene.sample`. The start may also have a row for each observer.
    name
        What the table calls the video; by default, its file's name.
    saliency, value, priority
        Your own maps of the frame, as for `Scene`. A function is called on each key frame that
        an observer chooses from, reduced to at most 544x306 pixels' worth.
    overlay, force
        A video file to write, with the gaze drawn in, and whether it may replace any other file.
    watching
        A fit to video, or its file, to use instead of the model's own.
    keep_damaged
        For a file that is damaged further on, return the part before instead of raising. The
        result's `damage` is then the message to give the user.
    progress
        Called with each frame's time in seconds.

    Examples
    --------
    >>> import tempfile
    >>> import gazeforage as gf
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     with VideoWriter(f"{folder}/clip.mp4") as writer:
    ...         for number in range(5):
    ...             writer.write(gf.sample_image()[::4, ::4].copy(), number / 10)
    ...     simulate_video(f"{folder}/clip.mp4", observers=3).gaze.shape
    (5, 3, 2)
    """
    viewing = Viewing(observers, duration, fixations, seed, temperature=temperature)
    if viewing.observers > MAX_OBSERVERS:
        raise ValueError(f"a video takes up to {MAX_OBSERVERS:,} observers; use several seeds")
    model = tempered(model_for(model, find, cue).with_watching(watching), viewing.temperature)
    reader = VideoReader(path, DECODED_SIDE)
    end_s, last_index = duration or np.inf, np.full(viewing.observers, fixations or np.inf, float)
    first, size = next(frames := reader.frames()), (reader.width, reader.height)
    scale = pixels_per_degree(dataset_ppd(path) if ppd is None else ppd, *size)
    grid = Grid.over(*size, scale)
    own = OwnMaps().updated(model, size, saliency=saliency, value=value)
    stream, weights = Stream(first.image, model, own, grid, scale), priority_over(grid, priority)
    search = VideoSearchWorld(stream, weights, viewing.seed, last_index) if model.task else None
    world = search or VideoWorld(stream, weights)
    starts = _starts(start, viewing.observers, size)
    eyes = [world.open_eye(viewing.seed, number, at) for number, at in enumerate(starts, 1)]
    ended: list[Fixations] = []  # as arrays, which take a fraction of the memory

    def run_until(time_s: float) -> None:
        if done := [fixation for eye in eyes for fixation in loop.run_until(eye, world, time_s)]:
            ended.append(as_rows(done))

    times_ms, gaze, cuts_ms = list[float](), [], []
    with ExitStack() as stack:
        stack.callback(frames.close)
        if overlay is not None:
            scratch = stack.enter_context(OutputGuard([path], force).writing(overlay, OVERLAY))
            writer = stack.enter_context(VideoWriter(scratch))
            painter, zoom = Overlay(), first.image.shape[1] / reader.width
        for time_s, image in chain([first], frames):
            if time_s >= end_s:
                break
            run_until(time_s - LATE_S)
            if times_ms and world.advance(image, time_s, eyes).cut:
                cuts_ms.append(round(1000 * time_s, 3))
            if times_ms:
                world.enforce_priority(eyes, time_s)
            run_until(time_s)
            points = world.gaze_of(eyes).astype(np.float32)
            points[[eye.fixation.index for eye in eyes] > last_index] = np.nan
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
    run_until(end_s := min(end_s, reader.end_s))
    rows = np.concatenate([*ended, as_rows(eye.fixation for eye in eyes)])
    rows = _within(rows, 1000 * end_s, last_index)
    outcomes = search.outcomes(rows) if search else None
    part = ImageScanpaths(
        name or Path(path).name, *size, scale, rows, first.image, outcomes=outcomes
    )
    return VideoScanpaths(part, np.array(times_ms), np.array(gaze), tuple(cuts_ms), reader.damage)


def _starts(start: ArrayLike | None, observers: int, size: tuple[int, int]) -> list[Any]:
    if start is None:
        return [None] * observers
    if np.shape(start) not in ((2,), (observers, 2)):
        raise ValueError(
            f"start is (x, y) in pixels, or such a row for each observer; got {start!r}"
        )
    check_on_image("start", start, *size)
    return np.broadcast_to(start, (observers, 2)).tolist()


def _within(rows: Fixations, end_ms: float, last_index: NDArray[np.float64]) -> Fixations:
    """The fixations that began in time, by observer. The last of each ends with the viewing."""
    rows = rows[
        (rows["onset_ms"] < end_ms - 1) & (rows["index"] <= last_index[rows["observer"] - 1])
    ]
    rows["duration_ms"] = rows["duration_ms"].clip(None, end_ms - rows["onset_ms"])
    return rows[np.lexsort((rows["index"], rows["observer"]))]
