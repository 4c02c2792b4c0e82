"""From files and folders of regions to the regions on each of a data set's images."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeAlias
from unicodedata import normalize

import numpy as np
import pandas as pd

from gazeforage.evaluation.recordings.datasets import Dataset
from gazeforage.evaluation.regions.annotations import read_annotations
from gazeforage.evaluation.regions.masks import read_masks
from gazeforage.evaluation.regions.shapes import Polygon, Region, Size
from gazeforage.evaluation.regions.tables import read_region_table
from gazeforage.io.names import match_names
from gazeforage.io.outputs import PathLike
from gazeforage.perception.images import IMAGE_SUFFIXES

MOST_REGIONS = 1000  # different names
ELSEWHERE = "elsewhere"

RegionSource: TypeAlias = PathLike | pd.DataFrame | Sequence[PathLike | pd.DataFrame]


@dataclass(frozen=True)
class ImageRegions:
    """The shapes on one image, by the name of their region."""

    size: Size
    shapes: dict[str, list[Region]]

    def contain(self, points: np.ndarray) -> np.ndarray:
        """(points, regions): whether each point, in pixels, is in each region."""
        inside = np.zeros((len(points), len(self.shapes)), bool)
        for column, parts in enumerate(self.shapes.values()):
            for part in parts:
                inside[:, column] |= part.shape.contains(points, self.size)
        return inside


@dataclass(frozen=True)
class StudyRegions:
    """`names` begins with the regions that are on the most images."""

    by_image: dict[str, ImageRegions]
    names: list[str]
    files: list[Path]
    notes: list[str]


def read_regions(sources: RegionSource, dataset: Dataset) -> StudyRegions:
    """Names that differ only in case are one region. Images are matched as in recordings."""
    listed = [sources] if isinstance(sources, str | os.PathLike | pd.DataFrame) else sources
    regions, files, notes = list[Region](), list[Path](), []
    for source in listed:
        label = "the table of regions" if isinstance(source, pd.DataFrame) else str(source)
        found = _read(source, dataset)
        named = {region.image for region in found.regions if region.image}
        matches = {None: None} | match_names(named, dataset.images.index)
        used = [r._replace(image=matches[r.image]) for r in found.regions if r.image in matches]
        if not used:
            raise ValueError(
                f"{label} has no region on the recorded images, such as {dataset.images.index[0]}; "
                "name each mask after its image, or give a table with the columns image and region"
            )
        if others := sorted({*named.difference(matches), *found.unmatched}):
            notes.append(
                f"{label} has regions for {len(others):,} images that were not recorded, such as "
                f"{others[0]}."
            )
        regions, files = regions + used, files + found.files
    return _by_image(regions, dataset, files, notes)


class _Found(NamedTuple):
    regions: list[Region]
    files: list[Path]
    unmatched: Sequence[str] = ()  # masks that are named after no image


def _read(source: PathLike | pd.DataFrame, dataset: Dataset) -> _Found:
    if isinstance(source, pd.DataFrame):
        return _Found(read_region_table(source), [])
    path = Path(source)
    if not path.exists():
        raise FileNotFoundError(f"{path} does not exist; regions are a file or a folder")
    if path.is_dir():
        return _read_folder(path, dataset)
    if path.suffix.lower() == ".json":
        return _Found(read_annotations(path), [path])
    if path.suffix.lower() in IMAGE_SUFFIXES:
        image, name = _mask_names([path], dataset).get(path, (None, path.stem))
        return _Found(read_masks(path, name, image), [path])
    regions = read_region_table(path)
    masks = [Path(region.source) for region in regions if not isinstance(region.shape, Polygon)]
    return _Found(regions, [path, *masks])


def _read_folder(folder: Path, dataset: Dataset) -> _Found:
    """Its annotations, which often lie beside the pictures themselves, or else its masks."""
    stimuli = {file.resolve() for file in dataset.image_files.values()}
    files = [
        file
        for file in sorted(folder.rglob("*"))
        if not file.name.startswith(".") and file.resolve() not in stimuli
    ]
    if annotations := [file for file in files if file.suffix.lower() == ".json"]:
        return _Found([one for file in annotations for one in read_annotations(file)], annotations)
    pictures = [file for file in files if file.suffix.lower() in IMAGE_SUFFIXES]
    masks = _mask_names(pictures, dataset)
    regions = [
        one for file, (image, name) in masks.items() for one in read_masks(file, name, image)
    ]
    return _Found(regions, pictures, [file.name for file in pictures if file not in masks])


def _mask_names(files: list[Path], dataset: Dataset) -> dict[Path, tuple[str, str]]:
    """Each mask's image and region, from REGION/IMAGE.png, IMAGE/REGION.png or IMAGE_REGION.png."""
    readings = {}
    for file in files:
        stem, folder = file.stem, file.absolute().parent.name
        marks = [place for place, letter in enumerate(stem) if letter in "_-. "]
        parts = [(stem[:place], stem[place + 1 :]) for place in reversed(marks)]
        parts = [(image, folder if name.lower() == "mask" else name) for image, name in parts]
        readings[file] = [(stem, folder), (folder, stem), *parts]
    stems = {image for listed in readings.values() for image, _ in listed}
    images = match_names(stems, dataset.images.index)
    return {
        file: (images[fitting[0][0]], fitting[0][1])
        for file, listed in readings.items()
        if (fitting := [reading for reading in listed if reading[0] in images])
    }


def _by_image(
    regions: list[Region], dataset: Dataset, files: list[Path], notes: list[str]
) -> StudyRegions:
    spellings, by_image = {ELSEWHERE: f"{ELSEWHERE} (region)"}, dict[str, ImageRegions]()
    sizes = {
        str(image): dataset.screen or (float(width), float(height))
        for image, width, height in dataset.images[["width", "height"]].itertuples()
    }
    only_size = len(set(sizes.values())) == 1
    for region in regions:
        name = normalize("NFC", region.name.strip())
        name = spellings.setdefault(name.casefold(), name)
        if len(spellings) > MOST_REGIONS + 1:
            raise ValueError(
                f"{region.source}: there are over {MOST_REGIONS:,} different regions; give those "
                "of one kind the same name"
            )
        for image in [region.image] if region.image else sizes:
            _check_fit(region, image, sizes[image], only_size)
            shapes = by_image.setdefault(image, ImageRegions(sizes[image], {})).shapes
            shapes.setdefault(name, []).append(region)
    counts = Counter(name for one in by_image.values() for name in one.shapes)
    return StudyRegions(by_image, [name for name, _ in counts.most_common()], files, notes)


def _check_fit(region: Region, image: str, size: Size, only_size: bool) -> None:
    """A region for all images may lie off the smaller ones, unless this is their `only_size`."""
    try:
        region.shape.contains(np.empty((0, 2)), size)
        if isinstance(region.shape, Polygon) and (region.image or only_size):
            corners = region.shape.in_pixels(size)
            if (corners.min(axis=0) >= size).any() or (corners.max(axis=0) <= 0).any():
                raise ValueError(
                    f"it lies off the image of {size[0]:g}x{size[1]:g}; give it in the image's "
                    "pixels, not in the screen's"
                )
    except ValueError as error:
        raise ValueError(f"{region.source}: {region.name} does not fit {image}: {error}") from None
