"""Eye tracking in the Brain Imaging Data Structure: a physio file and the files beside it."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gazeforage.evaluation.recordings.account import Account
from gazeforage.evaluation.recordings.formats import cells
from gazeforage.evaluation.recordings.formats.eyelink import screen_size
from gazeforage.evaluation.recordings.formats.messages import Message, Picture, eyelink_message
from gazeforage.evaluation.recordings.formats.recording import (
    NoRecordingError,
    ReadOptions,
    Recording,
    fixation_centres,
)
from gazeforage.evaluation.recordings.formats.screens import (
    Showing,
    cut_by_messages,
    cut_into_showings,
)
from gazeforage.evaluation.recordings.formats.times import FIXATION_MS
from gazeforage.evaluation.recordings.geometry import Geometry
from gazeforage.io.delimited import Table, column_key, read_header, read_rows, read_text

SUFFIX = "_physio.tsv.gz"
_ORIGINS = {"top left": "top-left", "bottom left": "bottom-left", "center center": "centre"}
_GAZE = ("timestamp", "x_coordinate", "y_coordinate")


def read_bids(path: Path, options: ReadOptions) -> Recording:
    try:
        return _Run(path).read(options)
    except (KeyError, IndexError, TypeError, AttributeError, ZeroDivisionError) as error:
        raise ValueError(
            f"{path}: its JSON sidecars lack a field or give it wrongly ({error}); "
            "check them with the BIDS validator"
        ) from None


class _Run:
    def __init__(self, path: Path) -> None:
        self.path, self.account = path, Account()
        self.name = path.name.removesuffix(SUFFIX).partition("_recording-")[0]
        self.about = self._metadata("physio")

    def read(self, options: ReadOptions) -> Recording:
        path, about = self.path, self.about
        if about.get("PhysioType", "eyetrack") != "eyetrack" or _GAZE[1] not in about["Columns"]:
            raise NoRecordingError(f"{path} is no recording of gaze")
        units = str(about.get("x_coordinate", {}).get("Units", "pixel"))
        if not units.lower().startswith(("pix", "px")):
            raise ValueError(f"{path} gives gaze in {units}; only pixels on a screen can be read")
        eye = str(about.get("RecordedEye", "")).lower()
        if options.eye and eye and options.eye != eye:
            raise NoRecordingError(f"{path} has no data of the {options.eye} eye")
        samples = self._samples()
        fixations, messages = self._events(samples, options)
        geometry, origin = self._screen()
        recording = Recording(
            str(path),
            "BIDS",
            (samples if fixations is None else fixations).assign(trial=0),
            pd.DataFrame({"image": [""], "observer": self.name.partition("_")[0]}),
            self.account,
            samples=fixations is None,
            origin=origin,
            session=self.name,
            geometry=geometry,
            used={"eye"} if eye else set(),
        )
        showings = None if options.onset or options.offset else self._showings()
        if showings:
            cut_into_showings(recording, {0: showings})
        else:
            first = min(samples["onset_ms"].iloc[0], recording.rows["onset_ms"].min())
            messages = [Message(first, "START"), *messages]
            cut_by_messages(recording, {0: messages}, options)
        return recording

    def _samples(self) -> pd.DataFrame:
        table = self._headless(self.path, self.about["Columns"], _GAZE)
        table.require(*_GAZE)
        stamps, x, y = (table.numbers(column) for column in _GAZE)
        table.refuse(~(np.diff(stamps, prepend=-np.inf) >= 0), _GAZE[0], "is empty or out of order")
        step = np.median(np.diff(stamps)) if len(stamps) > 1 else 0
        if not 0 < (ticks_per_s := step * self.about["SamplingFrequency"]) < np.inf:
            raise ValueError(f"{self.path} has too few samples, or no positive SamplingFrequency")
        self.ms_per_tick = 1000 / 1000.0 ** round(np.log10(ticks_per_s) / 3)
        start_s = float(np.ravel(self.about.get("StartTime", 0))[0])
        # eye2bids gives the tracker's first timestamp, not the delay after the run's start.
        start_s = 0 if abs(start_s - stamps[0]) < 1000 < stamps[0] else start_s
        self.zero = stamps[0] - 1000 * start_s / self.ms_per_tick
        onset = (stamps - self.zero) * self.ms_per_tick
        return pd.DataFrame({"onset_ms": onset, "x": x, "y": y}, table.cells.index)

    def _events(
        self, samples: pd.DataFrame, options: ReadOptions
    ) -> tuple[pd.DataFrame | None, list[Message]]:
        """The tracker's fixations and blinks, if they are to be used, and the messages."""
        path = self.path.with_name(self.path.name.replace(SUFFIX, "_physioevents.tsv.gz"))
        if not path.is_file():
            return None, []
        about = self._metadata("physioevents")
        # Older versions of eye2bids call the first column after the one that it refers to.
        names = ["onset" if name == _GAZE[0] else name for name in about["Columns"]]
        table = self._headless(path, names, names)
        table.require("onset")
        onset = table.numbers("onset")
        stamped = _GAZE[0] in (about.get("OnsetSource"), about.get("ForeignIndexColumn"))
        stamped |= names != about["Columns"]
        onset = (onset - self.zero) * self.ms_per_tick if stamped else 1000 * onset
        messages = []
        if "message" in table:
            logged = ~cells.is_empty(table, "message") & np.isfinite(onset)
            texts = table.rows(logged).text("message")
            messages = list(map(eyelink_message, onset[logged], texts))
        kind = np.full(len(onset), cells.OTHER_EVENT)
        if "trial_type" in table and "duration" in table and len(onset):
            kind = cells.meanings(table, "trial_type", cells.event_kind)
        if options.detector or cells.FIXATION not in kind:
            self.account.count("events and messages", len(onset))
            return None, messages
        duration = table.numbers("duration")
        # The standard says seconds, but its own example and eye2bids give milliseconds.
        in_ms = np.nanmedian([*duration[kind == cells.FIXATION], 0]) > FIXATION_MS[0]
        blink = kind == cells.BLINK
        if "blink" in table:
            blink |= (kind != cells.FIXATION) & cells.is_true(table, "blink")
        rows = pd.DataFrame(
            {"onset_ms": onset, "duration_ms": duration * (1 if in_ms else 1000), "blink": blink},
            table.cells.index,
        )
        rows = rows[blink | (kind == cells.FIXATION)].dropna()
        self.account.count("other events and messages", len(onset) - len(rows))
        self.account.count("samples", len(samples))
        return fixation_centres(rows, samples), messages

    def _showings(self) -> list[Showing]:
        """One for each event with a stim_file."""
        path = self.path.with_name(f"{self.name}_events.tsv")
        if not path.is_file():
            return []
        self.account.files.append(str(path))
        needed = ["onset", "duration", "stim_file"]
        header = read_header(path, needed)
        if "stim_file" not in header:
            return []
        events = read_rows(header, needed, optional=list(header.cells))
        events.require(*needed)
        events = events.rows(~cells.is_empty(events, "stim_file"))
        onset, lasts = (1000 * events.numbers(name) for name in needed[:2])
        events.refuse(np.isnan(onset), "onset", "is empty; fill it in")
        following = np.append(np.sort(onset), np.inf)[
            np.searchsorted(np.sort(onset), onset, "right")
        ]
        ends = np.where(lasts > 0, onset + lasts, following)
        texts = pd.DataFrame({key: events.text(key) for key in events.cells}).replace("n/a", "")
        values = texts.drop(columns=needed).to_dict("index").values()
        return [
            Showing(start, end, Picture(start, name), row)
            for start, end, name, row in zip(onset, ends, texts["stim_file"], values, strict=True)
        ]

    def _screen(self) -> tuple[Geometry, str]:
        screen = self._metadata("events").get("StimulusPresentation", {})
        origin = " ".join(screen.get("ScreenOrigin") or ["top", "left"])
        if origin not in _ORIGINS:
            raise ValueError(f"{self.path}: ScreenOrigin {origin} cannot be read; use top left")
        pixels, size, distance = (
            None if (value := screen.get(name)) in (None, "n/a") else np.ravel(value).astype(float)
            for name in ("ScreenResolution", "ScreenSize", "ScreenDistance")
        )
        try:
            return Geometry(
                screen_px=None if pixels is None else screen_size(*pixels.tolist()),
                screen_cm=None if size is None else tuple(_in_cm(size).tolist()),
                distance_cm=None if distance is None else float(np.linalg.norm(_in_cm(distance))),
            ), _ORIGINS[origin]
        except ValueError as error:
            raise ValueError(f"{self.path}: in its sidecars, {error}") from None

    def _metadata(self, suffix: str) -> dict[str, Any]:
        """The sidecars that apply, the nearer and more specific ones taking precedence."""
        entities = set(self.path.name.split("_")[:-1])
        merged: dict[str, Any] = {}
        for folder in self.path.absolute().parents[:4]:
            for file in sorted(folder.glob(f"*{suffix}.json"), key=lambda file: -len(file.name)):
                *own, last = file.stem.split("_")
                if last == suffix and set(own) <= entities:
                    self.account.files.append(str(file))
                    try:
                        merged = json.loads(read_text(file)) | merged
                    except (json.JSONDecodeError, TypeError) as error:
                        raise ValueError(f"{file} is no JSON object ({error}); mend it") from None
            if (description := folder / "dataset_description.json").exists():
                self.account.files.append(str(description))
                break
        return merged

    def _headless(self, path: Path, names: list[str], wanted: Any) -> Table:
        keys = [column_key(name) for name in names]
        header = Table(path, pd.DataFrame(columns=keys, dtype=str), tuple(names), separator="\t")
        table = read_rows(header, [column_key(name) for name in wanted])
        self.account.rows += len(table.cells) + table.skipped
        self.account.count("headers, totals and other text", table.skipped)
        if path != self.path:
            self.account.files.append(str(path))
        return table


def _in_cm(lengths: np.ndarray) -> np.ndarray:
    """The standard says metres; eye2bids's example gives centimetres."""
    return lengths if np.linalg.norm(lengths) > 10 else 100 * lengths
