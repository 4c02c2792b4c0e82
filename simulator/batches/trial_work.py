"""Simulating a recorded experiment as a batch's work: some of the trials on one stimulus."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from gazeforage.batches.scanpath_work import ScanpathWork, SimulatedInput
from gazeforage.batches.work import BatchTask
from gazeforage.io.inputs import InputFile
from gazeforage.model import model_for
from gazeforage.records import trial_settings
from gazeforage.schedules import Schedule
from gazeforage.sphere_scene import SphereScene
from gazeforage.trials import StimulusTrials, simulate_trials


@dataclass(frozen=True)
class TrialWork(ScanpathWork):
    """The `trials`, by their stimulus's name, stand in for the viewing's observers and lengths."""

    trials: Mapping[str, StimulusTrials] = field(default_factory=dict)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"trials": {}}  # each task brings its own

    @property
    def draws_loop(self) -> bool:
        return False

    def inputs(self) -> list[InputFile]:
        trials = self.trials.values()
        return sorted(InputFile(t.name, str(t.path.absolute()), t.ppd) for t in trials)

    def record_settings(self) -> dict[str, Any]:
        return super().record_settings() | trial_settings(next(iter(self.trials.values())).labels)

    def settings(self) -> dict[str, Any]:
        digest = hashlib.sha256()
        for trials in self.trials.values():
            for column in (
                trials.size,
                trials.ending,
                str(trials.target),
                *trials.schedule,
                *trials.labels.values(),
            ):
                digest.update(repr(np.asarray(column).tolist()).encode())
        return super().settings() | {"trials": digest.hexdigest()[:16]}

    def split(self, task: BatchTask) -> Iterator[BatchTask]:
        trials = self.trials[task.input.name]
        schedule = trials.schedule
        counts, times_ms = (v[np.isfinite(v)] for v in (schedule.fixations, schedule.duration_ms))
        seconds = self.seconds_per_scanpath(
            int(counts.max(initial=0)), times_ms.max(initial=0) / 1000
        )
        if self.viewing.typical:  # the trials of one repeat share their samples, more or less
            seconds /= len(schedule.numbers) / schedule.repeats.max()
        for part in self.in_parts(task, len(schedule.numbers), seconds):
            rows = slice(part.observers.start - 1, part.observers.stop - 1)
            own = Schedule._make(column[rows] for column in schedule)  # type: ignore[index]
            yield part._replace(trials=trials._replace(schedule=own))

    def simulate(
        self, task: BatchTask, overlay: Path | None = None, keep_damaged: bool = False
    ) -> SimulatedInput:
        item, trials = task.input, task.trials
        work = replace(self, model=model_for(self.model, **trials.target))
        scene = (
            None if item.is_video else work.open_scene(item.path, item.name, item.ppd, task.maps)
        )
        assert not isinstance(scene, SphereScene)  # recorded trials are of flat pictures
        if scene:
            _check_size(trials, scene.width, scene.height)
        stimulus = scene or item.path
        part = simulate_trials(stimulus, work.model, trials, self.viewing)
        _check_size(trials, part.width, part.height)
        return SimulatedInput(
            replace(part, name=item.name, labels=trials.labels), part.geometry, scene
        )


def _check_size(trials: StimulusTrials, width: int, height: int) -> None:
    if (width, height) != trials.size:
        raise ValueError(
            f"{trials.path.absolute()} is not {trials.size[0]}x{trials.size[1]}, as the data set "
            f"says, but {width}x{height}; mend its images.csv"
        )
