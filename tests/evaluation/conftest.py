import gzip
import json
import sys
import warnings
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from gazeforage.io.csv_writer import write_csv


@pytest.fixture(scope="session")
def scanpaths():
    """Makes observers who look around one spot of each 400x300 image."""

    def make(seed=0, images=6, observers=8, length=8, spread=30.0):
        rng = np.random.default_rng(seed)
        rows = pd.MultiIndex.from_product(
            [range(images), range(1, observers + 1), range(1, length + 1)],
            names=["image", "observer", "index"],
        ).to_frame(index=False)
        spots = np.random.default_rng(99).uniform((80, 80), (320, 220), (images, 2))
        points = spots[rows["image"]] + rng.normal(0, spread, (len(rows), 2))
        x, y = np.clip(points, 0, (399, 299)).round(2).T
        durations = rng.gamma(5, 50, len(rows)).round()
        return rows.assign(
            image=[f"{n}.png" for n in rows["image"]], x=x, y=y, duration_ms=durations
        )

    return make


@pytest.fixture
def dataset_folder(tmp_path, scanpaths):
    folder, fixations = tmp_path / "set", scanpaths()
    (folder / "images").mkdir(parents=True)
    names = fixations["image"].unique()
    for name in names:
        Image.radial_gradient("L").resize((400, 300)).save(folder / "images" / name)
    images = pd.DataFrame({"image": names, "width": 400, "height": 300, "pixels_per_degree": 12})
    write_csv(images, folder / "images.csv")
    write_csv(fixations, folder / "fixations.csv")
    return folder


@pytest.fixture
def pysaliency(monkeypatch):
    monkeypatch.setattr(np, "trapz", np.trapezoid, raising=False)
    monkeypatch.setattr(np, "string_", np.bytes_, raising=False)
    # It imports this module, which setuptools has dropped, for models that are not used here.
    monkeypatch.setitem(sys.modules, "pkg_resources", Mock())
    pytest.importorskip("torch")
    with warnings.catch_warnings(action="ignore"):
        return pytest.importorskip("pysaliency")


@pytest.fixture(scope="session")
def exports():
    """Small files in each tracker's layout, by name."""
    smi_samples = "".join(
        f"{1_000_000 + 10_000 * n}\tSMP\t1\t{100 if n < 20 else 400}.00\t200.00\n"
        for n in range(40)
    )
    return {
        "plain.csv": "Stimulus,Participant,Fixation index,Fix X,Fix Y,Duration [ms]\n"
        "a.png,p1,1,100.5,200,250\na.png,p1,2,300,150,180\nb.png,p2,1,10,20,300\n",
        "eyelink.asc": """** CONVERTED FROM p1.edf
MSG\t900 DISPLAY_COORDS 0 0 1023 767
MSG\t990 TRIALID 1
START\t1000 \tLEFT\tRIGHT\tSAMPLES\tEVENTS
EVENTS\tGAZE\tLEFT\tRIGHT\tRATE\t500.00
MSG\t1090 -10 !V IMGLOAD CENTER ..\\pics\\my cat.png 512 384
EFIX L   1000\t1298\t300\t  512.0\t  384.0\t   1000
EFIX R   1000\t1298\t300\t  515.0\t  380.0\t   1000
EFIX L   1330\t1528\t200\t  612.0\t  384.0\t   1000
EBLINK L 1550\t1598\t50
EFIX L   1630\t1828\t200\t  412.0\t  284.0\t   1000
END\t1830 \tSAMPLES\tEVENTS\tRES\t  35.00\t  35.10
MSG\t1990 TRIALID 2
START\t2000 \tLEFT\tSAMPLES\tEVENTS
EFIX L   2000\t2098\t100\t  .\t  .\t   0
EFIX L   2130\t2328\t200\t  500.0\t  300.0\t   1000
END\t2330 \tSAMPLES\tEVENTS\tRES\t  35.00\t  35.10
MSG\t2340 !V TRIAL_VAR picture dog.png
""",
        "report.xls": "RECORDING_SESSION_LABEL\tCURRENT_FIX_START\tCURRENT_FIX_DURATION\t"
        "CURRENT_FIX_X\tCURRENT_FIX_Y\tPREVIOUS_SAC_CONTAINS_BLINK\n"
        "s1\t5\t200\t10.5\t20\t.\ns1\t230\t100\t30\t40\tfalse\ns1\t400\t100\t50\t60\ttrue\n"
        "s1\t8\t300\t70\t80\t.\n",
        "tobii.tsv": "Recording timestamp\tParticipant name\tPresented Stimulus name\t"
        "Eye movement type\tGaze event duration\tEye movement type index\tFixation point X\t"
        "Fixation point Y\n"
        + "".join(
            f"{5_000_000 + 20_000 * n}\tAda\tcat\t{row}\n"
            for n, row in enumerate(
                ["Fixation\t60\t1\t10\t20"] * 3
                + ["Saccade\t20\t1\t\t"]
                + ["Fixation\t40\t2\t30\t40"] * 2
                + ["EyesNotFound\t60\t1\t\t"] * 3
                + ["Fixation\t40\t3\t50\t60"] * 2
            )
        ),
        "gazepoint.csv": "MEDIA_NAME,FPOGX,FPOGY,FPOGS,FPOGD,FPOGID,FPOGV,\n"
        "cat,0.2,0.3,0.0,0.1,1,1,\ncat,0.25,0.25,0.0,0.2,1,1,\ncat,0.9,0.9,0.0,0.2,1,0,\n"
        "cat,0.5,0.75,0.25,0.3,2,1,\n",
        "pupil.csv": "id,start_timestamp,duration,norm_pos_x,norm_pos_y\n"
        "7,1000.0,200,0.25,0.75\n8,1000.25,300,0.5,0.25\n",
        "begaze.txt": "[BeGaze]\nSubject:\tAda\n\nTable Header for Fixations:\n"
        "Event Type,Trial,Number,Start,End,Duration,Location X,Location Y,Dispersion X\n\n"
        "UserEvent,1,1,1000000,# Message: cat.jpg\n"
        "Fixation L,1,1,1000000,1200000,200000,10.5,20,5\n"
        "Fixation R,1,1,1000000,1200000,200000,12.5,22,5\n"
        "Saccade L,1,1,1200000,1230000,30000,1,2,3,4,5,6,7,8\n"
        "Blink L,1,1,1230000,1280000,50000\n"
        "Fixation L,1,2,1300000,1400000,100000,30,40,5\n",
        "iview.txt": "## [iView]\n## Subject:\t7\n## Calibration Area:\t1024\t768\n"
        "## Stimulus Dimension [mm]:\t380\t300\n## Head Distance [mm]:\t670\n"
        "Time\tType\tTrial\tL POR X [px]\tL POR Y [px]\n"
        "1000000\tMSG\t1\t# Message: cat.jpg\n" + smi_samples,
        "coco.json": '[{"name": "a.jpg", "subject": 2, "task": "cup", "X": [840, 100], '
        '"Y": [525, 50.5], "T": [200, 300]},\n{"name": "a.jpg", "subject": 2, "task": "car", '
        '"X": [841], "Y": [520], "T": [90]}]',
    }


@pytest.fixture
def bids_folder(tmp_path):
    root = tmp_path / "bids"
    run = root / "sub-01" / "beh"
    run.mkdir(parents=True)
    screen = {
        "ScreenDistance": 0.67,
        "ScreenResolution": [1024, 768],
        "ScreenSize": [0.38, 0.3],
        "ScreenOrigin": ["bottom", "left"],
    }
    physio = {
        "SamplingFrequency": 100,
        "StartTime": -0.1,
        "PhysioType": "eyetrack",
        "Columns": ["timestamp", "x_coordinate", "y_coordinate"],
    }
    (root / "dataset_description.json").write_text("{}")
    (root / "task-look_events.json").write_text(json.dumps({"StimulusPresentation": screen}))
    (root / "task-look_physio.json").write_text(json.dumps(physio))
    (run / "sub-01_task-look_events.tsv").write_text(
        "onset\tduration\tstim_file\n0\t0.6\tpics/cat.png\n0.6\t0.1\tn/a\n"
    )
    samples = "".join(f"{5000 + 10 * n}\t{100 if n < 40 else 500}\t700\n" for n in range(90))
    for eye in (1, 2):
        name = f"sub-01_task-look_recording-eye{eye}_physio.tsv.gz"
        (run / name).write_bytes(gzip.compress(samples.encode()))
    return root
