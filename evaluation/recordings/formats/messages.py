"""The messages that an experiment logs: their usual marks, and how they fall into trials.

A recording's start and end count as the messages START and END.
"""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from gazeforage.evaluation.recordings.formats.recording import STIMULUS_SUFFIX

_STIMULUS = "(stim|stimulus|image|img|picture|pic|scene|video|movie)[ _]?"
ONSET = re.compile(rf"(SYNCTIME|DISPLAY[ _]ON|{_STIMULUS}(on|onset|online|start))\b", re.I)
OFFSET = re.compile(
    rf"(!V\s+CLEAR|blank[ _]screen|DISPLAY[ _]OFF|{_STIMULUS}(off|offset|offline|end))\b", re.I
)
OPENER = re.compile(r"(TRIALID|(?-i:START$)|start[ _]?trial|trial[ _]?start)(?![a-z])", re.I)
CLOSER = re.compile(r"(TRIAL_RESULT|(stop|end)[ _]?trial|trial[ _]?(end|stop))\b", re.I)
FILE_NAME = rf"[^\"']*?\.(?:{STIMULUS_SUFFIX})\b"

_VARIABLE = re.compile(r"(?:(?:!V\s+)?TRIAL_VAR|var)\s+(\S+)\s*(.*)")
_IMAGE_LOAD = re.compile(r'!V\s+IMGLOAD\s+(\w+)\s+"?(.+?\.\w{3,4})"?((?:\s+-?[\d.]+)*)\s*$')
_VIDEO_FRAME = re.compile(r'!V\s+VFRAME\s+\d+\s+(-?[\d.]+)\s+(-?[\d.]+)\s+"?([^"]+)')
# In free text, a name follows the last word that looks like a keyword.
_NAMED_FILE = re.compile(
    r"(?:.*(?:[:=]\s|=|(?<!\S)(?:[A-Z_]{3,}(?: \d+)?|\w+_\w+(?: \d+)?|"
    rf"(?i:image|stimulus|picture|file|show|showing))\s))?\s*[\"']?((?i:{FILE_NAME}))"
)
# The tracker's own reports, and drawing for Data Viewer.
_TECHNICAL = re.compile(
    r"!(?!V\s+(CLEAR|IMGLOAD|VFRAME|TRIAL_VAR\s))|(RECCFG|ELCL\w*|\w+_COORDS|THRESHOLDS|VALIDATE|"
    r"DRIFTCORRECT|PUPIL_DATA_TYPE|CAMERA_\w+|RETRACE_INTERVAL|FRAMERATE|TRIAL_VAR_\w+)\b"
)


class Message(NamedTuple):
    time: float
    text: str


class Picture(NamedTuple):
    """A message that names a file, with the `PLACE_COLUMNS` that it states."""

    time: float
    name: str
    place: tuple[float, ...] = (math.nan,) * 5
    is_video: bool = False
    free_text: bool = False


@dataclass
class LoggedTrial:
    """The messages of one trial of the experiment, which may show several screens."""

    messages: list[Message] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    openers: dict[str, float] = field(default_factory=dict)
    recordings: int = 0
    ended: bool = False
    closed: bool = False

    def times(self, pattern: re.Pattern[str]) -> list[float]:
        return [time for time, text in self.messages if pattern.match(text)]

    def takes(self, opener: str) -> bool:
        """Whether an opening message is part of this trial, and not of the next."""
        if opener == "start" and next(iter(self.openers)) == "trialid":
            return not self.closed
        return not (self.ended or self.closed or opener in self.openers)


def eyelink_message(time: float, text: str) -> Message:
    """A message at the time that it means: a number before it, or after SYNCTIME, is a delay."""
    text = text.strip()[:1000]
    if delayed := re.fullmatch(r"(-?\d{1,5})\s+(\D.*)", text):
        return Message(time - int(delayed[1]), delayed[2])
    delayed = re.fullmatch(r"SYNCTIME\s+(-?\d{1,3})", text)
    return Message(time - int(delayed[1]) if delayed else time, text)


def logged_trials(
    messages: Iterable[Message], screen: tuple[float, float] | None
) -> list[LoggedTrial]:
    """Messages in the order of their file, by trial.

    A variable or picture that is logged between two recordings belongs to the one before, unless
    it was logged before the very first one too. Then it holds until it is logged again.
    """
    trials: list[LoggedTrial] = []
    ahead = LoggedTrial()
    pictures_lead = False
    for time, text in messages:
        if _TECHNICAL.match(text):
            continue
        if opener := OPENER.match(text):
            kind = opener[1].lower()
            if not trials or not trials[-1].takes(kind):
                trials.append(LoggedTrial([], ahead.pictures, dict(ahead.variables)))
                ahead.pictures = []
            trials[-1].openers.setdefault(kind, time)
            if kind == "start":
                trials[-1].recordings += 1
                trials[-1].ended = False
                text = f"START {trials[-1].recordings}" if trials[-1].recordings > 1 else text
        trial = trials[-1] if trials else ahead
        between = not trials or trial.ended or trial.closed
        if variable := _VARIABLE.match(text):
            leads = not trials or (between and variable[1] in ahead.variables)
            (ahead if leads else trial).variables[variable[1]] = variable[2].strip().strip('"')
            trial.closed |= trial.ended
            continue
        if picture := _picture(time, text, screen):
            pictures_lead |= not trials
            pictures = (ahead if between and pictures_lead else trial).pictures
            if picture.is_video and pictures and pictures[-1].name == picture.name:
                continue
            pictures.append(picture)
        trial.messages.append(Message(time, text.removeprefix("# Message:").strip()))
        trial.ended |= text == "END"
        trial.closed |= bool(CLOSER.match(text))
    return trials


def _picture(time: float, text: str, screen: tuple[float, float] | None) -> Picture | None:
    try:
        if frame := _VIDEO_FRAME.match(text):
            place = (float(frame[1]), float(frame[2]), 0, math.nan, math.nan)
            return Picture(time, frame[3].strip(), place, is_video=True)
        if loaded := _IMAGE_LOAD.match(text):
            return Picture(time, loaded[2], _place(loaded[1].upper(), loaded[3].split(), screen))
    except ValueError:  # such as 1.2.3 for a position
        return None
    if text.startswith("# Message:"):  # SMI logs the bare name
        named = re.fullmatch(rf"# Message:\s*({FILE_NAME})", text, re.I)
    else:
        named = re.search(rf"\.({STIMULUS_SUFFIX})\b", text, re.I) and _NAMED_FILE.match(text[:300])
    return Picture(time, named[1].strip(), free_text=True) if named else None


def _place(mode: str, numbers: list[str], screen: tuple[float, float] | None) -> tuple[float, ...]:
    width, height = screen or (math.nan, math.nan)
    if mode == "FILL":
        return 0, 0, 0, width, height
    centred = mode == "CENTER"
    x, y = (
        map(float, numbers[:2]) if len(numbers) > 1 else (width / 2 * centred, height / 2 * centred)
    )
    size = tuple(map(float, numbers[2:4]))
    return x, y, centred, *(size if len(size) == 2 and min(size) > 0 else (math.nan, math.nan))
