"""From any file, folder or table of recordings to a `Dataset`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import pandas as pd

from gazeforage.evaluation.recordings.assembly import assemble
from gazeforage.evaluation.recordings.conversion import name_trials, to_fixations
from gazeforage.evaluation.recordings.datasets import Dataset
from gazeforage.evaluation.recordings.files import is_dataset, list_files
from gazeforage.evaluation.recordings.folders import read_folder
from gazeforage.evaluation.recordings.formats import bids
from gazeforage.evaluation.recordings.formats.pymovements import is_pymovements, read_pymovements
from gazeforage.evaluation.recordings.formats.pysaliency import stimuli_file
from gazeforage.evaluation.recordings.formats.recording import ReadOptions, Recording
from gazeforage.evaluation.recordings.formats.tables import read_frame
from gazeforage.evaluation.recordings.gathering import gather, join
from gazeforage.evaluation.recordings.geometry import Geometry
from gazeforage.evaluation.recordings.stimuli import Stimuli, onto_images
from gazeforage.evaluation.recordings.targets import take_targets
from gazeforage.io.outputs import DATASET_TABLES, PathLike


class HasFrame(Protocol):
    def to_frame(self) -> pd.DataFrame: ...


Source: TypeAlias = PathLike | Sequence[PathLike] | pd.DataFrame | HasFrame


def read_recordings(
    source: Source,
    geometry: Geometry | None = None,
    options: ReadOptions | None = None,
    *,
    images: PathLike | None = None,
    sizes: pd.DataFrame | None = None,
) -> Dataset:
    """Read eye-tracking recordings as numbered fixations.

    Every file and row is kept, or counted under a reason. No fixation is left out for lying off
    its image. docs/recording-formats.md lists the formats and the rules.

    Parameters
    ----------
    source
        A file, a folder of files, a data set's folder, or a list of files and folders. Or a pandas
        or Polars DataFrame, a pymovements `Gaze` or `Events`, or anything with `to_frame()`.
    geometry
        The scale, the screen and where the stimuli were on it, as far as the files do not say.
    options
        Columns, messages, units and whatever else the files do not say.
    images
        The folder of the stimuli. With it, positions are in the pixels of their files.
    sizes
        Without `images`, the width and height of the stimuli in pixels, indexed by their names.

    Returns
    -------
    Dataset
        Its `dropped`, `account` and `notes` say what was left out, and what was assumed.

    Raises
    ------
    ValueError
        If nothing can be read, or if the result would depend on a guess. The message names the
        cause, and the option that settles it.

    Examples
    --------
    >>> table = pd.DataFrame(
    ...     {"subject": "p1", "picture": "pier.jpg", "x": [512, 0, 130], "y": [384, 0, 95]}
    ... )
    >>> people = read_recordings(table, Geometry(ppd=35))
    >>> people.describe()
    '2 fixations, 1 scanpath, 1 observer, 1 image'
    >>> people.dropped
    Counter({'without a position': 1})
    """
    geometry, options = geometry or Geometry(), options or ReadOptions()
    unchanged = (geometry, options, images) == (Geometry(), ReadOptions(), None)
    if isinstance(source, Dataset) and unchanged and not source.screen:
        return source
    stimuli = Stimuli(None if images is None else Path(images), sizes)
    convert = partial(to_fixations, geometry=geometry, options=options, stimuli=stimuli)
    paths = _paths(source)
    if paths is None:
        recording = _read_object(source, options)
        name_trials(recording, options)
        recording.trials["observer"] = recording.trials["observer"].replace("", "1")
        convert(recording, alone=True)
        recording = join([recording])
        name = recording.source
    elif len(paths) == 1 and is_dataset(paths[0]):
        return Dataset(**read_folder(paths[0], geometry, options, stimuli.folder))
    else:
        files, passed_over = list_files(paths)
        recording = gather(files, passed_over, options, partial(convert, alone=len(files) == 1))
        name = Path(recording.source.removesuffix(".gz")).stem
    screen = onto_images(recording, stimuli, geometry.placement)
    targets = take_targets(recording, stimuli.files)
    if not isinstance(source, Dataset):
        return Dataset(
            name=name, targets=targets, **assemble(recording, options, stimuli.files, screen)
        )
    recording.numbered = True
    fields = assemble(recording, options, stimuli.files or source.image_files, screen)
    fields |= {"notes": source.notes + fields["notes"], "methods": source.methods}
    return replace(source, targets=targets.combine_first(source.targets), **fields)


def files_read(source: Source, options: ReadOptions | None = None) -> list[Path]:
    """Every table and sidecar that reading `source` may open, to keep outputs off them."""
    paths = _paths(source.folder or source if isinstance(source, Dataset) else source)
    if paths is None:
        return []
    if len(paths) == 1 and is_dataset(paths[0]):
        return [paths[0] / name for name in DATASET_TABLES]
    found = []
    for path in list_files(paths)[0]:
        found += [path, stimuli_file(path), path.with_name("sections.csv")]
        found += path.parent.iterdir() if path.name.endswith(bids.SUFFIX) else []
    return found


def _paths(source: Any) -> list[Path] | None:
    """The paths that `source` is, or None for data in memory."""
    if isinstance(source, pd.DataFrame) or is_pymovements(source) or hasattr(source, "to_frame"):
        return None
    if not isinstance(source, str | os.PathLike | Sequence):
        raise TypeError(f"scanpaths are paths, a DataFrame or have to_frame(), not {type(source)}")
    return [Path(source)] if isinstance(source, str | os.PathLike) else list(map(Path, source))


def _read_object(source: Any, options: ReadOptions) -> Recording:
    if is_pymovements(source):
        return read_pymovements(source, options)
    frame = source if isinstance(source, pd.DataFrame) else source.to_frame()
    return read_frame(frame, source.name if isinstance(source, Dataset) else "table", options)
