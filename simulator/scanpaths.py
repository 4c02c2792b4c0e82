"""Simulated scanpaths, and the record of how they were made."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gazeforage.guidance.walk import COLUMNS
from gazeforage.model import Model
from gazeforage.settings import Viewing
from gazeforage.version import VERSION

if TYPE_CHECKING:
    import pandas as pd

ACTION_NAMES = ("onset", "feed", "fly")


@dataclass(frozen=True)
class ImageScanpaths:
    """The scanpaths on one image, as rows of `COLUMNS` in pixels and ms."""

    name: str
    width: int
    height: int
    ppd: float
    rows: NDArray[np.float64]
    source: Path | NDArray[np.uint8]

    def columns(self) -> dict[str, np.ndarray]:
        sampled, count = dict(zip(COLUMNS, self.rows.T, strict=True)), len(self.rows)
        return {
            "image": np.full(count, self.name, object),
            **{name: sampled[name].astype(np.int64) for name in ("observer", "index")},
            **{name: sampled[name] for name in ("x", "y")},
            **{name: sampled[name].round(2) for name in ("onset_ms", "duration_ms")},
            "action": np.array(ACTION_NAMES, object)[sampled["action"].astype(int) + 1],
            "proto_object": sampled["proto_object"].astype(np.int64),
            "width": np.full(count, self.width),
            "height": np.full(count, self.height),
            "pixels_per_degree": np.full(count, self.ppd),
        }


@dataclass(frozen=True)
class Scanpaths:
    images: Sequence[ImageScanpaths]
    model: Model
    viewing: Viewing

    def __len__(self) -> int:
        return len(self.images) * self.viewing.observers

    def __repr__(self) -> str:
        return f"<{len(self)} scanpaths on {len(self.images)} image(s), model {self.model.name!r}>"

    @property
    def record(self) -> dict[str, Any]:
        """The version, model, seed and geometry: what it takes to make them again."""
        return {
            "gazeforage": VERSION,
            "model": self.model.name,
            "model_fingerprint": self.model.fingerprint,
            **asdict(self.viewing),
            "images": {
                part.name: {
                    "width": part.width,
                    "height": part.height,
                    "pixels_per_degree": part.ppd,
                }
                for part in self.images
            },
        }

    def to_frame(self) -> "pd.DataFrame":
        """The scanpath table: one row for each fixation."""
        import pandas as pd

        parts = [part.columns() for part in self.images]
        return pd.DataFrame({name: np.concatenate([p[name] for p in parts]) for name in parts[0]})
