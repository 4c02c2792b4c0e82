"""What saccades, oscillations and fixations are like, measured alike in anybody's samples."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gazeforage.experiments.samples.labelled import Label, LabelledRecording

SMALLEST_DEG = 1.0  # below it, a saccade has too few samples for a peak speed or a curve


def saccade_table(recordings: Sequence[LabelledRecording]) -> pd.DataFrame:
    """A row for each labelled saccade. `curvature` is its widest swerve over its length."""
    rows = []
    for recording in recordings:
        speed = np.abs(np.gradient(recording.gaze)) * 1000 / recording.step_ms
        for saccade in recording.saccades():
            _, start, landing, stop = saccade
            path = recording.path(start, landing, landing - start)
            chord = path[-1] - path[0]
            if abs(chord) >= SMALLEST_DEG:
                rows.append(
                    {
                        "amplitude_deg": abs(chord),
                        "duration_ms": (landing - start) * recording.step_ms,
                        "peak_deg_s": speed[start:landing].max(),
                        "curvature": np.abs(((path - path[0]) / chord).imag).max(),
                        "oscillation_ms": (stop - landing) * recording.step_ms,
                    }
                )
    return pd.DataFrame(rows)


def summarise(recordings: Sequence[LabelledRecording]) -> dict[str, float]:
    """The main sequence is a power law, and its scatter the SD of the log residuals."""
    saccades = saccade_table(recordings)
    log_amplitude, summary = np.log(saccades["amplitude_deg"] / 5), {}
    for column, name in (("peak_deg_s", "peak speed"), ("duration_ms", "duration")):
        line = np.polyfit(log_amplitude, np.log(saccades[column]), 1)
        summary[f"{name} at 5 deg"] = np.exp(line[1])
        residuals = np.log(saccades[column]) - np.polyval(line, log_amplitude)
        summary[f"{name}, scatter"] = residuals.std()
    oscillations = saccades["oscillation_ms"][saccades["oscillation_ms"] > 0]
    steps = [
        np.abs(np.diff(recording.gaze[start:stop]))
        for recording in recordings
        for start, stop in recording.runs(Label.FIXATION)
    ]
    return summary | {
        "curvature, median": saccades["curvature"].median(),
        "share with an oscillation": len(oscillations) / len(saccades),
        "oscillation ms, mean": oscillations.mean(),
        "oscillation ms, SD": oscillations.std(),
        "step in fixations, median deg": float(np.nanmedian(np.concatenate(steps))),
    }
