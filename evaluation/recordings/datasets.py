"""Sets of scanpaths, and the folder that holds one with its images."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gazeforage.evaluation.recordings.account import Account, counted
from gazeforage.evaluation.recordings.folders import read_folder
from gazeforage.evaluation.recordings.formats.recording import REPEAT_SUFFIX, SCANPATH, ReadOptions
from gazeforage.evaluation.recordings.geometry import Geometry
from gazeforage.evaluation.recordings.targets import IN_TRIALS, START, no_targets
from gazeforage.io.delimited import column_key
from gazeforage.io.outputs import PathLike

FIRST_FIXATION_RULES = ("auto", "keep", "drop")


@dataclass(frozen=True)
class Dataset:
    """Scanpaths with what is known of their images and trials.

    Attributes
    ----------
    fixations
        The columns image, observer, index, x, y (pixels from the top left), onset_ms and
        duration_ms (NaN where unknown), sorted by the first three. Index 0 is the fixation at
        onset. A saccade joins two rows only if their indices differ by 1: a blink or a dropped
        fixation leaves a gap.
    images
        Indexed by image, with width, height and pixels_per_degree (NaN where unknown).
    trials
        A row for each scanpath, in the order of `fixations`, which it follows: image, observer and
        whatever holds for the whole trial, such as a group or `viewing_time_ms`.
    targets
        Indexed by image, if people searched: the `cue`'s file, the target's `name`, its box as
        left, top, right and bottom, and start_x and start_y. Any of these may be missing.
    screen
        Set while positions are still those on a screen: its size, or NaNs.
    dropped, account
        How many fixations were left out for each reason, and what became of other rows and files.
    notes, methods
        Sentences on what was assumed in reading, and on how the fixations came about.

    Examples
    --------
    >>> from gazeforage import read_recordings
    >>> table = pd.DataFrame({"observer": [1, 1, 2], "group": list("aab"), "x": 40, "y": 30})
    >>> read_recordings(table).groups("group")["a"].describe()
    '2 fixations, 1 scanpath, 1 observer, 1 image'
    """

    fixations: pd.DataFrame
    images: pd.DataFrame
    name: str = "scanpaths"
    folder: Path | None = None
    image_files: dict[str, Path] = field(default_factory=dict)
    screen: tuple[float, float] | None = None
    dropped: Counter[str] = field(default_factory=Counter)
    notes: tuple[str, ...] = ()
    methods: tuple[str, ...] = ()
    trials: pd.DataFrame = field(default_factory=pd.DataFrame)
    account: Account = field(default_factory=Account)
    targets: pd.DataFrame = field(default_factory=no_targets)

    def __post_init__(self) -> None:
        trials = self.fixations[SCANPATH][self._starts()].drop_duplicates(ignore_index=True)
        if known := [column for column in self.trials if column not in SCANPATH]:
            values = self.trials[known].set_axis(_keys(self.trials)).reindex(_keys(trials))
            trials = trials.join(values.reset_index(drop=True))
        object.__setattr__(self, "trials", trials)

    def image_path(self, name: str) -> Path:
        if name not in self.image_files:
            place = f" in {self.folder / 'images'}" if self.folder else ""
            raise FileNotFoundError(f"{self.name} has no file for the image {name}{place}")
        return self.image_files[name]

    @property
    def usual_model(self) -> str:
        """The shipped model for what these people did: "search" if they had targets."""
        return "search" if self.targets[["cue", "name"]].notna().any(axis=None) else "human"

    def target_of(self, image: str) -> dict[str, Any]:
        """What was searched for, as the keyword `cue` or `find`. A model never gets the box."""
        for keyword, column in (("cue", "cue"), ("find", "name")):
            if not pd.isna(given := self.targets[column].get(image)):
                return {keyword: given if keyword == "cue" else str(given)}
        raise ValueError(f"{self.name} has no cue or name for {image}; give one in its targets.csv")

    def starts(self, images: Sequence[str]) -> np.ndarray:
        """For scanpaths without a fixation at onset, (x, y): the target's start, or the middle."""
        given = self.targets[START].reindex(images).to_numpy(float)
        middles = self.images.loc[images, ["width", "height"]].to_numpy(float) / 2
        return np.where(np.isnan(given), middles, given)

    def to_frame(self) -> pd.DataFrame:
        """The fixations, with what is known of their images and trials in further columns."""
        known = self.trials[["image"]].join(self.images.dropna(axis=1, how="all"), on="image")
        targets = self.targets[list(IN_TRIALS.values())].set_axis(list(IN_TRIALS), axis=1)
        if len(targets) and not IN_TRIALS.keys() & set(self.trials):
            known = known.join(targets.dropna(axis=1, how="all"), on="image")
        if self.screen:
            known = known.assign(screen_width=self.screen[0], screen_height=self.screen[1])
        known = known.drop(columns="image").join(self.trials.drop(columns=SCANPATH))
        return pd.concat([self.fixations, self._by_fixation(known)], axis=1)

    def groups(self, column: str) -> dict[str, "Dataset"]:
        """The set split by a column of `trials`, whose case and punctuation do not matter."""
        known = {column_key(name): name for name in self.trials}
        name = column if column in self.trials else known.get(column_key(column))
        if name is None:
            raise ValueError(
                f"the trials of {self.name} have no column {column}; they have "
                f"{', '.join(self.trials)}. Add it to trials.csv, or to the table of fixations"
            )
        if (empty := self.trials[name].isna()).any():
            image, observer = self.trials.loc[empty.idxmax(), SCANPATH]
            raise ValueError(
                f"{self.name} has no {name} for observer {observer} on {image}; fill it in"
            )
        values = self._by_fixation(self.trials[[name]])[name]
        return {
            str(value): replace(self, fixations=rows.reset_index(drop=True))
            for value, rows in self.fixations.groupby(values.to_numpy())
        }

    def describe(self) -> str:
        people = self.trials["observer"].astype(str).str.replace(REPEAT_SUFFIX, "", regex=True)
        counts = {
            "fixation": len(self.fixations),
            "scanpath": len(self.trials),
            "observer": people.nunique(),
            "image": self.trials["image"].nunique(),
        }
        return ", ".join(counted(number, thing) for thing, number in counts.items())

    def people(self) -> pd.Series:
        """Who made each fixation: its observer, without the mark of a repeated viewing."""
        codes, observers = pd.factorize(self.fixations["observer"])
        return pd.Series(observers.astype(str).str.replace(REPEAT_SUFFIX, "", regex=True)[codes])

    def without(self, unwanted: np.ndarray | pd.Series, reason: str) -> "Dataset":
        """The set less some fixations, which are counted in `dropped`."""
        unwanted = np.asarray(unwanted, bool)
        if not unwanted.any():
            return self
        kept = self.fixations[~unwanted].reset_index(drop=True)
        dropped = self.dropped + Counter({reason: int(unwanted.sum())})
        return replace(self, fixations=kept, dropped=dropped)

    def on_image(self) -> "Dataset":
        """The set less the fixations off their image or, where that is unknown, off the screen."""
        size = self.images.loc[self.fixations["image"], ["width", "height"]].to_numpy(float)
        size = np.broadcast_to(self.screen, size.shape) if self.screen else size
        points = self.fixations[["x", "y"]].to_numpy()
        off = (points >= size) | ((points < 0) & ~np.isnan(size))
        return self.without(off.any(axis=1), "off the screen" if self.screen else "off the image")

    def select(self, first_fixation: str = "auto", first: int | None = None) -> "Dataset":
        """Apply the rules in order: the first fixation, the `first` N after it, off the image.

        "auto" drops the fixation at onset (index 0), "keep" keeps it, and "drop" drops each
        scanpath's earliest fixation whatever its index.
        """
        if first_fixation not in FIRST_FIXATION_RULES:
            raise ValueError(f"first_fixation must be auto, keep or drop, not {first_fixation!r}")
        if first is not None and first < 2:
            raise ValueError(f"first must be at least 2, for one saccade, not {first}")
        chosen = self
        if first_fixation != "keep":
            place = self.fixations["index"] if first_fixation == "auto" else self._places()
            chosen = self.without(place == 0, "at onset")
        if first is not None:
            chosen = chosen.without(chosen._places() >= first, f"after the first {first}")
        return chosen.on_image()

    def _places(self) -> pd.Series:
        return self.fixations.groupby(["image", "observer"], sort=False).cumcount()

    def _starts(self) -> np.ndarray:
        names = self.fixations[SCANPATH]
        return (names != names.shift()).any(axis=1).to_numpy(bool)

    def _by_fixation(self, values: pd.DataFrame) -> pd.DataFrame:
        """A table with a row for each trial, with one for each fixation."""
        starts = self._starts()
        trial = _keys(self.trials).get_indexer(_keys(self.fixations[starts]))
        return values.take(trial[np.cumsum(starts) - 1]).set_axis(self.fixations.index)


def _keys(table: pd.DataFrame) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(table[SCANPATH].astype(str))


def read_dataset(folder: PathLike, *, first_is: str | None = None) -> Dataset:
    """Read a data set's folder, less the fixations that lie off their image.

    Parameters
    ----------
    folder
        It holds images/, images.csv, fixations.csv and perhaps trials.csv and targets.csv.
    first_is
        "onset" or "after": whether each scanpath begins with the fixation at stimulus onset. It is
        needed only where the data leave that in doubt.

    Examples
    --------
    >>> Path("study/images").mkdir(parents=True)
    >>> _ = Path("study/images.csv").write_text("image,width,height,ppd\\na.png,800,600,24")
    >>> _ = Path("study/fixations.csv").write_text("image,observer,x,y\\na.png,1,400,300")
    >>> read_dataset("study").describe()
    '1 fixation, 1 scanpath, 1 observer, 1 image'
    """
    return Dataset(
        **read_folder(Path(folder), Geometry(), ReadOptions(first_is=first_is))
    ).on_image()
