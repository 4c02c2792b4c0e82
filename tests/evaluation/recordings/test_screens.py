"""A trial is the time that its stimulus was up."""

import gzip

import numpy as np
import pytest
from PIL import Image

from gazeforage.evaluation import Geometry

PLACES = [(410, 305), (120, 90), (650, 140), (300, 480)]


def trial(start, *messages, before=(), after=(), opener="TRIALID 1"):
    """A recording of 2 s with four fixations. Messages are (ms after its start, text)."""
    inside = [(start + time, f"MSG {start + time} {text}") for time, text in messages]
    inside += [
        (
            start + 500 * n + 469,
            f"EFIX R {start + 500 * n + 10} {start + 500 * n + 469} 460 {x} {y} 9",
        )
        for n, (x, y) in enumerate(PLACES)
    ]
    return [
        *(f"MSG {start - 20} {text}" for text in (opener, *before) if text),
        f"START {start} RIGHT EVENTS",
        *(line for _, line in sorted(inside, key=lambda pair: pair[0])),
        f"END {start + 2000} EVENTS RES 30 30",
        *(f"MSG {start + 2010} {text}" for text in after),
    ]


def asc(*trials, screen="799 599"):
    lines = ["** CONVERTED FROM p1.edf", f"MSG 1 DISPLAY_COORDS 0 0 {screen}"]
    return "\n".join([*lines, *(line for lines in trials for line in lines)])


NAMED = ["!V TRIAL_VAR photo lake.jpg"]


@pytest.mark.parametrize(
    ("messages", "after", "first_x", "count", "onset", "viewing"),
    [
        ([], NAMED, 410, 4, 10, 2000),
        ([(700, "SYNCTIME")], NAMED, 120, 3, -190, 1300),
        ([(712, "SYNCTIME 12")], NAMED, 120, 3, -190, 1300),
        ([(690, "-10 SYNCTIME"), (1490, "blank_screen")], NAMED, 120, 2, -190, 790),
        ([(700, "!V IMGLOAD CENTER lake.jpg 400 300")], [], 120, 3, -190, 1300),
        ([(100, "!V IMGLOAD FILL lake.jpg"), (990, "!V CLEAR 0 0 0")], [], 410, 2, -90, 890),
        (
            [(700, "image_onset"), (701, "!V CLEAR 9 9 9"), (702, "!V IMGLOAD FILL lake.jpg")],
            [],
            120,
            3,
            -190,
            1300,
        ),
        ([(1900, "!V IMGLOAD CENTER lake.jpg")], [], 410, 4, 10, 2000),
        ([], ["!V IMGLOAD FILL ..\\pics\\lake.jpg", "TRIAL_RESULT 0"], 410, 4, 10, 2000),
        ([(700, "SYNCTIME"), (1900, "!V IMGLOAD FILL lake.jpg")], [], 120, 3, -190, 1300),
        ([(700, "IMGNAME lake.jpg")], [], 120, 3, -190, 1300),
        ([(1200, "KEY_PRESS space")], NAMED, 410, 4, 10, 2000),
    ],
)
def test_the_usual_marks(read, rows, messages, after, first_x, count, onset, viewing):
    dataset = read(asc(trial(5000, *messages, after=after)))
    assert rows(dataset, "image index x onset_ms")[0] == ["lake.jpg", 0, first_x, onset]
    assert len(dataset.fixations) == count
    assert dataset.dropped["between stimuli"] == 4 - count
    assert dataset.trials["viewing_time_ms"].item() == viewing


def test_a_video_begins_with_its_first_frame(read, rows):
    frames = [(600 + 40 * n, f"0 !V VFRAME {n + 1} 0 0 clips/my boat.mp4") for n in range(30)]
    dataset = read(asc(trial(5000, (20, "SYNCTIME"), *frames)))
    assert rows(dataset, "image index onset_ms")[:2] == [
        ["my boat.mp4", 0, -90],
        ["my boat.mp4", 1, 410],
    ]


SCREENS = [(15, "SHOW_DOT"), (600, "SHOW_SCENE"), (1490, "SHOW_RATING")]


def test_several_screens_are_asked_about(read, rows):
    text = asc(trial(5000, *SCREENS, after=NAMED), trial(9000, *SCREENS, after=NAMED))
    for options in ({}, {"onset": "SHOW_SCENE"}):
        with pytest.raises(ValueError, match=r"--onset.*SHOW_DOT, SHOW_SCENE, SHOW_RATING"):
            read(text, **options)
    chosen = read(text, onset="show_scene", offset="SHOW_RATING")
    assert rows(chosen, "index x onset_ms") == [[0, 120, -90], [1, 650, 410]] * 2
    assert len(read(text, onset="START", offset="END").fixations) == 8
    with pytest.raises(ValueError, match=r"no message 'SHOW_FACE'.*SHOW_SCENE"):
        read(text, onset="SHOW_FACE")


def test_two_recordings_in_one_trial_are_two_screens(read, rows):
    text = asc(trial(5000), trial(9000, after=NAMED, opener=None))
    with pytest.raises(ValueError, match="START 2"):
        read(text)
    assert read(text, onset="START 2").dropped == {"between stimuli": 4}


def test_a_cross_in_every_trial_is_no_stimulus(read, rows):
    def shows(start, name):
        return trial(start, (0, "!V IMGLOAD FILL dot.bmp"), (600, f"!V IMGLOAD FILL {name}"))

    dataset = read(asc(shows(5000, "a.png"), shows(9000, "b.png")))
    assert rows(dataset, "image x")[::3] == [["a.png", 120], ["b.png", 120]]
    assert "dot.bmp" in dataset.notes[0]


def test_one_picture_for_nearly_all_trials_is_a_stimulus(read):
    names = ["practice.png", *["room.png"] * 9]
    trials = (trial(5000 * n, (0, f"!V IMGLOAD FILL {name}")) for n, name in enumerate(names, 1))
    assert read(asc(*trials)).trials["image"].tolist() == names


@pytest.mark.parametrize(
    "names",
    [("old oak.jpg", "young oak.jpg"), ("Art/1.jpg", "City/1.jpg"), ("grün.jpg", "grön.jpg")],
)
@pytest.mark.parametrize("form", ["!V TRIAL_VAR pic {}", "!V IMGLOAD FILL {}", "var pic {}"])
def test_two_stimuli_never_merge(read, names, form):
    text = asc(*(trial(5000 * n, after=[form.format(name)]) for n, name in enumerate(names, 1)))
    assert set(read(text).images.index) == set(names)
    assert len(read(text.encode("cp1252")).images) == 2


def test_a_logged_path_finds_its_file_among_namesakes(read, tmp_path):
    for kind in ("Art", "City"):
        (tmp_path / kind).mkdir()
        Image.new("RGB", (800, 600)).save(tmp_path / kind / "1.png")
    text = asc(trial(5000, (0, "!V IMGLOAD FILL D:\\study\\City\\1.png")))
    assert list(read(text, images=tmp_path).images.index) == ["City/1.png"]


def test_variables_travel_and_can_name_the_stimulus(read):
    def logged(start, cue, scene, speed):
        values = {"cue": cue, "view": scene, "speed": speed, "x": 3}
        return trial(start, after=[f"!V TRIAL_VAR {name} {v}" for name, v in values.items()])

    text = asc(logged(5000, "cup.png", "bar.jpg", 1.5), logged(9000, "key.png", "hall.jpg", 2))
    with pytest.raises(ValueError, match=r"cue, view.*--column image="):
        read(text)
    trials = read(text, columns={"image": "view"}).trials
    assert list(trials) == ["image", "observer", "cue", "speed", "trial_x", "viewing_time_ms"]
    assert trials.iloc[0].tolist() == ["bar.jpg", "p1", "cup.png", 1.5, 3, 2000]
    assert list(read(text.replace("key.png", "cup.png")).images.index) == ["bar.jpg", "hall.jpg"]


@pytest.mark.parametrize("when", ["inside", "before", "after"])
def test_opensesame_variables_wherever_they_are_logged(read, rows, when):
    def logged(start, name):
        variable = f"var scene {name}"
        inside = [
            (1, "start_trial 3"),
            *[(1980, variable)] * (when == "inside"),
            (1990, "stop_trial"),
        ]
        outside = {when: [variable]} if when != "inside" else {}
        return trial(start, *inside, opener=None, **outside)

    dataset = read(
        asc(logged(5000, "b.png"), logged(9000, "a.png").copy()).replace(
            "9010 9469 460 410", "9010 9469 460 411"
        )
    )
    assert rows(dataset, "image x onset_ms")[::4] == [["a.png", 411, 10], ["b.png", 410, 10]]


@pytest.mark.parametrize(
    ("load", "point", "ppd"),
    [
        ("CENTER lake.png", [210, 155], 30),
        ("CENTER lake.png 500 350", [110, 105], 30),
        ("TOP_LEFT lake.png 100 50", [310, 255], 30),
        ("TOP_LEFT lake.png 10 5 600 450", [266.667, 200], 20),
        ("FILL lake.png", [205, 152.5], 15),
    ],
)
@pytest.mark.parametrize("screen", ["799 599", "800 600"])
def test_imgload_says_where_the_picture_was(read, rows, tmp_path, load, point, ppd, screen):
    Image.new("RGB", (400, 300)).save(tmp_path / "lake.png")
    dataset = read(asc(trial(5000, (0, f"!V IMGLOAD {load}")), screen=screen), images=tmp_path)
    assert rows(dataset, "x y")[0] == point
    assert dataset.images.loc["lake.png"].tolist() == [400, 300, ppd]


def test_a_compressed_file(read):
    text = asc(trial(5000, after=NAMED))
    packed = read(gzip.compress(text.encode()), "p1.asc.gz")
    assert packed.to_frame().equals(read(text, "p1.asc").to_frame())


@pytest.mark.parametrize("second_start", [0, 7000])
def test_messages_in_a_log_of_samples(read, rows, second_start):
    lines = ["display resolution: 1024x768", "TimeStamp\tEvent\tGazePointXLeft\tGazePointYLeft\t"]
    lines[1] += "ValidityLeft\tGazePointX\tGazePointY"
    for start, name in ((0, "b.png"), (second_start, "a.png")):
        lines.append(f"{start}\tstart_trial\t\t\t\t\t")
        lines += [
            f"{start + t}\t\t{x}\t80\t1\t{x}\t80"
            for t, x in zip(range(0, 600, 10), np.repeat([100, 500], 30), strict=True)
        ]
        lines += [f"{start + 600}\tstop_trial", f"{start + 601}\tvar picture {name}", "report end"]
    dataset = read("\n".join(lines), geometry=Geometry(30))
    assert rows(dataset, "image index x") == [
        [n, i, x] for n in ("a.png", "b.png") for i, x in enumerate((100, 500))
    ]
    assert rows(dataset, "onset_ms")[::2] == [[0], [0]]
    assert dataset.screen == (1024, 768)


def test_a_table_of_samples_is_cut_by_the_users_messages(read, rows):
    marks = {20: "go", 80: "halt"}
    lines = [f"{10 * n},{100 + n // 25 * 150},50,{marks.get(n, '')}" for n in range(100)]
    text = "\n".join(["time,x,y,message", *lines])
    dataset = read(text, geometry=Geometry(30), onset="go", offset="halt")
    assert rows(dataset, "x") == [[250], [400]]
    assert dataset.account.other_rows["samples between stimuli"] == 40
