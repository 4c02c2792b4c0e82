"""Finding the recorded stimuli, and taking positions from the screen into their pixels."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from gazeforage.evaluation.recordings.account import listed
from gazeforage.evaluation.recordings.formats.recording import (
    IMAGE_COLUMNS,
    PLACE_COLUMNS,
    Recording,
)
from gazeforage.evaluation.recordings.geometry import (
    MAX_ASPECT_ERROR,
    MissingSettingError,
    size_ratio,
)
from gazeforage.io.names import match_names

SIZE, SCREEN_SIZE = IMAGE_COLUMNS[:2], ["screen_width", "screen_height"]


@dataclass
class Stimuli:
    """What is known of the stimuli: their `folder`, or a table of their `sizes` by name."""

    folder: Path | None = None
    sizes: pd.DataFrame | None = None
    files: dict[str, Path] = field(default_factory=dict)  # those found so far
    _shapes: dict[str, tuple[int, ...]] = field(default_factory=dict)

    def find(self, names: Iterable[str]) -> pd.DataFrame:
        """The `name` here, the width and the height of those recorded names that are known."""
        if self.folder is None:
            sizes = pd.DataFrame(columns=SIZE) if self.sizes is None else self.sizes
            matches = match_names(names, sizes.index)
            found = sizes.loc[list(matches.values())].astype(float)
            return found.set_axis(list(matches)).assign(name=list(matches.values()))
        from gazeforage.io.inputs import image_files
        from gazeforage.perception.video import read_still

        if not self.folder.is_dir():
            raise FileNotFoundError(f"{self.folder} is no folder; give the folder of the stimuli")
        rows = {}
        for recorded, file in image_files(self.folder, names).items():
            name = file.relative_to(self.folder).as_posix()
            if name not in self.files:
                self._shapes[name], self.files[name] = read_still(file).shape[1::-1], file
            rows[recorded] = (name, *self._shapes[name])
        return pd.DataFrame.from_dict(rows, "index", columns=["name", *SIZE])

    def sizes_of(self, trials: pd.DataFrame) -> pd.DataFrame:
        """Each trial's width and height as its file states them, or else as they are known here."""
        known = self.find(trials["image"].unique()).reindex(trials["image"]).set_axis(trials.index)
        return trials[SIZE].fillna(known[SIZE].astype(float))


def onto_images(
    recording: Recording, stimuli: Stimuli, placement: str | tuple[float, ...] | None
) -> tuple[float, float] | None:
    """Put positions into their images' pixels. Where nothing tells how large those are, positions
    on a screen stay there, and its size (or NaNs) is returned.

    The trials have the `IMAGE_COLUMNS`, `PLACE_COLUMNS`, `SCREEN_SIZE` and `on_screen`.
    """
    if stimuli.folder is not None:
        _name_by_files(recording, stimuli, stimuli.folder)
    trials = recording.trials
    trials[SIZE] = stimuli.sizes_of(trials)
    shown = trials["on_screen"] & (placement != "image")
    if not shown.any():
        return None
    if trials.loc[shown, "width"].isna().all():
        if placement is None:
            screens = trials[[*SCREEN_SIZE, "on_screen"]].drop_duplicates()
            if len(screens) > 1:
                raise ValueError(
                    "the recordings were made on different screens; convert them separately, or "
                    "give --images FOLDER"
                )
            return tuple(screens[SCREEN_SIZE].iloc[0].tolist())
        if isinstance(placement, str):
            raise MissingSettingError(
                f"--placement {placement} needs the sizes of the stimuli in {recording.source}, "
                f"such as {trials['image'].iloc[0]!r}; give --images FOLDER"
            )
        trials.loc[shown, SIZE] = placement[2:]
    recording.leave_out_trials(shown & trials["width"].isna(), "on other stimuli")
    trials = recording.trials
    frames = pd.DataFrame({"left": 0.0, "top": 0.0, "zoom": 1.0}, trials.index)
    frames[trials["on_screen"]] = _rectangles(trials[trials["on_screen"]], placement)
    _move(recording, frames)
    return None


def _name_by_files(recording: Recording, stimuli: Stimuli, folder: Path) -> None:
    """Call images as their files are called, and use the files' sizes."""
    names = recording.trials["image"]
    paths = recording.trials.get("path", names).fillna(names)
    tails = _tails_in(folder, paths.unique())
    names = names.mask(paths.isin(tails), paths.map(lambda path: tails.get(path, "")))
    found = stimuli.find(names.unique())
    if found.empty:
        raise MissingSettingError(
            f"{folder} has none of the recorded stimuli, such as {names.min()!r}; check "
            "the folder, or name the stimulus with --image FILE or --column image=NAME"
        )
    if others := sorted(set(names) - set(found.index)):
        recording.notes.append(f"{folder} has no file for {listed(others)}.")
    recording.leave_out_trials(~names.isin(found.index), "on other stimuli")
    trials = recording.trials
    name, width, height = (
        column.to_numpy() for _, column in found.loc[names[trials.index]].items()
    )
    stated = trials.assign(width=trials["width"].mask(trials["on_screen"]))
    zoom = size_ratio(stated, width, height, recording.source, "its file")
    recording.trials = trials.assign(image=name, width=width * 1.0, height=height * 1.0)
    _move(recording, pd.DataFrame({"left": 0.0, "top": 0.0, "zoom": 1 / zoom}, trials.index))


def _tails_in(folder: Path, paths: Iterable[str]) -> dict[str, str]:
    """The longest end of each path, with at least one folder in it, that is a file in `folder`."""
    tails = {}
    for path in paths:
        parts = [part for part in re.split(r"[/\\:]", path) if part not in ("", ".", "..")]
        ends = ("/".join(parts[start:]) for start in range(len(parts) - 1))
        if tail := next((end for end in ends if os.path.isfile(folder / end)), None):  # noqa: PTH113
            tails[path] = tail
    return tails


def _rectangles(trials: pd.DataFrame, placement: str | tuple[float, ...] | None) -> np.ndarray:
    """The left and top edge of each trial's stimulus on the screen, and its magnification."""
    size, screen = trials[SIZE].to_numpy(float), trials[SCREEN_SIZE].to_numpy(float)
    if isinstance(placement, str):
        if np.isnan(screen).any():
            raise MissingSettingError(
                f"--placement {placement} needs the screen's size: give --screen-px"
            )
        zoom = (screen / size).min(axis=1, keepdims=True) if placement == "fit" else 1.0
        return np.c_[(screen - zoom * size) / 2, np.broadcast_to(zoom, (len(size), 1))]
    place = trials[PLACE_COLUMNS].to_numpy(float, copy=True)
    if placement is not None:
        place[:] = *placement[:2], 0, *placement[2:]
    place[np.isnan(place[:, 0]) & (size == screen).all(axis=1), :3] = 0
    shown = np.where(np.isnan(place[:, 3:]), size, place[:, 3:])
    zoom = shown / size
    unknown = np.isnan(place[:, :2]).any(axis=1)
    if (wrong := unknown | ~(abs(zoom[:, 0] / zoom[:, 1] - 1) <= MAX_ASPECT_ERROR)).any():
        at = int(wrong.argmax())
        image = f"{trials['image'].iloc[at]} is {_size(size[at])}"
        where = "--placement centre, fit or LEFT,TOP,WIDTH,HEIGHT"
        on = "the screen" if np.isnan(screen[at, 0]) else f"a {_size(screen[at])} screen"
        raise MissingSettingError(
            f"gaze was recorded on {on}, and {image}; say where it was shown: {where}"
            if unknown[at]
            else f"{image} but was shown stretched to {_size(shown[at])}; resize the file to what "
            f"the observers saw, or say where it was shown: {where}"
        )
    return np.c_[place[:, :2] - place[:, 2:3] * shown / 2, zoom[:, 0]]


def _size(sides: np.ndarray) -> str:
    return f"{sides[0]:g}x{sides[1]:g}"


def _move(recording: Recording, frames: pd.DataFrame) -> None:
    left, top, zoom = recording.by_row(frames).T
    rows, trials = recording.rows, recording.trials
    for side, edge in {"left": "left", "top": "top", "right": "left", "bottom": "top"}.items():
        if (column := f"target_{side}") in recording.values:
            moved = (pd.to_numeric(recording.values[column]) - frames[edge]) / frames["zoom"]
            recording.values = recording.values.assign(**{column: moved})
    recording.rows = rows.assign(x=(rows["x"] - left) / zoom, y=(rows["y"] - top) / zoom)
    recording.trials = trials.assign(pixels_per_degree=trials["pixels_per_degree"] / frames["zoom"])
