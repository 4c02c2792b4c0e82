import numpy as np
import pytest
from scipy import stats

import gazeforage as gf
from gazeforage.evaluation import read_dataset
from gazeforage.evaluation.fitting import matching
from gazeforage.experiments.training.walk import RECIPES, train_walk
from gazeforage.perception.network import network_digest


@pytest.mark.parametrize("name", RECIPES)
def test_a_shipped_model_has_the_parameters_and_maps_of_its_recipe(name):
    initial, shipped = RECIPES[name][0](), gf.load_model(name)
    assert initial.sources == shipped.sources and initial.walk.fixed == shipped.walk.fixed
    assert all(initial.walk[fixed] == shipped.walk[fixed] for fixed in initial.walk.fixed)
    added = RECIPES[name][1].matching.added if RECIPES[name][1].matching else ()
    paced = {"pause_ms", "interval_s"}
    assert {*shipped.walk.values} - paced == {*initial.walk.values, *added} - paced


def test_the_default_models_recipe_reproduces_its_observers(
    simulated_study, small_model, monkeypatch
):
    monkeypatch.setattr(matching, "SHIFTS", 4000)
    folder = simulated_study({"all": small_model}, images=12, observers=10, fixations=15)
    model = train_walk("human", folder, 5.0, lambda step: None)

    def measures(table):
        points = (table["x"] + 1j * table["y"]).to_numpy().reshape(12, -1, 16)[..., 1:]
        saccades = np.diff(points)
        turns = np.abs(np.angle(saccades[..., 1:] / saccades[..., :-1]))
        return [np.abs(saccades).ravel(), turns.ravel(), table["duration_ms"]]

    def distances(model):
        table = gf.simulate(folder / "images", model, observers=10, fixations=15, seed=5).to_frame()
        pairs = zip(measures(table), measures(read_dataset(folder).fixations), strict=True)
        return np.array([stats.ks_2samp(*pair).statistic for pair in pairs])

    assert distances(model).max() < 0.06 < distances(RECIPES["human"][0]())[0]
    table = gf.simulate(folder / "images", model, observers=10, duration=5).to_frame()
    assert (table["index"] > 0).sum() / 120 == pytest.approx(15, abs=0.3)
    assert (model.name, len(model.learnt_images), len(model.walk.observers)) == ("human", 12, 10)


@pytest.mark.parametrize("name", ["human", "human-mit1003", "human-figrim", "levy", "search"])
def test_the_shipped_fits_are_of_the_shipped_network(name):
    assert gf.load_model(name).network == network_digest()
