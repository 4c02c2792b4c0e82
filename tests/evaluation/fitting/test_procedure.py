import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import gazeforage as gf
from gazeforage.evaluation import read_dataset
from gazeforage.evaluation.fitting import matching, procedure
from gazeforage.evaluation.fitting.recorded import by_image, lay_out_all
from gazeforage.evaluation.fitting.summary import UNDETERMINED, summarise
from gazeforage.perception.signatures import image_signature

WRONG = {
    "flight_alpha": 1.0,
    "flight_scale_deg": 3.0,
    "feed_scale_deg": 1.0,
    "inhibition_radius_deg": 2.0,
    "inhibition_time_s": 1.5,
    "fly.inhibition": -1.2,
    "all.saliency": 0.3,
    "all.horizontal": 0.0,
    "all.to_feed": -0.4,
}
SLOWNESS = [-0.2, 0.0, 0.2]


def with_observers(model, observers):
    return replace(model, walk=replace(model.walk, observers=tuple(observers)))


@pytest.fixture(scope="module")
def truth(small_model):
    return with_observers(
        small_model, [{"all.duration": s, "all.rightward": 2 * s} for s in SLOWNESS]
    )


@pytest.fixture(scope="module")
def start(small_model):
    model = small_model.with_parameters(WRONG | {"all.duration": 5, "pause_ms": 0, "interval_s": 1})
    return with_observers(model, [{"all.rightward": 0.0}])


@pytest.fixture(scope="module")
def folder(simulated_study, truth):
    return simulated_study({"all": truth})


@pytest.fixture(scope="module")
def fitted(folder, start):
    return gf.fit(folder, start)


@pytest.fixture(scope="module")
def short(folder):
    """Six fixations after the one at onset, on 12 images."""
    data = read_dataset(folder)
    rows = data.fixations
    return data.without((rows["index"] > 6) | ~rows["image"].isin(rows["image"].unique()[:12]), "")


def untimed(data):
    return replace(data, fixations=data.fixations.assign(onset_ms=np.nan, duration_ms=np.nan))


def fixations_in(seconds, model, data):
    table = gf.simulate(data.folder / "images", model, duration=seconds, observers=12).to_frame()
    return (table["index"] > 0).sum() / 40 / 12


@pytest.mark.parametrize("name", WRONG)
def test_known_parameters_are_recovered(fitted, truth, name):
    value, low, high, determined = fitted.estimates.loc[name]
    assert determined and value == fitted.model.walk[name]
    assert abs(value - truth.walk[name]) < high - low < abs(WRONG[name] - truth.walk[name])


def test_durations_pauses_and_observers_are_recovered(fitted):
    walk = fitted.model.walk
    assert walk["all.duration"] == pytest.approx(5.5, abs=0.02)
    assert walk["pause_ms"] == pytest.approx(20, abs=0.5)
    assert walk["interval_s"] == pytest.approx(0.31, abs=0.01)
    assert np.ptp(walk.duration_quantiles) == pytest.approx(1, abs=0.08)
    traits = pd.DataFrame(walk.observers).sort_values("all.duration")
    np.testing.assert_allclose(traits["all.duration"], np.repeat(SLOWNESS, 4), atol=0.03)
    np.testing.assert_allclose(traits["all.rightward"], 2 * np.repeat(SLOWNESS, 4), atol=0.17)


def test_held_out_likelihood_rises_to_the_truths(folder, fitted, truth):
    best = gf.score(folder, truth).by_image["small"][fitted.held_out.index].mean()
    before, after = fitted.held_out.mean()
    assert len(fitted.held_out) == 7
    assert before + 0.1 < after == pytest.approx(best, abs=0.02)


def test_folds_hold_out_every_image_once(short, start):
    result = gf.fit(short, start, folds=3)
    assert result.held_out.index.tolist() == sorted(short.fixations["image"].unique())
    assert result.gain.interval[0] > 0


def test_a_held_out_image_does_not_teach_its_own_score(short, start):
    """Fifty weights overfit a few images: a leak would show as a gain on pure noise."""
    rng, rows = np.random.default_rng(0), short.fixations
    noise = rows.assign(x=rng.uniform(0, 160, len(rows)), y=rng.uniform(0, 120, len(rows)))
    contexts = ["early", "last_length", "last_turn", "first", "second"]
    terms = ["saliency", "low", "rightward", "downward", "oblique", "momentum", "length", "centre"]
    model = gf.load_model("uniform").with_parameters(
        {f"all.{term}@{context}": 0 for term in terms for context in contexts}
    )
    assert gf.fit(replace(short, fixations=noise), model, folds=4).gain.mean < 0


def test_a_fitted_model_has_learnt_its_images_and_those_of_its_start(
    folder, fitted, simulated_study
):
    with pytest.raises(ValueError, match=r"all 40 images .* --include-learnt"):
        gf.score(folder, fitted.model)
    more = simulated_study({"all": fitted.model}, images=4, observers=3, seed=1)
    assert len(gf.score(more, fitted.model).by_image) == 4
    assert len(gf.fit(more, fitted.model).model.learnt_images) == 44


def test_only_images_new_to_the_start_are_held_out(short, start):
    names = short.fixations["image"].unique().tolist()
    signatures = tuple(image_signature(short.image_path(name)) for name in names)
    result = gf.fit(short, replace(start, learnt_images=signatures[2:]), folds=2)
    assert sorted(result.held_out.index) == names[:2]
    assert "learnt 10 of the images" in summarise(result)
    assert "flatters" in summarise(gf.fit(short, replace(start, learnt_images=signatures)))


def test_the_correction_knows_the_maps_images_by_content(short, start, monkeypatch):
    names, steps = short.fixations["image"].unique(), []
    smaller = {image_signature(Image.open(short.image_path(n)).reduce(2)) for n in names[:8]}
    monkeypatch.setattr(procedure, "FEWEST_TO_CORRECT", 100)
    plain = gf.fit(short, start, on_status=steps.append)
    assert not any("Correcting" in step for step in steps)
    monkeypatch.setattr(procedure, "learnt_by_maps", lambda model: smaller)
    corrected = gf.fit(short, start, on_status=steps.append)
    assert any("Correcting" in step for step in steps)
    assert set(corrected.held_out.index) <= set(names[8:])
    assert corrected.model.walk["all.saliency"] != plain.model.walk["all.saliency"]


def test_no_prior_is_printed_as_an_estimate(short, start):
    """Nothing uses the memory for returns, and there is no map of text."""
    result = gf.fit(short, start.with_parameters({"familiarity_time_s": 3.0, "all.text": 0.25}))
    assert "familiarity_time_s" not in result.estimates.index
    assert "object_time_s" not in result.model.walk.values
    assert result.to_dict()["parameters"]["all.text"]["determined"] is False
    (line,) = [line for line in summarise(result).splitlines() if "pull of text" in line]
    assert UNDETERMINED in line and "0.25" not in line


def test_every_held_parameter_stays(short, start):
    held = ["flight_alpha", "inhibition_time_s", "all.duration", "pause_ms", "interval_s"]
    result = gf.fit(short, start, hold=held, match_statistics=True)
    assert [
        name for name in start.walk.values if result.model.walk[name] == start.walk[name]
    ] == held
    assert result.model.walk.fixed == ()


def test_data_without_durations_keep_the_models(short, start):
    result = gf.fit(untimed(short), start)
    assert not result.fitted_durations
    assert result.model.walk["all.duration"] == start.walk["all.duration"]
    assert result.gain.mean > 0


@pytest.mark.parametrize(("change", "seconds"), [(lambda d: d, 3), (untimed, 3), (untimed, 0.9)])
def test_the_viewing_time_sets_the_number_of_fixations(short, start, change, seconds):
    model = gf.fit(change(short), start, viewing_time=seconds).model
    assert fixations_in(seconds, model, short) == pytest.approx(6, abs=0.15)


def test_the_trials_viewing_times_are_used_unless_they_cannot_be_right(short, start):
    timed = replace(short, trials=short.trials.assign(viewing_time_ms=3000.0))
    assert fixations_in(3, gf.fit(timed, start).model, short) == pytest.approx(6, abs=0.15)
    result = gf.fit(replace(short, trials=short.trials.assign(viewing_time_ms=3.0)), start)
    assert result.model.walk["pause_ms"] == pytest.approx(20, abs=0.5)
    assert "viewing time was not used" in summarise(result)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"viewing_time": 3000}, "too few fixations"),
        ({"viewing_time": 0.5}, "too many fixations"),
        ({"viewing_time": -1}, "in seconds"),
        ({"viewing_time": 3, "hold": "pause_ms"}, "sets pause_ms, which is held"),
        ({"hold": ["all.face"]}, "no such parameter"),
        ({"folds": 1}, "from 2 to 20"),
        ({"folds": 13}, "there are 12"),
        ({"by": "age"}, "no column age"),
        ({"by": "group"}, "nothing to compare"),
        ({"by": "observer", "match_statistics": True}, "leave out"),
        ({"by": "observer", "model": "human"}, "use --model levy"),
        ({"first_is": "onset"}, "read already"),
    ],
)
def test_an_option_that_cannot_have_its_effect_is_refused(short, start, options, message):
    with pytest.raises(ValueError, match=message):
        gf.fit(short, **{"model": start, **options})


def test_no_shift_across_a_gap_is_scored(short, start):
    data = short.without(~short.fixations["index"].isin([1, 2, 4, 5]), "")
    (recorded,) = lay_out_all(data, start, by_image(data)[:1])
    assert recorded.trials.scored[0].tolist() == [True, True, False, True, False]


def test_matching_brings_free_running_amplitudes_to_the_recorded_ones(folder, start, truth):
    data = read_dataset(folder)
    recordings = list(lay_out_all(data, start, by_image(data)[:10]))
    wide = start.with_parameters({"flight_scale_deg": 5})
    walk = matching.match_statistics(wide.walk, recordings, matching.AMPLITUDES_ONLY)

    def median(model):
        table = gf.simulate(folder / "images", model, fixations=25, observers=3).to_frame()
        return np.hypot(table.x.diff(), table.y.diff())[table["index"] > 1].median()

    assert median(replace(start, walk=walk)) == pytest.approx(median(truth), rel=0.08)
    assert median(wide) != pytest.approx(median(truth), rel=0.08)


def test_wrong_image_sizes_and_tiny_sets_are_refused(folder, short, start, tmp_path):
    with pytest.raises(ValueError, match="fitting needs"):
        gf.fit(replace(short, fixations=short.fixations.head(20)), start)
    copy = shutil.copytree(folder, tmp_path / "copy")
    Image.new("RGB", (80, 60)).save(copy / "images" / "0.png")
    with pytest.raises(ValueError, match=r"80x60 but images\.csv says 160x120"):
        gf.fit(copy, start)
