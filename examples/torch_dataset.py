"""A PyTorch data set that simulates gaze on each image as it is loaded.

Run it with a folder of images, or without one to use the sample picture.
"""

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch.utils.data import DataLoader, Dataset

import gazeforage as gf

SUFFIXES = (".jpg", ".jpeg", ".png")


class SimulatedGaze(Dataset):
    """Each item has an image, its scanpaths and their density, all at `size` (width, height).

    Set `seed` to the epoch's number before each epoch, and the scanpaths are new every time.
    """

    def __init__(
        self,
        files: Sequence[Path],
        size: tuple[int, int] = (224, 224),
        observers: int = 15,
        fixations: int = 9,
        ppd: float | None = None,
    ) -> None:
        self.files, self.size, self.ppd = files, size, ppd
        self.observers, self.fixations, self.seed = observers, fixations, 0

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index: int) -> dict[str, torch.Tensor]:
        # Observers see the image in its own proportions. Only the results are stretched.
        scene = gf.Scene(self.files[index], ppd=self.ppd)
        paths = scene.sample(self.observers, fixations=self.fixations, seed=self.seed)
        pixels = np.array(Image.fromarray(scene.image).resize(self.size))
        return {
            "image": torch.from_numpy(pixels).permute(2, 0, 1) / 255,
            "density": torch.from_numpy(paths.heat_map(size=self.size)).float()[None],
            "scanpaths": torch.from_numpy(paths.to_array(size=self.size)),
        }


def show_batches(folder: Path) -> None:
    files = sorted(file for file in folder.rglob("*") if file.suffix.lower() in SUFFIXES)
    data = SimulatedGaze(files)
    loader = DataLoader(data, batch_size=8, shuffle=True, num_workers=2)
    for epoch in range(2):
        data.seed = epoch
        for batch in loader:
            print(epoch, {name: tuple(values.shape) for name, values in batch.items()})


if __name__ == "__main__":  # spawned workers import this file again
    with tempfile.TemporaryDirectory() as sample:
        Image.fromarray(gf.sample_image()).save(Path(sample, "street.png"))
        show_batches(Path(sys.argv[1] if len(sys.argv) > 1 else sample))
