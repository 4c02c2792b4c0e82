"""The inputs that are timed, made from one picture."""

import os
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from PIL import Image

import gazeforage as gf
from gazeforage.io.csv_writer import write_csv
from gazeforage.perception.images import read_image, resize
from gazeforage.perception.video import VideoWriter

PPD, OBSERVERS = 24, 15


class Material:
    """Each file is made on first use, and kept in `folder` for the other cases."""

    def __init__(self, folder: Path, picture: Path | None, own_dataset: Path | None) -> None:
        self.folder, self.picture, self.own_dataset = folder, picture, own_dataset

    def pixels(self, width: int, height: int) -> np.ndarray:
        if self.picture:
            return resize(read_image(self.picture), width, height)
        # Grain makes the drawing as slow to decode as a photograph.
        grain = np.random.default_rng(0).integers(0, 14, (height, width, 3), np.uint8)
        return cv2.subtract(resize(gf.sample_image(), width, height), grain)

    def photo(self, width: int = 800, height: int = 600) -> Path:
        path = self.folder / f"{width}x{height}.jpg"
        if not path.exists():
            Image.fromarray(self.pixels(width, height)).save(path, quality=90)
        return path

    def cue(self) -> Path:
        """Three degrees of the photograph, away from its middle."""
        path = self.folder / "cue.png"
        if not path.exists():
            Image.fromarray(read_image(self.photo())[250:322, 120:192]).save(path)
        return path

    def photos(self, count: int) -> Path:
        folder = self.folder / f"set{count}" / "images"
        if not folder.exists():
            folder.mkdir(parents=True)
            for number in range(count):
                os.link(self.photo(), folder / f"{number}.jpg")
        return folder

    def table(self, count: int, seed: int) -> Path:
        """Simulated scanpaths on `photos(count)`, without the fixation at onset."""
        path = self.folder / f"table{count}-{seed}.csv"
        if not path.exists():
            rows = gf.simulate(self.photo(), observers=OBSERVERS * count, ppd=PPD, seed=seed)
            frame = rows.to_frame().query("index > 0")
            image, observer = np.divmod(frame["observer"] - 1, OBSERVERS)
            write_csv(frame.assign(image=image.astype(str) + ".jpg", observer=observer + 1), path)
        return path

    def dataset(self, count: int) -> Path:
        folder = self.photos(count).parent
        if not (folder / "fixations.csv").exists():
            names = [f"{number}.jpg" for number in range(count)]
            sizes = {"image": names, "width": 800, "height": 600, "pixels_per_degree": PPD}
            write_csv(pd.DataFrame(sizes), folder / "images.csv")
            os.link(self.table(count, 1), folder / "fixations.csv")
        return folder

    def study(self) -> Path:
        """The user's data set, or one with as many fixations as the training part of MIT1003."""
        return self.own_dataset or self.dataset(520)

    def recording(self, seconds: int) -> Path:
        """Raw gaze samples at 500 Hz, in trials of ten seconds."""
        path = self.folder / f"samples{seconds}.csv"
        if not path.exists():
            paths = gf.simulate(self.photo(), observers=seconds // 10, duration=10, ppd=PPD)
            write_csv(paths.samples(500).drop(columns=["fixation", "event"]), path)
        return path

    def log(self, steps: int) -> Path:
        """An observer's log of the pan that `video` shows."""
        path = self.folder / f"{steps}.log"
        if not path.exists():
            eye = gf.Observer()
            eye.start_log(path)
            for image, time_s in self._pan(steps):
                eye.step(image, time_s)
            eye.stop_log()
        return path

    def video(self, frames: int) -> Path:
        """A pan over the picture, at 1280x720 and 30 frames a second."""
        path = self.folder / f"{frames}.mp4"
        if not path.exists():
            with VideoWriter(path) as writer:
                for image, time_s in self._pan(frames):
                    writer.write(image, time_s)
        return path

    def _pan(self, frames: int) -> Iterator[tuple[np.ndarray, float]]:
        picture = self.pixels(1280, 720)
        return ((np.roll(picture, 2 * frame, axis=1), frame / 30) for frame in range(frames))
