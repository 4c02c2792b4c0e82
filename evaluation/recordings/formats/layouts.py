"""The column-based formats, as data. To read another one, add a `Layout`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache

from gazeforage.evaluation.recordings.formats.recording import PLAIN_TABLE, SCANPATH_NUMBER
from gazeforage.io.delimited import column_key


@dataclass(frozen=True)
class Layout:
    """Where a format keeps what.

    `columns` gives each role its possible names, separated by "|", best first. Beside the roles
    that users may map and the geometry of images and screens, there are these:

    - `event_id`, which the rows of one fixation share;
    - `left_x`, `left_y`, `left_valid` and the same for the right, for a table with both eyes;
    - `confidence` (from 0 to 1) and `lost` (filled in or true during a blink);
    - `after_blink`, and `is_fixation` (true or false);
    - `message_time`, where a message's time is not in the column of onsets.
    """

    name: str
    columns: Mapping[str, str]
    needs: tuple[str, ...] = ("x", "y", "onset")
    units: Mapping[str, str] = field(default_factory=dict)  # of time, where the format fixes them
    title: Mapping[str, str] = field(default_factory=dict)  # patterns for the lines above
    own_columns: str = ".*"  # a pattern for the tracker's columns, which say nothing of a trial
    samples: bool = False
    chronological: bool = True  # so a new trial begins where the stimulus changes or time restarts
    trial_clock: bool = False  # times count from the start of the trial
    running: bool = False  # each row of a fixation updates its position and duration
    ragged: bool = False  # rows of other kinds have more cells than the header
    first_index: int = 0
    on_screen: bool = True
    fractions: bool = False
    origin: str = "top-left"

    def keys(self, role: str) -> list[str]:
        return _keys(self.columns.get(role, ""))


@cache
def _keys(names: str) -> list[str]:
    return [column_key(name) for name in names.split("|") if name]


def _timed(names: str) -> str:
    units = (" ms", " s", " sec", " us", " μs", " ns", "")
    return "|".join(name + unit for name in names.split("|") for unit in units)


def _xy(names: str, prefix: str = "") -> dict[str, str]:
    """The roles x and y, from names in which # stands for the axis."""
    return {prefix + axis: names.replace("#", axis) for axis in "xy"}


def _eyes(names: str, left: str = "left", right: str = "right", both: str = "") -> dict[str, str]:
    """The positions of each eye, from names in which @ stands for the eye."""
    lefts, rights = names.replace("@", left), names.replace("@", right)
    return _xy(f"{both}|{lefts}|{rights}") | _xy(lefts, "left_") | _xy(rights, "right_")


_POSITIONS = "|".join(
    f"{name}|{name} px"
    for name in [
        "#",
        "fix #",
        "fixation #",
        "fix#",
        "fixation#",
        "fixation position #",
        "# pos",
        "#pos",
        "pos #",
        "position #",
        "# position",
        "# coordinate",
        "location #",
        "mean #",
        "# mean",
        "avg #",
        "gaze #",
        "gaze#",
        "gaze point #",
        "gazepoint#",
        "# pix",
        "pixel #",
    ]
)
_VALIDITY = {
    "valid": "valid|validity|is valid|gaze valid",
    "left_valid": "validity left|validityleft|left validity|left valid|left gaze point validity",
    "right_valid": "validity right|validityright|right validity|right valid|"
    "right gaze point validity",
}

PLAIN = Layout(
    PLAIN_TABLE,
    _eyes("@ #|# @|@ gaze #|gaze @ #|gaze # @|@ eye #|pixel @ #", both=_POSITIONS)
    | _VALIDITY
    | {
        "image": "image|image name|imagename|image id|image file|stimulus|stimulus name|stim|"
        "img|picture|scene|media|media name|filename|file name|file|stimuliname",
        "observer": "observer|observer id|subject|subject id|subjectid|subj|sub|participant|"
        "participant id|participantid|participant name|user|user id|viewer|pid|subject nr",
        "trial": f"{SCANPATH_NUMBER}|trial|trial id|trial index|trial number|trial nr|viewing|"
        "repetition",
        "index": "index|fixation index|fixationindex|fix index|fix idx|fixation number|"
        "fix number|fix num|fix nr|fixation nr|fixation id|fix id|order",
        "onset": _timed(
            "onset|start|start time|starttime|t start|fix start|fixation start|fixation onset|"
            "start timestamp|time|timestamp|time stamp|system time stamp|t"
        ),
        "duration": _timed(
            "duration|dur|fix duration|fix dur|fixation duration|fixationduration|event duration"
        ),
        "end": _timed("end|end time|endtime|t end|fix end|fixation end|end timestamp"),
        "is_fixation": "is fixation|isfixation|is fix",
        "lost": "blink|is blink|in blink|missing",
        "eye": "eye",
        "message": "message|msg|messages|event|marker",
        "action": "action",
        **{name: name for name in ("width", "height", "screen_width", "screen_height")},
        "pixels_per_degree": "pixels_per_degree|ppd",
    },
    needs=("x", "y"),
    own_columns="",
    chronological=False,
    trial_clock=True,
    first_index=1,
    on_screen=False,
)

_DATA_VIEWER = {
    "image": "image|image_name|imagename|image_file|imagefile|stimulus|picture|img|scene",
    "observer": "RECORDING_SESSION_LABEL",
    "trial": "TRIAL_INDEX|TRIAL_LABEL",
}
_TOBII_PRO = {
    "image": "Presented Media name|Presented Stimulus name",
    "observer": "Participant name",
    "trial": "Recording name",
    "onset": _timed("Recording timestamp"),
    "message": "Event",
    "screen_width": "Recording resolution width|Recording resolution width [px]",
    "screen_height": "Recording resolution height|Recording resolution height [px]",
    **_xy(
        "Presented Media position # (DACSpx)|Presented Media position # [DACS px]|"
        "Presented Media position # (RCSpx)",
        "place_",
    ),
    "shown_width": "Presented Media width|Presented Media width [px]",
    "shown_height": "Presented Media height|Presented Media height [px]",
    "width": "Original Media width|Original Media width [px]",
    "height": "Original Media height|Original Media height [px]",
}
_TOBII_PRO_COLUMNS = (
    "(aoi|gaze|eye|eyetracker|pupil|validity|fixation|mouse|event|sensor|average|computer|export|"
    "recording|project|presented|original|client|viewport|full_page|ungrouped|mapped)(_.*)?"
)
_TOBII_STUDIO = {
    "image": "MediaName",
    "observer": "ParticipantName",
    "trial": "RecordingName",
    "onset": "RecordingTimestamp",
    "width": "MediaWidth",
    "height": "MediaHeight",
}
_TOBII_STUDIO_COLUMNS = "(?!.*_value$).*"  # a study's variables are called [NAME]Value
_SMI_TITLE = {
    "observer": r"subject:(.+)",
    "image": r"^stimulus:(.+)",
    "screen_px": r"calibration area:\W*(\d+)\W+(\d+)",
    "screen_mm": r"stimulus dimension \[mm\]:\W*(\d+)\W+(\d+)",
    "distance_mm": r"head distance \[mm\]:\W*(\d+)",
}
_BEGAZE = {"image": "Stimulus", "observer": "Participant|Subject", "trial": "Trial"}
_BEGAZE_COLUMNS = (
    "(event|fixation|saccade|aoi|category|index|eye|pupil|gaze|point|mouse|scroll|trial_start|"
    "export|tracking|port|annotation|color|content|time|recordingtime|video)(_.*)?"
)
_PYGAZE_TITLE = {
    "screen_px": r"display resolution: (\d+)x(\d+)",
    "screen_cm": r"display size in cm: ([\d.]+)x([\d.]+)",
    "distance_cm": r"distance between participant and display: ([\d.]+)",
}
_NEON = {"observer": "recording id", "trial": "section id"}
_NEON_FIXATIONS = _NEON | {"onset": "start timestamp [ns]", "duration": "duration [ms]"}
_NEON_GAZE = _NEON | {"onset": "timestamp [ns]", "lost": "blink id"}
PUPIL_CORE, NEON = "Pupil Core fixations", "Pupil Cloud"

# The first layout whose `needs` a file has is used, so a tracker's own fixations come first.
LAYOUTS = (
    Layout(
        "EyeLink fixation report",
        _DATA_VIEWER
        | _xy("CURRENT_FIX_#")
        | {
            "onset": "CURRENT_FIX_START",
            "duration": "CURRENT_FIX_DURATION",
            "end": "CURRENT_FIX_END",
            "eye": "EYE_USED",
            "after_blink": "PREVIOUS_SAC_CONTAINS_BLINK",
        },
        needs=("x", "y"),
        units={"onset": "ms", "duration": "ms", "end": "ms"},
        own_columns="(current|next|previous)_.*",
        trial_clock=True,
    ),
    Layout(
        "Tobii Pro Lab",
        _TOBII_PRO
        | _xy("Fixation point #|Fixation point # [DACS px]")
        | {
            "duration": _timed("Gaze event duration|Eye movement event duration"),
            "event": "Eye movement type",
            "event_id": "Eye movement type index",
        },
        needs=("x", "y", "onset", "event_id"),
        units={"duration": "ms"},
        own_columns=_TOBII_PRO_COLUMNS,
    ),
    Layout(
        "Tobii Studio",
        _TOBII_STUDIO
        | _xy("FixationPoint# (MCSpx)")
        | {"duration": "GazeEventDuration", "event": "GazeEventType", "event_id": "FixationIndex"},
        needs=("x", "y", "onset", "event_id"),
        units={"onset": "ms", "duration": "ms"},
        own_columns=_TOBII_STUDIO_COLUMNS,
        on_screen=False,
    ),
    Layout(
        "Gazepoint",
        _xy("FPOG#")
        | {
            "image": "MEDIA_NAME",
            "onset": "FPOGS",
            "duration": "FPOGD",
            "event_id": "FPOGID",
            "valid": "FPOGV",
            "message": "USER",
            "message_time": "TIME",
        },
        needs=("x", "y"),
        units={"onset": "s", "duration": "s"},
        trial_clock=True,
        running=True,
        fractions=True,
    ),
    Layout(
        PUPIL_CORE,
        _xy("norm_pos_#")
        | {"onset": "start_timestamp", "duration": "duration", "event_id": "id|fixation_id"},
        units={"onset": "s", "duration": "ms"},
        chronological=False,
        fractions=True,
        origin="bottom-left",
    ),
    Layout(
        f"{NEON} fixations on a reference image",
        _NEON_FIXATIONS
        | _xy("fixation # [px]")
        | {"valid": "fixation detected in reference image"},
        needs=("x", "y", "onset", "valid"),
        on_screen=False,
    ),
    Layout(
        f"{NEON} fixations on a surface",
        _NEON_FIXATIONS | _xy("fixation # [normalized]"),
        on_screen=False,
        fractions=True,
    ),
    Layout(f"{NEON} fixations", _NEON_FIXATIONS | _xy("fixation # [px]")),
    Layout(
        "SMI events",
        _xy("Location #")
        | {
            "onset": "Start",
            "duration": "Duration",
            "event": "Event Type",
            "trial": "Trial",
            "message": "End",  # user events keep their text in the fifth column
            "dispersion": "Dispersion X",
        },
        needs=("x", "y", "onset", "event", "dispersion"),
        units={"onset": "us", "duration": "us"},
        title=_SMI_TITLE,
        ragged=True,
    ),
    Layout(
        "BeGaze event statistics",
        _BEGAZE
        | _xy("Fixation Position # [px]|Position # [px]")
        | {
            "onset": "Event Start Trial Time [ms]|Fixation Start [ms]",
            "duration": "Event Duration [ms]|Fixation Duration [ms]",
            "end": "Event End Trial Time [ms]|Fixation End [ms]",
            "event": "Category",
            "eye": "Eye L/R",
        },
        own_columns=_BEGAZE_COLUMNS,
        chronological=False,
        trial_clock=True,
    ),
    Layout(
        "EyeLink sample report",
        _DATA_VIEWER | _eyes("@_GAZE_#") | {"onset": "TIMESTAMP", "message": "SAMPLE_MESSAGE"},
        needs=("x", "y", "onset", "observer"),
        units={"onset": "ms"},
        own_columns="(left|right|average|sample|resolution|htarget)_.*",
        samples=True,
    ),
    Layout(
        "BeGaze raw data",
        _BEGAZE
        | _eyes("Point of Regard @ # [px]", both="Point of Regard Binocular # [px]")
        | {"onset": "RecordingTime [ms]"},
        own_columns=_BEGAZE_COLUMNS,
        samples=True,
    ),
    Layout(
        "SMI samples",
        _eyes("@ POR # [px]", "L", "R", both="B POR # [px]")
        | {
            "onset": "Time",
            "event": "Type",
            "trial": "Trial",
            # Messages are in the fourth column, whichever was exported first.
            "message": "L Raw X [px]|R Raw X [px]|L Dia X [px]|R Dia X [px]|L Dia [px]|"
            "L Mapped Diameter [mm]|L CR1 X [px]|L POR X [px]|B POR X [px]|R POR X [px]",
        },
        units={"onset": "us"},
        title=_SMI_TITLE,
        samples=True,
    ),
    Layout(
        "Tobii Pro Lab samples",
        _TOBII_PRO
        | _eyes(
            "Gaze point @ #|Gaze point @ # [DACS px]", both="Gaze point #|Gaze point # [DACS px]"
        ),
        own_columns=_TOBII_PRO_COLUMNS,
        samples=True,
    ),
    Layout(
        "Tobii Studio samples",
        _TOBII_STUDIO | _xy("GazePoint# (MCSpx)"),
        units={"onset": "ms"},
        own_columns=_TOBII_STUDIO_COLUMNS,
        samples=True,
        on_screen=False,
    ),
    Layout(
        "PyGaze log of a Tobii tracker",
        _eyes("GazePoint#@", both="GazePoint#")
        | _VALIDITY
        | {"onset": "TimeStamp", "message": "Event", "image": "StimuliName"},
        needs=("x", "y", "onset", "left_x"),
        title=_PYGAZE_TITLE,
        samples=True,
    ),
    Layout(
        "PyGaze log of an EyeTribe",
        _eyes("@raw#", "L", "R", both="raw#")
        # A message's row holds MSG, the date, the time and the text.
        | {"onset": "time", "event": "timestamp", "message_time": "fix", "message": "state"},
        needs=("x", "y", "onset", "event", "message"),
        units={"onset": "ms"},
        samples=True,
    ),
    Layout(
        "Pupil Core gaze",
        _xy("norm_pos_#|#_norm")
        | {"onset": "gaze_timestamp|timestamp", "confidence": "confidence"},
        needs=("x", "y", "onset", "confidence"),
        units={"onset": "s"},
        samples=True,
        chronological=False,
        fractions=True,
        origin="bottom-left",
    ),
    Layout(
        f"{NEON} gaze on a reference image",
        _NEON_GAZE | _xy("gaze position in reference image # [px]"),
        samples=True,
        on_screen=False,
    ),
    Layout(
        f"{NEON} gaze on a surface",
        _NEON_GAZE | _xy("gaze position on surface # [normalized]"),
        samples=True,
        on_screen=False,
        fractions=True,
    ),
    Layout(f"{NEON} gaze", _NEON_GAZE | _xy("gaze # [px]") | {"valid": "worn"}, samples=True),
    PLAIN,
)
