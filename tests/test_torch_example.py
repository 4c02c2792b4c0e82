"""The example's data set gives the same batches in forked workers, spawned ones and none."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import gazeforage as gf

torch = pytest.importorskip("torch")

# The parent simulates first, with its libraries' own numbers of threads: then a fork can hang.
SCRIPT = """
import sys, torch
from torch_dataset import DataLoader, Path, SimulatedGaze, show_batches

data = SimulatedGaze(sorted(Path().glob("*.png")), (40, 24), observers=3, fixations=4)
first_epoch = next(iter(DataLoader(data, 2)))
data.seed = 1
here = next(iter(DataLoader(data, 2)))
assert not torch.equal(here["scanpaths"], first_epoch["scanpaths"])
for method in sys.argv[1:]:
    loader = DataLoader(data, 2, num_workers=1, multiprocessing_context=method, timeout=200)
    (there,) = loader
    assert all(torch.equal(here[name], there[name]) for name in here), method
torch.save(here, "batch.pt")
if "fork" in sys.argv:
    torch.multiprocessing.set_start_method("fork", force=True)
    show_batches(Path())
"""


def test_workers_give_the_same_batches(tmp_path):
    street = gf.sample_image()
    Image.fromarray(street).save(tmp_path / "a.png")
    Image.fromarray(street[:, :300]).save(tmp_path / "b.png")
    methods = ["spawn", *["fork"] * (sys.platform == "linux")]
    env = {name: value for name, value in os.environ.items() if "_THREADS" not in name}
    examples = str(Path(__file__).parent.parent / "examples")
    env["PYTHONPATH"] = os.pathsep.join([examples, env.get("PYTHONPATH", "")])
    subprocess.run([sys.executable, "-c", SCRIPT, *methods], cwd=tmp_path, env=env, check=True)

    batch = torch.load(tmp_path / "batch.pt")
    shapes = {"image": (2, 3, 24, 40), "density": (2, 1, 24, 40), "scanpaths": (2, 3, 5, 3)}
    assert {name: values.shape for name, values in batch.items()} == shapes
    np.testing.assert_allclose(batch["density"].sum((1, 2, 3)).numpy(), 1, atol=1e-5)
    table = gf.simulate(street, observers=3, fixations=4, seed=1).to_frame()
    points = batch["scanpaths"][0, :, :, :2].reshape(-1, 2).numpy()
    np.testing.assert_allclose(points, table[["x", "y"]] / [20, 25], atol=1e-4)


def test_a_tensor_is_one_image():
    street = gf.sample_image()[::4, ::4].copy()
    tensor = torch.from_numpy(street).permute(2, 0, 1) / 255
    assert gf.simulate(tensor).to_frame().equals(gf.simulate(street).to_frame())
    with pytest.raises(ValueError, match=r"list\(batch\)"):
        gf.simulate(tensor[None])
