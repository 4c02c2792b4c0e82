"""Simulated scanpaths, and the record of how they were made."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gazeforage.image_scanpaths import ImageScanpaths
from gazeforage.io.inputs import dataset_tables, image_files
from gazeforage.io.outputs import OutputGuard, PathLike
from gazeforage.io.tables import format_of, to_frame
from gazeforage.model import Model
from gazeforage.records import record_settings, trial_settings
from gazeforage.samples import DEFAULT_BLINKS_PER_MINUTE, DEFAULT_RATE_HZ, Tracker
from gazeforage.settings import Viewing
from gazeforage.storage import read_table_and_record, writing_table
from gazeforage.visits import tally_visits, visit_graph

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class Scanpaths:
    """Simulated scanpaths. In the methods, `image` is an image's name or its index from 0."""

    images: Sequence[ImageScanpaths]
    model: Model
    viewing: Viewing
    maps: Mapping[str, str] = field(default_factory=dict)  # the user's own, by role

    def __len__(self) -> int:
        return sum(len(np.unique(part.rows["observer"])) for part in self.images)

    def __repr__(self) -> str:
        return f"<{len(self)} scanpaths on {len(self.images)} image(s), model {self.model.name!r}>"

    @property
    def record(self) -> dict[str, Any]:
        """The version, model, seed and geometry: what it takes to make them again."""
        geometry = {part.name: part.geometry for part in self.images}
        return self._settings | {"images": geometry}

    def to_frame(self) -> "pd.DataFrame":
        """The scanpath table: one row for each fixation."""
        return to_frame([part.table() for part in self.images])

    def to_array(
        self, image: str | int | None = None, size: tuple[int, int] | None = None
    ) -> np.ndarray:
        """One image's scanpaths as a float32 array of shape (scanpaths, fixations, 3).

        Each row is x and y in pixels and the duration in ms, from the fixation at onset on. A
        scanpath that is shorter than the longest ends in rows of NaN.

        Parameters
        ----------
        image
            A name or a position. It may be left out if there is only one.
        size
            Give the positions on a copy of the image that is stretched to this (width, height).

        Examples
        --------
        >>> import gazeforage as gf
        >>> paths = gf.simulate(gf.sample_image(), observers=4, fixations=9, ppd=24)
        >>> fixations = paths.to_array(size=(224, 224))
        >>> fixations.shape, fixations[0, 0, :2].tolist()
        ((4, 10, 3), [112.0, 112.0])
        """
        return self._only(image).array(size)

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write the table as .csv, .parquet or COCO-Search18-style .json, and its record.

        Only `force` replaces a file that is not such a table as we wrote it.
        """
        encode, join = format_of(path := Path(path))
        pictures = [part.source for part in self.images if isinstance(part.source, Path)]
        guard = OutputGuard([*pictures, *dataset_tables(pictures)], force)
        geometry = ((part.name, part.geometry) for part in self.images)
        with writing_table(path, guard, self._settings, geometry, self.model) as scratch:
            join((encode(part.table()) for part in self.images), scratch)

    def samples(
        self,
        rate_hz: float = DEFAULT_RATE_HZ,
        noise_deg: float | None = None,
        blinks_per_minute: float = DEFAULT_BLINKS_PER_MINUTE,
    ) -> "pd.DataFrame":
        """Gaze samples as a tracker would record them, each labelled with its event.

        The arguments are those of `gazeforage.samples.Tracker`.
        """
        tracker = Tracker(rate_hz, noise_deg, blinks_per_minute)
        return to_frame([part.samples(tracker) for part in self.images])

    def graph(self, image: str | int | None = None) -> "nx.DiGraph":
        """The proto-objects that were visited, and the moves between them."""
        return visit_graph(tally_visits(self._only(image).columns()))

    def heat_map(
        self,
        image: str | int | None = None,
        sigma_deg: float = 1.0,
        size: tuple[int, int] | None = None,
    ) -> np.ndarray:
        """The density of the fixations after the one at onset, as (height, width), with sum 1.

        Parameters
        ----------
        image
            A name or a position. It may be left out if there is only one.
        sigma_deg
            The standard deviation of the Gaussian around each fixation, in degrees.
        size
            The map's (width, height), by default the image's. It always covers the whole image.

        Examples
        --------
        >>> import gazeforage as gf
        >>> gf.simulate(gf.sample_image(), ppd=24).heat_map(size=(64, 48)).shape
        (48, 64)
        """
        return self._only(image).heat_map(sigma_deg, size)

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

    @property
    def _settings(self) -> dict[str, Any]:
        settings, labels = record_settings(self.model, self.viewing), self.images[0].labels
        return settings | {"maps": dict(self.maps)} | (trial_settings(labels) if labels else {})

    def _only(self, image: str | int | None) -> ImageScanpaths:
        if image is None and len(self.images) == 1:
            return self.images[0]
        if isinstance(image, Integral) and -len(self.images) <= int(image) < len(self.images):
            return self.images[int(image)]
        for part in self.images:
            if part.name == image:
                return part
        raise ValueError(
            f"image must be a position below {len(self.images)} or a name such as "
            f"{self.images[0].name!r}; got {image!r}"
        )


def read_scanpaths(path: PathLike, images: PathLike | None = None) -> Scanpaths:
    """Read what `simulate` or `Scanpaths.save` wrote.

    Parameters
    ----------
    path
        The table (.csv, .parquet or .json). Its record, `path` + ".record.json", lies beside it.
    images
        The folder, or the data set, that holds the pictures. Plots then show them.

    Returns
    -------
    Scanpaths
        With positions in pixels and times in ms, and the model and viewing that made them.

    Examples
    --------
    >>> import tempfile
    >>> import gazeforage as gf
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     gf.simulate(gf.sample_image(), observers=2, ppd=24).save(f"{folder}/gaze.csv")
    ...     gf.read_scanpaths(f"{folder}/gaze.csv")
    <2 scanpaths on 1 image(s), model 'human'>
    """
    parts, record = read_table_and_record(Path(path))
    if images is not None:
        if not (folder := Path(images)).is_dir():
            raise FileNotFoundError(f"{images} is no folder; give the one that holds the pictures")
        folder = folder / "images" if (folder / "images.csv").is_file() else folder
        files = image_files(folder, [part.name for part in parts])
        parts = [replace(part, source=files.get(part.name, folder / part.name)) for part in parts]
    return Scanpaths(parts, record.model, record.viewing, record.maps)
