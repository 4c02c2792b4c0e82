"""Calibrations as ROS and OpenCV write them."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np
import yaml

from gazeforage.io.delimited import read_text
from gazeforage.io.outputs import PathLike

MAX_FILE_BYTES = 2**22
# Each entry's names in lower case, without underscores: ROS's files and messages, and OpenCV's.
_NAMES = {
    "image_width": ("imagewidth", "width"),
    "image_height": ("imageheight", "height"),
    "image_size": ("imagesize", "cameraresolution", "resolution"),
    "camera_matrix": ("cameramatrix", "k", "mtx"),
    "projection_matrix": ("projectionmatrix", "p"),
    "distortion_coefficients": ("distortioncoefficients", "distcoeffs", "distcoeff", "d", "dist"),
}
_IS_FISHEYE = {"": False, "plumb_bob": False, "rational_polynomial": False}
_IS_FISHEYE |= {"equidistant": True, "fisheye": True}
_MESSAGE_FIELDS = "width height k K d D p P distortion_model binning_x binning_y"
_REGION_FIELDS = ("x_offset", "y_offset", "width", "height")


class Calibration(NamedTuple):
    """What a calibration says of the whole sensor, and of the part that its frames show."""

    size: tuple[int, int]
    matrix: np.ndarray
    distortion: tuple[float, ...]
    fisheye: bool
    region: tuple[int, ...]  # left, top, width and height; zeros for all of the sensor
    binning: tuple[int, ...]


def read_calibration(path: PathLike) -> Mapping[str, Any]:
    """The entries of a file."""
    if Path(path).stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"{path} is larger than any calibration ({MAX_FILE_BYTES >> 20} MB)")
    try:
        entries = _parse(read_text(path).strip())
    except (yaml.YAMLError, ElementTree.ParseError, RecursionError) as error:
        problem = " ".join(str(error).split())
        raise ValueError(
            f"{path} is not a calibration in YAML, XML or JSON ({problem}); save it again"
        ) from None
    if not isinstance(entries, dict):
        raise ValueError(f"{path} has no entries; give the calibration's YAML, XML or JSON file")
    return entries


def message_entries(message: Any) -> Mapping[str, Any]:
    """The entries of a `sensor_msgs/CameraInfo`."""
    entries = {n: getattr(message, n) for n in _MESSAGE_FIELDS.split() if hasattr(message, n)}
    if hasattr(message, "roi"):
        entries["roi"] = {name: getattr(message.roi, name) for name in _REGION_FIELDS}
    return entries


def _parse(text: str) -> Any:
    if text.startswith("<"):
        return {
            entry.tag: entry.findtext("data", entry.text or "")
            for entry in ElementTree.fromstring(text)
        }
    # OpenCV's first line is not YAML. The base loader builds only text, lists and dicts.
    documents = yaml.load_all(re.sub(r"^%YAML.*", "", text), yaml.BaseLoader)
    return next(filter(None, documents), None)


def calibration_of(given: Mapping[str, Any], rectified: bool) -> Calibration:
    entries = {name.lower().replace("_", ""): value for name, value in given.items()}
    if rectified:
        matrix, distortion = _required(entries, "projection_matrix", 12).reshape(3, 4)[:, :3], ()
    else:
        matrix = _required(entries, "camera_matrix", 9)
        distortion = tuple(_required(entries, "distortion_coefficients", None))
    if entries.keys() & _NAMES["image_size"]:
        size = _required(entries, "image_size", 2)
    else:
        size = np.concatenate([_required(entries, f"image_{s}", 1) for s in ("width", "height")])
    model = entries.get("distortionmodel", "")
    if not isinstance(model, str) or model.strip().lower() not in _IS_FISHEYE:
        raise ValueError(f"distortion_model must be one of {', '.join(filter(None, _IS_FISHEYE))}")
    fisheye = _IS_FISHEYE[model.strip().lower()] or _numbers(entries.get("fisheyemodel", 0)).any()
    if fisheye and not any(distortion[4:]):
        distortion = distortion[:4]
    width, height = size.round().astype(int)
    region = roi if isinstance(roi := entries.get("roi"), dict) else {}
    return Calibration(
        (width, height),
        matrix,
        distortion,
        bool(fisheye) and not rectified,
        tuple(int(_numbers(region.get(name, 0)).sum()) for name in _REGION_FIELDS),
        tuple(max(1, int(_numbers(entries.get(f"binning{axis}", 1)).sum())) for axis in "xy"),
    )


def _required(entries: Mapping[str, Any], entry: str, count: int | None) -> np.ndarray:
    name = next((name for name in _NAMES[entry] if name in entries), None)
    if name is None:
        raise ValueError(f"it has no {entry}; add it, or use Camera.from_matrix")
    try:
        numbers = _numbers(entries[name])
    except ValueError as error:
        raise ValueError(f"{entry}: {error}") from None
    if count not in (None, numbers.size):
        raise ValueError(f"{entry} has {numbers.size} numbers, and should have {count}")
    return numbers


def _numbers(value: Any) -> np.ndarray:
    value = value.get("data", ()) if isinstance(value, dict) else value
    value = value.split() if isinstance(value, str) else value
    rows = value if isinstance(value, list | tuple) else [value]
    try:
        # Two levels and no more: YAML's aliases can nest a small file without bound.
        numbers = np.array(
            [
                float(item)
                for row in rows[:17]
                for item in (row[:17] if isinstance(row, list | tuple) else np.ravel(row))
            ]
        )
    except (TypeError, ValueError):
        numbers = np.array([np.nan])
    if not (np.abs(numbers) < 1e12).all():
        raise ValueError("an entry is not a number; write numbers with a decimal point")
    return numbers
