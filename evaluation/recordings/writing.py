"""Writing a `Dataset` as a table, for other tools, or as a data set's folder."""

import shutil
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

import pandas as pd

from gazeforage.evaluation.recordings.datasets import Dataset
from gazeforage.evaluation.recordings.formats.pysaliency import write_pysaliency
from gazeforage.evaluation.recordings.formats.recording import SCANPATH
from gazeforage.evaluation.recordings.geometry import MISSING_SCALE
from gazeforage.evaluation.recordings.targets import write_targets
from gazeforage.io.coco import coco_records, write_coco
from gazeforage.io.csv_writer import write_csv
from gazeforage.io.outputs import OutputGuard, PathLike

_SUFFIXES = {
    ".csv": "csv",
    ".parquet": "parquet",
    ".json": "coco",
    ".h5": "pysaliency",
    ".hdf5": "pysaliency",
    "": "dataset",
}
_FOLDER_KINDS = {"dataset": "data set", "multimatch": "folder of multimatch files"}
_FILE_KIND = "converted table"


def write_dataset(
    dataset: Dataset, path: PathLike, format: str | None = None, *, force: bool = False
) -> None:
    """Write scanpaths as a table, in another tool's format, or as a data set's folder.

    Parameters
    ----------
    dataset
        A data set's folder needs its image files and its scale.
    path
        The files that `dataset` was read from are never replaced.
    format
        "csv", "parquet", "coco", "pysaliency", "multimatch" or "dataset". By default it follows
        from the suffix, and none means "dataset".
    force
        Also replace a file that this function did not write.

    Examples
    --------
    >>> from gazeforage import read_recordings
    >>> write_dataset(read_recordings(pd.DataFrame({"x": [40, 90], "y": 30})), "people.csv")
    >>> pd.read_csv("people.csv")["x"].tolist()
    [40, 90]
    """
    inputs = [dataset.folder, *dataset.account.files, *dataset.image_files.values()]
    guard, chosen = OutputGuard(inputs, force), output_format(Path(path), format)
    if chosen in _FOLDER_KINDS:
        writing = guard.writing_folder(path, _FOLDER_KINDS[chosen])
    else:
        writing = guard.writing(path, _FILE_KIND)
    with writing as scratch:
        _WRITERS[chosen](dataset, scratch)


def check_output(path: Path, format: str | None, guard: OutputGuard) -> None:
    """Raise, before any long work, if `write_dataset` would refuse the path."""
    if (chosen := output_format(path, format)) in _FOLDER_KINDS:
        guard.check_folder(path, _FOLDER_KINDS[chosen])
    else:
        guard.check(path, _FILE_KIND)


def output_format(path: Path, format: str | None) -> str:
    chosen = format.lower() if format else _SUFFIXES.get(path.suffix.lower())
    if chosen not in _WRITERS:
        raise ValueError(
            f"cannot write {path} as {format or path.suffix}; end its name with .csv, .parquet, "
            f".json or .hdf5, or give --format with one of {', '.join(_WRITERS)}"
        )
    return chosen


def _rounded(frame: pd.DataFrame) -> pd.DataFrame:
    """Without the digits that converting units leaves behind."""
    return frame.round(dict.fromkeys(["x", "y", "onset_ms", "duration_ms", "pixels_per_degree"], 4))


def _write_folder(dataset: Dataset, folder: Path) -> None:
    if not dataset.image_files or dataset.screen:
        raise ValueError(
            "a data set's folder needs the stimuli: give --images FOLDER, or end the output's name "
            "with .csv for a table"
        )
    if dataset.images["pixels_per_degree"].isna().any():
        raise ValueError(f"a data set needs the scale of {dataset.name}; {MISSING_SCALE}")
    for name in dataset.images.index:
        source = dataset.image_path(name)
        # images.csv may leave out the extension.
        suffix = "" if name.lower().endswith(source.suffix.lower()) else source.suffix
        target = folder / "images" / (name + suffix)
        if not target.resolve().is_relative_to(folder.resolve()):
            raise ValueError(f"{name} is not a path below images/; rename the image")
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
    write_csv(_rounded(dataset.images.reset_index(names="image")), folder / "images.csv")
    write_csv(_rounded(dataset.fixations), folder / "fixations.csv")
    if list(dataset.trials) != SCANPATH:
        write_csv(dataset.trials, folder / "trials.csv")
    if len(dataset.targets):
        write_targets(dataset.targets, folder)


def _write_multimatch(dataset: Dataset, folder: Path) -> None:
    fixations = _rounded(dataset.fixations)
    if fixations["duration_ms"].isna().any():
        raise ValueError(f"multimatch files need durations, which {dataset.name} lacks")
    for names, rows in fixations.groupby(SCANPATH):
        lines = ["start_x\tstart_y\tduration"] + [
            f"{x}\t{y}\t{duration / 1000:.7g}"
            for x, y, duration in rows[["x", "y", "duration_ms"]].to_numpy().tolist()
        ]
        stem = "+".join(quote(str(name), safe=" ()") for name in names)
        with (folder / f"{stem}.tsv").open("x") as file:
            file.write("\n".join([*lines, ""]))


_WRITERS: dict[str, Callable[[Dataset, Path], None]] = {
    "csv": lambda dataset, path: write_csv(_rounded(dataset.to_frame()), path),
    "parquet": lambda dataset, path: dataset.to_frame().to_parquet(path, index=False),
    "coco": lambda dataset, path: write_coco(coco_records(_rounded(dataset.to_frame())), path),
    "pysaliency": lambda dataset, path: write_pysaliency(dataset.to_frame(), path),
    "multimatch": _write_multimatch,
    "dataset": _write_folder,
}
