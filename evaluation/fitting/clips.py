"""People's fixations on video clips, laid on the key frames that a model would have chosen from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazeforage.constants import Watching
from gazeforage.evaluation.alignment import require_scale
from gazeforage.evaluation.fitting.recorded import Recorded
from gazeforage.evaluation.recordings.datasets import Dataset
from gazeforage.evaluation.recordings.geometry import Geometry
from gazeforage.evaluation.recordings.reading import read_recordings
from gazeforage.guidance.grid import Grid
from gazeforage.guidance.landscape import Landscape
from gazeforage.guidance.likelihood import Trials
from gazeforage.io.names import match_names
from gazeforage.maps import Layer, OwnMaps
from gazeforage.model import Model
from gazeforage.motion_cues import Movement
from gazeforage.perception.motion.key_frames import KEY_INTERVAL_S
from gazeforage.perception.video import VideoReader, is_video
from gazeforage.video.simulation import DECODED_SIDE
from gazeforage.worlds.frame_maps import Stream, moving_saliency, moving_values

MOST_KEY_FRAMES = 1200  # longer sets are thinned, which bounds the memory
HISTORY = 12  # fixations before a shift that still bear on it
DECISION_MS = 60.0  # before a fixation's onset


@dataclass(frozen=True)
class KeyFrame:
    """A frame's maps, and the shifts chosen on it: rows of x, y and duration up to each landing."""

    clip: str
    grid: Grid
    still: dict[str, Layer]
    movement: Movement
    shifts: list[NDArray[np.float64]]

    @property
    def motion(self) -> Layer:
        return self.movement.motion

    def landscape(self, watching: Watching) -> Landscape:
        saliency = self.still.get("saliency", np.ones_like(self.motion))
        return Landscape.from_maps(
            self.grid,
            moving_saliency(saliency, self.movement, watching),
            **moving_values(self.still, self.movement, watching),
        )

    def recorded(self, watching: Watching) -> Recorded:
        """Only the last shift and the last duration of each history count."""
        trials = Trials.of([path[:, :2] for path in self.shifts], self.landscape(watching), None)
        steps, lengths = np.arange(trials.views.shape[1]), (trials.views >= 0).sum(1, keepdims=True)
        durations = np.where(steps == lengths - 1, [path[-1:, 2] for path in self.shifts], np.nan)
        trials = replace(trials, scored=steps == lengths - 2)
        return Recorded(self.clip, trials, np.full(len(lengths), ""), durations * np.nan, durations)


def read_clips(folder: Path, ppd: float | None) -> Dataset:
    """A folder of videos with a `fixations.csv` that has onsets and durations."""
    if not (folder / "fixations.csv").is_file():
        raise FileNotFoundError(f"{folder} has no fixations.csv; give a folder of videos with one")
    files = {p.name: p for p in sorted(folder.rglob("*")) if is_video(p)}
    source = folder if (folder / "images.csv").exists() else folder / "fixations.csv"
    human = read_recordings(source, Geometry(ppd=ppd))
    require_scale(human)
    names, images = match_names(human.images.index, files), human.images.copy()
    for clip in images.index:
        if clip not in names:
            raise FileNotFoundError(f"{folder} has no video for {clip}; add it, or drop its rows")
        next((reader := VideoReader(files[names[clip]])).frames())
        images.loc[clip, ["width", "height"]] = reader.width, reader.height
    if human.fixations[["onset_ms", "duration_ms"]].isna().any(axis=None):
        raise ValueError(f"{folder / 'fixations.csv'} needs onset_ms and duration_ms in every row")
    paths = {clip: files[name] for clip, name in names.items()}
    return replace(human, images=images, image_files=paths).on_image()


def key_frames(human: Dataset, clip: str, model: Model) -> list[KeyFrame]:
    total_s = human.fixations.groupby("image")["onset_ms"].max().sum() / 1000
    every = math.ceil(max(total_s, 1) / KEY_INTERVAL_S / MOST_KEY_FRAMES)
    width, height, ppd = human.images.loc[clip].to_numpy(float)
    grid, reader = (
        Grid.over(int(width), int(height), ppd),
        VideoReader(human.image_path(clip), DECODED_SIDE),
    )
    decided_ms, histories = _histories(human.fixations[human.fixations["image"] == clip])
    frames, found, count, taken = reader.frames(), list[KeyFrame](), 0, 0
    stream = Stream(next(frames).image, model, OwnMaps(), grid, ppd)
    for time_s, image in frames:
        if stream.frames.is_due(time_s):
            first, taken = taken, int(np.searchsorted(decided_ms, 1000 * time_s))
            if taken > first and (count := count + 1) % every == 0:
                maps = stream.maps
                found.append(
                    KeyFrame(clip, grid, maps.still.fixed, maps.movement, histories[first:taken])
                )
            stream.advance(image, time_s)
    if reader.damage:
        raise ValueError(reader.damage)
    return found


def _histories(rows: pd.DataFrame) -> tuple[NDArray[np.float64], list[NDArray[np.float64]]]:
    """Each shift's time of decision, in order, and the fixations up to its landing."""
    shifts: list[tuple[float, NDArray[np.float64]]] = []
    for _, own in rows.groupby("observer", sort=False):
        path, onsets = own[["x", "y", "duration_ms"]].to_numpy(float), own["onset_ms"].to_numpy()
        for last in np.flatnonzero(own["index"].diff() == 1):
            shifts.append((onsets[last] - DECISION_MS, path[max(0, last - HISTORY) : last + 1]))
    shifts.sort(key=lambda shift: shift[0])
    return np.array([time_ms for time_ms, _ in shifts]), [path for _, path in shifts]


def only(human: Dataset, clips: Sequence[str]) -> Dataset:
    return human.without(~human.fixations["image"].isin(clips), "on other clips")
