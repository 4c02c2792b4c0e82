"""Eye tracking in the Brain Imaging Data Structure: a physio file and the files beside it."""

import gzip
import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gazeforage.evaluation.recordings.formats.recording import ReadOptions, Recording, name_images
from gazeforage.evaluation.recordings.geometry import Geometry
from gazeforage.io.delimited import (
    MAX_FILE_BYTES,
    Table,
    column_key,
    parse_table,
    read_table,
    read_text,
)

SUFFIX = "_physio.tsv.gz"
_ORIGINS = {"top left": "top-left", "bottom left": "bottom-left", "center center": "centre"}


def find_recordings(folder: Path, options: ReadOptions) -> list[Path]:
    """One eye's file for every run below `folder`."""
    runs: dict[str, Path] = {}
    for path in sorted(folder.rglob("*" + SUFFIX)):
        about = _metadata(path, "physio")
        wanted = options.eye in (None, about.get("RecordedEye"))
        if about.get("PhysioType") == "eyetrack" and wanted:
            runs.setdefault(path.name.partition("_recording-")[0], path)
    return list(runs.values())


def read_bids(path: Path, options: ReadOptions) -> Recording:
    try:
        return _read(path, options)
    except (KeyError, IndexError, TypeError, AttributeError, ZeroDivisionError) as error:
        raise ValueError(
            f"{path}: its JSON sidecars lack a field or give it wrongly ({error}); "
            "check them with the BIDS validator"
        ) from None


def _read(path: Path, options: ReadOptions) -> Recording:
    about = _metadata(path, "physio")
    units = str(about.get("x_coordinate", {}).get("Units", "pixel"))
    if not units.lower().startswith(("pix", "px")):
        raise ValueError(f"{path} gives gaze in {units}; only pixels on a screen can be read")
    if options.eye and options.eye != about.get("RecordedEye", options.eye):
        raise ValueError(f"{path} has no data of the {options.eye} eye")
    table = _headless(path, about["Columns"])
    table.require("timestamp", "x_coordinate", "y_coordinate")
    stamps = table.numbers("timestamp")
    table.refuse(~(np.diff(stamps, prepend=-np.inf) >= 0), "timestamp", "is empty or out of order")
    ticks_per_s = np.median(np.diff(stamps)) * about["SamplingFrequency"] if len(stamps) > 1 else 0
    if not 0 < ticks_per_s < np.inf:
        raise ValueError(f"{path} has too few samples, or no positive SamplingFrequency")
    ms_per_tick = 1000 / 1000.0 ** round(np.log10(ticks_per_s) / 3)

    def run_ms(stamp: np.ndarray) -> np.ndarray:
        return (stamp - stamps[0]) * ms_per_tick + 1000.0 * about.get("StartTime", 0)

    x, y = table.numbers("x_coordinate"), table.numbers("y_coordinate")
    rows = pd.DataFrame({"onset_ms": run_ms(stamps), "x": x, "y": y}, table.cells.index)
    samples = True
    marked = path.with_name(path.name.replace(SUFFIX, "_physioevents.tsv.gz"))
    if marked.is_file() and not options.detector:
        described = _metadata(marked, "physioevents")
        events = _headless(marked, described["Columns"])
        events.require("onset", "duration", "trial_type")
        kind = events.text("trial_type").str.lower()
        if (kind == "fixation").any():
            onset = events.numbers("onset")
            onset = run_ms(onset) if described.get("OnsetSource") == "timestamp" else 1000 * onset
            rows, samples = _fixations(rows, kind, onset, 1000 * events.numbers("duration")), False

    rows = _into_trials(rows, path.with_name(path.name.partition("_recording-")[0] + "_events.tsv"))
    screen = _metadata(path, "events").get("StimulusPresentation", {})
    origin = " ".join(screen.get("ScreenOrigin", ["top", "left"]))
    if origin not in _ORIGINS:
        raise ValueError(f"{path}: ScreenOrigin {origin} cannot be read; use top left")
    distance = _lengths(screen.get("ScreenDistance"), 100)
    return Recording(
        name_images(rows.assign(observer=path.name.partition("_")[0]), options),
        "BIDS",
        samples=samples,
        on_screen=True,
        origin=_ORIGINS[origin],
        geometry=Geometry(
            screen_px=_lengths(screen.get("ScreenResolution"), 1),
            screen_cm=_lengths(screen.get("ScreenSize"), 100),
            distance_cm=float(np.linalg.norm(distance)) if distance else None,
        ),
    )


def _lengths(value: Any, factor: float) -> Any:
    return None if value in (None, "n/a") else tuple((np.ravel(value) * float(factor)).tolist())


def _metadata(path: Path, suffix: str) -> dict[str, Any]:
    """The sidecars that apply to `path`, the nearer and more specific ones taking precedence."""
    entities = set(path.name.split("_")[:-1])
    merged: dict[str, Any] = {}
    for folder in path.absolute().parents[:4]:
        for file in sorted(folder.glob(f"*{suffix}.json"), key=lambda file: -len(file.name)):
            *own, last = file.stem.split("_")
            if last == suffix and set(own) <= entities:
                try:
                    merged = json.loads(read_text(file)) | merged
                except (json.JSONDecodeError, TypeError) as error:
                    raise ValueError(f"{file} is not a JSON object ({error}); mend it") from None
        if (folder / "dataset_description.json").exists():
            break
    return merged


def _headless(path: Path, columns: list[str]) -> Table:
    try:
        with gzip.open(path, "rt", encoding="utf-8-sig") as file:
            text = file.read(MAX_FILE_BYTES)
            if file.read(1):
                raise ValueError(f"{path} unpacks to over {MAX_FILE_BYTES >> 30} GiB; split it")
    except (gzip.BadGzipFile, EOFError, zlib.error, UnicodeDecodeError) as error:
        raise ValueError(f"{path} is damaged ({error}); copy it again") from None
    table = parse_table("\t".join(columns) + "\n" + text, path, [*map(column_key, columns)])
    table.cells.index -= 1
    return table


def _fixations(
    samples: pd.DataFrame, kind: pd.Series, onset_ms: np.ndarray, duration_ms: np.ndarray
) -> pd.DataFrame:
    """The marked fixations and blinks, each at the median of its samples."""
    rows = pd.DataFrame(
        {"onset_ms": onset_ms, "duration_ms": duration_ms, "blink": kind == "blink"}
    )
    rows = rows[kind.isin(["fixation", "blink"])].dropna()
    samples = samples.dropna()
    gaze = samples[["x", "y"]].to_numpy()
    edges = np.c_[rows["onset_ms"], rows["onset_ms"] + rows["duration_ms"]] - 1e-6
    centres = [
        np.median(gaze[start:stop], axis=0) if stop > start else (np.nan, np.nan)
        for start, stop in np.searchsorted(samples["onset_ms"], edges)
    ]
    x, y = np.array(centres, float).reshape(-1, 2).T
    return rows.assign(x=x, y=y)


def _into_trials(rows: pd.DataFrame, events_path: Path) -> pd.DataFrame:
    """One trial for each event with a stim_file; without any, the run is one trial."""
    if events_path.is_file():
        events = read_table(events_path, ["onset", "duration", "stim_file"])
        if "stim_file" in events:
            events.require("onset", "duration")
            events = events.rows(~events.text("stim_file").isin(["", "n/a"]).to_numpy())
            onset, lasts = (1000 * events.numbers(name) for name in ("onset", "duration"))
            events.refuse(np.isnan(onset), "onset", "is empty; fill it in")
            if len(onset):
                order = np.argsort(onset)
                onset, lasts = onset[order], np.where(lasts > 0, lasts, np.inf)[order]
                last_ms = rows["onset_ms"] + rows.get("duration_ms", 1e-6)
                trial = np.searchsorted(onset, last_ms) - 1
                since = rows["onset_ms"] - onset[trial]
                image = events.text("stim_file").to_numpy()[order][trial]
                shown = (trial >= 0) & (since < lasts[trial])
                return rows.assign(trial=trial, onset_ms=since, image=np.where(shown, image, ""))
    return rows.assign(trial=0, image="")
