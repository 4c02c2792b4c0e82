"""A trial is the time that its stimulus was up. Every format with messages is cut here."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gazeforage.evaluation.recordings.account import listed
from gazeforage.evaluation.recordings.formats.cells import trial_values, value_name
from gazeforage.evaluation.recordings.formats.layouts import PLAIN
from gazeforage.evaluation.recordings.formats.messages import (
    CLOSER,
    FILE_NAME,
    OFFSET,
    ONSET,
    OPENER,
    LoggedTrial,
    Message,
    Picture,
    logged_trials,
)
from gazeforage.evaluation.recordings.formats.recording import (
    PLACE_COLUMNS,
    VIEWING_TIME,
    ReadOptions,
    Recording,
)
from gazeforage.evaluation.recordings.geometry import MissingSettingError
from gazeforage.io.delimited import Table, column_key
from gazeforage.io.names import name_forms

SAME_MOMENT_MS = 50.0  # messages about one change of the screen follow each other within this
SHORTEST_SCREEN_MS = 200.0
LAST_SAMPLE_MS = 4.0
_START, _END = re.compile(r"START( \d+)?$"), re.compile("END$")
_RESPONSE = re.compile("key|button|respon|click|mouse|press|sacc|blink|trigger|time_?out", re.I)
_SCREEN = re.compile("display|screen|show|onset|question|mask|blank|rating|probe|clear", re.I)


@dataclass
class Showing:
    """One time that a stimulus was up. `marked` tells if a message marks its start and its end."""

    start: float
    end: float
    picture: Picture
    variables: Mapping[str, str]
    marked: tuple[bool, bool] = (True, True)
    messages: Sequence[Message] = ()


def cut_by_messages(
    recording: Recording, messages: Mapping[int, Sequence[Message]], options: ReadOptions
) -> None:
    """Split each trial of `recording`, given with its messages, into the showings they mark."""
    logs = {
        stream: logged_trials(log, recording.geometry.screen_px) for stream, log in messages.items()
    }
    reader = _ScreenReader(recording, [trial for log in logs.values() for trial in log], options)
    showings = {stream: reader.showings(log) for stream, log in logs.items()}
    everything = [showing for part in showings.values() for showing in part]
    if options.offset and everything and not any(showing.marked[1] for showing in everything):
        raise ValueError(
            f"{recording.source}: {options.offset!r} never follows a stimulus's onset in its "
            "trial, so it cannot be the --offset"
        )
    reader.ask_about_other_screens(everything)
    cut_into_showings(recording, showings)
    if name := reader.variable("observer"):
        recording.trials["observer"] = (
            recording.values.pop(value_name(name)).ffill().bfill().astype(str)
        )
    stems = [name_forms(name)[3] for name in recording.trials["image"]]
    for name, column in list(recording.values.items()):
        if [name_forms(str(value))[3] for value in column] == stems:
            del recording.values[name]  # it only names the stimulus
    recording.names_are_paths = True


def cut_into_showings(recording: Recording, showings: Mapping[int, Sequence[Showing]]) -> None:
    """Make each showing a trial, with times from its start; rows outside all are left out."""
    rows = recording.rows
    onset = rows["onset_ms"].to_numpy(float)
    # The fixation under way when a stimulus appears is that stimulus's first.
    last = onset + np.fmax(np.asarray(rows.get("duration_ms", 0.0), float) - LAST_SAMPLE_MS, 0)
    trial, since = np.full(len(rows), -1), onset.copy()
    members = rows.groupby("trial").indices
    streams: list[int] = []
    ordered: list[Showing] = []
    for stream, part in showings.items():
        if part and stream in members:
            at, part = members[stream], sorted(part, key=lambda showing: showing.start)
            starts, ends = np.array([(showing.start, showing.end) for showing in part]).T
            place = np.searchsorted(starts, last[at], "right") - 1
            trial[at] = np.where((place >= 0) & (onset[at] < ends[place]), len(ordered) + place, -1)
            since[at] -= starts[place]
            streams += [stream] * len(part)
            ordered += part
    recording.rows = rows.assign(trial=trial, onset_ms=since)
    recording.leave_out(trial < 0, "between stimuli")

    trials = recording.trials.loc[streams].reset_index(drop=True)
    names = pd.Series([showing.picture.name for showing in ordered], dtype=object)
    places = pd.DataFrame([s.picture.place for s in ordered], columns=PLACE_COLUMNS, dtype=float)
    recording.trials = trials.assign(
        image=trials["image"].where(names == "", names), **places.dropna(axis=1, how="all")
    )
    cells = pd.DataFrame([showing.variables for showing in ordered], dtype=object)
    logged = trial_values(Table(recording.source, cells))
    lasted = pd.Series([showing.end - showing.start for showing in ordered], dtype=float)
    if np.isfinite(lasted).any():
        logged[VIEWING_TIME] = lasted.where(np.isfinite(lasted)).round(3)
    recording.values = recording.values.reindex(streams).reset_index(drop=True).assign(**logged)


class _ScreenReader:
    """Reads the trials of one file, whose habits show only across them."""

    def __init__(
        self, recording: Recording, trials: list[LoggedTrial], options: ReadOptions
    ) -> None:
        self.recording, self.trials, self.options = recording, trials, options
        self.named_already = bool((recording.trials["image"] != "").any())
        self.variables = pd.DataFrame([trial.variables for trial in trials], dtype=object)
        self.onset, self.offset = self._pattern("onset"), self._pattern("offset")
        pictures = [picture for trial in trials for picture in trial.pictures]
        self.free_text = all(picture.free_text for picture in pictures)
        shown = Counter(name for trial in trials for name in {p.name for p in trial.pictures})
        always = {name for name, count in shown.items() if count > max(0.8 * len(trials), 1)}
        chosen = self.variable("image")
        # Otherwise a variable names the stimulus only in trials that load no picture.
        self.by_variable = bool(chosen) or self.free_text or always == set(shown)
        needed = self.by_variable or not all(trial.pictures for trial in trials)
        self.naming = chosen or (self._naming_variable() if needed else None)
        varies = self.naming and self.variables[self.naming].nunique() > 1
        # A picture in nearly every trial, beside others that change, is a cross or a mask.
        beside = sum(any(p.name not in always for p in trial.pictures) for trial in trials)
        self.cues = always if varies or beside > len(trials) / 2 else set()
        if self.cues:
            cues = listed(sorted(self.cues))
            recording.notes.append(f"{cues} recurs beside the stimuli, and is not read as one.")

    def variable(self, role: str) -> str | None:
        """The variable that the user has named for `role`."""
        wanted = column_key(self.options.columns.get(role, ""))
        if not wanted or f"column {role}" in self.recording.used:
            return None
        if found := [name for name in self.variables if column_key(name) == wanted]:
            self.recording.used.add(f"column {role}")
            return str(found[0])
        raise MissingSettingError(
            f"{self.recording.source} has no variable {self.options.columns[role]}; its variables "
            f"are {listed(list(self.variables), 40) or 'none'}"
        )

    def showings(self, trials: list[LoggedTrial]) -> list[Showing]:
        limits = [*(min(trial.openers.values()) for trial in trials[1:]), math.inf]
        return [s for trial, end in zip(trials, limits, strict=False) for s in self._of(trial, end)]

    def ask_about_other_screens(self, showings: list[Showing]) -> None:
        """Refuse if most trials have a message that may begin another screen."""
        inner: Counter[str] = Counter()
        for showing in showings:
            if not all(showing.marked):
                first, last = showing.start + SHORTEST_SCREEN_MS, showing.end - SHORTEST_SCREEN_MS
                inner.update(
                    _kind(text)
                    for time, text in showing.messages
                    if first < time < last and self._may_change_screen(text, showing)
                )
        # One that comes many times in a trial counts frames, or the like.
        if not any(len(showings) / 2 <= count <= 3 * len(showings) for count in inner.values()):
            return
        named = any(s.picture.name for s in showings) or self.named_already
        if named or self.options.image or self.onset or self.offset:
            raise self._question()
        self.recording.notes.append(
            "No stimulus is named, so each trial is read whole. --onset and --offset choose a "
            f"part of it, by these messages: {self._recurring()}."
        )

    def _may_change_screen(self, text: str, showing: Showing) -> bool:
        if re.search(FILE_NAME, text, re.I) and not _SCREEN.search(text):
            return False
        if showing.marked[0]:
            return bool(_SCREEN.search(text)) and not _RESPONSE.search(_SCREEN.split(text)[0])
        return bool(_SCREEN.search(text)) or not _RESPONSE.search(text)

    def _of(self, trial: LoggedTrial, limit: float) -> list[Showing]:
        first, opened = trial.openers.get("start", -math.inf), max(trial.openers.values())
        begin = opened if opened > first + SAME_MOMENT_MS else first
        end = min([limit, *(t for t in trial.times(CLOSER) if t > begin)])
        end = min(end, max(trial.times(_END), default=math.inf))
        pictures = self._stimuli(trial)
        onsets = self._onsets(trial, pictures, begin, end)
        starts = [begin, *trial.times(_START)[1:]] if onsets is None else onsets
        if onsets is None and len(starts) > 1 and pictures[0].name:
            raise self._question()
        showings = []
        for start, following in zip(starts, [*starts[1:], end], strict=False):
            picture = self._nearest(pictures, start)
            offsets = self._offsets(trial, picture, start, onsets is not None)
            stop = min([following, *(t for t in trial.times(_END) if t > start), *offsets])
            marked = onsets is not None, bool(offsets) or following < end
            showings.append(Showing(start, stop, picture, trial.variables, marked, trial.messages))
        return showings

    def _stimuli(self, trial: LoggedTrial) -> list[Picture]:
        """The trial's pictures; one that is only named has no time."""
        pictures: list[Picture] = []
        for picture in trial.pictures:
            repeated = pictures and pictures[-1].name == picture.name
            if picture.free_text == self.free_text and not (repeated or picture.name in self.cues):
                pictures.append(picture)
        name = trial.variables.get(self.naming, "") if self.naming else ""
        if name and (self.by_variable or not pictures):
            same = [p for p in pictures if name_forms(p.name)[3] == name_forms(name)[3]]
            return same[:1] or [Picture(math.nan, name)]
        return pictures or [Picture(math.nan, "")]

    def _onsets(
        self, trial: LoggedTrial, pictures: list[Picture], begin: float, end: float
    ) -> list[float] | None:
        if self.onset:
            return _moments([time for time in trial.times(self.onset) if time < end])
        shown = _moments([p.time for p in pictures if begin - SAME_MOMENT_MS <= p.time < end])
        if len(shown) > 1 or (shown and pictures[0].is_video):
            return shown
        marks = _moments([time for time in trial.times(ONSET) if time < end])
        if len(marks) > 1 and not shown:
            if pictures[0].name:
                raise self._question()
            return None
        if marks:
            return [min(marks, key=lambda time: abs(time - shown[0]))] if shown else marks
        # Scripts also log the picture as the trial ends, as a backdrop for all of it.
        cleared = shown and any(time > shown[0] + SAME_MOMENT_MS for time in trial.times(OFFSET))
        if shown and (cleared or end - shown[0] > min(500.0, (end - begin) / 4)):
            return shown
        return None

    def _offsets(self, trial: LoggedTrial, own: Picture, start: float, marked: bool) -> list[float]:
        if self.offset:
            return [time for time in trial.times(self.offset) if time > start]
        if not (marked or own.time <= start):
            return []
        loads = [p.time for p in trial.pictures if p.name == own.name and not p.free_text]
        cleared = [
            time
            for time, text in trial.messages
            if OFFSET.match(text)
            # Clearing the screen also prepares to draw the same picture again.
            and not (text.startswith("!V") and any(0 <= t - time < SAME_MOMENT_MS for t in loads))
        ]
        cues = [picture.time for picture in trial.pictures if picture.name in self.cues]
        return [time for time in (*cleared, *cues) if time > start + SAME_MOMENT_MS]

    def _nearest(self, pictures: list[Picture], start: float) -> Picture:
        if len(pictures) == 1:
            return pictures[0]
        nearest, rival = sorted(pictures, key=lambda picture: abs(picture.time - start))[:2]
        if abs(nearest.time - rival.time) < SAME_MOMENT_MS:
            raise MissingSettingError(
                f"{self.recording.source} shows {nearest.name} and {rival.name} at once; name the "
                "variable that holds the stimulus with --column image=NAME (its variables are "
                f"{listed(list(self.variables), 40) or 'none'})"
            )
        return nearest

    def _naming_variable(self) -> str | None:
        if self.named_already:
            return None
        names = [str(name) for name in self.variables]
        usual = [name for name in names if column_key(name) in PLAIN.keys("image")]
        files = [
            name
            for name in names
            if self.variables[name].str.fullmatch(FILE_NAME, case=False, na=False).any()
        ]
        found = [name for name in files if name in usual] or files
        found = [name for name in found if self.variables[name].nunique() > 1] or found
        if len(found) > 1:
            raise MissingSettingError(
                f"{self.recording.source} names files in the variables {listed(found)}; say which "
                f"is the stimulus, such as --column image={found[0]}"
            )
        pictured = any(trial.pictures for trial in self.trials)
        return next(iter(found or ([] if pictured else usual)), None)

    def _pattern(self, option: str) -> re.Pattern[str] | None:
        """The user's message: as whole words if it occurs so, or else as any part of a message."""
        if not (wanted := getattr(self.options, option)):
            return None
        words = r"\s+".join(map(re.escape, wanted.split()))
        for form in (f"{words}$", rf"(?i).*(?<!\w){words}(?!\w)", f"(?i).*{words}"):
            if any(trial.times(re.compile(form)) for trial in self.trials):
                self.recording.used.add(option)
                return re.compile(form)
        raise ValueError(
            f"{self.recording.source} has no message {wanted!r} for --{option}; those that recur "
            f"in its trials are {self._recurring()}"
        )

    def _recurring(self) -> str:
        kinds = Counter(
            kind
            for trial in self.trials
            for kind in dict.fromkeys(_kind(text) for _, text in trial.messages)
        )
        return listed([kind for kind, count in kinds.items() if count >= len(self.trials) / 2], 30)

    def _question(self) -> MissingSettingError:
        return MissingSettingError(
            f"{self.recording.source}: its trials have several screens, and nothing says which is "
            "the stimulus; give --onset MESSAGE and --offset MESSAGE (START and END stand for the "
            f"whole recording). These messages recur: {self._recurring()}"
        )


def _kind(text: str) -> str:
    """A message without what changes from trial to trial."""
    if _START.match(text):
        return text
    if opener := OPENER.match(text):
        return opener[0]
    return re.split(r"\s+(?:-?\d|\S+\.\w)|_?\d+$", text)[0][:40] or text[:40]


def _moments(times: list[float]) -> list[float]:
    """The first time of each group that follow each other at once."""
    ordered = np.sort(times)
    return ordered[np.diff(ordered, prepend=-math.inf) > SAME_MOMENT_MS].tolist()
