"""People's fixations on video clips, laid on the key frames that a model would have chosen from."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazeforage.constants import Watching
from gazeforage.evaluation.fitting.recorded import Recorded
from gazeforage.evaluation.recordings.datasets import Dataset
from gazeforage.guidance.grid import Grid
from gazeforage.guidance.landscape import Landscape
from gazeforage.guidance.likelihood import Trials, bits_over_uniform
from gazeforage.maps import Layer, OwnMaps
from gazeforage.model import Model
from gazeforage.motion_cues import Movement
from gazeforage.perception.motion.key_frames import Change, KeyFrames
from gazeforage.perception.video import VideoReader, is_video
from gazeforage.video.simulation import DECODED_SIDE
from gazeforage.worlds.capture import onset_weights
from gazeforage.worlds.frame_maps import Stream, moving_saliency, moving_values

HISTORY = 20  # fixations before a shift that still bear on it
HISTORY_MS = 10_000.0  # fixations longer ago are no longer moved with the picture
DECISION_MS = 50.0  # before a fixation's onset
NOTABLE_SURPRISE = 1.0  # frames with more are rare, and are never thinned away

Doubles = NDArray[np.float64]


@dataclass(frozen=True)
class KeyFrame:
    """A frame's maps, and the shifts that were chosen on it.

    Each of the `paths` has rows of x and y in pixels and a duration in ms, from its history to its
    landing. `saliencies` has one map, or one for each shift if the model foveates.
    `age_s` is the time since the shot began.
    """

    clip: str
    grid: Grid
    still: dict[str, Layer]
    saliencies: list[Layer]
    movement: Movement
    surprise: float
    is_moving: bool
    age_s: float
    paths: list[Doubles]
    people: NDArray[np.str_]

    @property
    def landings(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The rows and the columns of the cells that the shifts landed on."""
        column, row = self.grid.to_cells([path[-1, :2] for path in self.paths]).astype(int).T
        return row, column

    def recorded(self, watching: Watching) -> Recorded:
        """Only the last shift and the last duration of each path count."""
        first, *others = (moving_saliency(s, self.movement, watching) for s in self.saliencies)
        values = moving_values(self.still, self.movement, watching)
        landscape = Landscape.from_maps(self.grid, first, **values)
        trials = Trials.of(self.paths, landscape, None)
        real = trials.views >= 0
        if others:
            layers = [landscape.saliency, *(landscape.with_saliency(s).saliency for s in others)]
            views = np.where(real, np.arange(len(layers))[:, None], -1)
            trials = replace(trials, saliencies=np.stack(layers), views=views)
        to_go = real.sum(1, keepdims=True) - 1 - np.arange(real.shape[1])
        durations = np.where(to_go == 0, trials.durations_ms, np.nan)
        trials = replace(trials, scored=to_go == 1)
        return Recorded(self.clip, trials, self.people, durations * np.nan, durations)

    def capture_ratios(self) -> Doubles:
        """Each landing's chance if an onset captured the shift, over a uniform one."""
        weights = onset_weights(self.movement.onset).astype(float)
        return weights[self.landings] / max(weights.mean(), 1e-300)

    def bits(self, model: Model) -> Doubles:
        """What each shift gains over a uniform density, be it captured or made by the walk."""
        walk, watching = model.on_frame(self.is_moving)
        ratios = 2 ** bits_over_uniform(walk, self.recorded(watching).trials)
        chance = watching.capture_chance(self.surprise)
        return np.log2((1 - chance) * ratios + chance * self.capture_ratios())


def clips_in(dataset: Dataset) -> set[str]:
    """The names of the viewed stimuli whose files are videos."""
    files = dataset.image_files
    return {name for name in dataset.trials["image"].unique() if is_video(files.get(name, ""))}


def bits_on_frames(model: Model, frames: Iterable[KeyFrame]) -> pd.DataFrame:
    """A row for each scanpath: image, observer, the count of its `fixations` and their `bits`."""
    rows = [
        (frame.clip, person, bits)
        for frame in frames
        for person, bits in zip(frame.people, frame.bits(model), strict=True)
    ]
    table = pd.DataFrame(rows, columns=["image", "observer", "bits"])
    by_trial = table.groupby(["image", "observer"])["bits"]
    return by_trial.agg(fixations="size", bits="mean").reset_index()


def key_frames(
    dataset: Dataset, clip: str, rows: pd.DataFrame, model: Model, every: int = 1
) -> Iterator[KeyFrame]:
    """One in `every` of the key frames on which a shift was chosen. `rows` are from `by_image`."""
    width, height, ppd = dataset.images.loc[clip, ["width", "height", "pixels_per_degree"]]
    reader = VideoReader(dataset.image_path(clip), DECODED_SIDE)
    first = next(frames := reader.frames())
    if (reader.width, reader.height) != (width, height):
        raise ValueError(
            f"{reader.path} is {reader.width}x{reader.height} but images.csv says "
            f"{width:.0f}x{height:.0f}; use the videos at the size that the positions refer to"
        )
    grid = Grid.over(reader.width, reader.height, float(ppd))
    stream = Stream(first.image, model, OwnMaps(), grid, float(ppd))
    fixations, count = CarriedFixations(rows, grid), 0
    due = (frame for frame in frames if stream.frames.is_due(frame.time_s))
    for frame in chain(due, [None]):
        landings = fixations.decided_before(frame.time_s if frame else reader.end_s)
        count += bool(len(landings))
        if len(landings) and (count % every == 0 or stream.surprise > NOTABLE_SURPRISE):
            paths = fixations.paths(landings, stream.frames.shot.began_s)
            yield _key_frame(clip, stream, paths, fixations.rows.iloc[landings])
        if frame:
            fixations.carry(stream.frames, stream.advance(frame.image, frame.time_s))
    if reader.damage:
        raise ValueError(reader.damage)


def _key_frame(clip: str, stream: Stream, paths: list[Doubles], landed: pd.DataFrame) -> KeyFrame:
    frames, still = stream.frames, stream.maps.still
    gazes = [path[-2, :2] for path in (paths if still.foveates else paths[:1])]
    return KeyFrame(
        clip,
        stream.grid,
        still.fixed,
        [still.saliency_from(gaze) for gaze in gazes],
        stream.maps.movement,
        stream.surprise,
        stream.is_moving,
        frames.time_s - frames.shot.began_s,
        paths,
        landed["person"].to_numpy(str),
    )


class CarriedFixations:
    """One clip's fixations. Those that are past move with the picture, as a model's memories do.

    A tracker gives a fixation's mean position, so each begins to move halfway through.
    """

    def __init__(self, rows: pd.DataFrame, grid: Grid) -> None:
        if rows[["onset_ms", "duration_ms"]].isna().any(axis=None):
            raise ValueError(
                f"the fixations on {rows['image'].iloc[0]} need onset_ms and duration_ms in every "
                "row, to be laid on the video's frames"
            )
        scanpaths = rows.groupby("observer", sort=False)
        # A fixation that was under way when the clip began may have its earlier part in its length.
        room_ms = -scanpaths["onset_ms"].diff(-1)
        self.rows = rows.assign(duration_ms=np.fmin(rows["duration_ms"], room_ms))
        self._size = np.array([grid.width, grid.height])
        self._places = rows[["x", "y"]].to_numpy(float) / self._size
        self._onsets_ms = rows["onset_ms"].to_numpy(float)
        self._durations_ms = self.rows["duration_ms"].to_numpy(float)
        self._halfway_ms = self._onsets_ms + self._durations_ms / 2
        self._earlier = scanpaths.cumcount().to_numpy()
        landings = np.flatnonzero(scanpaths["index"].diff() == 1)
        self._landings = landings[np.argsort(self._onsets_ms[landings], kind="stable")]

    def decided_before(self, time_s: float) -> NDArray[np.int64]:
        """The rows of the landings that were chosen by then, and not yet asked for."""
        count = np.searchsorted(self._onsets_ms[self._landings], 1000 * time_s + DECISION_MS)
        decided, self._landings = self._landings[:count], self._landings[count:]
        return decided

    def paths(self, landings: NDArray[np.int64], shot_began_s: float) -> list[Doubles]:
        """Each landing after its history, which goes back no further than the shot."""
        paths = []
        for last in landings:
            first = last - min(self._earlier[last], HISTORY)
            first += int((self._onsets_ms[first + 1 : last] <= 1000 * shot_began_s).sum())
            own = slice(first, last + 1)
            paths.append(np.column_stack([self._places[own] * self._size, self._durations_ms[own]]))
        return paths

    def carry(self, frames: KeyFrames, change: Change) -> None:
        """Follow the picture to the key frame that `change` has brought."""
        if not change.cut:
            ago_ms = 1000 * frames.time_s - self._halfway_ms
            past = np.flatnonzero((ago_ms > DECISION_MS) & (ago_ms < HISTORY_MS))
            self._places[past] = frames.moved(self._places[past], change.drift)
