import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazeforage.io.inputs import dataset_ppd, list_inputs, output_stems


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def touch(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()


def names(*paths, **options):
    return [item.name for item in list_inputs(paths, **options)]


def test_an_untidy_folder():
    touch("p/b.JPG", "p/trip/é 猫.png", "p/clip.mp4", "p/phone.heic", "p/notes.txt", "p/._b.JPG")
    touch("p/.thumbnails/b.png", "p/__MACOSX/b.jpg", "p/maps/b.png", "p/code.ts")
    Path("p/trip/up").symlink_to("..")
    assert names("p", exclude=["p/maps"]) == ["b.JPG", "clip.mp4", "phone.heic", "trip/é 猫.png"]
    assert "clip.mp4" not in names("p", videos=False)
    assert names("p/trip/é 猫.png") == ["é 猫.png"]


def test_a_name_that_is_not_utf8_can_still_be_written():
    try:
        touch(os.fsdecode(b"p/caf\xe9.jpg"))
    except OSError:
        pytest.skip("this file system refuses such names")
    assert names("p") == ["caf\\xe9.jpg"]


def test_names_never_clash_and_ignore_the_order_of_arguments():
    touch("a/x.jpg", "a/y.jpg", "b/x.jpg")
    assert names("a", "b") == names("b", "a") == ["a/x.jpg", "a/y.jpg", "b/x.jpg"]
    assert names("b/x.jpg", "a/x.jpg") == ["a/x.jpg", "b/x.jpg"]
    assert names("a/x.jpg", "a", "./a/") == ["x.jpg", "y.jpg"]


def test_a_data_set_gives_its_names_and_geometry():
    touch("set/images/a.jpg", "set/images/sub/b.jpg", "set/masks/a.png")
    Path("set/images.csv").write_text("Image;Pixels per degree\na.jpg;24\nsub/b.jpg;30,5\n")
    for path in ("set", "set/images"):
        found = [(item.name, item.ppd) for item in list_inputs([path])]
        assert found == [("a.jpg", 24), ("sub/b.jpg", 30.5)]
    assert list_inputs(["set/images/sub/b.jpg"])[0].ppd == 30.5
    assert [item.ppd for item in list_inputs(["."])] == [24, 30.5]
    assert [item.ppd for item in list_inputs(["set"], 12)] == [12, 12]
    Path("set/images.csv").write_text("image,pixels_per_degree\na.jpg,\n")
    with pytest.raises(ValueError, match=r"images\.csv, line 2"):
        list_inputs(["set"])
    Path("set/images.csv").write_text("id,caption\n1,a list for some other program\n")
    assert names("set") == ["images/a.jpg", "images/sub/b.jpg", "masks/a.png"]


def test_nothing_to_do_is_an_error():
    touch("p/notes.txt")
    with pytest.raises(ValueError, match="p holds no images"):
        names("p")
    with pytest.raises(FileNotFoundError, match="q does not exist"):
        names("q")


@given(st.sets(st.from_regex(r"[aA](\.jpg|\.png){1,3}", fullmatch=True), min_size=1))
def test_output_stems_are_distinct(files):
    assert len(set(output_stems(sorted(files)))) == len(files)


def test_output_stems_keep_a_suffix_only_where_they_must():
    assert output_stems(["a.jpg", "A.png", "d/a.jpg"]) == ["a.jpg", "A.png", "d/a"]


@pytest.mark.parametrize("heading", ["pixels_per_degree", "PPD"])
def test_a_data_sets_names_are_matched_as_compare_matches_them(heading):
    touch("set/images/1009.jpg", "set/images/1010.png", "set/images/1010.txt", "set/images/d/e.png")
    Path("set/images.csv").write_text(f"image,{heading}\n1009.JPG,20\n1010,21\nE.png,22\n")
    assert [item.ppd for item in list_inputs(["set"])] == [20, 21, 22]
    assert dataset_ppd("set/images/1010.png") == 21


def test_a_listed_name_that_fits_two_files_is_refused():
    touch("set/images/1.jpg", "set/images/1.png")
    Path("set/images.csv").write_text("image,ppd\n1,20\n")
    with pytest.raises(ValueError, match=r"lists 1, which may or may not be 1\.jpg"):
        list_inputs(["set"])


def test_a_link_to_itself_is_one_bad_input_and_no_picture_goes_unnamed():
    touch("p/a.jpg", "p/b.mpo", "p/c.psd", "p/d.exr")
    Path("p/self.jpg").symlink_to("self.jpg")
    Path("p/loop").symlink_to("loop")
    assert names("p") == ["a.jpg", "b.mpo", "c.psd", "d.exr", "self.jpg"]
