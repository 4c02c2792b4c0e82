"""What cannot be a fixation never passes for one."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from gazeforage.evaluation import (
    Geometry,
    ReadOptions,
    compare,
    read_dataset,
    read_recordings,
    write_dataset,
)

SCALE = Geometry(30)


def samples(header, row, lost=None, step=10):
    """Two fixations of 30 samples, perhaps with 10 `lost` ones between them."""
    cells = [row.format(x=200)] * 30 + [lost] * (10 * bool(lost)) + [row.format(x=700)] * 30
    times = [step(n) if callable(step) else step * n for n in range(len(cells))]
    return "\n".join([header, *(f"{time},{text}" for time, text in zip(times, cells, strict=True))])


@pytest.mark.parametrize(
    ("header", "row", "lost"),
    [
        ("", "", "-1,-1"),
        ("", "", "0,0"),
        ("", "", "-32768,-32768"),
        (",valid", ",True", "450,20,False"),
        (",validity", ",1", "450,20,0"),
        (",ValidityLeft,ValidityRight", ",0,4", "450,20,4,4"),
        (",ValidityLeft,ValidityRight", ",0,1", "450,20,0,0"),
        (",blink", ",0", "450,20,1"),
    ],
)
def test_lost_samples_leave_a_gap(read, rows, header, row, lost):
    dataset = read(samples("time,x,y" + header, "{x},300" + row, lost), geometry=SCALE)
    assert rows(dataset, "index x") == [[0, 200], [2, 700]]


def test_lost_fixations_leave_a_gap(read, rows):
    text = "x,y,duration\n50,60,200\n-1,-1,150\n0,0,100\n300,20,250\n"
    assert rows(read(text), "index x") == [[1, 50], [4, 300]]


@pytest.mark.parametrize(
    "clock",
    [
        lambda n: (
            f"2025-06-01T23:59:59.{700 + 10 * n}Z"
            if n < 30
            else f"2025-06-02T00:00:00.{10 * n - 300:03}Z"
        ),
        lambda n: f"23:59:59.{700 + 10 * n}" if n < 30 else f"00:00:00.{10 * n - 300:03}",
        lambda n: f"01.06.2025 14:30:00.{10 * n:03}",
        lambda n: 1_750_000_000_000_000_000 + 10_000_000 * n,
    ],
)
def test_clock_times(read, rows, clock):
    found = rows(read(samples("timestamp,x,y", "{x},300", step=clock), geometry=SCALE))
    assert found == rows(read(samples("time_ms,x,y", "{x},300"), geometry=SCALE))


@pytest.mark.parametrize(
    ("header", "row"),
    [(",duration", ",10"), (",duration", ",300"), (",fixation_id", ","), (",label", ",fixation")],
)
def test_samples_that_look_like_fixations(read, rows, header, row):
    dataset = read(samples("time,x,y" + header, "{x},300" + row), geometry=SCALE)
    assert rows(dataset, "x") == [[200], [700]]


def test_samples_that_repeat_their_fixation(read, rows):
    dataset = read(samples("time,x,y,duration,fixation_id", "{x},300,290,{x}"))
    assert rows(dataset) == [[0, 200, 300, 0, 290], [1, 700, 300, 300, 290]]


def test_one_eyes_samples_after_the_others_are_one_trial(read, rows):
    left, right = (samples("time,x,y,eye", "{x},300," + eye) for eye in "LR")
    dataset = read(left + "\n" + right, geometry=SCALE)
    assert rows(dataset, "index x") == [[0, 200], [1, 700]]


def test_uneven_samples_of_a_webcam(read, rows):
    times = np.random.default_rng(0).integers(15, 45, 60).cumsum()
    dataset = read(samples("t,x,y", "{x},300", step=times.__getitem__), geometry=SCALE)
    assert rows(dataset, "x") == [[200], [700]]


@pytest.mark.parametrize(
    ("column", "fixation", "saccade"),
    [
        ("what", "Fixation", "Saccade"),
        ("type", "FIX", "SACC"),
        ("event", "F", "S"),
        ("is_fixation", 1, 0),
    ],
)
def test_rows_of_saccades(read, rows, column, fixation, saccade):
    text = f"{column},x,y,start,duration\n{fixation},90,50,0,200\n{saccade},200,50,200,30\n"
    dataset = read(text + f"{fixation},310,50,230,180\n")
    assert rows(dataset, "index x") == [[1, 90], [2, 310]]


def test_a_condition_is_no_kind_of_event(read):
    dataset = read("image,type,x,y,dur\na,fixation,90,50,200\nb,free,200,50,300\n")
    assert dataset.trials["type"].tolist() == ["fixation", "free"]


def test_seconds_under_the_name_of_milliseconds(read, rows):
    text = "x,y,onset_ms,duration\n90,50,0,0.2\n200,50,0.25,0.3\n40,10,0.6,0.2\n"
    with pytest.raises(ValueError, match=r"onset_ms.*--time-unit"):
        read(text)
    assert rows(read(text, time_unit="s"), "onset_ms duration_ms") == [
        [0, 200],
        [250, 300],
        [600, 200],
    ]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: f.eval("duration_ms = duration_ms / 1000"), "duration_ms.*--time-unit"),
        (lambda f: f.eval("duration_ms = duration_ms * 1000"), "duration_ms.*--time-unit"),
        (lambda f: f.eval("duration_ms = duration_ms / 7"), "most rows are shorter"),
        (lambda f: f.assign(duration_ms=np.where(f.index % 2, 35, 240)), "every second row"),
        (lambda f: f.drop(columns=["observer", "index"]), "several in a row.*--observer"),
        (lambda f: f.drop(columns="index").rename(columns={"observer": "vp"}), "observer=vp"),
        (lambda f: f.loc[f.index.repeat(9), ["image", "observer", "x", "y"]], "raw samples"),
    ],
)
def test_rows_that_are_something_else(scanpaths, change, message):
    with pytest.raises(ValueError, match=message):
        read_recordings(change(scanpaths()))


def test_a_long_viewing_can_be_vouched_for(scanpaths):
    frame = scanpaths().drop(columns=["observer", "index"])
    assert len(read_recordings(frame, options=ReadOptions(observer="kim")).trials) == 6


def test_single_impossible_durations_and_observers_are_counted(scanpaths):
    frame = scanpaths(images=2)
    frame.loc[frame["observer"] == 3, "duration_ms"] /= 1000
    frame.loc[[0, 1], "duration_ms"] = 0.2, 200_000
    dataset = read_recordings(frame)
    assert sorted(dataset.dropped.values()) == [2, 16]
    assert "fixations of 3" in dataset.notes[0]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Twelve pictures of three textured spots, and people who look at the spots."""
    folder, rng, parts = tmp_path_factory.mktemp("pictures"), np.random.default_rng(4), []
    for number in range(12):
        spots, pixels = rng.integers(30, (370, 270), (3, 2)), np.full((300, 400), 128, np.uint8)
        for x, y in spots:
            pixels[y - 20 : y + 20, x - 20 : x + 20] = (
                rng.integers(256, size=(8, 8)).repeat(5, 0).repeat(5, 1)
            )
        Image.fromarray(pixels).save(folder / f"{number}.png")
        x, y = (spots[rng.integers(3, size=40)] + rng.normal(0, 8, (40, 2))).T
        parts.append(
            pd.DataFrame({"image": f"{number}.png", "observer": np.arange(40) // 5, "x": x, "y": y})
        )
    return pd.concat(parts, ignore_index=True), folder


@pytest.mark.parametrize(
    ("x", "y", "message", "geometry", "options"),
    [
        ("x", "300 - y", "--origin bottom-left", {}, {"origin": "bottom-left"}),
        ("y", "x", "swapped", {}, {"columns": {"x": "y", "y": "x"}}),
        ("x - 200", "150 - y", "--origin centre", {}, {"origin": "centre"}),
        (
            "x + 312",
            "y + 234",
            "--screen-px",
            {"screen_px": (1024, 768), "placement": "centre"},
            {},
        ),
        ("x + 56", "y + 42", "--screen-px", {"screen_px": (512, 384), "placement": "centre"}, {}),
        ("x / 4", "y / 3", "--percent", {}, {"percent": True}),
        ("x / 400", "y / 300", "--fractions", {}, {"fractions": True}),
        ("x / 2", "y / 2", "--placement 0,0,", {"placement": (0, 0, 200, 150)}, {}),
    ],
)
def test_a_wrong_frame_is_refused_with_its_remedy(study, x, y, message, geometry, options):
    right, folder = study
    wrong = right.assign(x=right.eval(x), y=right.eval(y))
    with pytest.raises(ValueError, match=message):
        read_recordings(wrong, images=folder)
    mended = read_recordings(wrong, Geometry(**geometry), ReadOptions(**options), images=folder)
    pd.testing.assert_frame_equal(mended.fixations, read_recordings(right, images=folder).fixations)


def test_a_comparison_shows_a_flip_without_the_pictures(study):
    right = study[0].assign(width=400, height=300, pixels_per_degree=12)
    with pytest.raises(ValueError, match=r"different frames.*--origin bottom-left"):
        compare(right, right.eval("y = 300 - y"))


def test_trust_is_stored_with_a_data_set(study, tmp_path):
    right, folder = study
    options = ReadOptions(trust_positions=True)
    trusted = read_recordings(right.eval("y = 300 - y"), SCALE, options, images=folder)
    write_dataset(trusted, tmp_path / "set")
    assert len(read_dataset(tmp_path / "set").trials) == 96
    (tmp_path / "set" / "trials.csv").unlink()
    with pytest.raises(ValueError, match="point up"):
        read_dataset(tmp_path / "set")


def test_trusted_positions_are_compared_although_many_lie_off_the_image(study):
    right, folder = study
    options = ReadOptions(trust_positions=True)
    trusted = read_recordings(right.eval("x = 2.5 * x"), SCALE, options, images=folder)
    result = compare(read_recordings(right, SCALE, images=folder), trusted)
    assert result["human"]["dropped"]["off the image"] > len(right) / 3


@pytest.mark.parametrize("name", ["osie", "mit1003", "figrim"])
def test_real_recordings_pass_unless_they_are_flipped(real, name):
    folder = real / "data" / name / "val"
    assert not read_recordings(folder).notes
    with pytest.raises(ValueError, match="point up"):
        read_recordings(folder, options=ReadOptions(origin="bottom-left"))
