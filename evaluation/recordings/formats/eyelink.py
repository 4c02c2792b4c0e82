"""EyeLink's ASC files, as edf2asc writes them."""

import io
import math
import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from gazeforage.evaluation.recordings.formats.columns import STIMULUS_FILE, choose_eye
from gazeforage.evaluation.recordings.formats.recording import ReadOptions, Recording, name_images
from gazeforage.evaluation.recordings.geometry import Geometry

_MESSAGE = re.compile(r"MSG\s+(\S+)\s+(?:(-?\d{1,9})\s+)?(.*)")
_IMAGE_LOAD = re.compile(r"!V\s+IMGLOAD\s+\S+\s+(?:.*[/\\])?(.+?\.\w{3,4})(?:\s|$)")


def is_asc(text: str) -> bool:
    return bool(
        re.search(r"^\*\* CONVERTED FROM|^START\s+\d+\s+(LEFT|RIGHT)", text[:200_000], re.M)
    )


@dataclass
class _Trial:
    start_ms: float
    image: str = ""


@dataclass
class _Parser:
    keep_samples: bool
    trials: list[_Trial] = field(default_factory=list)
    rows: list[tuple] = field(default_factory=list)
    screen_px: tuple[float, float] | None = None
    resolutions: list[float] = field(default_factory=list)
    eyes: str = ""  # empty between recordings
    next_image: str = ""
    announced: bool = False  # the next trial has its TRIALID but has not started

    def read(self, number: int, line: str) -> None:
        if line[:1].isdigit():
            if self.keep_samples and self.eyes:
                cells = line.split()
                time = _time(cells[0])
                for place, eye in enumerate(self.eyes):
                    x, y = _position(cells[1 + 3 * place]), _position(cells[2 + 3 * place])
                    self.rows.append((number, eye, time, 0.0, x, y, False))
            return
        kind, *cells = line.split() or [""]
        if kind == "MSG":
            self._message(line)
        elif kind == "START":
            self.eyes = "".join(eye[0].lower() for eye in ("LEFT", "RIGHT") if eye in cells)
            self.trials.append(_Trial(_time(cells[0]), self.next_image))
            self.next_image, self.announced = "", False
        elif kind == "END":
            self.eyes = ""
            if "RES" in cells:
                self.resolutions.append(_position(cells[cells.index("RES") + 1]))
        elif kind == ("SAMPLES" if self.keep_samples else "EVENTS") and "GAZE" not in cells:
            raise ValueError("positions are not screen gaze; convert the EDF with -sg -eg")
        elif kind in ("EFIX", "EBLINK") and not self.keep_samples:
            blink = kind == "EBLINK"
            x, y = (math.nan, math.nan) if blink else (_position(cells[4]), _position(cells[5]))
            onset, duration = _time(cells[1]), _time(cells[3])
            self.rows.append((number, cells[0].lower(), onset, duration, x, y, blink))

    def _message(self, line: str) -> None:
        if not (match := _MESSAGE.match(line.strip())):
            return
        time, text = _time(match[1]) - int(match[2] or 0), match[3][:1000]
        if text.startswith(("DISPLAY_COORDS", "GAZE_COORDS")):
            left, top, right, bottom = map(float, re.findall(r"-?\d+(?:\.\d+)?", text)[:4])
            self.screen_px = (right - left + 1, bottom - top + 1)
        elif text.startswith("TRIALID"):
            self.announced = not self.eyes
            if self.eyes:
                self.trials.append(_Trial(time))
        elif loaded := _IMAGE_LOAD.match(text):
            if self.eyes:
                self.trials.append(_Trial(time, loaded[1]))
            else:
                self.next_image = loaded[1]
        elif "TRIAL_VAR" in text and (named := re.search(STIMULUS_FILE, text)):
            if self.announced or not self.trials:
                self.next_image = self.next_image or named[1]
            else:
                self.trials[-1].image = self.trials[-1].image or named[1]


def read_asc(text: str, path: Path, options: ReadOptions) -> Recording:
    """The tracker's own fixations, or the samples if it marked none or a detector is asked for."""
    parser = _Parser(keep_samples=bool(options.detector) or not re.search(r"[\r\n]EFIX\s", text))
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        try:
            parser.read(number, line)
        except (ValueError, IndexError) as error:
            reason = "it is cut short" if isinstance(error, IndexError) else error
            raise ValueError(
                f"{path}, line {number}: cannot read {line.strip()[:80]!r} ({reason}); "
                "mend the line or run edf2asc again"
            ) from None
    if not parser.rows or not parser.trials:
        raise ValueError(f"{path} holds no recording (START) with fixations or samples")
    columns = ["line", "eye", "onset_ms", "duration_ms", "x", "y", "blink"]
    rows = pd.DataFrame(parser.rows, columns=columns).set_index("line")
    trials = sorted(parser.trials, key=lambda trial: trial.start_ms)
    starts = np.array([trial.start_ms for trial in trials])
    # The fixation under way when a stimulus appears is that stimulus's first.
    last_ms = rows["onset_ms"] + (rows["duration_ms"] - 4).clip(lower=0)
    trial = np.maximum(np.searchsorted(starts, last_ms, "right") - 1, 0)
    rows = rows.assign(
        observer="",
        trial=trial,
        image=np.array([trial.image for trial in trials], object)[trial],
        onset_ms=rows["onset_ms"] - starts[trial],
    )
    tracked = rows["x"].notna().to_numpy()
    rows = rows[choose_eye(rows["eye"], rows, tracked, options, str(path))].drop(columns="eye")
    resolution = pd.Series([value for value in parser.resolutions if value > 0]).median()
    screen = parser.screen_px if parser.screen_px and min(parser.screen_px) > 0 else None
    return Recording(
        name_images(rows, options),
        "EyeLink ASC",
        samples=parser.keep_samples,
        on_screen=True,
        geometry=Geometry(float(resolution) if resolution > 0 else None, screen),
    )


def _time(cell: str) -> float:
    if not 0 <= (value := float(cell)) < 1e12:
        raise ValueError(f"{cell} is not a time")
    return value


def _position(cell: str) -> float:
    value = math.nan if cell == "." else float(cell)
    return value if abs(value) < 1e7 else math.nan  # the tracker writes 1e8 for a lost eye
