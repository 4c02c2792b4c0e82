import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from gazeforage.cli.main import app
from gazeforage.experiments.reproductions import samples as experiment
from gazeforage.experiments.samples.labelled import read_labelled
from gazeforage.experiments.training.samples import train_samples
from gazeforage.samples import EVENTS, Tracker
from gazeforage.samples.constants import amplitude_terms, read_constants, shipped_constants

PPD = 30.0


def write_recording(path, seed, saccades=30):
    """Our own samples, in the layout of the Lund recordings."""
    rng = np.random.default_rng(seed)
    shifts = rng.lognormal(1.3, 0.7, saccades) * np.exp(2j * np.pi * rng.random(saccades))
    points, onsets = np.cumsum(shifts) * PPD, 450.0 * np.arange(saccades)
    table = {"x": points.real, "y": points.imag, "onset_ms": onsets}
    table["duration_ms"] = np.full(saccades, 340.0)
    samples = pd.DataFrame(Tracker(blinks_per_minute=20).record(table, PPD)).fillna(0)
    labels = [int(experiment.LABEL_OF[EVENTS[event]]) for event in samples["event"]]
    samples.assign(label_mn=labels, label_ra=labels).to_csv(path, index=False)
    return path


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_the_fit_recovers_the_constants_that_made_the_samples(tmp_path):
    files = [write_recording(tmp_path / f"{seed}.csv", seed) for seed in range(16)]
    run("train", "samples", *files, "--ppd", PPD, "-o", tmp_path / "fit.json")
    found, true = read_constants(tmp_path / "fit.json"), shipped_constants()
    terms = amplitude_terms(np.array([5.0]))
    for name in ("saccade", "oscillation"):
        ours, theirs = ((terms @ getattr(c, name).mean)[0] for c in (found, true))
        np.testing.assert_allclose(ours, theirs, atol=0.12)
    for name in ("diffusion_deg2_s", "noise_deg"):
        ours, theirs = (np.median(getattr(c, name).quantiles) for c in (found, true))
        assert ours == pytest.approx(theirs, rel=0.3)
    # A glide starts when a typical oscillation ends, so a longer one hides some of it.
    assert 0.5 < found.glide_deg_s / true.glide_deg_s < 1
    assert found.microsaccades_per_s == pytest.approx(true.microsaccades_per_s, rel=0.4)
    assert found.blink_closed_ms.median == pytest.approx(true.blink_closed_ms.median, rel=0.25)


def test_classifiers_are_judged_on_recordings_outside_the_fit(tmp_path, monkeypatch):
    monkeypatch.setattr(experiment, "SCANPATHS", 6)
    write_recording(tmp_path / "new.csv", 0)
    write_recording(tmp_path / f"{shipped_constants().recordings[0]}.csv", 1)
    result = run("reproduce", "samples", tmp_path, "--ppd", PPD, "-o", tmp_path / "a.png", "--json")
    printed = json.loads(result.stdout)
    assert {row["recording"] for row in printed["kappa_by_recording"]} == {"new"}
    assert printed["kappa"]["other expert"]["saccade"] == 1
    assert 0.7 < printed["kappa"]["forest"]["saccade"] < 1
    assert 0.7 < printed["kappa"]["network"]["saccade"] < 1
    assert (tmp_path / "a.png").stat().st_size


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("0,1,1,1,1\n2,1,1,7,1", "line 3: label_mn '7' is no label"),
        ("0,1,1,1,1\n,1,1,1,1", "line 3: time_ms .* is missing"),
        ("0,0,0,5,5\n2,0,0,5,5", "holds no gaze"),
        ("0,1,1,1,1\n2,1,1,1,1\n4,1,1,1,1\n40,1,1,1,1", "line 5: time_ms '40' breaks the pace"),
        ("0,1,1,1,1\n2,1,1,1,1", "give more recordings"),
    ],
)
def test_unfit_recordings_are_refused(tmp_path, rows, message):
    (path := tmp_path / "a.csv").write_text(f"time_ms,x,y,label_mn,label_ra\n{rows}\n")
    with pytest.raises(ValueError, match=message):
        train_samples([read_labelled(path, PPD)])


def test_the_shipped_constants_come_from_their_recordings(real):
    shipped = shipped_constants()
    files = [real / "data/lund2013" / f"{name}.csv" for name in shipped.recordings]
    found = train_samples([read_labelled(file, 31.5) for file in files])
    np.testing.assert_allclose(found.saccade.mean, shipped.saccade.mean, atol=1e-4)
    np.testing.assert_allclose(found.noise_deg.quantiles, shipped.noise_deg.quantiles, atol=1e-4)
    assert found.glide_deg_s == pytest.approx(shipped.glide_deg_s, rel=1e-3)
