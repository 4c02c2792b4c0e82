"""What every format is read into, and what a user can say about a file."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from gazeforage.evaluation.recordings.account import Account
from gazeforage.evaluation.recordings.geometry import Geometry

PLAIN_TABLE = "table"
UNNAMED_IMAGE = "trial "
REPEAT_SUFFIX = r"(?: \((?:viewing|repeat) \d+\))+$"
IMAGE_COLUMNS = ["width", "height", "pixels_per_degree"]
FIXATION_COLUMNS = ["image", "observer", "index", "x", "y", "onset_ms", "duration_ms"]
SCANPATH = ["image", "observer"]
SCANPATH_NUMBER = "scanpath_number"  # keeps the records of a file apart, and is no trial's label
VIEWING_TIME = "viewing_time_ms"
# Where a stimulus was on the screen: its top left corner or, if `centred` is 1, its middle.
PLACE_COLUMNS = ["place_x", "place_y", "centred", "shown_width", "shown_height"]
VIDEO_SUFFIX = "avi|m4v|mkv|mov|mp4|mpe?g|webm|wmv|xvd"
VIDEO_FILE = rf"(?i)\.(?:{VIDEO_SUFFIX})$"
STIMULUS_SUFFIX = f"bmp|gif|jpe?g|png|tiff?|webp|{VIDEO_SUFFIX}"

ROLES = (
    *FIXATION_COLUMNS[:5],
    "trial",
    "onset",
    "duration",
    "end",
    "event",
    "eye",
    "valid",
    "message",
)
CHOICES = {
    "eye": (None, "left", "right"),
    "detector": (None, "adaptive", "acceleration"),
    "origin": (None, "top-left", "bottom-left", "centre"),
    "time_unit": (None, "s", "ms", "us", "ns"),
    "first_is": (None, "onset", "after"),
}


class NoRecordingError(ValueError):
    """A file holds something other than gaze, such as a summary."""


@dataclass(frozen=True)
class ReadOptions:
    """What a file does not say itself. An option that would have no effect is refused.

    Parameters
    ----------
    columns
        The file's column for a role: image, observer, trial, index, x, y, onset, duration, end,
        event, eye, valid or message. In a log of messages, image and observer name a variable.
    image, observer
        The stimulus and the observer of a file that names none.
    eye
        "left" or "right". By default, each trial's better-tracked eye is used.
    detector
        "adaptive" or "acceleration": find fixations in the raw samples, even where the tracker has
        marked its own.
    origin
        "top-left", or with y pointing up, "bottom-left" or "centre".
    fractions, percent
        Positions run from 0 to 1, or to 100, across the screen or else the image.
    time_unit
        "s", "ms", "us" or "ns", for columns of times whose names give no unit, or a wrong one.
    first_is
        Whether each scanpath begins with the fixation at "onset", or "after" it.
    onset, offset
        The messages that mark when a stimulus appears and disappears.
    trust_positions
        Accept positions that seem to be in another frame or scale than their images.

    Examples
    --------
    >>> options = ReadOptions(columns={"observer": "vp"}, onset="SHOW_PICTURE")
    """

    columns: Mapping[str, str] = field(default_factory=dict)
    image: str | None = None
    eye: str | None = None
    detector: str | None = None
    origin: str | None = None
    fractions: bool = False
    time_unit: str | None = None
    first_is: str | None = None
    onset: str | None = None
    offset: str | None = None
    observer: str | None = None
    percent: bool = False
    trust_positions: bool = False

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                valid = ", ".join(map(str, choices[1:]))
                raise ValueError(f"{name} must be one of {valid}, not {getattr(self, name)!r}")
        if unknown := set(self.columns) - set(ROLES):
            raise ValueError(f"{unknown.pop()!r} is not a column's role; use {', '.join(ROLES)}")
        if self.fractions and self.percent:
            raise ValueError("give either --fractions or --percent")


@dataclass
class Recording:
    """One file's gaze, on its way from the file's own terms to numbered fixations on images.

    `rows` are raw `samples` or else fixations, labelled by their lines. They have trial, x and y,
    and may have onset_ms, duration_ms, index, `gap` (no saccade leads to this one) and `blink` (the
    row only marks when the eye was lost). `trials` and `values` are indexed by trial. The first has
    image and observer ("" if unknown) and may have `IMAGE_COLUMNS` and `PLACE_COLUMNS`; the second
    has what else holds for a trial. Rows go only through `leave_out`, so that all are counted.
    """

    source: str
    format: str
    rows: pd.DataFrame
    trials: pd.DataFrame
    account: Account
    values: pd.DataFrame = field(default_factory=pd.DataFrame)
    samples: bool = False
    first_index: int = 0
    on_screen: bool = True
    fractions: bool = False
    origin: str = "top-left"
    simulated: bool = False
    numbered: bool = False  # by us, so that index 0 is known to be the fixation at onset
    names_are_paths: bool = False  # on the computer that ran the experiment
    session: str = ""  # what the exports of one recording share, if not their observer
    geometry: Geometry = field(default_factory=Geometry)
    dropped: Counter[str] = field(default_factory=Counter)
    unread: pd.DataFrame | None = None  # a table's other columns, if it lacks observer or image
    named_by_file: bool = False  # since it names no observer itself
    methods: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # in which {file} stands for the source
    used: set[str] = field(default_factory=set)  # the options that had an effect

    def leave_out(self, unwanted: np.ndarray | pd.Series, reason: str) -> None:
        unwanted = np.asarray(unwanted, bool)
        if not unwanted.any():
            return
        blinks = int(self.rows["blink"][unwanted].sum()) if "blink" in self.rows else 0
        self.account.count("blinks", blinks)
        if self.samples:
            self.account.count(f"samples {reason}", unwanted.sum() - blinks)
        else:
            self.dropped += Counter({reason: int(unwanted.sum()) - blinks})
        self.rows = self.rows[~unwanted]

    def leave_out_trials(self, unwanted: pd.Series, reason: str) -> None:
        self.leave_out(self.by_row(unwanted), reason)
        self.trials = self.trials[~unwanted]

    def by_row(self, values: pd.Series | pd.DataFrame) -> np.ndarray:
        """The values of each row's trial."""
        return values.to_numpy()[values.index.get_indexer(self.rows["trial"])]

    def keep_one_eye(self, eyes: np.ndarray, wanted: str | None) -> None:
        """Keep the `wanted` eye, or else each trial's better-tracked one. `eyes` are l, r or ''."""
        codes, names = pd.factorize(eyes, sort=True)
        if wanted and set(names) & {"l", "r"}:
            if wanted[0] not in names:
                raise NoRecordingError(f"{self.source} has no data of the {wanted} eye")
            self.used.add("eye")
            unwanted = eyes != wanted[0]
        else:
            trial, trials = pd.factorize(self.rows["trial"])
            counts = np.zeros((len(trials), max(len(names), 1)))
            np.add.at(counts, (trial, codes), self.rows["x"].notna().to_numpy())
            unwanted = codes != counts.argmax(axis=1)[trial]
        unwanted = unwanted & (eyes != "")
        for letter, eye in (("l", "the left eye"), ("r", "the right eye"), ("b", "both eyes")):
            these = unwanted & (eyes == letter)
            self.leave_out(these, f"of {eye}")
            eyes, unwanted = eyes[~these], unwanted[~these]


def fixation_centres(fixations: pd.DataFrame, samples: pd.DataFrame) -> pd.DataFrame:
    """The fixations, each at the median of its samples, which are in the order of time."""
    samples = samples[samples[["x", "y"]].notna().all(axis=1) & samples[["x", "y"]].any(axis=1)]
    gaze, onset = samples[["x", "y"]].to_numpy(), fixations["onset_ms"]
    edges = np.c_[onset, onset + fixations["duration_ms"]] - 1e-6
    centres = [
        np.median(gaze[start:stop], axis=0) if stop > start else (np.nan, np.nan)
        for start, stop in np.searchsorted(samples["onset_ms"], edges)
    ]
    x, y = np.array(centres, float).reshape(-1, 2).T
    return fixations.assign(x=x, y=y)


def short_names(paths: Iterable[str]) -> dict[str, str]:
    """Files' names, with as many of their folders as it takes to keep any two apart."""
    parts = {path: re.split(r"[/\\]+", path) for path in paths}
    steps = {
        path: tuple(part for part in own if part not in (".", "..")) for path, own in parts.items()
    }
    distinct, depth = set(steps.values()), 1
    while len({own[-depth:] for own in distinct}) < len(distinct):
        depth += 1
    return {path: "/".join(own[-depth:]) for path, own in steps.items()}
