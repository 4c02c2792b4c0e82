from dataclasses import replace

import pytest

from gazeforage.evaluation import read_dataset
from gazeforage.experiments.reproductions import ablation
from gazeforage.perception.signatures import image_signature


@pytest.fixture(scope="module")
def sets(simulated_study, small_model):
    studies = (simulated_study({"all": small_model}, images=12, seed=seed) for seed in (0, 1))
    return [read_dataset(folder) for folder in studies]


def keep_parts(monkeypatch, *names):
    parts = {name: ablation.PARTS[name] for name in (ablation.WHOLE, *names)}
    monkeypatch.setattr(ablation, "PARTS", parts)


def test_parts_that_the_observers_use_add_bits_and_others_do_not(sets, small_model, monkeypatch):
    """The model starts with momentum, which the observers lack: the refit has to remove it."""
    keep_parts(monkeypatch, "depletion of places", "self-resemblance saliency", "momentum")
    table, learnt = ablation.ablation(*sets, small_model.with_parameters({"all.momentum": 1.0}))
    assert table.index.tolist() == [*ablation.PARTS, "people", "image-blind"] and not learnt
    added = table["bits_added"]
    assert added["depletion of places"] > 0.03 and added["self-resemblance saliency"] > 0.03
    assert 0 < abs(added["momentum"]) < 0.005


def test_no_image_of_the_fit_or_the_refit_is_tested(sets, small_model, monkeypatch):
    keep_parts(monkeypatch)
    data = sets[0]
    names = ["0.png", "1.png", "2.png"]
    fitted = replace(
        small_model, learnt_images=tuple(image_signature(data.image_path(n)) for n in names)
    )
    assert ablation.ablation(data, data, fitted)[1] == set(names)
    assert len(ablation.ablation(data, data, small_model)[1]) == 2
    assert not ablation.ablation(data, data, fitted, include_learnt=True)[1]
