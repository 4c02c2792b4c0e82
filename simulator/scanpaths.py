"""Simulated scanpaths, and the record of how they were made."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gazeforage.guidance.walk import COLUMNS
from gazeforage.io.outputs import PathLike
from gazeforage.io.tables import Block, to_frame
from gazeforage.model import Model
from gazeforage.perception.images import read_image
from gazeforage.samples import DEFAULT_NOISE_DEG, DEFAULT_RATE_HZ, EVENTS, Tracker
from gazeforage.settings import Viewing
from gazeforage.version import VERSION
from gazeforage.visits import tally_visits, visit_graph

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

ACTION_NAMES = ("onset", "feed", "fly")
RECORD_FORMAT, RECORD_VERSION = "gazeforage-record", 1


@dataclass(frozen=True)
class ImageScanpaths:
    """The scanpaths on one image, as rows of `COLUMNS` in pixels and ms."""

    name: str
    width: int
    height: int
    ppd: float
    rows: NDArray[np.float64]
    source: Path | NDArray[np.uint8] | None

    @property
    def geometry(self) -> dict[str, Any]:
        return {"width": self.width, "height": self.height, "pixels_per_degree": self.ppd}

    def columns(self) -> Block:
        """This image's part of the scanpath table."""
        sampled = dict(zip(COLUMNS, self.rows.T, strict=True))
        return {
            "image": self.name,
            **{name: sampled[name].astype(np.int64) for name in ("observer", "index")},
            **{name: sampled[name] for name in ("x", "y")},
            **{name: sampled[name].round(2) for name in ("onset_ms", "duration_ms")},
            "action": np.array(ACTION_NAMES, object)[sampled["action"].astype(int) + 1],
            "proto_object": sampled["proto_object"].astype(np.int64),
            **self.geometry,
        }

    def by_observer(self) -> Iterator[Block]:
        """`columns` of each scanpath in turn."""
        for rows in np.split(self.rows, np.flatnonzero(np.diff(self.rows[:, 0])) + 1):
            yield replace(self, rows=rows).columns()

    def samples(self, tracker: Tracker) -> Block:
        """This image's part of the table of gaze samples."""
        paths = [
            (path["observer"][0], tracker.record(path, self.ppd)) for path in self.by_observer()
        ]
        joined = {name: np.concatenate([p[name] for _, p in paths]) for name in paths[0][1]}
        return {
            "image": self.name,
            "observer": np.concatenate([np.full(len(p["x"]), number) for number, p in paths]),
            **{name: joined[name].round(3) for name in ("time_ms", "x", "y")},
            "fixation": joined["fixation"],
            "event": np.array(EVENTS, object)[joined["event"]],
            **self.geometry,
        }

    def heat_map(self, sigma_deg: float = 1.0, longest_side: int | None = None) -> np.ndarray:
        """The density of the fixations after the one at onset, summing to 1 if there are any."""
        import cv2

        if not sigma_deg > 0:
            raise ValueError(f"sigma_deg must be positive; got {sigma_deg!r}")
        size = np.array([self.width, self.height])
        shown = min(1.0, longest_side / size.max()) if longest_side else 1.0
        # Eight cells to a standard deviation lose nothing, and keep the blur quick.
        scale = min(shown, 8 / (sigma_deg * self.ppd))
        cells, pixels = (np.maximum(1, np.rint(size * s)).astype(int) for s in (scale, shown))
        x, y = self.rows[self.rows[:, 1] > 0, 2:4].T
        counts = np.histogram2d(y, x, cells[::-1], [(0, self.height), (0, self.width)])[0]
        across, down = sigma_deg * self.ppd * cells / size
        blurred = cv2.GaussianBlur(counts, (0, 0), across, None, down, cv2.BORDER_REFLECT)
        density = cv2.resize(blurred, pixels.tolist())
        return density / (density.sum() or 1)

    def picture(self) -> NDArray[np.uint8] | None:
        return None if self.source is None else read_image(self.source)


def record_settings(model: Model, viewing: Viewing) -> dict[str, Any]:
    """The part of a record that all of its images share."""
    return {
        "format": RECORD_FORMAT,
        "format_version": RECORD_VERSION,
        "version": VERSION,
        "model": model.name,
        "model_fingerprint": model.fingerprint,
        **asdict(viewing),
    }


@dataclass(frozen=True, repr=False)
class Scanpaths:
    """Every observer's scanpath on each image. `image` arguments are a name or a position."""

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
        geometry = {part.name: part.geometry for part in self.images}
        return record_settings(self.model, self.viewing) | {"images": geometry}

    def to_frame(self) -> "pd.DataFrame":
        """The scanpath table: one row for each fixation."""
        return to_frame([part.columns() for part in self.images])

    def save(self, path: PathLike) -> None:
        """Write the table as .csv, .parquet or COCO-Search18-style .json, and its record."""
        from gazeforage.storage import save_scanpaths

        save_scanpaths(self, Path(path))

    def samples(
        self, rate_hz: float = DEFAULT_RATE_HZ, noise_deg: float = DEFAULT_NOISE_DEG
    ) -> "pd.DataFrame":
        """Gaze samples as a tracker would record them, each labelled with its event."""
        tracker = Tracker(rate_hz, noise_deg)
        return to_frame([part.samples(tracker) for part in self.images])

    def graph(self, image: str | int | None = None) -> "nx.DiGraph":
        """The proto-objects that were visited, and the moves between them."""
        return visit_graph(tally_visits(self._only(image).columns()))

    def heat_map(self, image: str | int | None = None, sigma_deg: float = 1.0) -> np.ndarray:
        """The density of the fixations after the one at onset, as (height, width)."""
        return self._only(image).heat_map(sigma_deg)

    def plot(
        self,
        image: str | int = 0,
        observers: Sequence[int] | None = None,
        ax: "Axes | None" = None,
    ) -> "Figure":
        """Draw scanpaths on their image: those of `observers`, or else the first three."""
        from gazeforage.pictures import drawing

        return drawing.plot_scanpaths(self._only(image), observers, ax)

    def plot_heat_map(
        self, image: str | int = 0, sigma_deg: float = 1.0, ax: "Axes | None" = None
    ) -> "Figure":
        """Draw the density of all observers' fixations over their image."""
        from gazeforage.pictures import drawing

        return drawing.plot_heat_map(self._only(image), sigma_deg, ax)

    def plot_graph(self, image: str | int = 0, ax: "Axes | None" = None) -> "Figure":
        """Draw the graph of visits over its image."""
        from gazeforage.pictures import drawing

        return drawing.plot_graph(self._only(image), ax)

    def _only(self, image: str | int | None) -> ImageScanpaths:
        if image is None and len(self.images) == 1:
            return self.images[0]
        for place, part in enumerate(self.images):
            if image in (place, place - len(self.images), part.name):
                return part
        raise ValueError(
            f"image must be a position below {len(self.images)} or a name such as "
            f"{self.images[0].name!r}; got {image!r}"
        )
