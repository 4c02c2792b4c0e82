"""From any file, folder or table of recordings to a `Dataset`."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from gazeforage.evaluation.recordings.datasets import Dataset, match_names, read_folder
from gazeforage.evaluation.recordings.formats import bids
from gazeforage.evaluation.recordings.formats.coco import read_coco
from gazeforage.evaluation.recordings.formats.columns import read_delimited, read_frame
from gazeforage.evaluation.recordings.formats.eyelink import is_asc, read_asc
from gazeforage.evaluation.recordings.formats.osie import read_osie
from gazeforage.evaluation.recordings.formats.pysaliency import read_pysaliency
from gazeforage.evaluation.recordings.formats.recording import (
    FIXATION_COLUMNS,
    IMAGE_COLUMNS,
    TRIAL,
    ReadOptions,
    Recording,
    label_observers,
    number_fixations,
    trial_table,
)
from gazeforage.evaluation.recordings.geometry import MISSING_SCALE, Geometry, size_ratio
from gazeforage.evaluation.recordings.onset import number_from_onset
from gazeforage.io.delimited import read_text
from gazeforage.io.outputs import PathLike

TEXT_SUFFIXES = (".asc", ".csv", ".tsv", ".txt", ".xls")
_BINARY_REMEDIES = {
    ".edf": "turn it into ASC with SR Research's edf2asc",
    ".idf": "turn it into text with SMI's IDF Converter",
    ".xlsx": "save the sheet as CSV",
}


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
    """Read files, a folder, a DataFrame or anything with `to_frame()`; no fixation is left out
    for lying off its image.

    `images` is the folder of the stimuli. Without it, `sizes` (width and height by image) can
    tell how large they are.
    """
    geometry, options = geometry or Geometry(), options or ReadOptions()
    if isinstance(source, Dataset) and geometry == Geometry() and not (images or source.screen):
        return source
    paths = input_files(source, options)
    if len(paths) == 1 and paths[0].is_dir():
        return _rescaled(read_folder(paths[0], options), geometry)
    if paths:
        labels = _distinct_labels(paths)
        parts = [(_read_file(path, options), str(path)) for path in paths]
        name = labels[0] if len(paths) == 1 else f"{len(paths)} recordings"
    else:
        frame = source if isinstance(source, pd.DataFrame) else source.to_frame()  # type: ignore[union-attr]
        name = source.name if isinstance(source, Dataset) else "table"
        labels, parts = ["1"], [(read_frame(frame, name, options), name)]

    files: dict[str, Path] = {}
    if images is not None:
        shown = {image for recording, _ in parts for image in recording.rows["image"].unique()}
        files, sizes = _find_stimuli(Path(images), sorted(shown))
    values = [r.trials.set_axis(r.trials.index + n * 2**32) for n, (r, _) in enumerate(parts)]
    tables, screens, notes, dropped = [], set(), [], Counter[str]()
    for number, ((recording, where), label) in enumerate(zip(parts, labels, strict=True)):
        setup = geometry.over(recording.geometry)
        if setup.scale and not geometry.sets_scale:
            notes.append(f"The scale, {setup.scale:.1f} px/deg, is the one stated in {where}.")
        rows, lost = _fixations(recording, where, setup, options, sizes)
        rows = rows.assign(
            observer=rows["observer"].mask(rows["observer"] == "", label),
            trial=rows["trial"] + number * 2**32,
        )
        on_screen = recording.on_screen or bool(geometry.screen_px or geometry.placement)
        placed, screen = _onto_images(rows, where, setup, on_screen, sizes, images is not None)
        dropped += lost + Counter({"on other stimuli": len(rows) - len(placed)})
        tables.append(placed)
        screens.add(screen)
        notes += recording.notes
    if len(screens) > 1:
        raise ValueError("the recordings were made on different screens; convert them separately")
    rows = label_observers(pd.concat(tables, ignore_index=True))
    screen = screens.pop()
    image_table = _image_table(rows, name)
    rows, note = number_from_onset(rows, image_table, options.first_is, name)
    notes += filter(None, [note])
    return Dataset(
        rows[FIXATION_COLUMNS],
        image_table,
        name,
        image_files=files,
        screen=screen if screen != (0, 0) else (np.nan, np.nan),
        dropped=dropped,
        trials=trial_table(rows, pd.concat(values)),
        methods=tuple(dict.fromkeys(_method(recording, options) for recording, _ in parts)),
        notes=tuple(
            notes if len(notes) <= 6 else [*notes[:5], f"{len(notes) - 5} more like these."]
        ),
    )


def input_files(source: Source, options: ReadOptions) -> list[Path]:
    """The files that `source` stands for; a data set's folder stands for itself."""
    if isinstance(source, pd.DataFrame) or hasattr(source, "to_frame"):
        return []
    if not isinstance(source, str | os.PathLike | Sequence):
        raise TypeError(f"scanpaths are paths, a DataFrame or have to_frame(), not {type(source)}")
    found: list[Path] = []
    for path in map(Path, [source] if isinstance(source, str | os.PathLike) else source):
        if not path.exists():
            raise FileNotFoundError(f"{path} does not exist")
        if not path.is_dir() or (path / "images.csv").exists():
            found.append(path)
            continue
        inside = bids.find_recordings(path, options) or [
            file
            for file in sorted(path.iterdir())
            if file.suffix.lower() in TEXT_SUFFIXES and not file.name.startswith(".")
        ]
        if not inside:
            raise ValueError(f"{path} holds neither recordings nor images.csv and fixations.csv")
        found += inside
    if not found:
        raise ValueError("give at least one recording")
    return list({path.resolve(): path for path in found}.values())


def files_read(source: Source, options: ReadOptions) -> list[Path]:
    """Every table and sidecar that reading `source` may open, to keep outputs off them."""
    found = []
    folder = source.folder if isinstance(source, Dataset) else None
    for path in input_files(folder or source, options):
        if path.is_dir():
            found += [path / "images.csv", path / "fixations.csv", path / "trials.csv"]
        elif path.name.endswith(bids.SUFFIX):
            found += path.parent.iterdir()
        else:
            found += [path, path.with_name("stimuli.hdf5")]
    return found


def _read_file(path: Path, options: ReadOptions) -> Recording:
    suffix = path.suffix.lower()
    if suffix in _BINARY_REMEDIES:
        raise ValueError(f"{path} cannot be read directly; {_BINARY_REMEDIES[suffix]}")
    if path.name.endswith(bids.SUFFIX):
        return bids.read_bids(path, options)
    if suffix in _FRAME_READERS:
        return read_frame(_FRAME_READERS[suffix](path), str(path), options)
    text = read_text(path)
    return (read_asc if is_asc(text) else read_delimited)(text, path, options)


def _method(recording: Recording, options: ReadOptions) -> str:
    if not recording.samples:
        return f"Fixations were taken as given ({recording.format})."
    method = {
        "adaptive": "speed thresholds adapted to each trial's noise",
        "acceleration": "the acceleration method of Torralba et al. (2006)",
    }[options.detector or "adaptive"]
    return f"Fixations of at least 50 ms were found in the raw samples by {method}."


def _read_parquet(path: Path) -> pd.DataFrame:
    try:
        return pd.read_parquet(path)
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{path} is damaged or unfinished ({error}); write it again") from None


_FRAME_READERS = {
    ".json": read_coco,
    ".mat": read_osie,
    ".h5": read_pysaliency,
    ".hdf5": read_pysaliency,
    ".parquet": _read_parquet,
}


def _distinct_labels(paths: list[Path]) -> list[str]:
    """Each file's stem, with its folders in front where stems repeat."""
    if len({path.stem for path in paths}) == len(paths):
        return [path.stem for path in paths]
    common = os.path.commonpath([path.resolve() for path in paths])
    return [path.resolve().relative_to(common).as_posix() for path in paths]


def _rescaled(dataset: Dataset, geometry: Geometry) -> Dataset:
    if geometry.placement:
        raise ValueError(f"{dataset.folder} is in image pixels already; leave out --placement")
    scale = geometry.over(Geometry()).scale
    return (
        replace(dataset, images=dataset.images.assign(pixels_per_degree=scale))
        if scale
        else dataset
    )


def _find_stimuli(folder: Path, names: list[str]) -> tuple[dict[str, Path], pd.DataFrame]:
    from gazeforage.perception.images import IMAGE_SUFFIXES
    from gazeforage.perception.video import VIDEO_SUFFIXES, read_still

    present = [
        file.relative_to(folder).as_posix()
        for file in sorted(folder.rglob("*"))
        if file.suffix.lower() in IMAGE_SUFFIXES | VIDEO_SUFFIXES
    ]
    files = {name: folder / name for name in match_names(names, present).values()}
    if not files:
        raise ValueError(
            f"{folder} has none of the recorded stimuli, such as {names[0]!r}; check the folder, "
            "or name the stimulus with --image FILE or --column image=NAME"
        )
    shapes = [read_still(file).shape[1::-1] for file in files.values()]
    return files, pd.DataFrame(shapes, list(files), IMAGE_COLUMNS[:2])


def _fixations(
    recording: Recording,
    where: str,
    setup: Geometry,
    options: ReadOptions,
    sizes: pd.DataFrame | None,
) -> tuple[pd.DataFrame, Counter[str]]:
    """Numbered fixations in pixels from the top left, with the `IMAGE_COLUMNS`."""
    rows = recording.rows
    rows = rows.assign(**{name: np.nan for name in IMAGE_COLUMNS if name not in rows})
    if setup.scale:
        rows["pixels_per_degree"] = setup.scale
    if recording.samples:
        rows.loc[(rows["x"] == 0) & (rows["y"] == 0), ["x", "y"]] = np.nan
    origin, fractions = options.origin or recording.origin, options.fractions or recording.fractions
    reach = rows[["x", "y"]].abs().stack().quantile(0.9)
    if not fractions and len(rows) > 2 and reach < 1.5:
        raise ValueError(f"{where}: positions look like fractions, not pixels; give --fractions")
    if fractions or origin != "top-left":
        extent = _sized(rows, sizes)[IMAGE_COLUMNS[:2]].to_numpy(float)
        if setup.screen_px or recording.on_screen:
            extent = np.array([setup.screen_px or (np.nan, np.nan)])
        if np.isnan(extent).all():
            raise ValueError(
                f"{where} gives positions relative to the screen or scene camera; give its size "
                "in pixels, such as --screen-px 1920x1080"
            )
        points = rows[["x", "y"]].to_numpy() * (extent if fractions else 1)
        if origin != "top-left":
            points = points * (1, -1) + extent * ((0.5, 0.5) if origin == "centre" else (0, 1))
        rows[["x", "y"]] = points
    if recording.samples:
        rows = _detect(rows, where, options.detector or "adaptive")
    return number_fixations(replace(recording, rows=rows), where)


def _detect(samples: pd.DataFrame, where: str, method: str) -> pd.DataFrame:
    from gazeforage.evaluation.recordings.detection import detect_fixations

    parts = []
    for _, trial in samples.groupby(TRIAL, sort=False):
        shared = trial[[*TRIAL, *IMAGE_COLUMNS]].iloc[0].to_dict()
        if np.isnan(ppd := shared["pixels_per_degree"]):
            raise ValueError(
                f"{where}: finding fixations in samples needs a scale; {MISSING_SCALE}"
            )
        try:
            found = detect_fixations(trial["onset_ms"], trial["x"], trial["y"], ppd, method)
        except ValueError as error:
            raise ValueError(f"{where}: {error}") from None
        found = found.assign(**shared, blink=False)
        blinks = found[found["after_blink"]]
        parts += [found, blinks.assign(blink=True, onset_ms=blinks["onset_ms"] - 0.01)]
    return pd.concat(parts, ignore_index=True)


def _sized(rows: pd.DataFrame, sizes: pd.DataFrame | None) -> pd.DataFrame:
    """The rows with unknown widths and heights filled in from `sizes`."""
    if sizes is None:
        return rows
    known = sizes.reindex(rows["image"].map(match_names(rows["image"].unique(), sizes.index)))
    return rows.assign(
        **{
            side: np.where(rows[side].isna(), known[side].to_numpy(float), rows[side])
            for side in IMAGE_COLUMNS[:2]
        }
    )


def _onto_images(
    rows: pd.DataFrame,
    where: str,
    setup: Geometry,
    on_screen: bool,
    sizes: pd.DataFrame | None,
    rename: bool,
) -> tuple[pd.DataFrame, tuple[float, float] | None]:
    """Rows in their images' pixels, or else as they are, with the screen ((0, 0) if unknown)."""
    if rename and sizes is not None:
        names = rows["image"].map(match_names(rows["image"].unique(), sizes.index))
        rows = rows.assign(image=names)[names.notna()]
        if rows.empty:
            return rows.astype({"image": str}), None
        if not on_screen:
            rows = _to_file_size(rows, sizes, where)
    rows = _sized(rows, sizes)
    if not on_screen or setup.placement == "image":
        return rows, None
    if rows["width"].isna().all():
        if setup.placement is None:
            return rows, setup.screen_px or (0, 0)
        if isinstance(setup.placement, str):
            raise ValueError(
                f"--placement {setup.placement} needs the sizes of the stimuli in {where}, such as "
                f"{rows['image'].iloc[0]!r}; give --images FOLDER"
            )
        rows = rows.assign(width=setup.placement[2], height=setup.placement[3])
    rows = rows.dropna(subset=IMAGE_COLUMNS[:2])
    shown = rows.groupby("image")[IMAGE_COLUMNS[:2]].first()
    places = pd.DataFrame([setup.rectangle(*image) for image in shown.itertuples()], shown.index)
    left, top, zoom = places.loc[rows["image"]].to_numpy().T
    return _zoomed(rows.assign(x=rows["x"] - left, y=rows["y"] - top), 1 / zoom), None


def _to_file_size(rows: pd.DataFrame, sizes: pd.DataFrame, where: str) -> pd.DataFrame:
    """Rows that state another size for an image than its file has, in the file's pixels."""
    width, height = sizes.loc[rows["image"]].to_numpy(float).T
    zoom = size_ratio(rows, width, height, where, "its file")
    return _zoomed(rows, zoom).assign(width=width, height=height)


def _zoomed(rows: pd.DataFrame, zoom: np.ndarray) -> pd.DataFrame:
    return rows.assign(**{name: rows[name] * zoom for name in ("x", "y", "pixels_per_degree")})


def _image_table(rows: pd.DataFrame, name: str) -> pd.DataFrame:
    by_image = rows.groupby("image")[IMAGE_COLUMNS]
    spread = by_image.max() / by_image.min()
    # Trackers state a slightly different resolution for every session.
    if (differs := spread > np.array([1, 1, 1.1])).any(axis=None):
        image, column = differs.stack().idxmax()
        raise ValueError(
            f"{name}: the {column} of {image} differs between rows or files; compare those "
            "sessions separately, or give one --ppd"
        )
    return by_image.median()
