"""Writing a `Dataset` as a table, for other tools, or as a data set's folder."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import pandas as pd

from gazeforage.evaluation.recordings.datasets import Dataset
from gazeforage.evaluation.recordings.formats.pysaliency import write_pysaliency
from gazeforage.evaluation.recordings.geometry import MISSING_SCALE
from gazeforage.io.coco import coco_records, write_coco
from gazeforage.io.csv_writer import write_csv
from gazeforage.io.outputs import PathLike, replacing

_SUFFIXES = {
    ".csv": "csv",
    ".parquet": "parquet",
    ".json": "coco",
    ".h5": "pysaliency",
    ".hdf5": "pysaliency",
    "": "dataset",
}


def write_dataset(dataset: Dataset, path: PathLike, format: str | None = None) -> None:
    """Write in `format`, which by default follows from the suffix; none means "dataset"."""
    target = Path(path)
    _WRITERS[output_format(target, format)](dataset, target)


def output_format(path: Path, format: str | None) -> str:
    chosen = format or _SUFFIXES.get(path.suffix.lower())
    if chosen not in _WRITERS:
        raise ValueError(
            f"cannot write {path} as {format or path.suffix}; end its name with .csv, .parquet, "
            f".json or .hdf5, or give --format with one of {', '.join(_WRITERS)}"
        )
    return chosen


def refuse_occupied(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise FileExistsError(f"{folder} exists already; remove it or choose another name")


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield a scratch folder, which becomes `path` if the block succeeds."""
    refuse_occupied(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(".partial", f".{path.name}.", path.parent) as scratch:
        (folder := Path(scratch) / "content").mkdir()
        yield folder
        if path.exists():
            path.rmdir()
        folder.rename(path)


def _rounded(frame: pd.DataFrame) -> pd.DataFrame:
    """Without the digits that converting units leaves behind."""
    return frame.round(dict.fromkeys(["x", "y", "onset_ms", "duration_ms", "pixels_per_degree"], 4))


def _write_parquet(dataset: Dataset, path: Path) -> None:
    with replacing(path) as scratch:
        dataset.to_frame().to_parquet(scratch, index=False)


def _write_folder(dataset: Dataset, path: Path) -> None:
    if not dataset.image_files or dataset.screen:
        raise ValueError(
            f"{path} would be a data set's folder, which needs the stimuli: give --images FOLDER, "
            "or end the name with .csv for a table"
        )
    if dataset.images["pixels_per_degree"].isna().any():
        raise ValueError(f"a data set needs the scale of {dataset.name}; {MISSING_SCALE}")
    with new_folder(path) as folder:
        for name in dataset.images.index:
            (folder / "images" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(dataset.image_path(name), folder / "images" / name)
        write_csv(_rounded(dataset.images.reset_index()), folder / "images.csv")
        write_csv(_rounded(dataset.fixations), folder / "fixations.csv")
        if dataset.trials.shape[1] > 2:
            write_csv(dataset.trials, folder / "trials.csv")


def _write_multimatch(dataset: Dataset, path: Path) -> None:
    fixations = _rounded(dataset.fixations)
    if fixations["duration_ms"].isna().any():
        raise ValueError(f"multimatch files need durations, which {dataset.name} lacks")
    with new_folder(path) as folder:
        for names, rows in fixations.groupby(["image", "observer"]):
            lines = ["start_x\tstart_y\tduration"] + [
                f"{x}\t{y}\t{duration / 1000:.7g}"
                for x, y, duration in rows[["x", "y", "duration_ms"]].to_numpy().tolist()
            ]
            stem = "+".join(quote(str(name), safe=" ()") for name in names)
            with (folder / f"{stem}.tsv").open("x") as file:
                file.write("\n".join([*lines, ""]))


_WRITERS: dict[str, Callable[[Dataset, Path], None]] = {
    "csv": lambda dataset, path: write_csv(_rounded(dataset.to_frame()), path),
    "parquet": _write_parquet,
    "coco": lambda dataset, path: write_coco(coco_records(_rounded(dataset.to_frame())), path),
    "pysaliency": lambda dataset, path: write_pysaliency(dataset.to_frame(), path),
    "multimatch": _write_multimatch,
    "dataset": _write_folder,
}
