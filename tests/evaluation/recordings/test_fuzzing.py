"""Damaged files are read, or refused with a message that names them."""

import gzip
import os
import random
import re
from functools import partial

import numpy as np
import pytest
from scipy.io import savemat

from gazeforage.evaluation import Geometry, read_dataset, read_recordings, write_dataset

ROUNDS = int(os.environ.get("GAZEFORAGE_FUZZ_ROUNDS", 15))
TOKENS = ["", "0", "-1", "nan", "inf", "1e308", "9" * 30, "1,5", '"', "é", "\n", "\t", ",", ";",
          "null", "[]", "{}", "true", "x", "1e-300", "²", "\r"]  # fmt: skip


def damaged(data, rng):
    if rng.random() < 0.15:
        return data[: rng.randrange(len(data))]
    if b"\0" in data:
        changed = bytearray(data)
        for _ in range(rng.randint(1, 4)):
            changed[rng.randrange(len(data))] = rng.randrange(256)
        return bytes(changed)
    parts = re.split(rb"(\n)" if rng.random() < 0.25 else rb"([\s,:\[\]{}])", data)
    for _ in range(rng.randint(1, 3)):
        parts[rng.randrange(len(parts))] = rng.choice(
            [rng.choice(TOKENS).encode(), rng.choice(parts)]
        )
    return b"".join(parts)


@pytest.fixture
def fuzz(tmp_path_factory):
    return partial(check_damaged_copies, root=tmp_path_factory.getbasetemp())


def check_damaged_copies(path, read, root):
    original = path.read_bytes()
    zipped = path.suffix == ".gz"
    for seed in range(ROUNDS):
        rng = random.Random(seed)
        if zipped and seed % 4:
            path.write_bytes(gzip.compress(damaged(gzip.decompress(original), rng)))
        else:
            path.write_bytes(damaged(original, rng))
        try:
            fixations = read().fixations
        except (ValueError, FileNotFoundError) as error:
            named = (str(root), "--screen-px", "--ppd")
            assert any(name in str(error) for name in named), f"seed {seed}: {error!r}"
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
        else:
            assert np.isfinite(fixations[["index", "x", "y"]]).all(axis=None), seed
            assert not fixations.duplicated(["image", "observer", "index"]).any(), seed
    path.write_bytes(original)


@pytest.mark.parametrize(
    "name",
    [
        "plain.csv",
        "eyelink.asc",
        "report.xls",
        "tobii.tsv",
        "gazepoint.csv",
        "pupil.csv",
        "begaze.txt",
        "iview.txt",
        "coco.json",
    ],
)
def test_text_formats(fuzz, tmp_path, exports, name):
    (tmp_path / name).write_text(exports[name])
    fuzz(tmp_path / name, lambda: read_recordings(tmp_path / name, Geometry(screen_px=(1000, 800))))


@pytest.mark.parametrize("name", ["t.hdf5", "t.parquet"])
def test_binary_formats(fuzz, tmp_path, scanpaths, name):
    write_dataset(read_recordings(scanpaths(images=1, observers=2)), tmp_path / name)
    fuzz(tmp_path / name, lambda: read_recordings(tmp_path / name))


def test_matlab(fuzz, tmp_path):
    subject = {"fix_x": [11.0, 21], "fix_y": [5.0, 6], "fix_duration": [200, 300]}
    entry = {"img": "a.jpg", "subjects": np.array([subject] * 2, object)}
    savemat(tmp_path / "t.mat", {"fixations": np.array([entry] * 2, object)}, do_compression=True)
    fuzz(tmp_path / "t.mat", lambda: read_recordings(tmp_path / "t.mat"))


@pytest.mark.parametrize("pattern", ["*events.json", "*physio.json", "*events.tsv", "*eye1*.gz"])
def test_bids(fuzz, bids_folder, pattern):
    fuzz(next(bids_folder.rglob(pattern)), lambda: read_recordings(bids_folder))


def test_the_list_of_images(fuzz, dataset_folder):
    fuzz(dataset_folder / "images.csv", lambda: read_dataset(dataset_folder))


@pytest.mark.parametrize("content", [np.dtype(float), "dangling link"])
def test_an_hdf5_entry_that_is_no_array(tmp_path, scanpaths, content):
    h5py = pytest.importorskip("h5py")
    write_dataset(read_recordings(scanpaths(images=1)), tmp_path / "t.hdf5")
    with h5py.File(tmp_path / "t.hdf5", "a") as file:
        file["gazeforage/width"] = h5py.SoftLink("/gone") if isinstance(content, str) else content
    with pytest.raises(ValueError, match=r"t\.hdf5.*damaged"):
        read_recordings(tmp_path / "t.hdf5")
