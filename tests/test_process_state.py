"""A call to the library leaves the rest of its process as it was, and works after a fork."""

import os
import subprocess
import sys

import pytest

SCRIPT = """
import logging, os, random, signal, warnings
import av, cv2, matplotlib, numba, numpy as np, pandas, scipy.special, threadpoolctl
from PIL import Image, ImageFile

def state():
    return {
        "environment": dict(os.environ),
        "warnings": list(warnings.filters),
        "logging": (logging.root.level, list(logging.root.handlers), av.logging.get_level()),
        "Pillow": (Image.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES),
        "threads": (cv2.getNumThreads(), [p["num_threads"] for p in pools.info()]),
        "random": (random.getstate(), np.random.get_state()[1].tolist()),
        "NumPy": (np.geterr(), np.get_printoptions()),
        "Numba": numba.config.CACHE_DIR,
        "Matplotlib": repr(matplotlib.rcParams),
        "Ctrl-C": signal.getsignal(signal.SIGINT),
    }

import gazeforage as gf
from gazeforage.perception.video import VideoWriter

pools = threadpoolctl.ThreadpoolController()
before = state()
Image.fromarray(gf.sample_image()).save("a.png")
with VideoWriter("a.mp4") as writer:
    for number in range(3):
        writer.write(gf.sample_image()[:120, number : 160 + number].copy(), number / 10)
first = gf.simulate("a.png", seed=0).to_frame()
gf.simulate_video("a.mp4", observers=1)
gf.Observer().step("a.png", 0.0)
after = state()
print("changed:", [key for key in before if before[key] != after[key]])

for _ in range(3):
    if (child := os.fork()) == 0:
        signal.alarm(60)
        os._exit(int(not gf.simulate("a.png", seed=0).to_frame().equals(first)))
    print("child:", os.waitpid(child, 0)[1])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only on Linux")
def test_nothing_changes_and_forked_workers_give_the_same_scanpaths(tmp_path):
    # With its libraries' own numbers of threads, which is when a fork can hang.
    env = {name: value for name, value in os.environ.items() if "NUM_THREADS" not in name}
    command = [sys.executable, "-c", SCRIPT]
    result = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert result.stdout.splitlines() == ["changed: []", *["child: 0"] * 3], result.stderr
