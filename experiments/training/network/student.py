"""Distil the teacher, the fixations and the boxes into a network that ships."""

import copy
import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional

from gazeforage.evaluation.holdout import NETWORK_IMAGES
from gazeforage.experiments.training.network import crops
from gazeforage.experiments.training.network.architecture import CONTEXT_WIDTH, Student, export
from gazeforage.experiments.training.network.examples import Example, gaze_examples, text_examples
from gazeforage.experiments.training.network.recipes import RECIPES, Recipe
from gazeforage.experiments.training.network.teacher import FEATURE_COMPONENTS, held_out_bits, teach
from gazeforage.experiments.training.network.tendencies import with_tendencies
from gazeforage.io.outputs import OutputGuard, replacing
from gazeforage.perception.network import STRIDE, network_maps
from gazeforage.perception.signatures import image_signature

DECODER_RATE = 2.5e-3
WARM_UP_STEPS = 100
CHECKPOINT_STEPS = 500
TEXT_SET_SHARES = {"icdar2015": 0.5, "icdar2003": 0.2, "msra_td500": 0.12, "without": 0.18}


def _batch(
    recipe: Recipe,
    gaze: list[Example],
    text: list[Example],
    centre: np.ndarray,
    rng: np.random.Generator,
) -> dict[str, Tensor]:
    pools = {name: [e for e in text if e.dataset == name] for name in TEXT_SET_SHARES}
    pools["without"] = [
        e for e in gaze if "text" in e.masks and not e.masks["text"][::8, ::8].any()
    ]

    def pick(pool: list[Example]) -> Example:
        return pool[rng.integers(len(pool))]

    def text_crop(divisor: int) -> crops.Crop:
        pool = pools[rng.choice(list(TEXT_SET_SHARES), p=list(TEXT_SET_SHARES.values()))]
        size = (recipe.crop[0] // divisor, recipe.crop[1] // divisor)
        return crops.text_crop(pick(pool), size, recipe.ppd, rng, centre)

    tracked, untracked, texts = recipe.crops
    batch = [
        crops.gaze_crop(pick(pool), recipe.crop, recipe.ppd, rng, centre)
        for pool in [gaze] * tracked + [text] * untracked
    ]
    if texts:
        batch += [text_crop(1) for _ in range(texts - 1)]
        batch.append(crops.mosaic([text_crop(2) for _ in range(4)]))
    return {
        name: torch.from_numpy(np.stack([vars(c)[name] for c in batch])).float().permute(0, 3, 1, 2)
        for name in vars(batch[0])
    }


def _losses(maps: Tensor, features: Tensor, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    targets, weights = batch["targets"], batch["weights"]
    trust = weights[:, :2].amax((2, 3), keepdim=True)
    outside = weights[:, :2] <= 0.5 * trust
    log_density = (maps[:, :2] + batch["centre_bias"] - 30 * outside).flatten(2).log_softmax(2)
    wanted = (targets[:, :2] * trust).flatten(2)
    gaze = -(wanted * log_density).sum(2).mean(0) @ torch.tensor([0.3, 0.7])
    entropy = functional.binary_cross_entropy_with_logits(
        maps[:, 2:], targets[:, 2:], weights[:, 2:], reduction="none"
    ).mean((0, 2, 3))
    chance, text, counted = maps[:, 2].sigmoid(), targets[:, 2], weights[:, 2]
    # Dice for each crop, so that small words count beside large ones.
    overlap, total = ((x * counted).sum((1, 2)) for x in (chance * text, chance**2 + text**2))
    dice = (1 - (2 * overlap + 5) / (total + 5)).mean()
    miss = (features - batch["features"]).square() * batch["feature_weights"]
    return {
        "gaze": 1.5 * gaze,
        "text": 6 * entropy[0] + dice,
        "objects": entropy[1:] @ torch.tensor([3.0, 0.7, 0.7]),
        "features": 1.5 * miss.mean(),
    }


def train_network(
    name: str,
    data: Path,
    work: Path,
    output: Path,
    report: Callable[[str], None],
    guard: OutputGuard,
) -> None:
    """Train and export the network. Run again with the same `work` folder, it resumes."""
    if name not in RECIPES:
        raise ValueError(f"no network {name!r}; choose from {', '.join(RECIPES)}")
    if output.suffix.lower() != ".onnx":
        raise ValueError(f"{output}: give a name that ends in .onnx")
    image_list = output.with_name(NETWORK_IMAGES.name)
    guard.check(output, "network")
    guard.check(image_list, "list of learnt images")
    recipe, steps = RECIPES[name], RECIPES[name].steps
    work.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    gaze, held_out = (gaze_examples(data, held_out=flag) for flag in (False, True))
    text = text_examples(data)
    centre = teach(gaze, text, held_out, work, report)
    student, mimic = Student(recipe), nn.Conv2d(CONTEXT_WIDTH, FEATURE_COMPONENTS, 1)
    average = copy.deepcopy(student)
    state = nn.ModuleDict({"student": student, "mimic": mimic, "average": average})
    state.register_buffer("step", done := torch.zeros(1, dtype=torch.int64))
    checkpoint = work / f"{name}.safetensors"
    if checkpoint.exists():
        state.load_state_dict(load_file(checkpoint))
    state.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    trunk = list(student.trunk.parameters())
    decoder = [p for n, p in student.named_parameters() if not n.startswith(("trunk", "to_4"))]
    groups = [{"params": trunk}, {"params": [*decoder, *mimic.parameters()]}]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=0.02, fused=True)
    first, history = int(done), []
    for step in range(first, steps):
        pace = min((step - first + 1) / WARM_UP_STEPS, 1, 1.5 * (1 - step / steps))
        for group, rate in zip(
            optimiser.param_groups, (recipe.trunk_rate, DECODER_RATE), strict=True
        ):
            group["lr"] = rate * pace
        batch = _batch(recipe, gaze, text, centre.numpy(), np.random.default_rng(step))
        with torch.autocast("cpu"):
            maps, middle, _ = student.features(batch["image"])
            features = mimic(middle)
        losses = torch.stack(list(_losses(maps.float(), features.float(), batch).values()))
        optimiser.zero_grad()
        losses.sum().backward()
        nn.utils.clip_grad_norm_(trunk + decoder, 5.0, foreach=True)
        optimiser.step()
        history.append(losses.detach())
        if step % 5 == 0:
            for mean, now in zip(
                *(m.state_dict().values() for m in (average, student)), strict=True
            ):
                if mean.is_floating_point():
                    mean.lerp_(now, max(0.02, 50 / (step + 50)))
        if (step + 1) % CHECKPOINT_STEPS == 0 or step + 1 == steps:
            done[:] = step + 1
            with replacing(checkpoint) as scratch:
                save_file({k: v.contiguous() for k, v in state.state_dict().items()}, scratch)
            score = _export_and_score(
                average, recipe.ppd, work / f"{name}-{step + 1}.onnx", held_out, centre
            )
            report(
                f"step {step + 1}: losses {torch.stack(history).mean(0).numpy().round(3)}, {score}"
            )
            history.clear()
    with guard.writing(image_list, "list of learnt images") as scratch:
        scratch.write_text(json.dumps([image_signature(e.image) for e in gaze + text], indent=0))
    with guard.writing(output, "network") as scratch:
        export(
            with_tendencies(average, data / "osie" / "train") if name == "value" else average,
            scratch,
        )


def _export_and_score(
    student: Student, ppd: float, path: Path, held_out: list[Example], centre: Tensor
) -> str:
    export(student, path)

    def predict(example: Example) -> Tensor:
        return torch.from_numpy(
            np.stack(list(network_maps(example.at_scale(ppd, STRIDE), path).values()))
        )

    return held_out_bits(held_out, predict, centre)
