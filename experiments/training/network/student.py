"""Distil the teacher, the fixations and the boxes into the network that ships."""

import copy
import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from gazeforage.evaluation.holdout import NETWORK_IMAGES
from gazeforage.experiments.training.network.architecture import CONTEXT_WIDTH, Student, export
from gazeforage.experiments.training.network.batches import Batch, Batches, losses
from gazeforage.experiments.training.network.examples import Example, gaze_examples, text_examples
from gazeforage.experiments.training.network.labs import Labs
from gazeforage.experiments.training.network.precision import mixed_precision
from gazeforage.experiments.training.network.teacher import FEATURE_COMPONENTS, teach
from gazeforage.experiments.training.network.tendencies import with_tendencies
from gazeforage.io.outputs import OutputGuard, replacing
from gazeforage.perception.network import STRIDE, network_maps
from gazeforage.perception.signatures import image_signature

# The learning rates of the trunk, the decoder, and the head that imitates the teacher's features.
RATES = (3e-4, 2.5e-3, 2.5e-3)
WARM_UP_STEPS = 100
CHECKPOINT_STEPS = 500
PARTS = 2  # of a batch; each then stays in the cache


class Training(nn.Module):
    """The student, its running average, and all else that a checkpoint holds."""

    def __init__(self) -> None:
        super().__init__()
        self.student, self.mimic = Student(), nn.Conv2d(CONTEXT_WIDTH, FEATURE_COMPONENTS, 1)
        self.average = copy.deepcopy(self.student)
        self.steps_done = nn.Buffer(torch.zeros((), dtype=torch.int64))
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        decoder = (
            p for n, p in self.student.named_parameters() if not n.startswith(("trunk", "to_4"))
        )
        groups = (self.student.trunk.parameters(), decoder, self.mimic.parameters())
        self.optimiser = torch.optim.AdamW(
            [{"params": group} for group in groups],
            betas=(0.9, 0.99),
            weight_decay=0.02,
            fused=True,
        )

    def step(self, batch: Batch, pace: float) -> Tensor:
        """One update, at that share of the full learning rates. Returns the losses."""
        for group, rate in zip(self.optimiser.param_groups, RATES, strict=True):
            group["lr"] = rate * pace
        self.optimiser.zero_grad()
        total = torch.zeros(())
        for number in range(PARTS):
            part = {name: values.chunk(PARTS)[number] for name, values in batch.items()}
            with mixed_precision():
                maps, middle, _ = self.student.features(part["image"])
                features = self.mimic(middle)
            loss = losses(maps.float(), features.float(), part) / PARTS
            loss.sum().backward()
            total = total + loss.detach()
        nn.utils.clip_grad_norm_(self.student.parameters(), 5.0, foreach=True)
        self.optimiser.step()
        self.steps_done += 1
        if (done := int(self.steps_done)) % 5 == 0:
            states = (network.state_dict().values() for network in (self.average, self.student))
            for mean, now in zip(*states, strict=True):
                if mean.is_floating_point():
                    mean.lerp_(now, 50 / (done + 50))
        return total


def train_network(
    data: Path,
    work: Path,
    output: Path,
    steps: int,
    report: Callable[[str], None],
    guard: OutputGuard,
) -> None:
    """Train and export the network. Run again with the same `work` folder, it resumes."""
    if output.suffix.lower() != ".onnx":
        raise ValueError(f"{output}: give a name that ends in .onnx")
    image_list = output.with_name(NETWORK_IMAGES.name)
    guard.check(output, "network")
    guard.check(image_list, "list of learnt images")
    work.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    gaze, held_out = (gaze_examples(data, held_out=flag) for flag in (False, True))
    text, training = text_examples(data), Training()
    labs = teach(gaze, text, held_out, work, report)
    if (checkpoint := work / "student.safetensors").exists():
        training.load_state_dict(load_file(checkpoint))
    batches, first, history = Batches(gaze, text, labs), int(training.steps_done), []
    for step in range(first, steps):
        pace = min((step - first + 1) / WARM_UP_STEPS, 1, 1.5 * (1 - step / steps))
        history.append(training.step(batches.draw(np.random.default_rng(step)), pace))
        if (step + 1) % CHECKPOINT_STEPS == 0 or step + 1 == steps:
            with replacing(checkpoint) as scratch:
                save_file({k: v.contiguous() for k, v in training.state_dict().items()}, scratch)
            export(training.average, exported := work / f"student-{step + 1}.onnx")
            recent = torch.stack(history).mean(0).numpy().round(3)
            report(f"step {step + 1}: losses {recent}, {_score(exported, held_out, labs)}")
            history.clear()
    with guard.writing(image_list, "list of learnt images") as scratch:
        scratch.write_text(json.dumps([image_signature(e.image) for e in gaze + text], indent=0))
    with guard.writing(output, "network") as scratch:
        export(with_tendencies(training.average, data / "osie" / "train"), scratch)


def _score(network: Path, held_out: list[Example], labs: Labs) -> str:
    def predict(example: Example) -> Tensor:
        maps = network_maps(example.at_scale(multiple=STRIDE), network)
        return torch.from_numpy(np.stack(list(maps.values())))

    return labs.describe(held_out, predict)
