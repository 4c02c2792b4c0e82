"""Simulated gaze against people's on video, each clip with a fit made on the other clips."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

from gazeforage.constants import Watching
from gazeforage.evaluation.fitting.clips import key_frames, only, read_clips
from gazeforage.evaluation.fitting.video import fit_watching
from gazeforage.evaluation.metrics.video import LINES, VideoScores, score_videos
from gazeforage.evaluation.recordings.datasets import Dataset
from gazeforage.evaluation.recordings.formats.recording import FIXATION_COLUMNS
from gazeforage.model import ModelLike, load_model
from gazeforage.perception.images import resize
from gazeforage.scene import Scene
from gazeforage.video.simulation import VideoScanpaths, simulate_video

FOLDS = 4
VIDEO, STILL = "video model", "first frame only"
_COLOURS = ("#D55E00", "#0072B2", "black", "0.6")

Report = Callable[[str], None]


@dataclass(frozen=True)
class HeldOutScores:
    scores: VideoScores

    def to_dict(self) -> dict[str, Any]:
        return self.scores.to_dict()

    def __str__(self) -> str:
        blocks = [f"All clips, each held out of its fit\n{self.scores.table()}"]
        for key in ("nss", "shifts_per_s", "median_amplitude_deg"):
            by_clip = {
                clip: {name: scores[key] for name, scores in columns.items() if key in scores}
                for clip, columns in self.scores.clips.items()
            }
            blocks.append(f"{LINES[key]}\n{pd.DataFrame(by_clip).T.round(2).to_string()}")
        return "\n\n".join(blocks)

    def figure(self) -> Figure:
        figure = Figure(layout="constrained")
        self.scores.draw(figure, [{"color": colour, "linewidth": 1} for colour in _COLOURS])
        return figure


def train(folder: Path, ppd: float | None, model: ModelLike, report: Report) -> Watching:
    """Fit on all the clips of a folder."""
    human, model = read_clips(folder, ppd), load_model(model)
    frames = []
    with threadpool_limits(1):
        for clip in human.images.index:
            report(f"Perceiving {clip}")
            frames += key_frames(human, clip, model)
        report("Fitting")
        return fit_watching(model, frames, human)


def reproduce(
    folder: Path, ppd: float | None, model: ModelLike, seed: int, report: Report
) -> HeldOutScores:
    human, model = read_clips(folder, ppd), load_model(model)
    clips = list(human.fixations["image"].unique())
    if len(clips) < 2:
        raise ValueError(f"{folder} has one clip; it takes two, to fit on one and test on another")
    tables: dict[str, list[pd.DataFrame]] = {VIDEO: [], STILL: []}
    with threadpool_limits(1):
        report("Perceiving the clips")
        frames = [frame for clip in clips for frame in key_frames(human, clip, model)]
        for held_out in filter(None, (clips[fold::FOLDS] for fold in range(FOLDS))):
            report(f"Fitting without {', '.join(held_out)}")
            others = [clip for clip in clips if clip not in held_out]
            watching = fit_watching(
                model, [frame for frame in frames if frame.clip in others], only(human, others)
            )
            for clip in held_out:
                observers = only(human, [clip]).fixations["observer"].nunique()
                scale = float(human.images.loc[clip, "pixels_per_degree"])
                video = simulate_video(
                    human.image_path(clip),
                    model,
                    observers=observers,
                    ppd=scale,
                    seed=seed,
                    name=clip,
                    watching=watching,
                )
                tables[VIDEO].append(video.to_frame())
                tables[STILL].append(_on_first_frame(video, model, observers, seed))
    models = {name: _dataset(pd.concat(parts), human) for name, parts in tables.items()}
    scores = score_videos(models, human, clips)
    assert scores is not None
    return HeldOutScores(scores)


def _on_first_frame(
    video: VideoScanpaths, model: ModelLike, observers: int, seed: int
) -> pd.DataFrame:
    """The still-image model, looking at the first frame for as long as the clip lasts."""
    clip = video.scanpaths
    scene = Scene(
        resize(np.asarray(clip.source), clip.width, clip.height), model, clip.ppd, name=clip.name
    )
    return scene.sample(observers, duration=video.times_ms[-1] / 1000, seed=seed).to_frame()


def _dataset(table: pd.DataFrame, human: Dataset) -> Dataset:
    return replace(human, fixations=table[FIXATION_COLUMNS].reset_index(drop=True))
