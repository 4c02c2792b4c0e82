"""Simulated gaze against people's on video, each clip with a fit made on the other clips."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from gazeforage.evaluation.alignment import require_scale
from gazeforage.evaluation.comparison import Comparison, compare
from gazeforage.evaluation.fitting.clip_procedure import PerceivedClips
from gazeforage.evaluation.fitting.clips import clips_in
from gazeforage.evaluation.metrics.video import LINES, PEOPLE, VideoScores
from gazeforage.evaluation.recordings.datasets import Dataset
from gazeforage.evaluation.recordings.formats.recording import FIXATION_COLUMNS
from gazeforage.evaluation.recordings.geometry import Geometry
from gazeforage.evaluation.recordings.reading import read_recordings
from gazeforage.model import Model, ModelLike, load_model
from gazeforage.perception.video import read_still
from gazeforage.scene import Scene
from gazeforage.video.simulation import simulate_video

FOLDS = 4
VIDEO, STILL = "video model", "first frame only"
NEAR = 0.25  # of people's figure
PACE = ("shifts_per_s", "median_amplitude_deg")
_COLOURS = ("#D55E00", "#0072B2", "black", "0.6")

Report = Callable[[str], None]


@dataclass(frozen=True)
class HeldOutSet:
    """One folder's scores time by time, and each set's map correlation over whole clips."""

    scores: VideoScores
    correlations: dict[str, float]

    @classmethod
    def of(cls, comparison: Comparison) -> "HeldOutSet":
        assert comparison.results.video is not None
        return cls(comparison.results.video, comparison.to_frame().loc["maps.cc.mean"].to_dict())

    def by_clip(self, key: str) -> pd.DataFrame:
        clips = self.scores.clips.items()
        rows = {clip: {n: s[key] for n, s in sets.items() if key in s} for clip, sets in clips}
        return pd.DataFrame(rows).T

    def near_people(self, key: str) -> int:
        """On how many clips the video model's figure is near people's."""
        table = self.by_clip(key)
        return int(((table[VIDEO] / table[PEOPLE] - 1).abs() <= NEAR).sum())

    def to_dict(self) -> dict[str, Any]:
        near = {key: self.near_people(key) for key in PACE}
        return self.scores.to_dict() | {"map_correlation": self.correlations, "clips_near": near}

    def __str__(self) -> str:
        table = self.scores.table()
        table.loc["Map correlation"] = pd.Series(self.correlations).map("{:.2f}".format)
        blocks = [table.fillna("n/a").to_string()]
        for key in ("nss", *PACE):
            near = f", within {NEAR:.0%} on {self.near_people(key)} clips" if key in PACE else ""
            blocks.append(f"{LINES[key]}{near}\n{self.by_clip(key).round(2).to_string()}")
        return "\n\n".join(blocks)


@dataclass(frozen=True)
class HeldOutScores:
    """By folder. The figure shows the first one."""

    sets: dict[str, HeldOutSet]

    def to_dict(self) -> dict[str, Any]:
        """The first folder's scores are also at the top."""
        by_folder = {name: one.to_dict() for name, one in self.sets.items()}
        return next(iter(by_folder.values())) | {"folders": by_folder}

    def __str__(self) -> str:
        return "\n\n".join(
            f"{name}, each clip held out of its fit\n{one}" for name, one in self.sets.items()
        )

    def figure(self) -> Figure:
        figure = Figure(layout="constrained")
        styles = [{"color": colour, "linewidth": 1} for colour in _COLOURS]
        next(iter(self.sets.values())).scores.draw(figure, styles)
        return figure


def reproduce(
    folders: Sequence[Path], ppd: float | None, model: ModelLike, seed: int, report: Report
) -> HeldOutScores:
    """Cross-validate over the clips of all the folders together, and score each folder."""
    parts = {str(folder): _read_clips(folder, ppd) for folder in folders}
    human = _joined(list(parts.values()))
    report("Perceiving the clips")
    clips = PerceivedClips.of(human, load_model(model))
    tables = []
    for fold in clips.folds(FOLDS):
        report(f"Fitting without {', '.join(sorted(fold))}")
        fitted = replace(clips.start, watching=clips.fit(without=fold).watching)
        tables += [_simulated(human, clip, fitted, seed) for clip in sorted(fold)]
    report("Comparing")
    simulated = {
        name: replace(human, fixations=pd.concat([t[name] for t in tables], ignore_index=True))
        for name in (VIDEO, STILL)
    }
    comparisons = {n: compare(simulated, part, likelihood=False) for n, part in parts.items()}
    return HeldOutScores({name: HeldOutSet.of(one) for name, one in comparisons.items()})


def _read_clips(folder: Path, ppd: float | None) -> Dataset:
    if not (table := folder / "fixations.csv").is_file():
        raise FileNotFoundError(f"{folder} has no fixations.csv; give a folder of videos with one")
    if (folder / "images.csv").exists():
        human = read_recordings(folder)
    else:
        human = read_recordings(table, Geometry(ppd=ppd), images=folder)
    require_scale(human)
    if others := set(human.trials["image"]) - clips_in(human):
        raise ValueError(f"{folder} has no video for {min(others)}; add it, or drop its rows")
    return human.on_image()


def _joined(parts: Sequence[Dataset]) -> Dataset:
    images = pd.concat(part.images for part in parts)
    if images.index.has_duplicates:
        raise ValueError(f"two folders have {images.index[images.index.duplicated()][0]}")
    fixations = pd.concat([part.fixations for part in parts], ignore_index=True)
    files = {name: path for part in parts for name, path in part.image_files.items()}
    return Dataset(fixations, images, "the clips", image_files=files)


def _simulated(human: Dataset, clip: str, model: Model, seed: int) -> dict[str, pd.DataFrame]:
    """As many observers as were recorded: on the video, and on its first frame for as long."""
    path, observers = human.image_path(clip), int((human.trials["image"] == clip).sum())
    ppd = float(human.images.loc[clip, "pixels_per_degree"])
    video = simulate_video(path, model, observers=observers, ppd=ppd, seed=seed, name=clip)
    scene = Scene(read_still(path), model, ppd, name=clip)
    still = scene.sample(observers, duration=np.max(video.times_ms) / 1000, seed=seed)
    return {VIDEO: video.to_frame()[FIXATION_COLUMNS], STILL: still.to_frame()[FIXATION_COLUMNS]}
