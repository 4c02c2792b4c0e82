import os
import shutil
import sys
from pathlib import Path

import pytest

from gazeforage.io.outputs import RESULTS_LIST, OutputGuard, own_format, refuse_same_name

STORED = Path(__file__).parents[2] / "stored" / "version_1"
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs modes and links")


def write(path, text="x,y", kind="table of boxes", **guard):
    with OutputGuard(**guard).writing(path, kind) as scratch:
        scratch.write_text(text)


def write_folder(path, files, **guard):
    with OutputGuard(**guard).writing_folder(path, "data set") as scratch:
        for name, text in files.items():
            (scratch / name).parent.mkdir(exist_ok=True)
            (scratch / name).write_text(text)


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and file.name != RESULTS_LIST)
    return {file.relative_to(folder).as_posix(): file.read_text() for file in files}


def test_our_result_is_replaced_also_after_its_folder_has_moved(tmp_path):
    write(tmp_path / "old" / "a.csv", "first")
    (tmp_path / "old").rename(tmp_path / "new")
    write(tmp_path / "new" / "a.csv", "second")
    assert contents(tmp_path) == {"new/a.csv": "second"}


@pytest.mark.parametrize("case", ["theirs", "edited", "another kind", "a copy"])
def test_any_other_file_needs_force(tmp_path, case):
    path = tmp_path / "a.csv"
    if case != "theirs":
        kind = "table of looks" if case == "another kind" else "table of boxes"
        write(tmp_path / "b.csv" if case == "a copy" else path, kind=kind)
    path.write_text(before := "x,z" if case == "edited" else "x,y")
    with pytest.raises(FileExistsError, match=r"a\.csv exists already.*--force"):
        write(path, "new")
    assert path.read_text() == before
    write(path, "new", force=True)
    assert path.read_text() == "new"


def test_an_empty_file_is_a_placeholder(tmp_path):
    (tmp_path / "a.csv").touch()
    write(tmp_path / "a.csv")
    assert contents(tmp_path) == {"a.csv": "x,y"}


def test_an_input_is_never_replaced_under_any_name(tmp_path):
    write(tmp_path / "a.csv")
    os.link(tmp_path / "a.csv", tmp_path / "b.csv")
    with pytest.raises(ValueError, match="is an input"):
        write(tmp_path / "b.csv", inputs=[None, "human", tmp_path / "a.csv"], force=True)


@pytest.mark.parametrize("name", ["images.csv", "fixations.csv", "images/day/a.png"])
def test_a_data_set_is_an_input_as_a_whole(tmp_path, name):
    write(tmp_path / name)
    with pytest.raises(ValueError, match="is an input"):
        write(tmp_path / name, inputs=[tmp_path], force=True)
    write(tmp_path / "simulated.csv", inputs=[tmp_path])
    write(tmp_path / "simulated.csv", inputs=[tmp_path])


@pytest.mark.parametrize(
    ("name", "format"),
    [
        ("lab.model", "model"),
        ("fixed.state", "observer"),
        ("watching.json", "watching"),
        ("scanpaths.csv.record.json", "record"),
    ],
)
def test_released_formats_are_known_as_themselves_alone(tmp_path, name, format):
    path = shutil.copy(STORED / name, tmp_path)
    OutputGuard().check(path, own_format(f"gazeforage-{format}"))
    for other in {"model", "observer", "watching", "record"} - {format}:
        with pytest.raises(FileExistsError):
            OutputGuard().check(path, own_format(f"gazeforage-{other}"))


@posix
def test_replacing_keeps_the_mode_and_writes_through_a_link(tmp_path):
    real, link = tmp_path / "store" / "real", tmp_path / "link.csv"
    link.symlink_to(real)
    write(link, "first")
    real.chmod(0o640)
    with OutputGuard().writing(link, "table of boxes") as scratch:
        scratch.write_text("second")
        assert not scratch.stat().st_mode & 0o077
    assert link.is_symlink()
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("second", 0o640)


@posix
def test_a_pipe_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "a.csv")
    with pytest.raises(OSError, match="a pipe"):
        write(tmp_path / "a.csv", force=True)


def test_a_failure_leaves_the_old_file_alone(tmp_path):
    write(tmp_path / "a.csv")
    with pytest.raises(TypeError):
        write(tmp_path / "a.csv", None)
    assert contents(tmp_path) == {"a.csv": "x,y"}


def test_a_folder_loses_only_our_unchanged_files(tmp_path):
    write_folder(tmp_path / "set", {"fixations.csv": "1", "images/a": "a", "images/b": "b"})
    (tmp_path / "set" / "images" / "b").write_text("edited")
    (tmp_path / "set" / "notes").write_text("mine")
    write_folder(tmp_path / "set", {"fixations.csv": "2"})
    expected = {"set/fixations.csv": "2", "set/images/b": "edited", "set/notes": "mine"}
    assert contents(tmp_path) == expected
    with pytest.raises(FileExistsError, match="notes"):
        write_folder(tmp_path / "set", {"fixations.csv": "3", "notes": "ours"})
    assert contents(tmp_path) == expected


def test_a_labs_folder_needs_force_and_keeps_its_other_files(tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(FileExistsError, match="--force"):
        write_folder(tmp_path, {"fixations.csv": "1"})
    write_folder(tmp_path, {"fixations.csv": "1"}, force=True)
    assert contents(tmp_path) == {"fixations.csv": "1", "notes": "mine"}


def test_two_outputs_cannot_share_a_name(tmp_path):
    refuse_same_name([tmp_path / "a.csv", None, None, tmp_path / "b.csv"])
    with pytest.raises(ValueError, match="same name"):
        refuse_same_name([tmp_path / "a.csv", tmp_path / "b" / ".." / "a.csv"])
