"""Simulating a recorded experiment: its images, its scale and its scanpaths' lengths."""

from dataclasses import replace

import numpy as np
import pandas as pd
from rich.console import Console
from rich.progress import track

from gazeforage.evaluation.recordings.datasets import Dataset
from gazeforage.evaluation.recordings.formats.recording import FIXATION_COLUMNS
from gazeforage.model import ModelLike, load_model
from gazeforage.perception.video import is_video
from gazeforage.scene import Scene
from gazeforage.video.simulation import simulate_video


def simulate_like(human: Dataset, model: ModelLike, seed: int = 0) -> Dataset:
    """One simulated scanpath for each human one, with as many fixations after the one at onset.

    A video is watched to its end.
    """
    model = load_model(model)
    lengths = (
        (human.fixations["index"] > 0)
        .groupby([human.fixations["image"], human.fixations["observer"]])
        .sum()
    )
    console, parts = Console(stderr=True), []
    for image, counts in track(
        lengths.groupby(level=0),
        "Simulating",
        console=console,
        transient=True,
        disable=not console.is_terminal,
    ):
        width, height, ppd = human.images.loc[image]
        path = human.image_path(str(image))
        if is_video(path):
            frame = simulate_video(
                path, model, observers=len(counts), ppd=ppd, seed=seed
            ).to_frame()
        else:
            scene = Scene(path, model, ppd)
            frame = scene.sample(len(counts), fixations=max(counts.max(), 1), seed=seed).to_frame()
        if tuple(frame[["width", "height"]].iloc[0]) != (width, height):
            raise ValueError(f"{path} is not {width:g}x{height:g}, as {human.name} says; mend that")
        keep = is_video(path) | (frame["index"] <= np.asarray(counts)[frame["observer"] - 1])
        parts.append(frame[keep].assign(image=image)[FIXATION_COLUMNS])
    fixations = pd.concat(parts, ignore_index=True)
    return replace(Dataset(fixations, human.images, model.name), image_files=human.image_files)
