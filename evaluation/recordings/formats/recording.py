"""What every format is read into, and how its fixations are numbered."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from gazeforage.evaluation.recordings.geometry import Geometry

# The largest saccades on a screen take about 100 ms. In a longer pause something went unrecorded.
MAX_PAUSE_MS = 150.0
PLAIN_TABLE = "table"
VIDEO_FILE = r"(?i)\.(?:avi|m4v|mkv|mov|mp4|mpe?g|webm|wmv|xvd)$"
UNNAMED_IMAGE = "trial "
REPEAT_SUFFIX = r" \(viewing \d+\)$"
IMAGE_COLUMNS = ["width", "height", "pixels_per_degree"]
FIXATION_COLUMNS = ["image", "observer", "index", "x", "y", "onset_ms", "duration_ms"]
SCANPATH = ["image", "observer"]
VIEWING_TIME = "viewing_time_ms"
TRIAL = ["image", "observer", "trial"]

CHOICES = {
    "eye": (None, "left", "right"),
    "detector": (None, "adaptive", "acceleration"),
    "origin": (None, "top-left", "bottom-left", "centre"),
    "first_is": (None, "onset", "after"),
    "time_unit": (None, "s", "ms", "us"),
}


@dataclass(frozen=True)
class ReadOptions:
    """What a file does not say itself.

    `columns` maps roles (image, observer, trial, index, x, y, onset, duration, end) to the file's
    column names. `image` names the stimulus of the whole file. A `detector` finds fixations in the
    raw samples even where the tracker has marked its own. `fractions` says that positions run from
    0 to 1 across the screen; with an `origin` other than top-left, y points up.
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

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                valid = ", ".join(map(str, choices[1:]))
                raise ValueError(f"{name} must be one of {valid}, not {getattr(self, name)!r}")


@dataclass
class Recording:
    """Rows of image, observer, trial, x, y and onset_ms, in the file's own coordinates.

    Rows are raw `samples` or else fixations, which may also have index, duration_ms and the
    `IMAGE_COLUMNS`. A row that is `blink` only marks the time at which the eye was lost. The
    rows' labels are their lines in the file.
    """

    rows: pd.DataFrame
    format: str
    samples: bool = False
    first_index: int = 0
    on_screen: bool = False
    fractions: bool = False
    origin: str = "top-left"
    simulated: bool = False
    geometry: Geometry = field(default_factory=Geometry)
    notes: list[str] = field(default_factory=list)
    trials: pd.DataFrame = field(default_factory=pd.DataFrame)  # what holds for each `trial`


def name_images(rows: pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
    """Where a file names no stimulus at all, call them as the user does or by their trial."""
    if (rows["image"] != "").any():
        return rows
    numbers = rows.groupby("observer")["trial"].rank(method="dense").astype(int)
    return rows.assign(image=options.image or UNNAMED_IMAGE + numbers.astype(str))


def number_fixations(recording: Recording, source: str) -> tuple[pd.DataFrame, Counter[str]]:
    """Sorted fixations whose `index` skips a number wherever no saccade joins two of them."""
    rows = recording.rows
    absent = {"onset_ms": np.nan, "duration_ms": np.nan, "blink": False, "trial": 0}
    rows = rows.assign(**{name: value for name, value in absent.items() if name not in rows})
    trial = rows.groupby(TRIAL, sort=False).ngroup().to_numpy()
    order = rows["index"] if "index" in rows else rows["onset_ms"].groupby(trial).ffill()
    rank = np.lexsort([order.to_numpy(float), trial])
    rows, trial = rows.iloc[rank], trial[rank]

    blink = rows["blink"].to_numpy(bool)
    blinks_so_far = np.cumsum(blink)[~blink]
    rows, trial = rows[~blink], trial[~blink]
    first = np.diff(trial, prepend=-1) != 0
    onset, duration = rows["onset_ms"].to_numpy(float), rows["duration_ms"].to_numpy(float)
    pause = onset - np.roll(onset + duration, 1)
    broken = np.diff(blinks_so_far, prepend=0) > 0
    if not recording.simulated:
        broken |= pause > MAX_PAUSE_MS

    if "index" in rows:
        given = rows["index"].to_numpy(np.int64)
        steps = np.where(first, given, np.diff(given, prepend=0))
        _refuse_mixed(rows, ~first & (steps == 0), source, "has the same index as")
    else:
        steps = np.where(first, recording.first_index, 1)
        inside = ~first & ((pause < -np.roll(duration, 1) / 2) | (onset == np.roll(onset, 1)))
        # Trackers keep trials apart; in a plain table, two may be mixed for want of a column.
        if recording.format == PLAIN_TABLE and inside.sum() > 0.1 * len(rows):
            _refuse_mixed(rows, inside, source, "begins during")
    steps = steps + (broken & ~first & (steps == 1))
    rows = rows.assign(index=pd.Series(steps).groupby(trial).cumsum().to_numpy())

    shown, placed = rows["image"] != "", rows[["x", "y"]].notna().all(axis=1)
    dropped = {"between stimuli": (~shown).sum(), "without a position": (shown & ~placed).sum()}
    rows = rows[shown & placed]
    if rows.empty:
        raise ValueError(f"{source} holds no fixations")
    return rows, +Counter({reason: int(count) for reason, count in dropped.items()})


def _refuse_mixed(rows: pd.DataFrame, clash: np.ndarray, source: str, relation: str) -> None:
    if clash.any():
        row = int(np.argmax(clash))
        raise ValueError(
            f"{source}, line {rows.index[row]}: this fixation {relation} that of line "
            f"{rows.index[row - 1]} (image {rows['image'].iloc[row]}, observer "
            f"{rows['observer'].iloc[row]}); remove the duplicate, or name the column that tells "
            "them apart: --column observer=NAME, image=NAME or trial=NAME"
        )


def label_observers(rows: pd.DataFrame) -> pd.DataFrame:
    """Make (image, observer) name one scanpath, by marking repeated viewings, and sort by it."""
    viewing = rows.groupby(["image", "observer"], sort=False)["trial"].rank(method="dense")
    observer = rows["observer"].astype(str)
    if (viewing > 1).any():
        observer = observer.where(
            viewing == 1, observer + " (viewing " + viewing.astype(int).astype(str) + ")"
        )
    elif pd.Series(observer.unique()).str.fullmatch(r"0|[1-9][0-9]{0,14}").all():
        observer = observer.astype(np.int64)
    return rows.assign(observer=observer).sort_values(FIXATION_COLUMNS[:3], ignore_index=True)


def trial_table(rows: pd.DataFrame, values: pd.DataFrame) -> pd.DataFrame:
    """Each scanpath's image and observer, with the `values` of its trial."""
    return (
        rows.drop_duplicates(SCANPATH)[TRIAL]
        .join(values, on="trial")
        .drop(columns="trial")
        .reset_index(drop=True)
    )
