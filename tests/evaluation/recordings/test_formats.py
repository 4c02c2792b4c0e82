"""Trackers' exports in their own layouts, and agreement with pymovements."""

import gzip
import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from gazeforage.evaluation import Geometry, ReadOptions, read_recordings

EPOCH_NS = 1_750_000_000_000_000_000


def test_begaze_event_statistics(read, rows):
    text = "Trial\tStimulus\tParticipant\tAge\tCategory\tEye L/R\tIndex\t"
    text += "Event Start Trial Time [ms]\tEvent Duration [ms]\tFixation Position X [px]\t"
    text += "Fixation Position Y [px]\n"
    events = ["Fixation\t@\t1\t4\t200\t50#\t400", "Blink\t@\t1\t204\t90\t-\t-"]
    events += ["Fixation\t@\t2\t300\t150\t20#\t100", "Saccade\t@\t1\t450\t30\t-\t-"]
    for digit, eye in enumerate(["Left", "Right"]):
        for event in events:
            text += (
                "Trial001\tdam.png\tkim\t31\t"
                + event.replace("@", eye).replace("#", str(digit))
                + "\n"
            )
    dataset = read(text, eye="right")
    assert rows(dataset) == [[0, 501, 400, 4, 200], [2, 201, 100, 300, 150]]
    assert dataset.screen is not None
    assert dataset.trials["Age"].item() == 31


def test_a_fixation_report_without_onsets_and_with_twin_columns(read, rows):
    text = "RECORDING_SESSION_LABEL\tTRIAL_INDEX\tTrial_Index_\tCURRENT_FIX_X\tCURRENT_FIX_Y\t"
    text += "PREVIOUS_SAC_CONTAINS_BLINK\tgroup\n"
    text += "s\t1\t7\t50\t60\t.\tA\ns\t1\t7\t90\t10\ttrue\tA\ns\t1\t7\t30\t70\tfalse\tA\n"
    dataset = read(text)
    assert rows(dataset, "index x") == [[0, 50], [2, 90], [3, 30]]
    assert dataset.trials["group"].item() == "A"


def test_an_eyelink_sample_report(read, rows):
    lines = ["RECORDING_SESSION_LABEL\tTIMESTAMP\tRIGHT_GAZE_X\tRIGHT_GAZE_Y\tSAMPLE_MESSAGE"]
    lines += [f"s7\t{2 * n}\t{90 + n // 100 * 300}\t50\t." for n in range(200)]
    dataset = read("\n".join(lines), geometry=Geometry(30))
    assert rows(dataset, "observer index x") == [["s7", 0, 90], ["s7", 1, 390]]


def test_tobii_states_each_stimulus_place(read, rows, exports):
    header = exports["tobii.tsv"].partition("\n")[0] + "\tPresented Media position X (DACSpx)\t"
    header += "Presented Media position Y (DACSpx)\tPresented Media width\tPresented Media height\t"
    header += "Original Media width\tOriginal Media height"
    lines = [
        f"{17 * n}\tAda\t{name}\tFixation\t200\t{n // 12}\t960\t340\t{place}"
        for n, (name, place) in enumerate(
            [("wide", "160\t140\t1600\t800\t800\t400")] * 12
            + [("tall", "660\t40\t600\t1000\t600\t1000")] * 12
        )
    ]
    dataset = read("\n".join([header, *lines]), geometry=Geometry(40))
    assert rows(dataset, "image x y") == [["tall", 300, 300], ["wide", 400, 100]]
    assert dataset.images["pixels_per_degree"].tolist() == [40, 20]
    with pytest.raises(ValueError, match="no fixations"):
        read(header + "\n5\tAda\twide\tUnclassified\t17\t1\t\t")


def neon(position, recordings):
    lines = [f"section id,recording id,start timestamp [ns],duration [ms],{position}"]
    for name in recordings:
        for start, cells in ((0, "300,100"), (230, "50,20"), (900, "10,70")):
            flag = "True," * ("detected" in position)
            lines.append(f"s{name},{name},{EPOCH_NS + start * 10**6},200,{flag}{cells}")
    return "\n".join(lines)


def test_neon_fixations(read, rows):
    dataset = read(neon("fixation x [px],fixation y [px]", ["r1"]))
    assert rows(dataset, "observer index onset_ms") == [
        ["p1", 0, 0],
        ["p1", 1, 230],
        ["p1", 3, 900],
    ]


def test_pupil_clouds_reference_image_and_wearers(tmp_path):
    position = "fixation detected in reference image,fixation x [px],fixation y [px]"
    (tmp_path / "fixations.csv").write_text(neon(position, ["r1", "r2", "r3"]))
    (tmp_path / "sections.csv").write_text("recording id,wearer name\nr1,Ann\nr2,Bo\nr3,Ann\n")
    Image.new("RGB", (400, 300)).save(tmp_path / "reference_image.jpeg")
    dataset = read_recordings(tmp_path, images=tmp_path)
    assert dataset.trials["observer"].tolist() == ["Ann", "Ann (viewing 2)", "Bo"]
    assert dataset.images.loc["reference_image.jpeg", "width"] == 400


def test_neon_gaze(read, rows):
    lines = ["recording id,timestamp [ns],gaze x [px],gaze y [px],worn,fixation id,blink id"]
    cells = ["300,200,1,1,"] * 40 + ["500,900,1,,1"] * 20 + ["800,200,1,2,"] * 40
    lines += [f"r,{EPOCH_NS + 5_000_000 * n},{text}" for n, text in enumerate(cells)]
    dataset = read("\n".join(lines), geometry=Geometry(15))
    assert rows(dataset) == [[0, 300, 200, 0, 200], [2, 800, 200, 300, 200]]


def test_pupil_core_gaze_has_y_up_and_a_confidence(read, rows):
    cells = ["0.9,0.1,0.9"] * 20 + ["0.2,0.5,0.5"] * 10 + ["0.9,0.6,0.25"] * 20
    lines = [f"{80 + n / 100:.2f},{text}" for n, text in enumerate(cells)]
    text = "\n".join(["gaze_timestamp,confidence,norm_pos_x,norm_pos_y", *lines])
    dataset = read(text, geometry=Geometry(14, (1000, 800)))
    assert rows(dataset, "index x y") == [[0, 100, 80], [2, 600, 600]]


def test_pupil_players_pieces_are_one_fixation(read, rows):
    text = "id,start_timestamp,duration,norm_pos_x,norm_pos_y\n1,9.000,216,0.30,0.5\n"
    text += "2,9.220,216,0.31,0.5\n3,9.440,108,0.33,0.5\n4,9.590,216,0.7,0.5\n5,9.850,90,0.72,0.5\n"
    dataset = read(text, geometry=Geometry(screen_px=(1000, 800)))
    assert rows(dataset, "index x duration_ms") == [[0, 310, 548], [1, 700, 216], [2, 720, 90]]


def test_a_pygaze_log_of_an_eyetribe(read, rows):
    lines = [
        "timestamp\ttime\tfix\tstate\trawx\trawy",
        "MSG\t2015-01-01 10:00:00.000\t500\tstart_trial",
    ]
    lines += [
        f"2015-01-01 10:00:00.000\t{500 + 16 * n}\tTrue\t7\t{90 + n // 20 * 400}\t70"
        for n in range(40)
    ]
    lines.append("MSG\t2015-01-01 10:00:01.000\t1150\tvar image fen.png")
    assert rows(read("\n".join(lines), geometry=Geometry(30)), "image x") == [
        ["fen.png", 90],
        ["fen.png", 490],
    ]


@pytest.fixture
def eye2bids(tmp_path):
    """A run as the official converter writes it, with messages and without an events.tsv."""
    stem = tmp_path / "sub-02_task-view_recording-eye1"
    physio = {
        "Columns": ["timestamp", "x_coordinate", "y_coordinate", "pupil_size"],
        "SamplingFrequency": 500,
        "StartTime": 81000,
        "RecordedEye": "Right",
    }
    events = {
        "Columns": ["onset", "duration", "trial_type", "blink", "message"],
        "ForeignIndexColumn": "timestamp",
    }
    screen = {"StimulusPresentation": {"ScreenResolution": [1023, 767]}}
    x = np.repeat([500, 150, 700], 150) + np.random.default_rng(0).normal(0, 2, 450).round(1)
    texts = {
        "_physio.json": json.dumps(physio),
        "_physioevents.json": json.dumps(events),
        "_physio.tsv.gz": "".join(f"{81000 + 2 * n}\t{x[n]:.1f}\t380.5\t900\n" for n in range(450)),
        "_physioevents.tsv.gz": "81100\tn/a\tn/a\tn/a\t!V IMGLOAD FILL bay.png\n"
        "81000\t270\tfixation\t0\tn/a\n81270\t30\tsaccade\t0\tn/a\n81300\t250\tfixation\t0\tn/a\n"
        "81550\t50\tsaccade\t1\tn/a\n81600\t290\tfixation\t0\tn/a\n",
    }
    for suffix, text in texts.items():
        data = gzip.compress(text.encode()) if suffix.endswith("gz") else text.encode()
        Path(f"{stem}{suffix}").write_bytes(data)
    (tmp_path / "sub-02_task-view_events.json").write_text(json.dumps(screen))
    return Path(f"{stem}_physio.tsv.gz")


def test_bids_as_eye2bids_writes_it(eye2bids, rows):
    dataset = read_recordings(eye2bids.parent, options=ReadOptions(eye="right"))
    assert rows(dataset, "image index onset_ms duration_ms") == [
        ["bay.png", 0, -100, 270],
        ["bay.png", 1, 200, 250],
        ["bay.png", 3, 500, 290],
    ]
    assert dataset.screen == (1024, 768)
    assert not dataset.account.passed_over


@pytest.fixture
def pm():
    with warnings.catch_warnings(action="ignore"):
        yield pytest.importorskip("pymovements")


def test_bids_agrees_with_pymovements(pm, eye2bids):
    columns = {"new_columns": ["t", "px", "py", "pupil"], "has_header": False, "separator": "\t"}
    gaze = pm.gaze.from_csv(
        eye2bids,
        time_column="t",
        time_unit="ms",
        pixel_columns=["px", "py"],
        read_csv_kwargs=columns,
    )
    gaze.events = pm.Events(
        name="fixation", onsets=[81000, 81300, 81600], offsets=[81269, 81549, 81889]
    )
    gaze.compute_event_properties(("location", {"position_column": "pixel", "method": "median"}))
    theirs = gaze.events.frame["location"].to_list()
    np.testing.assert_allclose(read_recordings(eye2bids).fixations[["x", "y"]], theirs)
    np.testing.assert_allclose(read_recordings(gaze.events).fixations[["x", "y"]], theirs)
    assert read_recordings(gaze.events.frame).fixations["duration_ms"].tolist() == [269, 249, 289]


def assert_agrees_with_pymovements(pm, path):
    ours = read_recordings(path, options=ReadOptions(onset="START", offset="END", eye="left"))
    gaze = pm.gaze.from_asc(path, events=True)
    events = gaze.events.frame.to_pandas().query("name == 'fixation_eyelink' and eye == 'left'")
    # The tracker counts a fixation's last sample as part of its duration.
    step = 1000 / gaze.experiment.sampling_rate
    assert ours.fixations["duration_ms"].tolist() == (events["duration"] + step).tolist()
    assert ours.screen == (gaze.experiment.screen.width_px, gaze.experiment.screen.height_px)
    through = read_recordings(gaze, options=ReadOptions(eye="left"))
    np.testing.assert_allclose(through.fixations[["x", "y"]], ours.fixations[["x", "y"]], atol=5)
    assert through.screen == ours.screen
    return gaze


def test_eyelink_agrees_with_pymovements(pm, tmp_path):
    lines = ["** CONVERTED FROM p.edf", "MSG\t990 DISPLAY_COORDS 0 0 799 599"]
    lines += ["MSG\t995 RECCFG CR 500 2 1 L", "MSG\t995 GAZE_COORDS 0.00 0.00 799.00 599.00"]
    lines += [
        "START\t1000 \tLEFT\tSAMPLES\tEVENTS",
        "SAMPLES\tGAZE\tLEFT\tRATE\t 500.00\tTRACKING\tCR\tFILTER\t2",
    ]
    for start, x in ((1000, 400.0), (1300, 120.0)):
        lines.append(f"SFIX L   {start}")
        lines += [f"{start + 2 * n}\t  {x}\t  250.0\t  900.0\t..." for n in range(150)]
        lines.append(f"EFIX L   {start}\t{start + 278}\t280\t  {x}\t  250.0\t    900")
    (tmp_path / "p.asc").write_text(
        "\n".join([*lines, "END\t1600 \tSAMPLES\tEVENTS\tRES\t 30.00\t 30.00\n"])
    )
    gaze = assert_agrees_with_pymovements(pm, tmp_path / "p.asc")
    detected = read_recordings(gaze, Geometry(30), ReadOptions(detector="adaptive"))
    assert detected.fixations["x"].tolist() == [400, 120]


@pytest.mark.parametrize("name", ["mono500", "bino1000"])
def test_real_eyelink_files_agree_with_pymovements(pm, real, name):
    assert_agrees_with_pymovements(pm, real / f"data/exports/eyelink_{name}.asc")


def test_the_first_releases_pysaliency_file_opens_whole():
    h5py = pytest.importorskip("h5py")
    path = Path(__file__).parents[2] / "stored/version_1/fixations.hdf5"
    with h5py.File(path) as file:
        attributes, own = file["scanpath_fixation_attributes"], file["gazeforage"]
        stored = pd.DataFrame(
            {
                "image": own["image"].asstr()[...].repeat(4),
                "observer": own["observer"][...].repeat(4),
                "index": attributes["fixation_numbers"][...].ravel(),
                "x": file["train_xs"][...].ravel(),
                "y": file["train_ys"][...].ravel(),
                "onset_ms": 1000 * file["train_ts"][...].ravel(),
                "duration_ms": 1000 * attributes["durations"][...].ravel(),
                **{
                    name: own[name][...].repeat(4)
                    for name in ("width", "height", "pixels_per_degree")
                },
            }
        ).dropna(ignore_index=True)
    pd.testing.assert_frame_equal(read_recordings(path).to_frame(), stored, check_dtype=False)
