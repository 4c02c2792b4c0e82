"""What a fit gives: the model, its estimates and its held-out likelihood."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from gazeforage.evaluation.fitting.groups import GroupFit
from gazeforage.evaluation.fitting.scores import MeanBits
from gazeforage.io.csv_writer import write_csv
from gazeforage.model import Model

if TYPE_CHECKING:
    from matplotlib.figure import Figure

GROUP_TABLES = ("estimates", "differences", "observers")
LONGEST_FILE_STEM = 80


@dataclass(frozen=True)
class Fit:
    """A model fitted to recordings.

    Attributes
    ----------
    model : Model
        Fitted to all images and observers. `model.save(path)` writes it.
    estimates : DataFrame
        For each fitted parameter of the walk: its `value`, the 95% interval from `low` to `high`,
        and whether the data have `determined` it, or the prior has.
    held_out : DataFrame
        For each held-out image, bits per fixation over uniform `before` the fit and `after` a fit
        to other images. With groups, `separate` has them with each observer's own parameters.
    images, fixations : int
        How many were used.
    fitted_durations : bool
        False if the data have none.
    groups : GroupFit or None
        The parameters of each level of the column `by`, and their differences.
    notes : tuple of str
        What a reader of these figures should know.
    on_video : bool
        Whether the images were videos. The `estimates` are then the weights of the cues of motion.
    """

    model: Model
    estimates: pd.DataFrame
    held_out: pd.DataFrame
    images: int
    fixations: int
    fitted_durations: bool
    groups: GroupFit | None = None
    notes: tuple[str, ...] = ()
    on_video: bool = False

    @property
    def gain(self) -> MeanBits:
        """What the fit adds on held-out images, in bits per fixation."""
        return MeanBits.of(self.held_out["after"] - self.held_out["before"])

    def plot(self) -> "Figure":
        """Each level's parameters and their differences, with 95% intervals."""
        from gazeforage.evaluation.fitting.group_figure import plot_groups

        if self.groups is None:
            raise ValueError("only a fit with `by` has groups to draw")
        return plot_groups(self.groups)

    def write_groups(self, folder: Path) -> None:
        """Write the groups' tables, figure and models into an empty folder."""
        from gazeforage.pictures.drawing import figure_bytes

        figure = self.plot()
        assert self.groups is not None
        for format in ("png", "pdf"):
            (folder / f"parameters.{format}").write_bytes(figure_bytes(figure, format))
        for table in GROUP_TABLES:
            write_csv(getattr(self.groups, table), folder / f"{table}.csv")
        taken: set[str] = set()
        for level, model in self.groups.models.items():
            stem = file_stem(f"{self.groups.column}-{level}")
            while stem.casefold() in taken:
                stem += "_"
            taken.add(stem.casefold())
            model.save(folder / f"{stem}.model")

    def to_dict(self) -> dict[str, Any]:
        """What `gazeforage fit --json` prints."""
        summary = {
            "images": self.images,
            "fixations": self.fixations,
            "fitted_durations": self.fitted_durations,
            "held_out": {
                "images": len(self.held_out),
                **{f"bits_{name}": bits.mean() for name, bits in self.held_out.items()},
                "gain_interval": self.gain.interval,
            },
            "parameters": {
                name: {"value": value, "interval": [low, high], "determined": determined}
                for name, value, low, high, determined in self.estimates.itertuples()
            },
            "notes": list(self.notes),
        }
        if self.groups:
            tables = {name: getattr(self.groups, name).to_dict("records") for name in GROUP_TABLES}
            summary["groups"] = {"column": self.groups.column, **tables}
        return summary


def file_stem(text: str) -> str:
    """A user's label as part of a file's name, on any system."""
    return re.sub(r"[^\w-]+", "_", text)[:LONGEST_FILE_STEM]
