"""The options that say how to read a recording, shared by `convert` and `compare`."""

import re
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from gazeforage.evaluation.recordings.formats.recording import ReadOptions
    from gazeforage.evaluation.recordings.geometry import Geometry


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, show_default=False)


Ppd = Annotated[
    float | None, _option("X", "Pixels per degree, in the pixels in which gaze was recorded.")
]
ScreenPx = Annotated[str | None, _option("WxH", "The screen's resolution.")]
ScreenCm = Annotated[str | None, _option("WxH", "The screen's size in centimetres.")]
DistanceCm = Annotated[
    float | None, _option("X", "The distance from the eye to the screen, in centimetres.")
]
Placement = Annotated[
    str | None,
    _option(
        "WHERE",
        "Where the stimuli were on the screen: centre (unscaled), fit, LEFT,TOP,WIDTH,HEIGHT, "
        "or image if positions are in the images' pixels already.",
    ),
]
Images = Annotated[Path | None, _option("FOLDER", "The folder of the stimuli.")]
Image = Annotated[str | None, _option("NAME", "The stimulus, if the recording names none.")]
Observer = Annotated[str | None, _option("NAME", "The observer, if the recording names none.")]
Column = Annotated[
    list[str] | None,
    _option(
        "ROLE=NAME",
        "Name the column for a role, as in x=GazeX. The roles are image, observer, trial, index, "
        "x, y, onset, duration, end, event, eye, valid and message. In a log of messages, NAME "
        "is the variable for image or observer. May be repeated.",
    ),
]
Eye = Annotated[
    str | None, _option("left|right", "The eye to use. Default: the better-tracked one.")
]
Detector = Annotated[
    str | None,
    _option(
        "adaptive|acceleration",
        "Detect fixations in the raw samples by this method. Default: the tracker's own "
        "fixations or, if it has none, adaptive.",
    ),
]
Origin = Annotated[
    str | None,
    _option(
        "top-left|bottom-left|centre", "Where (0, 0) is. With bottom-left or centre, y points up."
    ),
]
Fractions = Annotated[bool, typer.Option("--fractions", help="Positions run from 0 to 1.")]
Percent = Annotated[bool, typer.Option("--percent", help="Positions run from 0 to 100.")]
TrustPositions = Annotated[
    bool,
    typer.Option("--trust-positions", help="Accept positions that seem not to fit their images."),
]
TimeUnit = Annotated[
    str | None, _option("s|ms|us|ns", "The unit of time columns whose names give none.")
]
FirstIs = Annotated[
    str | None,
    _option(
        "onset|after",
        "Whether each scanpath begins with the fixation at stimulus onset, or after it. "
        "Default: inferred from the data.",
    ),
]
Onset = Annotated[str | None, _option("MESSAGE", "The message that marks a stimulus's onset.")]
Offset = Annotated[str | None, _option("MESSAGE", "The message that marks a stimulus's end.")]


def reading_settings(given: dict[str, Any]) -> tuple["Geometry", "ReadOptions"]:
    """The geometry and reading options among a command's parameters."""
    from gazeforage.evaluation.recordings.formats.recording import ReadOptions
    from gazeforage.evaluation.recordings.geometry import Geometry

    placement = given["placement"] and given["placement"].lower().replace("center", "centre")
    if placement and not placement.isalpha():
        placement = _numbers(placement, ",", "--placement", "100,50,800,600")
    geometry = Geometry(
        given["ppd"],
        _numbers(given["screen_px"], "[x,*]", "--screen-px", "1920x1080"),
        _numbers(given["screen_cm"], "[x*]", "--screen-cm", "53.1x29.9"),
        given["distance_cm"],
        placement,
    )
    pairs = [pair.partition("=") for pair in given["column"] or []]
    if not all(name for _, _, name in pairs):
        raise ValueError("--column takes ROLE=NAME, such as --column x=GazeX")
    plain = [field.name for field in fields(ReadOptions) if field.name in given]
    columns = {role.strip().lower(): name for role, _, name in pairs}
    return geometry, ReadOptions(columns, **{name: given[name] for name in plain})


def _numbers(text: str | None, separator: str, option: str, example: str) -> Any:
    if text is None:
        return None
    try:
        return tuple(float(part.replace(",", ".")) for part in re.split(separator, text.lower()))
    except ValueError:
        raise ValueError(f"{option} takes numbers like {example}, not {text!r}") from None
