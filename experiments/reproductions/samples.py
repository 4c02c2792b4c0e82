"""Classifiers that have seen only our samples, against experts on held-out recordings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.metrics import cohen_kappa_score
from threadpoolctl import threadpool_limits

from gazeforage.experiments.samples.classifiers import CLASSIFIERS
from gazeforage.experiments.samples.labelled import Label, LabelledRecording, read_labelled
from gazeforage.experiments.samples.statistics import saccade_table, summarise
from gazeforage.image_scanpaths import ImageScanpaths
from gazeforage.sample_scene import sample_image
from gazeforage.samples import EVENTS, Tracker
from gazeforage.samples.constants import SampleConstants
from gazeforage.scene import Scene

SCANPATHS, SECONDS = 60, 3.0
JUDGED = (Label.FIXATION, Label.SACCADE, Label.OSCILLATION)
# The experts have no label for microsaccades, and call those that they see saccades.
LABEL_OF = {
    "fixation": Label.FIXATION,
    "microsaccade": Label.SACCADE,
    "saccade": Label.SACCADE,
    "settling": Label.OSCILLATION,
    "blink": Label.BLINK,
    "pursuit": Label.PURSUIT,
}
PEOPLE, SIMULATED = "people", "simulated"


@dataclass(frozen=True)
class SampleAgreement:
    """`kappas` has a row for each judge and recording. `samples` are those at the highest rate."""

    kappas: pd.DataFrame
    samples: dict[str, Sequence[LabelledRecording]]

    def to_dict(self) -> dict[str, Any]:
        return {
            "kappa": self._mean_kappas().to_dict("index"),
            "kappa_by_recording": self.kappas.reset_index().to_dict("records"),
            "statistics": self._statistics().to_dict(),
        }

    def __str__(self) -> str:
        tables = {
            "Cohen's kappa with the experts, as the mean over recordings": self._mean_kappas(),
            "By recording": self.kappas,
            "Saccades and fixations": self._statistics(),
        }
        return "\n\n".join(
            f"{name}\n{table.round(3).to_string()}" for name, table in tables.items()
        )

    def figure(self) -> Figure:
        figure = Figure((10, 7), layout="constrained")
        panels = {
            "peak_deg_s": "Peak speed (deg/s)",
            "duration_ms": "Duration (ms)",
            "curvature": "Widest swerve over length",
            "oscillation_ms": "Oscillation (ms)",
        }
        tables = {name: saccade_table(recordings) for name, recordings in self.samples.items()}
        for axes, (column, title) in zip(figure.subplots(2, 2).flat, panels.items(), strict=True):
            for name, colour in ((SIMULATED, "#D55E00"), (PEOPLE, "black")):
                table = tables[name]
                axes.scatter(table["amplitude_deg"], table[column], 8, colour, label=name)
            axes.set(xlabel="Amplitude (deg)", ylabel=title)
        figure.axes[0].legend()
        return figure

    def _mean_kappas(self) -> pd.DataFrame:
        return self.kappas.groupby("judge", sort=False).mean()

    def _statistics(self) -> pd.DataFrame:
        return pd.DataFrame({name: summarise(part) for name, part in self.samples.items()})


def reproduce(
    folder: Path, ppd: float, constants: SampleConstants, seed: int, report: Callable[[str], None]
) -> SampleAgreement:
    """Judge on those recordings of the folder that `constants` were not fitted to."""
    files = [file for file in sorted(folder.glob("*.csv")) if file.stem not in constants.recordings]
    if not files:
        raise ValueError(f"{folder} has no .csv recording that the constants were not fitted to")
    people = [read_labelled(file, ppd) for file in files]
    (scanpaths,) = Scene(sample_image()).sample(SCANPATHS, duration=SECONDS, seed=seed).images
    kappas = {("other expert", r.name): _kappas(r.labels[0], r.labels[1:]) for r in people}
    # A classifier is trained for each sampling rate, and the highest comes last.
    for step_ms in sorted({recording.step_ms for recording in people}, reverse=True):
        tests = [recording for recording in people if recording.step_ms == step_ms]
        training = synthesise(scanpaths, Tracker(1000 / step_ms), constants)
        for name, classifier in CLASSIFIERS.items():
            report(f"Training the {name} at {1000 / step_ms:.0f} Hz")
            with threadpool_limits(1):
                found = classifier.label(training, tests, seed)
            for recording, labels in zip(tests, found, strict=True):
                kappas[name, recording.name] = _kappas(labels, recording.labels)
    table = pd.DataFrame(kappas).T.rename_axis(["judge", "recording"]).sort_index()
    return SampleAgreement(table, {PEOPLE: tests, SIMULATED: training})


def synthesise(
    scanpaths: ImageScanpaths, tracker: Tracker, constants: SampleConstants
) -> list[LabelledRecording]:
    """Our samples of each scanpath, with their events as the experts would name them."""
    labels = np.array([LABEL_OF[event] for event in EVENTS])
    recordings = []
    for fixations in scanpaths.by_observer():
        samples = tracker.record(fixations, scanpaths.ppd, constants=constants)
        gaze = (samples["x"] + 1j * samples["y"]) / scanpaths.ppd
        name, step_ms = str(fixations["observer"][0]), 1000 / tracker.rate_hz
        recordings.append(LabelledRecording(name, step_ms, gaze, labels[None, samples["event"]]))
    return recordings


def _kappas(labels: np.ndarray, experts: np.ndarray) -> dict[str, float]:
    """Each event against all others, over every sample, as the mean over the experts."""
    return {
        event.name.lower(): np.mean(
            [cohen_kappa_score(labels == event, e == event) for e in experts]
        )
        for event in JUDGED
    }
