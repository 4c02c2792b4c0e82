"""Reading many files as one study: each is used once, or is named with the reason why not."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from gazeforage.evaluation.recordings.account import Account, counted, listed
from gazeforage.evaluation.recordings.conversion import name_trials
from gazeforage.evaluation.recordings.files import readers
from gazeforage.evaluation.recordings.formats.recording import (
    PLAIN_TABLE,
    UNNAMED_IMAGE,
    NoRecordingError,
    ReadOptions,
    Recording,
    short_names,
)
from gazeforage.evaluation.recordings.geometry import MissingSettingError
from gazeforage.io.names import name_forms

# Words that tell one export of a recording from another, and not one person from another.
_EXPORT_WORDS = re.compile(
    r"(?i)(?<![a-z])(all_gaze|gaze(_positions)?|fixations?|samples|events|raw|surfaces|exports?|"
    r"on_surface_.*)(?![a-z])"
)
MIN_SHARED_FIXATIONS = 8  # that two files do not have in common by chance


@dataclass
class _Part:
    """A file, or a sheet, with its recording or the reason why it cannot be used."""

    path: Path
    sheet: str = ""
    recording: Recording | None = None
    error: Exception | None = None
    samples: bool = False
    person: tuple[str, ...] = ()  # its path without the words for kinds of export

    @property
    def name(self) -> str:
        return str(self.path) + f", sheet {self.sheet}" * bool(self.sheet)

    @property
    def stem(self) -> str:
        return self.sheet or Path(self.path.name.removesuffix(".gz")).stem


def gather(
    files: list[Path],
    passed_over: dict[str, str],
    options: ReadOptions,
    convert: Callable[[Recording], None],
) -> Recording:
    """Read the files, `convert` each recording to fixations, and join those."""
    parts = [part for path in files for part in _read(path, options, convert)]
    root = os.path.commonpath([path.absolute().parent for path in files])
    for part in parts:
        folders = part.path.absolute().parent.relative_to(root).parts
        book = (part.path.stem,) if part.sheet else ()
        names = (_EXPORT_WORDS.sub("", name).strip(" _-.") for name in (*folders, *book, part.stem))
        part.person = tuple(filter(None, names))
    _name_observers([part for part in parts if part.recording])
    _pass_over_repeats(parts)

    usable = [part.recording for part in parts if part.recording and not part.error]
    errors = [part.error for part in parts if part.error]
    for error in sorted(errors, key=lambda error: isinstance(error, NoRecordingError)):
        if isinstance(error, MissingSettingError) or not usable:
            raise error
    recording = join(usable)
    account = recording.account
    beside = {os.path.abspath(file) for file in account.files}  # noqa: PTH100
    reasons = {part.name: _reason(part) for part in parts if part.error} | passed_over
    account.passed_over = {
        name: reason
        for name, reason in reasons.items()
        if os.path.abspath(name) not in beside  # noqa: PTH100
    }
    account.files = list({os.path.abspath(file): file for file in account.files}.values())  # noqa: PTH100
    recording.notes += _passed_over_notes(account.passed_over)
    return recording


def _read(path: Path, options: ReadOptions, convert: Callable[[Recording], None]) -> list[_Part]:
    try:
        sheets = readers(path, options)
    except (ValueError, OSError) as error:
        return [_Part(path, error=error)]
    parts = [_Part(path, sheet) for sheet in sheets]
    for part in parts:
        try:
            recording = sheets[part.sheet]()
            recording.account.files.insert(0, part.name)
            name_trials(recording, options)
            part.recording, part.samples = recording, recording.samples
            convert(recording)
        except (ValueError, OSError) as error:
            part.error = error.with_traceback(None)  # which would hold on to the file's rows
    return parts


def _name_observers(parts: list[_Part]) -> None:
    """Call a file's observer, if it names none, by as much of its path as tells people apart."""
    people = {part.person for part in parts}
    stems_differ = len({person[-1:] for person in people}) == len(people)
    for part in parts:
        assert part.recording
        label = "/".join(part.person[-1:] if stems_differ else part.person)
        observers = part.recording.trials["observer"]
        part.recording.named_by_file = bool((observers == "").all())
        if part.recording.named_by_file and part.recording.format.startswith(PLAIN_TABLE):
            part.recording.notes.append("{file}: no observer column, so a file is one observer.")
        label = label if label and len(parts) > 1 else part.stem
        part.recording.trials = part.recording.trials.assign(
            observer=observers.mask(observers == "", label)
        )


def _pass_over_repeats(parts: list[_Part]) -> None:
    """Leave out second exports of a recording, and tables of places among real recordings."""
    read = [(part, part.recording) for part in parts if part.recording]
    if len(read) < 2:
        return
    # A tracker's own fixations come first, on named stimuli, and then the better-tracked eye.
    read.sort(
        key=lambda pair: (
            pair[0].samples,
            pair[1].format == PLAIN_TABLE,
            _unnamed(pair[1].trials["image"]).all(),
            -len(pair[1].rows),
            pair[1].account.rows,
        )
    )
    seen = _Seen()
    tracked = any(recording.format != PLAIN_TABLE for _, recording in read)
    for part, recording in read:
        untimed = not recording.rows.filter(like="_ms").notna().any(axis=None)
        if tracked and untimed and recording.named_by_file and recording.format == PLAIN_TABLE:
            part.error = NoRecordingError(
                f"{part.name} has positions but no times, unlike the rest"
            )
            continue
        earlier = seen.earlier_exports(part, recording)
        if len(earlier) and earlier.notna().all():
            part.error = NoRecordingError(
                f"{part.name} holds the same recording as {earlier.iloc[0]}"
            )
        elif not part.error:
            recording.leave_out_trials(earlier.notna(), "that another file holds too")
            seen.add(part, recording)


class _Seen:
    """The trials of the files that are used, by who made them and by their very positions."""

    def __init__(self) -> None:
        self._exports: dict[str, dict[object, tuple[str, set[str]]]] = defaultdict(dict)
        self._scanpaths: dict[bytes, tuple[str, str, str]] = {}

    def add(self, part: _Part, recording: Recording) -> None:
        kind = self._kind(part, recording)
        for _, who, image, name, places in self._trials(part, recording):
            self._exports[who].setdefault(kind, (part.name, set()))[1].add(image)
            self._scanpaths[places] = part.name, image, name

    def earlier_exports(self, part: _Part, recording: Recording) -> pd.Series:
        """For each trial, the file that holds it already, if any."""
        kind = self._kind(part, recording)
        by_person, by_places = {}, {}
        for trial, who, image, name, places in self._trials(part, recording):
            for other, (file, images) in self._exports[who].items():
                if other != kind and (not image or images & {image, ""}):
                    by_person[trial] = file
            file, other_image, other_name = self._scanpaths.get(places, ("", "", ""))
            if (
                places
                and file
                and len({image, other_image} - {""}) < 2 > len({name, other_name} - {""})
            ):
                by_places[trial] = file
        if recording.rows["trial"].isin(by_places).sum() < MIN_SHARED_FIXATIONS:
            by_places = {}
        return pd.Series(by_places | by_person, recording.trials.index, dtype=object)

    @staticmethod
    def _kind(part: _Part, recording: Recording) -> object:
        """What differs between two exports of one recording, and not between two sessions."""
        if recording.session:
            return part.name
        if not recording.named_by_file:
            return recording.format
        return recording.format, *_EXPORT_WORDS.findall(part.name), part.path.suffix

    @staticmethod
    def _trials(part: _Part, recording: Recording) -> list[tuple[int, str, str, str, bytes]]:
        """Each trial's number, who made it, its image and stated observer or "", and its places."""
        trials = recording.trials
        images = trials["image"].mask(_unnamed(trials["image"]), "")
        stems = {image: name_forms(image)[3] for image in images.unique()}
        members = {} if part.error else recording.rows.groupby("trial").indices
        points = recording.rows[["x", "y"]].to_numpy().round() + 0.0
        return [
            (
                trial,
                recording.session or observer,
                stems[image],
                "" if recording.named_by_file else observer,
                points[members.get(trial, [])].tobytes(),
            )
            for trial, observer, image in zip(trials.index, trials["observer"], images, strict=True)
        ]


def _unnamed(images: pd.Series) -> pd.Series:
    return images.str.fullmatch(UNNAMED_IMAGE + r"\d+").astype(bool)


def _reason(part: _Part) -> str:
    return str(part.error).removeprefix(part.name).lstrip(":, ")


def _passed_over_notes(passed_over: dict[str, str]) -> list[str]:
    by_reason = defaultdict(list)
    for name, reason in passed_over.items():
        by_reason[reason].append(name)
    return [
        f"Passed over: {names[0]} ({reason})."
        if len(names) == 1
        else f"Passed over: {counted(len(names), 'file')}, {listed(names)} (each {reason})."
        for reason, names in by_reason.items()
    ]


def join(recordings: list[Recording]) -> Recording:
    """One recording of all the trials, each of which keeps a number of its own."""
    starts = np.cumsum([0, *(recording.trials.index.max() + 1 for recording in recordings)])
    paths = [name for r in recordings if r.names_are_paths for name in r.trials["image"].unique()]
    short = short_names(paths)
    rows, trials, values = [], [], []
    account, dropped, notes = Account(), Counter[str](), defaultdict[str, list[str]](list)
    for recording, start in zip(recordings, starts, strict=False):
        own = recording.trials
        if recording.names_are_paths:
            own = own.assign(image=own["image"].map(short), path=own["image"])
        rows.append(recording.rows.assign(trial=recording.rows["trial"] + start))
        trials.append(own.set_axis(own.index + start))
        values.append(recording.values.reindex(own.index).set_axis(own.index + start))
        account.add(recording.account)
        dropped += recording.dropped
        for note in recording.notes:
            notes[note].append(recording.source)
    return Recording(
        recordings[0].source if len(recordings) == 1 else f"{len(recordings)} recordings",
        recordings[0].format,
        pd.concat(rows, ignore_index=True),
        pd.concat(trials),
        account,
        pd.concat([table.dropna(axis=1, how="all") for table in values]),
        simulated=all(recording.simulated for recording in recordings),
        dropped=dropped,
        notes=[note.replace("{file}", listed(files, 3)) for note, files in notes.items()],
        methods=list(dict.fromkeys(method for r in recordings for method in r.methods)),
        used=set().union(*(recording.used for recording in recordings)),
    )
