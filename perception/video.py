"""Video in and out: frames as a player shows them, each with its real time."""

import heapq
import os
from collections import deque
from collections.abc import Generator, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazeforage.perception.images import read_image

# Naming the containers keeps FFmpeg from playlists, which open other files and addresses.
_CONTAINER_SUFFIXES = {
    "mov": (".mp4", ".m4v", ".mov", ".3gp"),
    "matroska": (".mkv", ".webm"),
    "avi": (".avi",),
    "mpeg": (".mpg", ".mpeg"),
    "mpegts": (".ts", ".mts", ".m2ts"),
    "asf": (".wmv",),
    "flv": (".flv",),
    "ogg": (".ogv",),
}
VIDEO_SUFFIXES = frozenset(suffix for group in _CONTAINER_SUFFIXES.values() for suffix in group)
MAX_FRAME_PIXELS = 8192 * 8192
LONGEST_GAP_S = 24 * 3600.0  # between two frames; a longer one is taken for damage
USUAL_FRAME_S = 1 / 25
MISSING_END_S = 0.5  # a file that ends this much before it says it does was cut short
REORDERED_FRAMES = 8
RESTART_S = 0.5  # a stamp this far before its neighbours' begins another recording
WRITING_CLOCK = Fraction(1, 90_000)


class Frame(NamedTuple):
    time_s: float  # since the first frame
    image: NDArray[np.uint8]  # RGB


class _Orientation(NamedTuple):
    """One of the eight ways in which a player may turn and mirror the stored picture."""

    transposed: bool = False
    row_step: int = 1
    column_step: int = 1

    @classmethod
    def of(cls, frame: Any) -> "_Orientation":
        matrix = frame.side_data.get("DISPLAYMATRIX")
        if matrix is None:
            return cls()
        # A stored point (x, y) is shown at (a x + c y, b x + d y).
        a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5].tolist()
        transposed = abs(b) > abs(a)
        down, across = (b, c) if transposed else (d, a)
        return cls(transposed, -1 if down < 0 else 1, -1 if across < 0 else 1)

    def apply(self, image: np.ndarray) -> NDArray[np.uint8]:
        image = image.swapaxes(0, 1) if self.transposed else image
        return np.ascontiguousarray(image[:: self.row_step, :: self.column_step])


class VideoReader:
    """`frames()` yields upright RGB frames of one size, with square pixels.

    A file without a frame raises ValueError. Later damage ends the iteration and sets `damage`.
    `end_s` is when the last frame that was read leaves the screen. With `longer_side`, larger
    frames come shrunk to it; `width` and `height` stay those of the video.
    """

    def __init__(self, path: str | os.PathLike[str], longer_side: int | None = None) -> None:
        self.path, self.longer_side = Path(path), longer_side
        self.width = self.height = 0
        self.end_s = 0.0
        self.damage: str | None = None

    def frames(self) -> Generator[Frame, None, None]:
        import av

        self.width, self.end_s, self.damage = 0, 0.0, None
        options = {"format_whitelist": ",".join(_CONTAINER_SUFFIXES)}
        # Before version 19, PyAV refuses a file whose title is not UTF-8 unless it is told not to.
        is_strict = int(av.__version__.split(".")[0]) < 19
        lenient: dict[str, Any] = {"metadata_errors": "replace"} if is_strict else {}
        problem = None
        # An absolute path cannot be taken for an address.
        with self.path.open("rb"):
            name = str(self.path.resolve())
        try:
            with av.open(name, options=options, **lenient) as container:
                if (stream := container.streams.best("video")) is not None:
                    problem = yield from self._frames(container, stream)
        except av.FFmpegError as error:
            problem = error.strerror
        if not self.width:
            empty = not self.path.stat().st_size
            raise ValueError(
                f"{self.path} holds no video that can be read "
                f"({'the file is empty' if empty else problem or 'it has no frames'}); "
                "copy it again, or export it as MP4"
            )
        if problem:
            self.damage = (
                f"{self.path} is damaged after {self.end_s:.2f} s ({problem}); "
                "copy or export it again"
            )

    def _frames(self, container: Any, stream: Any) -> Generator[Frame, None, str | None]:
        """Yield the frames; return what is wrong with the file, if anything."""
        from av.video.reformatter import VideoReformatter

        converter, origin, last_s, size = VideoReformatter(), 0.0, -1.0, (0, 0)
        usual_s = float(1 / stream.guessed_rate) if stream.guessed_rate else USUAL_FRAME_S
        for stamp_s, frame in _stamped(container.decode(stream)):
            if frame.is_corrupt:
                return "a frame cannot be decoded"
            if not self.width:
                origin, orientation = stamp_s or 0.0, _Orientation.of(frame)
                pixel_aspect = float(stream.sample_aspect_ratio or 1)
                size = self._measure(frame, pixel_aspect, orientation.transposed)
            time_s = self.end_s if stamp_s is None else stamp_s - origin
            if time_s > last_s + LONGEST_GAP_S:
                return f"its next frame comes {(time_s - last_s) / 3600:,.0f} hours later"
            if time_s <= last_s:  # where recordings were joined
                origin, time_s = origin + time_s - self.end_s, self.end_s
            lasts_s = float(frame.duration * frame.time_base) if frame.duration else usual_s
            last_s = time_s
            self.end_s = time_s + (lasts_s if 0 < lasts_s < LONGEST_GAP_S else usual_s)
            rgb = converter.reformat(frame, *size, format="rgb24", interpolation="AREA")
            yield Frame(time_s, orientation.apply(rgb.to_ndarray()))
        stated_s = _stated_end_s(container, stream) - origin
        if stated_s > self.end_s + MISSING_END_S:
            return f"it should last {stated_s:.2f} s"
        return None

    def _measure(self, frame: Any, pixel_aspect: float, transposed: bool) -> tuple[int, int]:
        """Note the size as displayed, and return the size to decode at, before turning."""
        shown = max(1, round(frame.width * pixel_aspect)), frame.height
        if shown[0] * shown[1] > MAX_FRAME_PIXELS:
            raise ValueError(f"{self.path} is {shown[0]}x{shown[1]}; shrink it to 8192x8192")
        self.width, self.height = shown[::-1] if transposed else shown
        scale = min(1, (self.longer_side or max(shown)) / max(shown))
        return max(1, round(shown[0] * scale)), max(1, round(shown[1] * scale))


def _stamped(decoded: Iterator[Any]) -> Iterator[tuple[float | None, Any]]:
    """Each frame with its time. Frames come in the right order, but some files stamp them in the
    order of decoding, so the stamps are sorted among neighbours."""
    waiting, stamps = deque[Any](), list[float]()

    def release(keep: int) -> Iterator[tuple[float | None, Any]]:
        while len(waiting) > keep:
            frame = waiting.popleft()
            yield None if frame.time is None else heapq.heappop(stamps), frame

    try:
        for frame in decoded:
            if frame.time is not None:
                if stamps and frame.time < stamps[0] - RESTART_S:
                    yield from release(0)
                heapq.heappush(stamps, frame.time)
            waiting.append(frame)
            yield from release(REORDERED_FRAMES)
    except Exception:
        yield from release(0)  # what came before the damage is good
        raise
    yield from release(0)


def is_video(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() in VIDEO_SUFFIXES


def read_still(path: Path) -> NDArray[np.uint8]:
    """An image, or a video's first frame."""
    return next(VideoReader(path).frames()).image if is_video(path) else read_image(path)


def _stated_end_s(container: Any, stream: Any) -> float:
    """When the header says that the picture ends; 0 if it does not say."""
    if container.format.name == "avi":
        return float(stream.frames * stream.time_base)
    if "mov" in container.format.name and stream.duration:
        return float(((stream.start_time or 0) + stream.duration) * stream.time_base)
    try:
        hours, minutes, seconds = map(float, stream.metadata["DURATION"].split(":"))  # Matroska
    except (KeyError, ValueError):
        return 0.0
    return 3600 * hours + 60 * minutes + seconds


class VideoWriter:
    """Writes RGB frames at their own times as H.264, which browsers and players show."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        import av

        if Path(path).suffix.lower() not in (".mp4", ".mov", ".mkv"):
            raise ValueError(f"videos are written as .mp4, .mov or .mkv, not {Path(path).suffix!r}")
        self._container = av.open(str(Path(path).resolve()), "w")
        self._stream: Any = None
        self._last_tick = -1

    def __enter__(self) -> "VideoWriter":
        return self

    def __exit__(self, *_: object) -> None:
        with self._container:
            if self._stream is not None:
                self._container.mux(self._stream.encode())

    def write(self, image: NDArray[np.uint8], time_s: float) -> None:
        import av

        if self._stream is None:
            # Without B-frames, the container keeps uneven times as they are.
            options = {"preset": "superfast", "crf": "23", "bf": "0"}
            self._stream = self._container.add_stream("libx264", options=options)
            codec = self._stream.codec_context
            codec.height, codec.width = (n + n % 2 for n in image.shape[:2])
            codec.pix_fmt = "yuv420p"
            self._stream.time_base = codec.time_base = WRITING_CLOCK
        frame = av.VideoFrame.from_ndarray(image, format="rgb24")
        self._last_tick = max(self._last_tick + 1, round(time_s / WRITING_CLOCK))
        frame.pts, frame.time_base = self._last_tick, WRITING_CLOCK
        self._container.mux(self._stream.encode(frame))
