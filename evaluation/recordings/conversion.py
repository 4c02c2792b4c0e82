"""From one file's rows to numbered fixations in pixels from the top left."""

import numpy as np
import pandas as pd

from gazeforage.evaluation.recordings.account import counted, listed
from gazeforage.evaluation.recordings.formats.recording import (
    IMAGE_COLUMNS,
    PLACE_COLUMNS,
    UNNAMED_IMAGE,
    NoRecordingError,
    ReadOptions,
    Recording,
)
from gazeforage.evaluation.recordings.geometry import MISSING_SCALE, Geometry, MissingSettingError
from gazeforage.evaluation.recordings.numbering import number_fixations
from gazeforage.evaluation.recordings.plausibility import check_fixations, mark_lost
from gazeforage.evaluation.recordings.stimuli import SCREEN_SIZE, Stimuli


def name_trials(recording: Recording, options: ReadOptions) -> None:
    """Where a file names no observer or stimulus, call them as the user does.

    Other observers are left for the file's name, and other stimuli are called by their trial.
    """
    trials = recording.trials[recording.trials.index.isin(recording.rows["trial"])]
    unnamed = {role: (trials[role] == "").all() for role in ("image", "observer")}
    given = {role: getattr(options, role) for role in unnamed if unnamed[role]}
    given = {role: name for role, name in given.items() if name}
    if "observer" in given or given.keys() == {role for role in unnamed if unnamed[role]}:
        recording.unread = None
    recording.used |= set(given)
    trials = trials.assign(**given)
    if unnamed["image"] and "image" not in given:
        numbers = trials.groupby("observer").cumcount() + 1
        trials["image"] = UNNAMED_IMAGE + numbers.astype(str)
    recording.trials = trials
    recording.leave_out_trials(trials["image"] == "", "between stimuli")


def to_fixations(
    recording: Recording, geometry: Geometry, options: ReadOptions, stimuli: Stimuli, *, alone: bool
) -> None:
    """Leave numbered fixations in `recording`, and what is known of its set-up in its trials."""
    setup = geometry.over(recording.geometry)
    trials = recording.trials
    absent = [name for name in (*IMAGE_COLUMNS, *PLACE_COLUMNS) if name not in trials]
    recording.trials = trials.assign(
        **dict.fromkeys(absent, np.nan),
        **dict(zip(SCREEN_SIZE, setup.screen_px or (np.nan, np.nan), strict=True)),
        on_screen=recording.on_screen or bool(geometry.screen_px or geometry.placement),
    )
    if setup.scale:
        recording.trials["pixels_per_degree"] = setup.scale
        if not geometry.sets_scale:
            note = f"The scale, {setup.scale:.1f} px/deg, is the one stated in {{file}}."
            recording.notes.append(note)
    _to_pixels(recording, options, stimuli)
    found_here = recording.samples
    if found_here:
        _detect(recording, options.detector or "adaptive")
    number_fixations(recording)
    recording.leave_out(recording.rows[["x", "y"]].isna().any(axis=1), "without a position")
    if not found_here:
        check_fixations(recording, alone=alone)
    if recording.rows.empty:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in recording.dropped.items())
        raise NoRecordingError(
            f"{recording.source} holds no fixations" + f" but {reasons}" * bool(reasons)
        )
    recording.trials = recording.trials[recording.trials.index.isin(recording.rows["trial"])]
    recording.methods = [_method(recording.format, found_here, options)]


def _to_pixels(recording: Recording, options: ReadOptions, stimuli: Stimuli) -> None:
    origin = options.origin or recording.origin
    mark_lost(recording, origin)
    span = 100 if options.percent else int(options.fractions or recording.fractions)
    points = recording.rows[["x", "y"]].to_numpy(float)
    sample = abs(points[:: len(points) // 100_000 + 1])
    reach = pd.Series(sample.ravel()).quantile(0.9)
    if not span and len(points) > 2 and reach < 1.5 and not recording.simulated:
        raise MissingSettingError(
            f"{recording.source}: positions look like fractions, not pixels; give --fractions"
        )
    if (options.fractions or options.percent) and not span / 50 < reach < 2 * span:
        option = "--percent" if options.percent else "--fractions"
        raise MissingSettingError(
            f"{recording.source}: positions reach {reach:g}, so they do not run from 0 to {span}; "
            f"leave out {option}"
        )
    if not span and origin == "top-left":
        return
    trials = recording.trials
    on_screen = recording.on_screen or trials["screen_width"].notna().any()
    extent = recording.by_row(trials[SCREEN_SIZE] if on_screen else stimuli.sizes_of(trials))
    if np.isnan(extent).all():
        raise MissingSettingError(
            f"{recording.source} gives positions relative to the screen, scene camera or image; "
            "give its size in pixels, such as --screen-px 1920x1080"
            + ("" if on_screen else ", or --images FOLDER")
        )
    if span:
        points = points * extent / span
    if origin != "top-left":
        points = points * (1, -1) + extent * ((0.5, 0.5) if origin == "centre" else (0, 1))
    recording.rows = recording.rows.assign(x=points[:, 0], y=points[:, 1])
    recording.leave_out(np.isnan(extent).any(axis=1), "on other stimuli")


def _detect(recording: Recording, method: str) -> None:
    from gazeforage.evaluation.recordings.detection import detect_fixations

    rows, trials = recording.rows, recording.trials
    if trials["pixels_per_degree"].isna().any():
        raise MissingSettingError(
            f"{recording.source}: finding fixations in samples needs a scale; {MISSING_SCALE}"
        )
    time, x, y = (rows[name].to_numpy(float) for name in ("onset_ms", "x", "y"))
    parts, problems = [], dict[int, str]()
    for trial, at in rows.groupby("trial").indices.items():
        try:
            found = detect_fixations(
                time[at], x[at], y[at], trials.at[trial, "pixels_per_degree"], method
            )
            parts.append(found.rename(columns={"after_blink": "gap"}).assign(trial=trial))
        except ValueError as error:
            problems[trial] = str(error)
    if not parts:
        raise ValueError(
            f"{recording.source}: {next(iter(problems.values()), 'it has no samples')}"
        )
    if problems:
        observers = listed(sorted(set(trials.loc[list(problems), "observer"]) - {""}))
        recording.notes.append(
            f"In {{file}}, {counted(len(problems), 'trial')}{f' of {observers}' * bool(observers)} "
            f"had to be left out: {next(iter(problems.values())).partition(';')[0]}."
        )
        recording.leave_out_trials(trials.index.to_series().isin(problems), "at too low a rate")
    fixations = pd.concat(parts, ignore_index=True)
    recording.account.count("further samples", len(recording.rows) - len(fixations))
    recording.rows, recording.samples = fixations, False


def _method(format: str, detected: bool, options: ReadOptions) -> str:
    if not detected:
        return f"Fixations were taken as given ({format})."
    method = {
        "adaptive": "speed thresholds adapted to each trial's noise",
        "acceleration": "the acceleration method of Torralba et al. (2006)",
    }[options.detector or "adaptive"]
    return f"Fixations of at least 50 ms were found in the raw samples by {method}."
