"""The scanpaths on one image, and the tables that they make."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazeforage import equirectangular
from gazeforage.guidance.fixations import ACTION_NAMES, Fixations, positions
from gazeforage.io.tables import Block
from gazeforage.perception.images import checked_size, read_image, resize
from gazeforage.samples import EVENTS, FrameGaze, Tracker

Labels = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class ImageScanpaths:
    """The scanpaths on one image, as `rows` with the fields of a `Fixation`.

    Scanpaths that stand for recorded trials have `labels`: their observers' names, and further
    columns of the table. Row n - 1 of those belongs to the scanpath that `rows` numbers n.
    """

    name: str
    width: int
    height: int
    ppd: float
    rows: Fixations
    source: Path | NDArray[np.uint8] | None
    labels: Labels | None = None
    spherical: bool = False  # whether the image is equirectangular
    outcomes: Mapping[int, str] | None = None  # how each search ended, by its number

    @property
    def geometry(self) -> dict[str, Any]:
        return {"width": self.width, "height": self.height, "pixels_per_degree": self.ppd}

    def table(self) -> Block:
        """This image's part of the scanpath table."""
        return self._labelled(self.columns())

    def columns(self) -> Block:
        """The same, with numbers for the observers and without any other labels."""
        rows = self.rows
        return {
            "image": self.name,
            **{name: rows[name] for name in ("observer", "index", "x", "y")},
            **self._angle_columns(),
            **{name: rows[name].round(2) for name in ("onset_ms", "duration_ms")},
            "action": np.array(ACTION_NAMES, object)[rows["action"]],
            "proto_object": rows["proto_object"],
            **self._outcome_column(),
            **self.geometry,
        }

    def by_observer(self) -> Iterator[Block]:
        """`columns` of each scanpath in turn."""
        for rows in np.split(self.rows, np.flatnonzero(np.diff(self.rows["observer"])) + 1):
            yield replace(self, rows=rows).columns()

    def samples(self, tracker: Tracker, frames: FrameGaze | None = None) -> Block:
        """This image's part of the table of gaze samples; or this video's, given its `frames`."""
        if self.spherical:
            raise ValueError("gaze samples are for flat pictures")
        paths = []
        for path in self.by_observer():
            number = path["observer"][0]
            paths.append((number, tracker.record(path, self.ppd, frames and frames.of(number))))
        joined = {name: np.concatenate([p[name] for _, p in paths]) for name in paths[0][1]}
        block = {
            "image": self.name,
            "observer": np.concatenate([np.full(len(p["x"]), number) for number, p in paths]),
            **{name: joined[name].round(3) for name in ("time_ms", "x", "y")},
            "fixation": joined["fixation"],
            "event": np.array(EVENTS, object)[joined["event"]],
            **self.geometry,
        }
        return self._labelled(block)

    def array(self, size: tuple[int, int] | None = None) -> NDArray[np.float32]:
        """(scanpaths, fixations, 3): x, y and duration in ms, and NaN after a scanpath's end."""
        _, first, path = np.unique(self.rows["observer"], return_index=True, return_inverse=True)
        place = np.arange(len(path)) - first[path]
        points = positions(self.rows) * (self._map_size(size) / self._map_size())
        padded = np.full((len(first), place.max() + 1, 3), np.nan, np.float32)
        padded[path, place] = np.c_[points, self.rows["duration_ms"]]
        return padded

    def heat_map(self, sigma_deg: float = 1.0, size: tuple[int, int] | None = None) -> np.ndarray:
        """The density of the fixations after the one at onset, summing to 1 if there are any."""
        import cv2

        if not sigma_deg > 0:
            raise ValueError(f"sigma_deg must be positive; got {sigma_deg!r}")
        own, wanted = self._map_size(), self._map_size(size)
        # Eight cells to a standard deviation, or to a pixel of the result, lose nothing.
        scale = min(1, 8 / (sigma_deg * self.ppd), 8 * (wanted / own).max())
        cells = np.maximum(1, np.rint(own * scale)).astype(int)
        x, y = positions(self.rows[self.rows["index"] > 0]).T
        counts = np.histogram2d(y, x, cells[::-1], [(0, self.height), (0, self.width)])[0]
        across, down = sigma_deg * self.ppd * cells / own
        if self.spherical:
            blurred = equirectangular.blurred(counts, sigma_deg)
        else:
            blurred = cv2.GaussianBlur(counts, (0, 0), across, None, down, cv2.BORDER_REFLECT)
        density = resize(blurred, *wanted.tolist())
        return density / (density.sum() or 1)

    def picture(self) -> NDArray[np.uint8] | None:
        return None if self.source is None else read_image(self.source)

    def _map_size(self, size: tuple[int, int] | None = None) -> np.ndarray:
        return np.array((self.width, self.height) if size is None else checked_size(size))

    def _angle_columns(self) -> Block:
        if not self.spherical:
            return {}
        angles = equirectangular.to_angles(positions(self.rows), (self.width, self.height))
        return dict(zip(("longitude", "latitude"), angles.round(4).T + 0, strict=True))

    def _labelled(self, block: Block) -> Block:
        labels = self.labels or {}
        return block | {name: values[block["observer"] - 1] for name, values in labels.items()}

    def _outcome_column(self) -> Block:
        if self.outcomes is None:
            return {}
        numbers, path = np.unique(self.rows["observer"], return_inverse=True)
        return {"outcome": np.array([self.outcomes[n] for n in numbers.tolist()], object)[path]}
