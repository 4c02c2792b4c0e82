import os
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import gazeforage as gf

STORED = Path(__file__).parents[1] / "stored" / "version_1"
SUFFIXES = ["csv", "parquet", "json"]


@pytest.fixture(scope="module")
def paths():
    return gf.simulate(gf.sample_image()[::8, ::8], "centre", observers=2, fixations=2)


def released_copy(folder, suffix):
    shutil.copy(STORED / f"scanpaths.{suffix}.record.json", folder)
    return Path(shutil.copy(STORED / f"scanpaths.{suffix}", folder))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_first_releases_tables_open_whole(suffix):
    paths = gf.read_scanpaths(STORED / f"scanpaths.{suffix}")
    expected = pd.read_csv(STORED / "scanpaths.csv")
    pd.testing.assert_frame_equal(paths.to_frame(), expected, check_dtype=False)
    viewing = paths.viewing
    assert (viewing.observers, viewing.fixations, viewing.duration, viewing.seed) == (2, 3, None, 1)
    assert paths.model.name == "text"
    assert paths.model.walk.values["all.value"] == 7.744


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_odd_names_read_back(paths, tmp_path, suffix):
    names = [
        " a.jpg",
        "a.jpg",
        "'=x.jpg",
        "=x.jpg",
        "NA",
        "007",
        'b,"c".jpg',
        "100%s.jpg",
        "é\n.png",
    ]
    odd = replace(paths, images=[replace(paths.images[0], name=name) for name in names])
    odd.save(tmp_path / f"a.{suffix}")
    assert gf.read_scanpaths(tmp_path / f"a.{suffix}").to_frame().equals(odd.to_frame())


def test_a_leading_space_that_was_stored_without_quotes_reads_back(tmp_path):
    table = released_copy(tmp_path, "csv")
    for file in tmp_path.iterdir():
        file.write_text(file.read_text().replace("street.png", " a.jpg"))
    assert gf.read_scanpaths(table).images[0].name == " a.jpg"


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_our_table_is_replaced_whichever_release_wrote_it(paths, tmp_path, suffix):
    table = released_copy(tmp_path, suffix)
    for _ in range(2):
        paths.save(table)
        assert gf.read_scanpaths(table).model.name == "centre"
    assert len(list(tmp_path.iterdir())) == 2


EDITS = {
    "a lab's table": lambda frame: frame[["image", "observer", "x", "y"]],
    "a new column": lambda frame: frame.assign(group="a"),
    "a row less": lambda frame: frame[:-1],
    "an observer less": lambda frame: frame.query("observer == 1"),
    "other values": lambda frame: frame.assign(x=frame["x"] + 1),
}


@pytest.mark.parametrize("released", [False, True])
@pytest.mark.parametrize("edit", EDITS)
def test_an_old_record_does_not_vouch_for_a_changed_table(paths, tmp_path, edit, released):
    table = released_copy(tmp_path, "csv")
    if not released:
        paths.save(table)
    EDITS[edit](pd.read_csv(table)).to_csv(table, index=False)
    if released and edit == "other values":  # only its date tells
        os.utime(table, (later := table.stat().st_mtime + 60, later))
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with pytest.raises(FileExistsError, match="force=True"):
        paths.save(table)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before
    paths.save(table, force=True)
    assert gf.read_scanpaths(table).to_frame().equals(paths.to_frame())


def test_a_link_to_a_table_shares_its_record(paths, tmp_path):
    table = released_copy(tmp_path, "csv")
    (link := tmp_path / "latest.csv").symlink_to(table)
    paths.save(link)
    assert link.is_symlink()
    assert gf.read_scanpaths(table).model.name == gf.read_scanpaths(link).model.name == "centre"
