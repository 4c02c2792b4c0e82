"""The teacher: frozen DINOv2 features under an ensemble of small readouts."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel

from gazeforage.experiments.training.network.architecture import as_batch, normalised
from gazeforage.experiments.training.network.detector import detect, load_detector
from gazeforage.experiments.training.network.examples import GAZE_SETS, Example
from gazeforage.io.outputs import replacing
from gazeforage.perception.network import OUTPUTS


class Backbone(NamedTuple):
    name: str
    layers: tuple[int, ...]
    readouts: int


# The small one sees every image; the large one, which is slow, only the eye-tracked ones.
SMALL = Backbone("facebook/dinov2-small", (6, 9, 12), 3)
LARGE = Backbone("facebook/dinov2-base", (9, 12), 2)
PATCH = 14
UPSAMPLING = 3
EPOCHS = 8
FEATURE_COMPONENTS = 64
DETECTOR_PPD = 20.0


def label_objects(examples: list[Example], work: Path) -> None:
    """Add model-labelled person and car masks; the readouts carry them to the other images."""
    detector = load_detector()
    for example in examples:
        path = work / f"{example.key}.objects.npz"
        if not path.exists():
            masks = detect(detector, example.at_scale(DETECTOR_PPD))
            np.savez_compressed(path, allow_pickle=False, **masks)
        example.masks |= dict(np.load(path))


def extract_features(backbone: Backbone, examples: list[Example], work: Path) -> None:
    network = AutoModel.from_pretrained(backbone.name).to(torch.bfloat16)
    for example in examples:
        path = work / f"{example.key}.features.npy"
        if not path.exists():
            image = example.at_scale(multiple=PATCH)
            with torch.inference_mode():
                states = network(normalised(as_batch(image)).bfloat16(), output_hidden_states=True)
                layers = [states.hidden_states[layer][0, 1:].float() for layer in backbone.layers]
                tokens = torch.cat([functional.layer_norm(x, x.shape[-1:]) for x in layers], -1)
            np.save(path, tokens.half().numpy().reshape(len(image) // PATCH, -1, tokens.shape[-1]))


def centre_terms(x: Tensor, y: Tensor) -> Tensor:
    """The basis of the centre bias, for coordinates that run from -1 to 1 across the image."""
    return torch.stack([x**2, y**2, torch.exp(-6 * (x**2 + y**2)), x**12 + y**12])


class Readout(nn.Module):
    """Tokens (h, w, channels) to maps. The centre bias is kept apart, by data set and phase."""

    def __init__(self, mean: Tensor, spread: Tensor) -> None:
        super().__init__()
        self.mean, self.spread = mean, spread
        self.embed = nn.Sequential(nn.Dropout(0.2), nn.Linear(len(mean), 96), nn.GELU())
        self.whole = nn.Linear(2 * 96, 96)
        self.layers = nn.Sequential(
            nn.Conv2d(96, 96, 5, padding=2, groups=96),
            nn.Conv2d(96, 48, 1),
            nn.GELU(),
        )
        self.skip = nn.Conv2d(96, 48, 1)
        self.head = nn.Sequential(
            nn.Conv2d(48, 32, 3, padding=1),
            nn.GELU(),
            nn.Upsample(scale_factor=UPSAMPLING, mode="bilinear"),
            nn.Conv2d(32, 8, 1),
            nn.GELU(),
            nn.Conv2d(8, len(OUTPUTS), 3, padding=1, padding_mode="replicate"),
        )
        self.centre = nn.Parameter(torch.zeros(len(GAZE_SETS), 2, 4))

    def forward(self, tokens: Tensor) -> Tensor:
        with torch.autocast("cpu"):
            x = self.embed((tokens.bfloat16() - self.mean) / self.spread).float()
        x = x + self.whole(torch.cat([x.mean((0, 1)), x.amax((0, 1))]))
        x = x.permute(2, 0, 1)[None]
        return 3 * self.head(self.layers(x) + self.skip(x))[0]


def gaze_bits(maps: Tensor, centre: Tensor, example: Example) -> Tensor:
    """Bits per fixation over uniform, of the early and late maps under the set's centre bias."""
    assert example.fixations is not None
    rows, columns = maps.shape[1:]
    y, x = torch.meshgrid(
        *((torch.arange(n) + 0.5) / n * 2 - 1 for n in (rows, columns)), indexing="ij"
    )
    bias = torch.einsum("pk,khw->phw", centre[GAZE_SETS.index(example.dataset)], centre_terms(x, y))
    density = (maps[:2] + bias).flatten(1).log_softmax(1).view(2, rows, columns)
    height, width = example.image.shape[:2]
    column, row, phase = (example.fixations * [columns / width, rows / height, 1]).astype(int).T
    return (density[phase, row, column].mean() + np.log(rows * columns)) / np.log(2)


def _tokens(example: Example, work: Path) -> Tensor:
    return torch.from_numpy(np.load(work / f"{example.key}.features.npy"))


def _train_readout(readout: Readout, examples: list[Example], work: Path) -> Readout:
    weights = [p for name, p in readout.named_parameters() if name != "centre"]
    groups = [{"params": weights}, {"params": [readout.centre], "weight_decay": 0}]
    optimiser = torch.optim.AdamW(groups, weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, [1e-3, 1e-2], total_steps=EPOCHS * len(examples), pct_start=0.1
    )
    for _ in range(EPOCHS):
        for index in torch.randperm(len(examples)):
            example = examples[index]
            maps = readout(_tokens(example, work))
            loss = -gaze_bits(maps, readout.centre, example)
            for name, mask in example.masks.items():
                target = cv2.resize(mask, maps.shape[:0:-1], interpolation=cv2.INTER_AREA) / 255
                loss = loss + 2 * functional.binary_cross_entropy_with_logits(
                    maps[OUTPUTS.index(name)], torch.from_numpy(target).float()
                )
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(weights, 3.0)
            optimiser.step()
            schedule.step()
    return readout.eval()


def teach(
    gaze: list[Example],
    others: list[Example],
    held_out: list[Example],
    work: Path,
    report: Callable[[str], None],
) -> Tensor:
    """Give every example the teacher's maps and features; return the centre bias."""
    label_objects(gaze[::2], work)
    lessons = []
    for backbone, extra in ((SMALL, others), (LARGE, [])):
        folder = work / backbone.name.split("/")[-1]
        folder.mkdir(exist_ok=True)
        if not (path := folder / "teacher.npz").exists():
            extract_features(backbone, gaze + held_out + extra, folder)
            made = _lessons(backbone, gaze, extra, held_out, folder, report)
            with replacing(path) as scratch:
                np.savez(scratch, allow_pickle=False, **made)
        with np.load(path) as stored:
            lessons.append(dict(stored))

    def mean(key: str) -> np.ndarray:
        return np.mean([lesson[key] for lesson in lessons if key in lesson], axis=0)

    for example in gaze + others:
        example.teacher_maps = mean(f"{example.key}.maps")
        example.teacher_features = lessons[0][f"{example.key}.features"]
    return torch.from_numpy(mean("centre"))


@torch.no_grad()
def _lessons(
    backbone: Backbone,
    gaze: list[Example],
    others: list[Example],
    held_out: list[Example],
    work: Path,
    report: Callable[[str], None],
) -> dict[str, np.ndarray]:
    sample = torch.cat([_tokens(e, work).flatten(0, 1)[::17].float() for e in gaze[::2]])
    mean, spread = sample.mean(0), sample.std(0)
    _, sizes, axes = torch.pca_lowrank((sample - mean) / spread, FEATURE_COMPONENTS, niter=4)
    # Half whitened, so that the first few components do not take all of the student's effort.
    projection = axes / sizes.sqrt()
    projection /= ((sample - mean) / spread @ projection).std()
    members: list[Readout] = []

    def ensemble(tokens: Tensor) -> Tensor:
        return torch.stack([member(tokens) for member in members]).mean(0)

    for _ in range(backbone.readouts):
        with torch.enable_grad():
            members.append(_train_readout(Readout(mean.bfloat16(), spread.bfloat16()), gaze, work))
        centre = torch.stack([member.centre for member in members]).mean(0)
        report(
            f"{backbone.name}, {len(members)} readouts: "
            + held_out_bits(held_out, lambda e: ensemble(_tokens(e, work)), centre)
        )
    lessons = {"centre": centre.numpy()}
    for example in gaze + others:
        tokens = _tokens(example, work).float()
        lessons[f"{example.key}.maps"] = ensemble(tokens).permute(1, 2, 0).contiguous().numpy()
        lessons[f"{example.key}.features"] = ((tokens - mean) / spread @ projection).half().numpy()
    return lessons


def held_out_bits(
    examples: list[Example], predict: Callable[[Example], Tensor], centre: Tensor
) -> str:
    bits = {
        name: np.mean(
            [float(gaze_bits(predict(e), centre, e)) for e in examples if e.dataset == name]
        )
        for name in GAZE_SETS
    }
    return ", ".join(f"{name} {value:.3f} bits" for name, value in bits.items())
