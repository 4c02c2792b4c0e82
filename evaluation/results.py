"""The result of a comparison."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from gazeforage.evaluation.metrics.measures import ScanpathArrays
from gazeforage.evaluation.metrics.video import VideoScores
from gazeforage.evaluation.recordings.datasets import Dataset
from gazeforage.evaluation.report import wording
from gazeforage.io.outputs import PathLike
from gazeforage.version import VERSION

FORMAT_VERSION = 1
HUMAN_ROW, BLIND_ROW = "people", "image-blind"


@dataclass(frozen=True)
class Row:
    name: str
    paths: ScanpathArrays
    scores: dict[str, Any]
    dataset: Dataset | None = None


@dataclass(frozen=True, repr=False)
class Comparison:
    """Print it, index it like `to_dict()`, or save it as a report or as figures."""

    models: list[Row]
    human: Row
    blind: Row
    images: pd.Index
    paired: bool
    replayed: bool  # whether the image-blind row replays people, or else draws points evenly
    first_fixation: str
    first: int | None
    seed: int
    notes: list[str]
    inputs: list[Path]
    video: VideoScores | None = None  # time by time, where the stimuli are videos

    @property
    def rows(self) -> list[Row]:
        return [*self.models, self.human, self.blind]

    @property
    def verdict(self) -> str:
        return " ".join(wording.verdict(row, self) for row in self.models)

    def __getitem__(self, key: str) -> Any:
        return self.to_dict()[key]

    def __repr__(self) -> str:
        return wording.terminal_summary(self)

    def to_frame(self) -> pd.DataFrame:
        """Every statistic, with one column for each row of the comparison."""
        flat = pd.json_normalize([row.scores for row in self.rows])
        return flat.set_axis([row.name for row in self.rows]).T

    def to_dict(self) -> dict[str, Any]:
        """Plain data with None for what is undefined. The first set's scores are at the top."""
        return _plain(
            {
                "format_version": FORMAT_VERSION,
                "gazeforage": VERSION,
                "verdict": self.verdict,
                **self.models[0].scores,
                "human": _described(self.human),
                "blind": _described(self.blind),
                "models": {row.name: _described(row) for row in self.models},
                **({"video": self.video.to_dict()} if self.video else {}),
                "images": len(self.images),
                "paired": self.paired,
                "pixels_per_degree": self.scale_range(),
                "notes": self.notes,
                "methods": wording.methods(self),
            }
        )

    def scale_range(self) -> list[float]:
        """The least and the greatest px/deg of the human data."""
        assert self.human.dataset is not None
        scale = self.human.dataset.images.loc[self.images, "pixels_per_degree"]
        return [float(scale.min()), float(scale.max())]

    def save_report(self, path: PathLike) -> None:
        """Write one HTML page that needs no other file."""
        from gazeforage.evaluation.report.page import save_report

        save_report(self, Path(path))

    def save_figures(self, folder: PathLike, format: str = "svg") -> list[Path]:
        """Write the report's figures as svg, pdf or png."""
        from gazeforage.evaluation.report.figures import save_figures

        return save_figures(self, Path(folder), format)


def _described(row: Row) -> dict[str, Any]:
    return row.scores | {
        "scanpaths": len(row.paths),
        "fixations": len(row.paths.joined),
        "gaps": row.paths.gaps,
        "dropped": dict(row.dataset.dropped) if row.dataset else {},
    }


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and math.isnan(value) else value
