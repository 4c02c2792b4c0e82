"""Every option of `convert` has its effect or is refused, whatever the format."""

import inspect
from pathlib import Path

import pytest
from PIL import Image
from typer.testing import CliRunner

from gazeforage.cli.convert import convert
from gazeforage.cli.main import app
from gazeforage.evaluation import read_recordings, write_dataset

OPTIONS = {
    "ppd": "77",
    "screen_px": "2000x1600",
    "screen_cm": "71x40",
    "distance_cm": "99",
    "placement": "9,9,800,600",
    "images": "pictures",
    "image": "other.png",
    "observer": "someone",
    "onset": "IMGLOAD",
    "offset": "TRIALID",
    "column": "observer=absent",
    "eye": "right",
    "detector": "acceleration",
    "origin": "bottom-left",
    "fractions": "",
    "percent": "",
    "time_unit": "ns",
    "first_is": None,  # the opposite of what is read without it
}
# Options that only repeat what the format says already.
STATED = {"gazepoint.csv": ["fractions"], "pupil.csv": ["fractions", "origin"], "bids": ["origin"]}
TEXT = ["plain.csv", "eyelink.asc", "report.xls", "tobii.tsv", "gazepoint.csv", "pupil.csv"]
TEXT += ["begaze.txt", "iview.txt", "coco.json"]


def run(*arguments):
    return CliRunner().invoke(app, ["convert", *map(str, arguments)], catch_exceptions=False).stdout


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_no_option_is_forgotten_here():
    others = {"context", "recordings", "output", "format", "plot", "force", "trust_positions"}
    assert set(inspect.signature(convert).parameters) == {*OPTIONS, *others}


@pytest.mark.parametrize("name", [*TEXT, "bids", "set", "t.parquet", "t.hdf5"])
def test_each_option_has_an_effect_or_is_refused(name, exports, bids_folder, dataset_folder):
    if name in TEXT:
        Path(name).write_text(exports[name])
    elif name.startswith("t."):
        write_dataset(read_recordings(dataset_folder), name)
    Path("pictures").mkdir()
    Image.new("RGB", (40, 30)).save("pictures/unseen.png")
    needed = ["--screen-px", "1000x800"] if name in ("gazepoint.csv", "pupil.csv") else []
    run(name, *needed, "-o", "plain.out.csv")
    plain = Path("plain.out.csv").read_text()
    first_is = (
        "after" if read_recordings("plain.out.csv").fixations["index"].min() == 0 else "onset"
    )
    for option, value in (OPTIONS | {"first_is": first_is}).items():
        try:
            run(name, *needed, "-o", "out.csv", "--" + option.replace("_", "-"), *value.split())
        except ValueError:
            continue
        assert Path("out.csv").read_text() != plain or option in STATED.get(name, ()), option


def test_the_report_accounts_for_every_row(exports):
    Path("p.asc").write_text(exports["eyelink.asc"])
    report = run("p.asc", "-o", "out.csv")
    assert "4 fixations, 2 scanpaths" in report
    assert "Read 18 rows of 1 file." in report
    assert "Left out: 1 fixation of the right eye." in report


def test_only_our_own_results_are_replaced(exports):
    Path("p.csv").write_text(exports["plain.csv"])
    Path("theirs.csv").write_text(exports["plain.csv"])
    run("p.csv", "-o", "ours.csv")
    run("p.csv", "-o", "ours.csv", "--ppd", "30")
    with pytest.raises(FileExistsError, match="--force"):
        run("p.csv", "-o", "theirs.csv")
    run("p.csv", "-o", "theirs.csv", "--force")
    assert Path("theirs.csv").read_text().startswith("image,observer")
    with pytest.raises(ValueError, match="is an input"):
        run("p.csv", "-o", "p.csv", "--force")
    with pytest.raises(ValueError, match="is an input"):
        write_dataset(read_recordings("p.csv"), "p.csv", force=True)


def test_plots_show_even_a_wrong_frame(dataset_folder):
    with pytest.raises(ValueError, match="--plot"):
        run(dataset_folder, "--origin", "centre", "-o", "out.csv")
    assert "Taken on trust" in run(dataset_folder, "--origin", "centre", "--plot", "wrong")
    run(dataset_folder, "--plot", "right", "-o", "out.csv")
    names = sorted(file.name for file in Path("right").glob("*.png"))
    assert names == [f"{number}.png" for number in range(6)]
    assert Path("right/0.png").read_bytes() != Path("wrong/0.png").read_bytes()
