"""Two linear heads on the trained student: what a fixated thing does to the next saccade's
length and to the fixation's duration, beyond what the walk already knows."""

from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn import functional

from gazeforage.evaluation.fitting.recorded import by_image, lay_out, scene_of
from gazeforage.evaluation.holdout import is_held_out
from gazeforage.evaluation.recordings.datasets import read_dataset
from gazeforage.experiments.training.network.architecture import (
    CONTEXT_WIDTH,
    DETAIL_WIDTH,
    Student,
    as_batch,
)
from gazeforage.guidance.gradient import log_likelihood_slopes
from gazeforage.guidance.likelihood import replay_shifts
from gazeforage.guidance.memory import CONTEXTS
from gazeforage.model import load_model
from gazeforage.perception.network import TENDENCIES, padded

RIDGE = 8000.0


class WithTendencies(nn.Module):
    """The student's maps, then the tendencies', in standard deviations over fixated places."""

    def __init__(self, student: Student) -> None:
        super().__init__()
        self.student = student.eval()
        self.from_16 = nn.Conv2d(CONTEXT_WIDTH, len(TENDENCIES), 1)
        self.from_8 = nn.Conv2d(DETAIL_WIDTH, len(TENDENCIES), 1, bias=False)

    def forward(self, image: Tensor) -> Tensor:
        maps, middle, fine = self.student.features(image)
        tendencies = functional.interpolate(self.from_16(middle), scale_factor=2.0) + self.from_8(
            fine
        )
        return torch.cat([maps, functional.interpolate(tendencies, scale_factor=2.0)], 1)


@torch.no_grad()
def with_tendencies(student: Student, folder: Path) -> WithTendencies:
    """Regress what the default walk leaves unexplained on the features under the gaze."""
    network, dataset = WithTendencies(student), read_dataset(folder)
    model = load_model("human").without(*(f"@{tendency}" for tendency in TENDENCIES))
    features, contexts, outcomes, people = [], [], [], []
    for name, rows in by_image(dataset):
        if is_held_out(name):
            continue
        scene = scene_of(dataset, name, model)
        recorded = lay_out(scene, rows)
        trials, kinds = recorded.trials, np.arange(len(recorded.people)) % len(model.walk.observers)
        longer = log_likelihood_slopes(model.walk, [trials], kinds, ["all.length"])[1][
            trials.scored, 0
        ]
        _, middle, fine = student.features(as_batch(padded(scene.percept.reduced)))
        shares = trials.points[trials.scored] / [scene.grid.columns, scene.grid.rows]
        x, y = (shares * scene.percept.reduced.shape[1::-1]).astype(int).T
        features.append(torch.cat([middle[0, :, y // 16, x // 16], fine[0, :, y // 8, x // 8]]).T)
        contexts.append(replay_shifts(model.walk, trials, kinds)[0].context[trials.scored])
        outcomes.append(np.column_stack([longer, np.log(recorded.durations_ms[trials.scored])]))
        people.append(recorded.people[np.nonzero(trials.scored)[0]])
    others = np.vstack(contexts)[:, ~np.isin(CONTEXTS, TENDENCIES)]
    known = np.hstack([others, pd.get_dummies(np.concatenate(people))])
    seen, outcome = torch.cat(features).double().numpy(), np.vstack(outcomes)
    mean, spread = seen.mean(0), seen.std(0) + 1e-3
    design = np.hstack([(seen - mean) / spread, known])
    ridge = np.diag([RIDGE] * len(mean) + [1.0] * known.shape[1])
    heads = []
    for target in outcome.T:
        rows, target = design[np.isfinite(target)], target[np.isfinite(target)]
        head = np.linalg.solve(rows.T @ rows + ridge, rows.T @ target)[: len(mean)] / spread
        heads.append(head / (seen @ head).std())
    weights = torch.tensor(np.array(heads))[..., None, None]
    network.from_16.weight[:], network.from_8.weight[:] = weights.split(
        [CONTEXT_WIDTH, DETAIL_WIDTH], 1
    )
    network.from_16.bias[:] = torch.tensor(-np.array(heads) @ mean)
    return network
