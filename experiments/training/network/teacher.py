"""The teacher: frozen DINOv2 features under an ensemble of small readouts."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel

from gazeforage.experiments.training.network.architecture import as_batch, normalised
from gazeforage.experiments.training.network.detector import detect, load_detector
from gazeforage.experiments.training.network.examples import GAZE_SET_SHARES, Example, Pool
from gazeforage.experiments.training.network.labs import Labs
from gazeforage.experiments.training.network.precision import mixed_precision
from gazeforage.io.outputs import replacing
from gazeforage.perception.network import OUTPUTS, PIXELS_PER_DEGREE

BACKBONE = "facebook/dinov2-small"
LAYERS = (6, 9, 12)
PATCH = 14
# The sets with small faces and words are seen at the student's scale; the rest can be cheaper.
FINE_SETS, COARSE_PPD = ("osie", "mit1003"), 11.0
READOUTS, READOUT_STEPS = 3, 10_000
UPSAMPLING = 3
FEATURE_COMPONENTS = 64
DETECTOR_PPD, DETECTED_ONE_IN = 18.0, 6


def label_objects(examples: list[Example], work: Path) -> None:
    """Add model-labelled person and car masks; the readouts carry them to the other images."""
    detector = load_detector()
    for example in examples:
        path = work / f"{example.key}.objects.npz"
        if not path.exists():
            masks = detect(detector, example.at_scale(DETECTOR_PPD))
            with replacing(path) as scratch:
                np.savez_compressed(scratch, allow_pickle=False, **masks)
        example.masks |= dict(np.load(path))


def extract_features(examples: list[Example], work: Path) -> None:
    network = AutoModel.from_pretrained(BACKBONE)
    for example in examples:
        path = work / f"{example.key}.features.npy"
        if path.exists():
            continue
        ppd = PIXELS_PER_DEGREE if example.dataset in FINE_SETS else COARSE_PPD
        image = example.at_scale(ppd, PATCH)
        with torch.inference_mode(), mixed_precision():
            states = network(normalised(as_batch(image)), output_hidden_states=True)
            layers = [states.hidden_states[layer][0, 1:].float() for layer in LAYERS]
            tokens = torch.cat([functional.layer_norm(x, x.shape[-1:]) for x in layers], -1)
        with replacing(path) as scratch:
            np.save(scratch, tokens.half().numpy().reshape(len(image) // PATCH, -1, len(tokens.T)))


class Readout(nn.Module):
    """Tokens (h, w, channels) to maps. What belongs to a lab is kept apart, in `labs`."""

    def __init__(self, mean: Tensor, spread: Tensor) -> None:
        super().__init__()
        self.mean, self.spread = mean, spread
        self.embed = nn.Sequential(nn.Linear(len(mean), 96), nn.GELU())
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
        self.labs = Labs()

    def forward(self, tokens: Tensor) -> Tensor:
        x = (tokens - self.mean).div_(self.spread)
        if self.training:  # dropout of a fifth; PyTorch's own would take most of the step
            x.mul_(torch.empty(x.shape).uniform_().gt_(0.2)).div_(0.8)
        x = self.embed(x)
        x = x + self.whole(torch.cat([x.mean((0, 1)), x.amax((0, 1))]))
        x = x.permute(2, 0, 1)[None]
        return 3 * self.head(self.layers(x) + self.skip(x))[0]


def _tokens(example: Example, work: Path) -> Tensor:
    return torch.from_numpy(np.load(work / f"{example.key}.features.npy")).float()


def _train_readout(readout: Readout, pool: Pool, work: Path, seed: int) -> Readout:
    weights = [p for name, p in readout.named_parameters() if not name.startswith("labs")]
    groups = [{"params": weights}, {"params": readout.labs.parameters(), "weight_decay": 0}]
    optimiser = torch.optim.AdamW(groups, weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, [1e-3, 5e-3], total_steps=READOUT_STEPS, pct_start=0.1
    )
    rng = np.random.default_rng(seed)
    for _ in range(READOUT_STEPS):
        example = pool.draw(rng)
        maps = readout(_tokens(example, work))
        loss = -readout.labs.bits(maps, example)
        for name, mask in example.masks.items():
            target = cv2.resize(mask, maps.shape[:0:-1], interpolation=cv2.INTER_AREA) / 255
            weight = 2 if name in ("text", "face") else 5  # the others are on fewer images
            loss = loss + weight * functional.binary_cross_entropy_with_logits(
                maps[OUTPUTS.index(name)], torch.from_numpy(target).float()
            )
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(weights, 3.0, foreach=True)
        optimiser.step()
        schedule.step()
    return readout.eval()


def teach(
    gaze: list[Example],
    others: list[Example],
    held_out: list[Example],
    work: Path,
    report: Callable[[str], None],
) -> Labs:
    """Give every example the teacher's maps and features; return what it learnt of the labs."""
    label_objects(gaze[::DETECTED_ONE_IN], work)
    if not (path := work / "teacher.npz").exists():
        extract_features(gaze + held_out + others, work)
        made = _lessons(gaze, others, held_out, work, report)
        with replacing(path) as scratch:
            np.savez(scratch, allow_pickle=False, **made)
    labs = Labs().requires_grad_(False)
    with np.load(path) as stored:
        for example in gaze + others:
            example.teacher_maps = stored[f"{example.key}.maps"]
            example.teacher_features = stored[f"{example.key}.features"]
        labs.load_state_dict({name: torch.from_numpy(stored[name]) for name in labs.state_dict()})
    return labs


@torch.no_grad()
def _lessons(
    gaze: list[Example],
    others: list[Example],
    held_out: list[Example],
    work: Path,
    report: Callable[[str], None],
) -> dict[str, np.ndarray]:
    sample = torch.cat([_tokens(e, work).flatten(0, 1)[::17].clone() for e in gaze[::4]])
    mean, spread = sample.mean(0), sample.std(0)
    _, sizes, axes = torch.pca_lowrank((sample - mean) / spread, FEATURE_COMPONENTS, niter=4)
    # Half whitened, so that the first few components do not take all of the student's effort.
    projection = axes / sizes.sqrt()
    projection /= ((sample - mean) / spread @ projection).std()
    members: list[Readout] = []

    def ensemble(tokens: Tensor) -> Tensor:
        return torch.stack([member(tokens) for member in members]).mean(0)

    for seed in range(READOUTS):
        with torch.enable_grad():
            readout = Readout(mean, spread)
            members.append(_train_readout(readout, Pool(gaze, GAZE_SET_SHARES), work, seed))
        labs = Labs.mean([member.labs for member in members])
        score = labs.describe(held_out, lambda e: ensemble(_tokens(e, work)))
        report(f"teacher of {len(members)} readouts: {score}")
    lessons = {name: values.numpy() for name, values in labs.state_dict().items()}
    for example in gaze + others:
        tokens = _tokens(example, work)
        lessons[f"{example.key}.maps"] = ensemble(tokens).permute(1, 2, 0).contiguous().numpy()
        lessons[f"{example.key}.features"] = ((tokens - mean) / spread @ projection).half().numpy()
    return lessons
