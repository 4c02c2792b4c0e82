"""No command and no `save` replaces a file of the user's, and each can replace its own."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import typer
from PIL import Image
from typer.testing import CliRunner

import gazeforage as gf
from gazeforage.cli.main import app
from gazeforage.evaluation.recordings.writing import write_dataset
from gazeforage.perception.video import VideoWriter

PRECIOUS = b"image,observer,x,y\nthe only copy,1,2,3\n"
IMAGE, SIMULATE = "study/images/0.png", "--model centre --fixations 2"
# Each command, and a file that it writes. These are quick enough to be run to their end.
QUICK = {
    f"simulate {IMAGE} -o out/a.csv {SIMULATE}": "out/a.csv",
    f"simulate {IMAGE} -o out/b.csv {SIMULATE}": "out/b.csv.record.json",
    f"simulate {IMAGE} -o a.csv --samples out/s.csv {SIMULATE}": "out/s.csv",
    f"simulate {IMAGE} -o a.csv --graph out {SIMULATE}": "out/0.graphml",
    f"simulate clip.mp4 -o a.csv --frame-gaze out/f.csv {SIMULATE}": "out/f.csv",
    f"simulate clip.mp4 -o a.csv --plot out {SIMULATE}": "out/clip.gaze.mp4",
    "simulate --like study -o out/a.parquet --model centre": "out/a.parquet",
    f"saliency {IMAGE} -o out": "out/0.npy",
    f"find-text {IMAGE} -o out/boxes.csv": "out/boxes.csv",
    f"find-text {IMAGE} --looks out/looks.csv": "out/looks.csv",
    f"find-text {IMAGE} --plot out": "out/0.search.jpg",
    "replay run.log -o out/a.csv": "out/a.csv",
    "replay run.log --video out/a.mp4": "out/a.mp4",
    "convert study -o out/a.csv": "out/a.csv",
    "convert study -o out": "out/fixations.csv",
}
# These must refuse before they begin.
SLOW = {
    f"simulate {IMAGE} -o a.csv --plot out": "out/0.heatmap.png",
    "demo -o out": "out/street.png",
    "compare study --baseline centre --report out/a.html": "out/a.html",
    "fit study -o out/a.model": "out/a.model",
    "reproduce clavelli study --report out/a.html": "out/a.html",
    "reproduce robot -o out/a.png": "out/a.png",
    "reproduce samples study --ppd 9 -o out/a.png": "out/a.png",
    "reproduce schwarz study -o out": "out/schwarz.json",
    "reproduce search study -o out/a.png": "out/a.png",
    "reproduce text-search study -o out": "out/text-search.csv",
    "reproduce video study -o out/a.png": "out/a.png",
    "train gist study -o out/a.npz": "out/a.npz",
    "train judd study -o out/a.npz": "out/a.npz",
    "train rvm study -o out/a.npz": "out/a.npz",
    "train samples study/fixations.csv --ppd 9 -o out/a.json": "out/a.json",
    "train search study -o out/a.model": "out/a.model",
    "train text-walk study -o out/a.model": "out/a.model",
    "train walk human study -o out/a.model": "out/a.model",
}
SAVES = {
    "a.csv": lambda path, **force: gf.simulate(IMAGE, "centre").save(path, **force),
    "a.model": lambda path, **force: gf.load_model("centre").save(path, **force),
    "a.state": lambda path, **force: gf.Observer("centre").save(path, **force),
    "a.gif": lambda path, **force: gf.animate_loop(gf.Scene(IMAGE, "centre"), path, 1, **force),
    "a.mp4": lambda path, **force: gf.simulate_video("clip.mp4", "centre", overlay=path, **force),
    "a.parquet": lambda path, **force: write_dataset(gf.read_recordings("study"), path, **force),
}


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("study/images").mkdir(parents=True)
    Path("out").mkdir()
    Image.fromarray(street := gf.sample_image()[:576:6, :768:6]).save(IMAGE)
    Path("study/images.csv").write_text("image,width,height,pixels_per_degree\n0.png,128,96,4")
    rows = [f"0.png,{who},{i},{20 * i + who},40" for who in (1, 2) for i in range(4)]
    Path("study/fixations.csv").write_text("\n".join(["image,observer,index,x,y", *rows]))
    with VideoWriter("clip.mp4") as writer:
        for frame in range(3):
            writer.write(np.roll(street, frame, axis=1), frame / 5)
    with (eye := gf.Observer("centre")).start_log("run.log"):
        eye.step(street, 0)


def run(command):
    result = CliRunner().invoke(app, command.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.stderr


def check_refusal(write, file):
    file.write_bytes(PRECIOUS)
    with pytest.raises(FileExistsError, match="--force"):
        write()
    assert file.read_bytes() == PRECIOUS


def check_replacing(write, force, file):
    file.chmod(0o640)
    force()
    write()
    assert file.read_bytes() != PRECIOUS
    assert sys.platform == "win32" or file.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(("command", "file"), (QUICK | SLOW).items())
def test_a_command_replaces_only_its_own_result(command, file):
    check_refusal(lambda: run(command), Path(file))
    if command in QUICK:
        check_replacing(lambda: run(command), lambda: run(f"{command} --force"), Path(file))


@pytest.mark.parametrize("name", SAVES)
def test_a_save_replaces_only_its_own_result(name):
    save, file = SAVES[name], Path("out", name)
    check_refusal(lambda: save(file), file)
    check_replacing(lambda: save(file), lambda: save(file, force=True), file)


@pytest.mark.parametrize(
    "command",
    [
        "simulate study -o study/fixations.csv",
        f"simulate {IMAGE} -o study/images.csv",
        "simulate --like study -o study/fixations.csv",
        "find-text study -o study/images.csv",
        "find-text study --looks study/fixations.csv",
        "saliency study -o study/images",
        "convert study -o study/fixations.csv",
        "compare study --baseline centre --report study/images.csv",
        "fit study -o study/fixations.csv",
    ],
)
def test_force_does_not_replace_an_input(command):
    before = {path: path.read_bytes() for path in Path("study").rglob("*.*")}
    with pytest.raises(ValueError, match=r"is an input|\.html"):
        run(f"{command} --force")
    assert {path: path.read_bytes() for path in Path("study").rglob("*.*")} == before


def test_a_result_that_is_named_as_an_input_is_one():
    run(f"saliency {IMAGE} -o out")
    shutil.copy(IMAGE, "other.png")
    with pytest.raises(ValueError, match="is an input"):
        run("saliency other.png out/0.png -o out")


def test_no_command_that_writes_goes_untested():
    def commands(group, prefix=""):
        for name, command in group.commands.items():
            nested = hasattr(command, "commands")
            yield from commands(command, f"{name} ") if nested else [(prefix + name, command)]

    # `data` only ever makes a new folder, and `train network` needs PyTorch.
    for name, command in commands(typer.main.get_command(app)):
        options = {option for parameter in command.params for option in parameter.opts}
        if options & {"-o", "--report", "--plot", "--tables"} and name != "data":
            assert "--force" in options, name
            tested = any(case.startswith(f"{name} ") for case in QUICK | SLOW)
            assert tested or name == "train network", name
