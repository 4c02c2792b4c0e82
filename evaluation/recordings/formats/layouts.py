"""The column-based formats, as data. To read another one, add a `Layout`."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from gazeforage.evaluation.recordings.formats.recording import PLAIN_TABLE
from gazeforage.io.delimited import column_key


@dataclass(frozen=True)
class Layout:
    """Where a format keeps what.

    `columns` gives each role its possible names, separated by "|", best first. Beside the roles
    that users may map there are: `event` (the kind of row), `event_id` (shared by the rows of one
    fixation), `valid` (0 for a useless row), `message` (text that may name a stimulus),
    `after_blink`, `eye`, and `right_x`, `right_y` for a second eye.
    """

    name: str
    columns: Mapping[str, str]
    needs: tuple[str, ...] = ("x", "y")
    units: Mapping[str, str] = field(default_factory=dict)  # of time, where the format fixes them
    title: Mapping[str, str] = field(
        default_factory=dict
    )  # patterns for the lines above the header
    samples: bool = False
    chronological: bool = True  # so a new trial begins where the stimulus changes or time restarts
    trial_clock: bool = False  # times count from the start of the trial
    first_index: int = 0
    on_screen: bool = True
    fractions: bool = False
    origin: str = "top-left"

    def keys(self, role: str) -> list[str]:
        return [column_key(name) for name in self.columns.get(role, "").split("|") if name]


def _timed(names: str) -> str:
    units = (" ms", " s", " sec", " us", " μs", "")
    return "|".join(name + unit for name in names.split("|") for unit in units)


def _position(axis: str) -> str:
    names = "#|fix #|fixation #|fix#|fixation position #|# pos|#pos|pos #|position #|# position|"
    names += "# coordinate|location #|mean #|# mean|avg #|gaze #|gaze#|gaze point #|# pix"
    return "|".join(f"{name}|{name} px" for name in names.replace("#", axis).split("|"))


_TOBII_PRO = {
    "image": "Presented Media name|Presented Stimulus name",
    "observer": "Participant name",
    "trial": "Recording name",
    "onset": _timed("Recording timestamp"),
}
_TOBII_PRO_EVENTS = {
    "duration": _timed("Gaze event duration|Eye movement event duration"),
    "event": "Eye movement type",
    "event_id": "Eye movement type index",
}
_TOBII_STUDIO = {
    "image": "MediaName",
    "observer": "ParticipantName",
    "trial": "RecordingName",
    "onset": "RecordingTimestamp",
    "width": "MediaWidth",
    "height": "MediaHeight",
}
_GAZEPOINT = {"image": "MEDIA_NAME", "onset": "FPOGS", "duration": "FPOGD", "event_id": "FPOGID"}
_EYELINK_TRIAL = {
    "image": "image|image_name|image_file|stimulus|picture",
    "observer": "RECORDING_SESSION_LABEL",
    "trial": "TRIAL_INDEX|TRIAL_LABEL",
}
_SMI_TITLE = {
    "observer": r"subject:(.+)",
    "image": r"^stimulus:(.+)",
    "screen_px": r"calibration area:\W*(\d+)\W+(\d+)",
    "screen_mm": r"stimulus dimension \[mm\]:\W*(\d+)\W+(\d+)",
    "distance_mm": r"head distance \[mm\]:\W*(\d+)",
}

PLAIN = Layout(
    PLAIN_TABLE,
    {
        "image": "image|image name|imagename|image id|image file|stimulus|stimulus name|stim|"
        "img|picture|scene|media|media name|filename|file name|file",
        "observer": "observer|observer id|subject|subject id|subjectid|subj|sub|participant|"
        "participant id|participantid|participant name|user|user id|viewer|pid",
        "trial": "trial|trial id|trial index|trial number|trial nr|viewing|repetition",
        "index": "index|fixation index|fixationindex|fix index|fix idx|fixation number|"
        "fix number|fix num|fix nr|fixation nr|fixation id|fix id|order",
        "x": _position("x"),
        "y": _position("y"),
        "onset": _timed(
            "onset|start|start time|starttime|t start|fix start|fixation start|fixation onset|"
            "event start trial time|time|timestamp|t"
        ),
        "duration": _timed(
            "duration|dur|fix duration|fix dur|fixation duration|fixationduration|event duration"
        ),
        "end": _timed("end|end time|endtime|t end|fix end|fixation end"),
        "event": "event|event type|type|category",
        "eye": "eye",
        "action": "action",
        **{name: name for name in ("width", "height", "screen_width", "screen_height")},
        "pixels_per_degree": "pixels_per_degree|ppd",
    },
    chronological=False,
    trial_clock=True,
    first_index=1,
    on_screen=False,
)

# The first layout whose `needs` a file has is used, so a tracker's own fixations come first.
LAYOUTS = (
    Layout(
        "EyeLink fixation report",
        _EYELINK_TRIAL
        | {
            "x": "CURRENT_FIX_X",
            "y": "CURRENT_FIX_Y",
            "onset": "CURRENT_FIX_START",
            "duration": "CURRENT_FIX_DURATION",
            "end": "CURRENT_FIX_END",
            "after_blink": "PREVIOUS_SAC_CONTAINS_BLINK",
        },
        units={"onset": "ms", "duration": "ms", "end": "ms"},
        trial_clock=True,
    ),
    Layout(
        "Tobii Pro Lab",
        _TOBII_PRO
        | _TOBII_PRO_EVENTS
        | {
            "x": "Fixation point X|Fixation point X [DACS px]",
            "y": "Fixation point Y|Fixation point Y [DACS px]",
            "screen_width": "Recording resolution width",
            "screen_height": "Recording resolution height",
        },
        needs=("x", "y", "onset", "event_id"),
        units={"duration": "ms"},
    ),
    Layout(
        "Tobii Studio",
        _TOBII_STUDIO
        | {
            "x": "FixationPointX (MCSpx)",
            "y": "FixationPointY (MCSpx)",
            "duration": "GazeEventDuration",
            "event": "GazeEventType",
            "event_id": "FixationIndex",
        },
        needs=("x", "y", "onset", "event_id"),
        units={"onset": "ms", "duration": "ms"},
        on_screen=False,
    ),
    Layout(
        "Gazepoint",
        _GAZEPOINT | {"x": "FPOGX", "y": "FPOGY", "valid": "FPOGV"},
        units={"onset": "s", "duration": "s"},
        trial_clock=True,
        fractions=True,
    ),
    Layout(
        "Pupil Core fixations",
        {
            "x": "norm_pos_x",
            "y": "norm_pos_y",
            "onset": "start_timestamp",
            "duration": "duration",
            "event_id": "id|fixation_id",
        },
        needs=("x", "y", "onset"),
        units={"onset": "s", "duration": "ms"},
        chronological=False,
        fractions=True,
        origin="bottom-left",
    ),
    Layout(
        "SMI events",
        {
            "x": "Location X",
            "y": "Location Y",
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
    ),
    Layout(
        "SMI samples",
        {
            "x": "L POR X [px]|B POR X [px]|R POR X [px]",
            "y": "L POR Y [px]|B POR Y [px]|R POR Y [px]",
            "right_x": "R POR X [px]",
            "right_y": "R POR Y [px]",
            "onset": "Time",
            "event": "Type",
            "trial": "Trial",
            # Messages are in the fourth column, whichever was exported first.
            "message": "L Raw X [px]|R Raw X [px]|L Dia X [px]|R Dia X [px]|L Dia [px]|"
            "L Mapped Diameter [mm]|L CR1 X [px]|L POR X [px]|B POR X [px]|R POR X [px]",
        },
        needs=("x", "y", "onset"),
        units={"onset": "us"},
        title=_SMI_TITLE,
        samples=True,
    ),
    Layout(
        "Tobii Pro Lab samples",
        _TOBII_PRO
        | {"x": "Gaze point X|Gaze point X [DACS px]", "y": "Gaze point Y|Gaze point Y [DACS px]"},
        needs=("x", "y", "onset"),
        samples=True,
    ),
    Layout(
        "Tobii Studio samples",
        _TOBII_STUDIO | {"x": "GazePointX (MCSpx)", "y": "GazePointY (MCSpx)"},
        needs=("x", "y", "onset"),
        units={"onset": "ms"},
        samples=True,
        on_screen=False,
    ),
    PLAIN,
)
