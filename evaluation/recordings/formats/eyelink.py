"""EyeLink's ASC files, as edf2asc writes them."""

import math
import re
from array import array
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from gazeforage.evaluation.recordings.account import Account
from gazeforage.evaluation.recordings.formats.messages import Message, eyelink_message
from gazeforage.evaluation.recordings.formats.recording import ReadOptions, Recording
from gazeforage.evaluation.recordings.formats.screens import cut_by_messages
from gazeforage.evaluation.recordings.geometry import Geometry
from gazeforage.io.delimited import open_text

# Messages come in the code page of the experiment's computer. Escapes keep their letters apart.
_ERRORS = "backslashreplace"
_COLUMNS = ["line", "right", "onset_ms", "duration_ms", "x", "y", "blink"]
_OTHER_LINES = {"MSG": "messages", "ESACC": "saccades", "EFIX": "tracker's fixations"}


def is_asc(path: Path) -> bool:
    with open_text(path, _ERRORS) as file:
        top = file.read(200_000)
    return bool(re.search(r"^\*\* CONVERTED FROM|(^|\r)START\s+\d+\s+(LEFT|RIGHT)", top, re.M))


@dataclass
class _Parser:
    keep_samples: bool
    account: Account = field(default_factory=Account)
    numbers: "array[float]" = field(default_factory=lambda: array("d"))  # `_COLUMNS`, row by row
    messages: list[Message] = field(default_factory=list)
    screen_px: tuple[float, float] | None = None
    resolutions: list[float] = field(default_factory=list)
    eyes: list[bool] = field(default_factory=list)  # whether each is the right; none between trials

    def read_file(self, path: Path) -> "_Parser":
        unused = 0
        with open_text(path, _ERRORS) as file:
            for number, line in enumerate(file, 1):
                try:
                    if not "0" <= line[0] <= "9":
                        self._event(number, line)
                    elif self.keep_samples and self.eyes:
                        self._sample(number, line.split())
                    else:
                        unused += 1
                except (ValueError, IndexError) as error:
                    reason = "it is cut short" if isinstance(error, IndexError) else error
                    raise ValueError(
                        f"{path}, line {number}: cannot read {line.strip()[:80]!r} ({reason}); "
                        "mend the line or run edf2asc again"
                    ) from None
        self.account.count("samples", unused)
        self.account.rows = self.account.other_rows.total() + len(self.numbers) // len(_COLUMNS)
        return self

    def _sample(self, number: int, cells: list[str]) -> None:
        time = _time(cells[0])
        for place, right in enumerate(self.eyes):
            x, y = _position(cells[1 + 3 * place]), _position(cells[2 + 3 * place])
            self.numbers.extend((number, right, time, 0.0, x, y, False))

    def _event(self, number: int, line: str) -> None:
        kind, *cells = line.split() or [""]
        if kind in ("EFIX", "EBLINK") and not self.keep_samples:
            blink = kind == "EBLINK"
            x, y = (math.nan, math.nan) if blink else (_position(cells[4]), _position(cells[5]))
            right = cells[0].upper() == "R"
            self.numbers.extend((number, right, _time(cells[1]), _time(cells[3]), x, y, blink))
            return
        self.account.count(_OTHER_LINES.get(kind, "other lines"), bool(kind))
        if kind == "MSG" and len(cells) > 1:
            self._message(eyelink_message(_time(cells[0]), line.split(maxsplit=2)[2]))
        elif kind == "START":
            self.eyes = [eye == "RIGHT" for eye in ("LEFT", "RIGHT") if eye in cells]
            self.messages.append(Message(_time(cells[0]), kind))
        elif kind == "END":
            self.eyes = []
            self.messages.append(Message(_time(cells[0]), kind))
            if "RES" in cells:
                self.resolutions.append(_position(cells[cells.index("RES") + 1]))
        elif kind == ("SAMPLES" if self.keep_samples else "EVENTS") and "GAZE" not in cells:
            raise ValueError("positions are not screen gaze; convert the EDF with -sg -eg")

    def _message(self, message: Message) -> None:
        if message.text.startswith(("DISPLAY_COORDS", "GAZE_COORDS")):
            left, top, right, bottom = map(float, re.findall(r"-?\d+(?:\.\d+)?", message.text)[:4])
            self.screen_px = screen_size(right - left, bottom - top)
        elif message.text not in ("START", "END"):
            self.messages.append(message)


def screen_size(across: float, down: float) -> tuple[float, float] | None:
    """A screen's even size, from its last pixel or, as many scripts log it, its pixel count."""
    return (across + across % 2, down + down % 2) if min(across, down) > 0 else None


def read_asc(path: Path, options: ReadOptions) -> Recording:
    """The tracker's own fixations, or the samples if it marked none or a detector is asked for."""
    parser = _Parser(keep_samples=bool(options.detector)).read_file(path)
    table = np.frombuffer(parser.numbers).reshape(-1, len(_COLUMNS))
    if not parser.keep_samples and table[:, -1].all():
        parser = _Parser(keep_samples=True).read_file(path)
        table = np.frombuffer(parser.numbers).reshape(-1, len(_COLUMNS))
    if not len(table) or not any(text == "START" for _, text in parser.messages):
        wanted = "samples; leave out --detector" if options.detector else "fixations or samples"
        raise ValueError(f"{path} holds no recording (START) with {wanted}")
    rows = pd.DataFrame(table[:, 1:], table[:, 0].astype(int), _COLUMNS[1:])
    resolution = pd.Series([value for value in parser.resolutions if value > 0]).median()
    recording = Recording(
        str(path),
        "EyeLink ASC",
        rows.assign(trial=0, blink=rows["blink"] > 0),
        pd.DataFrame({"image": [""], "observer": ""}),
        parser.account,
        samples=parser.keep_samples,
        geometry=Geometry(float(resolution) if resolution > 0 else None, parser.screen_px),
    )
    cut_by_messages(recording, {0: parser.messages}, options)
    recording.keep_one_eye(np.where(recording.rows.pop("right"), "r", "l"), options.eye)
    return recording


def _time(cell: str) -> float:
    if not 0 <= (value := float(cell)) < 1e12:
        raise ValueError(f"{cell} is not a time")
    return value


def _position(cell: str) -> float:
    value = math.nan if cell == "." else float(cell)
    return value if abs(value) < 1e7 else math.nan  # the tracker writes 1e8 for a lost eye
