"""Sets of scanpaths, and the folder that holds one with its images."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from unicodedata import normalize

import numpy as np
import pandas as pd

from gazeforage.evaluation.recordings.formats.columns import (
    positive_numbers,
    read_delimited,
    trial_values,
)
from gazeforage.evaluation.recordings.formats.recording import (
    FIXATION_COLUMNS,
    IMAGE_COLUMNS,
    REPEAT_SUFFIX,
    SCANPATH,
    ReadOptions,
    label_observers,
    number_fixations,
    trial_table,
)
from gazeforage.evaluation.recordings.onset import number_from_onset
from gazeforage.io.delimited import column_key, parse_table, read_table, read_text
from gazeforage.io.outputs import PathLike

FIRST_FIXATION_RULES = ("auto", "keep", "drop")


@dataclass(frozen=True)
class Dataset:
    """Scanpaths with what is known of their images.

    `fixations` has the columns image, observer, index, x, y, onset_ms and duration_ms (NaN where
    unknown), sorted by the first three. Index 0 is the fixation at onset. A saccade joins two
    rows only if their indices differ by 1: a blink or a dropped fixation leaves a gap.
    `images` is indexed by image and has width, height and pixels_per_degree (NaN where unknown).
    `screen` is set while positions are still those on a screen: its size, or NaNs.
    `trials` has a row for each scanpath, in the order of `fixations`: image, observer and whatever
    holds for the whole trial, such as a group or `viewing_time_ms`. It follows `fixations`.
    """

    fixations: pd.DataFrame
    images: pd.DataFrame
    name: str = "scanpaths"
    folder: Path | None = None
    image_files: dict[str, Path] = field(default_factory=dict)
    screen: tuple[float, float] | None = None
    dropped: Counter[str] = field(default_factory=Counter)
    notes: tuple[str, ...] = ()
    methods: tuple[str, ...] = ()  # how the fixations came about, as sentences for a paper
    trials: pd.DataFrame = field(default_factory=pd.DataFrame)

    def __post_init__(self) -> None:
        names = self.fixations[SCANPATH]
        trials = names[(names != names.shift()).any(axis=1)].drop_duplicates(ignore_index=True)
        if known := [column for column in self.trials if column not in SCANPATH]:
            values = self.trials[known].set_axis(_keys(self.trials)).reindex(_keys(trials))
            trials = trials.join(values.reset_index(drop=True))
        object.__setattr__(self, "trials", trials)

    def image_path(self, name: str) -> Path:
        if name not in self.image_files:
            place = f" in {self.folder / 'images'}" if self.folder else ""
            raise FileNotFoundError(f"{self.name} has no file for the image {name}{place}")
        return self.image_files[name]

    def to_frame(self) -> pd.DataFrame:
        """The fixations, with what is known of their images and trials in further columns."""
        frame = self.fixations.join(self.images.dropna(axis=1, how="all"), on="image")
        if self.screen:
            frame = frame.assign(screen_width=self.screen[0], screen_height=self.screen[1])
        if self.trials.shape[1] > len(SCANPATH):
            frame = frame.merge(self.trials, "left", SCANPATH)
        return frame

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
        values = self.trials[name].set_axis(_keys(self.trials)).reindex(_keys(self.fixations))
        return {
            str(value): replace(self, fixations=rows.reset_index(drop=True))
            for value, rows in self.fixations.groupby(values.to_numpy())
        }

    def describe(self) -> str:
        fixations = self.fixations
        counts = {
            "fixation": len(fixations),
            "scanpath": int((self._places() == 0).sum()),
            "observer": self.people().nunique(),
            "image": fixations["image"].nunique(),
        }
        return ", ".join(f"{n:,} {thing}{'s' * (n != 1)}" for thing, n in counts.items())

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


def _keys(table: pd.DataFrame) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(table[SCANPATH].astype(str))


def read_dataset(folder: PathLike, *, first_is: str | None = None) -> Dataset:
    """Read a folder with images/, images.csv and fixations.csv, less the off-image fixations."""
    return read_folder(Path(folder), ReadOptions(first_is=first_is)).on_image()


def read_folder(folder: Path, options: ReadOptions) -> Dataset:
    """A data set's folder, with every fixation that has a position."""
    for name in ("images.csv", "fixations.csv"):
        if not (folder / name).is_file():
            raise FileNotFoundError(
                f"{folder} has no {name}; a data set is a folder with images/, images.csv and "
                "fixations.csv, as `gazeforage convert --images` writes it"
            )
    images = _read_images(folder / "images.csv")
    path = folder / "fixations.csv"
    recording = read_delimited(read_text(path), path, options)
    if recording.samples or recording.on_screen:
        raise ValueError(f"{path} is a tracker's export; pass it through `gazeforage convert`")
    rows, dropped = number_fixations(recording, str(path))
    listed = match_names(rows["image"].unique(), images.index)
    if unknown := set(rows["image"].unique()) - set(listed):
        raise ValueError(f"{path} has the image {min(unknown)}; add it to {folder / 'images.csv'}")
    rows = label_observers(rows.assign(image=rows["image"].map(listed)))
    trials = trial_table(rows, recording.trials)
    if (folder / "trials.csv").is_file():
        stated = _read_trials(folder / "trials.csv", images.index).reindex(_keys(trials))
        trials = trials.assign(**stated.reset_index(drop=True))
    files = {name: file for name in images.index if (file := folder / "images" / name).is_file()}
    name = "/".join(folder.resolve().parts[-2:]).lstrip("/")
    rows, note = number_from_onset(rows, images, options.first_is, str(path))
    notes = (*recording.notes, *filter(None, [note]))
    return Dataset(
        rows[FIXATION_COLUMNS], images, name, folder, files, None, dropped, notes, trials=trials
    )


def _read_trials(path: Path, images: pd.Index) -> pd.DataFrame:
    table = parse_table(read_text(path), path, SCANPATH, others=True)
    table.require(*SCANPATH)
    names = table.text("image")
    names = names.map(match_names(names.unique(), images)).fillna(names)
    keys = _keys(pd.DataFrame({"image": names, "observer": table.text("observer")}))
    table.refuse(keys.duplicated(), "observer", "is listed twice for this image")
    return trial_values(table, table.cells.columns.drop(SCANPATH)).set_axis(keys)


def _read_images(path: Path) -> pd.DataFrame:
    table = read_table(path, ["image", *IMAGE_COLUMNS])
    table.require("image", *IMAGE_COLUMNS)
    names = table.text("image")
    table.refuse(names.duplicated().to_numpy(), "image", "is listed twice")
    outside = names.str.contains(r"^$|^[/\\]|^\w:|(?:^|[/\\])\.\.(?:$|[/\\])").to_numpy(bool)
    table.refuse(outside, "image", "is not a path below images/")
    images = pd.DataFrame(index=pd.Index(names, name="image"))
    for column in IMAGE_COLUMNS:
        images[column] = positive_numbers(table, column)
        table.refuse(images[column].isna().to_numpy(), column, "is empty; fill it in")
    for column in IMAGE_COLUMNS[:2]:
        size = images[column].to_numpy()
        table.refuse((size % 1 != 0) | (size > 1e6), column, "is not a number of pixels")
    return images.astype({"width": int, "height": int})


def match_names(names: Iterable[str], among: Iterable[str]) -> dict[str, str]:
    """For each name, its counterpart: the same name, or else the only one that is the same
    without regard to case, then to folders, then to the extension."""

    def forms(name: str) -> tuple[str, ...]:
        path = PurePosixPath(normalize("NFC", name).casefold().replace("\\", "/"))
        stem = path.stem if path.suffix[1:2].isalpha() else path.name
        return name, str(path), path.name, stem

    left, right = ({name: forms(name) for name in side} for side in (names, among))
    matches: dict[str, str] = {}
    for level in range(4):
        counts = [Counter(form[level] for form in side.values()) for side in (left, right)]
        taken = set(matches.values())
        free = {form[level]: name for name, form in right.items() if name not in taken}
        for name, form in left.items():
            key = form[level]
            if name not in matches and key in free and counts[0][key] == counts[1][key] == 1:
                matches[name] = free[key]
    return matches
