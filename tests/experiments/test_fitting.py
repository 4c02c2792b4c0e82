import json
import shutil
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import gazeforage as gf
from gazeforage.evaluation import read_dataset
from gazeforage.evaluation.fitting import free_running
from gazeforage.evaluation.fitting.adapt import fit
from gazeforage.evaluation.fitting.recorded import by_image, lay_out_all
from gazeforage.experiments.reproductions import ablation
from gazeforage.guidance.parameters import WalkParameters

TRUE = {
    "flight_alpha": 1.4,
    "flight_scale_deg": 1.8,
    "feed_scale_deg": 0.6,
    "inhibition_radius_deg": 1.3,
    "inhibition_time_s": 0.8,
    "fly.inhibition": -2.0,
    "all.saliency": 0.8,
    "all.horizontal": 0.6,
    "all.to_feed": -1.0,
}
WRONG = dict(zip(TRUE, [1.0, 3.0, 1.0, 2.0, 1.5, -1.2, 0.3, 0.0, -0.4], strict=True))
SLOWNESS = [-0.2, 0.0, 0.2]


def model_of(values, observers, spread):
    walk = WalkParameters(values, tuple(observers), (-spread, spread))
    return gf.Model("test", {"saliency": ("resemblance",)}, walk)


TRUTH = model_of(
    TRUE | {"all.duration": np.log(250), "pause_ms": 20, "interval_s": 0.31},
    [{"all.duration": s, "all.rightward": 2 * s} for s in SLOWNESS],
    0.5,
)
START = model_of(WRONG | {"all.duration": np.log(150)}, [{"all.rightward": 0.0}], 0.1)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("recorded"), np.random.default_rng(0)
    (folder / "images").mkdir()
    for number in range(40):
        pixels = cv2.resize(rng.integers(0, 256, (6, 8, 3), np.uint8), (160, 120), interpolation=0)
        Image.fromarray(pixels).save(folder / "images" / f"{number}.png")
    table = gf.simulate(folder / "images", TRUTH, observers=12, fixations=25, ppd=8).to_frame()
    sizes = ["image", "width", "height", "pixels_per_degree"]
    table[sizes].drop_duplicates().to_csv(folder / "images.csv", index=False)
    table.iloc[:, :7].to_csv(folder / "fixations.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def fitted(folder):
    return fit(folder, START)


def changed(folder, tmp_path, change):
    copy = shutil.copytree(folder, tmp_path / "copy")
    change(pd.read_csv(copy / "fixations.csv")).to_csv(copy / "fixations.csv", index=False)
    return copy


@pytest.mark.parametrize("name", TRUE)
def test_known_parameters_are_recovered(fitted, name):
    low, high = fitted.intervals[name]
    assert abs(fitted.model.walk[name] - TRUE[name]) < high - low < abs(WRONG[name] - TRUE[name])


def test_durations_pauses_and_observers_are_recovered(fitted):
    walk = fitted.model.walk
    assert np.exp(walk["all.duration"]) == pytest.approx(250, rel=0.02)
    assert walk["pause_ms"] == pytest.approx(20, abs=0.5)
    assert np.ptp(walk.duration_quantiles) == pytest.approx(1, abs=0.08)
    traits = pd.DataFrame(walk.observers).sort_values("all.duration")
    np.testing.assert_allclose(traits["all.duration"], np.repeat(SLOWNESS, 4), atol=0.03)
    np.testing.assert_allclose(traits["all.rightward"], 2 * np.repeat(SLOWNESS, 4), atol=0.17)


def test_held_out_likelihood_rises_to_the_truths(folder, fitted):
    best = gf.score(folder, TRUTH).by_image["test"][fitted.after.index].mean()
    assert fitted.before.mean() + 0.1 < fitted.after.mean() == pytest.approx(best, abs=0.02)


def test_data_without_durations_keep_the_models(folder, tmp_path):
    bare = changed(folder, tmp_path, lambda t: t.query("0 < index < 8").iloc[:, :5])
    result = fit(bare, START, hold=["flight_alpha"])
    assert not result.fitted_durations
    assert result.model.walk["all.duration"] == START.walk["all.duration"]
    assert result.model.walk["flight_alpha"] == WRONG["flight_alpha"]
    assert result.after.mean() > result.before.mean()


def test_the_viewing_time_sets_the_number_of_fixations(folder, tmp_path):
    model = fit(
        changed(folder, tmp_path, lambda t: t.query("index <= 6")), START, viewing_time=3
    ).model
    table = gf.simulate(folder / "images", model, duration=3, observers=12, ppd=8).to_frame()
    assert (table["index"] > 0).sum() / 40 / 12 == pytest.approx(6, abs=0.1)


def test_no_shift_across_a_gap_is_scored(folder, tmp_path):
    data = read_dataset(changed(folder, tmp_path, lambda t: t.query("index in [1, 2, 4, 5]")))
    (recorded,) = lay_out_all(data, START, by_image(data)[:1])
    assert recorded.trials.scored[0].tolist() == [True, True, False, True, False]


def test_matching_brings_free_running_amplitudes_to_the_recorded_ones(folder):
    data = read_dataset(folder)
    recordings = list(lay_out_all(data, START, by_image(data)[:10]))
    wide = START.with_parameters({"flight_scale_deg": 5})
    walk = free_running.match_statistics(wide.walk, recordings, free_running.AMPLITUDES_ONLY)

    def median(model):
        table = gf.simulate(folder / "images", model, fixations=25, observers=3, ppd=8).to_frame()
        return np.hypot(table.x.diff(), table.y.diff())[table["index"] > 1].median()

    assert median(replace(START, walk=walk)) == pytest.approx(median(TRUTH), rel=0.08)
    assert median(wide) != pytest.approx(median(TRUTH), rel=0.08)


def test_ablation_tells_parts_that_matter_from_parts_that_do_not(folder, monkeypatch):
    parts = [ablation.WHOLE, "depletion of places", "early map", "observer differences"]
    monkeypatch.setattr(ablation, "PARTS", {name: ablation.PARTS[name] for name in parts})
    table = ablation.ablation(folder, folder, TRUTH, lambda _: None)
    assert table.index.tolist() == [*parts, "people", "image-blind"]
    assert table.at["depletion of places", "bits_added"] > 0.03
    assert table.at["early map", "bits_added"] == 0


def run(*arguments):
    command = [sys.executable, "-c", "from gazeforage.cli.main import main; main()"]
    return subprocess.run([*command, *map(str, arguments)], capture_output=True, text=True)


def test_the_commands_fit_a_file_and_score_it(folder, tmp_path):
    START.save(start := tmp_path / "start.model")
    output = run("fit", folder, "--model", start, "-o", mine := tmp_path / "my.model").stdout
    assert "alpha" in output and "before" in output
    scores = json.loads(run("score", folder, "--model", start, "--model", mine, "--json").stdout)
    assert scores[str(mine)]["bits_per_fixation"] > scores[str(start)]["bits_per_fixation"] + 0.1
    assert "is an input" in run("fit", folder, "-o", folder / "fixations.csv").stderr


def test_wrong_image_sizes_and_tiny_sets_are_refused(folder, tmp_path):
    copy = changed(folder, tmp_path, lambda t: t.head(20))
    with pytest.raises(ValueError, match="fitting needs"):
        fit(copy, START)
    Image.new("RGB", (80, 60)).save(copy / "images" / "0.png")
    with pytest.raises(ValueError, match=r"80x60 but images\.csv says 160x120"):
        fit(copy, START)


def test_the_default_model_predicts_real_observers(real):
    data = read_dataset(real / "data" / "osie" / "val")
    assert gf.score(data).means["human"].mean > 3.3
